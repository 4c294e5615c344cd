"""Write a game as `.efg` text, in the subset that both Gambit and OpenSpiel read."""

from functools import lru_cache
from itertools import count
from typing import TextIO

import numpy as np

from cfrc.frontends.text.escapes import NOTICE, any_unsafe, encoder
from cfrc.frontends.text.probabilities import spell_exactly
from cfrc.frontends.text.rows import CACHE_SIZE, infosets_by_player, rows
from cfrc_formats.game import CHANCE, LEAF, GameSpec
from cfrc_formats.progress import Progress, no_progress

# OpenSpiel knows no escapes, and takes the name "}" for the end of the players. Gambit takes
# only printable ASCII, with single spaces between words.
_UNSAFE = r'[^ -~]|["\\]|\A\}\Z|\A | \Z|(?<= ) '


def write_efg(game: GameSpec, out: TextIO, progress: Progress = no_progress) -> None:
    """Stream out a valid game. Each player's infosets are numbered from 1, in their old order."""
    names = (game.title, *game.players)
    encoded = any_unsafe(_UNSAFE, names, game.infoset_labels, game.action_labels)
    escape = encoder(_UNSAFE, encoded)
    number = np.zeros(len(game.infoset_labels), np.int64)
    for infosets in infosets_by_player(game):
        number[infosets] = np.arange(1, len(infosets) + 1)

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
