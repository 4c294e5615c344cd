"""The sequence program as the fused engine schedules it: real choices, and nonzero payoffs."""

import numpy as np

from cfrc_formats.base import Array, Bool, Float64, GameError, Int32, Int64, Record, offsets, spans
from cfrc_formats.tree.sequence import SequenceProgram
from cfrc_formats.tree.slots import Slots
from cfrc_runtime.devices.cpu.jit import jit

# Beside the codes of `Forest.term_payoff`: 1 for plain sums, and 0 for padding.
UNIT_PAYOFF, NO_PAYOFF = -2, -1


class Forest(Record):
    """A choice is an infoset with several actions and a payoff below; parents come first.

    Under a rule whose result is the mean, any other infoset matters to nobody, and hands what
    follows it to the sequence above.
    A term is an entry of the payoff matrix as one player sees it, so each entry makes two.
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
    term_source: Int32  # [terms] -> the opponent's sequence
    term_payoff: Int32  # [terms] -> player * entries + entry

    def slots_of(self, choices: Array) -> Int64:
        return spans(self.first[choices], self.actions[choices])

    def term_counts(self, sequences: Array) -> Int64:
        counts: Int64 = self.term_start[sequences + 1] - self.term_start[sequences]
        return counts

    def choice_terms(self) -> Int64:
        """[choices] the terms of all its actions."""
        counts: Int64 = self.term_start[self.first + self.actions] - self.term_start[self.first]
        return counts


def build_forest(slots: Slots, program: SequenceProgram, included: Bool, prunes: bool) -> Forest:
    """`included` is [entries]: those that get terms. Unless it `prunes`, all infosets count."""
    first, parent = slots.first.astype(np.int64), slots.parent.astype(np.int64)
    entry = np.flatnonzero(included).astype(np.int32)
    pays = np.zeros(slots.count + 2, np.bool_)
    pays[program.row[entry]] = pays[program.column[entry]] = True
    is_choice, stands_for, level = _find_choices(first, parent, pays, prunes)
    infoset = np.flatnonzero(is_choice)
    choice_of = np.full(slots.count + 2, -1)  # [sequences] -> choice
    choice_of[:-2] = (np.cumsum(is_choice) - 1)[slots.infoset]
    row, column = stands_for[program.row[entry]], stands_for[program.column[entry]]
    counts = sum(np.bincount(side, minlength=slots.count + 2) for side in (row, column))
    term_start = offsets(np.asarray(counts))
    sequence = stands_for[parent[infoset]].astype(np.int64)
    return Forest(
        slots,
        infoset,
        (infoset >= slots.split).astype(np.int64),
        first[infoset],
        np.diff(first)[infoset],
        sequence,
        choice_of[sequence],
        level[infoset],
        choice_of,
        term_start,
        *_sort_terms(term_start, row, column, entry, len(included)),
    )


def require_32_bits(items: int) -> None:
    """The kernels index their tables, padding included, with 32-bit integers."""
    if items >= 2**31:
        raise GameError(
            f"the game's schedule has {items:,} terms, and the fused engine indexes {2**31 - 1:,}",
            "too-large",
        )


@jit
def fill_coefficients(
    first: Float64, second: Float64, sign: float, term_payoff: Int32, out: Array
) -> None:
    """The number that each of `term_payoff` stands for. Player 1's payoffs are `sign * second`."""
    for term in range(len(out)):
        code = term_payoff[term]
        theirs = code >= len(first)
        entry = np.uint64(max(code - theirs * len(first), 0))
        value = first[entry] * (1 - theirs) + second[entry] * (sign * theirs)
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
    stands_for[-2], stands_for[-1] = first[-1], first[-1] + 1
    length, level = np.zeros(len(pays), np.int64), np.zeros(len(parent), np.int64)
    for infoset in range(len(parent)):
        level[infoset] = length[parent[infoset]]
        for slot in range(first[infoset], first[infoset + 1]):
            stands_for[slot] = slot if is_choice[infoset] else stands_for[parent[infoset]]
            length[slot] = level[infoset] + is_choice[infoset]
    return is_choice, stands_for, level


@jit
def _sort_terms(
    start: Int64, row: Int32, column: Int32, entry: Int32, entries: int
) -> tuple[Int32, Int32]:
    source, payoff = np.empty(start[-1], np.int32), np.empty(start[-1], np.int32)
    cursor = start.copy()
    for at in range(len(entry)):
        source[cursor[row[at]]], payoff[cursor[row[at]]] = column[at], entry[at]
        source[cursor[column[at]]], payoff[cursor[column[at]]] = row[at], entries + entry[at]
        cursor[row[at]] += 1
        cursor[column[at]] += 1
    return source, payoff
