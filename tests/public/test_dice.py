"""The built-in Liar's Dice, against OpenSpiel and against the explicit compile of its game."""

import json
import random
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from click.testing import CliRunner

import cfrc
from cfrc.cli import main
from cfrc_formats import ArgumentError, GameError, NotFoundError, Pack, PackError
from cfrc_formats.public.program import SHOWDOWN
from cfrc_runtime import Batch, Policy, Solver, evaluate
from cfrc_runtime.devices import device
from cfrc_runtime.public.gpu import narrow_tables
from cfrc_runtime.rules.builtin import BUILTIN

pyspiel = pytest.importorskip("pyspiel")
EXACT = {"dtype": "float64", "rule": "dcfr"}
LOCKS = {(0, "12"): {"1-1": 0.25, "2-2": 0.75}, (1, "11 3-1"): {"Liar": 0.5, "4-1": 0.5}}


def spiel_name(dice, sides):
    return f"liars_dice(numdice={dice},dice_sides={sides})"


@cache
def built_in(dice=2, sides=2):
    return cfrc.compile(f"builtin:liars_dice(dice={dice},sides={sides})")


@cache
def explicit(dice=2, sides=2):
    return cfrc.compile(f"openspiel:{spiel_name(dice, sides)}")


def locked(solver):
    for infoset, strategy in LOCKS.items():
        solver.lock(*infoset, strategy)
    return solver


def assert_same_iterates(solver, tree, iterations):
    solver.step(iterations), tree.step(iterations)
    score, expected = solver.evaluate(), tree.evaluate()
    assert score.values + score.gains == pytest.approx(expected.values + expected.gains, abs=1e-9)
    policy, reference = solver.policy(), tree.policy()
    for player in (0, 1):
        assert sorted(policy.keys(player)) == sorted(reference.keys(player))
        for key in reference.keys(player):
            assert policy[player, key] == pytest.approx(reference[player, key], abs=1e-9)


def check_playouts(dice, sides, count):
    """The keys, the legal actions and the public program's payoffs, against OpenSpiel's."""
    game, rng = pyspiel.load_game(spiel_name(dice, sides)), random.Random(0)
    contents = built_in(dice, sides).contents
    keys, (street,) = contents.keys, contents.game.public.streets
    for _ in range(count):
        state, node, hands = game.new_initial_state(), 0, [0, 0]
        while not state.is_terminal():
            legal = state.legal_actions()
            action = rng.choice(legal[: rng.choice([2, len(legal)])] + legal[-1:] * (node > 0))
            if not state.is_chance_node():
                player, key = state.current_player(), state.information_state_string()
                hands[player], line = keys.infoset(player, key)
                assert (keys.key(hands[player], line), keys.node(line)) == (key, node)
                assert (street.tree.kind[node], keys.line_to(node)) == (player, line)
                assert list(keys.legal(line)) == legal
                assert keys.actions(line) == list(map(state.action_to_string, legal))
                node = dict(zip(legal, street.tree.children_of(node), strict=True))[action]
            state.apply_action(action)
        paid, payout = street.by_matrix, street.payout[node]
        assert street.tree.kind[node] == SHOWDOWN
        payoffs = paid.scale[payout] * paid.matrices[paid.matrix[payout], *hands]
        assert payoffs.tolist() == state.returns()


@pytest.mark.parametrize("size", [(1, 1), (1, 6), (2, 3), (3, 2)])
def test_random_playouts_agree_with_openspiel(size):
    check_playouts(*size, 300)


@pytest.mark.parametrize("size", [(1, 1), (1, 4), (2, 2)])
def test_the_iterates_are_those_of_the_explicit_game(on, size):
    assert_same_iterates(
        Solver(built_in(*size), **EXACT | on), Solver(explicit(*size), **EXACT), 12
    )


@pytest.mark.parametrize("rule", BUILTIN)
def test_every_rule_follows_the_explicit_game(rule):
    options = {"rule": rule, "dtype": "float64", "device": "cpu"}
    options["params"] = {"step": 0.5} if rule == "mmd" else None
    assert_same_iterates(Solver(built_in(), **options), Solver(explicit(), **options), 8)


@pytest.mark.parametrize("rule", ["pcfr+", "rtcfr+"])
def test_simultaneous_updates_follow_the_explicit_game(on, rule):
    options = {"rule": rule, "dtype": "float64", "updates": "simultaneous"}
    assert_same_iterates(Solver(built_in(), **options | on), Solver(explicit(), **options), 6)


def test_locks_follow_the_explicit_game_and_are_saved(on, tmp_path):
    solver = locked(Solver(built_in(), **EXACT | on))
    assert_same_iterates(solver, tree := locked(Solver(explicit(), **EXACT)), 6)
    solver.save(path := tmp_path / "a.cfrpack")
    Pack.load(path).verify()
    assert_same_iterates(Solver(path, resume=True, **on), tree, 4)
    # In the game without them, they are plain play that a best response may leave.
    expected = evaluate(explicit(), Policy.load(path))
    assert evaluate(built_in(), path).gains == pytest.approx(expected.gains, abs=1e-9)


def test_a_batch_follows_the_explicit_game_under_each_range(on, monkeypatch):
    monkeypatch.setattr(narrow_tables, "_PIECE_NODES", 4)
    ranges = np.random.default_rng(0).uniform(0.1, 1, (2, 2, 3))  # [players, instances, hands]
    batch = Batch(built_in(1, 3), 2, **EXACT | on)
    batch.set_root_ranges(*ranges), batch.step(5)
    for instance, (first, second) in enumerate(ranges.swapaxes(0, 1)):
        spec = explicit(1, 3).contents.game_spec()
        probability, rolls = spec.probability.copy(), np.flatnonzero(spec.parent == 0)
        probability[rolls] = first / first.sum()
        probability[np.isin(spec.parent, rolls)] = np.tile(second / second.sum(), 3)
        (tree := Solver(cfrc.compile(replace(spec, probability=probability)), **EXACT)).step(5)
        assert batch.values()[instance] == pytest.approx(tree.value(), abs=1e-9)
        assert batch.exploitabilities()[instance] == pytest.approx(tree.exploitability(), abs=1e-9)


@pytest.mark.parametrize("storage", [32, 16])
def test_float32_reaches_the_known_value(on, storage):
    """Of one four-sided die each, by the explicit game in float64."""
    known = Solver(explicit(1, 4)).solve(1e-6)
    result = Solver(built_in(1, 4), storage=storage, **on).solve(2e-3, iterations=400)
    assert result.reached
    assert result.value - result.gains[1] <= known.value <= result.value + result.gains[0]


def test_a_start_is_the_strategy_given():
    solver, started = Solver(built_in(), **EXACT), Solver(built_in(), **EXACT)
    solver.step(20), started.start_from(solver.policy())
    assert started.exploitability() == pytest.approx(solver.exploitability(), abs=1e-9)


def test_openspiel_finds_the_same_exploitability():
    from open_spiel.python.algorithms.exploitability import exploitability

    from cfrc.openspiel_policy import to_openspiel

    (solver := Solver(built_in(), **EXACT)).step(10)
    game, policy = pyspiel.load_game(spiel_name(2, 2)), solver.policy()
    found = exploitability(game, to_openspiel(policy, game))
    assert found == pytest.approx(solver.exploitability(), abs=1e-9)
    other_rules = "liars_dice(numdice=2,dice_sides=2,bidding_rule=reset-quantity)"
    for other in (spiel_name(1, 4), other_rules, "kuhn_poker"):
        with pytest.raises(ArgumentError, match="another game"):
            to_openspiel(policy, other)


@pytest.mark.parametrize("size", [(1, 1), (1, 4), (2, 2)])
def test_the_counts_are_those_of_both_programs(size):
    summary, tree = built_in(*size).summary, explicit(*size).summary
    assert summary.sizes == built_in(*size).contents.game.public.sizes
    assert summary.cells == tree.slots
    assert summary.decision_nodes * summary.hands[0] == sum(tree.infosets)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        # Each player has 2^36 - 1 rows of 64 lanes, for 56 hands; each lane has two float32s.
        ("dice=3,sides=6", f"needs 64.0 TiB .{2 * (2**36 - 1) * 64 * 8:,} bytes"),
        ("dice=999999999,sides=999999999", "needs over 2"),
        ("dice=0", "a die and a side"),
    ],
)
def test_an_impossible_game_is_refused_uncompiled(settings, message):
    with pytest.raises(GameError, match=message):
        cfrc.compile(f"builtin:liars_dice({settings})")


def test_a_game_beyond_the_memory_is_refused_unbuilt(monkeypatch):
    monkeypatch.setattr(device, "free_host_bytes", lambda: 2**30)
    pack = cfrc.compile("builtin:liars_dice(dice=2,sides=6)")
    with pytest.raises(GameError, match=r"needs \d+\.\d GiB \([\d,]+ bytes\)"):
        Solver(pack, device="cpu")
    assert "game" not in vars(pack.contents)


@pytest.mark.parametrize(
    ("player", "key", "message"),
    [
        (0, "21", "rising order"),
        (0, "", "rising order"),
        (1, "12", "player 0 acts first"),
        (0, "12 1-1", "player 1 acts after '1-1'"),
        (1, "12 5-1", "'5-1' is no bid"),
        (0, "12 1-1 Liar", "'Liar' is no bid"),
        (0, "12 2-1 2-1", "does not raise"),
    ],
)
def test_a_bad_key_is_explained(player, key, message):
    with pytest.raises(NotFoundError, match=message):
        Solver(built_in(), **EXACT).policy()[player, key]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: s.lock(0, "12", {"1-1": 0.5}), "sum to 0.5"),
        (lambda s: s.lock(0, "12", {"Liar": 1}), "has no action 'Liar'"),
        (lambda s: s.set_root_ranges([1, 1, 1], [0, 0, 0]), "all 0"),
        (lambda s: s.set_root_ranges([1, 1, 1]), "two ranges"),
        (lambda s: s.strategy(0), "one key at a time"),
        (lambda s: s.payoffs(), "openspiel:liars_dice"),
        (lambda s: s.policy().arrays(0), "answers by key"),
        (lambda s: s.policy().line_arrays(), "only a range-against-range hold'em"),
        (lambda s: evaluate(built_in(1, 4), s.policy()), "the strategy is for"),
        (lambda s: evaluate(built_in(), {}), "own kind"),
    ],
)
def test_a_bad_call_is_explained(call, message):
    with pytest.raises((ArgumentError, NotFoundError), match=message):
        call(Solver(built_in(), **EXACT))


@pytest.mark.parametrize(
    ("section", "name", "change", "message"),
    [
        ("dice", "truths", np.negative, "truths does not follow the rules"),
        ("dice", "hands", np.flip, "hands does not follow the rules"),
        ("dice", "hands", lambda hands: hands[1:], "has shape"),
        ("situation", "weights.1", np.zeros_like, "no hand with any weight"),
        ("situation", "weights.0", np.negative, "outside"),
        ("situation", "lock.0", lambda lock: lock / 2, "does not sum to 1"),
        ("situation", "lines", lambda _: ["", "9-9"], "is no bid"),
        ("situation", "lines", lambda _: ["", " "], "two locks"),
        ("situation", "lines", lambda _: ["", "3-2"], "has shape"),
        ("strategy", "average.0.1", lambda average: average - 1, "outside"),
    ],
)
def test_the_verifier_finds_a_wrong_meaning(tmp_path, section, name, change, message):
    locked(Solver(built_in(), **EXACT)).save(path := tmp_path / "a.cfrpack")
    pack = Pack.load(path)
    old = pack.sections[section]
    if name in old.meta:
        new = replace(old, meta={name: change(old.meta[name])})
    else:
        new = replace(old, arrays={**old.arrays, name: change(old.arrays[name].whole())})
    with pytest.raises(PackError, match=message):
        Pack(pack.summary, (pack.sections | {section: new}).values()).verify()


@pytest.mark.parametrize("counts", [{"dice": 0}, {"sides": 2**40}])
def test_impossible_counts_are_refused(tmp_path, counts):
    pack = Pack(replace(built_in().summary, **counts), built_in().sections.values())
    pack.save(path := tmp_path / "a.cfrpack")
    with pytest.raises(PackError, match="contradict"):
        Pack.load(path)


def test_the_commands(tmp_path):
    def run(*words):
        result = CliRunner().invoke(main, [*map(str, words), "--json"])
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    pack, solved = tmp_path / "a.cfrpack", tmp_path / "b.cfrpack"
    assert run("compile", "builtin:liars_dice(dice=2,sides=2)", "-o", pack)["kind"] == "dice"
    assert run("inspect", pack)["cells"] == explicit().summary.slots
    uniform = evaluate(explicit(), "uniform").gains
    assert run("evaluate", pack, "uniform")["gains"] == pytest.approx(uniform, abs=1e-9)
    gap = run("solve", pack, "--iterations", 20, "-o", solved)["exploitability"]
    assert run("evaluate", pack, solved)["exploitability"] == pytest.approx(gap, abs=1e-6)
    assert run("verify", solved)["digest"] == built_in().digest()
    (shown,) = run("show", solved, "12 1-1")["infosets"]
    assert shown["strategy"] == Policy.load(solved)[1, "12 1-1"]
    every_hand = [each["key"] for each in run("show", solved, "1-1")["infosets"]]
    assert every_hand == ["11 1-1", "12 1-1", "22 1-1"]
