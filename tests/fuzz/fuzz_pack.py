"""Damage packs, repair their checksums, and see that each is refused or solved without a fault.

A worker process does the loading, so that a crash or a hang shows. To catch stray indices, run:

    PYTHONPATH=tests NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$(mktemp -d) python tests/fuzz/fuzz_pack.py
"""

import argparse
import copy
import math
import multiprocessing
import random
import runpy
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from contextlib import suppress
from itertools import islice
from pathlib import Path

import msgpack
import numpy as np

import cfrc
from cfrc_formats import Pack
from cfrc_formats.base.errors import CfrcError
from cfrc_runtime import Evaluator, Policy, Solver, evaluate
from support.paths import EXAMPLES
from support.plain_pack import COMMITTED, PlainPack
from support.random_games import random_game

PATIENCE_SECONDS = 300  # the worker's first cases compile kernels
INTEGERS = [-3, -2, -1, 0, 1, 2, 3, 4, 16, 51, 52, 1325, 30000, 2**15, 2**31 - 1, 2**53, 2**63 - 1]
FLOATS = [0.0, -0.0, 0.5, 1.0, -1.0, 5e-324, 1e-40, 1e30, -1e30, 1e290, 1e308, math.inf, math.nan]
OTHERS = [None, True, False, "", "raw", "float32", "x b1", "tree", "holdem", b"", [], {}, [[]]]
OTHERS += ["dice", "1-1", "simultaneous", "int32", msgpack.ExtType(3, b"x")]
TYPES = ["uint8", "int16", "int32", "int64", "float32", "float64"]
SPOT = """
board = "Ks Js Th 7d"
pot = 100
stack = 150
ranges = { oop = "AA, QJs, 98s", ip = "KQs, 99, AhQh:0.5" }
turn = { bet = ["50%", "allin"] }
river = { bet = ["50%"], raise = ["allin"] }
"""


def seeds(folder):
    packs = [path.read_bytes() for path in sorted(COMMITTED.glob("*.cfrpack"))]
    for seed, options in enumerate([{"rule": "pcfr+"}, {"dtype": "float32"}, {"rule": "hs-dcfr"}]):
        solver = Solver(cfrc.compile(random_game(seed, 60, root_branches=3)), **options)
        if seed:
            solver.set_payoffs(solver.payoffs() + 1)
            solver.set_root_ranges([1, 2, 0])
        solver.step(3)
        solver.save(folder / "seed.cfrpack")
        packs.append((folder / "seed.cfrpack").read_bytes())
    (folder / "spot.toml").write_text(SPOT)
    solver = Solver(cfrc.compile(folder / "spot.toml"), rule="pcfr+", updates="simultaneous")
    solver.step(3)
    for keep in ("river", "turn"):
        solver.save(folder / "seed.cfrpack", keep=keep)
        packs.append((folder / "seed.cfrpack").read_bytes())
    return [PlainPack.read(data) for data in packs + list(unwalked_seeds(folder))]


def unwalked_seeds(folder):
    """Factored games, with spelled and with listed keys, and Liar's Dice. Each has a lock."""
    sealed_bids = runpy.run_path(str(EXAMPLES / "sealed_bids.py"))["sealed_bids"]
    for source in (
        "builtin:dark_hex(rows=2,cols=2)",
        "builtin:dark_hex(rows=3,cols=2,abrupt=true)",
        sealed_bids(2, 4),
        "builtin:liars_dice(dice=2,sides=2)",
    ):
        solver = Solver(cfrc.compile(source), device="cpu")
        key = next((policy := solver.policy()).keys(1))
        solver.lock(1, key, policy[1, key])
        solver.step(3)
        solver.save(folder / "seed.cfrpack")
        yield (folder / "seed.cfrpack").read_bytes()


def damage_value(rng, holder):
    """Change one thing, at any depth, in a list or a dict."""
    if not holder:
        return
    key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
    value = holder[key]
    if isinstance(value, dict | list) and rng.random() < 0.9:
        damage_value(rng, value)
    elif rng.random() < 0.1:
        del holder[key]
    elif type(value) is int and rng.random() < 0.8:
        holder[key] = rng.choice([value - 1, value + 1, 2 * value % 2**63, rng.choice(INTEGERS)])
    elif type(value) is float and rng.random() < 0.8:
        holder[key] = rng.choice([-value, *FLOATS])
    else:
        holder[key] = copy.deepcopy(rng.choice(OTHERS + INTEGERS + FLOATS))


def damaged_array(rng, array):
    flat, kind = array.flatten(), rng.random()
    if kind < 0.04 or not array.size:
        return array.astype(rng.choice(TYPES))
    if kind < 0.1:
        return rng.choice([array[:-1], array[:0], np.append(array, array[-1:], 0), array[None]])
    at, other = rng.randrange(array.size), rng.randrange(array.size)
    special = np.array(rng.choice(FLOATS if array.dtype.kind == "f" else INTEGERS))
    if kind < 0.3:
        flat[[at, other]] = flat[[other, at]]
    elif kind < 0.5:
        flat[at] = flat[other]
    elif kind < 0.7:
        flat[at] += np.array(rng.choice([-1, 1])).astype(array.dtype)
    else:
        flat[at if kind < 0.9 else slice(None)] = special.astype(array.dtype)
    return flat.reshape(array.shape)


def damaged(rng, pack):
    pack, edit = copy.deepcopy(pack), None
    for _ in range(rng.choice([1, 1, 1, 2, 3])):
        name, kind = rng.choice(list(pack.sections)), rng.random()
        keys = [(section, key) for section in pack.sections for key in pack[section]]
        section, key = rng.choice(keys)
        if kind < 0.7:
            pack[section][key] = damaged_array(rng, pack[section][key])
        elif kind < 0.73:
            del pack[section][key]
        elif kind < 0.76:
            del pack.sections[name]
        elif kind < 0.84:
            damage_value(rng, pack.sections[name]["meta"])
        elif kind < 0.92:
            damage_value(rng, pack.summary)
        else:
            edit = lambda manifest: damage_value(rng, manifest)  # noqa: E731
    return pack.encode(edit=edit, chunk_items=rng.choice([2**20, 2**20, 1000]))


def solve(path, **options):
    solver = Solver(path, device="cpu", threads=1, **options)
    solver.step(2)
    assert math.isfinite(solver.value() + solver.exploitability()), "a result is not finite"
    solver.counterfactual_values(1)
    if options.get("resume"):
        solver.save(path.with_name("again.cfrpack"))


def look_up(path):
    policy = Policy.load(path)
    for player in range(policy.players):
        for key in islice(policy.keys(player), 0, 40, 13):
            policy[player, key]
    policy.values(0)


def read_features(path):
    judge = Evaluator(path)
    judge.tensors(0), judge.legal_actions(judge.players - 1)


def exercise(path):
    """Every use on its own, as none may count on `verify` having run."""
    for use in (
        lambda: solve(path, resume=True),
        lambda: solve(path, dtype="float32"),
        lambda: solve(path, engine="dataflow", dtype="float32"),
        lambda: Policy.load(path)[0, ""],
        lambda: look_up(path),
        lambda: read_features(path),
        lambda: evaluate(path, path),
        lambda: Policy.load(path).line_report("x"),
        lambda: Policy.load(path).line_report("x x 2c x"),
        lambda: Pack.load(path).digest(),
        lambda: Pack.load(path).save(path.with_name("raw.cfrpack"), compress=False),
    ):
        with suppress(CfrcError):
            use()
    pack = Pack.load(path)
    pack.verify()
    if pack.summary.kind == "tree" and not pack.summary.factors:
        cfrc.compile(pack.contents.game_spec())


def work(pipe):
    warnings.simplefilter("error", RuntimeWarning)
    while path := pipe.recv():
        try:
            exercise(path)
            pipe.send(("accepted", ""))
        except CfrcError:
            pipe.send(("refused", ""))
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            place = f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
            pipe.send((place, traceback.format_exc()))


class Worker:
    def __init__(self):
        self._start()

    def verdict(self, path):
        self._pipe.send(path)
        try:
            if self._pipe.poll(PATIENCE_SECONDS):
                return self._pipe.recv()
            verdict = "hang"
        except EOFError:
            verdict = "crash"
        self._process.kill()
        self._start()
        return verdict, ""

    def _start(self):
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=work, args=(theirs,), daemon=True)
        self._process.start()
        theirs.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    folder, rng = Path(tempfile.mkdtemp(prefix="fuzz-pack-")), random.Random(options.seed)
    packs, worker, verdicts = seeds(folder), Worker(), Counter()
    path = folder / "case.cfrpack"
    for pack in packs:  # compiles the kernels before the clock starts
        path.write_bytes(pack.encode())
        assert (result := worker.verdict(path))[0] == "accepted", result[1]
    end = time.monotonic() + options.seconds
    while time.monotonic() < end:
        path.unlink(missing_ok=True)  # the worker may still have it mapped
        with np.errstate(all="ignore"):
            path.write_bytes(damaged(rng, rng.choice(packs)))
        verdict, details = worker.verdict(path)
        verdicts[verdict] += 1
        if verdict not in ("accepted", "refused") and verdicts[verdict] == 1:
            kept = path.rename(folder / f"finding-{verdicts.total()}.cfrpack")
            print(f"{verdict}: {kept}\n{details}", flush=True)
    print(dict(verdicts))
    return bool(verdicts.keys() - {"accepted", "refused"})


if __name__ == "__main__":
    sys.exit(main())
