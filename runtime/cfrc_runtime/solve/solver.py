"""Solve one game."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Unpack

from numpy.typing import ArrayLike

from cfrc_formats.base import ArgumentError, Float64, PathLike, Progress
from cfrc_formats.pack import Pack, as_pack
from cfrc_runtime.solve.choose import caveat_of
from cfrc_runtime.solve.driven import Driven
from cfrc_runtime.solve.driver import Driver
from cfrc_runtime.solve.limits import DepthLimit
from cfrc_runtime.solve.numbers import check_player
from cfrc_runtime.solve.options import Options
from cfrc_runtime.solve.policy import Policy, Strategy, opened
from cfrc_runtime.solve.problem import Evaluation, Probabilities
from cfrc_runtime.solve.ranks import Ranks
from cfrc_runtime.solve.saving import in_memory, save
from cfrc_runtime.solve.starts import start_from
from cfrc_runtime.solve.stopping import Stopping, Target

if TYPE_CHECKING:
    from cfrc_runtime.poker.leaves import LeafValues

Range = str | ArrayLike


@dataclass(frozen=True, kw_only=True)
class Result(Evaluation):
    iterations: int  # resumed ones too
    seconds: float  # spent iterating in this call
    target: float | None  # in the game's payoffs
    reached: bool | None  # None without a target
    stopped_by: str  # target, iterations, seconds, interrupted or stalled
    target_of: str = "exploitability"  # or the gap's name
    gap: float | None = None  # as `Solver.gap`, if the solve has one
    gap_name: str | None = None
    caveat: str | None = None  # why the exploitability need not fall to 0


class Solver(Driven):
    """CFR on one pack. The options are the command line's flags; see `Options`.

    A solved pack brings its saved payoffs, ranges and locks, and with `resume` its state too.
    With `distributed`, every rank of the default process group holds a share of a turn or flop
    spot, and all must make the same calls. A call that raises ArgumentError or NotFoundError
    leaves the solver as it was. So does one in which the value function of a `limit` fails.
    """

    def __init__(
        self,
        pack: Pack | PathLike,
        *,
        resume: bool = False,
        distributed: bool = False,
        limit: DepthLimit | None = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(Driver(as_pack(pack), options, 1, Ranks(distributed), resume, limit))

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
        gap: Target | None = None,
        check_every: int | None = None,
    ) -> Result:
        """Iterate until the first limit is reached; with none, until a sensible target is.

        `iterations` is a total, earlier ones included. `stop` is asked many times a second.
        `on_check` gets the iterations, seconds and exploitability at log-spaced points, or
        every `check_every` iterations. `gap` is a target for `Solver.gap`.
        """
        callbacks = progress, stop, on_check, checkpoint, checkpoint_seconds
        with self._driver.turn() as driver:
            before = driver.seconds
            stopping = Stopping(driver, target, iterations, seconds, *callbacks, gap, check_every)
            reason, _ = stopping.run()
            goals, problem, method = stopping.goals, driver.problem, driver.setup.method
            gap_name = method.gap if problem.is_explicit else None
            return Result(
                **vars(problem.graded(driver.engine.scores())),
                target_of=str(gap_name) if stopping.by_gap else "exploitability",
                gap=self.gap() if gap_name else None,
                gap_name=gap_name,
                caveat=caveat_of(problem, method),
                iterations=driver.iterations,
                seconds=driver.seconds - before,
                target=None if goals is None else float(goals[0]) if problem.unit else 0.0,
                reached=None if goals is None else reason == "target",
                stopped_by=reason,
            )

    def value(self) -> float:
        """Player 0's payoff under the answer, by default the average; in hold'em, OOP's EV."""
        with self._driver.turn() as driver:
            return float(driver.engine.values()[0, 0])

    def exploitability(self) -> float:
        with self._driver.turn() as driver:
            return float(driver.engine.exploitabilities()[0])

    def evaluate(self) -> Evaluation:
        """Every player's value and gain, with the exploitability."""
        with self._driver.turn() as driver:
            return driver.problem.graded(driver.engine.scores())

    def gap(self, player: int | None = None) -> float:
        """The regularized, perturbed or CCE gap: the sum of the players' terms, where positive."""
        with self._driver.turn():
            return float(self._gaps(player)[0])

    def counterfactual_values(self, player: int) -> Float64:
        """Under the answer: for each of the player's infosets, or hold'em combos."""
        with self._driver.turn() as driver:
            player = check_player(player, self.players)
            values: Float64 = driver.engine.counterfactual_values(player, False)[0]
        return values

    def leaf_values(self) -> "LeafValues":
        """At a depth limit's leaves: the answer's reaches, and the values' average so far."""
        from cfrc_runtime.poker.limited import leaf_values

        with self._driver.turn() as driver:
            return leaf_values(driver, tensors=False)

    def strategy(self, player: int, iterate: str | None = None) -> Float64:
        """Flat, in the order of `Policy.arrays`: the answer, or the "average" or the "last"."""
        with self._driver.turn():
            strategy: Float64 = self._strategies(player, iterate)[0]
        return strategy

    def policy(self) -> Policy:
        """The answer as it stands now, with no file in between."""
        with self._driver.turn() as driver:
            if driver.setup.ranks.count > 1:
                raise ArgumentError("ranks hold shares of the strategy: save it, and load that")
            return Policy(in_memory(driver, 0))

    def start_from(self, strategy: Strategy) -> None:
        """Reset, and begin with these strategies: an array for each player, or as in `evaluate`."""
        with self._driver.turn() as driver:
            start_from(driver, opened(strategy))

    def save(self, path: PathLike, *, state: bool = True, keep: str | None = None) -> None:
        """Write a solved pack. Without the state it is smaller, but cannot be resumed.

        `keep` names the last street of a spot to store. If that leaves any out, the state goes too.
        """
        with self._driver.turn() as driver:
            save(driver, path, 0, state, keep)

    def set_payoffs(self, values: ArrayLike) -> None:
        """Player 0's, with leaves in the source's preorder; a row a player if general. Resets."""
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
        self, player: int, key: str, strategy: Probabilities | Policy, *, hands: str | None = None
    ) -> None:
        """Fix the play at an infoset, or at a hold'em line for some hands. Resets.

        With a `Policy`, the play is as it is there.
        """
        with self._driver.turn(reads_engine=False) as driver:
            if isinstance(strategy, Policy):
                strategy = driver.problem.play_of(strategy._game, player, key)
            driver.problem.lock(player, key, strategy, hands)
            driver.locks_changed()

    def forbid(
        self, player: int, key: str, actions: Iterable[str], *, hands: str | None = None
    ) -> None:
        """Bar some hands from these actions at a hold'em line, and leave the rest free. Resets."""
        with self._driver.turn(reads_engine=False) as driver:
            driver.problem.forbid(player, key, actions, hands)
            driver.locks_changed()

    def lock_all(self, player: int, strategy: ArrayLike, infosets: ArrayLike | None = None) -> None:
        """Fix a flat strategy at the player's infosets: all, or by a mask or indices. Resets."""
        with self._driver.turn(reads_engine=False) as driver:
            driver.problem.lock_all(check_player(player, self.players), strategy, infosets)
            driver.locks_changed()

    def payoffs(self) -> Float64:
        """[leaves] a copy of what `set_payoffs` replaces."""
        return self._driver.problem.payoffs()

    def leaf(self, path: Iterable[str]) -> int:
        """Where the leaf after these action keys, chance's included, is in `payoffs()`."""
        return self._driver.problem.leaf(path)

    def root_branches(self) -> list[str]:
        """The keys of a chance root's branches, in the order of `set_root_ranges`."""
        return self._driver.problem.root_branches()
