"""A key is a label where that is non-blank and unique, else `#` and a number."""

from dataclasses import replace

import numpy as np
import pytest

import cfrc
from cfrc_formats.base.strings import Strings
from support.random_games import Branching, chance, decide, spec_of


@pytest.mark.parametrize(
    ("labels", "keys"),
    [
        (["a", "b", "é\n"], ["a", "b", "é\n"]),
        (["a", "", " \t"], ["a", "#20", "#30"]),
        (["a", "b", "a"], ["#10", "b", "#30"]),
        (["#20", "b", "#30"], ["#20", "b", "#30"]),
        (["#20", "#30", ""], ["#10", "#20", "#30"]),
        (["#30", "#30", "c"], ["#10", "#20", "c"]),
    ],
)
def test_infoset_keys(labels, keys):
    spec = spec_of(
        chance(**{name: (1 / 3, decide(0, name, x=1)) for name in "pqr"}),
        infoset_labels=Strings.of(labels),
        infoset_numbers=np.array([10, 20, 30]),
    )
    assert list(cfrc.compile(spec).contents.labels.infoset_keys) == keys


def test_the_players_may_share_a_label():
    spec = spec_of(decide(1, "start", x=decide(0, "start", x=1)))
    assert list(cfrc.compile(spec).contents.labels.infoset_keys) == ["start", "start"]


@pytest.mark.parametrize("actor", [0, cfrc.CHANCE])
@pytest.mark.parametrize(
    ("labels", "keys"),
    [
        (["a", "b", "=1+1"], ["a", "b", "=1+1"]),
        (["", "b", " "], ["#0", "b", "#2"]),
        (["a", "a", "b"], ["#0", "#1", "b"]),
        (["#1", "b", "#0"], ["#1", "b", "#0"]),
        (["#1", "#2", ""], ["#0", "#1", "#2"]),
    ],
)
def test_action_keys(actor, labels, keys):
    spec = spec_of(Branching(actor, "root", [(label, 1 / 3, 1) for label in labels]))
    contents = cfrc.compile(spec).contents
    names = contents.labels.action_keys
    assert [names[action] for action in contents.node_action[1:]] == keys
    assert [names[action] for action in contents.labels.slot_action] == (keys if actor == 0 else [])


def test_a_label_repeated_in_one_infoset_is_still_a_key_in_another():
    root = Branching(0, "A", [("x", 1, decide(1, "B", x=1, y=2)), ("x", 1, 3)])
    labels = cfrc.compile(spec_of(root)).contents.labels
    assert [labels.action_keys[action] for action in labels.slot_action] == ["#0", "#1", "x", "y"]


def test_the_sources_action_ids_follow_their_slots():
    spec = spec_of(decide(1, "B", p=decide(0, "A", q=1, r=2), q=3))
    assert cfrc.compile(spec).contents.labels.slot_id is None
    numbered = replace(spec, action_ids=np.array([7, 2**40, 9]))
    assert cfrc.compile(numbered).contents.labels.slot_id.tolist() == [2**40, 9, 7, 2**40]
