"""Which hand each lane holds on each board, and how lanes map between streets and players."""

import numpy as np

from cfrc_formats.base import Array, GameError, Int16, Int32, Record
from cfrc_formats.public.program import Boards, PublicProgram, StreetSize
from cfrc_runtime.public.stages import CHILD_SHIFT, MOST_SINGLE_DEALS, Stage, stages_by_class

NO_STRENGTH = np.iinfo(np.int16).max

Window = list[range]  # [streets] the boards that an engine holds


class Lanes(Record):
    """One player's lanes on one street. Each array is [boards, width], with -1 for padding.

    Hands that a board's symmetries make alike all take their values from one of them, their
    twin. Their strategies so stay equal to the last bit, which merging boards relies on.
    """

    hand: Int16  # -> hand
    twin: Int16  # -> lane; padding is its own twin
    parent_lane: Int16  # -> lane on the parent board; itself on the first street
    same: Int16  # -> the opponent's lane with the same two blockers, or -1
    strength: Int16  # rising; 0 before the last street; NO_STRENGTH for padding
    # [boards, width, 2]; 0 for padding. A hand with fewer gets spare ones that no opponent holds.
    blockers: Int16
    # What sums the next street's values over the deals. If there are few, it has a term for each.
    from_child: list[Stage]


def window_below(program: PublicProgram, street: int, boards: range) -> Window:
    """These boards of a street, the boards that lead to them, and all that follow them."""
    window = [boards]
    for later in (each.boards for each in program.streets[street + 1 :]):
        window.append(range(*np.searchsorted(later.parent, [window[-1].start, window[-1].stop])))
    for below in range(street, 0, -1):
        parents = program.streets[below].boards.parent[window[0]] if below > 1 else [0]
        window.insert(0, range(parents[0], parents[-1] + 1))
    return window


def window_sizes(program: PublicProgram, window: Window) -> list[StreetSize]:
    sizes = zip(program.sizes, window, strict=True)
    return [size._replace(boards=len(held)) for size, held in sizes]


def build_lanes(program: PublicProgram, window: Window) -> list[tuple[Lanes, Lanes]]:
    """[streets][player]"""
    if max(map(len, window)) >= 2 ** (31 - CHILD_SHIFT):
        raise GameError(f"a street has {max(map(len, window)):,} boards, too many", "too-large")
    pairs = [blocker_pairs(program, player) for player in (0, 1)]
    spans = [slice(boards.start, boards.stop) for boards in window]
    hands = [[program.lanes(s, player, span) for player in (0, 1)] for s, span in enumerate(spans)]
    lane_of = [[_inverse(pair[p], len(program.hands[p])) for p in (0, 1)] for pair in hands]

    def lanes(street: int, player: int) -> Lanes:
        hand, span, boards = hands[street][player], spans[street], program.streets[street].boards
        swapped = program.hands[player].swapped
        last = street == len(window) - 1

        # Few boards keep a symmetry but the identity, and on the others no hand has a twin.
        twin = np.tile(np.arange(hand.shape[1], dtype=np.int16), (len(hand), 1))
        alike = np.flatnonzero(boards.kept_by[span, 1:].any(axis=1))
        lowest = np.where(boards.kept_by[span][alike, :, None], swapped, NO_STRENGTH).min(axis=1)
        lowest = _pick(lane_of[street][player][alike], _pick(lowest, hand[alike]))
        twin[alike] = np.where(lowest >= 0, lowest, twin[alike])
        parent_lane = np.where(hand >= 0, np.arange(hand.shape[1], dtype=np.int16), hand)
        if street:
            parents = boards.parent[span] - window[street - 1].start
            parent_lane = _pick(lane_of[street - 1][player][parents], hand)
        theirs = same_hands(pairs[player], pairs[1 - player]).take(hand)
        strength = _pick(program.strength[player][span], hand) if last else 0
        from_child = []
        if not last:
            child = boards.child[span] - window[street + 1].start
            child[(child < 0) | (child >= len(window[street + 1]))] = -1
            below = lane_of[street + 1][player]
            if child.shape[1] <= MOST_SINGLE_DEALS:
                from_child = [_by_deal(child, boards.swap[span], swapped, hand, below)]
            else:
                parent = program.streets[street + 1].boards.parent[spans[street + 1]] - span.start
                size = np.bincount(child[child >= 0], minlength=len(below))
                images = _images(boards, span, swapped, _pick(hand, twin), lane_of[street][player])
                from_child = stages_by_class(parent, size, _pick(below, hand[parent]), images)
        return Lanes(
            hand=hand,
            twin=twin,
            parent_lane=parent_lane,
            same=_pick(lane_of[street][1 - player], theirs),
            strength=np.where(hand >= 0, strength, NO_STRENGTH).astype(np.int16),
            blockers=np.pad(pairs[player], ((0, 1), (0, 0))).take(hand, axis=0),
            from_child=from_child,
        )

    return [(lanes(street, 0), lanes(street, 1)) for street in range(len(window))]


def _by_deal(child: Int32, swap: Int16, swapped: Int16, hand: Int16, below: Int16) -> Stage:
    """The first two are [boards, deals], and `below` is [children, hands] -> lane."""
    images = np.where(hand >= 0, swapped[:, hand], -1)  # [symmetries, boards, width]
    dealt = images[swap, np.arange(len(hand))[:, None]]
    below = np.pad(below, ((0, 1), (0, 0)), constant_values=-1)
    lane = _pick(below[child.ravel()], dealt.reshape(child.size, -1)).reshape(dealt.shape)
    return Stage(np.where(lane >= 0, child[:, :, None] << CHILD_SHIFT | lane, -1).astype(np.int32))


def _images(boards: Boards, span: slice, swapped: Int16, hand: Int16, lane_of: Int16) -> Int16:
    """[boards, symmetries, width] -> lane, under those that keep each board, again and again."""
    kept = np.array([np.resize(np.flatnonzero(row), len(swapped)) for row in boards.kept_by[span]])
    images = np.where(hand[:, None] >= 0, swapped[kept[:, :, None], hand[:, None]], -1)
    return _pick(lane_of, images.reshape(len(hand), -1)).reshape(images.shape)


def blocker_pairs(program: PublicProgram, player: int) -> Int16:
    """[hands, 2]. Terminals take blocked hands off totals, in two steps."""
    held = program.hands[player].blockers
    if held.shape[1] > 2:
        raise GameError(f"a hand holds {held.shape[1]} blockers, and engines take two", "too-large")
    spare = program.streets[0].boards.holds.shape[1] + 2 * player + np.arange(2 - held.shape[1])
    return np.hstack([held, np.tile(spare, (len(held), 1))]).astype(np.int16)


def same_hands(own: Int16, theirs: Int16) -> Array:
    """[hands + 1] -> the opponent's hand with the same pair, or -1; then -1 for padding."""
    hand_of = np.full((max(own.max(), theirs.max()) + 1,) * 2, -1)
    hand_of[tuple(theirs.T)] = hand_of[tuple(theirs.T[::-1])] = np.arange(len(theirs))
    return np.append(hand_of[tuple(own.T)], -1).astype(np.int16)


def _inverse(hand: Int16, hands: int) -> Int16:
    """[boards, hands] -> lane, or -1."""
    lane = np.full((len(hand), hands + 1), -1, np.int16)
    np.put_along_axis(lane, hand, np.arange(hand.shape[1], dtype=np.int16), axis=1)
    return lane[:, :-1]


def _pick(table: Array, index: Array) -> Int16:
    """table[board, index[board, lane]], and -1 where the index is."""
    padded = np.full((len(table), 1 + table.shape[1]), -1, np.int16)
    padded[:, 1:] = table
    starts = np.arange(1, padded.size, padded.shape[1])
    return padded.take(index + starts[:, None], mode="clip")  # several times as fast as indexing
