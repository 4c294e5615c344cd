"""The grammar of Gambit's `.efg` files."""

import numpy as np

from cfrc.frontends.text.grammar import Grammar, Parse
from cfrc.frontends.text.tokens import BLANK, QUOTE, Syntax, Tokens
from cfrc.frontends.text.vocabulary import NOT_DIGITS
from cfrc_formats import GameError

# The kinds of token. Those of the keywords equal their words, and the last two may be numbers.
_CHANCE, _PLAYER, _LEAF, _OPEN, _CLOSE, _COMMA, _STRING, _INTEGER, _OTHER = range(1, 10)

SYNTAX = Syntax(
    keywords=tuple("cpt{},"),
    marks=b'{},"',
    opens_node=lambda words: (words >= _CHANCE) & (words <= _LEAF),
)

_A_NODE, _A_LABEL = "a node (c, p or t)", "the node's label in quotes"
_AN_OUTCOME, _A_PAYOFF = "an outcome number", "a payoff or '}'"
_A_FIRST_ACTION = "at least one action, with its label in quotes"
_AN_ACTION = "an action's label in quotes, or '}'"
_NODE = {_CHANCE: "chance", _PLAYER: "player", _LEAF: "leaf"}
_NODE_OR_END = _NODE | {BLANK: "start"}
_PAYOFF = {_INTEGER: "payoff", _OTHER: "payoff", _CLOSE: "payoffs' end"}

_GRAMMAR: Grammar = {
    "start": ("the title in quotes", {_STRING: "title"}),
    "title": ("'{' and the players", {_OPEN: "names"}),
    "names": ("a player's name in quotes, or '}'", {_STRING: "names", _CLOSE: "names' end"}),
    "names' end": (_A_NODE, _NODE | {_STRING: "description"}),
    "description": (_A_NODE, _NODE),
    "chance": (_A_LABEL, {_STRING: "chance label"}),
    "chance label": ("an infoset number", {_INTEGER: "chance infoset"}),
    "chance infoset": (_AN_OUTCOME, {_STRING: "event", _OPEN: "branches", _INTEGER: "outcome"}),
    "event": ("'{' and the actions", {_OPEN: "branches"}),
    "branches": (_A_FIRST_ACTION, {_STRING: "chance action"}),
    "chance action": ("a probability", {_INTEGER: "probability", _OTHER: "probability"}),
    "probability": (_AN_ACTION, {_STRING: "chance action", _CLOSE: "before outcome"}),
    "player": (_A_LABEL, {_STRING: "player label"}),
    "player label": ("a player number", {_INTEGER: "player number"}),
    "player number": ("an infoset number", {_INTEGER: "infoset"}),
    "infoset": (_AN_OUTCOME, {_STRING: "infoset label", _OPEN: "actions", _INTEGER: "outcome"}),
    "infoset label": ("'{' and the actions", {_OPEN: "actions"}),
    "actions": (_A_FIRST_ACTION, {_STRING: "action"}),
    "action": (_AN_ACTION, {_STRING: "action", _CLOSE: "before outcome"}),
    "leaf": (_A_LABEL, {_STRING: "before outcome"}),
    "before outcome": (_AN_OUTCOME, {_INTEGER: "outcome"}),
    "outcome": (_A_NODE, _NODE_OR_END | {_STRING: "outcome label", _OPEN: "payoffs"}),
    "outcome label": ("'{' and the payoffs", {_OPEN: "payoffs"}),
    "payoffs": (_A_PAYOFF, _PAYOFF),
    "payoff": (_A_PAYOFF, _PAYOFF | {_COMMA: "payoffs"}),
    "payoffs' end": (_A_NODE, _NODE_OR_END),
}
_OTHER_FORMATS = {
    "NFG": "; this is a Gambit game in strategic form",
    "#": "; this may be a LiteEFG .game file",
    "node": "; this may be a LiteEFG .game file",
}


def parse_efg(tokens: Tokens) -> Parse:
    if tokens.text(0) != "EFG":
        raise GameError(
            f"line {tokens.line[0]}: an .efg file starts with 'EFG 2 R', "
            f"found {tokens.show(0)}{_OTHER_FORMATS.get(tokens.text(0), '')}"
        )
    for at, allowed, what in ((1, ["2"], "version 2"), (2, ["R", "D"], "R or D")):
        if tokens.text(at) not in allowed:
            raise tokens.error(at, f"expected {what}, found {tokens.show(at)}")
    kinds = np.full(len(tokens.vocabulary), _OTHER, np.uint8)
    kinds[tokens.vocabulary.integers() != NOT_DIGITS] = _INTEGER
    kinds[tokens.vocabulary.initials() == QUOTE] = _STRING
    kinds[:_STRING] = range(_STRING)
    parse = Parse(tokens, _GRAMMAR, kinds, first=3)
    if tokens.open_string:
        raise GameError(f"line {tokens.open_string}: a string is never closed")
    return parse
