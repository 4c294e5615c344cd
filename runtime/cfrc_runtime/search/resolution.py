"""What solving a subgame again gives."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property

from cfrc_formats.base import NotFoundError, PathLike
from cfrc_formats.pack import Pack
from cfrc_runtime.search.effort import Effort, Run
from cfrc_runtime.solve.policy import Policy


class Resolution(ABC):
    """The new play of `players` below `line`. Figures for two players are sums, but `margin`."""

    whole: bool  # whether `policy` is the whole game's, and not the subgame's alone

    def __init__(self, line: str, runs: Mapping[int, Run], effort: Effort, unit: float) -> None:
        self.line, self.players = line, tuple(runs)
        self.method = "unsafe" if effort.unsafe else "max-margin" if effort.max_margin else "gadget"
        self.iterations = max(run.iterations for run in runs.values())
        reasons = [run.stopped_by for run in runs.values()]
        self.stopped_by = max(reasons, key=lambda reason: reason != "target")
        self.seconds = effort.elapsed
        bounds = [run.bounds for run in runs.values()]
        errors = [(each.visits, each.error) for each in bounds if each.error is not None]
        # At most what the opponent's best response gains over the blueprint's, in the whole game.
        self.error = sum(visits * error for visits, error in errors) if errors else None
        # The rest are for each visit.
        self.error_percent = 100 * sum(e for _, e in errors) / (unit or 1) if errors else None
        self.gap_percent = 100 * sum(each.gap for each in bounds) / (unit or 1)
        self.margin = min((each.margin for each in bounds if each.margin is not None), default=None)

    def __repr__(self) -> str:
        error = "unknown" if self.error is None else f"{self.error:.3g}"
        return f"<Resolution of {self.line!r}: {self.iterations:,} iterations, error {error}>"

    @abstractmethod
    def __getitem__(self, infoset: tuple[int, str]) -> dict[str, float]:
        """As in `Policy`, with keys that count from the game's root."""

    def __contains__(self, infoset: tuple[int, str]) -> bool:
        try:
            self[infoset]
        except NotFoundError:
            return False
        return True

    def policy(self) -> Policy:
        """The blueprint with the new play in it, if `whole`; else the subgame as a game."""
        return self._policy

    def save(self, path: PathLike) -> None:
        self._policy.pack.save(path)

    @cached_property
    def _policy(self) -> Policy:
        return Policy(self._pack())

    @abstractmethod
    def _pack(self) -> Pack: ...
