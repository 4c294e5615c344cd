"""Visit a game's states depth first. Each node adds one number, from which the rest follows."""

import math
from array import array
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import reduce
from itertools import accumulate, islice
from typing import Any, Generic

import numpy as np

from cfrc.frontends.walking.findings import NO_FORK, Findings, numbering
from cfrc.frontends.walking.moves import (
    GAME_FAILURES,
    ActionT,
    Fault,
    Rules,
    StateT,
    describe_path,
    refusal,
    shorten,
)
from cfrc.frontends.walking.probes import GrowthWatch
from cfrc_formats.base import CHANCE, LEAF, Limits

_NODES_PER_REPORT = 2**12
_NO_ACTIONS = "a state that is not a leaf has no actions"
_NO_MORE: Any = object()


class Walker(Generic[StateT, ActionT]):
    """`report` gets the number of nodes now and then, and at the end. It may raise."""

    def __init__(
        self,
        rules: Rules[StateT, ActionT],
        root: StateT,
        limits: Limits,
        report: Callable[[int], None],
    ) -> None:
        self._rules, self._root, self._limits, self._report = rules, root, limits, report
        self._growth = GrowthWatch(rules, limits)
        # These grow into the fields of Findings that have the same names.
        self._fork, self._payoffs, self._players = array("i"), array("d"), 0
        self._actor, self._width = array("h"), array("i")
        self._label: list[str] = []
        self._menu: list[tuple[Hashable, ...]] = []
        self._action, self._probability = array("i"), array("d")
        self._action_labels = numbering()

        self._fork_of = defaultdict[int, dict[str, int]](dict)  # by player, then infoset label
        self._menus: dict[tuple[Hashable, ...], tuple[Hashable, ...]] = {}  # to share equal ones
        self._report_at, self._label_bytes, self._counted = _NODES_PER_REPORT, 0, (0, 0)
        self._is_pausing = False

    @property
    def counts(self) -> tuple[int, int, int]:
        """Of the nodes, payoffs and forks so far."""
        return len(self._fork), len(self._payoffs), len(self._actor)

    def record(self, path: Sequence[ActionT] = (), descends: bool = True) -> None:
        """Add the node that these actions reach and, if it `descends`, all below."""
        rules, forks, fork_of, menus = self._rules, self._fork, self._fork_of, self._menu
        actor_of, actions_of, infoset_of = rules.actor, rules.actions, rules.infoset
        child_of, payoffs_of, identify = rules.child, rules.payoffs, rules.identify
        add_fork, add_payoffs, is_finite = forks.append, self._payoffs.extend, math.isfinite
        deep = min(self._growth.depth, self._limits.max_depth) - len(path)
        players, report_at = self._players or None, self._report_at
        root, advance = self._root, rules.advance
        parent = state = reduce(child_of, path, root)
        coming, action = (
            list[ActionT](),
            _NO_MORE,
        )  # the parent's actions, last first; and the taken
        stack: list[tuple[StateT, list[ActionT], ActionT]] = []  # those three, further up
        try:
            while True:
                actor = actor_of(state)
                if actor == LEAF:
                    paid = payoffs_of(state)
                    if len(paid) != players or not is_finite(sum(paid)):
                        players = self._check_payoffs(paid)
                    add_payoffs(paid)
                    add_fork(NO_FORK)
                else:
                    if actor == CHANCE:
                        actions = self._add_chance(state)
                    else:
                        actions, label = actions_of(state), infoset_of(state)
                        fork = fork_of[actor].get(label)
                        if fork is None:
                            fork = fork_of[actor][label] = self._add(state, actor, actions, label)
                        elif identify(actions) != menus[fork]:
                            raise self._unequal_actions(fork, actions)
                        add_fork(fork)
                    if len(forks) >= report_at:
                        report_at = self._pause()
                    if not descends:
                        return
                    if len(stack) >= deep:
                        self._check_depth(len(path) + len(stack) + 1, state, actions[0])
                    stack.append((parent, coming, action))
                    parent, coming = state, [*actions[::-1]]
                while not coming:
                    if not stack:
                        return
                    parent, coming, _ = stack.pop()
                action = coming.pop()
                try:
                    if coming or not advance or parent is root:
                        state = child_of(parent, action)
                    else:
                        advance(state := parent, action)
                except GAME_FAILURES:
                    state, action = parent, _NO_MORE
                    raise
        except GAME_FAILURES as error:
            if self._is_pausing:  # then it is not the game's
                raise
            taken = [each for *_, each in (*stack, (action,)) if each is not _NO_MORE]
            raise refusal(rules, error, state, [*path, *taken]) from error

    def finish(self) -> Findings:
        self._pause()
        return Findings(
            fork=np.frombuffer(self._fork, np.int32),
            payoffs=np.frombuffer(self._payoffs, np.float64),
            players=self._players,
            actor=np.frombuffer(self._actor, np.int16),
            width=np.frombuffer(self._width, np.int32),
            label=self._label,
            menu=self._menu,
            action=np.frombuffer(self._action, np.int32),
            probability=np.frombuffer(self._probability, np.float64),
            action_labels=list(self._action_labels),
        )

    def _pause(self) -> int:
        """Count the labels that are new, and report. Gives the nodes at which to do so again."""
        self._is_pausing, (labels, actions), known = True, self._counted, self._action_labels
        texts = (text for text, _ in islice(reversed(known), len(known) - actions))
        new = "".join([*self._label[labels:], *texts])
        self._label_bytes += len(new.encode(errors="backslashreplace"))
        self._limits.check_label_bytes(self._label_bytes)
        self._report(len(self._fork))
        self._is_pausing, self._counted = False, (len(self._label), len(known))
        self._report_at = len(self._fork) + _NODES_PER_REPORT
        return self._report_at

    def _check_payoffs(self, payoffs: Sequence[float]) -> int:
        """Gives the number of players, which the first leaf sets."""
        self._players = self._players or len(payoffs)
        if len(payoffs) != self._players or not self._players:
            raise Fault(
                f"a leaf has {len(payoffs)} payoffs, not one for each of "
                f"{self._players or 2} players"
            )
        if not all(map(math.isfinite, payoffs)):
            raise Fault(f"the payoffs {list(payoffs)} are not all finite")
        return self._players

    def _check_depth(self, depth: int, state: StateT, action: ActionT) -> None:
        self._limits.check_depth(depth)
        if depth > self._growth.depth:
            self._growth.check(state, action)

    def _add_chance(self, state: StateT) -> Sequence[ActionT]:
        actions, probabilities = self._rules.outcomes(state)
        for probability in probabilities:
            if not 0 <= probability < math.inf:
                raise Fault(f"chance has a probability of {probability}")
        self._fork.append(self._add(state, CHANCE, actions, ""))
        self._probability.extend(probabilities)
        return actions

    def _add(self, state: StateT, actor: int, actions: Sequence[ActionT], label: str) -> int:
        """A new fork."""
        if not (width := len(actions)):
            raise Fault(_NO_ACTIONS)
        if width > _NODES_PER_REPORT:
            self._limits.check_nodes(len(self._fork) + width)
        label_of, numbers, add_action = self._rules.label, self._action_labels, self._action.append
        for action in actions:
            add_action(numbers[label_of(state, action)])
        menu = () if actor == CHANCE else self._rules.identify(actions)
        self._menu.append(self._menus.setdefault(menu, menu))
        self._actor.append(actor)
        self._width.append(width)
        self._label.append(label)
        return len(self._label) - 1

    def _unequal_actions(self, fork: int, actions: Sequence[ActionT]) -> Fault:
        if not len(actions):
            return Fault(_NO_ACTIONS)
        menus = self._menu[fork], self._rules.identify(actions)
        first, later = (shorten(str(list(menu))) for menu in menus)
        return Fault(
            f"player {self._actor[fork]}'s infoset {shorten(self._label[fork])!r} has the actions "
            f"{first} {self._locate(self._fork.index(fork))}, but {later}"
        )

    def _locate(self, node: int) -> str:
        starts, texts = [0, *accumulate(self._width)], [text for text, _ in self._action_labels]
        above: list[list[int]] = []  # for each fork on the way: the edge taken, and its last
        for fork in self._fork[:node]:
            if fork != NO_FORK:
                above.append([starts[fork], starts[fork + 1] - 1])
                continue
            while above[-1][0] == above[-1][1]:
                above.pop()
            above[-1][0] += 1
        return describe_path([texts[self._action[edge]] for edge, _ in above])
