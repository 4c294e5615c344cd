"""The strategy of a hold'em spot, read one public node at a time."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

import numpy as np

from cfrc_formats.base import Array, Bool, Float64, GameError, NotFoundError, Record
from cfrc_formats.container.section import CHUNK_ITEMS
from cfrc_formats.contents import HoldemContents
from cfrc_formats.pack import Pack
from cfrc_formats.poker.cards import COMBO_OF, blocked_by, combo_name, parse_cards
from cfrc_formats.poker.lines import Place, decisions, find_place
from cfrc_formats.poker.program import PLAYERS
from cfrc_formats.solution import read_state

_LINES_REMEMBERED = 256
_CHUNKS_REMEMBERED = 8


class LineArrays(Record):
    player: int  # who acts
    actions: list[str]
    hands: list[str]  # the combos that the pack allows this player and the board leaves
    probability: Float64  # [hands, actions]


class HoldemPolicy:
    def __init__(self, pack: Pack, contents: HoldemContents) -> None:
        self.pack, self.program, self.situation = pack, contents.program, contents.situation
        self.average = read_state(contents.sections["strategy"], contents.summary, "average")
        self._locks = {lock.line: lock.strategy for lock in self.situation.locks}
        self._at = lru_cache(_LINES_REMEMBERED)(self._read)
        self._chunk = lru_cache(_CHUNKS_REMEMBERED)(self._decode)

    def strategy(self, player: int, key: str) -> dict[str, float]:
        combo, line = split_key(key)
        if combo is None:
            raise NotFoundError(f"{key!r} is not a combo and then a line, as in 'AhKd x b45'")
        place, probability = self._at(line)
        require_actor(place.actor, player, place.line)
        hand = self.program.hand_of[place.actor, combo]
        if hand < 0 or not probability[hand].any():
            reason = "uses a board card" if blocked_by(place.cards)[combo] else "is not in range"
            raise NotFoundError(f"{PLAYERS[player]} cannot hold {combo_name(combo)}: it {reason}")
        return dict(zip(place.actions, probability[hand].tolist(), strict=True))

    def keys(self, player: int) -> Iterator[str]:
        for place in decisions(self.program, player):
            line = place.line
            yield from (f"{hand} {line}".rstrip() for hand in self._names(place))

    def arrays(self, line: str) -> LineArrays:
        place, probability = self._at(line)
        live = place.live(place.actor)
        return LineArrays(place.actor, place.actions, self._names(place), probability[live])

    def locked(self, place: Place) -> Bool:
        """[the actor's hands]"""
        hands = len(self.program.hands[place.actor])
        locked: Bool = self._locks.get(place.line, np.zeros((hands, 1))).sum(axis=1) > 0
        return locked

    def reaches(self, places: list[Place]) -> list[Float64]:
        """[player][hands] the product of each hand's own probabilities along a line."""
        reaches = [places[-1].live(player).astype(np.float64) for player in (0, 1)]
        for place, following in pairwise(places):
            if place.actions:
                taken = place.action_number(following.words[-1])
                reaches[place.actor] *= self.probability(place)[:, taken]
        return reaches

    def probability(self, place: Place) -> Float64:
        """[the actor's hands, actions], with zeros for a hand that the board blocks."""
        return self._at(place.line)[1]

    def _names(self, place: Place) -> list[str]:
        return list(map(combo_name, self.program.hands[place.actor][place.live(place.actor)]))

    def _read(self, line: str) -> tuple[Place, Float64]:
        program, place = self.program, find_place(self.program, line)
        player, actions = place.actor, len(place.actions)
        part = f"average.{place.street}.{player}"
        _, rows, width = self.average[part].shape
        first = place.board * rows + int(program.betting[place.street].first_row[place.node])
        by_lane = self._items(part, first * width, (first + actions) * width)
        (lanes,) = program.public.lanes(place.street, player, slice(place.board, place.board + 1))
        stored = np.zeros((len(program.hands[player]), actions))
        stored[lanes[lanes >= 0]] = by_lane.reshape(actions, width).T[lanes >= 0]
        weights = stored[program.swap_hands(player, place.suits)]
        if place.line in self._locks:
            weights = np.where(self.locked(place)[:, None], self._locks[place.line], weights)
        weights[~weights.any(axis=1)] = 1
        return place, weights / weights.sum(axis=1)[:, None] * place.live(player)[:, None]

    def _items(self, part: str, first: int, end: int) -> Array:
        """A file is decoded a whole chunk at a time, and nearby lines share one."""
        starts = range(first - first % CHUNK_ITEMS, end, CHUNK_ITEMS)
        pieces = [self._chunk(part, at)[max(first - at, 0) : end - at] for at in starts]
        return np.concatenate(pieces)

    def _decode(self, part: str, first: int) -> Array:
        return self.average[part].read(first, min(first + CHUNK_ITEMS, self.average[part].size))


def split_key(key: str) -> tuple[int | None, str]:
    """The combo that a key starts with, if it does, and the line."""
    first, *rest = key.split() or [""]
    try:
        cards = parse_cards(first)
    except GameError:
        return None, key
    return (int(COMBO_OF[cards[0], cards[1]]), " ".join(rest)) if len(cards) == 2 else (None, key)


def require_actor(actor: int, player: int, line: str) -> None:
    if actor != player:
        where = f"after {line!r}" if line else "at the root"
        raise NotFoundError(f"{PLAYERS[actor]}, player {actor}, acts {where}, not player {player}")
