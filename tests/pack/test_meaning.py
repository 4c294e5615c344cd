"""Bad content under repaired checksums is refused, by `verify` and before a kernel reads it."""

import math

import numpy as np
import pytest

from cfrc_formats import Pack
from cfrc_formats.base.errors import PackError
from cfrc_runtime import Solver


def use(path, section):
    """Whatever needs that section, without calling `verify`."""
    if section == "dataflow":
        pytest.importorskip("torch")
    engine = "dataflow" if section == "dataflow" else "fused"
    solver = Solver(path, resume=True, device="cpu", engine=engine)
    if section in ("tree", "labels"):
        solver.set_payoffs(solver.payoffs())
        solver.leaf(["JQ", "bet", "fold"])


def assert_refused(path, pack, section, message=""):
    path.write_bytes(pack.encode())
    with pytest.raises(PackError, match=f"^section '{section}': .*{message}"):
        Pack.load(path).verify()
    with pytest.raises(PackError, match=f"^section '{section}': .*{message}"):
        use(path, section)


def test_every_array_must_be_there_with_its_type_rank_and_length(path, kuhn_pack, turn_pack):
    for pack in (kuhn_pack, turn_pack):
        for section in pack.sections:
            for name, array in list(pack[section].items()):
                retyped = array.astype("float32" if array.dtype != "float32" else "float64")
                for wrong in (None, retyped, array[None], array[:-1]):
                    pack[section].pop(name, None)
                    pack[section].update({} if wrong is None else {name: wrong})
                    path.write_bytes(pack.encode())
                    with pytest.raises(PackError, match=f"^section '{section}'"):
                        Pack.load(path).verify()
                pack[section][name] = array


def test_no_array_takes_a_wild_item(path, kuhn_pack, turn_pack):
    for pack in (kuhn_pack, turn_pack):
        for section in pack.sections:
            for name, array in pack[section].items():
                if array.dtype == np.uint8:  # any byte may be in a label
                    continue
                is_float, kept = array.dtype.kind == "f", array.flat[-1]
                wild = (
                    (math.nan, math.inf, -math.inf) if is_float else (-4, np.iinfo(array.dtype).max)
                )
                for array.flat[-1] in wild:
                    path.write_bytes(pack.encode())
                    with pytest.raises(PackError, match=f"^section '{section}': {name}"):
                        Pack.load(path).verify()
                array.flat[-1] = kept


@pytest.mark.parametrize(
    ("section", "array", "at", "value", "message"),
    [
        ("slots", "first", 1, 0, "must rise"),
        ("slots", "parent", 3, 6, "not on the level above"),  # its own slot: a cycle
        ("slots", "parent", 3, 12, "not on the level above"),  # the other player's
        ("slots", "parent", 6, 24, "not on the level above"),
        ("slots", "level_start", 2, 5, "shares of the slots"),
        ("sequence", "row", -1, 26, "outside"),
        ("sequence", "row", -1, 20, "two sequences of one player"),
        ("sequence", "column", slice(0, 2), 12, "repeated or out of order"),
        ("sequence", "payoff", 0, math.nan, "is nan"),
        ("sequence", "payoff", 0, 0, "count of nonzero"),
        ("sequence", "chance", 0, 1.5, "outside"),
        ("sequence", "magnitude", slice(None), 1e-300, "exceeds every magnitude"),
        ("dataflow", "child", 1, 1, "two edges write to the same child"),
        ("dataflow", "parent", 0, 1, "not on the level above"),
        ("dataflow", "block_start", 1, 7, "not on the level above"),
        ("dataflow", "lane_slot", (0, 0), 12, "other player's slot"),
        ("dataflow", "template", 0, 0.1, "inner node has a payoff"),
        ("dataflow", "template", -1, 4, "exceeds every magnitude"),
        ("dataflow", "leaf_node", 0, 0, "each leaf once"),
        ("tree", "depth", 1, 2, "not those of a tree"),
        ("tree", "actor", 1, -2, "not the nodes without children"),
        ("tree", "infoset", 1, 7, "differ from its infoset's"),
        ("tree", "probability", 1, 0.5, "do not sum to 1"),
        ("tree", "root", 0, 0.5, "do not sum to 1"),
        ("tree", "leaf_branch", 0, 6, "outside"),
        ("tree", "leaf_entry", 0, 30, "outside"),
        ("labels", "infoset_keys.start", 1, 9, "out of order"),
        ("labels", "node_action", 1, -1, "has no action"),
        ("strategy", "average", 0, -1, "outside"),
        ("state", "regret", 0, math.inf, "outside"),
        ("state", "current", 0, -1, "outside"),
        ("state", "current", 0, 1e30, "outside"),
    ],
)
def test_an_explicit_game(path, kuhn_pack, section, array, at, value, message):
    kuhn_pack[section][array][at] = value
    assert_refused(path, kuhn_pack, section, message)


@pytest.mark.parametrize(
    ("section", "array", "at", "value", "message"),
    [
        ("holdem", "board", 0, 1, "repeats a card"),
        ("holdem", "symmetries", 1, [1, 0, 2, 3], "not a group that keeps the board"),
        ("holdem", "hands.0", 0, 1325, "rising list of live combos"),
        ("holdem", "strength.0", (0, 0), -1, "does not fit the boards"),
        ("holdem", "strength.1", (0, 0), 29000, "does not fit the boards"),
        ("holdem", "parent.1", 1, 1, "not in preorder"),
        ("holdem", "kind.1", 1, 0, "not one that hold'em has"),
        ("holdem", "kind.0", -1, 3, "not one that hold'em has"),
        ("holdem", "paid.1", (-1, 0), 101, "more than the stack"),
        ("situation", "weights.1", slice(None), 0, "no compatible pair"),
        ("situation", "weights.1", 0, 0.5, "merges those suits"),
        ("situation", "lock.0", (-1, 0), 0.5, "do not sum to 1"),
        ("strategy", "average.1.0", (3, 0, 0), math.nan, "is nan"),
        ("state", "regret.1.1", (3, 0, 0), 1e35, "outside"),
    ],
)
def test_a_holdem_spot(path, turn_pack, section, array, at, value, message):
    turn_pack[section][array][at] = value
    assert_refused(path, turn_pack, section, message)


@pytest.mark.parametrize(
    "arrays",
    [
        {"payoffs": np.full(30, 1e300)},
        {"payoffs": np.ones(29)},
        {"root": np.full(6, 0.5)},
        {"root": np.full(4, 0.25)},
        {"locks": np.full(24, 0.4)},
    ],
)
def test_a_situation(path, kuhn_pack, arrays):
    kuhn_pack["situation"].update(arrays)
    assert_refused(path, kuhn_pack, "situation")


@pytest.mark.parametrize(
    ("section", "meta"),
    [
        ("strategy", {"iterations": 2**62}),
        ("strategy", {"value": math.nan}),
        ("state", {"dtype": "float16"}),
        ("tree", {"chance_root": False}),
        ("labels", {"players": ["one"]}),
        ("holdem", {"big_blind": math.inf}),
        ("situation", {"lines": ["x x x"]}),
    ],
    ids=str,
)
def test_metadata(path, kuhn_pack, turn_pack, section, meta):
    pack = turn_pack if section in ("holdem", "situation") else kuhn_pack
    pack.sections[section]["meta"].update(meta)
    assert_refused(path, pack, section)


@pytest.mark.parametrize(
    "meta",
    [{"gamma": -1.0}, {"alpha": math.nan}, {"drift": [0.0]}, {"horizon": 0}, {"updates": "none"}],
    ids=str,
)
def test_a_saved_rule_that_is_none(path, kuhn_pack, meta):
    kuhn_pack.sections["state"]["meta"].update(meta)
    path.write_bytes(kuhn_pack.encode())
    with pytest.raises(PackError, match=r"^section 'state'"):
        Solver(path, resume=True, device="cpu")


def test_each_count_of_the_summary_must_match_the_arrays(path, kuhn_pack, turn_pack):
    for pack in (kuhn_pack, turn_pack):
        for key, count in list(pack.summary.items()):
            if key not in ("pot", "stack") and np.asarray(count).dtype.kind == "i":
                pack.summary[key] = (np.asarray(count) + 1).tolist()
                path.write_bytes(pack.encode())
                with pytest.raises(PackError):
                    Pack.load(path).verify()
                pack.summary[key] = count


@pytest.mark.parametrize(
    "counts",
    [
        {"payoff_range": [2.0, -2.0]},
        {"payoff_range": [-1e308, 1e308]},
        {"constant_sum": math.nan},
        {"nodes": 2**30},
        {"infosets": [13, 6]},
        {"depth": 55},
    ],
    ids=str,
)
def test_impossible_counts_are_refused_on_opening(path, kuhn_pack, counts):
    kuhn_pack.summary.update(counts)
    path.write_bytes(kuhn_pack.encode())
    with pytest.raises(PackError, match="counts contradict"):
        Pack.load(path)


@pytest.mark.parametrize(
    ("section", "array", "at", "value", "message"),
    [
        ("tree", "leaf_payoff", 0, 0.5, "do not add up to the payoff matrix"),
        ("labels", "infoset_keys.text", 1, ord("J"), "two infosets of one player"),
        ("labels", "slot_action", slice(0, 2), 1, "two actions of one infoset"),
    ],
)
def test_what_only_verify_reads_enough_to_see(path, kuhn_pack, section, array, at, value, message):
    kuhn_pack[section][array][at] = value
    path.write_bytes(kuhn_pack.encode())
    with pytest.raises(PackError, match=f"^section '{section}': .*{message}"):
        Pack.load(path).verify()
