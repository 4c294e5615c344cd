"""Record what format 1.1 added: a pack of each new kind or section, and the public names.

    PYTHONPATH=tests python -m release.additions FOLDER

As with `record.py`, a release records its own folder once.
"""

import inspect
import sys
import tomllib
from pathlib import Path

import click
import numpy as np

import cfrc
import cfrc_runtime
from cfrc.cli import main
from cfrc_runtime import DepthLimit, Leaves, Pack, Policy, Solver, evaluate
from release.record import HERE, write_json

SAVED, RESUMED = 5, 3
TURN = tomllib.loads((HERE / "sources" / "turn.toml").read_text())
RIVER = tomllib.loads((HERE / "sources" / "river.toml").read_text())
PREFLOP = {
    "board": "",
    "pot": 0,
    "stack": 20,
    "blinds": [2, 1],
    "last_street": "preflop",
    "showdown": "flop",
    "ranges": {"oop": "QQ,AKs", "ip": "KK,JJ"},
    "preflop": {"raise": ["allin"]},
}
FLOAT64 = {"dtype": "float64", "rule": "dcfr"}
# A source, and the arguments of compiling, of the solver, and of saving.
RECIPES = {
    "general": ("builtin:kuhn(players=3)", {"general": True}, FLOAT64, {}),
    "matrix": (np.array([[1.0, -2, 0.5], [-1, 3, 0]]), {}, FLOAT64, {}),
    "last-iterate": ("builtin:kuhn", {}, {"rule": "mmd", "params": {"step": 0.5}}, {}),
    "factored": ("builtin:dark_hex(rows=2,cols=2,abrupt=true)", {}, FLOAT64, {}),
    "dice": ("builtin:liars_dice(dice=1,sides=3)", {}, FLOAT64, {}),
    "acpc": (f"acpc:{HERE.parent / 'data' / 'games' / 'leduc.game'}", {}, FLOAT64, {}),
    "preflop": (PREFLOP, {}, FLOAT64, {}),
    "rake": (RIVER | {"rake": {"rate": "5%", "cap": 4}}, {}, FLOAT64, {}),
    "icm": (RIVER | {"icm": {"payouts": [50, 30, 20], "others": [700, 90]}}, {}, FLOAT64, {}),
    "narrow": (RIVER, {}, {"storage": 16, "rule": "dcfr"}, {}),
    "kept": (TURN, {}, FLOAT64, {"keep": "turn"}),
    "limited": (TURN, {}, FLOAT64 | {"limit": DepthLimit(Leaves.check_down)}, {}),
}


def answers(path):
    pack, policy = Pack.load(path), Policy.load(path)
    key = next(iter(policy.keys(0)))
    found = {"digest": pack.digest(), "value": policy.value, "key": key, "strategy": policy[0, key]}
    if "state" in pack.sections:
        (solver := Solver(path, resume=True, device="cpu")).step(RESUMED)
        found["gains"] = list(evaluate(path, path, device="cpu").gains)
        found["resumed"] = list(solver.evaluate().gains)
    return found


def surface():
    """Each public function, method and command, with its parameters or flags."""
    found = {}
    for package in (cfrc, cfrc_runtime):
        for name in package.__all__:
            thing = getattr(package, name)
            members = inspect.getmembers(thing) if inspect.isclass(thing) else []
            for member, each in [("", thing), *members]:
                if not member.startswith("_"):
                    takes = (
                        inspect.isfunction(each) or inspect.ismethod(each) or inspect.isclass(each)
                    )
                    names = list(inspect.signature(each).parameters) if takes else []
                    found[".".join(filter(None, (package.__name__, name, member)))] = names
    for name in main.list_commands(context := click.Context(main)):
        flags = (flag for each in main.get_command(context, name).params for flag in each.opts)
        found[f"cfrc {name}"] = [flag for flag in flags if flag.startswith("-")]
    return found


def record(folder):
    (packs := folder / "packs").mkdir(parents=True)
    found = {}
    for name, (source, compiling, solving, saving) in RECIPES.items():
        (solver := Solver(cfrc.compile(source, **compiling), device="cpu", **solving)).step(SAVED)
        solver.save(path := packs / f"{name}.cfrpack", **saving)
        found[name] = answers(path)
    write_json(folder / "additions.json", found)
    write_json(folder / "surface.json", surface())


if __name__ == "__main__":
    record(Path(sys.argv[1]))
