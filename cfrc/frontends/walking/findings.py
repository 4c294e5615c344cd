"""What a walk records; how several walkers' records merge; and the `GameSpec` that they make."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import chain, compress
from typing import Any, NamedTuple

import numpy as np

from cfrc.frontends.walking.moves import describe_path
from cfrc_formats.base import (
    CHANCE,
    LEAF,
    Array,
    Float64,
    GameError,
    GameSpec,
    Int16,
    Int32,
    Int64,
    Strings,
    numbered_within,
    offsets,
    owners,
    spans,
    stable_order,
)

NO_FORK = -1


class Findings(NamedTuple):
    """A fork is an infoset or one chance node. Forks and action labels come as first used."""

    fork: Int32  # [nodes] in preorder; NO_FORK at a leaf
    payoffs: Float64  # [leaves * players]
    players: int  # 0 without a leaf
    actor: Int16  # [forks]
    width: Int32  # [forks] how many edges it has
    label: list[str]  # [forks] blank for chance
    menu: list[tuple[Hashable, ...]]  # [forks] what identifies an infoset's actions
    action: Int32  # [edges of forks] -> action label
    probability: Float64  # [edges of chance's forks]
    action_labels: list[tuple[str, int | None]]


class Piece(NamedTuple):
    """A run of the preorder, and what it added to its walker's findings."""

    number: int
    nodes: slice
    payoffs: slice
    forks: slice


def numbering() -> dict[Any, int]:
    """Looking a key up gives it the next number, unless it has one."""
    numbers: defaultdict[Any, int] = defaultdict()
    numbers.default_factory = numbers.__len__
    return numbers


def merge(shares: Sequence[tuple[Findings, Sequence[Piece]]]) -> Findings | None:
    """What one walker would have found, or None if it would have found a fault.

    Each walker took its pieces in rising order, so an infoset's first fork is its first node's.
    """
    found = [findings for findings, _ in shares]
    numbered = [(piece, at) for at, (_, own) in enumerate(shares) for piece in own]
    pieces = sorted(numbered, key=lambda pair: pair[0].number)
    # Here the forks of all the shares lie one after another.
    start = offsets(np.array([len(each.actor) for each in found]))  # [shares + 1] -> fork
    actor, width = (
        np.concatenate([getattr(f, name) for f in found]) for name in ("actor", "width")
    )
    order = np.concatenate([np.r_[piece.forks] + start[at] for piece, at in pieces])
    labels, menus, action_labels = numbering(), numbering(), numbering()
    label = _numbers([*chain(*(each.label for each in found))], labels)
    menu = _numbers([*chain(*(each.menu for each in found))], menus)
    key = np.where(actor == CHANCE, ~np.arange(len(actor)), label.astype(np.int64) << 16 | actor)
    number = np.empty(len(actor), np.int32)  # -> merged fork
    number[order], first = _by_first_use(key[order])
    kept, players = order[first], {each.players for each in found} - {0}
    if len(players) != 1 or (menu != menu[kept][number]).any():
        return None

    met = np.concatenate([_numbers(f.action_labels, action_labels)[f.action] for f in found])
    met = met[spans(offsets(width)[kept], width[kept])]
    action, first_edge = _by_first_use(met)
    chance_width = width * (actor == CHANCE)
    chances = spans(offsets(chance_width)[kept], chance_width[kept])
    forks = [np.append(own, np.int32(NO_FORK)) for own in np.split(number, start[1:-1])]
    return Findings(
        fork=np.concatenate([forks[at][found[at].fork[piece.nodes]] for piece, at in pieces]),
        payoffs=np.concatenate([found[at].payoffs[piece.payoffs] for piece, at in pieces]),
        players=players.pop(),
        actor=actor[kept],
        width=width[kept],
        label=_keys(label[kept], labels),
        menu=_keys(menu[kept], menus),
        action=action,
        probability=np.concatenate([each.probability for each in found])[chances],
        action_labels=_keys(met[first_edge], action_labels),
    )


def to_spec(found: Findings, title: str) -> GameSpec:
    is_infoset, fork = found.actor != CHANCE, found.fork
    actor = np.append(found.actor, np.int16(LEAF))[fork]
    forking = np.flatnonzero(fork != NO_FORK)
    width = found.width[fork[forking]]
    owner = owners(offsets(width))  # [edges] -> item of `forking`
    child = _children(forking, width, len(fork))
    parent, action = np.full((2, len(fork)), -1, np.int32)
    parent[child] = forking[owner]
    action[child] = found.action[spans(offsets(found.width)[fork[forking]], width)]
    probability = np.ones(len(fork))
    probability[child[(actor[forking] == CHANCE)[owner]]] = found.probability
    infoset = np.where(is_infoset, np.cumsum(is_infoset) - 1, -1)
    ids = [number for _, number in found.action_labels if number is not None]
    spec = GameSpec(
        parent=parent,
        actor=actor,
        infoset=np.append(infoset, -1).astype(np.int32)[fork],
        action=action,
        probability=probability,
        payoffs=found.payoffs.reshape(-1, found.players),
        infoset_labels=Strings.of(compress(found.label, is_infoset.tolist())),
        infoset_numbers=numbered_within(found.actor[is_infoset]),
        action_labels=Strings.of(text for text, _ in found.action_labels),
        action_ids=np.array(ids, np.int64) if ids else None,
        title=title,
        players=tuple(f"Player {player}" for player in range(found.players)),
    )
    if actor[node := int(actor.argmax())] >= found.players:
        raise GameError(
            f"player {actor[node]} moves {describe_path(spec.path(node))}, but leaves pay "
            f"only {found.players} (players count from 0)"
        )
    return spec


def _children(forking: Int64, width: Int32, nodes: int) -> Int64:
    """[edges of the forking nodes] -> node.

    In preorder, each node takes the top edge off a stack and puts its own on, the last first. So at
    each height of that stack, edges and the nodes that take them come in turn.
    """
    height = np.full(nodes, -1, np.int32)
    height[forking] += width
    np.cumsum(height, out=height)  # [nodes] of the top edge after it, which the next node takes
    child = np.empty(nodes - 1, np.int64)
    child[stable_order(-spans(-height[forking], width))] = stable_order(height[:-1]) + 1
    return child


def _numbers(keys: Sequence[Hashable], numbers: dict[Any, int]) -> Int32:
    return np.fromiter(map(numbers.__getitem__, keys), np.int32, len(keys))


def _keys(chosen: Array, numbers: dict[Any, int]) -> list[Any]:
    return list(map(list(numbers).__getitem__, chosen.tolist()))


def _by_first_use(keys: Array) -> tuple[Int32, Int64]:
    """[items] -> a number for each distinct key; and [numbers] -> the first item that has it."""
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    order, number = np.argsort(first), np.empty(len(first), np.int32)
    number[order] = np.arange(len(first))
    return number[inverse], first[order]
