"""Write a game as `.efg` text, in the subset that both Gambit and OpenSpiel read."""

import decimal
import math
from fractions import Fraction
from functools import lru_cache
from itertools import count
from typing import TextIO

from cfrc.frontends.text.escapes import NOTICE, any_unsafe, encoder
from cfrc.frontends.text.rows import CACHE_SIZE, infoset_ranks, rows
from cfrc_formats.base import CHANCE, LEAF, GameSpec, Progress, no_progress

# OpenSpiel knows no escapes, and takes the name "}" for the end of the players. Gambit takes
# only printable ASCII, with single spaces between words.
_UNSAFE = r'[^ -~]|["\\]|\A\}\Z|\A | \Z|(?<= ) '
_LARGEST_DENOMINATOR = 10**6  # OpenSpiel reads terms as 32-bit integers
_ROUNDING = 1e-15  # how far a probability may be from the fraction that it stands for
_EXACT_DIGITS = 400  # enough to add 1 and the smallest double


def write_efg(game: GameSpec, out: TextIO, progress: Progress = no_progress) -> None:
    """Stream out a valid game. Each player's infosets are numbered from 1, in their old order."""
    names = (game.title, *game.players)
    encoded = any_unsafe(_UNSAFE, names, game.infoset_labels, game.action_labels)
    escape = encoder(_UNSAFE, encoded)
    number = infoset_ranks(game)[1] + 1  # [infosets]

    @lru_cache(CACHE_SIZE)
    def describe_chance(actions: tuple[str, ...], probabilities: tuple[float, ...]) -> str:
        pairs = zip(actions, spell_exactly(probabilities), strict=True)
        return " ".join(f'"{action}" {probability}' for action, probability in pairs)

    @lru_cache(CACHE_SIZE)
    def describe_infoset(infoset: int, actions: tuple[str, ...]) -> str:
        listed = " ".join(f'"{action}"' for action in actions)
        return f'{number[infoset]} "{escape(game.infoset_labels[infoset])}" {{ {listed} }}'

    players = " ".join(f'"{escape(player)}"' for player in game.players)
    out.write(f'EFG 2 R "{escape(game.title)}" {{ {players} }}\n"{NOTICE if encoded else ""}"\n')
    outcomes, chances = count(1), count(1)
    for row in rows(game, escape, progress):
        if row.actor == LEAF:
            payoffs = ", ".join(map(repr, row.numbers)).replace("+", "")
            out.write(f't "" {next(outcomes)} "" {{ {payoffs} }}\n')
        elif row.actor == CHANCE:
            listed = describe_chance(row.actions, row.numbers)
            out.write(f'c "" {next(chances)} "" {{ {listed} }} 0\n')
        else:
            out.write(f'p "" {row.actor + 1} {describe_infoset(row.infoset, row.actions)} 0\n')


def spell_exactly(weights: tuple[float, ...]) -> list[str]:
    """Gambit needs a sum of exactly 1: short decimals, else fractions, else adjusted decimals."""
    total = math.fsum(weights)
    probabilities = [weight / total for weight in weights]
    decimals = [decimal.Decimal(repr(probability)) for probability in probabilities]
    with decimal.localcontext(decimal.Context(_EXACT_DIGITS)):
        if shortfall := 1 - sum(decimals):
            if fractions := _as_fractions(probabilities):
                return list(map(str, fractions))
            decimals[decimals.index(max(decimals))] += shortfall
    return [f"{value:f}" for value in decimals]


def _as_fractions(probabilities: list[float]) -> list[Fraction] | None:
    nearest = {}
    for probability in set(probabilities):
        nearest[probability] = Fraction(probability).limit_denominator(_LARGEST_DENOMINATOR)
        if not math.isclose(nearest[probability], probability, rel_tol=_ROUNDING):
            return None
    fractions = [nearest[probability] for probability in probabilities]
    return fractions if sum(fractions) == 1 else None
