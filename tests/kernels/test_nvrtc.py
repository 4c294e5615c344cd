"""Every kernel variant compiles, which NVRTC can tell without a GPU."""

import os

import pytest

from cfrc_formats import DeviceError
from cfrc_formats.solution import DTYPES
from cfrc_runtime.devices.cuda import nvrtc
from cfrc_runtime.devices.cuda.arguments import kernel_names


@pytest.fixture(autouse=True)
def _needs_nvrtc():
    if not os.environ.get("CI"):  # there, a missing compiler must fail
        pytest.importorskip("cuda.bindings.nvrtc")


@pytest.mark.parametrize("architecture", [80, 90])  # without and with overlapping launches
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("file", nvrtc.KERNEL_FILES)
def test_it_compiles(file, dtype, architecture):
    source = nvrtc.kernel_source(file, dtype)
    code = nvrtc.compile_source(source, architecture)
    assert len(kernel_names(source)) == source.count("__global__")
    assert all(f".text.{name}".encode() in code for name in kernel_names(source))


def test_no_kernel_file_is_left_out():
    found = {path.relative_to(nvrtc.ENGINES).as_posix() for path in nvrtc.ENGINES.rglob("*.cu")}
    assert found == set(nvrtc.KERNEL_FILES)


def test_a_fault_is_a_device_error():
    with pytest.raises(DeviceError, match="no_such_name"):
        nvrtc.compile_source("__global__ void kernel() { no_such_name(); }", 90)


def test_machine_code_is_compiled_once(monkeypatch, tmp_path):
    monkeypatch.setenv("CFRC_CACHE_DIR", str(tmp_path))
    source = "__global__ void kernel() {}"
    first = nvrtc.cached_machine_code(source, 90)
    monkeypatch.setattr(nvrtc, "compile_source", None)
    assert nvrtc.cached_machine_code(source, 90) == first
