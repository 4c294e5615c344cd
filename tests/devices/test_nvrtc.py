"""Every kernel variant compiles, which NVRTC can tell without a GPU."""

import os

import pytest

from cfrc_formats import DeviceError
from cfrc_runtime.devices.cuda import nvrtc
from cfrc_runtime.public.gpu import engine as public
from cfrc_runtime.rules.builtin import BUILTIN, RULES
from cfrc_runtime.solve.method import Method
from cfrc_runtime.tree.gpu import engine as tree
from support.rules import RESTLESS


@pytest.fixture(autouse=True)
def _needs_nvrtc():
    if not os.environ.get("CI"):  # there, a missing compiler must fail
        pytest.importorskip("cuda.bindings.nvrtc")


def compiles(rule, dtype, architecture, storage=32, splits_pots=True):
    method = Method(rule, "alternating", dtype, storage)
    sources = {
        tree: tree.kernel_source(method.trace, dtype, has_products=not splits_pots),
        public: public.kernel_source(method, splits_pots),
    }
    for engine, source in sources.items():
        code, names = nvrtc.compile_source(source, architecture), engine.KERNELS.kernels
        assert len(names) == source.count("__global__")
        assert all(f".text.{name}".encode() in code for name in names)


# From 80 on, two numbers are narrowed at once, and from 90 on, launches overlap.
@pytest.mark.parametrize("architecture", [75, 90])
def test_the_built_in_rules_compile(architecture):
    compiles(RULES["cfr"], "float32", architecture, storage=16)


def test_every_operation_of_a_rule_compiles():
    compiles(BUILTIN["omwu"], "float64", 90)
    compiles(RESTLESS, "float32", 80, splits_pots=False)


def test_the_kernels_for_matrix_terminals_compile():
    method = Method(RULES["pcfr+"], "alternating", "float32", 32)
    sources = {
        public.NARROW_KERNELS: public.narrow_source(method),
        public.KERNELS: public.kernel_source(method, splits_pots=True, matrices=True),
    }
    for files, source in sources.items():
        code = nvrtc.compile_source(source, 90)
        assert all(f".text.{name}".encode() in code for name in files.kernels)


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
