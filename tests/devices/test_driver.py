"""Buffers and graphs through the CUDA driver, real or emulated. NumPy says what they hold."""

import ctypes
import gc
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import cfrc
from cfrc_formats import DeviceError, GameError
from cfrc_runtime import Solver
from cfrc_runtime.devices import choose
from cfrc_runtime.devices.cuda import driver, gpu
from support.emulator import emulate_gpu
from support.paths import ROOT


@pytest.fixture(params=["emulated", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request, monkeypatch):
    if request.param == "emulated":
        emulate_gpu(monkeypatch)
    return choose.open_device("cuda:0")


def numbers(*shape, dtype="float32"):
    return np.random.default_rng(0).integers(1, 999, shape).astype(dtype)


def test_constants_and_structs_are_those_of_nvidias_bindings():
    theirs = pytest.importorskip("cuda.bindings.driver")
    enums = ("device_attribute", "function_attribute", "launchAttributeID", "stream_flags")
    known = [getattr(theirs, f"CU{each}") for each in (*enums, "streamCaptureMode")]
    for name, value in driver.CU.__members__.items():
        assert [int(getattr(e, f"CU_{name}")) for e in known if hasattr(e, f"CU_{name}")] == [value]
    config, attributes = theirs.CUlaunchConfig(), [theirs.CUlaunchAttribute() for _ in range(2)]
    attributes[1].id = theirs.CUlaunchAttributeID.CU_LAUNCH_ATTRIBUTE_COOPERATIVE
    attributes[1].value.cooperative = 1
    config.gridDimX, config.blockDimX, config.sharedMemBytes = 3, 64, 500
    config.hStream, config.attrs, config.numAttrs = theirs.CUstream(77), attributes, 2
    ours = driver.LaunchConfig.from_address(config.getPtr())
    assert (ours.grid[0], ours.block[0], ours.shared_bytes, ours.stream) == (3, 64, 500, 77)
    assert (ours.attribute_count, ours.attributes[1].id, ours.attributes[1].value[0]) == (2, 2, 1)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int16"])
def test_views_are_numpys(device, dtype):
    array = numbers(6, 4, 3, dtype=dtype)
    buffer = device.upload(array, dtype)
    for view in (
        lambda a: a,
        lambda a: a[-1][2],
        lambda a: a[np.int32(1)][2][0],
        lambda a: a[2:5][1:],
        lambda a: a[4:99],
        lambda a: a[5:2],
        lambda a: a.reshape(-1)[7:31].reshape((2, 12))[1],
        lambda a: list(a)[3],
    ):
        found, expected = view(buffer), view(array)
        assert (found.shape, found.nbytes) == (expected.shape, expected.nbytes)
        np.testing.assert_array_equal(device.get(found), expected, strict=True)


def test_what_would_reach_outside_a_buffer_is_refused(device):
    buffer = device.zeros((4, 2), "float32")
    for index in (4, -5, slice(None, None, 2)):
        with pytest.raises(IndexError):
            buffer[index]
    with pytest.raises(ValueError, match="reshape"):
        buffer.reshape(9)
    with pytest.raises(ValueError, match="cannot copy"):
        buffer[0] = buffer
    with pytest.raises(ValueError, match="broadcast"):
        device.put(buffer, np.ones(9))


def test_a_graph_fills_and_copies_only_when_it_is_run(device):
    array = numbers(4, 5, dtype="int32")
    buffer = device.upload(array, "int32")

    def work(rows):
        rows[0], rows[1][...] = rows[1], -7
        rows[2][1:3] = 0

    replay = device.record(lambda: work(buffer))
    for _ in range(3):
        np.testing.assert_array_equal(device.get(buffer), array)
        replay(), work(array)


def test_a_failed_recording_leaves_the_device_usable(device):
    with pytest.raises(ZeroDivisionError):
        device.record(lambda: 1 / 0)
    assert gc.isenabled() and not device.get(device.zeros((9,), "float64")).any()


def test_threads_read_large_slices_at_once(device):
    array = numbers(4, 1_300_001)
    with ThreadPoolExecutor(4) as pool:
        rows = list(pool.map(device.get, device.upload(array, "float32")))
    np.testing.assert_array_equal(rows, array)


def test_a_tensor_shares_and_keeps_its_memory(device):
    pytest.importorskip("torch")
    buffer = device.upload(numbers(2, 300_000), "float32")
    tensor = device.shared(buffer[1])
    tensor += 1
    np.testing.assert_array_equal(
        device.get(buffer) - numbers(2, 300_000), [[0], [1]] * np.ones(300_000)
    )
    del buffer
    device.zeros((2, 300_000), "float32")
    np.testing.assert_array_equal(tensor.cpu(), numbers(2, 300_000)[1] + 1)


@pytest.mark.gpu
def test_work_takes_turns_with_any_stream_of_torchs():
    torch, device = pytest.importorskip("torch"), choose.open_device("cuda:0")
    first, second = (device.zeros((1000,), "float32") for _ in range(2))
    with torch.cuda.stream(torch.cuda.Stream()):
        tensor = device.shared(first)
        torch.cuda._sleep(10**8)
        tensor += 1
        second[...] = first
    assert device.shared(second).sum() == 1000


def test_memory_goes_back_to_the_driver(monkeypatch):
    emulated = emulate_gpu(monkeypatch)
    for source in ("builtin:kuhn", "builtin:river"):
        solver = Solver(cfrc.compile(source), device="cuda")
        assert emulated.used >= solver.memory_bytes > 0
    del solver
    gc.collect()
    assert not emulated.allocations and not emulated.pinned


def test_forgotten_buffers_are_freed_before_an_allocation_is_refused(monkeypatch):
    emulate_gpu(monkeypatch, memory=2**23)
    device = choose.open_device("cuda:0")
    cycle = [device.zeros((6 * 2**20,), "uint8")]
    cycle.append(cycle)
    with pytest.raises(GameError, match="out of memory") as caught:
        device.zeros((2**22,), "uint8")
    assert caught.value.kind == "too-large"
    del cycle
    assert device.zeros((2**22,), "uint8").nbytes == 2**22


def test_cached_code_that_the_driver_refuses_is_compiled_again(monkeypatch):
    emulate_gpu(monkeypatch)
    compiled = gpu.cached_machine_code
    monkeypatch.setattr(
        gpu, "cached_machine_code", lambda *key, afresh=False: compiled(*key) if afresh else b"?"
    )
    solver = Solver(cfrc.compile("builtin:kuhn"), device="cuda")
    solver.step(300)
    assert solver.value() == pytest.approx(-1 / 18, abs=1e-2)


@pytest.mark.parametrize(("wanted", "started"), [("cuda", {0}), ("cuda:1", {1}), ("cuda:2", set())])
def test_a_gpu_starts_in_the_background(monkeypatch, wanted, started):
    emulate_gpu(monkeypatch, gpus=2)
    monkeypatch.setattr(choose, "has_gpu", lambda: True)
    monkeypatch.setenv("CUDA_DEVICE_MAX_CONNECTIONS", "8")  # so that it is put back
    before = set(threading.enumerate())
    choose.start_gpu(wanted)
    for thread in set(threading.enumerate()) - before:
        thread.join()
    assert set(driver.contexts) == started


def test_a_missing_driver_is_named(monkeypatch):
    def missing(name):
        raise OSError(name)

    monkeypatch.setattr(driver, "load_driver", driver.load_driver.__wrapped__)
    monkeypatch.setattr(ctypes, "CDLL", missing)
    assert not choose.has_gpu()
    with pytest.raises(DeviceError, match="no NVIDIA driver"):
        choose.gpu_named("cuda", False)


WITHOUT_TORCH = """
import sys, pytest, cfrc, cfrc_runtime
from support.emulator import emulate_gpu
sys.modules["torch"] = None
if sys.argv[1] == "cpu":
    emulate_gpu(pytest.MonkeyPatch())
for source in ("builtin:kuhn", "builtin:river"):
    solver = cfrc_runtime.Solver(cfrc.compile(source), device="cuda")
    solver.step(2), solver.exploitability(), solver.counterfactual_values(0)
    solver.save(sys.argv[2])
"""


def test_the_fused_engines_need_no_torch(device, tmp_path):
    words = sys.executable, "-c", WITHOUT_TORCH, device.name, tmp_path / "solved.cfrpack"
    subprocess.run(words, check=True, cwd=ROOT / "tests")
