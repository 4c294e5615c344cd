"""Write a spot out as an explicit tree: a chance root, then the public tree once for each deal."""

from collections import defaultdict

import numpy as np

from cfrc.frontends.poker.labels import infoset_block, join_blocks, name_actions, sum_along_lines
from cfrc.frontends.poker.layout import count_nodes, lay_out
from cfrc.frontends.poker.prune import prune
from cfrc_formats.base.arrays import Array, Bool, Bytes, Float64, Int16, Int32, Record
from cfrc_formats.base.errors import ArgumentError
from cfrc_formats.base.game import CHANCE, LEAF, GameSpec
from cfrc_formats.base.limits import Limits
from cfrc_formats.base.reporting import Progress, no_progress
from cfrc_formats.base.strings import Strings
from cfrc_formats.poker.cards import COMBO_BITS, COMBO_CARDS, DECK, board_name, compatible
from cfrc_formats.poker.lines import Place, find_place
from cfrc_formats.poker.program import FORBIDDEN, PLAYERS, Lock, Situation, SpotProgram
from cfrc_formats.poker.streets import ENTER
from cfrc_formats.public.program import DEAL, FOLDED, SHOWDOWN

# [boards, hands] of each player: whether some deal has the hand together with the board.
_Held = tuple[Bool, Bool]
_Locks = list[tuple[Place, Lock]]


class _Forest(Record):
    """The trees of all the deals, which have one shape."""

    program: SpotProgram
    hands: tuple[Array, Array]  # [deals] -> hand, of each player
    positions: list[Int32]  # [streets][betting nodes, runouts] -> node of a deal's tree
    boards: list[Int16]  # [streets][deals, runouts] -> board
    size: int  # the nodes of one deal's tree

    @property
    def deals(self) -> int:
        return len(self.hands[0])

    def repeated(self, tree: Array, root: float) -> tuple[Array, Array]:
        """A new [nodes] array from one deal's [size], and the [deals, size] view below its root."""
        nodes = np.empty(1 + self.deals * self.size, tree.dtype)
        nodes[0] = root
        by_deal = nodes[1:].reshape(self.deals, self.size)
        by_deal[:] = tree
        return nodes, by_deal


def expand(
    program: SpotProgram,
    situation: Situation,
    limits: Limits = Limits(),
    progress: Progress = no_progress,
) -> GameSpec:
    """Deals run through IP's hands within OOP's; a hand of weight 0 keeps its deals."""
    if not program.board:
        raise ArgumentError("only a spot with a board can be expanded, and not a whole game")
    if len(program.symmetries) > 1:
        raise ArgumentError("only a spot lowered without suit isomorphism can be expanded")
    pairs = compatible(*program.hands)
    size = count_nodes(program)
    limits.check_nodes(1 + int(pairs.sum()) * size, "expands to")
    held = [_held(program, pairs, street) for street in range(len(program.betting))]
    _check_lines(program, held, int(pairs.sum()), limits)

    progress("expanding deals", 0, 3)
    oop, ip = np.nonzero(pairs)
    forest = _Forest(program, (oop, ip), lay_out(program), _run_out(program, oop, ip), size)
    parent, actor, probability = _shape(forest, situation)
    action, action_labels = _actions(forest)
    progress("expanding deals", 1, 3)
    payoffs = _payoffs(forest, actor[1 : 1 + size] == LEAF)
    progress("expanding deals", 2, 3)
    locks = [(find_place(program, lock.line), lock) for lock in situation.locks]
    infoset, infoset_labels = _infosets(forest, held, locks)
    forbidden = _apply_locks(forest, locks, actor, probability)
    progress("expanding deals", 3, 3)
    game = GameSpec(
        parent=parent,
        actor=actor,
        infoset=infoset,
        action=action,
        probability=probability,
        payoffs=payoffs,
        infoset_labels=infoset_labels,
        infoset_numbers=np.arange(len(infoset_labels)),
        action_labels=action_labels,
        title=f"Hold'em on {board_name(program.board)}",
        players=PLAYERS,
    )
    return prune(game, forbidden) if len(forbidden) else game


def _held(program: SpotProgram, pairs: Bool, street: int) -> _Held:
    boards = (1 << program.boards[street].cards.astype(np.int64)).sum(axis=1)
    oop, ip = ((boards[:, None] & COMBO_BITS[hands]) == 0 for hands in program.hands)
    return oop & (ip @ pairs.T), ip & (oop @ pairs)


def _check_lines(program: SpotProgram, held: list[_Held], deals: int, limits: Limits) -> None:
    limits.check_depth(1 + max(map(max, sum_along_lines(program, lambda word: 1, 0))))
    name = len("AhKd")
    label_bytes = deals * (2 * name + 1)
    for street, lengths in enumerate(sum_along_lines(program, len, name)):
        for player in (0, 1):
            per_hand = int(np.sum(lengths, where=program.betting[street].kind == player))
            label_bytes += per_hand * int(held[street][player].sum())
    limits.check_label_bytes(label_bytes)


def _run_out(program: SpotProgram, oop: Array, ip: Array) -> list[Int16]:
    """[streets][deals, runouts] -> board."""
    streets = [np.zeros((len(oop), 1), np.int16)]
    hole_cards = np.hstack([COMBO_CARDS[program.hands[0][oop]], COMBO_CARDS[program.hands[1][ip]]])
    for boards in program.boards[:-1]:
        following = boards.child.astype(np.int16)[streets[-1]]  # [deals, runouts, 52] -> board
        np.put_along_axis(following, hole_cards[:, None, :], -1, axis=2)
        streets.append(following[following >= 0].reshape(len(oop), -1))
    return streets


def _shape(forest: _Forest, situation: Situation) -> tuple[Int32, Int16, Float64]:
    """[nodes] the parent, the actor, and the probability of the edge from the parent."""
    program, size = forest.program, forest.size
    parent, actor, chance = np.zeros(size, np.int32), np.zeros(size, np.int16), np.ones(size)
    for street, betting in enumerate(program.betting):
        position, inner, kind = forest.positions[street], betting.parent >= 0, betting.kind[:, None]
        parent[position[inner]] = position[betting.parent[inner]]
        actor[position] = np.select([kind == DEAL, kind >= FOLDED], [CHANCE, LEAF], kind)
        if len(betting.exits):
            dealt = forest.positions[street + 1][program.betting[street + 1].roots]
            cards = program.unseen_cards(street)
            parent[dealt] = position[betting.exits].repeat(cards, axis=1)
            chance[dealt] = 1 / cards
    parents, by_deal = forest.repeated(parent, -1)
    by_deal += np.arange(1, len(parents), size, dtype=np.int32)[:, None]
    by_deal[:, 0] = 0
    oop, ip = (weights / weights.max() for weights in situation.weights)
    joint = oop[forest.hands[0]] * ip[forest.hands[1]]
    probability, by_deal = forest.repeated(chance, 1)
    by_deal[:, 0] = joint / joint.sum()
    return parents, forest.repeated(actor, CHANCE)[0], probability


def _actions(forest: _Forest) -> tuple[Int32, Strings]:
    """Numbered as `name_actions` lists them."""
    program, local = forest.program, np.zeros(forest.size, np.int32)
    moves = np.setdiff1d(np.concatenate([betting.action for betting in program.betting]), ENTER)
    for betting, position in zip(program.betting, forest.positions, strict=True):
        local[position] = DECK + np.searchsorted(moves, betting.action)[:, None]
    action, by_deal = forest.repeated(local, -1)
    by_deal[:, 0] = DECK + len(moves) + np.arange(forest.deals)
    for street in range(1, len(program.betting)):
        dealt = forest.positions[street][program.betting[street].roots]
        by_deal[:, dealt] = program.boards[street].cards[forest.boards[street], -1][:, None, :]
    oop, ip = (program.hands[player][forest.hands[player]] for player in (0, 1))
    return action, name_actions(moves, oop, ip, program.stakes.cents)


def _payoffs(forest: _Forest, is_leaf: Bool) -> Float64:
    """[leaves, 2], given which nodes of a deal's tree are leaves."""
    program = forest.program
    leaf_of = np.cumsum(is_leaf, dtype=np.int32) - 1
    oop, ip = (program.strength[p][forest.boards[-1], forest.hands[p][:, None]] for p in (0, 1))
    outcome = 1 - np.sign(oop - ip)  # [deals, runouts] -> OOP's win, tie or loss at a showdown
    payoffs = np.empty((forest.deals, leaf_of[-1] + 1, 2))
    for betting, position in zip(program.betting, forest.positions, strict=True):
        evs = betting.at_ends(program.stakes.evs)
        for node in np.flatnonzero(np.isin(betting.kind, (FOLDED, SHOWDOWN))):
            by_outcome = np.column_stack([evs[node, 0], evs[node, 1, ::-1]])  # [3, players]
            reached = outcome if betting.kind[node] == SHOWDOWN else 0
            payoffs[:, leaf_of[position[node]]] = by_outcome[reached]
    return payoffs.reshape(-1, 2)


def _infosets(forest: _Forest, held: list[_Held], locks: _Locks) -> tuple[Int32, Strings]:
    """Numbered by street, betting node, board and hand. A locked hand has none."""
    program = forest.program
    locked = defaultdict(list)  # by street and node: each board, with its [hands] mask
    for place, lock in locks:
        locked[place.street, place.node].append((place.board, lock.fixed))
    infoset, by_deal = forest.repeated(np.full(forest.size, -1, np.int32), -1)
    blocks: list[Bytes] = []
    count = 0
    for street, lines in enumerate(sum_along_lines(program, str, "")):
        kind = program.betting[street].kind
        dealt = program.boards[street].cards[:, len(program.board) :]
        for node in np.flatnonzero(kind < FOLDED).tolist():
            player = kind[node]
            free = held[street][player].copy()
            for board, fixed in locked[street, node]:
                free[board] &= ~fixed
            boards, hands = np.nonzero(free)
            number = np.full(free.shape, -1, np.int32)
            number[free] = np.arange(count, count + len(hands))
            count += len(hands)
            numbers = number[forest.boards[street], forest.hands[player][:, None]]
            by_deal[:, forest.positions[street][node]] = numbers
            blocks.append(infoset_block(program.hands[player][hands], lines[node], dealt[boards]))
    return infoset, join_blocks(blocks)


def _apply_locks(forest: _Forest, locks: _Locks, actor: Int16, probability: Float64) -> Array:
    """A fixed hand moves by chance. Gives the nodes that forbidden actions lead to."""
    forbidden = [np.zeros(0, np.intp)]
    for place, lock in locks:
        deals, runouts = np.nonzero(forest.boards[place.street] == place.board)
        hands, position = forest.hands[place.actor][deals], forest.positions[place.street]
        roots, fixed = 1 + deals * forest.size, lock.fixed[hands]
        actor[(roots + position[place.node, runouts])[fixed]] = CHANCE
        for action, child in enumerate(forest.program.betting[place.street].children[place.node]):
            nodes, shares = roots + position[child, runouts], lock.strategy[hands, action]
            probability[nodes[fixed]] = shares[fixed]
            forbidden.append(nodes[shares == FORBIDDEN])
    return np.concatenate(forbidden)
