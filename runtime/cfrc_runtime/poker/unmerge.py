"""Tell a compiled spot's merged suits apart again, for a lock that needs it."""

from dataclasses import replace

from cfrc_formats.contents import HoldemContents
from cfrc_formats.pack import Pack
from cfrc_formats.poker.sections import spot_sections, summarise


def unmerged(contents: HoldemContents) -> Pack:
    """The spot with its ranges and locks, unsolved, as `isomorphism=False` compiles it."""
    merged = contents.program
    program = replace(merged, symmetries=merged.symmetries[:1])
    oop, ip = (merged.strength_on(program.boards[-1].cards, player) for player in (0, 1))
    program = replace(program, strength=(oop, ip))
    sections = spot_sections(program, contents.situation)
    return Pack(summarise(program, contents.summary.title), sections)
