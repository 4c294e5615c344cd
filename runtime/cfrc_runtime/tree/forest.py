"""The sequence program as the fused engine schedules it: real choices, and nonzero payoffs."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from cfrc_formats.base import Array, Bool, Float64, GameError, Int32, Int64, Record, offsets, spans
from cfrc_formats.tree.factored import FactoredProgram, Program
from cfrc_formats.tree.sequence import SequenceProgram
from cfrc_formats.tree.slots import Slots
from cfrc_runtime.devices.cpu.jit import jit
from cfrc_runtime.tree.circuits import PLAIN, Circuit, list_circuits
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
    In a factored one, it has a term for each output of a circuit that is its own.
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
    summand_payoff: Int32  # [summands of all circuits] as `term_payoff`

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
    """`included` is [entries]: those of a sparse or factored A that get terms.

    Unless it `prunes`, all infosets count.
    """
    first, parent = slots.first.astype(np.int64), slots.parent.astype(np.int64)
    pays, products = np.zeros(slots.sequences, np.bool_), Products(slots.sequences)
    paid, list_terms = _form_of(slots, program, included, products)
    for own in paid:
        pays[own] = True
    is_choice, stands_for, level = _find_choices(first, parent, pays, prunes)
    sides = list_terms(stands_for)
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
        _summand_payoffs(products, len(included)),
    )


def _form_of(
    slots: Slots, program: Program, included: Bool, products: Products
) -> tuple[list[Array], Callable[[Int32], list[_Terms]]]:
    """The sequences that are paid; and their terms, given the sequence that stands for each."""
    if isinstance(program, SequenceProgram):
        entry = np.flatnonzero(included).astype(np.int32)
        paid = [own[entry] for own in program.sequences]
        return paid, lambda stands_for: _sparse_terms(
            slots, [stands_for[own] for own in paid], entry, len(included), products
        )
    if isinstance(program, FactoredProgram):
        circuits = [list_circuits(program, player, included) for player in (0, 1)]
        paid = [each.outputs for own in circuits for each in own]
        return paid, lambda stands_for: _factored_terms(circuits, stands_for, products)
    return [np.arange(slots.sequences)], lambda stands_for: _dense_terms(
        slots, stands_for, products
    )


def _factored_terms(
    circuits: list[list[Circuit]], stands_for: Int32, products: Products
) -> list[_Terms]:
    require_32_bits(products.items + sum(each.outputs.size for own in circuits for each in own))
    sides = []
    for player, own in enumerate(circuits):
        parts = [np.empty((2, 0), np.int32)]
        for each in own:
            items = products.through(player, replace(each, inputs=stands_for[each.inputs]))
            parts.append(np.stack([stands_for[each.outputs].ravel(), items]))
        sequence, source = np.concatenate(parts, axis=1)
        sides.append((sequence, source, np.full_like(source, UNIT_PAYOFF)))
    return sides


def _summand_payoffs(products: Products, entries: int) -> Int32:
    codes = (
        np.where(circuit.entry == PLAIN, UNIT_PAYOFF, circuit.entry + player * entries)
        for player, _, circuit in products.circuits
    )
    return np.concatenate([np.empty(0, np.int32), *codes], dtype=np.int32)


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
