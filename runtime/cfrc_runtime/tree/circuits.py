"""A family of a factored A, times the opponent's plan, as stages of short sums.

Sums go up the opponent's unions, across the terms, and down the player's own. Each *row* is a
number for every copy. The first rows are read from the plan, and the last go to own sequences.
"""

import numpy as np

from cfrc_formats.base import Bool, Int32, Int64, Record, offsets, owners
from cfrc_formats.tree.factored import FactoredProgram, Family

PLAIN = -1  # in place of an entry: the summand is taken as it is


class Circuit(Record):
    inputs: Int32  # [input rows, copies] -> the opponent's sequence
    outputs: Int32  # [output rows, copies] -> the player's sequence
    stage_start: Int64  # [stages + 1] -> sum. Sum k is the row after k and the inputs.
    start: Int64  # [sums + 1] -> summand
    source: Int32  # [summands] -> a row of an earlier stage
    entry: Int32  # [summands] -> the entry whose payoff multiplies it, or PLAIN

    @property
    def copies(self) -> int:
        return int(self.inputs.shape[1])

    @property
    def inner_rows(self) -> int:
        """All but the outputs."""
        return len(self.inputs) + int(self.stage_start[-2])


def list_circuits(program: FactoredProgram, player: int, included: Bool) -> list[Circuit]:
    """Of the [entries] that are included."""
    return [
        _circuit(family, player, terms, entries.start)
        for family, entries in program.with_entries()
        if len(terms := np.flatnonzero(included[entries]))
    ]


def _circuit(family: Family, player: int, terms: Int64, first_entry: int) -> Circuit:
    own, theirs = family.sides[player], family.sides[1 - player]
    paid, payer = (family.sets[each][terms] for each in (player, 1 - player))
    # A union that takes from one term and nothing else needs no row: its members take from that.
    is_skipped = np.bincount(paid, minlength=len(own)) == 1
    is_skipped[own.member] = is_skipped[: len(own.listed)] = False
    row = len(theirs) + np.cumsum(~is_skipped[::-1])[::-1] - 1  # [own sets], the last one's first
    source, entry = row.copy(), np.full(len(own), PLAIN)
    skips = is_skipped[paid]
    source[paid[skips]], entry[paid[skips]] = payer[skips], first_entry + terms[skips]

    union = len(own.listed) + owners(own.start)
    summands = (
        (
            len(theirs.listed) + owners(theirs.start),
            theirs.member,
            np.full(len(theirs.member), PLAIN),
        ),
        (row[paid[~skips]], payer[~skips], first_entry + terms[~skips]),
        (row[own.member], source[union], entry[union]),
    )
    target, source, entry = map(np.concatenate, zip(*summands, strict=True))
    order, sums = np.lexsort([source, target]), row[0] + 1 - len(theirs.listed)
    level_ends = row[len(own.listed) + own.level_start[-2::-1]] + 1 - len(theirs.listed)
    return Circuit(
        inputs=theirs.listed,
        outputs=own.listed[::-1],
        stage_start=np.unique(np.concatenate([theirs.level_start, level_ends, [sums]])),
        start=offsets(np.bincount(target - len(theirs.listed), minlength=sums)),
        source=source[order].astype(np.int32),
        entry=entry[order].astype(np.int32),
    )
