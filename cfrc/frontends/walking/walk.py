"""Walk a game's states depth first and record them as a `GameSpec`."""

import logging
import math
import time
from array import array
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import repeat
from typing import Generic, NamedTuple

import numpy as np

from cfrc.frontends.walking import moves
from cfrc.frontends.walking.moves import ActionT, Fault, Rules, StateT, Trail, shorten
from cfrc.frontends.walking.probes import GrowthWatch, Prober
from cfrc_formats.base import CHANCE, LEAF, GameError, GameSpec, Limits, Progress, Strings

_TASK = "walking the game"
_NODES_PER_STRETCH = 2**12
_FIRST_PROBE_VISITS = 5_000
# Probing goes on beside the walk, since a game just over the limit takes many probes to convict.
_NODES_PER_PROBE_VISIT = 32
_SECONDS_TIMED = 0.5  # before the walk's pace is trusted
_LONG_SECONDS = 10

# A node's edges still to come: how many more follow each, and its action, label and probability.
_Edges = Iterator[tuple[int, ActionT, int, float]]


def walk(
    rules: Rules[StateT, ActionT], root: StateT, title: str, limits: Limits, progress: Progress
) -> GameSpec:
    prober = Prober(rules, root, limits)
    prober.spend(_FIRST_PROBE_VISITS)
    walker = _Walker(rules, limits)
    started, announced = time.monotonic(), False
    for nodes in walker.stretches(root):
        limits.check_nodes(nodes)
        total, spent = int(prober.estimate()), time.monotonic() - started
        seconds = spent * total / nodes
        if not announced and spent > _SECONDS_TIMED and seconds - spent > _LONG_SECONDS:
            announced = True
            span = f"{seconds:.0f} seconds" if seconds < 120 else f"{seconds / 60:,.0f} minutes"
            logging.getLogger("cfrc").info(
                f"Going by random probes the game has about {total:,} nodes, "
                f"and walking it will take about {span}."
            )
        progress(_TASK, nodes, total if total >= nodes else None)
        prober.spend(_FIRST_PROBE_VISITS + nodes // _NODES_PER_PROBE_VISIT)
    spec = walker.spec(title)
    progress(_TASK, len(spec.parent), len(spec.parent))
    return spec


class _Menu(NamedTuple):
    """A list of actions, shared by all the infosets that offer it."""

    identity: tuple[Hashable, ...]
    labels: tuple[int, ...]  # [actions] -> action label


class _Walker(Generic[StateT, ActionT]):
    def __init__(self, rules: Rules[StateT, ActionT], limits: Limits) -> None:
        self._rules = rules
        self._limits = limits
        # These grow into the fields of GameSpec that have the same names.
        self._parent = array("i")
        self._actor = array("h")
        self._infoset = array("i")
        self._action = array("i")
        self._probability = array("d")
        self._payoffs = array("d")
        self._players = 0  # known from the first leaf on

        self._infoset_of: dict[int, dict[str, int]] = {}  # by player, then label
        self._infoset_labels: list[str] = []  # [infosets]
        self._infoset_numbers = array("q")  # [infosets]
        self._infoset_menu: list[_Menu] = []  # [infosets]
        self._menus: dict[_Menu, _Menu] = {}
        self._action_label_of: dict[tuple[str, int | None], int] = {}
        self._label_bytes = 0

    def stretches(self, root: StateT) -> Iterator[int]:
        """Record every node, pausing now and then and at the end to yield how many there are."""
        actor_of, child_of = self._rules.actor, self._rules.child
        add_parent, add_actor = self._parent.append, self._actor.append
        add_action, add_probability = self._action.append, self._probability.append
        growth = GrowthWatch(self._rules, self._limits)
        # The nodes with edges to come, each with the depth that those lead to.
        stack: list[tuple[int, int, StateT, Trail[ActionT], _Edges[ActionT]]] = []
        trail: Trail[ActionT] = None
        state, node, depth, parent, label, probability = root, 0, 0, -1, -1, 1.0
        try:
            while True:
                actor = actor_of(state)
                add_parent(parent)
                add_actor(actor)
                add_action(label)
                add_probability(probability)
                if actor == LEAF:
                    self._leaf(state)
                else:
                    stack.append((node, depth + 1, state, trail, self._fork(node, state, actor)))
                    if depth >= self._limits.max_depth:
                        self._limits.check_depth(depth + 1)
                node += 1
                if not stack or node % _NODES_PER_STRETCH == 0:
                    yield node
                if not stack:
                    return

                parent, depth, state, trail, edges = stack[-1]
                more, action, label, probability = next(edges)
                if not more:  # a state often holds its history, so a stack of them is big
                    stack.pop()
                if depth > growth.depth:
                    growth.check(state, action)
                state, trail = child_of(state, action), (trail, action)
        except moves.GAME_FAILURES as error:
            raise moves.refusal(self._rules, error, state, trail) from error

    def spec(self, title: str) -> GameSpec:
        texts = [text for text, _ in self._action_label_of]
        ids = [number for _, number in self._action_label_of if number is not None]
        spec = GameSpec(
            parent=np.frombuffer(self._parent, np.int32),
            actor=np.frombuffer(self._actor, np.int16),
            infoset=np.frombuffer(self._infoset, np.int32),
            action=np.frombuffer(self._action, np.int32),
            probability=np.frombuffer(self._probability, np.float64),
            payoffs=np.frombuffer(self._payoffs, np.float64).reshape(-1, self._players),
            infoset_labels=Strings.of(self._infoset_labels),
            infoset_numbers=np.frombuffer(self._infoset_numbers, np.int64),
            action_labels=Strings.of(texts),
            action_ids=np.array(ids, np.int64) if ids else None,
            title=title,
            players=tuple(f"Player {player}" for player in range(self._players)),
        )
        node = int(spec.actor.argmax())
        if spec.actor[node] >= self._players:
            raise GameError(
                f"player {spec.actor[node]} moves {self._locate(node)}, but leaves pay "
                f"only {self._players} (players count from 0)"
            )
        return spec

    def _leaf(self, state: StateT) -> None:
        payoffs = self._rules.payoffs(state)
        if len(payoffs) != self._players or not payoffs:
            if self._players or not payoffs:
                raise Fault(
                    f"a leaf has {len(payoffs)} payoffs, not one for each of "
                    f"{self._players or 2} players"
                )
            self._players = len(payoffs)
        if not all(map(math.isfinite, payoffs)):
            raise Fault(f"the payoffs {list(payoffs)} are not all finite")
        self._infoset.append(-1)
        self._payoffs.extend(payoffs)

    def _fork(self, node: int, state: StateT, actor: int) -> _Edges[ActionT]:
        probabilities: Iterable[float]
        if actor == CHANCE:
            actions, probabilities = self._rules.outcomes(state)
            self._check_width(node, actions)
            for probability in probabilities:
                if not 0 <= probability < math.inf:
                    raise Fault(f"chance has a probability of {probability}")
            infoset, labels = -1, self._label_actions(state, actions)
        else:
            actions = self._rules.actions(state)
            self._check_width(node, actions)
            infoset = self._find_infoset(state, actor, actions)
            labels, probabilities = self._infoset_menu[infoset].labels, repeat(1.0)
        self._infoset.append(infoset)
        more = range(len(actions) - 1, -1, -1)
        return zip(more, actions, labels, probabilities, strict=False)

    def _check_width(self, node: int, actions: Sequence[ActionT]) -> None:
        if not len(actions):
            raise Fault("a state that is not a leaf has no actions")
        if len(actions) > _NODES_PER_STRETCH:
            self._limits.check_nodes(node + len(actions))

    def _find_infoset(self, state: StateT, player: int, actions: Sequence[ActionT]) -> int:
        label = self._rules.infoset(state)
        identity = self._rules.identify(actions)
        known = self._infoset_of.setdefault(player, {})
        infoset = known.get(label)
        if infoset is None:
            self._count_label(label)
            infoset = known[label] = len(self._infoset_labels)
            menu = _Menu(identity, self._label_actions(state, actions))
            self._infoset_labels.append(label)
            self._infoset_numbers.append(len(known) - 1)
            self._infoset_menu.append(self._menus.setdefault(menu, menu))
        elif identity != (first := self._infoset_menu[infoset].identity):
            raise Fault(
                f"player {player}'s infoset {shorten(label)!r} has the actions "
                f"{shorten(str(list(first)))} {self._locate(self._infoset.index(infoset))}, "
                f"but {shorten(str(list(identity)))}"
            )
        return infoset

    def _label_actions(self, state: StateT, actions: Sequence[ActionT]) -> tuple[int, ...]:
        known = self._action_label_of
        labels = []
        for action in actions:
            label = self._rules.label(state, action)
            if label not in known:
                self._count_label(label[0])
                known[label] = len(known)
            labels.append(known[label])
        return tuple(labels)

    def _count_label(self, label: str) -> None:
        self._label_bytes += len(label.encode(errors="backslashreplace"))
        self._limits.check_label_bytes(self._label_bytes)

    def _locate(self, node: int) -> str:
        texts = [text for text, _ in self._action_label_of]
        return moves.describe_node(node, np.array(self._parent), np.array(self._action), texts)
