"""How long an OpenSpiel game takes to compile: on one core over a bare walk, and over two cores.

The bare walk is a plain recursion that makes the calls that compiling needs, and keeps nothing but
which infosets it has met. It copies a state for every move, where cfrc reuses one for its last.
"""

import os
import sys
from collections.abc import Callable
from functools import partial

import cfrc
from cfrc.bench.study import Game, Rows, Setup, UnsuitedError, mean_ratios, tree_counts
from cfrc.bench.timing import REPEATS, medians, timed
from cfrc.frontends.openspiel.keys import infoset_labeller
from cfrc.frontends.openspiel.load import SpielState, load_turn_based
from cfrc_formats import Pack

summarise = mean_ratios


def measure(game: Game, _: Setup) -> Rows:
    scheme, _colon, name = (game.source or "").partition(":")
    if scheme != "openspiel":
        raise UnsuitedError("it is not an OpenSpiel game")
    nodes, packs = tree_counts(game.load()).nodes, dict[int, Pack]()

    def compile_on(cores: int) -> None:
        packs[cores] = cfrc.compile(f"openspiel:{name}")

    trials = {
        "bare": partial(_seconds_on, 1, partial(bare_walk, name)),
        "one_core": partial(_seconds_on, 1, partial(compile_on, 1)),
        "two_cores": partial(_seconds_on, 2, partial(compile_on, 2)),
    }
    seconds = medians(trials, REPEATS)
    yield {
        "nodes": nodes,
        "same_digest": packs[1].digest() == packs[2].digest(),
        **{f"{name}_seconds": value for name, value in seconds.items()},
        "bare_ratio": seconds["one_core"] / seconds["bare"],
        "two_cores_ratio": seconds["one_core"] / seconds["two_cores"],
    }


def bare_walk(name: str) -> int:
    """Gives the number of nodes."""
    game = load_turn_based(name)
    label_of, met = infoset_labeller(game), [set[str]() for _ in range(game.num_players())]

    def visit(state: SpielState) -> int:
        if state.is_terminal():
            state.returns()
            return 1
        if (player := state.current_player()) < 0:
            actions, is_new = [action for action, _ in state.chance_outcomes()], True
        else:
            actions, label = state.legal_actions(), label_of(state)
            if is_new := label not in met[player]:
                met[player].add(label)
        nodes = 1
        for action in actions:
            if is_new:
                state.action_to_string(action)
            nodes += visit(state.child(action))
        return nodes

    return visit(game.new_initial_state())


def _seconds_on(cores: int, call: Callable[[], object]) -> float:
    if sys.platform != "linux":  # where one process walks anyway
        return timed(call)
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:cores])
    try:
        return timed(call)
    finally:
        os.sched_setaffinity(0, allowed)
