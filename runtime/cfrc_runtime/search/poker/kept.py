"""Solve again the streets that a pack has not kept: safely, if it has the values for that."""

import numpy as np

from cfrc_formats.base import Float64, Int16, Progress
from cfrc_formats.pack import Pack
from cfrc_formats.poker.cards import swap_cards
from cfrc_formats.poker.lines import Place, line_to, walk
from cfrc_formats.public.program import FOLDED
from cfrc_formats.solution import Outcome
from cfrc_runtime.poker.changes import node_locks
from cfrc_runtime.poker.policy import HoldemPolicy
from cfrc_runtime.poker.tables import Cards, StoredTables, Tables, copied
from cfrc_runtime.public.engine import PublicInputs
from cfrc_runtime.search.effort import Effort
from cfrc_runtime.search.poker.betting import Added
from cfrc_runtime.search.poker.position import Plan, Position
from cfrc_runtime.search.poker.solving import Solved, meeting
from cfrc_runtime.search.poker.stitching import Stitching
from cfrc_runtime.search.poker.subgame import Subgame, nodes_below
from cfrc_runtime.search.public import open_engine
from cfrc_runtime.solve.options import Options

_TARGETS = 0.01, 0.1  # the finest and the coarsest, in percent of the subgame's pot


def _solved(plan: Plan, policy: HoldemPolicy, entry: Place) -> tuple[Solved, Effort]:
    """In float64, the range that a rare hand faces is not lost; but a whole deal takes long."""
    unsafe = policy.program.stakes.is_general or not policy.has_best
    target = f"{np.clip(100 * policy.error, *_TARGETS)}%"
    dtype = None if policy.solves_deals and policy.dtype == "float32" else "float64"
    effort = Effort(unsafe=unsafe, target=target, device="cpu", dtype=dtype)
    return Solved(Subgame(Position(plan, entry.words, entry), Added()), (0, 1), effort), effort


class SolvedAgain(Tables):
    """Of the whole spot's nodes, those from `entry` on. Their boards may have any merged suits."""

    def __init__(self, policy: HoldemPolicy, entry: Place) -> None:
        """`entry` is on a stored board."""
        plan = Plan.of(policy)
        solved, effort = _solved(plan, policy, entry)
        subgame, program = solved.subgame, solved.subgame.program
        self._entry, self._live, self._nodes = entry, subgame.live, nodes_below(entry)
        # [player] what turns the subgame's values against that player into the whole spot's
        growth = program.stakes.worth / entry.program.stakes.worth
        self._scales = [each.max(initial=0) * growth for each in solved.weights]
        # Copies let the engines go, with their regrets and their threads.
        parts = copied(solved.parts)
        weights = meeting(program, solved.weights, subgame.own(plan.dealt))
        if weights and (streets := len(program.betting)) > 1:
            engine = open_engine(program.public, "float64", effort)
            locks = node_locks(program, subgame.locks)
            engine.load([PublicInputs.of(program.public, weights, locks)])
            engine.import_state(parts)
            for player in (0, 1):
                parts |= copied(engine.exit_values(0, player, streets))
        self._tables = StoredTables(program, parts) if weights else None

    def weights(self, cards: Cards, node: int, street: int | None = None) -> Float64:
        betting = self._entry.program.betting[
            street := street or self._entry.program.street_of(cards)
        ]
        rows = np.zeros((len(betting.children[node]), len(self._live[betting.kind[node]])))
        if self._tables:
            rows = self._tables.weights(
                *self._inside(cards, node, street), street - self._entry.street
            )
        return self._outside(cards, int(betting.kind[node]), rows)

    def exit_values(
        self, cards: Cards, node: int, player: int, street: int | None = None, best: bool = False
    ) -> Float64:
        row, street = (
            np.zeros(len(self._live[player])),
            street or self._entry.program.street_of(cards),
        )
        if self._tables:
            inside = self._inside(cards, node, street)
            row = self._tables.exit_values(*inside, player, street - self._entry.street, best)
        return self._outside(cards, player, row * self._scales[1 - player])

    def _suits(self, cards: Cards) -> Int16:
        return self._entry.program.stored_board(cards[: len(self._entry.cards)])[1]

    def _inside(self, cards: Cards, node: int, street: int) -> tuple[Cards, int]:
        later = swap_cards(np.array(cards), self._suits(cards))[len(self._entry.cards) :].tolist()
        return (*self._entry.cards, *later), node - self._nodes[street].start

    def _outside(self, cards: Cards, player: int, rows: Float64) -> Float64:
        """From [..., the subgame's hands] to [..., the whole spot's hands]."""
        whole = self._entry.program
        spread = np.zeros((*rows.shape[:-1], len(whole.hands[player])))
        spread[..., self._live[player]] = rows
        return spread[..., whole.swap_hands(player, self._suits(cards))]


def completed(policy: HoldemPolicy, progress: Progress) -> Pack:
    """The pack with every street, as look-ups give them."""
    program, plan, stitching = policy.program, Plan.of(policy), Stitching(policy)
    street = policy.kept or 0
    betting = program.betting[street]
    has_play = betting.kind[betting.roots] < FOLDED
    street -= policy.solves_deals
    starts = program.betting[street].exits if policy.solves_deals else betting.roots
    roots, boards = starts[has_play].tolist(), len(program.boards[street])
    for board in range(boards):
        progress("Re-solving", board, boards)
        for root in roots:
            entry = walk(program, line_to(program, street, board, root))[-1]
            solved, _ = _solved(plan, policy, entry)
            for player in () if solved.is_empty else (0, 1):
                stitching.put(entry, solved.plan.play, player)
    iterations = Outcome.from_section(policy.pack.sections["strategy"]).iterations
    return stitching.pack(iterations, Options())
