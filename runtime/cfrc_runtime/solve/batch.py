"""Solve many instances of one pack together."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from cfrc_formats.base import ArgumentError, CfrcError, PathLike
from cfrc_formats.pack import Pack, as_pack
from cfrc_runtime.devices.arrays import Buffer, on_host
from cfrc_runtime.devices.choose import require_torch
from cfrc_runtime.solve.driven import Driven
from cfrc_runtime.solve.driver import Driver
from cfrc_runtime.solve.engine import Inputs
from cfrc_runtime.solve.limits import DepthLimit
from cfrc_runtime.solve.numbers import check_player
from cfrc_runtime.solve.options import Options, check_count
from cfrc_runtime.solve.problem import Evaluation, Problem, Ranges
from cfrc_runtime.solve.ranks import Ranks
from cfrc_runtime.solve.saving import save
from cfrc_runtime.solve.stopping import Stopping, Target

if TYPE_CHECKING:
    from cfrc_runtime.poker.leaves import LeafValues

Rows = Buffer  # with a row for each instance
Change = Callable[[Problem[Inputs], int], Problem[Inputs]]  # of the instance with this number


class Batch(Driven):
    """Instances that differ in ranges, payoffs or params, and iterate in step on one device.

    Results are NumPy arrays or, with `tensors`, torch tensors on the solver's device.
    """

    def __init__(
        self,
        pack: Pack | PathLike,
        size: int,
        *,
        tensors: bool = False,
        limit: DepthLimit | None = None,
        **options: Unpack[Options],
    ) -> None:
        size = check_count("size", size, 1)
        super().__init__(Driver(as_pack(pack), options, size, Ranks(), limit=limit))
        self._tensors = tensors
        self._loader: Callable[..., bool] | None = None  # for the driver's problems
        self._untold: Ranges = ()  # tensors that the engine has, and those problems lack
        if tensors:
            require_torch("a batch of tensors", self._driver.engine.device.name)

    def __len__(self) -> int:
        return self._driver.setup.instances

    def set_payoffs(self, values: Rows) -> None:
        """[instances, leaves]. Resets."""
        rows = self._rows(values)
        with self._driver.turn():
            self._tell_problems()
            self._change(lambda problem, at: problem.with_payoffs(rows[at]))

    def set_root_ranges(self, weights: Rows, ip: Rows | None = None) -> None:
        """[instances, branches], or hold'em's (oop, ip): [instances, 1326] or texts. Resets."""
        with self._driver.turn() as driver:
            ranges = driver.problem.range_arguments(weights, ip)
            if not (all(map(self._lies_on_the_gpu, ranges)) and self._load_tensors(ranges)):
                self._change(self._with_ranges(ranges))

    def solve(
        self,
        target: Target | None = None,
        *,
        iterations: int | None = None,
        seconds: float | None = None,
        gap: Target | None = None,
        check_every: int | None = None,
    ) -> Rows:
        """Iterate until every instance reaches the target, or a limit. Gives `exploitabilities`."""
        with self._driver.turn() as driver:
            if driver.setup.method.gap:
                self._tell_problems()
            limits = target, iterations, seconds
            return self._out(Stopping(driver, *limits, gap=gap, check_every=check_every).run()[1])

    def values(self) -> Rows:
        with self._driver.turn() as driver:
            return self._out(driver.engine.values()[:, 0].copy())

    def exploitabilities(self) -> Rows:
        with self._driver.turn() as driver:
            return self._out(driver.engine.exploitabilities())

    def evaluate(self) -> Evaluation:
        """As `Solver.evaluate`, with a first axis of instances."""
        with self._driver.turn() as driver:
            values, gains, gaps = driver.engine.scores()
            units = np.array([problem.unit or np.inf for problem in driver.problems])
        parts = values[:, 0], gaps, 100 * gaps / units, values, gains, gaps * self.players
        return Evaluation(*map(self._out, parts))

    def gaps(self, player: int | None = None) -> Rows:
        with self._driver.turn():
            self._tell_problems()
            return self._out(self._gaps(player))

    def strategies(self, player: int, iterate: str | None = None) -> Rows:
        """A row of `Solver.strategy` for each instance."""
        with self._driver.turn():
            return self._out(self._strategies(player, iterate))

    def counterfactual_values(self, player: int) -> Rows:
        """[instances, the player's infosets], or [instances, 1326] in hold'em."""
        with self._driver.turn() as driver:
            player = check_player(player, self.players)
            values = driver.engine.counterfactual_values(player, self._tensors)
        return self._out(values)

    def training_data(self) -> "LeafValues":
        """Each instance of a spot as a leaf: its ranges, and each hand's best-response value."""
        from cfrc_runtime.poker.limited import root_values

        with self._driver.turn() as driver:
            return root_values(driver, self._tensors)

    def leaf_values(self) -> "LeafValues":
        """As `Solver.leaf_values`, with each instance's leaves in turn."""
        from cfrc_runtime.poker.limited import leaf_values

        with self._driver.turn() as driver:
            return leaf_values(driver, self._tensors)

    def save(
        self, instance: int, path: PathLike, *, state: bool = True, keep: str | None = None
    ) -> None:
        """Write one instance as a solved pack, as `Solver.save` does."""
        if check_count("instance", instance) >= len(self):
            raise ArgumentError(f"the batch has {len(self)} instances, so none is {instance}")
        with self._driver.turn() as driver:
            self._tell_problems()
            save(driver, path, instance, state, keep)

    def _rows(self, values: object) -> Rows:
        rows = on_host(values)
        sized = isinstance(rows, list | tuple) or (isinstance(rows, np.ndarray) and rows.ndim > 0)
        if not sized or len(rows) != len(self):
            raise ArgumentError(f"give one row for each of the batch's {len(self)} instances")
        return rows

    def _lies_on_the_gpu(self, rows: Any) -> bool:
        return (
            self._driver.setup.on_gpu
            and hasattr(rows, "detach")
            and str(rows.device) == self._driver.engine.device.name
            and (rows.ndim, *rows.shape[:1]) == (2, len(self))
        )

    def _load_tensors(self, ranges: tuple[Rows, ...]) -> bool:
        driver, copies = self._driver, tuple(rows.detach().double().clone() for rows in ranges)
        self._loader = self._loader or driver.problem.range_loader(driver.problems, driver.engine)
        if loaded := self._loader(*copies):
            self._untold = copies
            driver.reset()
        return loaded

    def _with_ranges(self, ranges: Ranges) -> Change:
        given = [self._rows(each) for each in ranges]
        return lambda problem, at: problem.with_ranges(tuple(rows[at] for rows in given))

    def _tell_problems(self) -> None:
        if self._untold:
            self._driver.problems, self._untold = self._changed(self._with_ranges(self._untold)), ()

    def _change(self, change: Change) -> None:
        self._driver.change(self._changed(change))
        self._loader, self._untold = None, ()

    def _changed(self, change: Change) -> list[Problem[Inputs]]:
        problems = []
        for instance, problem in enumerate(self._driver.problems):
            try:
                problems.append(change(problem, instance))
            except CfrcError as error:
                error.args = (f"instance {instance}: {error}",)
                raise
        return problems

    def _out(self, values: Rows) -> Rows:
        if not self._tensors:
            return values
        import torch

        return torch.as_tensor(values, device=self._driver.engine.device.name)
