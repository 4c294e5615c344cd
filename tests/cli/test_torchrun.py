"""Ranks meet on the loopback interface. Each launch imports torch, so there are few."""

import json
import random
import socket
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

from cfrc_formats import Pack
from support.paths import DATA, EXAMPLES
from support.spots import spot_text

pytest.importorskip("torch")

LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo", "NCCL_SOCKET_IFNAME": "lo"}
EXACT = "--dtype", "float64", "--threads", 1
ON_CPU = "--device", "cpu", *EXACT


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture
def torchrun(start):
    def launch(ranks, *words):
        place = "--master-addr", "127.0.0.1", "--master-port", free_port()
        run = "-m", "torch.distributed.run", "--nproc-per-node", ranks, *place
        return start(*run, "-m", "cfrc", *words, "--json", **LOOPBACK)

    return launch


@pytest.fixture
def bare_ranks(start):
    """With torchrun's environment but not its supervision, as on machines of their own."""

    def launch(ranks, *words, program=("-m", "cfrc")):
        shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port(), **LOOPBACK}
        shared |= {"WORLD_SIZE": ranks, "LOCAL_WORLD_SIZE": ranks}
        return [
            start(*program, *words, "--json", RANK=rank, LOCAL_RANK=rank, **shared)
            for rank in range(ranks)
        ]

    return launch


@pytest.fixture
def turn(run):
    """Jittered weights leave no ties for rounding to break."""
    generator = random.Random(1)
    cards = [rank + suit for rank in "AQ98" for suit in "shdc"]
    oop, ip = (
        ",".join(f"{a}{b}:{generator.uniform(0.1, 1)}" for a, b in combinations(cards, 2))
        for _ in range(2)
    )
    sizes = '[turn]\nbet = ["50%"]\n[river]\nbet = ["75%"]\nraise = ["allin"]'
    Path("turn.toml").write_text(spot_text(sizes, board="Ks Js Th 7d", oop=oop, ip=ip))
    run("compile", "turn.toml", "-o", "turn.cfrpack")
    return "turn.cfrpack"


def assert_same_solution(path, expected_path):
    found, expected = (Pack.load(each).sections["strategy"] for each in (path, expected_path))
    assert found.meta == {key: pytest.approx(x, abs=1e-9) for key, x in expected.meta.items()}
    for name, array in expected.arrays.items():
        values = found.arrays[name].read(0, array.size)
        np.testing.assert_allclose(values, array.read(0, array.size), rtol=0, atol=1e-9)


def test_ranks_give_the_result_of_one_process(torchrun, ask, turn):
    """The next test does so with two ranks."""
    words = "solve", turn, *ON_CPU, "--iterations", 20
    alone = ask(*words, "-o", "alone.cfrpack")
    found = json.loads(torchrun(3, *words, "-o", "sharded.cfrpack").finish()[0])
    assert found["ranks"] == 3
    for key in ("value", "exploitability"):
        assert found[key] == pytest.approx(alone[key], abs=1e-9)
    assert_same_solution("sharded.cfrpack", "alone.cfrpack")


def test_rake_prizes_and_a_whole_game_on_two_ranks_equal_one(bare_ranks, run, turn):
    """One launch solves them all. The whole game's ranges are uneven, as the turn's are."""
    stakes = {"rake": '[rake]\nrate = "5%"', "icm": "[icm]\npayouts = [5, 3, 2]\nothers = [700]"}
    texts = {name: f"{Path('turn.toml').read_text()}\n{table}" for name, table in stakes.items()}
    whole = (DATA / "games" / "flop_holdem.toml").read_text()
    whole = whole.replace('"random"', '"AA:0.3, KQs:0.7"', 1).replace("random", "JJ:0.9, AQs:0.4")
    texts["whole"] = f'deck = "short"\n{whole}'
    for name, text in texts.items():
        Path(f"{name}.toml").write_text(text)
        run("compile", f"{name}.toml", "-o", f"{name}.cfrpack")
        run("solve", f"{name}.cfrpack", *ON_CPU, "--iterations", 10, "-o", f"{name}-1.cfrpack")
    script = f"""
import torch.distributed, cfrc_runtime
torch.distributed.init_process_group("gloo")
for name in {list(texts)}:
    options = dict(distributed=True, device="cpu", dtype="float64", threads=1)
    solver = cfrc_runtime.Solver(name + ".cfrpack", **options)
    solver.step(10)
    solver.save(name + "-2.cfrpack")
torch.distributed.destroy_process_group()
"""
    for rank in bare_ranks(2, program=("-c", script)):
        rank.finish()
    for name in texts:
        assert_same_solution(f"{name}-2.cfrpack", f"{name}-1.cfrpack")


def test_a_killed_rank_loses_nothing_that_was_saved(bare_ranks, run, ask, turn):
    words = "solve", turn, *ON_CPU, "-o", "s.cfrpack", "--resume"
    *others, victim = bare_ranks(3, *words, "--seconds", 1000, "--save-every", 0)
    victim.run_until(Path("s.cfrpack").exists)
    victim.kill()
    (report, _), (silence, complaint) = (each.finish(status=1) for each in others)
    assert json.loads(report)["error"]["kind"] == "device"
    assert (silence, "lost contact" in complaint) == ("", True)
    assert not list(Path().glob(".cfrc-*"))

    run("verify", "s.cfrpack")
    saved = ask("inspect", "s.cfrpack")["solved"]["iterations"]
    more = "--iterations", saved + 10
    assert ask("solve", "s.cfrpack", "--resume", *more, "-o", "alone.cfrpack")["resumed"] == saved
    (report, _), _ = (each.finish() for each in bare_ranks(2, *words, *more))
    assert json.loads(report)["resumed"] == saved > 0
    assert_same_solution("s.cfrpack", "alone.cfrpack")


def test_a_refusal_on_one_rank_stops_all_with_one_message(bare_ranks, turn):
    first, second = bare_ranks(2, "solve", turn, *ON_CPU, "-o", "absent/s.cfrpack")
    assert json.loads(first.finish(status=1)[0])["error"]["kind"] == "io"
    stdout, stderr = second.finish(status=1)
    assert (stdout, "error" in stderr) == ("", False)


def test_a_failed_save_raises_on_every_rank_and_they_can_go_on(bare_ranks, turn):
    script = f"""
import contextlib, torch.distributed, cfrc_runtime
torch.distributed.init_process_group("gloo")
solver = cfrc_runtime.Solver({turn!r}, distributed=True, device="cpu", dtype="float64")
solver.step(3)
with contextlib.suppress(OSError):
    solver.save("absent/s.cfrpack")
    raise SystemExit("saved nowhere")
solver.save("s.cfrpack")
torch.distributed.destroy_process_group()  # or gloo's threads may abort the exit
"""
    for rank in bare_ranks(2, program=("-c", script)):
        rank.finish()
    assert Pack.load("s.cfrpack").sections["strategy"].meta["iterations"] == 3


def test_a_river_is_not_sharded(bare_ranks, run):
    run("compile", EXAMPLES / "river.toml", "-o", "river.cfrpack")
    first, second = bare_ranks(2, "solve", "river.cfrpack", *ON_CPU)
    assert "turn or flop" in json.loads(first.finish(status=1)[0])["error"]["message"]
    second.finish(status=1)


def test_ranks_share_a_list(torchrun, ask):
    sources = EXAMPLES / "kuhn.efg", "absent.efg", "builtin:kuhn", EXAMPLES / "leduc.efg"
    words = "solve-many", *sources, "--device", "cpu", "-o", "out"
    found = json.loads(torchrun(2, *words).finish(status=1)[0])
    assert [row["status"] for row in found["results"]] == ["solved", "failed", "solved", "solved"]
    assert len(Path("out/summary.csv").read_text().splitlines()) == 5
    assert ask(*words, status=1)["skipped"] == 3


@pytest.mark.gpu
def test_one_nccl_rank_gives_the_cpus_result(torchrun, run, turn):
    run("solve", turn, *ON_CPU, "--iterations", 20, "-o", "alone.cfrpack")
    run("solve", turn, *ON_CPU, "--iterations", 10, "-o", "s.cfrpack")
    launch = torchrun(1, "solve", turn, *EXACT, "--iterations", 20, "-o", "s.cfrpack", "--resume")
    assert json.loads(launch.finish()[0])["device"] == "cuda"
    assert_same_solution("s.cfrpack", "alone.cfrpack")
