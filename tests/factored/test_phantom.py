"""The built-in phantom games, against OpenSpiel and through the commands."""

import json
import re
import runpy

import numpy as np
import pytest
from click.testing import CliRunner

import cfrc
from cfrc.bench.playouts import count_differences, spiel_name
from cfrc.cli import main
from cfrc.games.phantom import forests, rules
from cfrc_formats import ArgumentError, GameError
from cfrc_runtime import Evaluator, Solver
from support.paths import EXAMPLES

BOARDS = "2x2", "2x2 abrupt", "3x2", "3x2 abrupt", "2x3", "2x3 abrupt"


def ask(*words, status=0):
    result = CliRunner().invoke(main, [*map(str, words), "--json"], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return json.loads(result.stdout)


@pytest.mark.parametrize("board", BOARDS)
def test_playouts_agree_with_openspiel(pair, board):
    pytest.importorskip("pyspiel")
    assert count_differences(pair(board)[0].contents, 60) == 0


def test_playouts_would_show_another_payoff(monkeypatch):
    pytest.importorskip("pyspiel")
    monkeypatch.setattr(
        rules, "_joins", lambda *given, joins=rules._joins: joins(*given) | (np.arange(16) == 3)
    )
    with pytest.raises(LookupError):
        count_differences(cfrc.compile("builtin:dark_hex(rows=2,cols=2)").contents, 60)


@pytest.mark.parametrize("board", BOARDS[:4])
def test_the_iterates_are_those_of_openspiels_tree(pair, board):
    """By its tensors, since its strings count the opponent's failed tries."""
    pytest.importorskip("pyspiel")
    ours, plays = pair(board)[0], []
    tree = cfrc.compile(f"openspiel:{spiel_name(ours.summary.title)}", keys="tensor", tensors=True)
    for pack in (ours, tree):
        (solver := Solver(pack, rule="cfr+", device="cpu")).step(30)
        judge, play = Evaluator(pack), {}
        for player in (0, 1):
            table = np.zeros((legal := judge.legal_actions(player)).shape)
            table[legal] = solver.strategy(player)
            play |= {
                (player, seen.tobytes()): row
                for seen, row in zip(judge.tensors(player), table, strict=True)
            }
        plays.append(play)
    assert plays[0].keys() == plays[1].keys()
    np.testing.assert_allclose(
        *([play[key] for key in plays[0]] for play in plays), rtol=0, atol=1e-9
    )


@pytest.mark.parametrize("board", BOARDS[:2])
def test_a_solved_pack_plays_in_openspiel(pair, board):
    pyspiel = pytest.importorskip("pyspiel")
    from open_spiel.python.algorithms.expected_game_score import policy_value

    from cfrc.openspiel_policy import from_openspiel, to_openspiel

    pack = pair(board)[0]
    result = (solver := Solver(pack, device="cpu")).solve(iterations=5)
    game = pyspiel.load_game(spiel_name(pack.summary.title))
    played = to_openspiel(solver.policy(), game)
    assert policy_value(game.new_initial_state(), [played] * 2)[0] == pytest.approx(result.value)
    assert from_openspiel(played, game, pack).exploitability == pytest.approx(result.exploitability)


def test_tic_tac_toe_has_openspiels_keys_and_tensors(monkeypatch):
    """Its notation alone, along one game, as the whole is too large for a test."""
    state = pytest.importorskip("pyspiel").load_game("phantom_ttt").new_initial_state()
    monkeypatch.setattr(rules, "_game", lambda *given: given[3])
    notation, path = rules.phantom_ttt(), [1]
    for action in (4, 4, 0, 8):
        state.apply_action(action)
    for step in (1, 0, 0, 4, 1), (1, 1, 1, 0, 0):
        path.append(2 + np.ravel_multi_index(step, forests.step_shape(9)))
    fields = dict(enumerate(notation.blank))
    for step in path:
        fields |= notation.steps[step]
    assert "".join(fields.values()) == state.information_state_string(1)
    assert notation.tensors[path].sum(axis=0).tolist() == state.information_state_tensor(1)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("dark_hex(rows=4,cols=4)", r"needs about [\d.e+,]+ (bytes|TiB), and .* is free"),
        ("dark_hex(rows=999999999,cols=999999999,abrupt=true)", "needs far more than"),
        ("dark_hex(rows=1)", "two rows and two columns"),
        ("dark_hex(abrupt=1)", "abrupt=true; not 'abrupt=1'"),
        ("dark_hex(rows=true)", "rows=3"),
    ],
)
def test_a_board_that_cannot_be_built_is_refused(name, message):
    with pytest.raises(GameError, match=message):
        cfrc.compile(f"builtin:{name}")


@pytest.mark.parametrize(
    ("name", "builtin"),
    [
        ("phantom_ttt", "phantom_ttt"),
        ("phantom_ttt(gameversion=abrupt)", "phantom_ttt(abrupt=true)"),
        ("dark_hex(gameversion=adh)", "dark_hex(rows=3,cols=3,abrupt=true)"),
        ("liars_dice(numdice=2,dice_sides=5)", "liars_dice(dice=2,sides=5)"),
    ],
)
def test_openspiels_own_is_too_large_and_names_the_builtin(name, builtin):
    pytest.importorskip("pyspiel")
    with pytest.raises(GameError) as refusal:
        cfrc.compile(f"openspiel:{name}")
    assert refusal.value.kind == "too-large" and f"builtin:{builtin} " in str(refusal.value)


def test_the_commands_take_a_factored_game(tmp_path):
    pack, solved, table = (tmp_path / name for name in ("a.cfrpack", "b.cfrpack", "b.csv"))
    ask("compile", "builtin:dark_hex(rows=2, cols=2, abrupt=True)", "-o", pack)
    described = ask("inspect", pack)
    assert (described["nodes"], described["leaves"], described["infosets"]) == (None, 234, [59, 35])
    assert ask("solve", pack, "-o", solved, "--device", "cpu")["value"] == pytest.approx(
        0.5, abs=1e-3
    )
    assert ask("verify", solved)["ok"]
    assert ask("show", solved, r"x.\n..\n2\n0,0 ")["key"] == "x.\n..\n2\n0,0 "
    assert ask("show", solved, r"x.\n.o\n2\n0,0 ", status=1)["error"]["kind"] == "lookup"
    ask("export", solved, "-o", table)
    assert ask("evaluate", pack, table)["exploitability"] < 1e-3
    assert (
        "no histories"
        in ask("export", pack, "-o", tmp_path / "a.efg", status=1)["error"]["message"]
    )


def test_show_names_the_key_that_lacks_only_its_last_space(pair, tmp_path, monkeypatch):
    monkeypatch.setattr("cfrc_runtime.tree.keys._KEYS_SEARCHED_FOR_A_HINT", 1)
    Solver(pair("2x2")[0], device="cpu").save(pack := tmp_path / "hex.cfrpack")
    message = ask("show", pack, r"x.\n..\n2\n0,0", status=1)["error"]["message"]
    assert r"no infoset 'x.\n..\n2\n0,0'; did you mean 'x.\n..\n2\n0,0 '?" in message


def test_a_long_export_says_what_it_is_in_for(pair, tmp_path, monkeypatch):
    Solver(pair("3x2")[0], device="cpu").save(pack := tmp_path / "hex.cfrpack")
    words = "export", str(pack), "-o", str(tmp_path / "hex.json")
    assert not CliRunner().invoke(main, words).stderr
    monkeypatch.setattr("cfrc.cli.views.infosets._MANY_INFOSETS", 100)
    said = re.search(r"minutes, and about (\S+) MiB", CliRunner().invoke(main, words).stderr)
    assert float(said[1]) * 2**20 == pytest.approx((tmp_path / "hex.json").stat().st_size, rel=0.5)


@pytest.mark.parametrize("game", ["2x2", "3x2 abrupt", "dice"])
def test_another_games_strategy_is_refused_before_any_key_is_spelled(pair, game, monkeypatch):
    other = cfrc.compile("builtin:liars_dice(dice=1,sides=2)") if game == "dice" else pair(game)[0]
    monkeypatch.setattr("cfrc_formats.tree.notation.SpelledKeys.__getitem__", None)
    with pytest.raises(ArgumentError, match=f"for .*{re.escape(other.summary.title)}"):
        Evaluator(pair("3x2")[0]).evaluate(Solver(other, device="cpu").policy())


def test_the_study_gives_the_uniform_bounds(pair):
    source = "builtin:dark_hex(rows=2,cols=2,abrupt=true)"
    rows = ask("bench", "--study", "factored", "--device", "cpu", source)["rows"]
    game, uniform, _ = rows
    assert game["leaves"] == 234 and not game.get("differences")
    even = Evaluator(pair("2x2 abrupt")[1]).evaluate("uniform")
    assert uniform["most"] == pytest.approx(even.value + even.gains[0])


def test_the_batch_study_skips_a_factored_game_and_goes_on_to_dice():
    games = "builtin:dark_hex(rows=2,cols=2)", "builtin:liars_dice(dice=1,sides=2)"
    (row,) = ask("bench", "--study", "batch", "--device", "cpu", "--instances", 2, *games)["rows"]
    assert "dice" in row["game"] and row["value_difference"] < 1e-5


def test_a_solve_prints_the_interval_that_it_proves():
    words = "solve", "builtin:dark_hex(rows=2,cols=2,abrupt=true)", "--target", "1e-4"
    printed = CliRunner().invoke(main, words).stdout
    least, most = map(float, re.search(r"Game's value +(\S+) to (\S+),", printed).groups())
    assert 0.5 - 2e-4 <= least <= 0.5 <= most <= 0.5 + 2e-4


def test_the_example_scores_a_network(pair, tmp_path, monkeypatch, capsys):
    torch = pytest.importorskip("torch")
    pair("3x2")[0].save(path := tmp_path / "hex.cfrpack")
    monkeypatch.setattr("sys.argv", ["score_network.py", str(path)])
    monkeypatch.setattr(
        torch.nn.Sequential, "forward", lambda _, seen: 0 * seen[:, :6]
    )  # even play
    runpy.run_path(str(EXAMPLES / "score_network.py"), run_name="__main__")
    even = Evaluator(pair("3x2")[1]).evaluate("uniform").exploitability
    assert float(capsys.readouterr().out.split()[-1]) == pytest.approx(even, abs=1e-5)


def test_the_example_averages_over_the_half_turn(pair, tmp_path, monkeypatch, capsys):
    """A short solve is still symmetric, so it must come out as it went in."""
    example, (pack, _) = runpy.run_path(str(EXAMPLES / "symmetrise.py")), pair("2x2 abrupt")
    orbit = example["orbits"](Evaluator(pack), 0, True)
    assert set(np.bincount(orbit)) == {2} and orbit[:4].tolist() == orbit[3::-1].tolist()
    (solver := Solver(pack, device="cpu")).step(3)
    solver.save(path := tmp_path / "hex.cfrpack")
    monkeypatch.setattr("sys.argv", ["symmetrise.py", str(path)])
    example["main"]()
    before, after = re.findall(r"in (\S+) to (\S+)", capsys.readouterr().out)
    assert list(map(float, after)) == pytest.approx(list(map(float, before)))
