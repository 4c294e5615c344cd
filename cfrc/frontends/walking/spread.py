"""Share a walk among forked processes, which claim pieces of the tree's preorder.

Nothing is pickled on the way in, so any game will do, and no script runs twice. The workers only
save time: if anything goes wrong they are dropped, and the caller walks alone, and so meets any
fault just as it would on one core.
"""

import gc
import multiprocessing
import os
import random
import signal
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial, reduce
from multiprocessing.connection import Connection, wait
from typing import Any, Generic, NamedTuple, cast

from cfrc.frontends.walking.findings import Findings, Piece, merge
from cfrc.frontends.walking.moves import GAME_FAILURES, ActionT, Rules, StateT, moves_at
from cfrc.frontends.walking.walker import Walker
from cfrc_formats.base import LEAF, Limits

_PIECES_PER_WORKER = 32
_SUBTREES_PER_PIECE = 4  # at least, if the tree is that wide so high up
_DEEPEST_CUT = 64
_SECONDS_BETWEEN_REPORTS = 0.05
# Workers that get nowhere for so long most likely wait for a thread that the fork left behind.
_STUCK_SECONDS = 20
_SAMPLED_STATES = 500


class _Result(NamedTuple):
    findings: Findings
    pieces: list[Piece]
    sample: list[object]


def spread(
    rules: Rules[StateT, ActionT],
    root: StateT,
    limits: Limits,
    workers: int,
    report: Callable[[int], None],
) -> Findings | None:
    """None if it failed. `report` gets the number of nodes so far, and may raise."""
    if multiprocessing.current_process().daemon:  # it may have no children
        return None
    with ExitStack() as cleanup:
        try:
            crew = _Crew(rules, root, limits, workers)
            running = [crew.start(number, cleanup) for number in range(workers)]
        except GAME_FAILURES:  # the game's, or no room for a process, or no shared memory
            return None
        results: list[_Result] = []
        nodes, advanced = 0, time.monotonic()
        while running:
            for ready in cast(list[Connection], wait(running, _SECONDS_BETWEEN_REPORTS)):
                try:
                    results.append(ready.recv())
                except (EOFError, OSError):
                    return None
                running.remove(ready)
            if nodes < (now := sum(crew.nodes)):
                report(nodes := now)
                advanced = time.monotonic()
            elif running and time.monotonic() - advanced > _STUCK_SECONDS:
                return None
        if any(result.sample != results[0].sample for result in results):
            return None
        return merge([(result.findings, result.pieces) for result in results])


class _Crew(Generic[StateT, ActionT]):
    def __init__(
        self, rules: Rules[StateT, ActionT], root: StateT, limits: Limits, workers: int
    ) -> None:
        self._rules, self._root, self._parent = rules, root, os.getpid()
        self._limits = replace(limits, max_label_bytes=limits.max_label_bytes // workers)
        self._pieces = _PIECES_PER_WORKER * workers
        self._parts = _cut(rules, root, _SUBTREES_PER_PIECE * self._pieces)
        self._context: Any = multiprocessing.get_context("fork")
        self._claimed = self._context.Value("q")  # pieces
        self.nodes = self._context.RawArray("q", workers)  # [workers] that each has recorded

    def start(self, number: int, cleanup: ExitStack) -> Connection:
        """Gives the end of a pipe where the worker's result arrives."""
        if sys.platform == "win32":  # for type checkers: only Linux gets here
            raise NotImplementedError
        receiver, sender = self._context.Pipe(duplex=False)
        cleanup.enter_context(receiver)
        process = self._context.Process(target=self._work, args=(number, receiver, sender))
        # Workers keep signals blocked, so Ctrl-C is the caller's alone, and ends them from there.
        blocked = signal.pthread_sigmask(
            signal.SIG_BLOCK, signal.valid_signals() - {signal.SIGTSTP}
        )
        try:
            with sender:
                process.start()
            cleanup.callback(process.join)
            cleanup.callback(process.kill)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
        return cast(Connection, receiver)

    def _work(self, number: int, receiver: Connection, sender: Connection) -> None:
        receiver.close()
        gc.freeze()  # or collecting would copy all the parent's pages
        walker = Walker(self._rules, self._root, self._limits, partial(self._report, number))
        pieces, count = [], len(self._parts)
        with suppress(BaseException):
            while (piece := self._claim()) < self._pieces:
                first, end = (each * count // self._pieces for each in (piece, piece + 1))
                before = walker.counts
                for path, descends in self._parts[first:end]:
                    walker.record(path, descends)
                pieces.append(Piece(piece, *map(slice, before, walker.counts)))
            sender.send(_Result(walker.finish(), pieces, _sample(self._rules, self._root)))

    def _claim(self) -> int:
        with self._claimed.get_lock():
            self._claimed.value += 1
            return int(self._claimed.value) - 1

    def _report(self, number: int, nodes: int) -> None:
        self.nodes[number] = nodes
        if os.getppid() != self._parent:  # it was killed
            raise SystemExit


def _cut(
    rules: Rules[StateT, ActionT], root: StateT, subtrees: int
) -> list[tuple[tuple[ActionT, ...], bool]]:
    """The top of the tree in preorder: each node's path, and whether it stands for its subtree."""
    parts: list[tuple[tuple[ActionT, ...], bool]] = [((), True)]
    for _ in range(_DEEPEST_CUT):
        if sum(is_whole for _, is_whole in parts) >= subtrees:
            break
        above, parts = parts, []
        for path, is_whole in above:
            parts.append((path, False))
            if is_whole:
                state = reduce(rules.child, path, root)
                parts += (
                    ((*path, move), True) for move in moves_at(rules, state, rules.actor(state))
                )
    return parts


def _sample(rules: Rules[StateT, ActionT], root: StateT) -> list[object]:
    """The answers along seeded random plays.

    They differ between workers if they depend on what was asked before, as when a game numbers its
    infosets as it meets them.
    """
    draw, state, answers = random.Random(1), root, list[object]()
    for _ in range(_SAMPLED_STATES):
        if (actor := rules.actor(state)) == LEAF:
            answers.append(list(rules.payoffs(state)))
            state = root
            continue
        action = draw.choice(moves_at(rules, state, actor))
        answers += rules.label(state, action), actor < 0 or rules.infoset(state)
        state = rules.child(state, action)
    return answers
