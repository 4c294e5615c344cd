from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import cfrc
from cfrc.bench import peers, timing
from cfrc.bench.studies import (
    batch,
    boards,
    commands,
    discounts,
    flops,
    hands,
    research,
    rules,
    speed,
    stakes,
    suite,
    walk,
)
from cfrc.bench.study import mean_ratios
from cfrc_runtime import Batch, Solver
from cfrc_runtime.rules.builtin import RULES
from support.paths import DATA
from support.spots import spot_text

KUHN_VALUE = -1 / 18
TURN = "Ks Js Th 7d"


@pytest.fixture
def spot():
    def write(**keys):
        Path("spot.toml").write_text(spot_text(**keys))
        return "spot.toml"

    return write


def test_trials_take_turns_and_give_medians():
    clock = iter([1, 10, 9, 20, 2, 90])
    assert timing.medians({"a": clock.__next__, "b": clock.__next__}, 3) == {"a": 2, "b": 20}


def test_a_mean_covers_the_games_that_have_the_ratio():
    (row,) = mean_ratios([{"x_ratio": 2, "x_us": 5}, {"x_ratio": 8}, {"x_us": 1}])
    assert row == {"ratio": "x_ratio", "games": 2, "geometric_mean": pytest.approx(4), "least": 2}


@pytest.mark.parametrize("game", ["kuhn", "builtin:kuhn"])
def test_the_suite_certifies_each_peer(measure, game):
    pytest.importorskip("pyspiel")
    found = measure(game)
    (row,), certificates = found["game"], found["certificate"]
    assert row["nodes"] == 58
    assert len(certificates) == 1 + peers.has_liteefg()
    for each in certificates:
        assert each["holds"]
        assert abs(each["peer_value"] - KUHN_VALUE) <= each["bound"]
        assert row[f"{each['peer']}_ratio"] == row[f"{each['peer']}_us"] / row["fused_us"]


def test_no_peer_is_given_a_game_without_its_locks(measure):
    pytest.importorskip("pyspiel")
    solver = Solver(cfrc.compile("builtin:kuhn"), device="cpu")
    solver.lock(0, "K", {"check": 1})
    solver.save("locked.cfrpack")
    assert "certificate" not in measure("locked.cfrpack")


def test_a_peer_with_another_value_fails_the_run(measure, monkeypatch):
    pytest.importorskip("pyspiel")
    monkeypatch.setattr(peers.OpenSpiel, "value", lambda _: 2.0)
    certificates = measure("kuhn", status=1)["certificate"]
    assert [row["peer"] for row in certificates if not row["holds"]] == ["openspiel"]


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_the_papers_protocol_stays_within_its_operations(device, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.setattr(suite, "_TIMED", dict.fromkeys(suite._TIMED, 5))
    row = suite.papers_protocol(cfrc.compile("builtin:kuhn"), {"device": device})
    assert 2 * 5 < row["aten_operations"] <= row["paper_operations"] == 8 * 5 + 32
    assert row["graph_path"] == {"cpu": "eager", "cuda": "CUDA graph"}[device]


def test_speed_sets_an_iteration_beside_its_traffic(measure, spot, monkeypatch):
    monkeypatch.setattr(speed, "_COPIED_BYTES", 2**20)
    found = measure("builtin:kuhn", spot(), "--study", "speed")
    tree, holdem = found["game"]
    cells = cfrc.compile("spot.toml").summary.cells
    for row, traffic in ((tree, 16 * 30 + 28 * 26), (holdem, 20 * cells)):
        assert row["floor_us"] * row["copy_gb_per_second"] * 1e3 == pytest.approx(traffic)
        assert 0 < row["allocated_bytes"] <= row["planned_bytes"]
    assert (tree["rule"], holdem["rule"]) == ("cfr+", "dcfr")
    assert [row["target"] for row in found["target"]] == ["0.5%", "0.1%"] * 2
    assert all(
        row["exploitability_percent"] <= float(row["target"][:-1]) for row in found["target"]
    )


def test_a_batch_gives_the_values_of_its_solo_solves(measure, spot):
    rows = measure("builtin:kuhn", spot(), "--study", "batch", "--instances", 20)["game"]
    assert [(row["instances"], row["solo_sampled"]) for row in rows] == [(20, 16)] * 2
    assert all(row["value_difference"] < 1e-3 for row in rows)


def test_a_batch_needs_no_labels(measure):
    cfrc.compile("builtin:kuhn", labels=False).save("bare.cfrpack")
    (row,) = measure("bare.cfrpack", "--study", "batch", "--instances", 3)["game"]
    assert row["value_difference"] < 1e-12


def test_a_batch_skips_a_game_without_ranges(run):
    Path("x.efg").write_text('EFG 2 R "" { "A" "B" } p "" 1 1 "" { "a" } 0 t "" 1 "" { 1, -1 }')
    assert "skips x.efg" in run("x.efg", "--study", "batch", status=1).stderr


def test_seeded_ranges_differ_but_keep_merged_suits_equal(spot):
    pack = cfrc.compile(spot(board="Ks Js Ts 7s"))
    assert pack.summary.symmetries == 6
    oop, ip = batch.spot_ranges(Solver(pack, device="cpu"), 3, Path())
    assert len(np.unique(oop, axis=0)) == 3
    Batch(pack, 3, device="cpu").set_root_ranges(oop, ip)


def test_rules_tries_each_rule_in_both_orders(measure, spot):
    found = measure("builtin:kuhn", spot(), "--study", "rules", "--target", "5%")
    assert len(found["game"]) == len(found["summary"]) == 2 * 2 * len(RULES)
    assert all(row["reached"] for row in found["game"])
    assert sum(row["wins"] for row in found["summary"]) >= 2


def test_a_rule_that_misses_never_wins_or_leads():
    runs = [
        ("a", "steady", True, 1.0),
        ("a", "uneven", True, 0.25),
        ("b", "steady", True, 1.0),
        ("b", "uneven", False, 2.0),
        ("c", "steady", False, 2.0),
        ("c", "uneven", False, 2.0),
    ]
    shared = {"family": "tree", "updates": "alternating"}
    keys = "game", "rule", "reached", "wall_seconds"
    steady, uneven = rules.summarise([shared | dict(zip(keys, run, strict=True)) for run in runs])
    keys = "rule", "wins", "misses", "lower_bound", "relative_time"
    assert [steady[key] for key in keys] == ["steady", 1, 1, False, pytest.approx(2)]
    assert [uneven[key] for key in keys] == ["uneven", 1, 2, True, pytest.approx(2**0.5)]


def test_convergence_draws_a_panel_for_each_game(measure, spot):
    matplotlib = pytest.importorskip("matplotlib")
    pytest.importorskip("torch")
    cfrc.compile("builtin:kuhn").save("$x_$.cfrpack")
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        words = "--study", "convergence", "--target", "5%", "--seconds", 60, "--plot", "x.svg"
        found = measure("$x_$.cfrpack", spot(), *words)
    assert [row["engine"] for row in found["game"]] == ["fused", "dataflow", "fused"]
    assert found["game"][0]["exploitability"] <= 0.05 * 4 < found["point"][0]["exploitability"]
    assert {"$x_$", "spot.toml"} <= set(ElementTree.parse("x.svg").getroot().itertext())


def test_hands_grows_the_turn_subgame(measure, monkeypatch):
    monkeypatch.setattr(hands, "GAMES", {"turn-1": 1, "turn-2": 2})
    small, large = measure("--study", "hands")["game"]
    assert (small["hands"], large["hands"]) == (1, 2)
    assert (large["nodes"] - 1) / (small["nodes"] - 1) in (2, 3, 4)  # a subtree for each deal


def test_compile_times_exports_here_and_other_sources_in_a_child(measure, spot):
    pytest.importorskip("pyspiel")
    found = measure("kuhn", spot(), "--study", "compile", "--expand")
    assert {"from_efg_seconds", "from_game_seconds", "start_seconds"} <= set(found["game"][0])
    assert [row["holds"] for row in found.get("certificate", [])] == [True] * peers.has_liteefg()
    (source,) = found["source"]
    assert source["nodes"] == cfrc.compile("spot.toml", expand=True).summary.nodes
    assert source["peak_resident_bytes"] > 2**20


def test_two_ranks_each_hold_a_share(measure, spot):
    pytest.importorskip("torch")
    (row,) = measure(spot(board=TURN), "--study", "ranks")["game"]
    assert 0.5 <= row["state_share"] < 1
    # Each player's float32 values cross once for each way into the river.
    summary = cfrc.compile("spot.toml").summary
    assert row["exchanged_bytes"] == 4 * summary.entries[1] * sum(summary.widths[:2])


def test_commands_are_timed_whole(measure, spot, monkeypatch):
    monkeypatch.setattr(commands, "FEW_REPEATS", 1)
    betting = spot(board=TURN, rest='[river]\nbet = ["50%", "100%"]\nraise = ["a"]')
    rows = measure("builtin:kuhn", betting, "--study", "commands")["game"]
    solve, compiling, first, kept, whole, show = rows
    assert [row["command"].split()[0] for row in rows] == [
        *("solve", "compile", "first"),
        *("solve", "solve", "show"),
    ]
    assert 0 < kept["output_bytes"] < whole["output_bytes"]
    assert compiling["output_bytes"] > 0 and first["seconds"] > 0
    assert solve["output_bytes"] is show["output_bytes"] is None
    assert show["peak_resident_bytes"] > 2**20


def test_boards_are_solved_and_reported_whole(measure, spot, monkeypatch, tmp_path):
    (listed := tmp_path / "boards.txt").write_text("Ks Js Th 7d\nKs Js Th 2c\n")
    monkeypatch.setattr(boards, "_BOARDS", listed)
    betting = spot(board=TURN, rest='[turn]\nbet = ["50%"]')
    (row,) = measure(betting, "--study", "boards")["game"]
    assert row["boards"] == 2 and 0 < row["report_seconds"] < row["seconds"]
    assert 0 < row["iterating_share"] < 1


def test_stakes_time_one_tree_for_chips_with_a_rake_and_for_prizes(measure, spot, monkeypatch):
    packs, warmed = [], stakes.warmed
    monkeypatch.setattr(stakes, "warmed", lambda pack, how: packs.append(pack) or warmed(pack, how))
    (row,) = measure(spot(rest='[river]\nbet = ["50%"]'), "--study", "stakes")["game"]
    played = [(bool(p.contents.stakes.rake_rate), bool(p.contents.stakes.payouts)) for p in packs]
    assert played == [(False, False), (True, False), (False, True)]
    assert len({pack.summary.cells for pack in packs}) == 1
    assert row["icm_ratio"] == pytest.approx(row["icm_us"] / row["chips_us"])


def test_discounts_count_the_iterations_to_each_target(measure, monkeypatch):
    river = discounts.GAMES["Th 6h 5c Js 3d"]
    monkeypatch.setattr(discounts, "GAMES", {"river": river})
    found = measure("--study", "discounts")
    assert len(found["game"]) == len(found["summary"]) == 2 * len(discounts._CANDIDATES)
    row = next(r for r in found["game"] if (r["candidate"], r["target"]) == ("dcfr", "0.1%"))
    solver = Solver(river.compile(), rule="dcfr", device="cpu")
    percents = [
        solver.solve(iterations=round(share * row["iterations"])).exploitability_percent
        for share in (0.6, 1.6)
    ]
    assert row["ratio"] == 1 and percents[0] > 0.1 > percents[1]


def test_the_race_study_sets_default_flags_beside_the_best_rule(measure):
    (row,) = measure("builtin:leduc", "--study", "race", "--target", "0.1%")["game"]
    assert row["reached"] and row["best_rule"] in set(RULES) - {"cfr"}
    assert row["time_ratio"] == row["wall_seconds"] / row["best_seconds"]


def test_a_bare_walk_meets_every_node(measure):
    pytest.importorskip("pyspiel")
    (row,) = measure("kuhn", "builtin:kuhn", "--study", "walk")["game"]
    assert row["same_digest"] and row["nodes"] == walk.bare_walk("kuhn_poker") == 58


def test_research_sets_each_job_beside_its_peer(measure, monkeypatch):
    jobs = {name: job for name, job in research.GAMES.items() if "user" in name or "matrix" in name}
    monkeypatch.setattr(research, "GAMES", jobs)
    monkeypatch.setattr(research, "_MATRIX_SIZE", 40)
    rule, matrix = measure("--study", "research")["game"]
    assert rule["ratio"] == rule["other_us"] / rule["our_us"]
    assert abs(matrix["difference"]) < 1e-9


def test_a_subset_of_all_the_flops_has_no_error(measure, monkeypatch):
    monkeypatch.setattr(flops, "list_boards", lambda *_: {"AsKd7c": 1, "9h8h2c": 1})
    monkeypatch.setattr(flops, "_SIZES", (2,))
    rows = measure("--study", "flops", "--target", "50%", DATA / "spots/flop_only.toml")["game"]
    assert [row["error"] for row in rows] == pytest.approx([0] * 3, abs=1e-9)
    assert all(row["random"] > 0 for row in rows)
