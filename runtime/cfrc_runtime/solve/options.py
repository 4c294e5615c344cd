"""A solver's options: checked, filled in with defaults, or reconciled with a saved state."""

import os
from collections.abc import Collection, Mapping
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, NamedTuple, TypedDict, cast

import numpy as np

from cfrc_formats import ArgumentError
from cfrc_formats.container.section import Section
from cfrc_formats.solution import DTYPES
from cfrc_runtime.devices.arrays import on_host
from cfrc_runtime.rules.builtin import AVERAGINGS, BUILTIN, RANGES, discounted_cfr
from cfrc_runtime.rules.find import find_rule
from cfrc_runtime.rules.rule import ITERATES, REQUIRED, UPDATES, Parameter, Rule, Sweep, Update
from cfrc_runtime.solve.method import DISCOUNTS, Method, read_record, rule_digest

DEVICES = ("auto", "cpu", "cuda")
ENGINES = ("auto", "fused", "dataflow")
STORAGES = (32, 16)

# Threads spin while they wait, so many more of them than cores would stall the whole machine.
_MOST_THREADS = max(64, os.cpu_count() or 1)
_LONGEST_HORIZON = 2**53  # no solve gets further, and a pack holds integers of 64 bits only


class Options(TypedDict, total=False):
    """The keyword arguments of `Solver` and `Batch`. None stands for the default."""

    rule: str | Rule | Update | None
    params: Mapping[str, Parameter] | None
    updates: str | None
    iterate: str | None
    averaging: str | None
    alpha: float | None
    beta: float | None
    gamma: float | None
    predict: float | None
    perturbation: Parameter | None
    cce: bool | None
    dtype: str | None
    storage: int | None
    device: str | None
    engine: str | None
    graph: bool | None
    threads: int | None
    planned_iterations: int | None


class Defaults(NamedTuple):
    """Those of a kind of game. The rules are the winners of the studies in docs/benchmarks.md."""

    rule: str
    dtype: str
    target: str
    entrants: tuple[str, ...] = ()  # the rules that race, if a solve has a target
    lacks_units: bool = False  # as in `Method`


TREE_DEFAULTS = Defaults("sapcfr+", "float64", "0.01%", entrants=("dcfr", "pdcfr+"))
SPOT_DEFAULTS = Defaults("dcfr-tuned", "float32", "0.1%", lacks_units=True)


def choose_method(options: Options, defaults: Defaults) -> Method:
    """A parameter that has no default may still be REQUIRED."""
    check_options(options)
    rule, cce = find_rule(options.get("rule") or defaults.rule), bool(options.get("cce"))
    rule = with_params(rule, given_params(options))
    planned = options.get("planned_iterations")
    if planned and rule.update is discounted_cfr and any(rule.params["drift"]):
        rule = replace(rule, params={**rule.params, "horizon": min(int(planned), _LONGEST_HORIZON)})
    method = Method(
        rule,
        updates=options.get("updates") or ("simultaneous" if cce else rule.updates),
        dtype=options.get("dtype") or defaults.dtype,
        storage=int(options.get("storage") or 32),
        iterate=options.get("iterate") or rule.iterate,
        perturbation=_perturbation(options) or 0.0,
        cce=cce,
        lacks_units=defaults.lacks_units,
    )
    if method.storage == 16 and method.dtype != "float32":
        raise ArgumentError(f"16-bit storage computes in float32, not in {method.dtype}")
    if cce and (method.updates == "alternating" or method.perturbation):
        raise ArgumentError("the CCE gap needs simultaneous updates, and no perturbation")
    return method


def with_params(rule: Rule, given: Mapping[str, Parameter]) -> Rule:
    is_builtin = any(rule.update is each.update for each in BUILTIN.values())
    known = [name for name in rule.params if name in RANGES or not is_builtin]
    for name, value in given.items():
        if name not in known:
            has = f"only {', '.join(known)}" if known else "nor any other"
            raise ArgumentError(f"the rule {rule.name} has no parameter {name!r}, {has}")
        if is_builtin:
            _check_range(name, value, *RANGES[name])
    params = {**rule.params, **given}
    if rule.update is discounted_cfr:
        kept = zip(DISCOUNTS, params["drift"], strict=False)
        params["drift"] = tuple(0.0 if key in given else moved for key, moved in kept)
        if "beta" in given:  # the offset suits only the rule's own
            params["offset"] = given.get("offset", 1.0)
    return replace(rule, params=params)


def require_params(method: Method, instances: int) -> None:
    for name, value in {**method.rule.params, "perturbation": method.perturbation}.items():
        if value is REQUIRED:
            raise ArgumentError(f"the rule {method.rule.name} needs --param {name}=VALUE (params=)")
        if isinstance(value, Sweep) and len(value) != instances:
            wanted = f"one for each of {instances} instances" if instances > 1 else "one"
            raise ArgumentError(f"{name} has {len(value)} values, not {wanted}")


def choose_entrants(options: Options, defaults: Defaults) -> list[Method]:
    """None, if the options say anything about the rule, or about the order of updates."""
    shaping = (options.get(key) for key in ("rule", "iterate", "cce"))
    if any(shaping) or given_params(options) or _perturbation(options):
        return []
    methods = [choose_method(options | {"rule": name}, defaults) for name in defaults.entrants]
    return [method for method in methods if method.updates == "alternating"]


def saved_method(state: Section, options: Options, defaults: Defaults) -> Method:
    """The method of a saved state, which the options may repeat, but not contradict.

    They may widen its storage, as a saved state is in the dtype, and ask for the other iterate.
    """
    check_options(options)
    saved = read_record(state)
    saved["storage"] = 32 if options.get("storage") == 32 else saved["storage"]
    saved["iterate"] = options.get("iterate") or saved["iterate"]
    rule = _saved_rule(saved, options.get("rule"))
    given = {key: options.get(key) for key in ("updates", "dtype", "storage", "cce")}
    given["perturbation"] = _perturbation(options)
    for held, asked in ((saved, given), (rule.params, given_params(options))):
        for key, value in asked.items():
            if value is not None and value != held.get(key):
                raise _contradiction(key, held.get(key), value)
    fields = ("updates", "dtype", "storage", "iterate", "perturbation", "cce")
    return Method(rule, **{key: saved[key] for key in fields}, lacks_units=defaults.lacks_units)


def _saved_rule(saved: Mapping[str, Any], given: str | Rule | Update | None) -> Rule:
    name, params = saved["rule"], saved["params"]
    if "digest" not in saved:
        if given and (other := find_rule(given)) != BUILTIN.get(name):
            raise _contradiction("rule", name, other.name)
        return Rule(BUILTIN.get(name, BUILTIN["cfr"]).update, params, name=name)
    if not given:
        raise ArgumentError(
            f"the saved state is of a user's rule, {name}, and a pack holds no code: "
            "give the rule again, as in --rule file.py:NAME"
        )
    rule = find_rule(given)
    if set(params) <= set(rule.params):
        rule = replace(rule, params={**rule.params, **params})
        if REQUIRED not in rule.params.values() and rule_digest(rule) == saved["digest"]:
            return rule
    raise ArgumentError(f"the saved state is of a rule {name} that computes something else")


def _contradiction(key: str, saved: object, given: object) -> ArgumentError:
    return ArgumentError(
        f"the saved state has {key} {saved}, so it cannot resume with {key} {given}"
    )


def check_options(options: Options) -> None:
    if unknown := set(options) - set(Options.__annotations__):
        raise TypeError(f"unknown option {min(unknown)!r}")
    if isinstance(device := options.get("device"), Integral):  # 0 would pass for the default
        raise ArgumentError(f"device is a string, such as 'cpu' or 'cuda:0', not {device!r}")
    choices: dict[str, Collection[str]] = {
        "updates": UPDATES,
        "iterate": ITERATES,
        "averaging": AVERAGINGS,
        "dtype": DTYPES,
        "engine": ENGINES,
    }
    for key, allowed in choices.items():
        check_choice(key, options.get(key), allowed)
    if (storage := options.get("storage")) is not None and storage not in STORAGES:
        raise ArgumentError(f"storage is 32 or 16, not {storage!r}")
    for key in ("threads", "planned_iterations"):
        if options.get(key) is not None:
            check_count(key, options.get(key), least=1)
    if (threads := options.get("threads") or 1) > _MOST_THREADS:
        raise ArgumentError(f"threads must be at most {_MOST_THREADS} here, not {threads:,}")
    for key in DISCOUNTS:
        if (value := options.get(key)) is not None:
            _check_range(key, _parameter(key, value), *RANGES[key])
    given_params(options), _perturbation(options)


def check_choice(key: str, name: object, allowed: Collection[str]) -> None:
    if name is not None and not (isinstance(name, str) and name in allowed):
        raise ArgumentError(f"{key} is one of {', '.join(allowed)}, not {name!r}")


def check_count(name: str, value: object, least: int = 0) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise ArgumentError(f"{name} must be a whole number from {least} up, not {value!r}")
    return int(value)


def given_params(options: Options) -> dict[str, Parameter]:
    """`params`, with the options that are short for some of them."""
    if not isinstance(params := options.get("params") or {}, Mapping):
        raise ArgumentError(f"params maps names to values, and is not a {type(params).__name__}")
    given = {name: _parameter(name, value) for name, value in params.items()}
    short = [(key, key, options.get(key)) for key in DISCOUNTS]
    if averaging := options.get("averaging"):
        short.append((f"{averaging} averaging", "gamma", AVERAGINGS[averaging]))
    for words, key, value in short:
        if value is not None and given.setdefault(key, own := _parameter(key, value)) != own:
            raise ArgumentError(f"{words} contradicts {key} {given[key]}")
    return given


def _perturbation(options: Options) -> float | Sweep | None:
    if (least := options.get("perturbation")) is None:
        return None
    _check_range("perturbation", least := _parameter("perturbation", least), 0, 1)
    return cast(float | Sweep, least)


def _parameter(name: str, value: object) -> Parameter:
    """A list of numbers is a sweep."""
    if isinstance(value, bool | str):
        return value
    if isinstance(value, Real):
        numbers = np.array(float(value))
    else:
        numbers = np.array(on_host(value), object if isinstance(value, list | tuple) else None)
    if numbers.ndim > 1 or not all(isinstance(x, Real) and x == x for x in numbers.flat):
        raise ArgumentError(f"{name} must be a number, not {value!r:.80}")
    return Sweep(map(float, numbers)) if numbers.ndim else float(numbers)


def _check_range(name: str, value: Parameter, low: float, high: float) -> None:
    for each in value if isinstance(value, Sweep) else [value]:
        if not (isinstance(each, float) and low <= each <= high):
            raise ArgumentError(f"{name} must be a number from {low:g} to {high:g}, not {each!r}")
