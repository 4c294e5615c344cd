"""The grammar of LiteEFG's `.game` files: from tokens to the fields of each line."""

import re
from dataclasses import dataclass

import numpy as np

from cfrc_formats.arrays import Bool, Int32, Int64, run_starts
from cfrc_formats.text.cursor import Cursor
from cfrc_formats.text.escapes import NOTICE
from cfrc_formats.text.lists import Lists
from cfrc_formats.text.tokens import Syntax, Tokens, excerpt
from cfrc_formats.text.vocabulary import MOST_DIGITS

_KEYWORDS = ("node", "infoset", "chance", "player", "leaf", "actions", "payoffs", "nodes")
_NODE, _INFOSET, _CHANCE, _PLAYER, _LEAF, _ACTIONS, _PAYOFFS, _NODES, _OTHER = range(1, 10)
_PLAYER_COUNT = re.compile(r"(?:num_)?players ?: ?(\d+)", re.ASCII)


def _count_nodes(words: Int32, lines: Int32) -> int:
    return int(np.count_nonzero((words[1:] == _NODE) & (lines[1:] != lines[:-1])))


SYNTAX = Syntax(keywords=_KEYWORDS, count_nodes=_count_nodes)


@dataclass(frozen=True)
class Header:
    players: int | None
    actions_name_children: bool
    labels_are_encoded: bool


@dataclass(frozen=True, eq=False)
class Nodes:
    """In the order of the file. The name is at token first + 1, and a player at first + 3."""

    first: Int64  # [nodes] -> token
    name: Int32  # [nodes] -> word
    is_chance: Bool  # [nodes]
    is_decision: Bool  # [nodes]
    actions: Lists  # [nodes] -> token
    payoffs: Lists  # [nodes] -> token


@dataclass(frozen=True, eq=False)
class InfosetLines:
    label: Int32  # [lines] -> word
    members: Lists  # [lines] -> token


def parse(tokens: Tokens) -> tuple[Header, Nodes, InfosetLines]:
    if not len(tokens):
        raise tokens.error(0, "the file is empty")
    if tokens.text(0) in ("EFG", "NFG"):
        raise tokens.error(0, f"a file that starts with {tokens.show(0)} is Gambit's, not .game")
    start = run_starts(tokens.line[:-1])
    is_record = tokens.vocabulary.initials()[tokens.word[start[:-1]]] != ord("#")
    if not is_record.any():
        raise tokens.error(len(tokens), "the file has comments, but no nodes")
    header = _parse_header(tokens, start[: is_record.argmax() + 1])
    first, end = start[:-1][is_record], start[1:][is_record]

    kind = np.minimum(tokens.word, _OTHER).astype(np.int8)
    cursor = Cursor(tokens, kind, first, end, "line")
    is_node = cursor.accept(_NODE)
    cursor.expect(_INFOSET, "'node', 'infoset' or '#'", ~is_node)
    cursor.expect(None, "a name")
    is_chance = cursor.accept(_CHANCE, is_node)
    is_decision = cursor.accept(_PLAYER, is_node & ~is_chance)
    is_inner = is_chance | is_decision
    is_leaf = is_node & ~is_inner
    cursor.expect(_LEAF, "'chance', 'player' or 'leaf'", is_leaf)
    cursor.expect(None, "a player number", is_decision)
    cursor.expect(_ACTIONS, "'actions'", is_inner)
    cursor.expect(_PAYOFFS, "'payoffs'", is_leaf)
    cursor.expect(_NODES, "'nodes'", ~is_node)
    counts = end - cursor.at
    cursor.require((counts > 0) | ~is_inner, "an action")
    cursor.require((counts > 0) | is_node, "a node's name")
    cursor.finish()
    if not is_node.any():
        raise tokens.error(first[0], "the file has infosets, but no nodes")

    kept = _drop_repeats(tokens, first, end, np.flatnonzero(is_node))
    nodes = Nodes(
        first[kept],
        tokens.word[first[kept] + 1],
        is_chance[kept],
        is_decision[kept],
        actions=Lists.of_ranges(cursor.at[kept], (counts * is_inner)[kept]),
        payoffs=Lists.of_ranges(cursor.at[kept], (counts * is_leaf)[kept]),
    )
    members = Lists.of_ranges(cursor.at[~is_node], counts[~is_node])
    return header, nodes, InfosetLines(tokens.word[first[~is_node] + 1], members)


def _parse_header(tokens: Tokens, start: Int64) -> Header:
    """`start` is [lines + 1] -> token, for the comments that open the file."""
    players, options = None, set()
    for line in np.flatnonzero(np.diff(start) <= 5):  # a longer line is free text
        text = " ".join(map(tokens.text, range(start[line], start[line + 1])))
        option = text.lstrip("# ").rstrip(", ")
        if count := _PLAYER_COUNT.fullmatch(option):
            if len(count[1]) > MOST_DIGITS:
                raise tokens.error(start[line], f"the player count {excerpt(count[1])} is too long")
            players = int(count[1])
        # Free text may hold the bare word, so this one needs its comma.
        options.add("openspiel," if option == "openspiel" and text.endswith(",") else option)
    return Header(players, "openspiel," in options, NOTICE in options)


def _drop_repeats(tokens: Tokens, first: Int64, end: Int64, records: Int64) -> Int64:
    """The first line of each node. Another line with that name must say the same."""
    name = tokens.word[first[records] + 1]
    earliest = np.full(len(tokens.vocabulary), len(first))
    np.minimum.at(earliest, name, records)
    is_repeat = earliest[name] != records
    if is_repeat.any():
        lines = Lists.of_ranges(first, end - first)
        repeats, originals = records[is_repeat], earliest[name[is_repeat]]
        differ = lines.holding(tokens.word[lines.items]).differ(repeats, originals)
        for bad in np.flatnonzero(differ)[:1]:
            at = first[repeats[bad]]
            raise tokens.error(
                at,
                f"node {tokens.show(at + 1)} is already on line "
                f"{tokens.line[first[originals[bad]]]}, where it reads differently",
            )
    return records.compress(~is_repeat)
