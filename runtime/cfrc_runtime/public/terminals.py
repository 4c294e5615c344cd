"""What the ends of a street's betting pay, in pots, with half the pot counted as each player's."""

from cfrc_formats.public.betting import SHOWDOWN, Betting


def showdown_stake(betting: Betting, node: int, pot: int) -> float:
    """What the better hand wins; 0 where a card comes instead."""
    return 0.5 + int(betting.paid[node, 0]) / pot if betting.kind[node] == SHOWDOWN else 0.0


def fold_payoff(betting: Betting, node: int, player: int, pot: int) -> float:
    folder = int(betting.kind[betting.parent[node]])
    lost = 0.5 + int(betting.paid[node, folder]) / pot
    return -lost if folder == player else lost
