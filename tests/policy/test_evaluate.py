import csv
import json

import numpy as np
import pytest

import cfrc
from cfrc_formats import ArgumentError
from cfrc_runtime import Policy, evaluate
from support import random_games
from support.random_games import decide, random_game, spec_of, with_payoffs
from support.reference import Game

AWKWARD = ["=1+1", "'=1+1", "'plain", "-3", " @x", "\t+", 'a,"b"\r\nc', "[red]é\x1b[2J", "07"]
HEADER = "player,key,action,probability\n"


def random_strategy(game, seed):
    rng = np.random.default_rng(seed)
    profile = {key: rng.dirichlet(np.ones(count)).tolist() for key, count in game.actions.items()}
    named = {key: {f"a{at}": p for at, p in enumerate(row)} for key, row in profile.items()}
    return profile, named


@pytest.mark.parametrize("name", ["one node", "medium", "only player 1 moves", "all zeros"])
def test_scores_match_a_recursive_best_response(name):
    spec = random_games.variety(name)
    game = Game(spec)
    profile, named = random_strategy(game, 0)
    score = evaluate(cfrc.compile(spec), named)
    assert score.value == pytest.approx(game.value(profile))
    assert score.exploitability == pytest.approx(game.exploitability(profile))
    percent_of_range = score.exploitability_percent / 100 * np.ptp(spec.payoffs[:, 0])
    assert percent_of_range == pytest.approx(score.exploitability)


def test_the_packs_payoffs_and_locks_apply(solve):
    spec = random_game(4)
    payoffs = np.random.default_rng(0).normal(size=len(spec.payoffs))
    game = Game(with_payoffs(spec, payoffs))
    locked = next(key for key, count in game.actions.items() if count > 1)
    profile, named = random_strategy(game, 1)
    profile[locked] = game.uniform()[locked]

    def change(solver):
        solver.set_payoffs(payoffs)
        solver.lock(*locked, profile[locked])

    pack = solve(spec, 0, change)
    expected = pytest.approx(game.exploitability(profile, [locked]))
    assert evaluate(pack, named).exploitability == expected
    del named[locked]
    assert evaluate(pack, named).exploitability == expected


def test_a_solved_pack_is_matched_by_keys_or_by_its_digest(solve, kuhn):
    policy, other_tree = Policy.load(kuhn), random_games.kuhn()
    profile = {key: list(policy[key].values()) for key in Game(other_tree).actions}
    expected = pytest.approx(Game(other_tree).exploitability(profile))
    assert evaluate(cfrc.compile(other_tree), kuhn).exploitability == expected
    assert evaluate(cfrc.compile("builtin:kuhn", labels=False), kuhn).exploitability == expected
    with pytest.raises(ArgumentError, match="--no-labels"):
        evaluate(cfrc.compile("builtin:leduc", labels=False), kuhn)


def test_keys_win_over_an_equal_layout(solve):
    solved = solve(spec_of(decide(0, "s", a=1, b=0)), change=lambda s: s.lock(0, "s", {"a": 1}))
    assert evaluate(cfrc.compile(spec_of(decide(0, "s", b=1, a=0))), solved).value == 0


@pytest.mark.parametrize("suffix", ["json", "csv", "CSV"])
def test_an_export_with_awkward_labels_reads_back(solve, run, tmp_path, suffix):
    replies = {
        label: decide(1, label, **{name: (at * n) % 5 for n, name in enumerate(AWKWARD, at)})
        for at, label in enumerate(AWKWARD)
    }
    solved, path = solve(spec_of(decide(0, "=root", **replies))), tmp_path / f"x.{suffix}"
    run("export", solved, "-o", path)
    policy, score = Policy.load(solved), run("evaluate", solved, path, "--json")
    assert score["value"] == pytest.approx(policy.value, abs=1e-12)
    assert score["exploitability"] == pytest.approx(policy.exploitability, abs=1e-12)
    if suffix != "json":
        with path.open(encoding="utf-8", newline="") as text:
            labels = {row[column] for row in csv.DictReader(text) for column in ("key", "action")}
        assert not any(label.strip().startswith(tuple("=+-@")) for label in labels)
        assert {"'=1+1", "''=1+1", "'plain"} <= labels


@pytest.mark.parametrize("separator", [",", ";", "\t", ", "])
def test_a_csv_may_be_sorted_rounded_and_saved_by_a_spreadsheet(tmp_path, separator):
    pennies = decide(0, "me", h=decide(1, "you", h=1, t=-1), t=decide(1, "you", h=-1, t=1))
    rows = "Action, Key ,note,Player,Probability|h,me,,0,.66667|,,,,|h,you,x,1,1|t,me,,0,0.33333|"
    (path := tmp_path / "x.csv").write_bytes(
        rows.replace("|", "\r\n").replace(",", separator).encode("utf-8-sig")
    )
    score = evaluate(cfrc.compile(spec_of(pennies)), path)
    assert (score.value, score.exploitability) == pytest.approx((1 / 3, 2 / 3), abs=1e-4)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("suffix", ["csv", "json"])
def test_a_byte_order_mark_gives_the_encoding(solve, run, tmp_path, suffix, encoding):
    solved, path = solve(spec_of(decide(0, "é\r\n♠", a=1, b=-1))), tmp_path / f"x.{suffix}"
    run("export", solved, "-o", path)
    path.write_bytes(f"\ufeff{path.read_bytes().decode()}".encode(encoding))
    assert evaluate(solved, path).value == pytest.approx(Policy.load(solved).value)


def test_every_kind_of_bad_entry_is_named_at_once(kuhn, run, tmp_path):
    run("export", kuhn, "-o", path := tmp_path / "x.json")
    records = {record["key"]: record for record in json.loads(path.read_text())["infosets"]}
    records["J"]["strategy"] = {"check": 0.5, "bet": 0.4}
    records["Q"]["strategy"] = {"check": 1.5, "bet": -0.5}
    records["K"]["strategy"] = {"raise": 1}
    records["J bet"]["strategy"] = {"fold": float("nan")}
    records["Q bet"]["strategy"] = {"fold": "1"}
    records["K bet"]["key"] = "K bett"
    path.write_text(json.dumps({"infosets": [*records.values(), records["J check"]]}))
    error = run("evaluate", kuhn, path, "--json", status=1)["error"]
    assert error["kind"] == "malformed"
    for words in (
        *("'J' sum to 0.9", "'Q' has the negative", "'K' has no action 'raise'", "not finite"),
        *("'Q bet' must be numbers", "did you mean 'K bet'", "'J check' comes twice"),
        "missing: player 1, infoset 'K bet'",
    ):
        assert words in error["message"]


def test_a_strategy_for_another_game_gets_a_short_message(solve):
    with pytest.raises(ArgumentError, match=r"invalid: \.\.\. and \d+ more") as refusal:
        evaluate(cfrc.compile("builtin:kuhn"), solve("builtin:leduc", 0))
    assert len(str(refusal.value).splitlines()) < 20


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("x.json", "{", "not valid JSON"),
        ("x.json", "[" * 100_000, "not valid JSON"),
        ("x.json", "[]", "has the form"),
        ("x.json", '{"infosets": [{"player": 2, "key": "J", "strategy": {}}]}', r"infosets\[0\]"),
        ("x.json", '{"infosets": [], "infosets": []}', "twice"),
        ("x.json", '{"infosets": []}', "and 4 more"),
        ("x.csv", "", "first row"),
        ("x.csv", HEADER.replace("key", "infoset"), "first row"),
        ("x.csv", HEADER + "0,J,bet", "line 2 has 3 cells"),
        ("x.csv", HEADER + "0,J,bet,0,5", "line 2 has 5 cells"),
        ("x.csv", HEADER + "0,J,bet,half", "line 2: the probability 'half'"),
        ("x.csv", HEADER + "OOP,J,bet,1", "a number from 0"),
        ("x.csv", HEADER + "0,J,bet,1\n0,J,bet,0", "line 3.*twice"),
        ("x.csv", HEADER + "0,é,bet,1", "UTF-8"),
    ],
    ids=lambda value: value[:30],
)
def test_a_malformed_file_is_refused(kuhn, tmp_path, name, text, message):
    (tmp_path / name).write_text(text, encoding="latin-1")
    with pytest.raises(ArgumentError, match=message):
        evaluate(kuhn, tmp_path / name)
