"""Pass 1: refuse a game that is ill formed, forgetful, or general without `general`."""

from collections.abc import Callable
from dataclasses import replace
from typing import NoReturn

import numpy as np

from cfrc_formats import CHANCE, LEAF, GameError, GameSpec, Limits
from cfrc_formats.base import Array, Float64, Int16, Int32, Int64, Record, offsets
from cfrc_formats.base.game import KEYS
from cfrc_formats.base.limits import OPT_IN, check_players
from cfrc_formats.tree.leaves import MOST_PAYOFF
from cfrc_runtime.devices.cpu.jit import jit

CHANCE_TOLERANCE = 1e-4
SUM_TOLERANCE = 1e-9  # of the largest absolute payoff


class Shape(Record):
    depth: Int32  # [nodes]
    position: Int32  # [nodes] which of its parent's actions leads to it
    children: Int32  # [nodes] how many
    first_node: Int32  # [infosets] -> its first node in preorder
    text: Int32  # [action labels] -> the first label with the same text


class ValidGame(Record):
    spec: GameSpec
    shape: Shape
    last_move: Int32  # [players, nodes] -> the node just after that player's last action, or 0
    constant_sum: float | None  # of two players


def validate(game: GameSpec, limits: Limits, general: bool = False) -> ValidGame:
    """The result has the game with its arrays in their proper types and its chance rescaled."""
    limits.check_nodes(len(game.parent), "has")
    limits.check_label_bytes(len(game.infoset_labels.text) + len(game.action_labels.text))
    game = _with_checked_arrays(game)
    shape = _find_shape(game)
    limits.check_depth(int(shape.depth.max()))
    decisions = np.flatnonzero(game.actor >= 0)
    first = shape.first_node[game.infoset[decisions]]  # [decisions] -> its infoset's first node
    _check_infosets(game, shape, decisions, first)
    if not (bounded := np.abs(game.payoffs) <= MOST_PAYOFF).all():
        node = np.flatnonzero(game.actor == LEAF)[bounded.all(axis=1).argmin()]
        leaf = _describe_node(game, node)
        raise GameError(f"{leaf} has a payoff that is not a number within {MOST_PAYOFF:g}")
    game = replace(game, probability=_rescaled_chance(game))
    check_players(len(game.players), general)

    def describe(leaf: int) -> str:
        return _describe_node(game, np.flatnonzero(game.actor == LEAF)[leaf])

    total = constant_sum(game.payoffs.T, general, describe)
    last_move = _last_moves(game.parent, game.actor, len(game.players))
    _check_recall(game, shape, last_move, decisions, first)
    return ValidGame(game, shape, last_move, total)


def _with_checked_arrays(game: GameSpec) -> GameSpec:
    nodes, infosets, labels = len(game.parent), len(game.infoset_labels), len(game.action_labels)
    if nodes == 0:
        raise GameError("the game has no nodes")
    arrays: dict[str, Array] = {}
    for name, dtype, low, end in (
        ("parent", np.int32, -1, nodes),
        ("actor", np.int16, LEAF, len(game.players)),
        ("infoset", np.int32, -1, infosets),
        ("action", np.int32, -1, labels),
    ):
        array = np.asarray(getattr(game, name))
        if array.shape != (nodes,) or array.dtype.kind not in "iu":
            raise GameError(f"{name} must hold one integer for each of the {nodes:,} nodes")
        if not low <= array.min() <= array.max() < end:
            at = ((array < low) | (array >= end)).argmax()
            raise GameError(f"{name}[{at}] is {array[at]}, outside {low}..{end - 1}")
        arrays[name] = np.require(array, dtype, ["C", "W"])
    leaves = int(np.count_nonzero(arrays["actor"] == LEAF))
    for name, number, shape, is_optional in (
        ("probability", np.float64, (nodes,), False),
        ("payoffs", np.float64, (leaves, len(game.players)), False),
        ("infoset_numbers", np.int64, (infosets,), False),
        ("action_ids", np.int64, (labels,), True),
        ("lines", np.int32, (nodes,), True),
    ):
        if is_optional and getattr(game, name) is None:
            continue
        try:
            arrays[name] = np.asarray(getattr(game, name), number)
        except (TypeError, ValueError, OverflowError):
            raise GameError(f"{name} must be an array of {number.__name__} numbers") from None
        if arrays[name].shape != shape:
            raise GameError(f"{name} has shape {arrays[name].shape}, not {shape}")
    if (arrays["action"][1:] < 0).any():
        raise GameError(f"node {arrays['action'][1:].argmin() + 1} has no action label")
    if (stray := (arrays["infoset"] >= 0) != (arrays["actor"] >= 0)).any():
        raise GameError(
            f"node {stray.argmax()} must have an infoset if a player moves there, else -1"
        )
    return replace(game, **arrays)  # type: ignore[arg-type]


def _find_shape(game: GameSpec) -> Shape:
    depth, position, children = np.zeros((3, len(game.parent)), np.int32)
    if (stray := _measure(game.parent, depth, position, children)) >= 0:
        raise GameError(f"node {stray} is out of depth-first order, or has no proper parent")
    for node in np.flatnonzero((children == 0) != (game.actor == LEAF))[:1]:
        problem = "is a leaf, yet has children" if children[node] else "has no actions"
        raise GameError(f"{_describe_node(game, node)} {problem}")
    nodes = len(game.parent)
    first_node = np.full(len(game.infoset_labels) + 1, nodes, np.int32)  # the last is for -1
    np.minimum.at(first_node, game.infoset, np.arange(nodes, dtype=np.int32))
    for infoset in np.flatnonzero(first_node[:-1] == nodes)[:1]:
        raise GameError(f"infoset {infoset} has no node")
    seen: dict[str, int] = {}
    text = [seen.setdefault(label, at) for at, label in enumerate(game.action_labels)]
    return Shape(depth, position, children, first_node[:-1], np.array(text, np.int32))


@jit
def _measure(parent: Int32, depth: Int32, position: Int32, children: Int32) -> int:
    """Fill the last three. Returns the first node that breaks preorder, or -1."""
    if parent[0] != -1:
        return 0
    for node in range(1, len(parent)):
        above = node - 1
        while above > parent[node]:
            above = parent[above]
        if above != parent[node] or above < 0:
            return node
        depth[node], position[node] = depth[above] + 1, children[above]
        children[above] += 1
    return -1


def _check_infosets(game: GameSpec, shape: Shape, decisions: Int64, first: Int32) -> None:
    def offer(node: int) -> str:
        labels = [game.action_labels[action] for action in game.action[game.parent == node][:12]]
        return f"{game.players[game.actor[node]]!r} has {labels!r:.200}"

    def conflict(node: int, what: str) -> NoReturn:
        peer = int(shape.first_node[game.infoset[node]])
        raise GameError(
            f"{_describe_node(game, node)} has {what} than {_describe_node(game, peer)}, "
            f"though both are in {_describe_infoset(game, peer)}: "
            f"at the one {offer(node)}, and at the other {offer(peer)}"
        )

    for what, values in (("another player", game.actor), ("other actions", shape.children)):
        for node in decisions[values[decisions] != values[first]][:1]:
            conflict(node, what)
    start = offsets(shape.children[shape.first_node])
    node = _first_relabelled(
        game.parent, game.infoset, game.action, shape.text, shape.position, start
    )
    if node >= 0:
        conflict(node, "other actions")
    numbered = np.column_stack([game.actor[shape.first_node], game.infoset_numbers])
    numbered = numbered[np.lexsort(numbered.T)]
    if (repeated := (numbered[1:] == numbered[:-1]).all(axis=1)).any():
        player, number = numbered[repeated.argmax()]
        raise GameError(f"player {player} has two infosets numbered {number}")


@jit
def _first_relabelled(
    parent: Int32, infoset: Int32, action: Int32, text: Int32, position: Int32, start: Int64
) -> int:
    """The first decision that labels an action differently from its infoset, or -1."""
    label = np.full(start[-1], -1, np.int32)
    for child in range(1, len(parent)):
        if infoset[parent[child]] >= 0:
            slot = start[infoset[parent[child]]] + position[child]
            if label[slot] >= 0 and label[slot] != text[action[child]]:
                return int(parent[child])
            label[slot] = text[action[child]]
    return -1


def _rescaled_chance(game: GameSpec) -> Float64:
    edges = np.flatnonzero(game.actor[game.parent[1:]] == CHANCE) + 1
    node, given = game.parent[edges], game.probability[edges]
    if (faulty := ~(given >= 0)).any():
        at = faulty.argmax()
        raise GameError(f"{_describe_node(game, node[at])} has the probability {given[at]}")
    total = np.bincount(node, given)[node]
    if (faulty := np.abs(total - 1) > CHANCE_TOLERANCE * (1 + 1e-9)).any():
        at = faulty.argmax()
        raise GameError(
            f"the probabilities at {_describe_node(game, node[at])} sum to {total[at]:.9g}, not 1"
        )
    probability = np.ones(len(game.parent))
    probability[edges] = given / total
    return probability


def constant_sum(payoffs: Float64, general: bool, describe: Callable[[int], str]) -> float | None:
    """Of [players, leaves] payoffs. Only two players' can be made use of."""
    if len(payoffs) != 2:
        return None
    sums = payoffs[0] + payoffs[1]
    tolerance = SUM_TOLERANCE * max(payoffs.max(), -payoffs.min())
    if not (differs := np.abs(sums - sums[0]) > tolerance).any():
        return 0.0 if abs(sums[0]) <= tolerance else float(sums[0])
    if general:
        return None
    leaf = int(differs.argmax())
    raise GameError(
        f"the game is not constant-sum: the payoffs add up to {sums[0]:.12g} at {describe(0)}, "
        f"and to {sums[leaf]:.12g} at {describe(leaf)}; {OPT_IN}",
        "general-sum",
    )


@jit
def _last_moves(parent: Int32, actor: Int16, players: int) -> Int32:
    last = np.zeros((players, len(parent)), np.int32)
    for node in range(1, len(parent)):
        for player in range(players):
            above = parent[node]
            last[player, node] = node if actor[above] == player else last[player, above]
    return last


def _check_recall(
    game: GameSpec, shape: Shape, last_move: Int32, nodes: Int64, first: Int32
) -> None:
    """All nodes of an infoset must follow the same action of the same infoset of their player."""
    move, first_move = (last_move[game.actor[nodes], at] for at in (nodes, first))
    # The root's parent, -1, indexes the last node: a leaf, whose infoset of -1 matches no other.
    forgets = game.infoset[game.parent[move]] != game.infoset[game.parent[first_move]]
    forgets |= shape.position[move] != shape.position[first_move]
    if forgets.any():
        at = forgets.argmax()
        fault, remedy = "the game has imperfect recall", ""
        if game.keyed_by:
            fault = f"keyed by OpenSpiel's {game.keyed_by}, the game has imperfect recall"
            others = " or ".join(f"--keys {keys}" for keys in KEYS if keys != game.keyed_by)
            remedy = f". It may be the keys that forget, and not the players: try {others}"
        raise GameError(
            f"{fault}: {_describe_infoset(game, nodes[at])} holds "
            f"{_describe_node(game, first[at])} and {_describe_node(game, nodes[at])}, "
            f"which follow different moves of that player{remedy}",
            "imperfect-recall",
        )


def _describe_node(game: GameSpec, node: int) -> str:
    if game.lines is not None:
        return f"the node on line {game.lines[node]}"
    path = [f"{label!r:.40}" for label in game.path(node)]
    shown = path if len(path) <= 16 else [*path[:8], f"({len(path) - 16} more)", *path[-8:]]
    return f"the node after {', '.join(shown)}" if path else "the root"


def _describe_infoset(game: GameSpec, node: int) -> str:
    infoset, actor = game.infoset[node], game.actor[node]
    label = game.infoset_labels[infoset]
    name = f"{label!r:.200}" if label.strip() else f"#{game.infoset_numbers[infoset]}"
    return f"infoset {name} of {game.players[actor].strip() or f'player {actor}'!r}"
