"""Run a rule once, on symbols, for the steps that kernels repeat and the factors that they read."""

import hashlib
import inspect
from dataclasses import dataclass
from numbers import Real

import numpy as np

from cfrc_formats.base import ArgumentError, Float64
from cfrc_formats.base.scripts import blame
from cfrc_runtime.rules.language import Step, Tape, maximum
from cfrc_runtime.rules.rule import Infoset, Parameter, Rule, Sweep

# Tables cover fixed windows, so an iteration's factors never depend on how a run is split.
WINDOW = 2**14
FADE = 0  # the column of every table that holds `Infoset.fade`

# Smaller regrets and totals count as 0, which keeps the arithmetic clear of slow denormals.
# Payoffs are scaled to about 1 first, so this does not depend on a game's units.
TINY = {"float32": 1e-30, "float64": 1e-290}
# Actions that are exactly as good can differ by rounding, and regret matching would turn that
# speck into a pure strategy. Weights under this share of the payoffs at stake count as none.
TIE = {"float32": 0.0, "float64": 1e-15}

# Every trace begins with these steps, and an engine supplies those that its rule needs.
VALUE, STRATEGY, PLAN, MEAN, ACTIONS, TIED, GAIN = range(7)

REGRET = "regret"  # the state that a warm start sets, and that format 1.0 knows
_SAMPLED = np.append(np.arange(1.0, 1002), 3.0 ** np.arange(7, 20))  # the t that a digest covers


@dataclass(frozen=True)
class Trace:
    steps: tuple[Step, ...]
    states: tuple[str, ...]  # as `saved_name` gives them
    stores: tuple[int, ...]  # [states] -> the step that gives its new value
    weights: int  # -> step: the next strategy is in proportion to it; STRATEGY if it stays
    result: int  # -> step
    implied_by: int | None  # -> the state whose positive part the weights are
    columns: int  # of the table

    @property
    def outputs(self) -> tuple[int, ...]:
        """The steps that a rule stores for each action."""
        return () if self.weights == STRATEGY else (*self.stores, self.weights)

    def needs(self, *outputs: int, known: tuple[int, ...] = ()) -> list[int]:
        """These steps and those behind them, in order, leaving out what only the `known` need."""
        needed = set(outputs)
        for number in reversed(range(len(self.steps))):
            if number in needed and number not in known:
                needed.update(self.steps[number].operands)
        return sorted(needed)

    def reads(self, step: int) -> bool:
        return step in self.needs(*self.outputs, self.result)


def saved_name(state: str) -> str:
    """Clear of the names that a solved pack has for other things."""
    return state if state == REGRET else f"rule_{state}"


def trace(rule: Rule, dtype: str, folds: bool = False) -> Trace:
    """Unless it `folds` the parameters in, they change only the table, and so no kernel."""
    return _traced(*_run(rule, dtype, _SAMPLED[:13], folds))


def write_factors(table: Float64, rule: Rule, dtype: str, done: int, folds: bool) -> Trace:
    """[instances or 1, iterations, columns] for those after `done`. Gives the trace that it met."""
    tape, at = _run(rule, dtype, np.arange(1.0, table.shape[1] + 1) + done, folds)
    for column, factor in enumerate([at.fade, *tape.factors][: table.shape[2]]):
        if np.ndim(factor) or table[0, 0, column] != factor or len(table) > 1:  # else it is there
            table[..., column] = factor
    return _traced(tape, at)


def digest(rule: Rule) -> str:
    """Of what the rule computes, whatever its text. Numbers count to seven digits."""
    tape, at = _run(rule, "float64", _SAMPLED, folds=False)
    traced = _traced(tape, at)
    steps = [(step.operation, step.operands, f"{step.detail:.7g}") for step in traced.steps]
    factors = [[f"{x:.7g}" for x in np.ravel(each)] for each in (at.fade, *tape.factors)]
    parts = steps, factors, traced.states, traced.stores, traced.weights, traced.result
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def attributes_set(rule: Rule) -> list[str]:
    """Those that an infoset does not have by itself."""
    _, at = _run(rule, "float64", _SAMPLED[:13], folds=False)
    return [name for name in vars(at) if name not in Infoset.__annotations__ and name[0] != "_"]


def _traced(tape: Tape, at: Infoset) -> Trace:
    states = [getattr(at, name) for name in at._states]
    stores = tuple(map(tape.number, states))
    learns = at.strategy.number != STRATEGY
    weights = maximum(at.strategy, 0).number if learns else STRATEGY
    implying = (k for k, state in enumerate(states) if maximum(state, 0).number == weights)
    implied_by = next(implying, None)
    columns = (len(tape.factors) + 2) // 2 * 2  # an even number keeps rows aligned on a GPU
    names = tuple(map(saved_name, at._states))
    return Trace(tuple(tape.steps), names, stores, weights, at.result.number, implied_by, columns)


def _run(rule: Rule, dtype: str, t: Float64, folds: bool) -> tuple[Tape, Infoset]:
    tape = Tape(folds, len(t))
    at = Infoset(tape, t, TINY[dtype])
    try:
        with np.errstate(all="ignore"):  # a `where` may discard what warns here
            rule.update(at, **{name: _as_factor(v) for name, v in rule.params.items()})
    except Exception as error:
        hint = " To branch on at.t or a batch's parameter, use where()."
        message = blame(error, source_file(rule)) + hint * ("truth value of an array" in str(error))
        raise ArgumentError(message) from error
    return tape, at


def source_file(rule: Rule) -> str:
    code = getattr(inspect.unwrap(rule.update), "__code__", None)
    return rule.name if code is None else str(code.co_filename)


def _as_factor(value: Parameter) -> object:
    if isinstance(value, Sweep):
        return np.array(value)[:, None]
    return np.float64(value) if isinstance(value, Real) and not isinstance(value, bool) else value
