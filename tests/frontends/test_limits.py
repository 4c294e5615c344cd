import itertools
import logging
import tracemalloc
from dataclasses import dataclass, replace
from types import SimpleNamespace

import pytest

from cfrc.frontends.native.states import read_native
from cfrc.frontends.walking import walk
from cfrc_formats.base.errors import GameError
from cfrc_formats.base.game import LEAF
from cfrc_formats.base.limits import Limits
from cfrc_formats.base.reporting import no_progress

ENDLESS = 10**18


@dataclass(frozen=True)
class Tree:
    """Each node has `onward` actions that go on, and `exits` that end the game."""

    onward: int
    exits: int
    levels: int
    padding: str = ""

    def actor(self):
        return 0 if self.levels else LEAF

    def actions(self):
        return range(self.onward + self.exits)

    def child(self, action):
        return replace(self, levels=self.levels - 1 if action < self.onward else 0)

    def infoset(self):
        return f"{self.levels}{self.padding}"

    def payoffs(self):
        return 0, 0

    def size(self):
        nodes = 1
        for _ in range(self.levels):
            nodes = 1 + self.onward * nodes + self.exits
        return nodes


class WalkBegan(Exception):
    pass


def stop_the_walk(task, done, total):
    raise WalkBegan


def too_large(root, progress=stop_the_walk, **limits):
    with pytest.raises(GameError) as caught:
        read_native(root, Limits(**limits), progress)
    assert caught.value.kind == "too-large"
    return str(caught.value)


@pytest.mark.parametrize(
    "root", [Tree(2, 0, ENDLESS), Tree(2, 6, ENDLESS), Tree(10, 0, 10), Tree(1, 10**30, 1)]
)
def test_a_bushy_game_is_refused_before_the_walk(root):
    assert "--max-nodes" in too_large(root)


@pytest.mark.parametrize("exits", [0, 1, 9])
def test_one_endless_line_is_refused_before_the_walk(exits):
    assert "--max-depth" in too_large(Tree(1, exits, ENDLESS), max_depth=2_000)


@dataclass(frozen=True)
class Diary(Tree):
    """Each state holds a copy of the history."""

    history: tuple = ()

    def child(self, action):
        return replace(super().child(action), history=(*self.history, action))


# Probes lose the one line among so many exits, so the walk has to notice.
@pytest.mark.parametrize("exits", [0, 150])
def test_states_that_hold_their_history_may_go_a_tenth_as_deep(exits):
    assert "over 10,000 moves deep" in too_large(Diary(1, exits, ENDLESS), no_progress)
    assert not tracemalloc.is_tracing()


def test_a_higher_depth_limit_lets_such_states_go_deeper():
    root = Diary(1, 0, 10_001)
    too_large(root)
    assert len(read_native(root, Limits(max_depth=100_010)).parent) == 10_002


def test_endless_labels_are_refused_before_the_walk():
    root = Tree(1, 1, ENDLESS, padding="x" * 1000)
    assert "--max-label-bytes" in too_large(root, max_label_bytes=10**6)


@pytest.mark.parametrize("limits", [{}, {"max_nodes": 1000}])
def test_an_endless_list_of_actions_is_refused(limits):
    class Wide(Tree):
        def actions(self):
            return itertools.repeat(0)

    too_large(Wide(1, 0, 1), **limits)


def test_a_game_a_little_over_the_limit_is_refused_early_in_the_walk():
    root, walked = Tree(10, 0, 8), [0]
    too_large(root, lambda task, done, total: walked.append(done), max_nodes=root.size() // 3)
    assert walked[-1] < root.size() / 100


# A probe of the lopsided ones mostly dies at once, and now and then overshoots by far.
@pytest.mark.parametrize(
    "root", [Tree(21, 0, 6), Tree(2, 1, 25), Tree(2, 8, 23), Tree(3, 60, 13), Tree(9, 900, 6)]
)
def test_probes_pass_a_game_that_is_exactly_at_the_limit(root):
    with pytest.raises(WalkBegan):
        read_native(root, Limits(max_nodes=root.size()), stop_the_walk)


@pytest.mark.parametrize(("tick", "notices"), [(1.0, 1), (0.001, 0)])
def test_a_long_walk_says_its_size_and_time_early_and_once(tick, notices, monkeypatch, caplog):
    clock = itertools.count(0, tick)  # it is read once a stretch
    monkeypatch.setattr(walk, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    reports = []

    def progress(task, done, total):
        reports.append((total, len(caplog.messages)))

    with caplog.at_level(logging.INFO, "cfrc"):
        read_native(Tree(3, 0, 10), progress=progress)
    notice = "the game has about 89,000 nodes, and walking it will take about 22 seconds."
    assert [message.endswith(notice) for message in caplog.messages] == [True] * notices
    assert (reports[0], reports[-1]) == ((89_000, notices), (88_573, notices))


def test_the_limits_are_exact():
    root = Tree(2, 3, 9)
    label_bytes = 9 + 5
    exact = Limits(max_nodes=root.size(), max_depth=9, max_label_bytes=label_bytes)
    assert len(read_native(root, exact).parent) == root.size()
    too_large(root, max_nodes=root.size() - 1)
    too_large(root, max_depth=8)
    too_large(root, max_label_bytes=label_bytes - 1)


def test_a_deep_game_needs_no_recursion():
    assert len(read_native(Tree(1, 1, 12_000)).parent) == 24_001


def test_a_long_path_is_shortened_in_a_message():
    class Broken(Tree):
        def payoffs(self):
            return None

    with pytest.raises(GameError, match=r"\(4,960 more\)") as caught:
        read_native(Broken(1, 0, 5_000))
    assert len(str(caught.value)) < 500
