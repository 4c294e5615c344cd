"""Solve one game."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

from numpy.typing import ArrayLike

from cfrc_formats.arrays import Float64
from cfrc_formats.atomic import PathLike
from cfrc_formats.pack import Pack, as_pack
from cfrc_formats.progress import Progress
from cfrc_runtime.solve.driver import Driver
from cfrc_runtime.solve.options import Options, check_count
from cfrc_runtime.solve.ranks import Ranks
from cfrc_runtime.solve.stopping import Hooks, Stopping, Target
from cfrc_runtime.tree.keys import check_player


@dataclass(frozen=True, kw_only=True)
class Result:
    value: float  # player 0's, in the source's payoffs; in hold'em, OOP's EV
    exploitability: float  # NashConv / 2, in the same unit
    exploitability_percent: float  # of the pot in hold'em, else of the payoff range
    iterations: int  # resumed ones too
    seconds: float  # spent iterating in this call
    target: float | None  # in the game's payoffs
    reached: bool | None  # None without a target
    stopped_by: str  # target, iterations, seconds, interrupted or stalled


class Solver:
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
        self._driver = Driver(as_pack(pack), options, 1, Ranks(distributed), resume)

    @property
    def iterations(self) -> int:
        return self._driver.iterations

    @property
    def engine(self) -> str:
        """`fused` or `dataflow`."""
        return self._driver.engine.name

    @property
    def device(self) -> str:
        """`cpu` or `cuda`."""
        return self._driver.engine.device.partition(":")[0]

    @property
    def rule(self) -> str:
        return self._driver.method.name

    @property
    def schedule(self) -> str:
        """How the engine runs on its device, in words for people."""
        return self._driver.engine.path

    @property
    def memory_bytes(self) -> int:
        """What the engine has allocated on its device; with ranks, this one's."""
        return self._driver.engine.allocated

    def step(self, iterations: int = 1) -> None:
        self._driver.advance(check_count("iterations", iterations))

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
        driver, before = self._driver, self._driver.seconds

        def report() -> None:
            if progress:
                progress("Solving", driver.iterations, iterations)

        def log(gaps: Float64) -> None:
            if on_check:
                on_check(driver.iterations, driver.seconds - before, float(gaps[0]))

        saving = (checkpoint_seconds, lambda: self.save(checkpoint)) if checkpoint else None
        hooks = Hooks(report, stop, log if on_check else None, saving)
        stopping = Stopping(driver, target, iterations, seconds, hooks)
        reason, (gap,) = stopping.run()
        unit = driver.problem.unit(self._situation)
        return Result(
            value=self.value(),
            exploitability=float(gap) if unit else 0.0,
            exploitability_percent=100 * float(gap) / unit if unit else 0.0,
            iterations=driver.iterations,
            seconds=driver.seconds - before,
            target=None if stopping.goals is None else float(stopping.goals[0]) if unit else 0.0,
            reached=None if stopping.goals is None else reason == "target",
            stopped_by=reason,
        )

    def value(self) -> float:
        """Player 0's payoff under the average strategies; in hold'em, OOP's EV."""
        return float(self._driver.engine.values()[0])

    def exploitability(self) -> float:
        return float(self._driver.engine.exploitabilities()[0])

    def counterfactual_values(self, player: int) -> Float64:
        """Under the average strategies: for each of the player's infosets, or hold'em combos."""
        values: Float64 = self._driver.problem.counterfactual_values(
            self._driver.engine, self._driver.inputs, check_player(player), False
        )[0]
        return values

    def save(self, path: PathLike, *, state: bool = True) -> None:
        """Write a solved pack. Without the state it is smaller, but cannot be resumed."""
        self._driver.save(path, 0, state)

    def reset(self) -> None:
        """Forget all iterations. Changed payoffs, ranges and locks stay."""
        self._driver.reset()

    def set_payoffs(self, values: ArrayLike) -> None:
        """Player 0's, with leaves in the source's preorder. Resets."""
        self._driver.change([self._driver.problem.with_payoffs(self._situation, values)])

    def set_root_ranges(self, weights: Any, ip: str | ArrayLike | None = None) -> None:
        """A weight for each branch of a chance root, or hold'em's (oop, ip). Resets.

        A hold'em range is text, or 1,326 weights by combo.
        """
        ranges = weights if ip is None else (weights, ip)
        self._driver.change([self._driver.problem.with_ranges(self._situation, ranges)])

    def lock(
        self,
        player: int,
        key: str,
        strategy: Mapping[str, float] | Sequence[float],
        *,
        hands: str | None = None,
    ) -> None:
        """Fix the play at an infoset, or at a hold'em line for a range of hands. Resets."""
        locked = self._driver.problem.with_lock(self._situation, player, key, strategy, hands)
        self._driver.change([locked])

    def payoffs(self) -> Float64:
        """[leaves] a copy of what `set_payoffs` replaces."""
        values: Float64 = self._driver.problem.payoffs(self._situation)
        return values

    def leaf(self, path: Iterable[str]) -> int:
        """Where the leaf after these action keys, chance's included, is in `payoffs()`."""
        return int(self._driver.problem.keys.leaf(path))

    def root_branches(self) -> list[str]:
        """The keys of a chance root's branches, in the order of `set_root_ranges`."""
        return list(self._driver.problem.keys.branches())

    @property
    def _situation(self) -> Any:
        return self._driver.situations[0]
