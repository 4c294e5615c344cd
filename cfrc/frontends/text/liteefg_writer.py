"""Write a game as the `.game` text that LiteEFG reads."""

import sys
from collections.abc import Callable, Iterator
from typing import TextIO

import numpy as np

from cfrc.frontends.text.escapes import NOTICE, any_unsafe, encoder
from cfrc.frontends.text.rows import Row, infoset_ranks, rows
from cfrc_formats.base import CHANCE, LEAF, GameSpec, Progress, no_progress, offsets

_UNSAFE_IN_INFOSET = r"[\s\x00-\x1f\x7f]"
_UNSAFE_IN_ACTION = r"[\s\x00-\x1f\x7f=/]"
# Paths grow with nodes times depth. Past either size, in characters, names are short instead.
_LONGEST_PATH = 1000
_ALL_PATHS = 2**26


def write_liteefg(game: GameSpec, out: TextIO, progress: Progress = no_progress) -> None:
    """Stream out a valid game. An infoset with a blank label gets `#` and its number."""
    encoded = any_unsafe(_UNSAFE_IN_ACTION, game.action_labels)
    encoded = encoded or any_unsafe(_UNSAFE_IN_INFOSET, game.infoset_labels)
    escape_action = encoder(_UNSAFE_IN_ACTION, encoded)
    paths = _paths(rows(game, escape_action, no_progress), len(game.parent))

    out.write(f"# Opt {{\n#     num_players: {len(game.players)},\n")
    if not paths:
        out.write("#     openspiel,\n")
    if encoded:
        out.write(f"#     {NOTICE},\n")
    out.write("# }\n")

    # A short name is the node's index and its action, which is where the reader finds the label.
    steps = np.full(len(game.parent), "", object)  # [nodes] the action that leads there

    def name(node: int) -> str:
        return paths[node] if paths else f"{node}/{steps[node]}"

    for row in rows(game, escape_action, progress):
        words = row.actions
        if row.children and not paths:
            steps[row.children] = words
            words = tuple(map(name, row.children))
        out.write(f"node {name(row.node)} {_describe(row, words)}\n")
    _write_infosets(game, name, encoder(_UNSAFE_IN_INFOSET, encoded), out)


def _paths(walk: Iterator[Row], nodes: int) -> list[str] | None:
    """[nodes] the names that spell each path, unless they are too long."""
    if nodes > _ALL_PATHS // len("/C:a"):
        return None
    paths, total = ["/"] * nodes, 0
    for row in walk:
        mover = "C" if row.actor == CHANCE else f"P{row.actor + 1}"
        above = paths[row.node] if row.node else ""
        for child, action in zip(row.children, row.actions, strict=True):
            paths[child] = f"{above}/{mover}:{action}"
            total += len(paths[child])
            if len(paths[child]) > _LONGEST_PATH or total > _ALL_PATHS:
                return None
    return paths


def _describe(row: Row, words: tuple[str, ...]) -> str:
    if row.actor == LEAF:
        return "leaf payoffs " + " ".join(map(_pair, range(1, len(row.numbers) + 1), row.numbers))
    if row.actor == CHANCE:
        return "chance actions " + " ".join(map(_pair, words, row.numbers))
    return f"player {row.actor + 1} actions {' '.join(words)}"


def _pair(key: int | str, value: float) -> str:
    # LiteEFG throws on a subnormal number.
    return f"{key}={value if abs(value) >= sys.float_info.min else 0.0!r}"


def _write_infosets(
    game: GameSpec, name: Callable[[int], str], escape: Callable[[str], str], out: TextIO
) -> None:
    decisions = np.flatnonzero(game.actor >= 0)
    infoset = game.infoset[decisions]
    members = decisions[np.argsort(infoset, kind="stable")]
    start = offsets(np.bincount(infoset))
    for index in map(int, infoset_ranks(game)[0]):
        label = escape(game.infoset_labels[index]) or f"#{game.infoset_numbers[index]}"
        names = " ".join(map(name, members[start[index] : start[index + 1]].tolist()))
        out.write(f"infoset {label} nodes {names}\n")
