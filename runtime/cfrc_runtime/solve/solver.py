"""Solve one game."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Unpack

from numpy.typing import ArrayLike

from cfrc_formats.base import Float64, PathLike, Progress
from cfrc_formats.pack import Pack, as_pack
from cfrc_runtime.solve.driver import Driven, Driver
from cfrc_runtime.solve.numbers import check_player
from cfrc_runtime.solve.options import Options
from cfrc_runtime.solve.problem import Evaluation, Probabilities
from cfrc_runtime.solve.ranks import Ranks
from cfrc_runtime.solve.saving import save
from cfrc_runtime.solve.stopping import Stopping, Target

Range = str | ArrayLike


@dataclass(frozen=True, kw_only=True)
class Result(Evaluation):
    iterations: int  # resumed ones too
    seconds: float  # spent iterating in this call
    target: float | None  # in the game's payoffs
    reached: bool | None  # None without a target
    stopped_by: str  # target, iterations, seconds, interrupted or stalled


class Solver(Driven):
    """CFR on one pack. The options are the command line's flags; see `Options`.

    A solved pack brings its saved payoffs, ranges and locks, and with `resume` its state too.
    With `distributed`, every rank of the default process group holds a share of a turn or flop
    spot, and all must make the same calls. A call that raises ArgumentError or NotFoundError
    leaves the solver as it was.
    """

    def __init__(
        self,
        pack: Pack | PathLike,
        *,
        resume: bool = False,
        distributed: bool = False,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(Driver(as_pack(pack), options, 1, Ranks(distributed), resume))

    def solve(
        self,
        target: Target | None = None,
        *,
        iterations: int | None = None,
        seconds: float | None = None,
        progress: Progress | None = None,
        stop: Callable[[], bool] | None = None,
        on_check: Callable[[int, float, float], None] | None = None,
        checkpoint: PathLike | None = None,
        checkpoint_seconds: float = 600,
    ) -> Result:
        """Iterate until the first limit is reached; with none, until a sensible target is.

        `iterations` is a total, earlier ones included. `stop` is asked many times a second.
        `on_check` gets the iterations, seconds and exploitability at log-spaced points.
        """
        callbacks = progress, stop, on_check, checkpoint, checkpoint_seconds
        with self._driver.turn() as driver:
            before = driver.seconds
            stopping = Stopping(driver, target, iterations, seconds, *callbacks)
            reason, (gap,) = stopping.run()
            goals, problem = stopping.goals, driver.problem
            return Result(
                **vars(problem.graded(self.value(), gap)),
                iterations=driver.iterations,
                seconds=driver.seconds - before,
                target=None if goals is None else float(goals[0]) if problem.unit else 0.0,
                reached=None if goals is None else reason == "target",
                stopped_by=reason,
            )

    def value(self) -> float:
        """Player 0's payoff under the average strategies; in hold'em, OOP's EV."""
        with self._driver.turn() as driver:
            return float(driver.engine.values()[0, 0])

    def exploitability(self) -> float:
        with self._driver.turn() as driver:
            return float(driver.engine.exploitabilities()[0])

    def counterfactual_values(self, player: int) -> Float64:
        """Under the average strategies: for each of the player's infosets, or hold'em combos."""
        with self._driver.turn() as driver:
            values: Float64 = driver.engine.counterfactual_values(check_player(player), False)[0]
        return values

    def save(self, path: PathLike, *, state: bool = True, keep: str | None = None) -> None:
        """Write a solved pack. Without the state it is smaller, but cannot be resumed.

        `keep` names the last street of a spot to store. If that leaves any out, the state goes too.
        """
        with self._driver.turn() as driver:
            save(driver, path, 0, state, keep)

    def set_payoffs(self, values: ArrayLike) -> None:
        """Player 0's, with leaves in the source's preorder. Resets."""
        with self._driver.turn(reads_engine=False) as driver:
            driver.change([driver.problem.with_payoffs(values)])

    def set_root_ranges(
        self, weights: Range | tuple[Range, Range], ip: Range | None = None
    ) -> None:
        """A weight for each branch of a chance root, or hold'em's (oop, ip). Resets.

        A hold'em range is text, or 1,326 weights by combo.
        """
        with self._driver.turn(reads_engine=False) as driver:
            driver.change([driver.problem.with_ranges(driver.problem.range_arguments(weights, ip))])

    def lock(
        self, player: int, key: str, strategy: Probabilities, *, hands: str | None = None
    ) -> None:
        """Fix the play at an infoset, or at a hold'em line for a range of hands. Resets."""
        with self._driver.turn(reads_engine=False) as driver:
            driver.lock(player, key, strategy, hands)

    def payoffs(self) -> Float64:
        """[leaves] a copy of what `set_payoffs` replaces."""
        return self._driver.problem.payoffs()

    def leaf(self, path: Iterable[str]) -> int:
        """Where the leaf after these action keys, chance's included, is in `payoffs()`."""
        return self._driver.problem.leaf(path)

    def root_branches(self) -> list[str]:
        """The keys of a chance root's branches, in the order of `set_root_ranges`."""
        return self._driver.problem.root_branches()
