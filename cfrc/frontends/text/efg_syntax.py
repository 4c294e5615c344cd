"""The grammar of Gambit's `.efg` files, and the tokens that `.nfg` files share."""

import numpy as np

from cfrc.frontends.text.grammar import Grammar, Parse
from cfrc.frontends.text.tokens import BLANK, QUOTE, Syntax, Tokens
from cfrc.frontends.text.vocabulary import NOT_DIGITS
from cfrc_formats import GameError

# The kinds of token. Those of the keywords equal their words, and the last two may be numbers.
_CHANCE, _PLAYER, _LEAF, OPEN, CLOSE, COMMA, STRING, INTEGER, OTHER = range(1, 10)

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
_PAYOFF = {INTEGER: "payoff", OTHER: "payoff", CLOSE: "payoffs' end"}

_GRAMMAR: Grammar = {
    "start": ("the title in quotes", {STRING: "title"}),
    "title": ("'{' and the players", {OPEN: "names"}),
    "names": ("a player's name in quotes, or '}'", {STRING: "names", CLOSE: "names' end"}),
    "names' end": (_A_NODE, _NODE | {STRING: "description"}),
    "description": (_A_NODE, _NODE),
    "chance": (_A_LABEL, {STRING: "chance label"}),
    "chance label": ("an infoset number", {INTEGER: "chance infoset"}),
    "chance infoset": (_AN_OUTCOME, {STRING: "event", OPEN: "branches", INTEGER: "outcome"}),
    "event": ("'{' and the actions", {OPEN: "branches"}),
    "branches": (_A_FIRST_ACTION, {STRING: "chance action"}),
    "chance action": ("a probability", {INTEGER: "probability", OTHER: "probability"}),
    "probability": (_AN_ACTION, {STRING: "chance action", CLOSE: "before outcome"}),
    "player": (_A_LABEL, {STRING: "player label"}),
    "player label": ("a player number", {INTEGER: "player number"}),
    "player number": ("an infoset number", {INTEGER: "infoset"}),
    "infoset": (_AN_OUTCOME, {STRING: "infoset label", OPEN: "actions", INTEGER: "outcome"}),
    "infoset label": ("'{' and the actions", {OPEN: "actions"}),
    "actions": (_A_FIRST_ACTION, {STRING: "action"}),
    "action": (_AN_ACTION, {STRING: "action", CLOSE: "before outcome"}),
    "leaf": (_A_LABEL, {STRING: "before outcome"}),
    "before outcome": (_AN_OUTCOME, {INTEGER: "outcome"}),
    "outcome": (_A_NODE, _NODE_OR_END | {STRING: "outcome label", OPEN: "payoffs"}),
    "outcome label": ("'{' and the payoffs", {OPEN: "payoffs"}),
    "payoffs": (_A_PAYOFF, _PAYOFF),
    "payoff": (_A_PAYOFF, _PAYOFF | {COMMA: "payoffs"}),
    "payoffs' end": (_A_NODE, _NODE_OR_END),
}
_OTHER_FORMATS = {
    "NFG": "; this is a Gambit game in strategic form: name it .nfg",
    "EFG": "; this is a Gambit game in extensive form: name it .efg",
    "#": "; this may be a LiteEFG .game file",
    "node": "; this may be a LiteEFG .game file",
}


def parse_efg(tokens: Tokens) -> Parse:
    return parse_gambit(tokens, "EFG", "2", _GRAMMAR)


def parse_gambit(tokens: Tokens, form: str, version: str, grammar: Grammar) -> Parse:
    if tokens.text(0) != form:
        raise GameError(
            f"line {tokens.line[0]}: an .{form.lower()} file starts with '{form} {version} R', "
            f"found {tokens.show(0)}{_OTHER_FORMATS.get(tokens.text(0), '')}"
        )
    for at, allowed, what in ((1, [version], f"version {version}"), (2, ["R", "D"], "R or D")):
        if tokens.text(at) not in allowed:
            raise tokens.error(at, f"expected {what}, found {tokens.show(at)}")
    kinds = np.full(len(tokens.vocabulary), OTHER, np.uint8)
    kinds[tokens.vocabulary.integers() != NOT_DIGITS] = INTEGER
    kinds[tokens.vocabulary.initials() == QUOTE] = STRING
    kinds[:STRING] = range(STRING)
    parse = Parse(tokens, grammar, kinds, first=3)
    if tokens.open_string:
        raise GameError(f"line {tokens.open_string}: a string is never closed")
    return parse
