"""Solve many instances of one pack together."""

from collections.abc import Callable
from typing import Any, Unpack

import numpy as np

from cfrc_formats.atomic import PathLike
from cfrc_formats.errors import ArgumentError, CfrcError
from cfrc_formats.pack import Pack, as_pack
from cfrc_runtime.poker.problem import HoldemProblem, as_pair
from cfrc_runtime.solve.driver import Driver
from cfrc_runtime.solve.numbers import on_host
from cfrc_runtime.solve.options import Options, check_count
from cfrc_runtime.solve.ranks import Ranks
from cfrc_runtime.solve.stopping import Stopping, Target
from cfrc_runtime.tree.keys import check_player

Rows = Any  # a NumPy array or a torch tensor, with a row for each instance


class Batch:
    """Instances that differ in root ranges or payoffs, and iterate in step on one device.

    Results are NumPy arrays or, with `tensors`, torch tensors on the solver's device.
    """

    def __init__(
        self, pack: Pack | PathLike, size: int, *, tensors: bool = False, **options: Unpack[Options]
    ) -> None:
        self._driver = Driver(as_pack(pack), options, check_count("size", size, 1), Ranks(False))
        self._tensors = tensors

    def __len__(self) -> int:
        return len(self._driver.situations)

    @property
    def iterations(self) -> int:
        return self._driver.iterations

    @property
    def device(self) -> str:
        """`cpu` or `cuda`."""
        return self._driver.engine.device.partition(":")[0]

    def set_payoffs(self, values: Rows) -> None:
        """[instances, leaves]. Resets."""
        self._change(self._driver.problem.with_payoffs, self._rows(values))

    def set_root_ranges(self, weights: Rows, ip: Rows | None = None) -> None:
        """[instances, branches], or hold'em's (oop, ip): [instances, 1326] or texts. Resets."""
        ranges = weights if ip is None else (weights, ip)
        if isinstance(self._driver.problem, HoldemProblem):
            ranges = list(zip(*map(self._rows, as_pair(ranges)), strict=True))
        self._change(self._driver.problem.with_ranges, self._rows(ranges))

    def reset(self) -> None:
        self._driver.reset()

    def step(self, iterations: int = 1) -> None:
        self._driver.advance(check_count("iterations", iterations))

    def solve(
        self,
        target: Target | None = None,
        *,
        iterations: int | None = None,
        seconds: float | None = None,
    ) -> Rows:
        """Iterate until every instance reaches the target, or a limit. Gives `exploitabilities`."""
        return self._out(Stopping(self._driver, target, iterations, seconds).run()[1])

    def values(self) -> Rows:
        return self._out(self._driver.engine.values())

    def exploitabilities(self) -> Rows:
        return self._out(self._driver.engine.exploitabilities())

    def counterfactual_values(self, player: int) -> Rows:
        """[instances, the player's infosets], or [instances, 1326] in hold'em."""
        driver = self._driver
        values = driver.problem.counterfactual_values(
            driver.engine, driver.inputs, check_player(player), self._tensors
        )
        return self._out(values)

    def save(self, instance: int, path: PathLike, *, state: bool = True) -> None:
        """Write one instance as a solved pack."""
        if check_count("instance", instance) >= len(self):
            raise ArgumentError(f"the batch has {len(self)} instances, so none is {instance}")
        self._driver.save(path, instance, state)

    def _rows(self, values: Any) -> Any:
        rows: Any = on_host(values)
        sized = isinstance(rows, list | tuple) or (isinstance(rows, np.ndarray) and rows.ndim > 0)
        if not sized or len(rows) != len(self):
            raise ArgumentError(f"give one row for each of the batch's {len(self)} instances")
        return rows

    def _change(self, changed: Callable[[Any, Any], Any], rows: Any) -> None:
        situations = []
        for instance, situation in enumerate(self._driver.situations):
            try:
                situations.append(changed(situation, rows[instance]))
            except CfrcError as error:
                error.args = (f"instance {instance}: {error}",)
                raise
        self._driver.change(situations)

    def _out(self, values: Rows) -> Rows:
        if not self._tensors:
            return values
        import torch

        return torch.as_tensor(values, device=self._driver.engine.device)
