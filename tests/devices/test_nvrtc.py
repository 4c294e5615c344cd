"""Every kernel variant compiles, which NVRTC can tell without a GPU."""

import os

import pytest

from cfrc_formats import DeviceError
from cfrc_runtime.devices.cuda import nvrtc
from cfrc_runtime.rules import RULES
from cfrc_runtime.rules.trace import trace
from support.rules import RESTLESS, mmd


@pytest.fixture(autouse=True)
def _needs_nvrtc():
    if not os.environ.get("CI"):  # there, a missing compiler must fail
        pytest.importorskip("cuda.bindings.nvrtc")


def compiles(engine, rule, dtype, architecture, *constants):
    module = pytest.importorskip(f"cfrc_runtime.{engine}.gpu.engine")
    source = module.kernel_source(trace(rule, dtype), dtype, *constants)
    code, names = nvrtc.compile_source(source, architecture), module.KERNELS.kernels
    return len(names) == source.count("__global__") and all(
        f".text.{name}".encode() in code for name in names
    )


# From 90 on, launches overlap.
@pytest.mark.parametrize(("dtype", "architecture"), [("float32", 90), ("float64", 75)])
def test_the_built_in_rules_compile(dtype, architecture):
    assert compiles("tree", RULES["cfr"], dtype, architecture)
    assert compiles("public", RULES["cfr"], dtype, architecture, 52, 4, True)


def test_every_operation_of_a_rule_compiles():
    assert compiles("tree", mmd(temperature=0.1, step=1.0), "float64", 90)
    assert compiles("public", RESTLESS, "float32", 80, 4, 1, False)


def test_a_gpu_older_than_nvrtc_is_named():
    with pytest.raises(DeviceError, match="sm_35, and NVRTC starts at"):
        nvrtc.compile_source("", 35)


def test_a_fault_is_a_device_error():
    with pytest.raises(DeviceError, match="no_such_name"):
        nvrtc.compile_source("__global__ void kernel() { no_such_name(); }", 90)


def test_machine_code_is_compiled_once(monkeypatch, tmp_path):
    monkeypatch.setenv("CFRC_CACHE_DIR", str(tmp_path))
    source = "__global__ void kernel() {}"
    first = nvrtc.cached_machine_code(source, 90)
    monkeypatch.setattr(nvrtc, "compile_source", None)
    assert nvrtc.cached_machine_code(source, 90) == first
