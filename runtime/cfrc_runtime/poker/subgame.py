"""Solve again what follows a card, from the ranges that reach it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cfrc_formats.base import Float64, Int16, Int64
from cfrc_formats.container.section import LazyArray
from cfrc_formats.pack import Pack
from cfrc_formats.poker.cards import compatible, swap_cards
from cfrc_formats.poker.lines import Place, find_place
from cfrc_formats.poker.program import Lock, Situation, SpotProgram
from cfrc_formats.poker.sections import spot_sections, summarise
from cfrc_formats.poker.streets import Betting
from cfrc_formats.solution import LOOKED_UP
from cfrc_runtime.poker.tables import Cards, StoredTables, Tables
from cfrc_runtime.solve.driver import Driver
from cfrc_runtime.solve.options import Options
from cfrc_runtime.solve.ranks import Ranks
from cfrc_runtime.solve.stopping import Stopping

# In float64, the range that a rare hand faces is not lost in rounding.
_OPTIONS = Options(device="cpu", dtype="float64")
_TARGETS = 0.01, 0.1  # the finest and the coarsest, in percent of the subgame's pot
_LEAST_MEETING = 1e-11  # of the pairs of hands; an engine refuses less
_TREMBLE = 1e-5


class Subgame(Tables):
    """Of the whole spot's nodes, those from `entry` on. Their boards may have any merged suits."""

    def __init__(
        self, entry: Place, situation: Situation, reaches: Sequence[Float64], percent: float
    ) -> None:
        """`entry` is on a stored board, and `percent` is the whole spot's exploitability."""
        self._entry, whole = entry, entry.program
        self._live = [np.flatnonzero(entry.live(player)) for player in (0, 1)]  # -> whole's hand
        self._first_nodes, betting = _betting_from(entry)
        self._program = program = _program_from(entry, betting, self._live)
        dealt = [weights / weights.max() for weights in situation.weights]
        reaching = [(dealt[p] * reaches[p])[self._live[p]] for p in (0, 1)]
        # [player] what turns the subgame's values against that player into the whole spot's
        growth = program.stakes.worth / whole.stakes.worth
        self._scales = [each.max(initial=0) * growth for each in reaching]
        weights = _meeting(program, reaching, [dealt[p][self._live[p]] for p in (0, 1)])
        self._tables = None
        if weights:
            here = Situation(weights, _locks_from(entry, situation, self._live))
            self._tables = _solved(program, here, float(np.clip(percent, *_TARGETS)))

    def weights(self, cards: Cards, node: int, street: int | None = None) -> Float64:
        betting = self._entry.program.betting[street or self._entry.program.street_of(cards)]
        rows = np.zeros((len(betting.children[node]), len(self._live[betting.kind[node]])))
        if self._tables:
            rows = self._tables.weights(*self._inside(cards, node))
        return self._outside(cards, int(betting.kind[node]), rows)

    def exit_values(
        self, cards: Cards, node: int, player: int, street: int | None = None
    ) -> Float64:
        row = np.zeros(len(self._live[player]))
        if self._tables:
            row = self._tables.exit_values(*self._inside(cards, node), player)
        return self._outside(cards, player, row * self._scales[1 - player])

    def _suits(self, cards: Cards) -> Int16:
        return self._entry.program.stored_board(cards[: len(self._entry.cards)])[1]

    def _inside(self, cards: Cards, node: int) -> tuple[Cards, int]:
        later = swap_cards(np.array(cards), self._suits(cards))[len(self._entry.cards) :].tolist()
        return (*self._entry.cards, *later), node - self._first_nodes[len(later)]

    def _outside(self, cards: Cards, player: int, rows: Float64) -> Float64:
        """From [..., the subgame's hands] to [..., the whole spot's hands]."""
        whole = self._entry.program
        spread = np.zeros((*rows.shape[:-1], len(whole.hands[player])))
        spread[..., self._live[player]] = rows
        return spread[..., whole.swap_hands(player, self._suits(cards))]


def _betting_from(entry: Place) -> tuple[list[int], tuple[Betting, ...]]:
    """[streets] the first node that follows the entry, and all of them. They lie side by side."""
    firsts, streets = [], []
    tree = int(entry.program.betting[entry.street].roots.searchsorted(entry.node))
    trees = [tree, tree + 1]
    for betting in entry.program.betting[entry.street :]:
        first, end = np.append(betting.roots, len(betting.kind))[trees].tolist()
        parent = np.maximum(betting.parent[first:end] - first, -1)
        paid = betting.paid[first:end] - entry.paid
        firsts.append(first)
        kind, action = betting.kind[first:end], betting.action[first:end]
        streets.append(Betting(parent, kind, action, paid, betting.cents))
        trees = betting.exits.searchsorted([first, end]).tolist()
    return firsts, tuple(streets)


def _program_from(entry: Place, betting: tuple[Betting, ...], live: list[Int64]) -> SpotProgram:
    whole = entry.program
    program = replace(
        whole,
        board=entry.cards,
        stakes=whole.stakes.after(entry.paid[0]),
        hands=(whole.hands[0][live[0]], whole.hands[1][live[1]]),
        symmetries=whole.symmetries[whole.boards[entry.street].kept_by[entry.board]],
        betting=betting,
    )
    oop, ip = (whole.strength_on(program.boards[-1].cards, p)[:, live[p]] for p in (0, 1))
    return replace(program, strength=(oop, ip))


def _locks_from(entry: Place, situation: Situation, live: list[Int64]) -> tuple[Lock, ...]:
    locks, depth = [], len(entry.words)
    for lock in situation.locks:
        if tuple((words := lock.line.split())[:depth]) == entry.words:
            actor = find_place(entry.program, lock.line).actor
            locks.append(Lock(" ".join(words[depth:]), lock.strategy[live[actor]]))
    return tuple(locks)


def _meeting(
    program: SpotProgram, reaching: list[Float64], dealt: list[Float64]
) -> tuple[Float64, Float64] | None:
    """Where play never comes, all hands come by a rare slip. None if even those cannot meet."""
    meets = compatible(*program.hands)
    for slip in (0, _TREMBLE):
        oop, ip = (
            own / (own.max(initial=0) or 1) + slip * whole
            for own, whole in zip(reaching, dealt, strict=True)
        )
        if oop @ meets @ ip > _LEAST_MEETING * oop.sum() * ip.sum():
            return oop, ip
    return None


def _solved(program: SpotProgram, situation: Situation, percent: float) -> StoredTables:
    sections = spot_sections(program, situation)
    driver = Driver(Pack(summarise(program, "Subgame"), sections), _OPTIONS, 1, Ranks())
    Stopping(driver, f"{percent}%", None, None).run()
    parts = driver.problem.export(driver.engine, 0, None)
    # Copies let the engine go, with its regrets and its threads.
    kept = {name: part for name, part in parts.items() if name.startswith(LOOKED_UP)}
    return StoredTables(program, {name: LazyArray.of(p.whole().copy()) for name, p in kept.items()})
