"""The first half of validation: the arrays describe one tree, with consistent infosets."""

from dataclasses import dataclass, replace
from typing import NoReturn

import numpy as np
from numpy.typing import ArrayLike

from cfrc_formats.arrays import Array, Bool, Float64, Int32, Int64, offsets
from cfrc_formats.errors import GameError, GameFault
from cfrc_formats.game import CHANCE, LEAF, GameSpec
from cfrc_formats.strings import Strings
from cfrc_formats.tree.leaves import MOST_PAYOFF
from cfrc_runtime.devices.cpu.jit import jit

CHANCE_TOLERANCE = 1e-4


@dataclass(frozen=True, eq=False)
class Shape:
    depth: Int32  # [nodes]
    position: Int32  # [nodes] which of its parent's actions leads to it
    children: Int32  # [nodes] how many
    first_node: Int32  # [infosets] -> its first node in preorder
    text: Int32  # [action labels] -> the first label with the same text


def check_well_formed(game: GameSpec) -> tuple[GameSpec, Shape]:
    """The game with its arrays in their proper types and its chance rescaled, and its shape."""
    game = _with_checked_arrays(game)
    depth, position, children, stray = _measure(game.parent)
    if stray >= 0:
        raise GameError(f"node {stray} is out of depth-first order, or has no proper parent")
    refuse_first(game, (children == 0) & (game.actor != LEAF), "has no actions")
    refuse_first(game, (children > 0) & (game.actor == LEAF), "is a leaf, yet has children")
    first_node = _first_nodes(game.infoset, len(game.infoset_labels))
    if (first_node < 0).any():
        raise GameError(f"infoset {first_node.argmin()} has no node")
    shape = Shape(depth, position, children, first_node, _first_equal(game.action_labels))
    _check_infosets(game, shape)
    if not (np.abs(game.payoffs) <= MOST_PAYOFF).all():
        faulty = game.actor == LEAF
        faulty[faulty] = ~(np.abs(game.payoffs) <= MOST_PAYOFF).all(axis=1)
        refuse_first(game, faulty, f"has a payoff that is not a number within {MOST_PAYOFF:g}")
    return replace(game, probability=_rescaled_chance(game)), shape


def describe_node(game: GameSpec, node: int) -> str:
    if game.lines is not None:
        return f"the node on line {game.lines[node]}"
    path = [f"{label!r:.40}" for label in game.path(node)]
    shown = path if len(path) <= 16 else [*path[:8], f"({len(path) - 16} more)", *path[-8:]]
    return f"the node after {', '.join(shown)}" if path else "the root"


def describe_infoset(game: GameSpec, node: int) -> str:
    infoset, actor = game.infoset[node], game.actor[node]
    label = game.infoset_labels[infoset]
    name = f"{label!r:.200}" if label.strip() else f"#{game.infoset_numbers[infoset]}"
    return f"infoset {name} of {game.players[actor].strip() or f'player {actor}'!r}"


def refuse(problem: str, kind: GameFault = "malformed") -> NoReturn:
    raise GameError(problem, kind)


def refuse_first(game: GameSpec, faulty: Bool, problem: str) -> None:
    if faulty.any():
        refuse(f"{describe_node(game, int(faulty.argmax()))} {problem}")


def _with_checked_arrays(game: GameSpec) -> GameSpec:
    nodes, infosets = len(game.parent), len(game.infoset_labels)
    if nodes == 0:
        refuse("the game has no nodes")
    arrays = {}
    for name, dtype, low, end in (
        ("parent", np.int32, -1, nodes),
        ("actor", np.int16, LEAF, len(game.players)),
        ("infoset", np.int32, -1, infosets),
        ("action", np.int32, -1, len(game.action_labels)),
    ):
        array = np.asarray(getattr(game, name))
        if array.shape != (nodes,) or array.dtype.kind not in "iu":
            refuse(f"{name} must hold one integer for each of the {nodes:,} nodes")
        if not low <= array.min() <= array.max() < end:
            at = ((array < low) | (array >= end)).argmax()
            refuse(f"{name}[{at}] is {array[at]}, outside {low}..{end - 1}")
        arrays[name] = np.require(array, dtype, ["C", "W"])
    leaves = int(np.count_nonzero(arrays["actor"] == LEAF))
    for name, number, shape in (
        ("probability", np.float64, (nodes,)),
        ("payoffs", np.float64, (leaves, len(game.players))),
        ("infoset_numbers", np.int64, (infosets,)),
        ("action_ids", np.int64, (len(game.action_labels),)),
    ):
        if getattr(game, name) is not None or name != "action_ids":
            arrays[name] = _as_array(name, getattr(game, name), number, shape)
    if game.lines is not None:
        arrays["lines"] = _as_array("lines", game.lines, np.int32, (nodes,))
    if (arrays["action"][1:] < 0).any():
        refuse(f"node {arrays['action'][1:].argmin() + 1} has no action label")
    if (stray := (arrays["infoset"] >= 0) != (arrays["actor"] >= 0)).any():
        refuse(f"node {stray.argmax()} must have an infoset if a player moves there, else -1")
    return replace(game, **arrays)  # type: ignore[arg-type]


def _as_array(name: str, values: ArrayLike, number: type, shape: tuple[int, ...]) -> Array:
    try:
        array: Array = np.asarray(values, number)
    except (TypeError, ValueError, OverflowError):
        refuse(f"{name} must be an array of {np.dtype(number).name} numbers")
    if array.shape != shape:
        refuse(f"{name} has shape {array.shape}, not {shape}")
    return array


@jit
def _measure(parent: Int32) -> tuple[Int32, Int32, Int32, int]:
    """Depths, positions and child counts, and the first node that breaks preorder, or -1."""
    depth, position = np.zeros(len(parent), np.int32), np.zeros(len(parent), np.int32)
    children = np.zeros(len(parent), np.int32)
    if parent[0] != -1:
        return depth, position, children, 0
    for node in range(1, len(parent)):
        above = node - 1
        while above > parent[node]:
            above = parent[above]
        if above != parent[node] or above < 0:
            return depth, position, children, node
        depth[node], position[node] = depth[above] + 1, children[above]
        children[above] += 1
    return depth, position, children, -1


@jit
def _first_nodes(infoset: Int32, infosets: int) -> Int32:
    first = np.full(infosets, -1, np.int32)
    for node in range(len(infoset) - 1, -1, -1):
        if infoset[node] >= 0:
            first[infoset[node]] = node
    return first


def _first_equal(labels: Strings) -> Int32:
    seen: dict[str, int] = {}
    return np.array([seen.setdefault(label, at) for at, label in enumerate(labels)], np.int32)


def _check_infosets(game: GameSpec, shape: Shape) -> None:
    def conflict(node: int, what: str) -> NoReturn:
        first = int(shape.first_node[game.infoset[node]])
        refuse(
            f"{describe_node(game, node)} has {what} than {describe_node(game, first)}, "
            f"though both are in {describe_infoset(game, first)}"
        )

    nodes = np.flatnonzero(game.actor >= 0)
    first = shape.first_node[game.infoset[nodes]]
    for what, values in (("another player", game.actor), ("other actions", shape.children)):
        if (differs := values[nodes] != values[first]).any():
            conflict(int(nodes[differs.argmax()]), what)
    start = offsets(shape.children[shape.first_node])
    node = _first_relabelled(
        game.parent, game.infoset, game.action, shape.text, shape.position, start
    )
    if node >= 0:
        conflict(node, "other actions")
    numbered = np.column_stack([game.actor[shape.first_node], game.infoset_numbers])
    numbered = numbered[np.lexsort(numbered.T)]
    if (repeated := (numbered[1:] == numbered[:-1]).all(axis=1)).any():
        refuse("player {} has two infosets numbered {}".format(*numbered[repeated.argmax()]))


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
        refuse(f"{describe_node(game, node[at])} has the probability {given[at]}")
    total = np.bincount(node, given)[node]
    if (faulty := np.abs(total - 1) > CHANCE_TOLERANCE * (1 + 1e-9)).any():
        at = faulty.argmax()
        refuse(
            f"the probabilities at {describe_node(game, node[at])} sum to {total[at]:.9g}, not 1"
        )
    probability = np.ones(len(game.parent))
    probability[edges] = given / total
    return probability
