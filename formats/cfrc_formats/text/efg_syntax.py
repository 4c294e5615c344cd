"""The grammar of Gambit's `.efg` files: from tokens to the fields of each node."""

from dataclasses import dataclass

import numpy as np

from cfrc_formats.arrays import Array, Bool, Int32, Int64, owners
from cfrc_formats.errors import GameError
from cfrc_formats.text.cursor import Cursor
from cfrc_formats.text.lists import Lists
from cfrc_formats.text.tokens import BLANK, QUOTE, Syntax, Tokens
from cfrc_formats.text.vocabulary import NOT_DIGITS

# The kinds of token. Those of the keywords equal their words.
_CHANCE, _PLAYER, _LEAF, _OPEN, _CLOSE, _COMMA, _STRING, _INTEGER, _OTHER = range(1, 10)


def _opens_node(kind: Array) -> Bool:
    return (kind >= _CHANCE) & (kind <= _LEAF)


def _count_nodes(words: Int32, lines: Int32) -> int:
    return int(np.count_nonzero(_opens_node(words)))


SYNTAX = Syntax(keywords=tuple("cpt{},"), marks=b"{},", has_strings=True, count_nodes=_count_nodes)


@dataclass(frozen=True)
class Header:
    title: str
    players: tuple[str, ...]
    description: str


@dataclass(frozen=True, eq=False)
class Nodes:
    """Where each field lies, in the order of the file. A field that a node lacks is junk."""

    first: Int64  # [nodes] -> token
    is_chance: Bool  # [nodes]
    is_decision: Bool  # [nodes]
    infoset: Int64  # [nodes] -> token of the number; the player's number precedes it
    infoset_label: Int32  # [nodes] -> word; BLANK if left out
    actions: Lists  # [nodes] -> token of the label; a probability follows it. Empty if left out
    outcome: Int64  # [nodes] -> token of the number
    has_payoffs: Bool  # [nodes]
    payoffs: Lists  # [nodes] -> token


def parse(tokens: Tokens) -> tuple[Header, Nodes]:
    kind = _kinds(tokens)
    header, body = _parse_header(tokens, kind)
    if not _opens_node(kind[body]):
        raise tokens.error(body, f"expected a node (c, p or t), found {tokens.show(body)}")
    nodes = _parse_nodes(tokens, kind)
    if tokens.open_string:
        raise GameError(f"line {tokens.open_string}: a string is never closed")
    return header, nodes


def _kinds(tokens: Tokens) -> Array:
    vocabulary = tokens.vocabulary
    kind = np.full(len(vocabulary), _OTHER, np.int8)
    kind[vocabulary.integers() != NOT_DIGITS] = _INTEGER
    kind[vocabulary.initials() == QUOTE] = _STRING
    kind[:_STRING] = range(_STRING)
    return kind.take(tokens.word)


def _parse_header(tokens: Tokens, kind: Array) -> tuple[Header, int]:
    """Also returns the token after the header."""
    if tokens.text(0) != "EFG":
        cause = {
            "NFG": "; this is a Gambit game in strategic form",
            "#": "; this may be a LiteEFG .game file",
            "node": "; this may be a LiteEFG .game file",
        }.get(tokens.text(0), "")
        raise GameError(
            f"line {tokens.line[0]}: an .efg file starts with 'EFG 2 R', "
            f"found {tokens.show(0)}{cause}"
        )

    def require(holds: bool, token: int, what: str) -> None:
        if not holds:
            raise tokens.error(token, f"expected {what}, found {tokens.show(token)}")

    require(tokens.text(1) == "2", 1, "version 2")
    require(tokens.text(2) in ("R", "D"), 2, "R or D")
    require(kind[3] == _STRING, 3, "the title in quotes")
    require(kind[4] == _OPEN, 4, "'{' and the players")
    close = 5 + int(np.argmax(kind[5:] != _STRING))
    require(kind[close] == _CLOSE, close, "a player's name in quotes, or '}'")
    players = tuple(tokens.vocabulary.spell(tokens.word[5:close], skip=1))
    described = bool(kind[close + 1] == _STRING)
    description = tokens.text(close + 1)[1:] if described else ""
    return Header(tokens.text(3)[1:], players, description), close + 1 + described


def _parse_nodes(tokens: Tokens, kind: Array) -> Nodes:
    first = np.flatnonzero(_opens_node(kind))
    end = np.append(first[1:], len(tokens))
    is_chance, is_decision = kind[first] == _CHANCE, kind[first] == _PLAYER
    is_inner = is_chance | is_decision
    cursor = Cursor(tokens, kind, first + 1, end, "node")
    stops = np.flatnonzero(kind <= _CLOSE)  # the tokens that cannot be inside a list

    cursor.expect(_STRING, "the node's label in quotes")
    cursor.expect(_INTEGER, "a player number", is_decision)
    infoset = cursor.at.copy()
    cursor.expect(_INTEGER, "an infoset number", is_inner)
    label = np.where(kind[cursor.at] == _STRING, tokens.word[cursor.at], BLANK)
    has_actions, listed = _parse_list(cursor, stops, "actions", is_inner)
    actions = _action_labels(cursor, kind, listed, has_actions, is_chance)

    outcome = cursor.at.copy()
    cursor.expect(_INTEGER, "an outcome number")
    has_payoffs, listed = _parse_list(cursor, stops, "payoffs", None)
    payoffs = _drop_commas(cursor, kind, listed)
    cursor.require(cursor.at == end, "the next node (c, p or t)")
    cursor.finish()
    return Nodes(
        first, is_chance, is_decision, infoset, label, actions, outcome, has_payoffs, payoffs
    )


def _parse_list(cursor: Cursor, stops: Int64, what: str, where: Bool | None) -> tuple[Bool, Lists]:
    """[[STRING] "{" ... "}"]: which nodes have one, and the tokens between the braces."""
    labelled = cursor.accept(_STRING, where)
    opened = cursor.accept(_OPEN, where)
    cursor.require(opened | ~labelled, f"'{{' and the {what}")
    first = cursor.at.copy()
    cursor.at[opened] = stops[np.searchsorted(stops, first[opened])]
    listed = Lists.of_ranges(first, cursor.at - first)
    cursor.expect(_CLOSE, f"'}}' after the {what}", opened)
    return opened, listed


def _action_labels(
    cursor: Cursor, kind: Array, listed: Lists, has_actions: Bool, is_chance: Bool
) -> Lists:
    node, counts = owners(listed.start), listed.counts
    is_label = ~is_chance[node] | ((np.arange(len(node)) - listed.start[node]) % 2 == 0)
    is_string = kind[listed.items] == _STRING
    for token in listed.items[is_label & ~is_string][:1]:
        cursor.note(token, "an action's label in quotes, or '}'")
    for token in listed.items[~is_label & is_string][:1]:
        cursor.note(token, "a probability")
    for after in cursor.at[is_chance & (counts % 2 == 1)][:1]:
        cursor.note(after - 1, "a probability")
    for after in cursor.at[has_actions & (counts == 0)][:1]:
        cursor.note(after - 1, "at least one action")
    return listed.keep(is_label)


def _drop_commas(cursor: Cursor, kind: Array, listed: Lists) -> Lists:
    is_comma = kind[listed.items] == _COMMA
    commas = listed.items[is_comma]
    for token in commas[np.isin(kind[commas - 1], (_OPEN, _COMMA))][:1]:
        cursor.note(token, "a payoff")
    return listed.keep(~is_comma)
