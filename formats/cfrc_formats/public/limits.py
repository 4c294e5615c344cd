"""Stop a public program at a street's end.

A street of *leaves* takes the place of all that follows. Each of its trees is one EXTERNAL node.
Its boards are the next street's, or without `dealt`, the same again, after a deal of nothing.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cfrc_formats.public.program import (
    EXTERNAL,
    Boards,
    PublicProgram,
    PublicTree,
    Street,
    StreetSize,
)


def limited_sizes(
    sizes: Sequence[StreetSize], streets: int, dealt: bool, named_hands: int
) -> list[StreetSize]:
    """Those of `limited`, from counts alone."""
    like, roots = sizes[streets - 1 + dealt], sizes[streets].roots
    leaves = StreetSize(like.boards, roots, (0, 0), like.widths, asked_hands=named_hands)
    return [*sizes[:streets], leaves]


def limited(program: PublicProgram, streets: int, dealt: bool) -> PublicProgram:
    """The first streets, and then leaves. What both programs have is laid out alike in them."""
    *upper, last = program.streets[:streets]
    like = program.streets[streets - 1 + dealt].boards
    parent = like.parent
    if not dealt:
        parent = np.arange(len(like), dtype=np.int32)
        identity = np.zeros((len(like), 1), np.int16)
        last = replace(last, boards=replace(like, child=parent[:, None], swap=identity), chance=1)
    boards = Boards(parent, like.holds, like.kept_by, like.child[:, :0], like.swap[:, :0])
    exits = len(last.tree.exits)
    tree = PublicTree(np.full(exits, -1, np.int32), np.full(exits, EXTERNAL, np.int16))
    strength = program.strength
    if streets + dealt < len(program.streets):  # only the game's last street is sorted by it
        first, second = (np.zeros((len(boards), len(hands)), np.int16) for hands in program.hands)
        strength = first, second
    leaves = Street(tree, boards, np.zeros((exits, 2, 3)), chance=1)
    return replace(program, streets=(*upper, last, leaves), strength=strength)
