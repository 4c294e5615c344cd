"""Get a pack from a file or a source, and tell whether two packs hold the same thing."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

import cfrc
from cfrc.cli.files import is_pack
from cfrc.cli.flags import CompileFlags
from cfrc.passes.runner import PassReport
from cfrc_formats.base import ArgumentError, Limits, Progress
from cfrc_formats.container.writer import canonical
from cfrc_formats.pack import Pack, with_solution
from cfrc_formats.summary import summary_record

if TYPE_CHECKING:
    from cfrc.frontends.sources import Source


def compile_source(
    source: "Source",
    flags: CompileFlags,
    progress: Progress,
    on_pass: Callable[[PassReport], None] | None = None,
) -> Pack:
    return cfrc.compile(
        source,
        general=flags.general,
        keys=flags.keys or "strings",
        tensors=flags.tensors,
        labels=not flags.no_labels,
        tree=not flags.no_tree,
        dataflow=not flags.no_dataflow,
        expand=flags.expand,
        isomorphism=not flags.no_isomorphism,
        allow_oop=flags.allow_oop,
        allow_ip=flags.allow_ip,
        limits=Limits(**{name: getattr(flags, name) for name in vars(Limits())}),
        progress=progress,
        on_pass=on_pass,
    )


def open_pack(source: str, flags: CompileFlags, progress: Progress) -> Pack:
    """Load a pack, or compile a source."""
    if not is_pack(source):
        return compile_source(source, flags, progress)
    for name, value in vars(flags).items():
        if value and not name.startswith(("max_", "general")):
            flag = "--" + name.replace("_", "-")
            raise ArgumentError(f"{flag} applies to a source, and {source} is compiled already")
    return Pack.load(source)


def fingerprint(pack: Pack, sections: Iterable[str] = ("situation",)) -> str:
    """A hash of the game and of these sections: by default its payoffs, ranges and locks."""
    counts = summary_record(replace(pack.summary, title=""))
    digest = hashlib.sha256(canonical([pack.digest(), counts]))
    for section in (pack.sections[name] for name in sorted(sections) if name in pack.sections):
        for name, array in section.in_order():
            digest.update(canonical([section.name, section.meta, name]))
            for piece in array.pieces():
                digest.update(np.ascontiguousarray(piece).data)
    return digest.hexdigest()


def with_solution_of(solved: Pack, pack: Pack) -> Pack:
    """`pack`, whose labels and optional sections may be newer, with what `solved` has reached."""
    return with_solution(pack, *(solved.sections[name] for name in ("strategy", "state")))
