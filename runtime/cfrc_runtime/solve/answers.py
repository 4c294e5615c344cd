"""Read an engine's state as an answer, and find the numbers that a user's rule has spoilt."""

from collections.abc import Callable

import numpy as np

from cfrc_formats.base import ArgumentError, Array, Float64
from cfrc_formats.container.section import CHUNK_ITEMS, LazyArray
from cfrc_formats.solution import MOST_STATE
from cfrc_runtime.rules.adapters import FAULT
from cfrc_runtime.rules.trace import saved_name
from cfrc_runtime.solve.driver import Driver
from cfrc_runtime.solve.method import Method
from cfrc_runtime.solve.ranks import State


def with_answer(state: State, method: Method, iterate: str) -> State:
    """As a solved pack has it. If its `average` is the last iterate, the true one is `running`."""
    if method.is_users:  # which may have made anything of the lanes that hold no hand
        state = {name: _mapped(part, part.dtype, _bounded) for name, part in state.items()}
    if iterate == "average":
        return state
    answer = dict(state)
    for suffix in (name.removeprefix("average") for name in state if name.startswith("average")):
        current = state.get(f"current{suffix}")
        if current is None:
            current = state[method.trace.states[method.implying_state or 0] + suffix]
        answer[f"running{suffix}"] = average = state[f"average{suffix}"]
        answer[f"average{suffix}"] = _mapped(current, average.dtype, lambda x: x.clip(min=0))
    return answer


def gap_terms(driver: Driver) -> Float64:
    """[instances, players] of `Method.gap`."""
    terms, method = [], driver.setup.method
    for instance, problem in enumerate(driver.problems):
        answer = with_answer(driver.engine.export_state(instance), method, method.iterate)
        terms.append(problem.gaps(method.of_instance(instance), answer))
    return np.array(terms)


def total_gap(terms: Float64) -> Float64:
    total: Float64 = terms.clip(min=0).sum(axis=1)
    return total


def require_numbers(driver: Driver) -> None:
    """It reads the whole state, which the built-in rules are spared."""
    method = driver.setup.method
    if not method.is_users:
        return
    where = next(filter(None, (_find_fault(driver, at) for at in range(len(driver.problems)))), "")
    if driver.setup.ranks.largest(bool(where))[0]:
        raise ArgumentError(
            f"by iteration {driver.iterations:,} the rule {method.rule.name} has made a NaN, or a "
            f"number over {MOST_STATE:g}, {f'at {where}' if where else 'on another rank'}"
        )


def _find_fault(driver: Driver, instance: int) -> str | None:
    """The deepest, as a NaN spreads upwards."""
    state, fault = driver.engine.export_state(instance), saved_name(FAULT)
    for name in sorted(state, key=lambda name: (not name.startswith(fault), name.startswith("av"))):
        for number, piece in enumerate(state[name].pieces()):
            is_sound = piece == 0 if name.startswith(fault) else np.abs(piece) <= MOST_STATE
            cells = np.flatnonzero(~is_sound) + number * CHUNK_ITEMS
            suffix = name.removeprefix(name.partition(".")[0])
            if len(cells) and (where := driver.problem.locate(suffix, cells)):
                return where + f" of instance {instance}" * (len(driver.problems) > 1)
    return None


def _bounded(items: Array) -> Array:
    return np.where(np.abs(items) <= MOST_STATE, items, 0)


def _mapped(part: LazyArray, dtype: str, change: Callable[[Array], Array]) -> LazyArray:
    return LazyArray(dtype, part.shape, lambda *span: change(part.read(*span)).astype(dtype))
