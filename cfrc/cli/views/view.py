"""All that the commands say or write differently for each kind of game."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar, TextIO

from cfrc.cli.common import Output
from cfrc_formats.base import Record
from cfrc_formats.pack import Pack
from cfrc_formats.summary import summary_record


class View(Record, ABC):
    unit: ClassVar[str]  # of payoffs
    keys: ClassVar[tuple[str, ...]]  # of the summary, that describe the game in JSON
    announced: ClassVar[tuple[str, ...]] = ()  # those that a solve gives before it allocates
    pack: Pack
    output: Output

    def record(self) -> dict[str, object]:
        counts = summary_record(self.pack.summary)
        return {key: counts[key] for key in ("kind", "title", *self.keys)}

    def in_mbb(self, payoff: float) -> float | None:
        """Thousandths of a big blind, if the game has one."""
        return None

    @abstractmethod
    def facts(self) -> dict[str, str]: ...

    @abstractmethod
    def result_facts(self, value: float, gap: float, percent: float) -> dict[str, str]: ...

    @abstractmethod
    def show(self, key: str | None, player: int | None, picture: Path | None) -> None: ...

    @abstractmethod
    def export(self, form: str, line: str | None, out: TextIO) -> None: ...
