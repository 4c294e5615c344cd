"""Solve many instances of one pack together."""

from collections.abc import Callable
from typing import Unpack

import numpy as np

from cfrc_formats.base import ArgumentError, CfrcError, PathLike
from cfrc_formats.pack import Pack, as_pack
from cfrc_runtime.devices.arrays import Buffer, on_host
from cfrc_runtime.devices.choose import require_torch
from cfrc_runtime.solve.driver import Driven, Driver
from cfrc_runtime.solve.engine import Inputs
from cfrc_runtime.solve.numbers import check_player
from cfrc_runtime.solve.options import Options, check_count
from cfrc_runtime.solve.problem import Problem
from cfrc_runtime.solve.ranks import Ranks
from cfrc_runtime.solve.saving import save
from cfrc_runtime.solve.stopping import Stopping, Target

Rows = Buffer  # with a row for each instance


class Batch(Driven):
    """Instances that differ in root ranges or payoffs, and iterate in step on one device.

    Results are NumPy arrays or, with `tensors`, torch tensors on the solver's device.
    """

    def __init__(
        self, pack: Pack | PathLike, size: int, *, tensors: bool = False, **options: Unpack[Options]
    ) -> None:
        super().__init__(Driver(as_pack(pack), options, check_count("size", size, 1), Ranks()))
        self._tensors = tensors
        if tensors:
            require_torch("a batch of tensors", self._driver.engine.device.name)

    def __len__(self) -> int:
        return self._driver.setup.instances

    def set_payoffs(self, values: Rows) -> None:
        """[instances, leaves]. Resets."""
        rows = self._rows(values)
        self._change(lambda problem, at: problem.with_payoffs(rows[at]))

    def set_root_ranges(self, weights: Rows, ip: Rows | None = None) -> None:
        """[instances, branches], or hold'em's (oop, ip): [instances, 1326] or texts. Resets."""
        ranges = [self._rows(each) for each in self._driver.problem.range_arguments(weights, ip)]
        self._change(lambda problem, at: problem.with_ranges(tuple(rows[at] for rows in ranges)))

    def solve(
        self,
        target: Target | None = None,
        *,
        iterations: int | None = None,
        seconds: float | None = None,
    ) -> Rows:
        """Iterate until every instance reaches the target, or a limit. Gives `exploitabilities`."""
        with self._driver.turn() as driver:
            return self._out(Stopping(driver, target, iterations, seconds).run()[1])

    def values(self) -> Rows:
        with self._driver.turn() as driver:
            return self._out(driver.engine.values()[:, 0].copy())

    def exploitabilities(self) -> Rows:
        with self._driver.turn() as driver:
            return self._out(driver.engine.exploitabilities())

    def counterfactual_values(self, player: int) -> Rows:
        """[instances, the player's infosets], or [instances, 1326] in hold'em."""
        with self._driver.turn() as driver:
            values = driver.engine.counterfactual_values(check_player(player), self._tensors)
        return self._out(values)

    def save(self, instance: int, path: PathLike, *, state: bool = True) -> None:
        """Write one instance as a solved pack."""
        if check_count("instance", instance) >= len(self):
            raise ArgumentError(f"the batch has {len(self)} instances, so none is {instance}")
        with self._driver.turn() as driver:
            save(driver, path, instance, state)

    def _rows(self, values: object) -> Rows:
        rows = on_host(values)
        sized = isinstance(rows, list | tuple) or (isinstance(rows, np.ndarray) and rows.ndim > 0)
        if not sized or len(rows) != len(self):
            raise ArgumentError(f"give one row for each of the batch's {len(self)} instances")
        return rows

    def _change(self, changed: Callable[[Problem[Inputs], int], Problem[Inputs]]) -> None:
        problems = []
        with self._driver.turn() as driver:
            for instance, problem in enumerate(driver.problems):
                try:
                    problems.append(changed(problem, instance))
                except CfrcError as error:
                    error.args = (f"instance {instance}: {error}",)
                    raise
            driver.change(problems)

    def _out(self, values: Rows) -> Rows:
        if not self._tensors:
            return values
        import torch

        return torch.as_tensor(values, device=self._driver.engine.device.name)
