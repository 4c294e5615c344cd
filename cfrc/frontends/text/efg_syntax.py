"""The grammar of Gambit's `.efg` files: from tokens to the fields of each node."""

from dataclasses import dataclass

import numpy as np

from cfrc.frontends.text.lists import Lists
from cfrc.frontends.text.tokens import BLANK, QUOTE, Syntax, Tokens
from cfrc.frontends.text.vocabulary import NOT_DIGITS
from cfrc_formats.arrays import Array, Bool, Int32, Int64
from cfrc_formats.errors import GameError
from cfrc_runtime.devices.cpu.jit import jit

# The kinds of token. Those of the keywords equal their words, and the last two may be numbers.
_CHANCE, _PLAYER, _LEAF, _OPEN, _CLOSE, _COMMA, _STRING, _INTEGER, _OTHER = range(1, 10)

_NEXT_NODE, _NODE_LABEL, _PLAYER_NUMBER, _INFOSET_NUMBER, _OUTCOME_NUMBER = range(1, 6)
_ACTIONS, _FIRST_ACTION, _NEXT_ACTION, _PROBABILITY, _PAYOFFS, _NEXT_PAYOFF = range(6, 12)
_EXPECTED = {
    _NEXT_NODE: "a node (c, p or t)",
    _NODE_LABEL: "the node's label in quotes",
    _PLAYER_NUMBER: "a player number",
    _INFOSET_NUMBER: "an infoset number",
    _OUTCOME_NUMBER: "an outcome number",
    _ACTIONS: "'{' and the actions",
    _FIRST_ACTION: "at least one action, with its label in quotes",
    _NEXT_ACTION: "an action's label in quotes, or '}'",
    _PROBABILITY: "a probability",
    _PAYOFFS: "'{' and the payoffs",
    _NEXT_PAYOFF: "a payoff or '}'",
}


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
    nodes = _parse_nodes(tokens, kind, body)
    if tokens.open_string:
        raise GameError(f"line {tokens.open_string}: a string is never closed")
    return header, nodes


def _kinds(tokens: Tokens) -> Array:
    vocabulary = tokens.vocabulary
    kind = np.full(len(vocabulary), _OTHER, np.int8)
    kind[vocabulary.integers() != NOT_DIGITS] = _INTEGER
    kind[vocabulary.initials() == QUOTE] = _STRING
    kind[:_STRING] = range(_STRING)
    return kind[tokens.word]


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


def _parse_nodes(tokens: Tokens, kind: Array, body: int) -> Nodes:
    count = np.count_nonzero(_opens_node(kind))
    first, infoset, outcome = np.zeros((3, count), np.int64)
    action_start, payoff_start = np.zeros((2, count + 1), np.int64)
    # Only the part that is filled takes memory.
    actions, payoffs = np.empty(len(kind), np.int64), np.empty(len(kind), np.int64)
    at, fault = _scan_nodes(
        kind, body, first, infoset, outcome, actions, action_start, payoffs, payoff_start
    )
    if fault:
        message = f"expected {_EXPECTED[fault]}, found "
        if fault != _NEXT_NODE and _opens_node(kind[at]):
            raise tokens.error(at - 1, message + "the next node")
        raise tokens.error(at, message + tokens.show(at))
    opener, after_infoset = kind.take(first), infoset + 1
    has_label = kind.take(after_infoset) == _STRING
    return Nodes(
        first=first,
        is_chance=opener == _CHANCE,
        is_decision=opener == _PLAYER,
        infoset=infoset,
        infoset_label=np.where(has_label, tokens.word.take(after_infoset), BLANK),
        actions=Lists(actions[: action_start[-1]], action_start),
        outcome=outcome,
        has_payoffs=kind.take(outcome + 1) > _LEAF,
        payoffs=Lists(payoffs[: payoff_start[-1]], payoff_start),
    )


@jit
def _scan_nodes(
    kind: Array,
    at: int,
    first: Int64,
    infoset: Int64,
    outcome: Int64,
    actions: Int64,
    action_start: Int64,
    payoffs: Int64,
    payoff_start: Int64,
) -> tuple[int, int]:
    """Fill the arrays of `Nodes`. Returns the token of the first fault and its code, or 0."""
    node = listed = paid = 0
    while node == 0 or kind[at] != BLANK:
        opener = kind[at]
        if not _CHANCE <= opener <= _LEAF:
            return at, _NEXT_NODE
        if kind[at + 1] != _STRING:
            return at + 1, _NODE_LABEL
        first[node] = at
        at += 2
        if opener == _PLAYER:
            if kind[at] != _INTEGER:
                return at, _PLAYER_NUMBER
            at += 1
        if opener != _LEAF:
            if kind[at] != _INTEGER:
                return at, _INFOSET_NUMBER
            infoset[node] = at
            at += 1
            if kind[at] == _STRING or kind[at] == _OPEN:
                at += kind[at] == _STRING
                if kind[at] != _OPEN:
                    return at, _ACTIONS
                at += 1
                if kind[at] != _STRING:
                    return at, _FIRST_ACTION
                while kind[at] == _STRING:
                    actions[listed] = at
                    listed, at = listed + 1, at + 1
                    if opener == _CHANCE:
                        if kind[at] < _INTEGER:
                            return at, _PROBABILITY
                        at += 1
                if kind[at] != _CLOSE:
                    return at, _NEXT_ACTION
                at += 1
        if kind[at] != _INTEGER:
            return at, _OUTCOME_NUMBER
        outcome[node] = at
        at += 1
        if kind[at] == _STRING or kind[at] == _OPEN:
            at += kind[at] == _STRING
            if kind[at] != _OPEN:
                return at, _PAYOFFS
            at += 1
            while kind[at] >= _INTEGER:
                payoffs[paid] = at
                paid, at = paid + 1, at + 1
                at += kind[at] == _COMMA
            if kind[at] != _CLOSE:
                return at, _NEXT_PAYOFF
            at += 1
        node += 1
        action_start[node], payoff_start[node] = listed, paid
    return at, 0
