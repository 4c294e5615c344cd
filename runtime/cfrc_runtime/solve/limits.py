"""A depth limit, and the call of its value function."""

import sys
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np

from cfrc_formats.base import ArgumentError
from cfrc_runtime.devices.arrays import Buffer, on_host

Pair = tuple[Buffer, Buffer]  # [players][leaves, hands]
MOST_VALUE = 1e20  # in size, so that no sum of values overflows


@dataclass(frozen=True)
class DepthLimit:
    """Stop at the end of a street, by default the first, and ask what the rest is worth.

    `value(leaves, reach_oop, reach_ip)` gives `(values_oop, values_ip)`: counterfactual values,
    each [leaves, hands]. With `dealt`, the leaves come after the next card and not before it.
    """

    value: Callable[[Any, Any, Any], Any]
    street: str | None = None
    dealt: bool = False

    def __post_init__(self) -> None:
        if not callable(self.value):
            raise ArgumentError(f"a value function is callable, and {self.value!r:.80} is not")
        if not isinstance(self.dealt, bool):
            raise ArgumentError(f"dealt is True or False, not {self.dealt!r:.80}")

    @property
    def device(self) -> str:
        """Where the function can compute, for all that is known."""
        module: Any = self.value
        held = next(iter(module.parameters()), None) if is_module(module) else None
        return "cpu" if held is None else str(held.device)


def is_module(function: object) -> bool:
    """Whether it is torch's, or wraps one."""
    return "torch" in sys.modules and callable(getattr(function, "parameters", None))


class ValueCall:
    """From a device's arrays to contiguous ones of the same kind. It never waits for a GPU."""

    def __init__(self, limit: DepthLimit, leaves: Any, on_gpu: bool) -> None:
        """`leaves` is the function's first argument, and has `name(leaf)` for messages."""
        self.leaves, self._function, self._on_gpu = leaves, limit.value, on_gpu
        self._torch: Any = sys.modules["torch"] if on_gpu or is_module(limit.value) else None

    def __call__(self, first: Buffer, second: Buffer) -> Pair:
        like, torch = first, self._torch
        if torch and not self._on_gpu:
            first, second = torch.from_numpy(first), torch.from_numpy(second)
        with torch.no_grad() if torch else nullcontext():
            given = self._function(self.leaves, first, second)
        is_series = isinstance(given, tuple | list) or getattr(given, "ndim", 0) == 3
        if not (is_series and len(given) == 2):
            raise ArgumentError(
                f"the value function must return a pair of arrays, not {_kind(given)}"
            )
        return self._checked(given[0], 0, like), self._checked(given[1], 1, like)

    def refusal(self, leaf: int, player: int) -> ArgumentError:
        return ArgumentError(
            f"the value function gave player {player} a NaN, or a number over {MOST_VALUE:g}, "
            f"at leaf {leaf}: {self.leaves.name(leaf)}"
        )

    def _checked(self, values: Any, player: int, like: Buffer) -> Buffer:
        if getattr(values, "shape", None) != like.shape:
            raise ArgumentError(
                f"the value function gave player {player} {_kind(values)}, "
                f"not an array of the shape {tuple(like.shape)}: leaves by hands"
            )
        if self._on_gpu:
            return self._torch.as_tensor(values, dtype=like.dtype, device=like.device).contiguous()
        with np.errstate(over="ignore"):  # an infinity is refused next
            return np.require(np.asarray(on_host(values)), like.dtype, ("C", "A", "W"))


def _kind(given: Any) -> str:
    shape = getattr(given, "shape", None)
    return f"a {type(given).__name__}" if shape is None else f"the shape {tuple(shape)}"
