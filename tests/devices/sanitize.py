"""A few iterations of every kernel on every path, short enough for NVIDIA's compute-sanitizer.

compute-sanitizer --tool memcheck python tests/devices/sanitize.py

Use `--tool racecheck` as well.
"""

import sys
from pathlib import Path

import numpy as np
import pytest

sys.path.insert(0, str(Path(__file__).parents[1]))

import cfrc
from cfrc_runtime import Batch, DepthLimit, Solver, resolve
from cfrc_runtime.devices.cuda import gpu
from support.emulator import force_gpu_shape
from support.paths import DATA
from support.spots import make_spot

BETS = '[turn]\nbet = ["60%"]\n[river]\nbet = ["25%", "50%", "100%", "allin"]\n'
LOCK = '[[lock]]\nline = "x"\nhands = "TT"\nstrategy = { x = 1 }\n'


def exercise(pack, **options):
    for dtype, rule, updates in (
        ("float32", "dcfr", "alternating"),
        ("float64", "pcfr+", "simultaneous"),
    ):
        chosen = {"dtype": dtype, "rule": rule, "updates": updates, "device": "cuda", **options}
        solver, batch = Solver(pack, **chosen), Batch(pack, 2, **chosen)
        solver.step(2), batch.step(2)
        print(pack.summary.title, dtype, solver.value(), solver.exploitability(), batch.values())


def main():
    gpu._SLAB_BYTES, gpu._ALIGNMENT = 1, 1  # buffers that share an allocation would hide an overrun
    for source in ("builtin:kuhn", "builtin:leduc"):
        pack = cfrc.compile(source)
        for shape in ((1, 0, 4), (5, 2, 2), (0, 8, 8)):
            with pytest.MonkeyPatch.context() as monkeypatch:
                force_gpu_shape(monkeypatch, *shape)
                exercise(pack)
    three = cfrc.compile("builtin:kuhn(players=3)", general=True)
    for pack in (three, cfrc.compile(np.random.default_rng(0).random((37, 70)))):
        for shape in ((1, 0, 4), (0, 8, 8)):
            with pytest.MonkeyPatch.context() as monkeypatch:
                force_gpu_shape(monkeypatch, *shape)
                Batch(pack, 2, rule="mmd", params={"step": [0.1, 0.2]}, device="cuda").step(2)
    exercise(cfrc.compile("builtin:dark_hex(rows=3,cols=2,abrupt=true)"))
    exercise(spot := cfrc.compile(make_spot(BETS, oop="random", ip="22+,A2s+")))
    Solver(spot, device="cuda", storage=16).solve(iterations=2)
    exercise(cfrc.compile(make_spot(BETS + LOCK, board="Ks 9s 5s 2s", oop="AA,AQs", ip="TT,87s")))
    exercise(dice := cfrc.compile("builtin:liars_dice(dice=2,sides=2)"))
    locked = Solver(dice, device="cuda", storage=16)
    locked.lock(1, "12 1-1", {"Liar": 1}), locked.lock(0, "12 3-1 4-1", {"4-2": 1})
    locked.solve(iterations=2)
    exercise(cfrc.compile("builtin:liars_dice(dice=1,sides=5)"))
    exercise(cfrc.compile(f"acpc:{DATA / 'games' / 'two_card_flop.game'}"))
    turn = cfrc.compile(make_spot(BETS, board="Ks 9s 5s 2s", oop="AA,AQs", ip="TT,87s"))
    (blueprint := Solver(turn, device="cuda")).step(2)
    for max_margin in (False, True):
        resolve(blueprint.policy(), "x", iterations=2, max_margin=max_margin, device="cuda")
    for dealt in (False, True):
        limit = DepthLimit(lambda leaves, oop, ip: (ip, oop), dealt=dealt)
        Solver(turn, limit=limit, device="cuda").solve(iterations=2)


if __name__ == "__main__":
    main()
