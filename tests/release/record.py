"""Record the packs that the installed cfrc writes, and the answers that it gives from them.

    python tests/release/record.py FOLDER

A release records its own folder, once. Old folders and `sources/` never change, and the tests put
the same questions to today's code. All of this goes through the public surface.
"""

import json
import sys
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
from click.testing import CliRunner

import cfrc
from cfrc.cli import main
from cfrc_runtime import Pack, Policy, Solver, evaluate

HERE = Path(__file__).resolve().parent
ROOT, SOURCES = HERE.parents[1], HERE / "sources"
DUEL, RIVER, TURN, FLOP = "duel.py:Duel", "river.toml", "turn.toml", "flop.toml"

EXAMPLES = [
    *(f"builtin:{name}" for name in ("kuhn", "leduc", "river", "turn")),
    *(f"examples/{name}" for name in ("kuhn.efg", "leduc.efg", RIVER, TURN, FLOP)),
    "examples/native_game.py:Smuggling",
    "examples/subgames.py:wide_river",
]
RULES = [
    *("cfr", "cfr+", "lcfr", "dcfr", "dcfr+", "pcfr+", "pdcfr+", "sapcfr+"),
    *("hs-dcfr", "hs-pcfr+", "dcfr-restart"),
]
UPDATES = ["alternating", "simultaneous"]
ENGINES = [(DUEL, "fused"), (DUEL, "dataflow"), ("turn-untied.toml", "fused")]

# Resuming crosses iteration 16, where dcfr-restart restarts, and the end of the hs- schedules.
SAVED, RESUMED, PLANNED = 9, 10, 14

TREE_FACTS = ["nodes", "leaves", "depth", "infosets", "sequences", "constant_sum", "payoff_range"]
HOLDEM_FACTS = ["board", "pot", "stack", "hands", "decision_nodes", "boards", "symmetries", "cells"]
REPORT = [
    *("player", "key", "reach", "counterfactual_reach", "locked"),
    *("strategy", "values", "counterfactual_values"),
]
LINE_REPORT = [
    *("line", "board", "player", "actions", "pot", "to_call", "stack"),
    *("reach", "equity", "ev", "frequencies"),
]
COMBO = ["hand", "weight", "share", "equity", "ev", "action_evs", "strategy", "locked"]
CELL = ["hand", "weight", "share", "strategy"]

KEYS = [(0, "J"), (0, "Q check bet"), (0, "K bet raise"), (1, "Q bet"), (1, "K check")]
# The club in a line is stored as a diamond or a heart.
LINES = {RIVER: ["x b51"], TURN: ["x b42", "x x Qc x"], FLOP: ["x", "x x 9c x x 5d b30"]}
LINES["turn-locked.toml"] = ["x b42", "x x 2s x"]


def lock_tree(solver):
    solver.lock(1, "Q bet", {"fold": 0.25, "call": 0.75})
    solver.lock(0, "J", [0.6, 0.4])


def change_payoffs(solver):
    payoffs = 3 * solver.payoffs()
    payoffs[solver.leaf(["Q", "Q", "bet", "call"])] = 2.9  # it paid 0 when compiled
    solver.set_payoffs(payoffs)


def change_root(solver):
    solver.set_root_ranges([1.3, 0.7, 2.9])


def change_tree(solver):
    change_payoffs(solver)
    change_root(solver)
    lock_tree(solver)


def lock_river(solver):
    solver.lock(0, "x b51", {"f": 0.3, "c": 0.7}, hands="KQs, KJs")


def change_ranges(solver):
    solver.set_root_ranges("KsQs:0.4, 7d7c:0.9, Ah5h:0.7", "AsAd:0.3, QhJh:0.8, JcTc:0.6")


@dataclass
class Recipe:
    source: str
    solving: dict | None = None  # None leaves the pack unsolved
    compiling: dict = field(default_factory=dict)
    change: object = None
    state: bool = True
    compress: bool = True


FLOAT32, FLOAT64 = {"dtype": "float32"}, {"dtype": "float64"}
BARE = {"labels": False, "tree": False, "dataflow": False}
SIMULTANEOUS, SCHEDULED = {"updates": "simultaneous"}, {"planned_iterations": PLANNED}
OVERRIDES = {"rule": "dcfr", "alpha": 1.25, "beta": -0.5, "gamma": 2.5, "predict": 0.75}

RECIPES = {
    "tree-unsolved": Recipe(DUEL),
    "tree-unsolved-raw": Recipe(DUEL, compress=False),
    "tree-no-state": Recipe(DUEL, {}, state=False),
    "tree-float64": Recipe(DUEL, {"rule": "cfr+"}),
    "tree-float32": Recipe(DUEL, {"rule": "dcfr"} | FLOAT32),
    "tree-predicting-raw": Recipe(DUEL, {"rule": "pcfr+"}, compress=False),
    "tree-simultaneous": Recipe(DUEL, {"rule": "lcfr"} | SIMULTANEOUS),
    "tree-scheduled": Recipe(DUEL, {"rule": "hs-dcfr"} | SCHEDULED),
    "tree-restarting": Recipe(DUEL, {"rule": "dcfr-restart"}),
    "tree-overridden": Recipe(DUEL, OVERRIDES),
    "tree-dataflow": Recipe(DUEL, {"rule": "pdcfr+", "engine": "dataflow"}),
    "tree-dataflow-float32": Recipe(
        DUEL, {"rule": "cfr+", "engine": "dataflow"} | SIMULTANEOUS | FLOAT32
    ),
    "tree-locked": Recipe(DUEL, {}, change=lock_tree),
    "tree-new-payoffs": Recipe(DUEL, {}, change=change_payoffs),
    "tree-new-root": Recipe(DUEL, {}, change=change_root),
    "tree-all-changed": Recipe(DUEL, {"engine": "dataflow"}, change=change_tree),
    "tree-no-labels": Recipe(DUEL, {}, {"labels": False}),
    "tree-no-tree": Recipe(DUEL, {}, {"tree": False}),
    "tree-no-dataflow": Recipe(DUEL, {}, {"dataflow": False}),
    "tree-bare": Recipe(DUEL, {}, BARE),
    "river-unsolved-raw": Recipe(RIVER, compress=False),
    "river-expanded": Recipe(RIVER, None, {"expand": True}),
    "river-no-state": Recipe(RIVER, FLOAT64, state=False),
    "river-float32": Recipe(RIVER, {}),
    "river-float64-raw": Recipe(RIVER, FLOAT64, compress=False),
    "river-simultaneous": Recipe(RIVER, {"rule": "cfr+"} | SIMULTANEOUS | FLOAT64),
    "river-scheduled": Recipe(RIVER, {"rule": "hs-pcfr+"} | SCHEDULED | FLOAT64),
    "river-restarting": Recipe(RIVER, {"rule": "dcfr-restart"} | FLOAT64),
    "river-locked": Recipe(RIVER, FLOAT64, change=lock_river),
    "river-new-ranges": Recipe(
        RIVER, FLOAT64, {"allow_oop": "7d7c", "allow_ip": "JcTc"}, change=change_ranges
    ),
    "turn-unsolved": Recipe(TURN),
    "turn-float32": Recipe(TURN, {}),
    "turn-predicting": Recipe(TURN, {"rule": "sapcfr+"} | FLOAT64),
    "turn-locked": Recipe("turn-locked.toml", FLOAT64),
    "turn-no-isomorphism": Recipe(TURN, {}, {"isomorphism": False}, state=False),
    "flop-float64": Recipe(FLOP, FLOAT64),
}


def compile_source(recipe):
    return cfrc.compile(str(SOURCES / recipe.source), **recipe.compiling)


def write_pack(recipe, path):
    pack = compile_source(recipe)
    if recipe.solving is None:
        pack.save(path, compress=recipe.compress)
        return
    solver = Solver(pack, device="cpu", **recipe.solving)
    if recipe.change:
        recipe.change(solver)
    solver.step(SAVED)
    solver.save(path, state=recipe.state)
    if not recipe.compress:
        Pack.load(path).save(path, compress=False)


def plain(value):
    """`value` as JSON would hold it."""
    return json.loads(json.dumps(value, default=lambda array: array.tolist()))


def members(record, names):
    return {name: getattr(record, name) for name in names}


def standing(solver):
    return {
        "iterations": solver.iterations,
        "value": solver.value(),
        "exploitability": solver.exploitability(),
    }


def facts(path):
    shown = json.loads(CliRunner().invoke(main, ["inspect", str(path), "--json"]).stdout)
    names = TREE_FACTS if shown["kind"] == "tree" else HOLDEM_FACTS
    return {name: shown[name] for name in ["kind", "title", "format", "bytes", "solved", *names]}


def tree_look_ups(policy, recipe):
    found = {
        "arrays": [members(policy.arrays(player), ["first", "probability"]) for player in (0, 1)]
    }
    if recipe.compiling.get("labels", True):
        found["keys"] = [list(policy.keys(player)) for player in (0, 1)]
        found["strategies"] = {key: policy[player, key] for player, key in KEYS}
        found["reports"] = [members(policy.report(*each), REPORT) for each in KEYS[1::2]]
    names = ["reach", "counterfactual_reach", "counterfactual_value"]
    return found | {"values": members(policy.values(0), names)}


def line_look_ups(policy, line):
    report, arrays = policy.line_report(line), policy.line_arrays(line)
    return members(report, LINE_REPORT) | {
        "hands": [members(combo, COMBO) for combo in report.hands],
        "grid": [members(cell, CELL) for row in report.grid for cell in row if cell][:1],
        "arrays": members(arrays, ["player", "actions", "hands", "probability"]),
        "strategy": policy[report.player, f"{report.hands[0].hand} {line}"],
    }


def look_ups(path, recipe):
    policy = Policy.load(path)
    found = members(policy, ["iterations", "value", "exploitability"])
    found["evaluated"] = members(evaluate(path, path), ["value", "exploitability"])
    if recipe.source == DUEL:
        return plain(found | tree_look_ups(policy, recipe))
    return plain(found | {"lines": [line_look_ups(policy, each) for each in LINES[recipe.source]]})


def loaded(path):
    solver = Solver(path, resume=True, device="cpu")
    values = [np.asarray(solver.counterfactual_values(player)) for player in (0, 1)]
    # Of a spot's 1,326 combos, few are in the ranges.
    sparse = [{"at": np.flatnonzero(each), "values": each[each != 0]} for each in values]
    return plain(
        standing(solver) | {"counterfactual_values": sparse if len(values[0]) == 1326 else values}
    )


def resumed(path, **options):
    solver = Solver(path, resume=True, device="cpu", **options)
    solver.step(RESUMED)
    return standing(solver)


def afresh(path):
    """A new solve on the pack's own payoffs, ranges and locks."""
    solver = Solver(path, device="cpu", rule="dcfr", dtype="float64")
    solver.step(SAVED)
    return standing(solver)


def answers(path, recipe):
    found = {"digest": Pack.load(path).digest(), "facts": facts(path), "afresh": afresh(path)}
    if recipe.solving is not None:
        found["look_ups"] = look_ups(path, recipe)
        if recipe.state:
            found |= {"loaded": loaded(path), "resumed": resumed(path)}
    return found


def example_digest(source):
    return cfrc.compile(source if source.startswith("builtin:") else str(ROOT / source)).digest()


@cache
def compiled(source):
    return compile_source(Recipe(source))


def iterate(source, engine, rule, updates):
    options = {"engine": engine, "rule": rule, "updates": updates} | SCHEDULED | FLOAT64
    solver = Solver(compiled(source), device="cpu", **options)
    solver.step(SAVED + RESUMED)
    return standing(solver)


def write_json(path, entries):
    lines = (f"{json.dumps(name)}: {json.dumps(entry)}" for name, entry in entries.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def record(folder):
    folder.mkdir()
    packs = {}
    for name, recipe in RECIPES.items():
        write_pack(recipe, path := folder / f"{name}.cfrpack")
        packs[name] = answers(path, recipe)
    write_json(folder / "answers.json", packs)
    write_json(folder / "digests.json", {source: example_digest(source) for source in EXAMPLES})
    runs = [(*on, rule, updates) for on, rule, updates in product(ENGINES, RULES, UPDATES)]
    write_json(folder / "iterates.json", {" ".join(run): iterate(*run) for run in runs})


if __name__ == "__main__":
    record(Path(sys.argv[1]))
