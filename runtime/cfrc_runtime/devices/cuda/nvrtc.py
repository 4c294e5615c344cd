"""Compile kernel files with NVRTC, which needs no GPU, and keep the results on disk."""

from typing import Any

from cfrc_formats import DeviceError
from cfrc_runtime.devices.cache import cache_path, read_cached, write_cached


def compile_source(source: str, architecture: int) -> bytes:
    """Machine code for a compute capability such as 90."""
    nvrtc = import_bindings().nvrtc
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


def cached_machine_code(source: str, architecture: int) -> bytes:
    path = cache_path(f"{import_bindings().nvrtc.nvrtcVersion()[1:]} {architecture} {source}")
    if (code := read_cached(path)) is None:
        write_cached(path, code := compile_source(source, architecture))
    return code


def import_bindings() -> Any:
    try:
        import cuda.bindings.driver
        import cuda.bindings.nvrtc

        cuda.bindings.nvrtc.nvrtcVersion()  # the first call loads the library
    except (ImportError, RuntimeError, OSError) as error:
        raise DeviceError(
            f"NVRTC will not load ({error!s:.200}): install cuda-bindings and nvidia-cuda-nvrtc in "
            "the major version of `torch.version.cuda`; for 12 the second is nvidia-cuda-nvrtc-cu12"
        ) from None
    return cuda.bindings


def checked(result: tuple[Any, ...]) -> Any:
    """The value of a cuda-bindings call, which returns a status first."""
    if int(result[0]):
        raise DeviceError(f"a CUDA call failed with {result[0].name}")
    return result[1] if len(result) > 1 else None
