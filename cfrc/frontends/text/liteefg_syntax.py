"""The grammar of LiteEFG's `.game` files: from tokens to the fields of each line."""

import re
from dataclasses import dataclass

import numpy as np

from cfrc.frontends.text.escapes import NOTICE
from cfrc.frontends.text.lists import Lists
from cfrc.frontends.text.tokens import Syntax, Tokens, excerpt
from cfrc.frontends.text.vocabulary import MOST_DIGITS
from cfrc_formats.arrays import Bool, Bytes, Int32, Int64, run_starts
from cfrc_runtime.devices.cpu.jit import jit

_KEYWORDS = ("node", "infoset", "chance", "player", "leaf", "actions", "payoffs", "nodes")
_NODE, _INFOSET, _CHANCE, _PLAYER, _LEAF, _ACTIONS, _PAYOFFS, _NODES = range(1, 9)
_NAME, _PLAYER_NUMBER, _ACTION, _MEMBER = range(9, 13)
_EXPECTED = {
    _NODE: "'node', 'infoset' or '#'",
    _NAME: "a name",
    _LEAF: "'chance', 'player' or 'leaf'",
    _PLAYER_NUMBER: "a player number",
    _ACTIONS: "'actions'",
    _ACTION: "an action",
    _PAYOFFS: "'payoffs'",
    _NODES: "'nodes'",
    _MEMBER: "a node's name",
}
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
    kind, first, listed, end = _parse_lines(tokens)
    is_infoset = kind == _INFOSET
    if is_infoset.all():
        raise tokens.error(len(tokens), "the file has no nodes")
    header = _parse_header(tokens, run_starts(tokens.line[: first[0]]))
    lines = InfosetLines(
        tokens.word[first[is_infoset] + 1],
        Lists.of_ranges(listed[is_infoset], end[is_infoset] - listed[is_infoset]),
    )
    kept = _drop_repeats(tokens, first, end, ~is_infoset)
    kind, first, listed, end = kind[kept], first[kept], listed[kept], end[kept]
    counts, is_leaf = end - listed, kind == _LEAF
    nodes = Nodes(
        first=first,
        name=tokens.word[1:].take(first),
        is_chance=kind == _CHANCE,
        is_decision=kind == _PLAYER,
        actions=Lists.of_ranges(listed, counts * ~is_leaf),
        payoffs=Lists.of_ranges(listed, counts * is_leaf),
    )
    return header, nodes, lines


def _parse_lines(tokens: Tokens) -> tuple[Bytes, Int64, Int64, Int64]:
    """[lines that are not comments] the kind, and the tokens that start it, its list, the next."""
    most = min(len(tokens), int(tokens.line[-1]))
    kind = np.empty(most, np.uint8)
    first, listed, end = np.empty((3, most), np.int64)
    initials = tokens.vocabulary.initials()
    count, at, fault = _scan_lines(tokens.word, tokens.line, initials, kind, first, listed, end)
    if fault:
        found = tokens.show(at) if at < end[count] else "the end of the line"
        raise tokens.error(first[count], f"expected {_EXPECTED[fault]}, found {found}")
    return kind[:count], first[:count], listed[:count], end[:count]


@jit
def _scan_lines(
    word: Int32, line: Int32, initials: Bytes, kind: Bytes, first: Int64, listed: Int64, end: Int64
) -> tuple[int, int, int]:
    """Returns the count of good lines, then the token of the first fault and its code, or 0."""
    count = stop = 0
    while stop < len(word) - 1:
        at = stop
        while stop < len(word) - 1 and line[np.uint64(stop)] == line[at]:
            stop += 1
        if initials[word[at]] == ord("#"):
            continue
        first[count], end[count] = at, stop
        if word[at] != _NODE and word[at] != _INFOSET:
            return count, at, _NODE
        if at + 1 == stop:
            return count, stop, _NAME
        opener, at = word[at], at + 2
        if opener == _NODE:
            if at == stop or not _CHANCE <= word[at] <= _LEAF:
                return count, at, _LEAF
            opener, at = word[at], at + 1
        if opener == _PLAYER:
            if at == stop:
                return count, at, _PLAYER_NUMBER
            at += 1
        heading = _NODES if opener == _INFOSET else _PAYOFFS if opener == _LEAF else _ACTIONS
        if at == stop or word[at] != heading:
            return count, at, heading
        if at + 1 == stop and opener != _LEAF:
            return count, stop, _MEMBER if opener == _INFOSET else _ACTION
        kind[count], listed[count] = opener, at + 1
        count += 1
    return count, stop, 0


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


def _drop_repeats(tokens: Tokens, first: Int64, end: Int64, is_node: Bool) -> Bool:
    """[lines] whether it is a node's first. Another line with that name must say the same."""
    records = np.flatnonzero(is_node)
    name = tokens.word[1:].take(first[is_node])
    earliest = np.full(len(tokens.vocabulary), len(first))
    np.minimum.at(earliest, name, records)
    is_repeat = earliest.take(name) != records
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
    kept = is_node.copy()
    kept[records[is_repeat]] = False
    return kept
