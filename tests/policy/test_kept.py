"""Packs that stop at a street, and the values that every solved spot stores."""

import csv
import subprocess
import sys
from dataclasses import asdict

import numpy as np
import pytest

import cfrc
from cfrc_formats import ArgumentError, PackError
from cfrc_runtime import Batch, Pack, Policy, Solver, evaluate
from support.plain_pack import COMMITTED, PlainPack
from support.spots import make_spot, spot_text

BETS = '[flop]\nbet = ["50%"]\n[turn]\nbet = ["50%"]\n[river]\nbet = ["100%"]\n'
TURN_BETS = BETS.removeprefix('[flop]\nbet = ["50%"]\n')
# Three suits are interchangeable.
FLOP = {"board": "Ks 7s 2s", "oop": "AA,QJs:0.5,65s", "ip": "QQ:0.7,AJs,98s"}
TURN = FLOP | {"board": "Ks 7s 2s 3s"}


def saved(folder, spot, iterations=30, **options):
    """The policies of one solve, by the last street kept."""
    solver, policies = Solver(cfrc.compile(spot), device="cpu", **options), {}
    solver.step(iterations)
    for keep in ("flop", "turn", "river")[len(spot.board) - 3 :]:
        solver.save(folder / f"{keep}.cfrpack", keep=keep)
        policies[keep] = Policy.load(folder / f"{keep}.cfrpack")
    return policies


@pytest.fixture(scope="module")
def flop(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("flop"), make_spot(BETS, **FLOP), dtype="float64")


def evs(report):
    return {(each.hand, a): ev for each in report.hands for a, ev in each.action_evs.items()}


def test_the_streets_that_are_kept_answer_as_the_whole_solve_does(flop):
    for keep, line in [("flop", "x b50"), ("turn", ""), ("turn", "b50 c Ad x")]:
        flop[keep].pack.verify()
        assert asdict(flop[keep].line_report(line)) == asdict(flop["river"].line_report(line))
        assert not flop[keep].line_report(line).resolved
    assert flop["flop"].exploitability == flop["river"].exploitability


def test_no_later_street_is_stored_and_an_older_reader_must_refuse(flop):
    streets = {
        keep: {
            name.split(".")[1]
            for name in policy.pack.sections["strategy"].arrays
            if "root" not in name
        }
        for keep, policy in flop.items()
    }
    assert streets == {"flop": {"0"}, "turn": {"0", "1"}, "river": {"0", "1", "2"}}
    assert flop["turn"].pack.sections["kept"].required
    assert set(flop["turn"].pack.sections) == {"holdem", "situation", "kept", "strategy"}
    assert set(flop["river"].pack.sections) == {"holdem", "situation", "strategy", "state"}


def test_the_page_is_enough_to_read_the_values(tmp_path):
    """Nobody can bet, and the aces win on every river but the last two nines."""
    saved(tmp_path, make_spot(board="Kc Jd 7h 2s", oop="AsAh", ip="9s9h:0.25"), 1)
    plain = PlainPack.read((tmp_path / "turn.cfrpack").read_bytes())
    assert plain.sections["kept"]["meta"] == {"streets": 1}
    oop, ip = (plain["strategy"][f"exit_value.0.{player}"][0, 0, 0] for player in (0, 1))
    assert (oop, ip) == pytest.approx((42 / 44 - 0.5, 2 / 44 - 0.5), abs=1e-6)


def spot_of_entry(whole, entry, bets):
    """What follows a card as a spot of its own, with the ranges that the whole solve brings."""
    reports = whole.line_report(entry), whole.line_report(f"{entry} x")
    oop, ip = (",".join(f"{each.hand}:{each.weight!r}" for each in r.hands) for r in reports)
    first = reports[0]
    return make_spot(bets, board=first.board, pot=first.pot, stack=first.stack, oop=oop, ip=ip)


@pytest.mark.parametrize(
    ("keep", "entry"),
    [("turn", "x b50 c Ad x x 4c"), ("turn", "x x 9c b50 c 9s"), ("flop", "b50 c 9c")],
)
def test_an_older_pack_gives_an_equilibrium_of_the_ranges_that_come(flop, tmp_path, keep, entry):
    """The judge is an explicit tree, given the answers key by key."""
    flop[keep].pack.save(tmp_path / "kept.cfrpack")
    kept = without_values(tmp_path / "kept.cfrpack", "best")
    bets = TURN_BETS if keep == "flop" else '[river]\nbet = ["100%"]'
    pack = cfrc.compile(spot_of_entry(flop["river"], entry, bets), expand=True, dataflow=False)
    Solver(pack, device="cpu").save(blank := tmp_path / "blank.cfrpack")
    keys = [(player, key) for player in (0, 1) for key in Policy.load(blank).keys(player)]
    answers = {(p, key): kept[p, f"{key[:4]} {entry}{key[4:]}"] for p, key in keys}
    score, report = evaluate(pack, answers), kept.line_report(entry)
    assert score.exploitability <= 0.001 * report.pot
    assert report.ev == pytest.approx(score.value, abs=1e-6)
    assert report.resolved and kept.line_arrays(f"{entry} x").resolved


def test_merged_suits_are_solved_again_alike(flop):
    hearts, clubs = (flop["flop"].line_report(line) for line in ("x x 9h x x 4d", "x x 9c x x 4h"))
    renamed = str.maketrans("hdc", "chd")
    found = {frozenset((h.hand[:2], h.hand[2:])): h for h in clubs.hands}
    for hand in hearts.hands:
        twin = found[
            frozenset((hand.hand[:2].translate(renamed), hand.hand[2:].translate(renamed)))
        ]
        assert twin.strategy == hand.strategy
        assert twin.action_evs == pytest.approx(hand.action_evs)


def test_a_polar_river_is_solved_again_as_theory_says(tmp_path):
    Solver(COMMITTED / "polar-turn-1.0.cfrpack", resume=True).save(tmp_path / "kept", keep="turn")
    policy = Policy.load(tmp_path / "kept")
    assert policy[0, "7c6c x x 4s"]["b100"] == pytest.approx(0.5, abs=0.02)
    assert policy.line_report("x x 4s b100").frequencies["c"] == pytest.approx(0.5, abs=0.02)


def test_a_lock_on_a_later_street_is_kept_and_exploited(tmp_path):
    lock = '[[lock]]\nline = "x x 4s b100"\nstrategy = { f = 1 }\n'
    policy = saved(tmp_path, make_spot(TURN_BETS + lock, **TURN))["turn"]
    assert policy.line_report("x x 4s b100").frequencies["f"] == pytest.approx(1)
    assert policy[0, "6h5h x x 4s"]["b100"] > 0.99


@pytest.mark.parametrize("line", ["x x 4d", "x x 4d x"])
def test_a_line_that_is_never_played_still_has_a_strategy(tmp_path, line):
    lock = '[[lock]]\nline = ""\nstrategy = { b50 = 1 }\n'
    policy = saved(tmp_path, make_spot(TURN_BETS + lock, **TURN))["turn"]
    assert (policy.line_report(line).reach, policy.line_report(line).ev) == (0, None)
    assert policy[1, "AsJs x x 4d b100"]["c"] > 0.99  # the nuts


@pytest.mark.parametrize("ip", ["QsQh", "QsQh,AhKd"])
def test_a_card_that_leaves_no_pair_of_hands(tmp_path, ip):
    policy = saved(tmp_path, make_spot(TURN_BETS, **TURN | {"oop": "AsAh", "ip": ip}))["turn"]
    report = policy.line_report("x x Qh")
    assert (report.ev, report.hands[0].ev) == (None, None)
    assert report.hands[0].strategy == {"x": 0.5, "b100": 0.5}


def without_values(path, kind="exit_value"):
    plain = PlainPack.read(path.read_bytes())
    for name in [name for name in plain["strategy"] if name.startswith(kind)]:
        del plain["strategy"][name]
    (bare := path.with_name("bare.cfrpack")).write_bytes(plain.encode())
    return Policy.load(bare)


@pytest.mark.parametrize("storage", [32, 16])
def test_stored_values_are_those_worked_out_in_float64(tmp_path, storage):
    stored = saved(tmp_path, make_spot(BETS, **FLOP), storage=storage)["turn"]
    bare = without_values(tmp_path / "river.cfrpack")
    for line in ("", "x b50", "b50 c 9c x"):
        assert evs(stored.line_report(line)) == pytest.approx(evs(bare.line_report(line)), abs=2e-3)


def test_an_ev_that_float32_would_blur_is_worked_out_or_left_out(tmp_path):
    # The aces block all but a millionth of IP's range, and beat that unless a nine comes.
    ranges = {"oop": "AsAh,3c3d", "ip": "AsKd:0.7,Ah9d:0.3,9s9h:1e-6"}
    policies = saved(tmp_path, make_spot(board="Kc Jd 7h 2s", **ranges))
    whole, kept = (policies[keep].line_report() for keep in ("river", "turn"))
    assert (whole.hands[0].hand, whole.hands[0].ev) == ("AsAh", pytest.approx(100 * 42 / 44))
    assert kept.hands[0].ev is None
    assert (kept.hands[1].ev, kept.ev) == pytest.approx((whole.hands[1].ev, whole.ev), abs=1e-3)


def test_a_stored_line_is_valued_without_an_engine(tmp_path):
    saved(tmp_path, make_spot(BETS, **FLOP), 2)
    script = (
        "import sys, cfrc_runtime\n"
        "policy = cfrc_runtime.Policy.load(sys.argv[1])\n"
        "for line in '', 'x x 9c', 'x x 9c x x 4h': policy.line_report(line)\n"
        "assert not {'numba', 'cfrc_runtime.public.cpu.engine'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "river.cfrpack"], check=True)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda pack: pack.sections["kept"]["meta"].update(streets=0), "cannot stop after 0"),
        (lambda pack: pack.sections["kept"]["meta"].update(streets=2), "cannot stop after 2"),
        (lambda pack: pack.sections.pop("kept"), r"average\.1\.0 is missing"),
        (lambda pack: pack["strategy"].pop("exit_value.0.0"), r"exit_value\.0\.0 is missing"),
        (lambda pack: pack["strategy"]["exit_value.0.1"].fill(np.nan), "is nan"),
    ],
)
def test_a_kept_pack_that_lies(tmp_path, edit, message):
    saved(tmp_path, make_spot(TURN_BETS, **TURN), 1)
    edit(plain := PlainPack.read((path := tmp_path / "turn.cfrpack").read_bytes()))
    path.write_bytes(plain.encode())
    with pytest.raises(PackError, match=message):
        Pack.load(path).verify()


def test_what_needs_every_street_says_so(flop, tmp_path):
    kept = flop["turn"].pack
    with pytest.raises(PackError, match="--keep"):
        Solver(kept, resume=True)
    with pytest.raises(PackError, match="--keep"):
        evaluate(kept, kept)
    assert evaluate(kept, flop["river"]).value == pytest.approx(flop["river"].value)
    Solver(kept, device="cpu", dtype="float64").save(tmp_path / "afresh.cfrpack")
    assert not Policy.load(tmp_path / "afresh.cfrpack").line_arrays("x x 9c x x 4h").resolved


@pytest.mark.parametrize(
    ("source", "keep", "message"),
    [
        ("builtin:kuhn", "turn", "hold'em"),
        (make_spot(**TURN), "flop", "starts on the turn"),
        (make_spot(**TURN), 1, "one of preflop"),
    ],
)
def test_a_street_that_the_game_lacks(tmp_path, source, keep, message):
    with pytest.raises(ArgumentError, match=message):
        Solver(cfrc.compile(source), device="cpu").save(tmp_path / "kept", keep=keep)
    assert not list(tmp_path.iterdir())


def test_a_batch_keeps_an_instance_with_its_own_values(tmp_path):
    batch = Batch(cfrc.compile(make_spot(TURN_BETS, **TURN)), 2, device="cpu", dtype="float64")
    batch.set_root_ranges(["AA", "QJs"], ["QQ", "AJs,98s"])
    batch.step(5)
    batch.save(1, tmp_path / "kept", keep="turn")
    assert Policy.load(tmp_path / "kept").line_report().ev == pytest.approx(batch.values()[1])


def test_the_commands_mark_a_line_that_is_solved_again(run, tmp_path):
    (spot := tmp_path / "spot.toml").write_text(spot_text(TURN_BETS, **TURN))
    run("solve", spot, "--iterations", 9, "--keep", "turn", "-o", kept := tmp_path / "kept.cfrpack")
    assert run("inspect", kept, "--json")["solved"]["keep"] == "turn"
    assert "to the turn" in run("inspect", kept)
    for line, resolved in {"x": False, "x x 4d x": True}.items():
        for key in (line, f"AsJs {line}"):
            assert run("show", kept, key, "--json")["resolved"] is resolved
            assert ("Re-solved" in run("show", kept, key)) is resolved
        run("export", kept, "--line", line, "-o", table := tmp_path / "line.csv")
        assert ("resolved" in next(csv.reader(table.read_text().splitlines()))) is resolved


def test_the_commands_refuse_a_street_before_they_solve(run, tmp_path):
    (spot := tmp_path / "spot.toml").write_text(spot_text(TURN_BETS, **TURN))
    words = spot, "--seconds", 1000, "--keep", "flop"
    assert (
        "starts on"
        in run("solve", *words, "-o", tmp_path / "x", "--json", status=1)["error"]["message"]
    )
    run("solve", *words, status=2)
    assert run("solve-many", *words, "-o", tmp_path, "--json", status=1)["failed"] == 1


def test_solve_many_solves_again_to_keep_more(run, tmp_path):
    (spot := tmp_path / "spot.toml").write_text(spot_text(TURN_BETS, **TURN))
    for keep, status in [("turn", "solved"), ("turn", "skipped"), ("river", "solved")]:
        words = spot, "--iterations", 2, "--keep", keep, "-o", tmp_path, "--json"
        (row,) = run("solve-many", *words)["results"]
        assert (row["status"], "kept" in Pack.load(row["output"]).sections) == (
            status,
            keep == "turn",
        )
