"""Every way to run an explicit game. A test that takes `make_solver` runs once on each."""

from collections.abc import Callable
from dataclasses import dataclass

import pytest

from cfrc_runtime import Batch, Solver
from support.emulator import emulate_gpu, force_gpu_shape


@dataclass(frozen=True)
class Setup:
    name: str
    options: dict  # for Solver; a test's own options override them
    prepare: Callable[[pytest.MonkeyPatch], None] | None = None  # say, to force a schedule
    gpu: bool = False

    @property
    def emulated(self):
        return self.options["device"] == "cuda" and not self.gpu

    @property
    def repeatable(self):
        """Whether runs repeat bit for bit. The dataflow engine's sums on a GPU are atomic."""
        return not (self.gpu and self.options["engine"] == "dataflow")


def _shaped(*shape, emulated=False):
    def prepare(monkeypatch):
        if emulated:
            emulate_gpu(monkeypatch)
        force_gpu_shape(monkeypatch, *shape)

    return prepare


_ON_GPU = {"engine": "fused", "device": "cuda"}
SETUPS = [
    Setup("fused-cpu", {"engine": "fused", "device": "cpu", "threads": 1}),
    Setup("fused-cpu-threads", {"engine": "fused", "device": "cpu", "threads": 3}),
    Setup("dataflow-cpu", {"engine": "dataflow", "device": "cpu", "threads": 1}),
    Setup("emulated-gpu", _ON_GPU, emulate_gpu),
    Setup("emulated-gpu-blocks", _ON_GPU, _shaped(3, 1, 2, emulated=True)),
    Setup("emulated-gpu-streaming", _ON_GPU, _shaped(0, 1, 8, emulated=True)),
    Setup("fused-gpu", _ON_GPU, gpu=True),
    Setup("fused-gpu-blocks", _ON_GPU, _shaped(5, 2, 2), gpu=True),
    Setup("fused-gpu-streaming", _ON_GPU, _shaped(0, 8, 8), gpu=True),
    Setup("dataflow-gpu", {"engine": "dataflow", "device": "cuda"}, gpu=True),
]


@pytest.fixture(
    params=[
        pytest.param(each, id=each.name, marks=[pytest.mark.gpu] if each.gpu else [])
        for each in SETUPS
    ]
)
def engine_setup(request, monkeypatch):
    if request.param.options["engine"] == "dataflow":
        pytest.importorskip("torch")
    if request.param.prepare:
        request.param.prepare(monkeypatch)
    return request.param


@pytest.fixture
def make_solver(engine_setup):
    return lambda pack, **options: Solver(pack, **engine_setup.options | options)


@pytest.fixture
def make_batch(engine_setup):
    if engine_setup.options["engine"] != "fused":
        pytest.skip("a batch runs on the fused engine only")
    return lambda pack, size, **options: Batch(pack, size, **engine_setup.options | options)


@pytest.fixture(params=["cpu", "threads", "emulated", pytest.param("cuda", marks=pytest.mark.gpu)])
def on(request, monkeypatch):
    """Options for each way to run a public program."""
    if request.param == "emulated":
        emulate_gpu(monkeypatch)
    if request.param in ("cpu", "threads"):
        return {"device": "cpu", "threads": 1 if request.param == "cpu" else 3}
    return {"device": "cuda"}


def state_of(solver):
    """The regrets, current strategy and average, each [slots]."""
    state = solver._driver.engine.export_state(0)
    return {name: part.read(0, part.size).copy() for name, part in state.items()}


def by_key(pack, values):
    """[slots] as {(player, infoset key): a number for each action}."""
    slots, keys = pack.contents.slots, pack.contents.labels.infoset_keys
    return {
        (player, keys[at]): values[slots.first[at] : slots.first[at + 1]].tolist()
        for player in (0, 1)
        for at in slots.infosets_of(player)
    }
