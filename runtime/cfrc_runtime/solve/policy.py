"""Look a solved game's strategy up, or score anyone's."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, cast

import numpy as np

from cfrc_formats.base import ArgumentError, NotFoundError, PathLike, Progress, no_progress
from cfrc_formats.pack import Pack, as_pack
from cfrc_formats.solution import Outcome
from cfrc_runtime.devices.choose import check_device
from cfrc_runtime.solve.choose import open_problem
from cfrc_runtime.solve.numbers import check_player
from cfrc_runtime.solve.options import check_count
from cfrc_runtime.solve.problem import UNIFORM, Evaluation, Scored
from cfrc_runtime.tree.policy import InfosetReport, PlayerArrays, PlayerValues, TreePolicy

if TYPE_CHECKING:
    from cfrc_runtime.dice.policy import DicePolicy
    from cfrc_runtime.dice.reports import DiceReports
    from cfrc_runtime.poker.boards_report import BoardsReport
    from cfrc_runtime.poker.line_report import LineReport
    from cfrc_runtime.poker.policy import HoldemPolicy, LineArrays
    from cfrc_runtime.poker.steps import LineStep
    from cfrc_runtime.solve.browsing import Browser, Found, Links, Node

_NOT_EXPLICIT = {
    "holdem": "a hold'em spot answers by line: use line_arrays or line_report",
    "dice": "the built-in Liar's Dice answers by key: use policy[player, key]",
}


class RandomSource(Protocol):
    """Such as `random.Random` or `numpy.random.Generator`."""

    def random(self) -> float: ...


class Policy:
    """The strategy of a solved pack, with its locks. Arrays are read when first needed.

    A hold'em key is a combo and then a line, as in `AhKd x b45 c 2h`. A line on a street that
    was not kept is solved again, on the CPU.
    """

    __iter__ = None  # else Python would iterate by asking for policy[0]

    def __init__(self, pack: Pack) -> None:
        outcome = Outcome.from_section(pack.sections["strategy"])
        self.pack, self.players = pack, pack.summary.players
        self.iterations = outcome.iterations
        self.value = outcome.value  # player 0's; in hold'em, OOP's EV
        self.exploitability = outcome.exploitability
        self._game = open_problem(pack).strategies()

    def __reduce__(self) -> tuple[type["Policy"], tuple[Pack]]:
        return type(self), (self.pack,)

    def __repr__(self) -> str:
        solved = f"{self.iterations:,} iterations, exploitability {self.exploitability:.3g}"
        return f"<Policy of {self.pack.summary.title!r}: {solved}>"

    @classmethod
    def load(cls, solved: Pack | PathLike) -> "Policy":
        return cls(as_pack(solved))

    def __getitem__(self, infoset: tuple[int, str]) -> dict[str, float]:
        """Each action's probability, in the game's order."""
        return self._game.strategy(*check_infoset(infoset, self.players))

    def __contains__(self, infoset: tuple[int, str]) -> bool:
        try:
            player, key = check_infoset(infoset, self.players)
            if isinstance(self._game, TreePolicy):  # whose misses look for a similar key
                return self._game.has(player, key)
            self._game.strategy(player, key)
        except NotFoundError:
            return False
        return True

    def sample(self, player: int, key: str, rng: RandomSource) -> str:
        """An action, drawn with one call of `rng.random()`."""
        strategy = self[player, key]
        bounds = np.cumsum(list(strategy.values()))
        return list(strategy)[np.searchsorted(bounds / bounds[-1], rng.random(), side="right")]

    def keys(self, player: int) -> Iterator[str]:
        """In an explicit game, in the order of `arrays` and `values`."""
        return self._game.keys(check_player(player, self.players))

    def arrays(self, player: int) -> PlayerArrays:
        """The player's whole strategy in an explicit game. It needs no labels."""
        return self._tree.arrays(check_player(player, self.players))

    def values(self, player: int) -> PlayerValues:
        """Reaches and counterfactual values throughout an explicit game. They need no labels."""
        return self._tree.values(check_player(player, self.players))

    def report(self, player: int, key: str) -> InfosetReport:
        """How often an infoset comes up, and what its actions are worth. Not for hold'em."""
        if self.pack.summary.kind == "dice":
            return self._dice_reports.report(check_player(player), key)
        return self._tree.report(player, key)

    def reports(self, player: int) -> Iterator[InfosetReport]:
        """In the order of `keys`."""
        return self._tree.reports(check_player(player, self.players))

    def walk(self, path: Sequence[str] = ()) -> "list[Node]":
        """The root of the tree, and the node after each of these action keys, chance's included."""
        return self._browser.walk([path] if isinstance(path, str) else path)

    def search(self, player: int, text: str = "", *, start: int = 0, count: int = 100) -> "Found":
        """Keys that hold the text. It reads only so many: go on with `start=found.read`."""
        limits = check_count("start", start), check_count("count", count, least=1)
        return self._browser.search(check_player(player, self.players), text, *limits)

    def links(self, player: int, key: str) -> "Links":
        """The player's infosets before and after this one. They need no tree."""
        return self._browser.links(check_player(player, self.players), key)

    def line_steps(self, line: str = "") -> "list[LineStep]":
        """The root of a hold'em spot, and the place after each action or deal of the line."""
        from cfrc_runtime.poker.steps import line_steps

        return line_steps(self._holdem, line)

    def line_arrays(self, line: str = "") -> "LineArrays":
        """The strategy of every combo at a hold'em line."""
        return self._holdem.arrays(line)

    def line_report(
        self, line: str = "", player: int | None = None, *, bb: bool = False
    ) -> "LineReport":
        """A range's grid, classes and combos: by default the actor's. `bb` counts in big blinds."""
        from cfrc_runtime.poker.line_report import report_line

        return report_line(
            self._holdem, line, player if player is None else check_player(player), bb
        )

    def card_report(
        self, line: str, *, group: str | None = None, bb: bool = False
    ) -> "BoardsReport":
        """A row for each card that may follow the line, or take the place of its `*`."""
        from cfrc_runtime.poker.boards_report import report_cards

        return report_cards(self._holdem, line, group, bb)

    def complete(self, progress: Progress = no_progress) -> "Policy":
        """With every street that was not kept solved again, as look-ups would, and then scored."""
        if "kept" not in self.pack.sections:
            return self
        from cfrc_runtime.search.poker.kept import completed

        return Policy(completed(self._holdem, progress))

    @classmethod
    def board_report(
        cls, folder: PathLike, line: str = "", *, group: str | None = None, bb: bool = False
    ) -> "BoardsReport":
        """A row for each spot that `cfrc solve-many` has solved into the folder."""
        from cfrc_runtime.poker.boards_report import report_boards

        return report_boards(Path(folder), lambda path: cls.load(path)._holdem, line, group, bb)

    @cached_property
    def _browser(self) -> "Browser":
        from cfrc_runtime.dice.browser import DiceBrowser
        from cfrc_runtime.tree.browser import TreeBrowser

        if self.pack.summary.kind == "dice":
            return DiceBrowser(cast("DicePolicy", self._game))
        return TreeBrowser(self._tree)

    @cached_property
    def _dice_reports(self) -> "DiceReports":
        from cfrc_runtime.dice.reports import DiceReports

        return DiceReports(cast("DicePolicy", self._game))

    @property
    def _tree(self) -> TreePolicy:
        if not isinstance(self._game, TreePolicy):
            raise ArgumentError(_NOT_EXPLICIT[self.pack.summary.kind])
        return self._game

    @property
    def _holdem(self) -> "HoldemPolicy":
        if self.pack.summary.kind != "holdem":
            raise ArgumentError("only a range-against-range hold'em spot has lines")
        return cast("HoldemPolicy", self._game)


Strategy = Policy | Pack | PathLike | Mapping[tuple[int, str], Mapping[str, float]] | Sequence[Any]


def evaluate(pack: Pack | PathLike, strategy: Strategy, *, device: str = "cpu") -> Evaluation:
    """Score all players' strategies under the pack's saved payoffs, ranges and locks.

    `strategy` is a solved pack or its Policy, "uniform", a `.json` or `.csv` file, a mapping from
    (player, key) to {action: probability}, or an array for each player. A hold'em spot takes only
    the first three.
    """
    return open_problem(as_pack(pack)).evaluate(opened(strategy), check_device(device))


def opened(strategy: Strategy) -> Scored:
    if isinstance(strategy, Policy):
        return strategy._game
    if not isinstance(strategy, Pack | str | os.PathLike):
        return strategy
    if strategy == UNIFORM and not Path(UNIFORM).is_file():
        return UNIFORM
    if not isinstance(strategy, Pack) and Path(strategy).suffix.lower() in (".json", ".csv"):
        return Path(strategy)
    return Policy.load(strategy)._game


def check_infoset(infoset: object, players: int) -> tuple[int, str]:
    if not (isinstance(infoset, tuple) and len(infoset) == 2 and isinstance(infoset[1], str)):
        raise NotFoundError(f"look up policy[player, key] with a str key, not {infoset!r}")
    return check_player(infoset[0], players), infoset[1]
