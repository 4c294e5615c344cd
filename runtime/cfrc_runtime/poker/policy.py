"""The strategy of a hold'em spot, read one public node at a time."""

import re
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import pairwise

import numpy as np

from cfrc_formats.base import ArgumentError, Bool, Float64, NotFoundError, Record
from cfrc_formats.contents import HoldemContents
from cfrc_formats.pack import Pack
from cfrc_formats.poker.cards import blocked_by, board_name, combo_name, parse_hand
from cfrc_formats.poker.lines import Place, decisions, find_place, walk
from cfrc_formats.poker.program import PLAYERS, Situation, SpotProgram
from cfrc_formats.solution import Outcome
from cfrc_runtime.poker.equity import showdown_leads
from cfrc_runtime.poker.tables import StoredTables, Tables
from cfrc_runtime.public.locks import obeying
from cfrc_runtime.solve.ranks import State

_CELL = re.compile("[2-9tjqka]{2}[so]?", re.IGNORECASE)
_LINES_REMEMBERED = 256
_BOARDS_REMEMBERED = (
    4  # of showdowns, which serve a whole street: a flop outlasts its turn and river
)
_CELLS_REMEMBERED = 2**24  # of subgames
_OVERHEAD_CELLS = 2**14  # what a subgame takes beside its cells


class LineArrays(Record):
    player: int  # who acts
    actions: list[str]
    hands: list[str]  # the combos that the pack allows this player and the board leaves
    probability: Float64  # [hands, actions]
    resolved: bool = False  # whether the line was solved again, as the pack lacks its street


class SpotPlay:
    """A strategy for a whole spot, and what a best response gets against it."""

    has_best = True  # whether those values can be had

    def __init__(self, program: SpotProgram, situation: Situation, parts: State) -> None:
        self.program, self.situation, self.stored = program, situation, StoredTables(program, parts)
        self.locks = {lock.line: lock for lock in situation.locks}

    def strategy(self, player: int, key: str) -> dict[str, float]:
        combo, line = split_key(key, self.program.dealing.hole)
        if combo is None:
            like = f"{'AhKd'[: 2 * self.program.dealing.hole]} x b45"
            raise NotFoundError(f"{key!r} is not a combo and then a line, as in {like!r}")
        place, probability = self._at(line)
        require_actor(place.actor, player, place.line)
        hand = self.program.hand_of[place.actor, combo]
        if hand < 0 or not probability[hand].any():
            is_blocked = blocked_by(place.cards, np.array(combo))
            reason = "uses a board card" if is_blocked else "is not in range"
            raise NotFoundError(f"{PLAYERS[player]} cannot hold {combo_name(combo)}: it {reason}")
        return dict(zip(place.actions, probability[hand].tolist(), strict=True))

    def locked(self, place: Place) -> Bool:
        """[the actor's hands]"""
        lock = self.locks.get(place.line)
        return lock.fixed if lock else np.zeros(len(self.program.hands[place.actor]), np.bool_)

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
        weights = self.tables(place).weights(place.cards, place.node, place.street).T
        if place.line in self.locks:
            weights = obeying(self.locks[place.line].imposed, weights)
        weights[~weights.any(axis=1)] = 1
        shares: Float64 = weights / weights.sum(axis=1)[:, None]
        return shares * place.live(place.actor)[:, None]

    def best_at_exit(self, place: Place, node: int, player: int) -> Float64:
        """[hands] at an exit of the place's street, as `PublicEngine.best_values` counts."""
        tables = self._best_tables(place, player)
        return tables.exit_values(place.cards, node, player, place.street, best=True)

    def best_at_root(self, place: Place, player: int) -> Float64 | None:
        """The same at the place itself, if that is stored."""
        return None

    def is_resolved(self, place: Place) -> bool:
        return False

    def tables(self, place: Place) -> Tables:
        return self.stored

    def _best_tables(self, place: Place, player: int) -> Tables:
        return self.tables(place)

    def _at(self, line: str) -> tuple[Place, Float64]:
        place = find_place(self.program, line)
        return place, self.probability(place)


class HoldemPolicy(SpotPlay):
    def __init__(self, pack: Pack, contents: HoldemContents) -> None:
        super().__init__(contents.program, contents.situation, contents.strategy)
        self.pack, self.kept = pack, contents.kept
        self._stores_best = "best_exit.0.0" in self.stored.parts
        self.has_best = self._stores_best or not self.kept
        self._stores_roots = f"best_root.{self.kept}.0" in self.stored.parts
        # Whether the gadget has values only before the deal, so that a subgame starts with that.
        self.solves_deals = bool(self.kept) and self._stores_best and not self._stores_roots
        self.dtype = pack.sections["strategy"].value("dtype", str)
        gap = Outcome.from_section(pack.sections["strategy"]).exploitability
        self.error = gap / contents.stakes.worth  # the exploitability, in starting pots
        vars(self)["_at"] = lru_cache(_LINES_REMEMBERED)(self._at)
        self._worked_out: dict[int, tuple[tuple[int, int], Tables]] = {}  # the last, by player
        self._leads = lru_cache(_BOARDS_REMEMBERED)(partial(showdown_leads, self.program))
        entered = contents.summary.sizes[self.kept or 0]
        boards = contents.summary.boards[(self.kept or 0) - self.solves_deals]
        cells = contents.summary.cells / (boards * entered.roots)  # of a typical subgame
        self._subgame = lru_cache(1 + int(_CELLS_REMEMBERED / (cells + _OVERHEAD_CELLS)))(
            self._solve_again
        )

    def keys(self, player: int) -> Iterator[str]:
        for place in decisions(self.program, player):
            line = place.line
            yield from (f"{hand} {line}".rstrip() for hand in self._names(place))

    def arrays(self, line: str) -> LineArrays:
        place, probability = self._at(line)
        rows, resolved = probability[place.live(place.actor)], self.is_resolved(place)
        return LineArrays(place.actor, place.actions, self._names(place), rows, resolved)

    def play_at(self, there: Place) -> Float64:
        """[hands, actions] for another spot's place, with zeros for a hand that this one lacks."""
        if sorted(there.program.board) != sorted(self.program.board):
            theirs, ours = board_name(self.program.board), board_name(there.program.board)
            raise ArgumentError(f"the solution is for the board {theirs}, not {ours}")
        here, probability = self._at(there.line)
        if (here.actor, here.actions) != (there.actor, there.actions):
            has = f"the solution has {', '.join(here.actions)} {here.where}"
            raise ArgumentError(f"{has}, and this spot {', '.join(there.actions)}")
        hand = self.program.hand_of[here.actor, there.program.hands[there.actor]]
        # Twins differ by rounding, which must not pass for a lock that tells suits apart.
        twins = there.program.public.hands[there.actor].swapped.min(axis=0)
        rows = np.where(hand[:, None] >= 0, probability[hand], 0)
        return rows[twins] if np.allclose(rows, rows[twins], atol=1e-6) else rows

    def leads(self, place: Place, player: int) -> Float64:
        """[the player's hands, the opponent's] as `showdown_leads` has them for OOP."""
        return -self._leads(place.cards).T if player else self._leads(place.cards)

    def is_resolved(self, place: Place) -> bool:
        return self.kept is not None and place.street >= self.kept

    def tables(self, place: Place) -> Tables:
        if self.kept is None or place.street < self.kept:
            return self.stored
        entry = place.stored_entry(self.kept)
        return self._subgame(entry.rpartition(" ")[0] if self.solves_deals else entry)

    def best_at_root(self, place: Place, player: int) -> Float64 | None:
        is_root = self.program.betting[place.street].parent[place.node] < 0
        if not (is_root and self._stores_roots and place.street == self.kept):
            return None
        return self.stored.best_at_root(place.cards, place.node, player, place.street)

    def _best_tables(self, place: Place, player: int) -> Tables:
        from cfrc_runtime.poker.values import worked_out  # which imports this module

        if self._stores_best:
            return self.tables(place)
        if self._worked_out.get(player, [None])[0] != (board := (place.street, place.board)):
            self._worked_out[player] = board, worked_out(self, place, player, best=True)
        return self._worked_out[player][1]

    def _names(self, place: Place) -> list[str]:
        return list(map(combo_name, self.program.hands[place.actor][place.live(place.actor)]))

    def _solve_again(self, line: str) -> Tables:
        from cfrc_runtime.search.poker.kept import SolvedAgain  # which imports the solver

        return SolvedAgain(self, walk(self.program, line)[-1])


def split_key(key: str, hole: int = 2) -> tuple[int | None, str]:
    """The combo that a key starts with, if it does, and the line."""
    first, *rest = key.split() or [""]
    if hole == 2 and _CELL.fullmatch(first):
        raise NotFoundError(f"{first!r} is several combos: name one with its suits, as in 'AhKd'")
    return (None, key) if (hand := parse_hand(first, hole)) is None else (hand, " ".join(rest))


def require_actor(actor: int, player: int, line: str) -> None:
    if actor != player:
        where = f"after {line!r}" if line else "at the root"
        raise NotFoundError(f"{PLAYERS[actor]}, player {actor}, acts {where}, not player {player}")
