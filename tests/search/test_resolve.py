"""Re-solving a spot, judged by scoring whole games."""

import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

import cfrc
from cfrc.cli import main
from cfrc_formats import ArgumentError, NotFoundError, PackError
from cfrc_formats.poker.lines import decisions, listing
from cfrc_runtime import Agent, Pack, Policy, Solver, evaluate, resolve, translate
from cfrc_runtime.devices.cuda.nvrtc import cached_machine_code
from cfrc_runtime.poker import problem
from cfrc_runtime.public.gpu.gadget import gadget_source
from cfrc_runtime.solve.options import SPOT_DEFAULTS, choose_method
from support.plain_pack import PlainPack

EXACT = {"dtype": "float64", "device": "cpu", "threads": 1}
ROUNDING = 1e-9
METHODS = pytest.mark.parametrize("max_margin", [False, True], ids=["gadget", "max-margin"])


def best_against(policy, hero):
    """The opponent's best-response value in the whole game."""
    score = evaluate(policy.pack, policy)
    return score.values[1 - hero] + score.gains[1 - hero]


@METHODS
@pytest.mark.parametrize("hero", [0, 1])
@pytest.mark.parametrize("iterations", [1, 30])
def test_stitched_subgames_lose_at_most_their_errors(turn, hero, iterations, max_margin):
    policy, errors = turn, 0
    for line in ("b60", "x x 9d", "x x 9s x", "x x Ah b50", "x b60 c"):
        found = resolve(
            policy, line, player=hero, iterations=iterations, max_margin=max_margin, **EXACT
        )
        policy, errors = found.policy(), errors + found.error
    assert best_against(policy, hero) <= best_against(turn, hero) + errors + ROUNDING
    assert iterations > 1 or best_against(policy, hero) > best_against(turn, hero)


@pytest.mark.parametrize("card", ["9d", "9s"])
def test_the_error_is_met_where_the_opponent_has_no_choice_above(spot, solved, card):
    """One opposing hand, which cannot bet on the turn; and 9d stands for 9c as well."""
    one = spot(ip="AsKh")
    blueprint = solved(replace(one, sizes=(one.sizes[0], ({}, {}), one.sizes[2])), 50).policy()
    found = resolve(blueprint, f"x x {card}", iterations=1, **EXACT)
    rise = best_against(found.policy(), 0) - best_against(blueprint, 0)
    assert found.error == pytest.approx(rise) and rise > 0.01


@pytest.mark.parametrize("iterations", [0, 12], ids=["uniform", "coarse"])
@pytest.mark.parametrize("line", ["x x 9d", "x b60 c 4s b110"])
def test_the_error_vanishes_and_is_within_the_gap(solved, iterations, line):
    blueprint = solved(iterations=iterations).policy()
    runs = [resolve(blueprint, line, iterations=count, **EXACT) for count in (2, 20, 1000)]
    assert all(run.error_percent <= run.gap_percent + ROUNDING for run in runs)
    assert runs[-1].error_percent < 0.01 and runs[-1].gap_percent < 0.02 < runs[0].gap_percent
    widest = resolve(blueprint, line, iterations=2000, max_margin=True, **EXACT)
    assert widest.margin > max(runs[-1].margin, 0) - 0.05


def test_all_else_is_unchanged_to_the_last_bit(turn):
    found = resolve(turn, "x x 9c x", iterations=20, **EXACT)
    changed = set()
    for player in (0, 1):
        for place in decisions(turn._game.program, player):
            old, new = (each.line_arrays(place.line).probability for each in (turn, found.policy()))
            changed |= set() if np.array_equal(old, new) else {(player, *place.words[:4])}
    assert changed == {(1, "x", "x", "9c", "x"), (1, "x", "x", "9d", "x")}
    for key in ("AdKh x x 9c x", "AcKh x x 9c x b50 b400"):
        if (1, key) in turn:
            assert found[1, key] == pytest.approx(found.policy()[1, key])


def test_unsafe_resolving_can_make_a_blueprint_worse(solved):
    blueprint = solved("river", 300).policy()
    how = {"player": 0, "iterations": 500, **EXACT}
    unsafe, safe = (resolve(blueprint, "x b100", unsafe=flag, **how) for flag in (True, False))
    before = best_against(blueprint, 0)
    assert best_against(safe.policy(), 0) < before + 0.01
    assert before + 0.1 < best_against(unsafe.policy(), 0) <= before + unsafe.error + ROUNDING


def test_both_players_from_the_root_solve_the_game(solved):
    found = resolve(
        solved("river", 0).policy(), "", player="both", unsafe=True, target="0.01%", **EXACT
    )
    assert found.players == (0, 1) and found.policy().exploitability <= 0.01


def test_nesting_adds_the_errors(turn):
    first = resolve(turn, "x", iterations=10, **EXACT)
    second = resolve(first, "x x 9c x", iterations=3, **EXACT)
    again = resolve(first.policy(), "x x 9c x", iterations=3, **EXACT)
    assert second.error == pytest.approx(again.error) and second.error > 0
    bound = best_against(turn, 1) + first.error + second.error
    assert best_against(second.policy(), 1) <= bound
    with pytest.raises(NotFoundError, match="does not start with 'x'"):
        resolve(first, "b60")
    with pytest.raises(ArgumentError, match="nested"):
        resolve(first, "x x 9c", player=0)


def test_locks_bind_the_promises_and_the_new_play(spot, solved):
    plays = {
        "": "strategy = { x = 1 }",
        "x b100": "strategy = { f = 1 }",
        "x b50": 'forbid = ["c"]',
    }
    locks = "".join(f'[[lock]]\nline = "{line}"\n{play}\n' for line, play in plays.items())
    blueprint = solved(spot("river", locks, oop="AdAc"), 3).policy()
    found = resolve(blueprint, "x", iterations=1, **EXACT)
    assert found.error == pytest.approx(
        max(best_against(found.policy(), 1) - best_against(blueprint, 1), 0)
    )
    assert resolve(blueprint, "x", iterations=200, unsafe=True, **EXACT)[1, "Ah5h x"]["b100"] > 0.9


@METHODS
@pytest.mark.parametrize("line", ["x b45", "x x 9d b30"])
def test_every_engine_gives_the_same_gadget(turn, on, line, max_margin):
    how = {"iterations": 6, "max_margin": max_margin, "dtype": "float64"}
    found, plain = resolve(turn, line, **how, **on), resolve(turn, line, **EXACT | how)
    for figure in ("error", "gap_percent", "margin"):
        assert getattr(found, figure) == pytest.approx(getattr(plain, figure), rel=1e-6)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_the_gadget_compiles_for_a_gpu(dtype):
    pytest.importorskip("cuda.bindings")
    rule = choose_method({"dtype": dtype}, SPOT_DEFAULTS).trace
    assert cached_machine_code(gadget_source(rule, dtype), 90)


def test_translation():
    assert (translate(0.5, 0.5, 1), translate(0.5, 1, 1)) == (1, 0)
    assert translate(0.5, 0.75, 1) == pytest.approx(3 / 7)
    assert (np.diff([translate(0, size, 2) for size in np.linspace(0, 2, 9)]) < 0).all()
    for sizes in (0.5, 2, 1), ("a", 1, 2):
        with pytest.raises(ArgumentError, match="do not rise"):
            translate(*sizes)


def lines_of(pack, start=""):
    lines = listing(pack.contents.program)
    return [line.removeprefix(start).strip() for line in lines if line.startswith(start)]


def test_a_bet_off_the_tree_gets_the_tree_that_the_spot_would_give(spot, turn):
    found = resolve(turn, "x b45", iterations=2, **EXACT)
    (pack := found.policy().pack).verify()
    assert not found.whole
    assert lines_of(pack) == lines_of(cfrc.compile(spot(rest='[tree]\nadd = ["x b45"]\n')), "x b45")


def test_a_polar_bet_off_the_tree_is_called_as_theory_says(spot, solved):
    """IP has the nuts or nothing, and the tree lets it bet the pot or half of it."""
    polar = spot("river", oop="QdQc", ip="KdKc,6d5d", stack=100)
    blueprint = solved(polar, 2000).policy()
    found = resolve(blueprint, "x b25", max_margin=True, target="0.01%", **EXACT)
    # Calling with chance c gives the nuts 25 c of their promised 50, and a bluff 100 - 125 c of 0.
    assert found[0, "QdQc x b25"]["c"] == pytest.approx(1, abs=0.01)
    assert found.margin == pytest.approx(25, abs=0.1)
    assert found.error == pytest.approx(0, abs=1e-6)

    shallow = solved(
        replace(polar, stakes=replace(polar.stakes, stack=300), sizes=only(polar, 0)), 2000
    )
    found = resolve(shallow.policy(), "x b300", target="0.01%", **EXACT)
    # Against 50, calls are 2/3 and the nuts make 100/3. A call of 1/4 stops bluffs, and gives 75.
    assert found[0, "QdQc x b300"]["c"] == pytest.approx(1 / 4, abs=0.01)
    assert found.error == pytest.approx((75 - 100 / 3) / 2, abs=0.1)


def only(spot, size):
    """The sizes with only that one of the river's bets."""
    river = {"bet": spot.sizes[2][0]["bet"][size : size + 1]}
    return *spot.sizes[:2], (river, river)


def test_a_line_goes_on_after_a_bet_off_the_tree(turn):
    found = resolve(turn, "x b45 c 9d x b70", iterations=5, **EXACT)
    assert list(found[0, "AsAh x b45 c 9d x b70"]) == ["f", "c", "b355"]
    assert found.error >= resolve(turn, "x b45", iterations=5, **EXACT).error


def test_further_sizes_are_the_heros_and_help(solved):
    blueprint = solved("river", 500).policy()
    how = {"max_margin": True, "iterations": 500, **EXACT}
    found = resolve(blueprint, "", bets=["20%", "allin"], raises="3x", **how)
    assert list(found[0, "AsAh"]) == ["x", "b20", "b50", "b100", "b400"]
    assert list(found[0, "AsAh x b50"]) == ["f", "c", "b150", "b400"]
    assert found.policy().line_arrays("x").actions == ["x", "b50", "b100"]
    assert found.error_percent < 0.05


@pytest.fixture(scope="module")
def kept(solved, tmp_path_factory):
    solver, path = solved(iterations=40), tmp_path_factory.mktemp("kept") / "kept.cfrpack"
    solver.save(path, keep="turn")
    return solver.policy(), path


def without(path, prefix):
    plain = PlainPack.read(path.read_bytes())
    for name in [name for name in plain["strategy"] if name.startswith(prefix)]:
        del plain["strategy"][name]
    (bare := path.with_name(f"no-{prefix}.cfrpack")).write_bytes(plain.encode())
    return Policy.load(bare)


@pytest.mark.parametrize("line", ["x", "x b45", "x x 9c", "x x 9c b30"])
def test_a_kept_pack_makes_the_promises_of_the_whole(kept, tmp_path, line):
    whole, path = kept
    whole.pack.save(tmp_path / "whole.cfrpack")
    older = without(tmp_path / "whole.cfrpack", "best")
    errors = [resolve(each, line, iterations=2, **EXACT).error for each in (whole, path, older)]
    assert errors == pytest.approx([errors[0]] * 3) and errors[0] > 0


def test_dropped_streets_are_solved_again_safely(spot, solved, tmp_path):
    solver = solved(spot(oop="AA,98s", ip="AK,A5s", stack=60), 150)
    solver.save(path := tmp_path / "kept.cfrpack", keep="turn")
    safe, unsafe = Policy.load(path), without(path, "best")
    whole = safe.complete()
    assert whole[0, "AsAh x x 9c"] == pytest.approx(safe[0, "AsAh x x 9c"])
    assert whole.exploitability <= solver.exploitability() + 0.1  # 0.1% of the one pot
    assert unsafe.complete().exploitability > whole.exploitability
    with pytest.raises(PackError, match="--unsafe"):
        resolve(unsafe, "x")
    assert resolve(unsafe, "x", unsafe=True, iterations=1).error is None


def test_a_large_pack_keeps_only_the_values_before_the_card(solved, monkeypatch, tmp_path):
    monkeypatch.setattr(problem, "_MOST_ROOT_VALUES", 1000)
    (solver := solved(iterations=300)).save(path := tmp_path / "kept.cfrpack", keep="turn")
    kept = Policy.load(path)
    assert {name[:-4] for name in kept.pack.sections["strategy"].arrays} == {
        "average",
        "exit_value",
        "best_exit",
    }
    # The target is at most 0.1% of each pot that can see a river.
    assert kept.complete().exploitability <= solver.exploitability() + (100 + 220 + 220) / 1000
    agent = Agent(kept, seconds=None, iterations=2, **EXACT)
    agent._can_search = lambda position: False
    agent.deal(1, "AdKd")
    agent.observe("b45 c 9c x")
    assert (agent.last.line, agent.act()[0] in "xb") == ("b45 c", True)


def test_a_board_that_leaves_no_pair_of_hands(spot, solved):
    blueprint = solved(spot(ip="9d9c")).policy()
    with pytest.raises(NotFoundError, match="no pair of hands"):
        resolve(blueprint, "x x 9d")
    (agent := Agent(blueprint, seconds=None, iterations=1, **EXACT)).deal(0, "AsAh")
    agent.observe("x x 9d x b30")
    assert agent.act() and agent.last is None


def test_a_kept_pack_with_some_of_its_values_is_refused(kept):
    with pytest.raises(PackError, match=r"best_root\.1\.1 is missing"):
        without(kept[1], "best_root.1.1").pack.verify()


@pytest.mark.parametrize(
    ("line", "options", "error", "message"),
    [
        ("x b401", {}, NotFoundError, "x, b1 to b400"),
        ("b60 b100", {}, NotFoundError, "f, c, b120 to b400"),
        ("b60 f", {}, NotFoundError, "nobody acts"),
        ("x x Ks", {}, NotFoundError, "already on the board"),
        ("x b45", {"player": 1}, ArgumentError, "lacks IP's b45"),
        ("x", {"unsafe": True, "max_margin": True}, ArgumentError, "has none"),
        ("x", {"bets": ["half"]}, ArgumentError, "not a size"),
        ("x", {"target": "soon"}, ArgumentError, "a target is"),
        ("x", {"player": 2}, NotFoundError, "0 and 1"),
    ],
)
def test_refusals(turn, line, options, error, message):
    with pytest.raises(error, match=message):
        resolve(turn, line, **options)


def test_a_rake_takes_unsafe_resolving_only(spot, solved):
    blueprint = solved(spot("river", '[rake]\nrate = "5%"\n')).policy()
    with pytest.raises(ArgumentError, match="constant sum"):
        resolve(blueprint, "x")
    found = resolve(blueprint, "", player="both", unsafe=True, iterations=100, **EXACT)
    assert found.error is None and found.policy().exploitability < blueprint.exploitability


def test_a_line_that_the_hero_never_plays_costs_nothing(spot, solved):
    blueprint = solved(spot("river", '[[lock]]\nline = ""\nstrategy = { b50 = 1 }\n')).policy()
    assert resolve(blueprint, "x b50", iterations=5, **EXACT).error == 0


def test_the_command(turn, tmp_path):
    def run(*words, status=0):
        result = CliRunner().invoke(main, ["resolve", *map(str, (blueprint, *words))])
        assert result.exit_code == status, result.output
        return result.stdout

    turn.pack.save(blueprint := tmp_path / "blueprint.cfrpack")
    out = tmp_path / "out.cfrpack"
    record = json.loads(run("x x 9d", "--player", "both", "-o", out, "--json"))
    assert (record["players"], record["whole"], record["stopped_by"]) == ([0, 1], True, "target")
    assert record["error_percent"] <= 0.2
    assert evaluate(blueprint, out).exploitability <= turn.exploitability + record["error"] / 2
    assert "the subgame alone" in run("x b45", "--unsafe", "--iterations", 3, "-o", out)
    assert Policy.load(out).line_report().to_call == 45
    assert "overwrite" in run("x", "-o", blueprint, "--json", status=1)
    Solver(Pack.load(out)).step(1)


def test_a_resolution_takes_keys_as_a_policy_does(river):
    found = resolve(river, "x", iterations=1, **EXACT)
    assert (1, "AhAs x") not in found and (1, "AdKd\tx") in found
    for key in "AdKd x", (1,), (1, 5), (1, ""), (0, "AsAh x"):
        assert key not in found


def test_an_agent_takes_a_resolution_that_fits_its_blueprint(river):
    found = resolve(river, "", iterations=30, **EXACT)
    (agent := Agent(found, search=None)).deal(0, "AsAh")
    assert agent.strategy() == pytest.approx(found[0, "AsAh"]) != river[0, "AsAh"]
    with pytest.raises(ArgumentError, match="does not fit"):
        Agent(resolve(river, "b7", iterations=1, **EXACT))
