"""The grammar of LiteEFG's `.game` files, and the options in their opening comments."""

import re
from itertools import pairwise

import numpy as np

from cfrc.frontends.text.grammar import Grammar, Parse
from cfrc.frontends.text.tokens import BLANK, Syntax, Tokens, excerpt
from cfrc.frontends.text.vocabulary import MOST_DIGITS

# The kinds of token. Those of the keywords equal their words.
_KEYWORDS = ("\n", "node", "infoset", "chance", "player", "leaf", "actions", "payoffs", "nodes")
NEWLINE, _NODE, _INFOSET, _CHANCE, _PLAYER, _LEAF, _ACTIONS, _PAYOFFS, _NODES = range(1, 10)
_COMMENT, _OTHER = 10, 11

SYNTAX = Syntax(
    keywords=_KEYWORDS,
    marks=b"\n",
    opens_node=lambda words: (words[1:] == _NODE) & (words[:-1] == NEWLINE),
)


def _any_word(state: str) -> dict[int, str]:
    return dict.fromkeys(range(_NODE, _OTHER + 1), state)


_END = {NEWLINE: "start", BLANK: "start"}
_GRAMMAR: Grammar = {
    "start": (
        "'node', 'infoset' or '#'",
        _END | {_NODE: "node", _INFOSET: "infoset", _COMMENT: "comment"},
    ),
    "comment": ("", _END | _any_word("comment")),
    "node": ("a name", _any_word("name")),
    "name": ("'chance', 'player' or 'leaf'", {_CHANCE: "chance", _PLAYER: "player", _LEAF: "leaf"}),
    "chance": ("'actions'", {_ACTIONS: "actions"}),
    "player": ("a player number", _any_word("player number")),
    "player number": ("'actions'", {_ACTIONS: "actions"}),
    "actions": ("an action", _any_word("action")),
    "action": ("", _END | _any_word("action")),
    "leaf": ("'payoffs'", {_PAYOFFS: "payoffs"}),
    "payoffs": ("", _END | _any_word("payoff")),
    "payoff": ("", _END | _any_word("payoff")),
    "infoset": ("a name", _any_word("infoset label")),
    "infoset label": ("'nodes'", {_NODES: "members"}),
    "members": ("a node's name", _any_word("member")),
    "member": ("", _END | _any_word("member")),
}
_PLAYER_COUNT = re.compile(r"(?:num_)?players ?: ?(\d+)", re.ASCII)


def parse_liteefg(tokens: Tokens) -> Parse:
    first = int(np.argmax(tokens.word != NEWLINE))
    if tokens.text(first) in ("EFG", "NFG"):
        start = tokens.show(first)
        raise tokens.error(first, f"a file that starts with {start} is Gambit's, not .game")
    kinds = np.where(tokens.vocabulary.initials() == ord("#"), _COMMENT, _OTHER).astype(np.uint8)
    kinds[:_COMMENT] = range(_COMMENT)
    return Parse(tokens, _GRAMMAR, kinds)


def read_header(tokens: Tokens, parse: Parse) -> tuple[int | None, set[str]]:
    """The count of players, and the other options, from the comments before any record."""
    body = int(parse.has(slice(None), "node", "infoset").argmax())
    players, options = None, set()
    for before, end in pairwise([-1, *np.flatnonzero(tokens.word[:body] == NEWLINE)]):
        if end - before > 6:  # free text
            continue
        text = " ".join(map(tokens.text, range(before + 1, end)))
        option = text.lstrip("# ").rstrip(", ")
        if count := _PLAYER_COUNT.fullmatch(option):
            if len(count[1]) > MOST_DIGITS:
                raise tokens.error(end, f"the player count {excerpt(count[1])} is too long")
            players = int(count[1])
        # Free text may hold the bare word, so this one needs its comma.
        options.add("openspiel," if option == "openspiel" and text.endswith(",") else option)
    return players, options
