"""All that the commands say differently for each kind of game, and how they write numbers."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TextIO

from cfrc.cli.common import Output
from cfrc_formats.base import Record
from cfrc_formats.pack import Pack
from cfrc_formats.summary import summary_record

UNKNOWN = "-"


class Look(NamedTuple):
    """What `show` or `export` is asked for. The last two are for hold'em."""

    key: str | None = None  # of an infoset, or a line
    player: int | None = None
    bb: bool = False
    classes: bool = False


class View(Record, ABC):
    """Most commands need only the facts, so `show` and `export` import their own parts."""

    keys: ClassVar[tuple[str, ...]]  # of the summary, that describe the game in JSON
    announced: ClassVar[tuple[str, ...]] = ()  # those that a solve gives before it allocates
    pack: Pack
    output: Output

    def record(self) -> dict[str, object]:
        counts = summary_record(self.pack.summary)
        known = {key: counts.get(key) for key in ("kind", "title", *self.keys)}
        return known | {"players": self.pack.summary.players}

    @property
    def unit(self) -> str:
        return "payoffs"

    def in_mbb(self, payoff: float) -> float | None:
        """Thousandths of a big blind, if the game has one."""
        return None

    def last_kept(self) -> str | None:
        """The street at which a solved pack stops, if it leaves any out."""
        return None

    @abstractmethod
    def facts(self) -> dict[str, str]: ...

    @abstractmethod
    def result_facts(self, score: Mapping[str, Any]) -> dict[str, str]:
        """Of the fields of an `Evaluation`."""

    @abstractmethod
    def show(self, look: Look, picture: Path | None) -> None: ...

    @abstractmethod
    def export(self, form: str, look: Look, out: TextIO) -> None: ...


def value_bounds(score: Mapping[str, Any]) -> dict[str, str]:
    """The row that an `Evaluation` of a zero-sum game proves."""
    least, most = score["value"] - score["gains"][1], score["value"] + score["gains"][0]
    return {"Game's value": f"{least:.8g} to {most:.8g}, by the two best responses"}


def percent(fraction: float | None) -> str:
    """A fraction that is not quite 0 never reads as 0."""
    if fraction is None:
        return UNKNOWN
    return "<0.1%" if 0 < fraction < 0.0005 else f"{fraction:z.1%}"


def listed(items: Iterable[str]) -> str:
    *earlier, last = items
    return f"{', '.join(earlier)} and {last}" if earlier else last


def rarity(probability: float) -> str:
    return f"{100 * probability:.3g}%"


def number(value: float | None, style: str = ".6g") -> str:
    return UNKNOWN if value is None else format(value, f"z{style}")
