"""Compile kernel files with NVRTC, which needs no GPU, and keep the results on disk."""

from typing import Any

from cfrc_formats import DeviceError
from cfrc_runtime.devices.cache import cache_path, read_cached, write_cached


def compile_source(source: str, architecture: int) -> bytes:
    """Machine code for a compute capability such as 90."""
    nvrtc = load_nvrtc()
    if architecture < (oldest := min(checked(nvrtc.nvrtcGetSupportedArchs()))):
        raise DeviceError(f"the GPU is an sm_{architecture}, and NVRTC starts at sm_{oldest}")
    program = checked(nvrtc.nvrtcCreateProgram(source.encode(), b"kernels.cu", 0, [], []))
    try:
        options = [b"-arch=sm_%d" % architecture, b"-std=c++17", b"-default-device", b"-lineinfo"]
        if int(nvrtc.nvrtcCompileProgram(program, len(options), options)[0]):
            log = bytearray(checked(nvrtc.nvrtcGetProgramLogSize(program)))
            checked(nvrtc.nvrtcGetProgramLog(program, log))
            raise DeviceError(f"NVRTC cannot compile for sm_{architecture}: {log[:-1].decode()}")
        code = bytearray(checked(nvrtc.nvrtcGetCUBINSize(program)))
        checked(nvrtc.nvrtcGetCUBIN(program, code))
        return bytes(code)
    finally:
        nvrtc.nvrtcDestroyProgram(program)


def cached_machine_code(source: str, architecture: int, afresh: bool = False) -> bytes:
    """Any version's code will do, so that a warm run need not load NVRTC to ask for its own."""
    path = cache_path(f"sm_{architecture} {source}")
    if afresh or (code := read_cached(path)) is None:
        write_cached(path, code := compile_source(source, architecture))
    return code


def load_nvrtc() -> Any:
    try:
        from cuda.bindings import nvrtc

        nvrtc.nvrtcVersion()  # the first call loads the library
    except (ImportError, RuntimeError, OSError) as error:
        raise DeviceError(
            f'NVRTC will not load ({error!s:.200}): `pip install ".[cuda]"` in the cfrc checkout '
            "installs cuda-bindings and nvidia-cuda-nvrtc; for CUDA 12, install version 12 of the "
            "first, and nvidia-cuda-nvrtc-cu12"
        ) from None
    return nvrtc


def checked(result: tuple[Any, ...]) -> Any:
    """The value of a cuda-bindings call, which returns a status first."""
    if int(result[0]):
        raise DeviceError(f"NVRTC failed with {result[0].name}")
    return result[1] if len(result) > 1 else None
