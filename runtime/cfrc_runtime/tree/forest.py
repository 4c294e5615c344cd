"""The sequence program as the fused engine schedules it: real choices, and nonzero payoffs."""

import numpy as np

from cfrc_formats.base import Array, Bool, Float64, GameError, Int32, Int64, Record, offsets, spans
from cfrc_formats.tree.sequence import MatrixProgram, Program, SequenceProgram
from cfrc_formats.tree.slots import Slots
from cfrc_runtime.devices.cpu.jit import jit
from cfrc_runtime.tree.products import Products

# Beside the codes of `Forest.term_payoff`: 1 for plain sums, and 0 for padding.
UNIT_PAYOFF, NO_PAYOFF = -2, -1

_Terms = tuple[Int32, Int32, Int32]  # one player's, each with its sequence, source and payoff


class Forest(Record):
    """A choice is an infoset with several actions and a payoff below; parents come first.

    Under a rule whose result is the mean, any other infoset matters to nobody, and hands what
    follows it to the sequence above.
    A term is an entry of the payoff matrix as one player sees it, so each entry makes one
    for each. In a matrix game, an action has one term, which reads its row of the dense product.
    """

    slots: Slots
    infoset: Int64  # [choices] -> infoset
    player: Int64  # [choices]
    first: Int64  # [choices] -> slot
    actions: Int64  # [choices]
    parent: Int64  # [choices] -> sequence
    above: Int64  # [choices] -> the choice that owns the parent; -1 at a root
    level: Int64  # [choices] choices above it
    slot_choice: Int64  # [sequences] -> the choice that owns it, if any does
    term_start: Int64  # [sequences + 1] -> term
    term_source: Int32  # [terms] -> item: the opponent's sequence, or a product
    term_payoff: Int32  # [terms] -> player * entries + entry
    products: Products

    @property
    def has_products(self) -> bool:
        return bool(self.products.joints or self.products.dense)

    def slots_of(self, choices: Array) -> Int64:
        return spans(self.first[choices], self.actions[choices])

    def term_counts(self, sequences: Array) -> Int64:
        counts: Int64 = self.term_start[sequences + 1] - self.term_start[sequences]
        return counts

    def choice_terms(self) -> Int64:
        """[choices] the terms of all its actions."""
        counts: Int64 = self.term_start[self.first + self.actions] - self.term_start[self.first]
        return counts


def build_forest(slots: Slots, program: Program, included: Bool, prunes: bool) -> Forest:
    """`included` is [entries]: those of a sparse A that get terms.

    Unless it `prunes`, all infosets count.
    """
    first, parent = slots.first.astype(np.int64), slots.parent.astype(np.int64)
    pays, products = (
        np.full(slots.sequences, isinstance(program, MatrixProgram)),
        Products(slots.sequences),
    )
    if isinstance(program, SequenceProgram):
        entry = np.flatnonzero(included).astype(np.int32)
        sequences = [own[entry] for own in program.sequences]
        for own in sequences:
            pays[own] = True
    is_choice, stands_for, level = _find_choices(first, parent, pays, prunes)
    if isinstance(program, SequenceProgram):
        entries = len(program.coefficients.chance)
        sides = _sparse_terms(
            slots, [stands_for[own] for own in sequences], entry, entries, products
        )
    else:
        sides = _dense_terms(slots, stands_for, products)
    term_start = offsets(np.add.reduce([np.bincount(s[0], minlength=len(pays)) for s in sides]))
    source, payoff = np.empty((2, term_start[-1]), np.int32)
    cursor = term_start.copy()
    for side in sides:
        _place_terms(cursor, *side, source, payoff)

    infoset = np.flatnonzero(is_choice)
    choice_of = np.full(slots.sequences, -1)  # [sequences] -> choice
    choice_of[: slots.count] = (np.cumsum(is_choice) - 1)[slots.infoset]
    sequence = stands_for[parent[infoset]].astype(np.int64)
    return Forest(
        slots,
        infoset,
        slots.player[infoset].astype(np.int64),
        first[infoset],
        np.diff(first)[infoset],
        sequence,
        choice_of[sequence],
        level[infoset],
        choice_of,
        term_start,
        source,
        payoff,
        products,
    )


def _sparse_terms(
    slots: Slots, sequences: list[Int32], entry: Int32, entries: int, products: Products
) -> list[_Terms]:
    require_32_bits(slots.players * entries)
    sides = []
    for player, own in enumerate(sequences):
        others = sequences[:player] + sequences[player + 1 :] or [np.full_like(own, slots.count)]
        sides.append((own, products.joint(player, others), entry + np.int32(player * entries)))
    return sides


def _dense_terms(slots: Slots, stands_for: Int32, products: Products) -> list[_Terms]:
    """The rows of a player's matrix are the others' actions, in C order."""
    sequences = [stands_for[slots.slots_of(player)] for player in range(slots.players)]
    sources = []
    for player in range(slots.players):
        others = sequences[:player] + sequences[player + 1 :] or [stands_for[-1:]]
        rows = [each.ravel() for each in np.meshgrid(*others, indexing="ij")]
        sources.append(products.joint(player, rows))
    return [
        (own, products.times_matrix(player, source, len(own)), np.full_like(own, UNIT_PAYOFF))
        for player, (own, source) in enumerate(zip(sequences, sources, strict=True))
    ]


def require_32_bits(items: int) -> None:
    """The kernels index their tables, padding included, with 32-bit integers."""
    if items >= 2**31:
        raise GameError(
            f"the game's schedule has {items:,} terms, and the fused engine indexes {2**31 - 1:,}",
            "too-large",
        )


@jit
def fill_coefficients(payoffs: Float64, term_payoff: Int32, out: Array) -> None:
    """The number that each code stands for. Those past the end are a zero-sum player 1's."""
    for term in range(len(out)):
        code = term_payoff[term]
        negated = code >= len(payoffs)
        value = payoffs[np.uint64(max(code - negated * len(payoffs), 0))] * (1 - 2 * negated)
        out[term] = (code >= 0) * value + (code == UNIT_PAYOFF)  # branches would mispredict


@jit
def _find_choices(
    first: Int64, parent: Int64, pays: Bool, prunes: bool
) -> tuple[Bool, Int32, Int64]:
    """Which infosets are choices; [sequences] -> the last choice's action on each; and levels."""
    is_choice = np.zeros(len(parent), np.bool_)
    for infoset in range(len(parent) - 1, -1, -1):
        for slot in range(first[infoset], first[infoset + 1]):
            if pays[slot]:
                pays[parent[infoset]] = True
                is_choice[infoset] = first[infoset + 1] - first[infoset] > 1
    is_choice |= not prunes
    stands_for = np.empty(len(pays), np.int32)
    for empty in range(first[-1], len(pays)):
        stands_for[empty] = empty
    length, level = np.zeros(len(pays), np.int64), np.zeros(len(parent), np.int64)
    for infoset in range(len(parent)):
        level[infoset] = length[parent[infoset]]
        for slot in range(first[infoset], first[infoset + 1]):
            stands_for[slot] = slot if is_choice[infoset] else stands_for[parent[infoset]]
            length[slot] = level[infoset] + is_choice[infoset]
    return is_choice, stands_for, level


@jit
def _place_terms(
    cursor: Int64, sequence: Int32, source: Int32, payoff: Int32, sources: Int32, payoffs: Int32
) -> None:
    """`cursor` is [sequences] -> the next term of each."""
    for at in range(len(sequence)):
        term = cursor[sequence[at]]
        sources[term], payoffs[term], cursor[sequence[at]] = source[at], payoff[at], term + 1
