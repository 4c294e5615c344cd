"""Watch the torch operations that a solver runs."""

from collections.abc import Callable
from typing import Any

from torch.utils._python_dispatch import TorchDispatchMode

from cfrc.bench.timing import FEW_REPEATS
from cfrc_runtime import Solver


def count_in_iteration(solver: Solver, weigh: Callable[[str, Any], int]) -> int:
    """The sum over one iteration's operations, views included, of `weigh(name, arguments)`."""
    weights: list[int] = []

    class Watching(TorchDispatchMode):  # type: ignore[no-untyped-call]
        def __torch_dispatch__(self, func, types, args=(), kwargs=None):  # type: ignore[no-untyped-def]
            weights.append(weigh(str(func), args))
            return func(*args, **kwargs or {})

    def count(iterations: int) -> int:
        weights.clear()
        with Watching():  # type: ignore[no-untyped-call]
            solver.step(iterations)
        return sum(weights)

    # The difference leaves out what a call costs. A slow call may pay that twice, hence the least.
    return min(map(count, [2] * FEW_REPEATS)) - count(1)
