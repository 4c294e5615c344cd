"""Read a matrix game from Gambit's `.nfg` text."""

import math

import numpy as np

from cfrc.frontends.matrix import Matrix
from cfrc.frontends.text.efg_syntax import (
    CLOSE,
    COMMA,
    INTEGER,
    OPEN,
    OTHER,
    STRING,
    SYNTAX,
    parse_gambit,
)
from cfrc.frontends.text.grammar import Grammar, Parse
from cfrc.frontends.text.numbers import read_integers, read_reals
from cfrc.frontends.text.tokens import BLANK, Tokens, read_tokens
from cfrc_formats.base import Float64, Limits, PathLike, Progress, Strings, no_progress
from cfrc_formats.base.limits import check_players

_BODY = {INTEGER: "payoff", OTHER: "payoff", OPEN: "outcomes"}
_PAYOFF = {INTEGER: "payoff", OTHER: "payoff", BLANK: "start"}
_PAID = {INTEGER: "paid", OTHER: "paid", CLOSE: "outcomes"}
_A_PAYOFF, _A_BODY = "a payoff", "the payoffs, or '{' and the outcomes"
_GRAMMAR: Grammar = {
    "start": ("the title in quotes", {STRING: "title"}),
    "title": ("'{' and the players", {OPEN: "names"}),
    "names": ("a player's name in quotes, or '}'", {STRING: "name", CLOSE: "names' end"}),
    "name": ("a player's name in quotes, or '}'", {STRING: "name", CLOSE: "names' end"}),
    "names' end": ("'{' and the strategies", {OPEN: "sizes"}),
    "sizes": ("a count of strategies, or '{' and their labels", {INTEGER: "count", OPEN: "list"}),
    "count": ("a count of strategies, or '}'", {INTEGER: "count", CLOSE: "sizes' end"}),
    "list": ("at least one strategy, with its label in quotes", {STRING: "label"}),
    "label": ("a strategy's label in quotes, or '}'", {STRING: "label", CLOSE: "list's end"}),
    "list's end": ("'{' and more strategies, or '}'", {OPEN: "list", CLOSE: "sizes' end"}),
    "sizes' end": (_A_BODY, _BODY | {STRING: "description"}),
    "description": (_A_BODY, _BODY),
    "payoff": (_A_PAYOFF, _PAYOFF | {COMMA: "comma"}),
    "comma": (_A_PAYOFF, _PAYOFF),
    "outcomes": ("'{' and an outcome, or '}'", {OPEN: "outcome", CLOSE: "outcomes' end"}),
    "outcome": ("the outcome's label in quotes", {STRING: "before paid"}),
    "before paid": ("a payoff or '}'", _PAID),
    "paid": ("a payoff or '}'", _PAID | {COMMA: "before paid"}),
    "outcomes' end": ("an outcome number", {INTEGER: "cell"}),
    "cell": ("an outcome number", {INTEGER: "cell", BLANK: "start"}),
}


def read_nfg(path: PathLike, limits: Limits = Limits(), progress: Progress = no_progress) -> Matrix:
    tokens = read_tokens(path, SYNTAX, limits, progress)
    parse, spell = parse_gambit(tokens, "NFG", "1", _GRAMMAR), tokens.vocabulary.spell
    players = tuple(spell(tokens.word[parse.where("name")], skip=1))
    labels = parse.lists(parse.where("list"), "label")
    counted = read_integers(tokens, parse.where("count"), "a count of strategies")
    shape, (end,) = (counted if len(counted) else labels.counts).tolist(), parse.where("sizes' end")
    if len(shape) != len(players) or 0 in shape:
        raise tokens.error(
            end, f"expected strategies for each of {len(players)} players, found {shape!r:.80}"
        )
    check_players(len(players), general=True)
    cells = _read_cells(tokens, parse, math.prod(shape), len(players))
    limits.check_nodes(len(cells), "has over")
    numbered = (Strings.of(str(k + 1) for k in range(count)) for count in shape)
    named = (spell(tokens.word[labels[player]], skip=1) for player in range(len(shape)))
    # The first player's strategy changes fastest.
    payoffs = np.add(cells.reshape(*shape[::-1], len(players)).T, 0.0, order="C")
    actions = list(numbered if len(counted) else named)
    return Matrix(payoffs, False, tokens.text(3)[1:], players, actions)


def _read_cells(tokens: Tokens, parse: Parse, cells: int, players: int) -> Float64:
    """[cells, players] in the order of the file."""
    numbers, listed = parse.where("cell"), parse.where("payoff")
    found, wanted = (len(numbers), cells) if len(numbers) else (len(listed), cells * players)
    if found != wanted:
        what = "outcome numbers" if len(numbers) else f"payoffs, {players} for each cell"
        raise tokens.error(len(tokens), f"expected {wanted:,} {what}, found {found:,}")
    if len(listed):
        return read_reals(tokens, listed, "payoff").reshape(cells, players)
    paid = parse.lists(starts := parse.where("outcome"), "paid")
    for bad in np.flatnonzero(paid.counts != players)[:1]:
        raise tokens.error(
            starts[bad],
            f"expected a payoff for each of {players} players, found {tokens.show_all(paid[bad])}",
        )
    outcome = read_integers(tokens, numbers, "an outcome number")
    for bad in numbers[outcome > len(starts)][:1]:
        raise tokens.error(
            bad, f"there is no outcome {tokens.text(bad)}; {len(starts):,} are listed"
        )
    table = np.append(np.zeros(players), read_reals(tokens, paid.items, "payoff"))
    return table.reshape(-1, players)[outcome]
