"""Every name, argument, flag, key, column and exit status that the first release documents.

Programs were written against these. Later releases may add to them, but take nothing away.
"""

import csv
import json
import os
import random
import runpy
import signal
import subprocess
import sys
import time
from importlib import import_module
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import cfrc
import cfrc_formats
from cfrc.cli import main
from cfrc_formats import (
    ArgumentError,
    CfrcError,
    DeviceError,
    GameError,
    NotFoundError,
    PackError,
    Strings,
)
from cfrc_runtime import Batch, Pack, Policy, Result, Solver, evaluate
from release import record

KUHN = "builtin:kuhn"
DUEL, RIVER, TURN = (
    str(record.SOURCES / name) for name in (record.DUEL, record.RIVER, record.TURN)
)
SOLVED_TREE = record.HERE / "1.0" / "tree-float64.cfrpack"
SOLVED_RIVER = record.HERE / "1.0" / "river-float32.cfrpack"
ONE_STEP = ["--iterations", 1, "--device", "cpu"]

TREE_KEYS = {"kind", "title", *record.TREE_FACTS}
HOLDEM_KEYS = {"kind", "title", *record.HOLDEM_FACTS}
SCORE_KEYS = {"value", "exploitability", "exploitability_percent", "exploitability_mbb"}
RESULT_KEYS = SCORE_KEYS | {
    *("target", "reached", "stopped_by", "iterations", "seconds", "engine", "device")
}
SOLVE_KEYS = RESULT_KEYS | {"resumed", "ranks", "output"}
SUMMARY_COLUMNS = RESULT_KEYS | {"source", "board", "output", "status", "error_kind", "error"}
PAGE_KEYS = {"title", "iterations", "value", "exploitability", "infosets"}

RULES = {  # alpha, beta, gamma and predict, as JSON has them
    "cfr": ("inf", "inf", 0, 0),
    "cfr+": ("inf", "-inf", 1, 0),
    "lcfr": (1, 1, 1, 0),
    "dcfr": (1.5, 0, 2, 0),
    "dcfr+": (1.5, "-inf", 4, 0),
    "pcfr+": ("inf", "-inf", 2, 1),
    "pdcfr+": (2.3, "-inf", 5, 1),
    "sapcfr+": ("inf", "-inf", 2, 1 / 3),
    "hs-dcfr": (1, -1, 30, 0),
    "hs-pcfr+": ("inf", "-inf", 30, 1),
    "dcfr-restart": (1.5, 0, 3, 0),
}

PENNIES_EFG = """EFG 2 R "Matching pennies" { "Even" "Odd" }
p "" 1 1 "hide" { "heads" "tails" } 0
p "" 2 1 "guess" { "heads" "tails" } 0
t "" 1 "match" { 1, -1 }
t "" 2 "miss" { -1, 1 }
p "" 2 1 0
t "" 2
t "" 1
"""
UNSURE_GAME = """# Opt {
#     num_players: 2,
# }
node / chance actions high=1 low=3
node /C:high player 1 actions stay
node /C:high/P1:stay leaf payoffs 1=3 2=-3
node /C:low player 1 actions stay
node /C:low/P1:stay leaf payoffs 1=-1 2=1
infoset unsure nodes /C:high /C:low
"""


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def kuhn():
    return cfrc.compile(KUHN)


@pytest.fixture(scope="module")
def solved_kuhn(kuhn, tmp_path_factory):
    solver, path = Solver(kuhn, device="cpu"), tmp_path_factory.mktemp("kuhn") / "kuhn.cfrpack"
    solver.solve(target=1e-6)
    solver.save(path)
    return path


def invoke(*words, status=0):
    result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def run(*words, status=0):
    return json.loads(invoke(*words, "--json", status=status).stdout)


def refusal(*words):
    error = run(*words, status=1)["error"]
    assert error["message"]
    return error["kind"]


def written(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


def rows_of(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def json_of(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))


def saved_options(path):
    return run("inspect", path)["solved"]["options"]


def parameters_of(options):
    return tuple(options[name] for name in ("alpha", "beta", "gamma", "predict"))


def policy_of(solver):
    solver.save("policy.cfrpack")
    return Policy.load("policy.cfrpack")


def combo_number(hand):
    cards = (4 * "23456789TJQKA".index(r) + "shdc".index(s) for r, s in (hand[:2], hand[2:]))
    return list(combinations(range(52), 2)).index(tuple(sorted(cards)))


def is_picture(path):
    marks = {".png": b"PNG", ".svg": b"<svg", ".pdf": b"%PDF"}
    return marks[Path(path).suffix] in Path(path).read_bytes()[:1000]


class TestNames:
    @pytest.mark.parametrize(
        ("package", "names"),
        [
            ("cfrc", "CHANCE LEAF GameSpec Limits State TreeBuilder compile"),
            ("cfrc_runtime", "Batch Pack Policy Result Solver evaluate"),
            ("cfrc_formats", "CHANCE LEAF GameSpec Limits Pack Strings"),
            ("cfrc_formats", "ArgumentError CfrcError DeviceError GameError NotFoundError"),
            ("cfrc_formats", "PackError"),
        ],
    )
    def test_exports(self, package, names):
        module = import_module(package)
        assert set(names.split()) <= set(module.__all__)
        assert all(hasattr(module, name) for name in module.__all__)

    def test_a_name_in_two_packages_is_one_thing(self):
        assert (cfrc.GameSpec, cfrc.Limits) == (cfrc_formats.GameSpec, cfrc_formats.Limits)
        assert (cfrc.CHANCE, cfrc.LEAF) == (cfrc_formats.CHANCE, cfrc_formats.LEAF) == (-1, -2)
        assert Pack is cfrc_formats.Pack

    @pytest.mark.parametrize(
        ("error", "base", "kind", "cause"),
        [
            (GameError, ValueError, "malformed", lambda: cfrc.compile(written("a.efg", "EFG"))),
            (ArgumentError, ValueError, "malformed", lambda: Solver(SOLVED_TREE, rule="none")),
            (NotFoundError, KeyError, "lookup", lambda: Policy.load(SOLVED_TREE)[0, "none"]),
            (PackError, Exception, "pack", lambda: Pack.load(written("a.cfrpack", "none"))),
            (DeviceError, Exception, "device", lambda: Solver(SOLVED_TREE, device="cuda:99")),
        ],
    )
    def test_errors(self, error, base, kind, cause):
        with pytest.raises(error) as raised:
            cause()
        assert isinstance(raised.value, CfrcError) and isinstance(raised.value, base)
        assert raised.value.kind == kind

    def test_look_ups_import_neither_torch_numba_nor_the_compiler(self):
        program = f"""
import sys
from cfrc_runtime import Policy
Policy.load({str(SOLVED_TREE)!r}).report(0, "J")
Policy.load({str(SOLVED_RIVER)!r})[0, "KsQs x b51"]
print(*sys.modules)
"""
        modules = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
        assert modules & {"cfrc_runtime", "cfrc", "numba", "torch"} == {"cfrc_runtime"}


class TestSources:
    @pytest.mark.parametrize(
        ("name", "nodes", "key"),
        [
            ("kuhn", 58, "Q check bet"),
            ("leduc", 9457, "Ks bet call Jh check"),
            ("river", 137_281, "6h4h bet20"),
            ("turn", 457_471, "Qh9h bet20 call As bet60"),
        ],
    )
    def test_built_in_games(self, name, nodes, key):
        pack = cfrc.compile(f"builtin:{name}")
        policy = policy_of(Solver(pack, device="cpu"))
        assert pack.summary.nodes == nodes
        assert (0, key) in policy or (1, key) in policy

    @pytest.mark.parametrize(
        ("name", "text", "key"), [("a.efg", PENNIES_EFG, "hide"), ("a.game", UNSURE_GAME, "unsure")]
    )
    def test_text_formats(self, name, text, key):
        solver = Solver(cfrc.compile(Path(written(name, text))), device="cpu")
        assert solver.solve().value == pytest.approx(0, abs=1e-3)
        assert list(policy_of(solver).keys(0)) == [key]

    def test_a_native_game_as_an_object_or_by_name(self):
        state = runpy.run_path(str(record.SOURCES / "duel.py"))["Duel"]()
        assert cfrc.compile(state).digest() == cfrc.compile(DUEL).digest()
        methods = {"actor", "actions", "child", "infoset", "payoffs"}
        assert methods <= set(dir(cfrc.State))

    def test_the_tree_builder(self):
        tree = cfrc.TreeBuilder("Guessing")
        first = tree.chance(nodes=tree.root, actions=["J", "Q"], probabilities=[0.25, 0.75])
        deals = tree.chance(first, ["J", "Q", "K"], among=[[1, 2], [0, 2]])
        guess = tree.infosets(player=0, labels=["guess", "unused"], actions=["J", "Q"])
        leaves = tree.decision(nodes=deals, infosets=guess[0])
        tree.leaf(nodes=leaves, payoffs=np.eye(2)[:, None, :])
        spec = tree.build()
        assert isinstance(spec, cfrc.GameSpec) and leaves.shape == (2, 2, 2)
        assert (spec.title, len(spec.parent)) == ("Guessing", 15)
        solver = Solver(cfrc.compile(spec), device="cpu")
        assert solver.solve().value == pytest.approx(0.75, abs=1e-3)
        assert solver.leaf(["Q", "K", "Q"]) == 7

    def test_a_game_spec_from_arrays(self):
        labels = Strings.of(["low", "high"])
        assert (len(labels), labels[1], list(labels)) == (2, "high", ["low", "high"])
        spec = cfrc.GameSpec(
            parent=np.array([-1, 0, 0], np.int32),
            actor=np.array([0, cfrc.LEAF, cfrc.LEAF], np.int16),
            infoset=np.array([0, -1, -1], np.int32),
            action=np.array([-1, 0, 1], np.int32),
            probability=np.ones(3),
            payoffs=np.array([[1.0, -1.0], [2.0, -2.0]]),
            infoset_labels=Strings.of([""]),
            infoset_numbers=np.array([7]),
            action_labels=labels,
            title="Choosing",
        )
        solver = Solver(cfrc.compile(spec), device="cpu")
        solver.solve()
        assert policy_of(solver)[0, "#7"] == pytest.approx({"low": 0, "high": 1}, abs=1e-3)

    def test_every_key_of_a_spot_file(self):
        spot = """
board = "KsJsTh"
pot = 100
stack = 400
big_blind = 10

[ranges]
oop = "AhAd, 3c2c:0.5"
ip = "QhQd"

[tree]
add_allin = 0.65
force_allin = 0.3
raise_cap = 1

[flop]
bet = ["50%"]
raise = ["3x", "70c"]

[flop.ip]
bet = ["300c"]

[turn]
donk = ["25%"]

[river.oop]
donk = ["allin"]

[[lock]]
line = "b50"
hands = "QQ"
strategy = { c = 1 }
"""
        policy = policy_of(Solver(cfrc.compile(written("a.toml", spot)), device="cpu"))
        offered = {
            "": "x b50",
            "x": "x b400",  # force_allin
            "b50": "f c b120 b150",
            "b50 b120": "f c",  # raise_cap
            "b50 c 2h": "x",
            "b50 b120 c 2h": "x b85",  # donk
            "b50 b150 c 2h x": "x b250",  # add_allin
        }
        assert {line: " ".join(policy.line_arrays(line).actions) for line in offered} == offered
        assert policy[1, "QhQd b50"] == {"f": 0, "c": 1, "b120": 0, "b150": 0}

    @pytest.mark.parametrize(
        ("items", "combos"),
        [
            *[("QQ", 6), ("AKs", 4), ("AKo", 12), ("ak", 16), ("AhQd", 1), ("random", 1081)],
            *[("TT+", 30), ("A9s+", 20), ("QQ-88", 30), ("A9s-A6s", 16), ("T9s-65s", 20)],
            *[("AQs:0.5", 4), ("AsKs:0, AK", 15), ("QQ\\nJJ", 12)],
        ],
    )
    def test_ranges(self, items, combos):
        spot = 'board = "2s 2h 2d 3s 3h"\npot = 10\nstack = 10\n[ranges]\nip = "4d4c"\n'
        pack = cfrc.compile(written("a.toml", f'{spot}oop = "{items}"'))
        assert pack.summary.hands[0] == combos

    def test_a_libratus_range_file(self):
        reach = np.zeros((2, 1326))
        reach[0, combo_number("AhAd")] = reach[1, combo_number("QhQd")] = 3
        written("reach.txt", f"-board Kh9h4c7s2d\n-reach {' '.join(map(str, reach.flat))}\n")
        spot = 'board = "Kh9h4c7s2d"\npot = 10\nstack = 10\n[ranges]\nlibratus = "reach.txt"'
        solver = Solver(cfrc.compile(written("a.toml", spot)), device="cpu")
        assert solver.value() == pytest.approx(10)


class TestCompiling:
    @pytest.mark.parametrize(
        ("section", "use"),
        [
            ("labels", lambda pack: policy_of(Solver(pack, device="cpu"))[0, "J"]),
            ("tree", lambda pack: Solver(pack, device="cpu").set_root_ranges([1, 1, 4])),
            ("dataflow", lambda pack: Solver(pack, device="cpu", engine="dataflow")),
        ],
    )
    def test_optional_sections(self, kuhn, section, use):
        pack = cfrc.compile(KUHN, **{section: False})
        assert pack.digest() == kuhn.digest()
        with pytest.raises(PackError):
            use(pack)

    def test_options_of_a_spot(self):
        assert cfrc.compile(RIVER, expand=True).summary.kind == "tree"
        assert cfrc.compile(TURN).summary.symmetries == 2
        assert cfrc.compile(TURN, isomorphism=False).summary.symmetries == 1
        assert list(cfrc.compile(RIVER, allow_oop="33", allow_ip="A3s").summary.hands) == [12, 9]

    @pytest.mark.parametrize(
        ("limit", "default"),
        [("max_nodes", 200_000_000), ("max_depth", 100_000), ("max_label_bytes", 2**30)],
    )
    def test_limits(self, limit, default):
        assert getattr(cfrc.Limits(), limit) == default
        with pytest.raises(GameError) as raised:
            cfrc.compile(KUHN, limits=cfrc.Limits(**{limit: 2}))
        assert raised.value.kind == "too-large"

    def test_callbacks(self):
        tasks, passes = [], []
        cfrc.compile(
            source=DUEL,
            progress=lambda task, done, total: tasks.append((task, done, total)),
            on_pass=lambda each: passes.append((each.name, each.seconds, each.text())),
        )
        assert tasks and passes
        for task, done, total in tasks:
            assert isinstance(task, str) and done >= 0 and (total is None or total >= 0)
        for name, seconds, text in passes:
            assert isinstance(name, str) and seconds >= 0 and isinstance(text, str)

    @pytest.mark.parametrize(("source", "keys"), [(KUHN, TREE_KEYS), (TURN, HOLDEM_KEYS)])
    @pytest.mark.parametrize("compress", [True, False])
    def test_a_pack(self, source, keys, compress):
        compiled = cfrc.compile(source)
        compiled.save(path="a.cfrpack", compress=compress)
        pack = Pack.load(path="a.cfrpack")
        pack.verify()
        assert pack.digest() == compiled.digest()
        shown = run("inspect", "a.cfrpack")
        assert record.plain(record.members(pack.summary, keys)) == {key: shown[key] for key in keys}


class TestSolver:
    def test_defaults(self, kuhn):
        for pack, dtype, percent in ((kuhn, "float64", 0.01), (SOLVED_RIVER, "float32", 0.1)):
            solver = Solver(pack, device="cpu")
            result = solver.solve()
            solver.save("a.cfrpack")
            assert (solver.engine, solver.device) == ("fused", "cpu")
            assert result.reached
            assert result.target / result.exploitability * result.exploitability_percent == (
                pytest.approx(percent)
            )
            options = saved_options("a.cfrpack")
            assert (options["updates"], options["dtype"]) == ("alternating", dtype)

    @pytest.mark.parametrize(("rule", "parameters"), RULES.items())
    def test_rules(self, kuhn, rule, parameters):
        Solver(kuhn, rule=rule, device="cpu", planned_iterations=10).save("a.cfrpack")
        options = saved_options("a.cfrpack")
        assert (options["rule"], parameters_of(options)) == (rule, parameters)

    @pytest.mark.parametrize(
        ("given", "saved"),
        [
            ({"updates": "alternating", "dtype": "float32"}, None),
            ({"updates": "simultaneous", "dtype": "float64"}, None),
            ({"alpha": 2, "beta": -1, "gamma": 3, "predict": 0.5}, None),
            ({"averaging": "uniform"}, {"gamma": 0}),
            ({"averaging": "linear"}, {"gamma": 1}),
            ({"averaging": "quadratic", "rule": "cfr"}, {"gamma": 2}),
        ],
    )
    def test_options_that_are_saved(self, kuhn, given, saved):
        Solver(pack=kuhn, device="cpu", **given).save("a.cfrpack")
        assert (saved or given).items() <= saved_options("a.cfrpack").items()

    @pytest.mark.parametrize(
        ("engine", "chosen"), [("auto", "fused"), ("fused", "fused"), ("dataflow", "dataflow")]
    )
    def test_engines(self, kuhn, engine, chosen):
        solver = Solver(kuhn, engine=engine, device="auto", threads=2, planned_iterations=1)
        assert (solver.engine, solver.device) == (chosen, "cpu")

    def test_running(self, kuhn):
        solver = Solver(kuhn, device="cpu")
        solver.step()
        solver.step(2)
        solver.step(iterations=3)
        assert solver.iterations == 6
        result = solver.solve(iterations=10)
        assert isinstance(result, Result)
        assert (result.iterations, result.stopped_by) == (10, "iterations")
        assert (result.value, result.exploitability) == (solver.value(), solver.exploitability())
        assert result.exploitability_percent == pytest.approx(100 * result.exploitability / 4)
        assert (result.target, result.reached) == (None, None) and result.seconds >= 0
        solver.reset()
        assert (solver.iterations, solver.exploitability()) == (0, pytest.approx(11 / 24))

    @pytest.mark.parametrize(
        ("limits", "target", "reached", "stopped_by"),
        [
            ({"target": 0.01}, 0.01, True, "target"),
            ({"target": "1%"}, 0.04, True, "target"),
            ({"target": 1e-9, "iterations": 5}, 1e-9, False, "iterations"),
            ({"seconds": 0.001}, None, None, "seconds"),
            ({"iterations": 10**9, "stop": lambda: True}, None, None, "interrupted"),
        ],
    )
    def test_stopping(self, kuhn, limits, target, reached, stopped_by):
        result = Solver(kuhn, device="cpu").solve(**limits)
        assert (result.target, result.reached, result.stopped_by) == (target, reached, stopped_by)

    def test_a_target_below_the_rounding_error_stalls(self, kuhn):
        result = Solver(kuhn, device="cpu", dtype="float32", rule="pdcfr+").solve(1e-30)
        assert result.stopped_by == ("stalled" if result.exploitability else "target")

    def test_callbacks_and_checkpoints(self, kuhn):
        tasks, checks, path = [], [], Path("checkpoint.cfrpack")
        Solver(kuhn, device="cpu").solve(
            seconds=30,
            progress=lambda task, done, total: tasks.append(task),
            on_check=lambda iterations, seconds, exploitability: checks.append(iterations),
            stop=lambda: bool(tasks) and path.exists(),
            checkpoint=path,
            checkpoint_seconds=0.001,
        )
        assert tasks and checks and checks == sorted(checks)
        assert Solver(path, resume=True, device="cpu").iterations > 0

    def test_counterfactual_values(self):
        tree = Solver(SOLVED_TREE, resume=True, device="cpu")
        keys = list(Policy.load(SOLVED_TREE).keys(0))
        values = dict(zip(keys, tree.counterfactual_values(player=0), strict=True))
        assert values["J"] + values["Q"] + values["K"] == pytest.approx(tree.value())
        values = Solver(SOLVED_RIVER, device="cpu").counterfactual_values(1)
        assert values.shape == (1326,)
        assert values[combo_number("9s9d")] > 0 == values[combo_number("3s3d")]

    def test_new_ranges_and_payoffs_of_a_tree(self, kuhn):
        solver = Solver(kuhn, device="cpu")
        assert solver.root_branches() == ["J", "Q", "K"]
        solver.step()
        solver.set_root_ranges(weights=[0, 0, 4])
        assert (solver.iterations, solver.value()) == (0, pytest.approx(9 / 8))
        payoffs, leaf = solver.payoffs(), solver.leaf(["K", "J", "bet", "call"])
        assert (len(payoffs), payoffs[leaf]) == (30, 2)
        payoffs[leaf] = 10
        solver.set_payoffs(values=payoffs)
        assert solver.value() == pytest.approx(9 / 8 + 1)

    def test_new_ranges_of_a_spot(self):
        solver = Solver(cfrc.compile(RIVER, allow_oop="random", allow_ip="random"), device="cpu")
        solver.set_root_ranges("AsAd:0.5", "QsQd")
        value, weights = solver.value(), np.zeros((2, 1326))
        weights[0, combo_number("AsAd")] = weights[1, combo_number("QsQd")] = 1
        solver.set_root_ranges(*weights)
        assert solver.value() == pytest.approx(value)
        assert [combo.hand for combo in policy_of(solver).line_report("").hands] == ["AsAd"]
        with pytest.raises(ArgumentError):
            Solver(SOLVED_RIVER, device="cpu").set_root_ranges("33", "AsAd")

    def test_locks(self, kuhn):
        solver = Solver(kuhn, device="cpu")
        solver.lock(player=1, key="Q bet", strategy={"call": 1})
        solver.lock(0, "J", [0.25, 0.75])
        policy = policy_of(solver)
        assert policy[1, "Q bet"] == {"fold": 0, "call": 1}
        assert policy[0, "J"] == {"check": 0.25, "bet": 0.75}
        solver = Solver(SOLVED_RIVER, device="cpu")
        solver.lock(1, "x", {"x": 1.0}, hands="TT-77")
        combos = policy_of(solver).line_report("x").hands
        assert [combo.hand for combo in combos if combo.locked] == ["9s9d"]

    @pytest.mark.parametrize("source", [KUHN, TURN], ids=["tree", "holdem"])
    def test_saving_and_resuming(self, source):
        solver = Solver(cfrc.compile(source), rule="dcfr", device="cpu")
        solver.step(5)
        solver.save(path="a.cfrpack")
        solver.save("shipped.cfrpack", state=False)
        resumed = Solver("a.cfrpack", resume=True, rule="dcfr", device="cpu")
        solver.step(5)
        resumed.step(5)
        assert record.standing(resumed) == record.standing(solver)
        assert Solver("a.cfrpack", device="cpu").iterations == 0
        with pytest.raises(ArgumentError):
            Solver("a.cfrpack", resume=True, rule="cfr")
        with pytest.raises(PackError):
            Solver("shipped.cfrpack", resume=True)

    def test_distributed(self, tmp_path):
        group = pytest.importorskip("torch.distributed")
        store = (tmp_path / "store").as_uri()
        group.init_process_group("gloo", init_method=store, rank=0, world_size=1)
        try:
            pack, options = cfrc.compile(TURN), {"device": "cpu", "dtype": "float64"}
            sharded = Solver(pack, distributed=True, **options).solve(iterations=2)
        finally:
            group.destroy_process_group()
        assert sharded.value == pytest.approx(Solver(pack, **options).solve(iterations=2).value)


class TestBatch:
    def test_a_tree(self, kuhn):
        solo = Solver(kuhn, rule="cfr+", device="cpu")
        batch = Batch(pack=kuhn, size=2, tensors=False, rule="cfr+", device="cpu")
        batch.set_root_ranges(weights=[[1, 1, 4], [1, 1, 1]])
        batch.set_payoffs(values=[solo.payoffs(), 2 * solo.payoffs()])
        batch.step(3)
        assert (batch.iterations, batch.device) == (3, "cpu")
        batch.reset()
        assert batch.iterations == 0
        reached = batch.solve(target=1e-3, iterations=10**6, seconds=60)
        assert reached == pytest.approx(batch.exploitabilities()) and reached.max() <= 1e-3
        assert batch.values()[1] == pytest.approx(-2 / 18, abs=2e-3)
        assert batch.counterfactual_values(player=0).shape == (2, 6)
        batch.save(instance=1, path="a.cfrpack", state=False)
        assert Policy.load("a.cfrpack").value == pytest.approx(batch.values()[1])
        batch.save(0, "a.cfrpack")
        assert Solver("a.cfrpack", resume=True, device="cpu").iterations == batch.iterations

    def test_a_spot_with_tensors(self):
        torch = pytest.importorskip("torch")
        pack = cfrc.compile(RIVER, allow_oop="random", allow_ip="random", isomorphism=False)
        batch = Batch(pack, 2, tensors=True, device="cpu")
        batch.set_root_ranges(torch.ones(2, 1326), np.ones((2, 1326)))
        batch.step(2)
        results = batch.values(), batch.exploitabilities(), batch.counterfactual_values(0)
        assert all(torch.is_tensor(each) for each in results)
        assert [each.shape for each in results] == [(2,), (2,), (2, 1326)]


class TestPolicy:
    def test_look_ups(self, solved_kuhn):
        policy = Policy.load(solved=Pack.load(solved_kuhn))
        assert policy[1, "Q bet"] == pytest.approx({"fold": 2 / 3, "call": 1 / 3}, abs=1e-3)
        assert (1, "Q bet") in policy and (0, "Q bet") not in policy
        assert next(policy.keys(player=0)) == "J"
        for rng in (random.Random(0), np.random.default_rng(0)):
            assert policy.sample(player=1, key="K bet", rng=rng) == "call"
        assert policy.iterations > 0 and policy.exploitability <= 1e-6
        assert policy.value == pytest.approx(-1 / 18, abs=1e-5)
        assert isinstance(policy.pack, Pack)

    def test_reports_and_arrays(self, solved_kuhn):
        policy = Policy.load(solved_kuhn)
        report = policy.report(player=1, key="Q bet")
        assert (report.player, report.key, report.locked) == (1, "Q bet", False)
        assert report.values == pytest.approx({"fold": -1, "call": -1}, abs=1e-3)
        reports = list(policy.reports(player=1))
        assert [each.key for each in reports] == list(policy.keys(1))
        at, arrays, values = reports.index(report), policy.arrays(player=1), policy.values(player=1)
        own = slice(*arrays.first[at : at + 2])
        assert list(arrays.probability[own]) == list(report.strategy.values())
        assert list(values.counterfactual_value[own]) == list(report.counterfactual_values.values())
        assert values.reach[at] == report.reach
        assert values.counterfactual_reach[at] == report.counterfactual_reach

    def test_an_infoset_that_never_happens_has_no_values(self, kuhn):
        solver = Solver(kuhn, device="cpu")
        solver.set_root_ranges([1, 1, 0])
        assert policy_of(solver).report(0, "K").values == {"check": None, "bet": None}

    def test_lines(self):
        policy = Policy.load(SOLVED_RIVER)
        report, arrays = policy.line_report(line="x b51"), policy.line_arrays(line="x b51")
        assert (report.line, report.player, arrays.player) == ("x b51", 0, 0)
        assert (report.pot, report.to_call, report.stack) == (152, 51, 340)
        assert list(report.actions) == list(arrays.actions) == ["f", "c", "b153"]
        assert [len(row) for row in report.grid] == [13] * 13
        assert (report.grid[0][0], report.grid[1][2].hand) == (None, "KQs")
        assert sum(combo.share for combo in report.hands) == pytest.approx(1)
        assert list(arrays.probability[list(arrays.hands).index("KsQs")]) == pytest.approx(
            list(policy[0, "KsQs x b51"].values())
        )

    def test_evaluate(self, kuhn, solved_kuhn):
        policy = Policy.load(solved_kuhn)
        uniform = {
            (player, key): dict.fromkeys(policy[player, key], 0.5)
            for player in (0, 1)
            for key in policy.keys(player)
        }
        score = evaluate(pack=kuhn, strategy=uniform)
        assert (score.value, score.exploitability) == pytest.approx((1 / 8, 11 / 24))
        assert score.exploitability_percent == pytest.approx(100 * 11 / 24 / 4)
        for strategy in (policy, policy.pack, solved_kuhn):
            assert evaluate(solved_kuhn, strategy).value == pytest.approx(policy.value)


class TestOpenSpiel:
    @pytest.fixture
    def game(self):
        return pytest.importorskip("pyspiel").load_game("kuhn_poker")

    def test_sources(self, game):
        assert cfrc.compile(game).digest() == cfrc.compile("openspiel:kuhn_poker").digest()

    @pytest.mark.parametrize("as_string", [False, True])
    def test_policies(self, game, as_string):
        from open_spiel.python.algorithms.exploitability import exploitability
        from open_spiel.python.policy import UniformRandomPolicy

        from cfrc.openspiel_policy import from_openspiel, to_openspiel

        named = "kuhn_poker" if as_string else game
        cfrc.compile(game).save("a.cfrpack")
        uniform = from_openspiel(policy=UniformRandomPolicy(game), game=named, pack="a.cfrpack")
        uniform.pack.save("uniform.cfrpack")
        theirs = to_openspiel(policy=Policy.load("uniform.cfrpack"), game=named)
        assert uniform.exploitability == pytest.approx(11 / 24)
        assert exploitability(theirs.game, theirs) == pytest.approx(11 / 24)


class TestExitStatuses:
    @pytest.mark.parametrize(
        ("kind", "text"),
        [
            ("malformed", "EFG"),
            ("players", 'EFG 2 R "" { "A" }\nt "" 1 "" { 1 }'),
            ("general-sum", PENNIES_EFG.replace("{ -1, 1 }", "{ 5, 1 }")),
            ("imperfect-recall", PENNIES_EFG.replace('p "" 2 1', 'p "" 1 2')),
        ],
        ids=lambda each: each.split()[0],
    )
    def test_refused_games(self, kind, text):
        assert refusal("compile", written("a.efg", text), "-o", "a.cfrpack") == kind

    def test_other_refusals(self):
        assert refusal("verify", written("a.cfrpack", "no pack")) == "pack"
        assert refusal("show", SOLVED_TREE, "no key") == "lookup"
        assert refusal("inspect", "missing.cfrpack") == "io"
        assert refusal("solve", SOLVED_TREE, "--resume", "--rule", "cfr") == "malformed"

    def test_a_missing_gpu(self):
        if pytest.importorskip("torch").cuda.is_available():
            pytest.skip("needs a machine without a GPU")
        assert refusal("solve", SOLVED_TREE, "--device", "cuda") == "device"

    @pytest.mark.parametrize("words", [["--no-such-flag"], ["--iterations", "many"]])
    def test_wrong_usage(self, words):
        assert invoke("solve", KUHN, "--json", *words, status=2).stdout == ""

    @pytest.mark.parametrize("command", ["compile", "solve"])
    def test_an_output_replaces_only_a_pack(self, command):
        assert refusal(command, KUHN, "-o", written("notes.txt", "notes"))
        assert Path("notes.txt").read_text() == "notes"

    def test_what_a_game_prints_goes_to_stderr(self):
        written("a.py", (record.SOURCES / "duel.py").read_text() + "print('chatter')")
        result = invoke("compile", "a.py:Duel", "-o", "a.cfrpack", "--json")
        assert json.loads(result.stdout)["nodes"] == 103 and "chatter" in result.stderr

    @pytest.mark.skipif(os.name != "posix", reason="needs SIGTERM")
    def test_sigterm_saves_and_exits_with_130(self):
        path = Path("a.cfrpack")
        words = ["solve", SOLVED_RIVER, "-o", path, "--seconds", "120", "--device", "cpu", "--json"]
        command = [sys.executable, "-m", "cfrc", *words, "--save-every", "0.05", "--no-state"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            while not path.exists() and process.poll() is None:
                time.sleep(0.01)
            process.send_signal(signal.SIGTERM)
            result = json.loads(process.communicate()[0])
        assert (process.returncode, result["stopped_by"]) == (130, "interrupted")
        assert Solver(path, resume=True, device="cpu").iterations == result["iterations"]


class TestCompileInspectAndVerifyCommands:
    @pytest.mark.parametrize(
        ("source", "keys", "engines"),
        [(KUHN, TREE_KEYS, {"dataflow"}), (TURN, HOLDEM_KEYS, set())],
        ids=["tree", "holdem"],
    )
    def test_keys(self, source, keys, engines):
        compiled = run("compile", source, "--output", "a.cfrpack")
        shown, verified = run("inspect", "a.cfrpack"), run("verify", "a.cfrpack")
        assert compiled.keys() >= keys | {"output", "bytes", "seconds"}
        assert shown.keys() >= keys | {"format", "bytes", "sections", "memory", "solved"}
        assert compiled["bytes"] == shown["bytes"] == Path(compiled["output"]).stat().st_size
        assert shown["solved"] is None and shown["sections"]
        for section in shown["sections"].values():
            assert section.keys() >= {"stored_bytes", "decoded_bytes"}
        for engine in engines | {"fused_cpu", "fused_cuda"}:
            assert shown["memory"][engine]["bytes"] > 0 and "buffers" in shown["memory"][engine]
        assert verified["ok"] is True and verified["sections"]
        assert verified["digest"] == cfrc.compile(source).digest()

    def test_passes(self):
        passes = run("compile", KUHN, "-o", "a.cfrpack", "--time-passes")["passes"]
        first, *_, last = passes
        words = ["--print-after", first, "--print-after", last]
        assert run("compile", KUHN, "-o", "a.cfrpack", *words)["printed"].keys() == {first, last}
        assert min(passes.values()) >= 0

    def test_uncompressed(self):
        small = run("compile", KUHN, "-o", "a.cfrpack")["bytes"]
        assert run("compile", KUHN, "-o", "a.cfrpack", "--uncompressed")["bytes"] > small

    @pytest.mark.parametrize(
        "words",
        [
            ["inspect", SOLVED_TREE],
            ["verify", SOLVED_RIVER],
            ["show", SOLVED_TREE],
            ["show", SOLVED_TREE, "Q bet"],
            ["show", SOLVED_RIVER],
            ["show", SOLVED_RIVER, "KsQs x b51"],
            ["evaluate", SOLVED_RIVER, SOLVED_RIVER],
            ["compile", KUHN, "-o", "a.cfrpack"],
            ["solve", RIVER, *ONE_STEP],
        ],
        ids=lambda words: words[0],
    )
    def test_results_for_people_go_to_stdout(self, words):
        assert invoke(*words).stdout.strip()


@pytest.mark.parametrize("command", ["compile", "solve", "solve-many"])
class TestFlagsForSources:
    def pack_of(self, command, *words):
        result = run(command, *words, "-o", "out", *([] if command == "compile" else ONE_STEP))
        return run("inspect", result.get("results", [result])[0]["output"])

    @pytest.mark.parametrize("section", ["labels", "tree", "dataflow"])
    def test_optional_sections(self, command, section):
        sections = self.pack_of(command, KUHN, f"--no-{section}")["sections"]
        assert {"labels", "tree", "dataflow"} - sections.keys() == {section}

    @pytest.mark.parametrize(
        ("words", "key", "value"),
        [
            ([RIVER, "--expand"], "kind", "tree"),
            ([TURN, "--no-isomorphism"], "symmetries", 1),
            ([RIVER, "--allow-oop", "33", "--allow-ip", "A3s"], "hands", [12, 9]),
        ],
    )
    def test_spots(self, command, words, key, value):
        assert self.pack_of(command, *words)[key] == value

    @pytest.mark.parametrize("flag", ["--max-nodes", "--max-depth", "--max-label-bytes"])
    def test_limits(self, command, flag):
        result = run(command, KUHN, flag, 2, "-o", "out", status=1)
        kind = result["error"]["kind"] if "error" in result else result["results"][0]["error_kind"]
        assert kind == "too-large"


@pytest.mark.parametrize("command", ["solve", "solve-many"])
class TestFlagsForSolving:
    def result_of(self, command, *words):
        result = run(command, KUHN, "--output", "out", *words)
        return result.get("results", [result])[0]

    @pytest.mark.parametrize(
        ("words", "expected"),
        [
            ("", {"target": 0.0004, "reached": True, "stopped_by": "target", "engine": "fused"}),
            ("--target 0.01 --engine auto --device auto", {"target": 0.01, "device": "cpu"}),
            ("--target 1% --engine fused --device cpu --threads 2", {"target": 0.04}),
            ("--target 1e-9 --iterations 3", {"reached": False, "stopped_by": "iterations"}),
            ("--seconds 0.001", {"target": None, "reached": None, "stopped_by": "seconds"}),
            ("--iterations 3 --engine dataflow", {"iterations": 3, "engine": "dataflow"}),
        ],
    )
    def test_limits_and_engines(self, command, words, expected):
        assert expected.items() <= self.result_of(command, *words.split()).items()

    @pytest.mark.parametrize(
        ("words", "saved"),
        [
            ("--rule lcfr --dtype float32", {"rule": "lcfr", "dtype": "float32"}),
            ("--updates simultaneous --dtype float64", {"updates": "simultaneous"}),
            ("--updates alternating --averaging uniform", {"gamma": 0}),
            ("--averaging linear", {"gamma": 1}),
            ("--averaging quadratic --rule cfr", {"gamma": 2}),
            ("--rule lcfr --alpha inf --beta -inf", {"alpha": "inf", "beta": "-inf"}),
            ("--gamma 3 --predict 0.5", {"gamma": 3, "predict": 0.5}),
        ],
    )
    def test_options_that_are_saved(self, command, words, saved):
        output = self.result_of(command, *words.split(), *ONE_STEP)["output"]
        assert saved.items() <= saved_options(output).items()

    def test_no_state(self, command):
        output = self.result_of(command, "--no-state", "--save-every", 60, *ONE_STEP)["output"]
        assert saved_options(output) is None


class TestSolveCommand:
    def test_keys(self):
        tree, spot = run("solve", KUHN, *ONE_STEP), run("solve", RIVER, *ONE_STEP)
        assert tree.keys() >= SOLVE_KEYS
        assert spot.keys() >= SOLVE_KEYS | {"hands", "decision_nodes", "memory_bytes"}
        assert (tree["exploitability_mbb"], tree["output"], tree["ranks"]) == (None, None, 1)
        assert spot["exploitability_mbb"] == pytest.approx(1000 * spot["exploitability"] / 10)
        assert spot["exploitability_percent"] == pytest.approx(100 * spot["exploitability"] / 101)

    def test_help_lists_the_rules(self):
        # A line may break at a hyphen.
        text = "".join(invoke("solve", "--help").stdout.split())
        assert [rule for rule in RULES if rule not in text] == []

    def test_resuming(self):
        def resume(source, iterations):
            words = ["--resume", "--iterations", iterations, "--convergence", "a.csv"]
            result = run("solve", source, "-o", "a.cfrpack", "--device", "cpu", *words)
            return result["resumed"], result["iterations"]

        assert [resume(KUHN, 4), resume(KUHN, 8)] == [(0, 4), (4, 8)]
        assert resume("a.cfrpack", 12) == (8, 12)
        rows = rows_of("a.csv")
        assert rows[0].keys() >= {"iterations", "seconds", "exploitability"}
        assert {"4", "8", "12"} <= {row["iterations"] for row in rows}

    @pytest.mark.parametrize("picture", ["a.png", "a.svg", "a.pdf"])
    def test_plot(self, picture):
        pytest.importorskip("matplotlib")
        run("solve", KUHN, "--iterations", 3, "--plot", picture)
        assert is_picture(picture)


class TestSolveManyCommand:
    def test_keys_and_columns(self):
        words = ["solve-many", RIVER, "missing.efg", "-o", "out", *ONE_STEP]
        first, again = run(*words, status=1), run(*words, status=1)
        counts = ["solved", "skipped", "failed", "pending"]
        assert [first[key] for key in counts] == [1, 0, 1, 0]
        assert [again[key] for key in counts] == [0, 1, 1, 0]
        assert Path(again["summary"]) == Path("out", "summary.csv")
        for rows in (again["results"], rows_of(again["summary"])):
            assert all(row.keys() >= SUMMARY_COLUMNS for row in rows)
            assert [row["status"] for row in rows] == ["skipped", "failed"]
            assert Path(rows[0]["output"]) == Path("out", "river.cfrpack")
            assert (rows[1]["source"], rows[1]["error_kind"]) == ("missing.efg", "io")

    def test_boards(self):
        boards = written("boards.txt", "# two rivers\nKh 9h 4c 7s 3d\nKh 9h 4c 7s 3c\n")
        results = run("solve-many", RIVER, "--boards", boards, "-o", "out", *ONE_STEP)["results"]
        names = ["river-Kh9h4c7s3d.cfrpack", "river-Kh9h4c7s3c.cfrpack"]
        assert [Path(row["output"]).name for row in results] == names
        assert run("inspect", results[1]["output"])["board"] == results[1]["board"]


class TestStrategyCommands:
    def test_show_a_tree(self, solved_kuhn):
        page = run("show", solved_kuhn)
        assert page.keys() >= PAGE_KEYS | {"more"}
        assert (len(page["infosets"]), page["more"]) == (12, 0)
        second = run("show", solved_kuhn, "--player", 1)["infosets"]
        assert [each["player"] for each in second] == [1] * 6
        report = record.members(Policy.load(solved_kuhn).report(1, "Q bet"), record.REPORT)
        shown = run("show", solved_kuhn, "Q bet", "--player", 1)
        assert report.items() <= shown.items() and shown in page["infosets"]

    def test_show_a_spot(self):
        shown = run("show", SOLVED_RIVER, "x b51")
        assert shown.keys() >= {*record.LINE_REPORT, "grid", "hands"}
        assert shown["hands"][0].keys() >= set(record.COMBO)
        assert shown["grid"][0][0] is None and shown["grid"][1][2].keys() >= set(record.CELL)
        assert run("show", SOLVED_RIVER, "KsQs x b51").keys() >= {*record.COMBO, "line", "player"}
        assert run("show", SOLVED_RIVER)["line"] == ""

    @pytest.mark.parametrize("picture", ["a.png", "a.svg"])
    def test_draw_a_grid(self, picture):
        pytest.importorskip("matplotlib")
        run("show", SOLVED_RIVER, "x", "-o", picture)
        assert is_picture(picture)

    def test_export_and_evaluate_a_strategy(self):
        for suffix in ("json", "csv"):
            path = Path(f"a.{suffix}")
            exported = run("export", SOLVED_TREE, "-o", path)
            assert (exported["output"], exported["format"]) == (path.name, suffix)
            assert exported["bytes"] == path.stat().st_size
            score = run("evaluate", SOLVED_TREE, path)
            assert score.keys() >= SCORE_KEYS and score["exploitability_mbb"] is None
            assert score["exploitability"] == pytest.approx(Policy.load(SOLVED_TREE).exploitability)
        assert json_of("a.json").keys() >= PAGE_KEYS
        assert json_of("a.json")["infosets"][0].keys() >= set(record.REPORT)
        assert rows_of("a.csv")[0].keys() >= {
            *("player", "key", "action", "probability", "value", "counterfactual_value"),
            *("reach", "counterfactual_reach", "locked"),
        }

    def test_export_and_evaluate_a_spot(self):
        run("export", SOLVED_RIVER, "-o", "root.json")
        run("export", SOLVED_RIVER, "--line", "x b51", "--output", "a.csv")
        assert json_of("root.json") == run("show", SOLVED_RIVER)
        assert rows_of("a.csv")[0].keys() >= {
            *("hand", "weight", "share", "equity", "ev", "locked"),
            *(
                f"{action}_{part}"
                for action in ("f", "c", "b153")
                for part in ("probability", "ev")
            ),
        }
        score = run("evaluate", SOLVED_RIVER, SOLVED_RIVER)
        assert score.keys() >= SCORE_KEYS
        assert score["exploitability_mbb"] == pytest.approx(1000 * score["exploitability"] / 10)

    @pytest.mark.parametrize("name", ["a.efg", "a.game"])
    def test_export_a_game(self, name):
        run("export", record.HERE / "1.0" / "tree-unsolved.cfrpack", "-o", name)
        score = evaluate(cfrc.compile(name), SOLVED_TREE)
        assert score.exploitability == pytest.approx(Policy.load(SOLVED_TREE).exploitability)

    @pytest.mark.parametrize("delimiter", [",", ";", "\t", None])
    def test_evaluate_the_least_that_a_file_must_have(self, delimiter):
        run("compile", written("a.efg", PENNIES_EFG), "-o", "a.cfrpack")
        keys = list(enumerate(["hide", "guess"]))
        if delimiter:
            lines = ["player key action probability", *(f"{p} {key} heads 1.0" for p, key in keys)]
            strategy = written("a.csv", "\n".join(lines).replace(" ", delimiter))
        else:
            infosets = [{"player": p, "key": key, "strategy": {"heads": 1}} for p, key in keys]
            strategy = written("a.json", json.dumps({"infosets": infosets}))
        score = run("evaluate", "a.cfrpack", strategy)
        assert (score["value"], score["exploitability"]) == (1, 1)


class TestBenchCommand:
    def test_flags_and_keys(self):
        pytest.importorskip("matplotlib")
        result = run(
            *("bench", "kuhn", "--study", "convergence", "--study", "batch", "--device", "cpu"),
            *("--packs", "packs", "-o", "rows.jsonl", "--plot", "a.svg"),
            *("--target", "10%", "--seconds", 0.001, "--instances", 2, "--expand"),
        )
        assert result["environment"] and result["rows"]
        assert len(Path("rows.jsonl").read_text().splitlines()) == len(result["rows"])
        assert any(Path("packs").iterdir()) and is_picture("a.svg")

    @pytest.mark.parametrize(
        "study", ["speed", "threads", "batch", "rules", "convergence", "hands", "compile", "ranks"]
    )
    def test_studies(self, study):
        # The missing source ends the run once the study's name has been accepted.
        assert refusal("bench", "missing.efg", "--study", study, "--device", "cpu")
