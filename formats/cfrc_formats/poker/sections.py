"""A hold'em program and its situation as sections of a pack, with the checks that a load runs."""

import math
from dataclasses import replace
from functools import lru_cache
from itertools import product

import numpy as np

from cfrc_formats.base import Array, CfrcError, PackError
from cfrc_formats.container.section import Section
from cfrc_formats.poker.cards import DECK, board_name, compatible, swap_cards
from cfrc_formats.poker.dealing import MOST_BOARDS, Dealing, count_boards
from cfrc_formats.poker.program import FORBIDDEN, Lock, Situation, SpotProgram
from cfrc_formats.poker.situation import check_situation
from cfrc_formats.poker.stakes import Stakes
from cfrc_formats.poker.stakes_section import stakes_section
from cfrc_formats.poker.streets import CALL, ENTER, FOLD, Betting
from cfrc_formats.public.program import DEAL, FOLDED, PublicTree
from cfrc_formats.summary import HoldemSummary

_MOST_CHIPS = 2**53
_TREES_REMEMBERED = 3  # a spot's, as the packs of a folder share them


def summarise(program: SpotProgram, title: str) -> HoldemSummary:
    sizes = program.public.sizes
    cells = sum(
        size.rows[player] * np.count_nonzero(~boards.block(hands.blockers))
        for size, boards in zip(sizes, program.boards, strict=True)
        for player, hands in enumerate(program.public.hands)
    )
    return HoldemSummary(
        title=title,
        board=board_name(program.board),
        pot=program.stakes.amount(program.stakes.pot),
        stack=program.stakes.amount(program.stakes.stack),
        hands=(len(program.hands[0]), len(program.hands[1])),
        decision_nodes=sum(int((betting.kind < FOLDED).sum()) for betting in program.betting),
        symmetries=len(program.symmetries),
        boards=tuple(size.boards for size in sizes),
        entries=tuple(size.roots for size in sizes),
        rows=tuple(rows for size in sizes for rows in size.rows),
        widths=tuple(width for size in sizes for width in size.widths),
        cells=int(cells),
        infosets=0 if program.board else count_infosets(program),
        matrices=sizes[0].matrices,
    )


def count_infosets(program: SpotProgram) -> int:
    """Both players', with no suits merged."""
    total, boards = 0, 1  # that a hand leaves
    for street, betting in enumerate(program.betting):
        for player, hands in enumerate(program.hands):
            total += int((betting.kind == player).sum()) * len(hands) * boards
        unseen = program.unseen_cards(street) + program.dealing.hole
        boards *= math.comb(unseen, (*program.deals, 0)[street])
    return total


def boards_by_street(program: SpotProgram) -> list[int]:
    """Those that would be stored, without dealing them."""
    unseen, streets = program.unseen(program.board), range(len(program.betting))
    return [count_boards(unseen, program.deals[:at], program.symmetries) for at in streets]


def spot_sections(program: SpotProgram, situation: Situation) -> list[Section]:
    unusual = stakes_section(program.stakes, program.stripped, program.dealing)
    return [program_section(program), *[unusual] * bool(unusual.meta), situation_section(situation)]


def program_section(program: SpotProgram) -> Section:
    arrays: dict[str, Array] = {"board": np.array(program.board, np.int16)}
    arrays["symmetries"] = program.symmetries
    for player in (0, 1):
        arrays[f"hands.{player}"] = program.hands[player]
        arrays[f"strength.{player}"] = program.strength[player]
    if program.runouts is not None:
        arrays["runouts"] = program.runouts
    for street, betting in enumerate(program.betting):
        for name in ("parent", "kind", "action", "paid"):
            arrays[f"{name}.{street}"] = getattr(betting, name)
    meta = {} if program.big_blind is None else {"big_blind": float(program.big_blind)}
    return Section("holdem", arrays, meta, required=True)


def read_program(
    section: Section,
    spot: HoldemSummary,
    stakes: Stakes,
    stripped: int,
    dealing: Dealing,
    first: int | None = None,
) -> SpotProgram:
    """With `first`, of only so many streets. If that leaves any out, no hand has a strength."""

    def shorts(name: str, low: int, high: int, *shape: int | None) -> Array:
        return section.array(name, np.int16, *shape, within=(low, high))

    streets = len(spot.boards)
    section.require(streets <= 1 + len(dealing.deals), "it has more streets than its deals make")
    dealt, holdings = sum(dealing.deals[: len(dealing.deals) + 1 - streets]), dealing.holdings
    hands = [shorts(f"hands.{p}", holdings[0], holdings[-1], spot.hands[p]) for p in (0, 1)]
    read = first or streets
    shapes = [(spot.boards[read - 1], count) for count in spot.hands]
    strength = [
        np.broadcast_to(np.int16(0), shape)
        if read < streets
        else shorts(f"strength.{p}", -1, 30000, *shape)
        for p, shape in enumerate(shapes)
    ]
    program = SpotProgram(
        board=tuple(shorts("board", stripped, DECK - 1, dealt).tolist()),
        stakes=stakes,
        stripped=stripped,
        dealing=replace(dealing, deals=dealing.deals[: len(dealing.deals) + read - streets]),
        big_blind=section.value("big_blind", float) if "big_blind" in section.meta else None,
        hands=(hands[0], hands[1]),
        symmetries=shorts("symmetries", 0, 3, spot.symmetries, 4),
        betting=tuple(_read_betting(section, at, streets, stakes.cents) for at in range(read)),
        strength=(strength[0], strength[1]),
    )
    section.require(
        program.big_blind is None or 0 < program.big_blind < np.inf, "the big blind is not a size"
    )
    section.require(
        all((betting.paid <= stakes.stack).all() for betting in program.betting),
        "a player pays more than the stack",
    )
    section.require(
        program.betting[0].paid[:1].tolist() == [list(stakes.blinds)], "the blinds are not paid"
    )
    _verify_cards(section, program)
    if not program.board:  # or there are few enough to deal
        section.require(max(boards_by_street(program)) <= MOST_BOARDS, "it has too many boards")
    if dealing.runout:
        program = replace(program, runouts=_read_runouts(section, program))
    exits = [1] + [len(betting.exits) for betting in program.betting[:-1]]
    section.require(exits == list(spot.entries[:read]), "the streets' trees do not join up")
    agree = program.public.sizes == spot.sizes[:read]
    agree = agree and (read < streets or summarise(program, spot.title) == spot)
    section.require(agree, "its counts differ from the manifest's")
    if read == streets:
        _verify_strengths(section, program)
    return program


def _verify_cards(section: Section, program: SpotProgram) -> None:
    board = np.array(program.board, np.int16)
    section.require(len(set(program.board)) == len(board), "the board repeats a card")
    section.require(
        set(program.board) <= set(program.deck)
        and program.unseen_cards(-1) >= program.dealing.runout,
        "the deck lacks cards that are dealt",
    )
    group = [tuple(suits) for suits in program.symmetries.tolist()]
    section.require(
        group[:1] == [(0, 1, 2, 3)]
        and len(set(group)) == len(group)
        and all(len(set(suits)) == 4 for suits in group)
        and all(tuple(a[suit] for suit in b) in group for a, b in product(group, group))
        and all(
            set(swap_cards(cards, suits)) == set(cards)
            for cards, suits in product((board, np.array(program.deck)), program.symmetries)
        ),
        "the symmetries are not a group that keeps the board",
    )
    for player, hands in enumerate(program.hands):
        section.require(
            len(hands) > 0
            and (np.diff(hands) > 0).all()
            and program.possible(program.board)[program.named(player)].all()
            and all(program.swap_hands(player, suits).min() >= 0 for suits in program.symmetries),
            f"hands.{player} is not a rising list of live combos that the symmetries keep",
        )


def _read_runouts(section: Section, program: SpotProgram) -> Array:
    most, hands = program.runout_count, map(len, program.hands)
    runouts = section.array("runouts", np.int32, 2, *hands, within=(0, most))
    # Each hand is held against one that stands for its class, as is enough for a group.
    ours, theirs = (
        np.stack([program.swap_hands(player, suits) for suits in program.symmetries])
        for player in (0, 1)
    )
    twins = runouts[:, ours.min(axis=0)[:, None], theirs[ours.argmin(axis=0)]]
    firsts = np.unique(ours.min(axis=0))
    section.require(
        (runouts.sum(axis=0) <= most * compatible(*program.hands)).all()
        and np.array_equal(twins, runouts)
        and all(
            np.array_equal(runouts[:, own[firsts]].take(other, axis=2), runouts[:, firsts])
            for own, other in zip(ours, theirs, strict=True)
        ),
        "runouts do not fit the hands",
    )
    return runouts


def _verify_strengths(section: Section, program: SpotProgram) -> None:
    rivers = program.boards[-1]
    for player, strength in enumerate(program.strength):
        hands = program.public.hands[player]
        symmetries = zip(rivers.kept_by.T[1:], hands.swapped[1:], strict=True)  # but the identity
        section.require(
            ((strength < 0) == rivers.block(hands.blockers)).all()
            and all((strength[at].take(swap, 1) == strength[at]).all() for at, swap in symmetries),
            f"strength.{player} does not fit the boards",
        )


def _read_betting(section: Section, street: int, streets: int, cents: int) -> Betting:
    kind = section.array(f"kind.{street}", np.int16, None, within=(0, DEAL))
    betting = Betting(
        parent=section.indices(f"parent.{street}", len(kind), len(kind), first=-1),
        kind=kind,
        action=section.array(f"action.{street}", np.int64, len(kind), within=(CALL, _MOST_CHIPS)),
        paid=section.array(f"paid.{street}", np.int64, len(kind), 2, within=(0, _MOST_CHIPS)),
        cents=cents,
    )
    stored = (array.tobytes() for array in (betting.parent, kind, betting.action))
    if fault := _tree_fault(street, streets, *stored):
        section.fail(fault)
    return betting


@lru_cache(_TREES_REMEMBERED)
def _tree_fault(street: int, streets: int, parents: bytes, kinds: bytes, actions: bytes) -> str:
    """Empty if there is none."""
    tree = PublicTree(np.frombuffer(parents, np.int32), np.frombuffer(kinds, np.int16))
    action = np.frombuffer(actions, np.int64)
    if not (tree.kind > FOLDED).any():
        return f"every line of street {street} ends in a fold"
    path: list[int] = []
    for node, parent in enumerate(tree.parent.tolist()):
        while path and path[-1] != parent:
            path.pop()
        if parent >= 0 and not path:
            return f"parent.{street} is not in preorder"
        path.append(node)
    for node, children in enumerate(tree.children):
        if not (
            tree.is_sound(node, street == streets - 1)
            and (tree.kind[node] == FOLDED) == (action[node] == FOLD)
            and (tree.parent[node] < 0) == (action[node] == ENTER)
            and len(set(action[children].tolist())) == len(children)
        ):
            return f"node {node} of street {street} is not one that hold'em has"
    return ""


def situation_section(situation: Situation) -> Section:
    arrays = {f"weights.{player}": weights for player, weights in enumerate(situation.weights)}
    arrays |= {f"lock.{number}": lock.strategy for number, lock in enumerate(situation.locks)}
    lines = [lock.line for lock in situation.locks]
    return Section("situation", arrays, {"lines": lines}, required=True)


def read_situation(section: Section, program: SpotProgram) -> Situation:
    hands = enumerate(map(len, program.hands))
    oop, ip = (section.numbers(f"weights.{p}", count, within=(0, 1e308)) for p, count in hands)
    locks = tuple(
        Lock(line, section.numbers(f"lock.{number}", None, None, within=(FORBIDDEN, 1)))
        for number, line in enumerate(section.value("lines", tuple[str, ...]))
    )
    situation = Situation((oop, ip), locks)
    try:
        check_situation(program, situation)
    except CfrcError as error:
        raise PackError(f"section 'situation': {error}") from None
    return situation
