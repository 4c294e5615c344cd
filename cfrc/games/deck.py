"""The cards of the small poker games."""

from cfrc_formats.base import GameError

_RANKS = "23456789TJQKA"
_MOST_CARDS = 10_000


def rank_names(ranks: int) -> list[str]:
    """From the lowest. They end in the king, until they need the ace; beyond that they count."""
    if ranks <= len(_RANKS):
        return list(_RANKS[: max(ranks, len(_RANKS) - 1)][-ranks:])
    return [str(rank + 1) for rank in range(ranks)]


def require_deck(players: int, cards: int, needed: int) -> None:
    if players < 2 or not needed <= cards <= _MOST_CARDS:
        raise GameError(
            f"the game needs two players or more, and {needed:,} to {_MOST_CARDS:,} cards; "
            f"this has {players:,} and {cards:,}"
        )
