"""A walk shared among processes gives what one process gives, faults included."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time
from dataclasses import dataclass, fields, replace

import psutil
import pytest

from cfrc.frontends.native.states import read_native
from cfrc.frontends.openspiel.read import read_openspiel
from cfrc.frontends.walking import walk
from cfrc.games.kuhn import Kuhn, kuhn
from cfrc_formats import LEAF, GameError, Limits
from cfrc_formats.base import Strings

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
TESTER = os.getpid()


@dataclass(frozen=True)
class Ragged:
    """Leaves and infosets lie at several depths, and an action's label depends on its state."""

    moves: tuple = ()

    def actor(self):
        return LEAF if sum(self.moves) + len(self.moves) > 13 else sum(self.moves) % 3 - 1

    def actions(self):
        return range(2 + sum(self.moves) % 2)

    def child(self, action):
        return replace(self, moves=(*self.moves, action))

    def probabilities(self):
        return [(1 + len(self.moves) + each) / 100 for each in self.actions()]

    def infoset(self):
        return f"{sum(self.moves) % 2} {self.moves[-4:]}"

    def payoffs(self):
        return hash(self.moves) % 97, len(self.moves)


@pytest.fixture
def both_ways(monkeypatch):
    """The outcomes of a read alone and with three workers, and whether those saw it through."""
    from cfrc.frontends.walking import spread

    real, results = spread.spread, []
    monkeypatch.setattr(
        spread, "spread", lambda *given: results.append(real(*given)) or results[-1]
    )
    monkeypatch.setattr(spread, "_STUCK_SECONDS", 5)

    def outcome(read, workers):
        monkeypatch.setattr(walk, "_workers", lambda nodes: workers)
        try:
            spec = read()
        except GameError as error:
            return error.kind, str(error), repr(error.__cause__)
        parts = (getattr(spec, field.name) for field in fields(spec))
        return [
            list(p) if isinstance(p, Strings) else getattr(p, "tolist", lambda p=p: p)()
            for p in parts
        ]

    def compare(read):
        shared, alone = outcome(read, 3), outcome(read, 1)
        assert shared == alone
        assert not multiprocessing.active_children()
        return alone, any(results)

    return compare


@pytest.fixture(autouse=True)
def _no_probes_but_one(monkeypatch):
    """They would meet a small game's faults first."""
    monkeypatch.setattr(walk, "_FIRST_PROBE_VISITS", 1)


@pytest.mark.parametrize("root", [Ragged(), kuhn(3, 6), Ragged((9, 2)), Ragged((20,))], ids=str)
def test_workers_find_the_same_native_game(both_ways, root):
    spec, was_shared = both_ways(lambda: read_native(root))
    assert was_shared and isinstance(spec, list)


@pytest.mark.parametrize(
    ("game", "shared"),
    [
        ("liars_dice(dice_sides=4)", True),
        ("python_kuhn_poker", True),
        ("goofspiel(num_cards=3,imp_info=True)", True),
        ("add_noise(game=leduc_poker(),epsilon=0.1,seed=1)", False),  # drawn as leaves are met
    ],
)
def test_workers_find_the_same_openspiel_game(both_ways, game, shared):
    pytest.importorskip("pyspiel")
    spec, was_shared = both_ways(lambda: read_openspiel(game))
    assert was_shared == shared and isinstance(spec, list)


def test_a_game_that_numbers_its_infosets_as_it_meets_them_is_walked_alone(both_ways):
    def read():
        class Numbering(Kuhn):
            def infoset(self):
                return str(numbers.setdefault(super().infoset(), len(numbers)))

        numbers = {}
        spec = read_native(Numbering(**vars(kuhn(3, 8))))
        return replace(spec, infoset_labels=Strings.of([]))

    assert both_ways(read)[1] is False


def after_a_late_start(method, answer):
    def override(self, *action):
        is_late = self.moves[:3] == (1, 2, 2) and len(self.moves) > 3
        return answer(self) if is_late else getattr(Ragged, method)(self, *action)

    return type("Faulty", (Ragged,), {method: override})()


@pytest.mark.parametrize(
    ("method", "answer", "problem"),
    [
        ("payoffs", lambda state: 1 / 0, "ZeroDivisionError"),
        ("payoffs", lambda state: next(iter(())), "StopIteration"),
        ("payoffs", lambda state: sys.exit(0), "SystemExit"),
        ("payoffs", lambda state: (1, 0, -1), "3 payoffs"),
        ("actions", lambda state: Ragged.actions(state)[::-1], "has the actions"),
        ("child", lambda state: None, "not a state"),
    ],
)
def test_a_fault_is_reported_as_by_one_process(both_ways, method, answer, problem):
    (kind, message, _), _ = both_ways(lambda: read_native(after_a_late_start(method, answer)))
    assert kind == "malformed" and problem in message


@pytest.mark.parametrize("limit", ["max_depth", "max_label_bytes", "max_nodes"])
def test_the_limits_stay_exact(monkeypatch, limit):
    spec = read_native(Ragged())
    exact = {
        "max_nodes": len(spec.parent),
        "max_depth": 14,
        "max_label_bytes": len(spec.infoset_labels.text) + len(spec.action_labels.text),
    }[limit]
    monkeypatch.setattr(walk, "_workers", lambda nodes: 3)
    assert len(read_native(Ragged(), Limits(**{limit: exact})).parent) == len(spec.parent)
    with pytest.raises(GameError, match=limit.replace("_", "-")):
        read_native(Ragged(), Limits(**{limit: exact - 1}))


@pytest.mark.parametrize(
    "mishap", [lambda: os._exit(1), lambda: time.sleep(600)], ids=["dies", "hangs"]
)
def test_a_lost_worker_costs_only_time(both_ways, monkeypatch, mishap):
    monkeypatch.setattr("cfrc.frontends.walking.spread._STUCK_SECONDS", 0.2)
    root = after_a_late_start(
        "payoffs", lambda state: (1, 2) if os.getpid() == TESTER else mishap()
    )
    spec, was_shared = both_ways(lambda: read_native(root))
    assert not was_shared and isinstance(spec, list)


def test_a_failed_fork_costs_only_time(both_ways, monkeypatch):
    def fork():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", fork)
    assert both_ways(lambda: read_native(Ragged()))[1] is False


# It has no main guard.
SCRIPT = """
import os, cfrc
from cfrc.frontends.walking import walk
walk.usable_cores = lambda: 2
print("started", os.getpid())

class Wide(int):
    actor = lambda self: 0 if self else cfrc.LEAF
    actions = lambda self: range(10)
    child = lambda self, action: Wide(self - 1)
    infoset = lambda self: str(self)
    payoffs = lambda self: (0, 0)

try:
    cfrc.compile(Wide(8), progress=lambda task, done, total: done and print(task, flush=True))
except KeyboardInterrupt:
    print("interrupted")
"""


@pytest.mark.parametrize("ctrl_c", [True, False])
def test_workers_end_with_a_script(tmp_path, ctrl_c):
    (tmp_path / "script.py").write_text(SCRIPT)
    with psutil.Popen(
        [sys.executable, tmp_path / "script.py"],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as script:
        try:
            lines = [script.stdout.readline() for _ in range(2)]
            assert len(script.children()) == 2
            os.killpg(script.pid, signal.SIGINT) if ctrl_c else script.kill()
            rest = script.communicate(timeout=30)[
                0
            ]  # which waits for the workers' ends of the pipe
        except BaseException:
            os.killpg(script.pid, signal.SIGKILL)
            raise
    said = [line for line in "".join([*lines, rest]).splitlines() if line != "walking the game"]
    assert said == [f"started {script.pid}", *["interrupted"] * ctrl_c]
