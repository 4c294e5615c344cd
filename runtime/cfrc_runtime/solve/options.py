"""A solver's options: checked, filled in with defaults, or reconciled with a saved state."""

import math
import os
from collections.abc import Collection
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import NamedTuple, TypedDict, cast

from cfrc_formats import ArgumentError
from cfrc_formats.container.section import Section
from cfrc_formats.solution import DTYPES
from cfrc_runtime.rules.builtin import AVERAGINGS, RULES, discounted_cfr
from cfrc_runtime.rules.trace import Parameter, Rule, Trace, trace

Turns = tuple[tuple[int, ...], ...]  # the players that update together, in order
UPDATES = ("alternating", "simultaneous")
DEVICES = ("auto", "cpu", "cuda")
ENGINES = ("auto", "fused", "dataflow")
STORAGES = (32, 16)

_PARAMETERS = ("alpha", "beta", "gamma", "predict")
# Threads spin while they wait, so many more of them than cores would stall the whole machine.
_MOST_THREADS = max(64, os.cpu_count() or 1)
_LONGEST_HORIZON = 2**53  # no solve gets further, and a pack holds integers of 64 bits only


class Options(TypedDict, total=False):
    """The keyword arguments of `Solver` and `Batch`. None stands for the default."""

    rule: str | None
    updates: str | None
    averaging: str | None
    alpha: float | None
    beta: float | None
    gamma: float | None
    predict: float | None
    dtype: str | None
    storage: int | None
    device: str | None
    engine: str | None
    graph: bool | None
    threads: int | None
    planned_iterations: int | None


class Defaults(NamedTuple):
    """Those of a kind of game. The rules are the winners of the study in docs/benchmarks.md."""

    rule: str
    dtype: str
    target: str
    entrants: tuple[str, ...] = ()  # the rules that race, if a solve has a target


TREE_DEFAULTS = Defaults("sapcfr+", "float64", "0.01%", entrants=("dcfr", "pdcfr+"))
SPOT_DEFAULTS = Defaults("dcfr-tuned", "float32", "0.1%")


@dataclass(frozen=True)
class Method:
    """The options that shape the iterates, and so belong to a saved state."""

    name: str
    rule: Rule
    updates: str
    dtype: str
    storage: int = 32  # 16 narrows the state; 32 leaves it in `dtype`

    def __post_init__(self) -> None:
        if self.storage == 16 and self.dtype != "float32":
            raise ArgumentError(f"16-bit storage computes in float32, not in {self.dtype}")

    @property
    def stored_dtype(self) -> str:
        return "float16" if self.storage == 16 else self.dtype

    @property
    def turns(self) -> Turns:
        return ((0,), (1,)) if self.updates == "alternating" else ((0, 1),)

    @property
    def trace(self) -> Trace:
        return trace(self.rule, self.dtype)

    @property
    def implying_state(self) -> int | None:
        """The state that gives the strategy, if there is one. The strategy then needs no room."""
        implied_by = trace(self.rule, self.dtype, folds=True).implied_by
        return implied_by if self.updates == "alternating" else None

    def record(self) -> dict[str, object]:
        parameters = self.rule.parameters.items()
        listed = {name: list(v) if isinstance(v, tuple) else v for name, v in parameters}
        listed |= {"storage": 16} if self.storage == 16 else {}
        return {"rule": self.name, "updates": self.updates, "dtype": self.dtype, **listed}


def choose_method(options: Options, defaults: Defaults) -> Method:
    check_options(options)
    name, overrides = options.get("rule") or defaults.rule, _overrides(options)
    rule = RULES[name]
    changes: dict[str, Parameter] = dict(overrides)
    if any(drift := cast(tuple[float, ...], rule.parameters.get("drift", ()))):
        kept = zip(_PARAMETERS, drift, strict=False)
        changes["drift"] = tuple(0.0 if key in overrides else moved for key, moved in kept)
        if planned := options.get("planned_iterations"):
            changes["horizon"] = min(int(planned), _LONGEST_HORIZON)
    parameters = {**rule.parameters, **changes}
    if "beta" in overrides:  # the offset suits only the rule's own
        parameters.pop("offset", None)
    rule = replace(rule, parameters=parameters)
    updates = options.get("updates") or "alternating"
    dtype, storage = options.get("dtype") or defaults.dtype, options.get("storage") or 32
    return Method(name, rule, updates, dtype, int(storage))


def choose_entrants(options: Options, defaults: Defaults) -> list[Method]:
    """None, if the options say anything about the rule, or about the order of updates."""
    if options.get("rule") or _overrides(options) or options.get("updates") == "simultaneous":
        return []
    return [choose_method(options | {"rule": name}, defaults) for name in defaults.entrants]


def saved_method(state: Section, options: Options) -> Method:
    """The method of a saved state, which the options may repeat, or widen, but not contradict."""
    check_options(options)
    method = read_method(state)
    if options.get("storage") == 32:  # a saved state is in the dtype, whatever held it
        method = replace(method, storage=32)
    saved = method.record() | {"storage": method.storage}
    given = {key: options.get(key) for key in ("rule", "updates", "dtype", "storage")}
    for key, value in (given | _overrides(options)).items():
        if value is not None and value != saved[key]:
            raise ArgumentError(
                f"the saved state has {key} {saved[key]}, so it cannot resume with {key} {value}"
            )
    return method


def read_method(state: Section) -> Method:
    numbers = {name: state.value(name, float) for name in _PARAMETERS}
    drift = state.value("drift", tuple[float, ...])
    numbers |= {"offset": state.value("offset", float)} if "offset" in state.meta else {}
    horizon, restart = state.value("horizon", int), state.value("restart", bool)
    updates, dtype = state.value("updates", str), state.value("dtype", str)
    try:
        given = {name: numbers[name] for name in _PARAMETERS}
        check_options(cast(Options, {**given, "updates": updates, "dtype": dtype}))
    except ArgumentError as error:
        state.fail(str(error))
    sound = len(drift) == 3 and all(map(math.isfinite, drift)) and numbers["gamma"] + drift[2] >= 0
    sound &= 0 < numbers.get("offset", 1) < math.inf
    state.require(sound and horizon > 0, "the rule's schedule is invalid")
    rule = Rule(discounted_cfr, {**numbers, "restart": restart, "drift": drift, "horizon": horizon})
    storage = state.value("storage", int) if "storage" in state.meta else 32
    state.require(storage == 32 or (storage, dtype) == (16, "float32"), "the storage is invalid")
    return Method(state.value("rule", str), rule, updates, dtype, storage)


def check_options(options: Options) -> None:
    if unknown := set(options) - set(Options.__annotations__):
        raise TypeError(f"unknown option {min(unknown)!r}")
    if isinstance(device := options.get("device"), Integral):  # 0 would pass for the default
        raise ArgumentError(f"device is a string, such as 'cpu' or 'cuda:0', not {device!r}")
    choices: dict[str, Collection[str]] = {
        "rule": RULES,
        "updates": UPDATES,
        "averaging": AVERAGINGS,
        "dtype": DTYPES,
        "engine": ENGINES,
    }
    for key, allowed in choices.items():
        name = options.get(key)
        if name is not None and not (isinstance(name, str) and name in allowed):
            raise ArgumentError(f"{key} is one of {', '.join(allowed)}, not {name!r}")
    if (storage := options.get("storage")) is not None and storage not in STORAGES:
        raise ArgumentError(f"storage is 32 or 16, not {storage!r}")
    for key in ("threads", "planned_iterations"):
        if options.get(key) is not None:
            check_count(key, options.get(key), least=1)
    if (threads := options.get("threads") or 1) > _MOST_THREADS:
        raise ArgumentError(f"threads must be at most {_MOST_THREADS} here, not {threads:,}")
    for key, value in _overrides(options).items():
        low, high = (-math.inf, math.inf) if key in ("alpha", "beta") else (0, 1e6)
        if not low <= value <= high:
            raise ArgumentError(f"{key} must be a number from {low:g} to {high:g}, not {value}")


def check_count(name: str, value: object, least: int = 0) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise ArgumentError(f"{name} must be a whole number from {least} up, not {value!r}")
    return int(value)


def _overrides(options: Options) -> dict[str, float]:
    overrides = {}
    for key in _PARAMETERS:
        if isinstance(value := options.get(key), Real):
            overrides[key] = float(value)
        elif value is not None:
            raise ArgumentError(f"{key} must be a number, not {value!r}")
    averaging = options.get("averaging")
    if averaging and overrides.setdefault("gamma", AVERAGINGS[averaging]) != AVERAGINGS[averaging]:
        raise ArgumentError(f"{averaging} averaging contradicts gamma {overrides['gamma']:g}")
    return overrides
