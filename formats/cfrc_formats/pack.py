"""A compiled game, in memory or in a `.cfrpack` file."""

import hashlib
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from cfrc_formats.base import PackError, PathLike, Progress, no_progress
from cfrc_formats.container import codec
from cfrc_formats.container.chunks import StoredArray
from cfrc_formats.container.header import MAJOR, MINOR
from cfrc_formats.container.reader import read_container
from cfrc_formats.container.section import LazyArray, Section
from cfrc_formats.container.writer import canonical, write_container
from cfrc_formats.contents import DiceContents, HoldemContents, Sections, TreeContents
from cfrc_formats.solution import Outcome, read_state
from cfrc_formats.summary import DiceSummary, Summary, TreeSummary, read_summary, summary_record

SOLUTION = ("kept", "strategy", "state")  # the sections that iterating adds
# In the order of the file.
_FORMS_OF_A = ("sequence", "general", "matrix", "factored")
_OF_TREES = ("slots", *_FORMS_OF_A, "dataflow", "tree", "labels", "features")
SECTIONS = (*_OF_TREES, "holdem", "stakes", "dice", "situation", *SOLUTION)


class Pack:
    """Made by `cfrc.compile` or `Pack.load`. Arrays are read, and verified, on first use."""

    def __init__(
        self, summary: Summary, sections: Iterable[Section], version: str = f"{MAJOR}.{MINOR}"
    ) -> None:
        self.summary = summary
        self.version = version
        self.sections = Sections((section.name, section) for section in sections)

    def __repr__(self) -> str:
        summary = self.summary
        return f"<Pack {summary.title!r}: {summary.kind}, with {', '.join(self.sections)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Pack, (self.summary, list(self.sections.values()), self.version)

    @classmethod
    def load(cls, path: PathLike) -> "Pack":
        header, summary, sections = read_container(path)
        for section in sections:
            if section.required and section.name not in SECTIONS:
                section.fail("this cfrc does not know it, and it is required; install a newer one")
        return cls(read_summary(summary), sections, f"{header.major}.{header.minor}")

    def save(
        self, path: PathLike, *, compress: bool = True, progress: Progress = no_progress
    ) -> None:
        """Write atomically. An uncompressed pack is larger, and needs no decoding."""
        known = [self.sections[name] for name in SECTIONS if name in self.sections]
        newer = [section for name, section in self.sections.items() if name not in SECTIONS]
        coding = codec.ZSTD if compress else codec.RAW
        write_container(path, summary_record(self.summary), known + newer, coding, progress)

    def hold(self, names: Iterable[str]) -> None:
        """Keep these sections' stored bytes in memory, so that they outlive the file."""
        for array in self._stored(names):
            array.source = array.in_memory()

    def verify(self) -> None:
        """Check every byte's checksum and every array's meaning; raise PackError on a fault."""
        self.verify_checksums()
        self.contents.verify()
        if "strategy" in self.sections:
            Outcome.from_section(self.sections["strategy"])
            _read_through(self.contents.strategy)
        if "state" in self.sections:
            state = self.sections["state"]
            stored = {name.partition(".")[0] for name in state.arrays}
            names = {name for name in stored if name.startswith(("regret", "running", "rule_"))}
            names |= {"regret"} if "params" not in state.meta else set()
            for name in (*sorted(names), *["current"] * state.value("has_current", bool)):
                _read_through(read_state(state, self.summary, name))

    def verify_checksums(self) -> None:
        for array in self._stored(self.sections):
            for chunk in array.chunks:
                array.stored(chunk)

    def digest(self) -> str:
        """The SHA-256 of the decoded game: the same however the pack is stored, solved or not."""
        digest = hashlib.sha256(self.contents.identity_prefix)
        for name in self.contents.identity:
            for key, array in self.sections[name].in_order():
                if array.dtype not in codec.TENSOR_TYPES:
                    raise PackError(f"section {name!r}: {key} has the unknown type {array.dtype}")
                digest.update(canonical([name, key, array.dtype, list(array.shape)]))
                for piece in array.pieces():
                    digest.update(np.ascontiguousarray(piece).data)
        return digest.hexdigest()

    @cached_property
    def contents(self) -> TreeContents | HoldemContents | DiceContents:
        if isinstance(self.summary, TreeSummary):
            return TreeContents(self.summary, self.sections)
        if isinstance(self.summary, DiceSummary):
            return DiceContents(self.summary, self.sections)
        return HoldemContents(self.summary, self.sections)

    def _stored(self, names: Iterable[str]) -> list[StoredArray]:
        arrays = (array for name in names for array in self.sections[name].arrays.values())
        return [array for array in arrays if isinstance(array, StoredArray)]


def _read_through(parts: Mapping[str, LazyArray]) -> None:
    for part in parts.values():
        for _ in part.pieces():
            pass


def with_solution(pack: Pack, *sections: Section) -> Pack:
    """The pack with these sections, in place of their namesakes and of any solution that it had."""
    kept = {name: section for name, section in pack.sections.items() if name not in SOLUTION}
    return Pack(pack.summary, (kept | {section.name: section for section in sections}).values())


def as_pack(pack: Pack | PathLike) -> Pack:
    return pack if isinstance(pack, Pack) else Pack.load(pack)
