"""GPUs that we do not have: small ones, old ones, and those that torch or NVRTC cannot use."""

import pytest

import cfrc
from cfrc_formats import CfrcError, DeviceError
from cfrc_runtime import Solver
from cfrc_runtime.devices import choose
from cfrc_runtime.devices.cuda import gpu, nvrtc
from cfrc_runtime.solve.ranks import Ranks
from support.emulator import emulate_gpu
from support.spots import make_spot

SHARED_KIB = {"T4": 64, "V100": 96, "RTX": 99}
LONG = {"planned_iterations": 10**12}  # which repays any GPU


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture(scope="module")
def full_river():
    bets = '[river]\nbet = ["50%"]\nraise = ["2x"]\n[tree]\nraise_cap = 5'
    return cfrc.compile(make_spot(bets, oop="random", ip="random"))


@pytest.mark.parametrize("card", SHARED_KIB)
def test_full_ranges_fit_in_float64(monkeypatch, card):
    """The emulator asserts each launch's size as it is prepared, and a flop has the largest."""
    emulate_gpu(monkeypatch, shared_bytes=SHARED_KIB[card] * 1024)
    spot = make_spot(board="Qs 8s 4s", oop="random", ip="random")
    solver = Solver(cfrc.compile(spot), device="cuda", dtype="float64")
    engine = solver._driver.engine
    assert max(each.shared_bytes for each in engine._tables.values()) <= SHARED_KIB[card] * 1024


def test_a_small_gpu_gives_the_same_iterates(monkeypatch, full_river):
    emulate_gpu(monkeypatch, multiprocessors=1, shared_bytes=SHARED_KIB["T4"] * 1024)
    small, cpu = (Solver(full_river, device=name, dtype="float64") for name in ("cuda", "cpu"))
    small.step(2), cpu.step(2)
    assert small.exploitability() == pytest.approx(cpu.exploitability(), abs=1e-9)


def without_nvrtc(*_):
    raise DeviceError("NVRTC will not load")


@pytest.mark.parametrize(
    ("shared_bytes", "patched", "reason"),
    [
        (1024, {}, "bytes of shared memory"),
        (2**17, {"free_bytes": lambda self: 1000}, "cuda:0 has 1000 bytes free"),
        (2**17, {"kernels": without_nvrtc}, "NVRTC will not load"),
    ],
)
def test_auto_falls_back_and_says_why(
    monkeypatch, caplog, full_river, shared_bytes, patched, reason
):
    emulate_gpu(monkeypatch, shared_bytes=shared_bytes)
    monkeypatch.setattr(choose, "has_gpu", lambda: True)
    for name, replacement in patched.items():
        monkeypatch.setattr(gpu.Gpu, name, replacement)
    assert Solver(full_river, **LONG).schedule == "1 thread"
    assert "on the CPU" in caplog.text and reason in caplog.text
    with pytest.raises(CfrcError, match=reason):
        Solver(full_river, device="cuda")


def test_auto_falls_back_from_a_gpu_older_than_nvrtc(monkeypatch, caplog):
    pytest.importorskip("cuda.bindings.nvrtc")
    emulate_gpu(monkeypatch, architecture=35)
    monkeypatch.setattr(gpu, "cached_machine_code", nvrtc.cached_machine_code)
    assert "thread" in Solver(cfrc.compile("builtin:turn"), **LONG).schedule
    assert "the GPU is an sm_35" in caplog.text


@pytest.mark.parametrize(
    ("cuda", "advice"), [(None, "CPU-only build"), ("13.0", "no driver for CUDA 13")]
)
def test_the_advice_fits_the_build_of_torch(monkeypatch, torch, cuda, advice):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.version, "cuda", cuda)
    with pytest.raises(DeviceError, match=advice):
        choose.require_torch("this", "cuda:0")


def test_a_gpu_older_than_torch_is_named(monkeypatch, torch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: (6, 1))
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_75", "sm_90a", "compute_120"])
    with pytest.raises(DeviceError, match=r"cuda:0 is an sm_61, and torch .* starts at sm_75"):
        choose.require_torch("this", "cuda:0")


def test_an_nvrtc_that_will_not_load_names_its_package(monkeypatch):
    def missing():
        raise RuntimeError("Failure finding libnvrtc.so.13")

    monkeypatch.setattr(pytest.importorskip("cuda.bindings.nvrtc"), "nvrtcVersion", missing)
    with pytest.raises(DeviceError, match=r"libnvrtc.*nvidia-cuda-nvrtc"):
        nvrtc.load_nvrtc()


@pytest.mark.parametrize(
    ("config", "device"),
    [("cpu:gloo,cuda:gloo", "cpu"), ("cuda:nccl", "cuda"), ("cpu:gloo,cuda:nccl", "cuda")],
)
def test_ranks_take_the_device_that_their_back_end_suits(monkeypatch, torch, config, device):
    answers = {
        "is_initialized": True,
        "get_rank": 0,
        "get_world_size": 2,
        "get_backend_config": config,
    }
    for name, answer in answers.items():
        monkeypatch.setattr(torch.distributed, name, lambda answer=answer: answer)
    assert Ranks(True).device == device
    assert Ranks(True).on("cuda:3").device == "cuda:3"


def test_a_rank_that_chose_no_gpu_takes_its_own(monkeypatch):
    emulate_gpu(monkeypatch, gpus=4)
    monkeypatch.setenv("LOCAL_RANK", "2")
    asked = [("cuda", True), ("cuda:1", True), ("cuda", False)]
    assert [choose.gpu_named(*each) for each in asked] == ["cuda:2", "cuda:1", "cuda:0"]
