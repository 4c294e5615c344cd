"""The options that shape the iterates, and how a saved state records them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any

from cfrc_formats.container.section import Section
from cfrc_formats.solution import DTYPES
from cfrc_runtime.rules import adapters
from cfrc_runtime.rules.builtin import BUILTIN, RANGES, discounted_cfr, mmd
from cfrc_runtime.rules.rule import ITERATES, UPDATES, Parameter, Rule, Sweep
from cfrc_runtime.rules.setups import setup_rule, with_setups_states
from cfrc_runtime.rules.trace import WINDOW, Trace, digest, trace
from cfrc_runtime.rules.units import is_unitless

Turns = tuple[tuple[int, ...], ...]  # the players that update together, in order
DISCOUNTS = ("alpha", "beta", "gamma", "predict")
_SWEEP_WINDOW = 2**8  # each instance has a table of its own


@dataclass(frozen=True)
class Method:
    rule: Rule
    updates: str
    dtype: str
    storage: int = 32  # 16 narrows the state; 32 leaves it in `dtype`
    iterate: str = "average"  # which is the answer
    perturbation: float | Sweep = 0.0  # the least probability of an action
    cce: bool = False  # whether it keeps the sums that the CCE gap needs
    lacks_units: bool = False  # whether the engine's values are the game's only up to a factor
    window: int = WINDOW  # the iterations that a table of factors covers; fewer start sooner

    @property
    def stored_dtype(self) -> str:
        return "float16" if self.storage == 16 else self.dtype

    def turns(self, players: int) -> Turns:
        alone = tuple((player,) for player in range(players))
        return alone if self.updates == "alternating" else (tuple(range(players)),)

    @property
    def is_users(self) -> bool:
        return all(self.rule.update is not rule.update for rule in BUILTIN.values())

    @property
    def temperature(self) -> Parameter:
        return self.rule.params["temperature"] if self.rule.update is mmd else 0

    @property
    def gap(self) -> str | None:
        """The name of what falls to 0, if that is not the exploitability."""
        kinds = {"CCE": self.cce, "regularized": self.temperature, "perturbed": self.perturbation}
        return next((f"{kind} gap" for kind, holds in kinds.items() if holds), None)

    @cached_property
    def is_unitless(self) -> bool:
        if self.rule.setup:
            return False
        return self.rule.update is discounted_cfr or is_unitless(trace(self.rule, self.dtype))

    @cached_property
    def adapted(self) -> Rule:
        """What an engine runs."""
        rule = with_setups_states(self.rule)
        rule = self.perturbing(adapters.checked(rule) if self.is_users else rule)
        rule = adapters.tracking_cce(rule) if self.cce else rule
        return adapters.in_game_units(rule) if self.lacks_units and not self.is_unitless else rule

    def perturbing(self, rule: Rule) -> Rule:
        return adapters.perturbed(rule, least=self.perturbation) if self.perturbation else rule

    @cached_property
    def trace(self) -> Trace:
        return trace(self.adapted, self.dtype)

    @cached_property
    def folded(self) -> Trace:
        return trace(self.adapted, self.dtype, folds=True)

    @property
    def implying_state(self) -> int | None:
        """The state that gives the strategy, if there is one. The strategy then needs no room."""
        return self.folded.implied_by if self.updates == "alternating" else None

    @cached_property
    def table_shape(self) -> tuple[int, int, int]:
        """[instances or 1, a window of iterations and one to look ahead, columns] of factors."""
        values = *self.rule.params.values(), self.perturbation
        tables = max((len(each) for each in values if isinstance(each, Sweep)), default=1)
        return tables, 1 + (self.window if tables == 1 else _SWEEP_WINDOW), self.trace.columns

    def of_instance(self, instance: int) -> "Method":
        def own(value: Any) -> Any:
            return value[instance] if isinstance(value, Sweep) else value

        rule = replace(self.rule, params={k: own(v) for k, v in self.rule.params.items()})
        return replace(self, rule=rule, perturbation=own(self.perturbation))

    def record(self) -> dict[str, Any]:
        """Plain CFR has its parameters at the top, which format 1.0 needs to resume."""
        params = {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in self.rule.params.items()
            if _is_plain(value) and (self.is_users or (name, value) != ("offset", 1))
        }
        record = {"rule": self.rule.name, "updates": self.updates, "dtype": self.dtype}
        narrow = {"storage": 16} if self.storage == 16 else {}
        options = {"iterate": self.iterate, "perturbation": self.perturbation, "cce": self.cce}
        if self.rule.update is discounted_cfr and options == _PLAIN:
            return record | params | narrow
        proof = {"digest": rule_digest(self.rule)} if self.is_users else {}
        return {**record, "params": params, **narrow, **options, **proof}


_PLAIN = {"iterate": "average", "perturbation": 0.0, "cce": False}


def rule_digest(rule: Rule) -> str:
    return digest(rule) + (digest(setup_rule(rule)) if rule.setup else "")


def read_record(state: Section) -> dict[str, Any]:
    """What `Method.record` wrote, checked, with every option and with the parameters apart."""
    record: dict[str, Any] = {key: state.value(key, str) for key in ("rule", "updates", "dtype")}
    record["storage"] = state.value("storage", int) if "storage" in state.meta else 32
    if "params" in state.meta:
        record |= {key: state.value(key, type(usual)) for key, usual in _PLAIN.items()}
        record |= {"digest": state.value("digest", str)} if "digest" in state.meta else {}
        given = state.value("params", dict)
    else:
        record |= _PLAIN
        given = {key: value for key, value in state.meta.items() if key in _OF_CFR}
    params = {key: tuple(v) if isinstance(v, list) else v for key, v in given.items()}
    for key, allowed in {"updates": UPDATES, "dtype": DTYPES, "iterate": ITERATES}.items():
        state.require(record[key] in allowed, f"{key} is one of {', '.join(allowed)}")
    is_narrow = (record["storage"], record["dtype"]) == (16, "float32")
    state.require(record["storage"] == 32 or is_narrow, "the storage is invalid")
    state.require(0 <= record["perturbation"] < 1, "the perturbation is invalid")
    state.require(all(map(_is_plain, params.values())), "a parameter is not a number or text")
    if "digest" not in record:
        _check_builtin(state, BUILTIN.get(record["rule"], BUILTIN["cfr"]), params)
    return record | {"params": params}


_OF_CFR = set(BUILTIN["cfr"].params)


def _check_builtin(state: Section, rule: Rule, params: Mapping[str, Parameter]) -> None:
    given = replace(state, meta={"offset": 1.0, **params})
    state.require(set(params) <= set(rule.params), "the rule has no such parameter")
    for name in sorted(set(rule.params) & set(RANGES)):
        low, high = RANGES[name]
        state.require(low <= given.value(name, float) <= high, f"{name} is out of its range")
    if rule.update is discounted_cfr:
        drift, _ = given.value("drift", tuple), given.value("restart", bool)
        is_finite = len(drift) == 3 and all(map(math.isfinite, drift))
        is_sound = is_finite and given.value("gamma", float) + drift[2] >= 0
        state.require(
            is_sound and given.value("horizon", int) > 0, "the rule's schedule is invalid"
        )


def _is_plain(value: object) -> bool:
    items = value if isinstance(value, tuple) else ()
    return isinstance(value, int | float | str | tuple) and all(isinstance(x, Real) for x in items)
