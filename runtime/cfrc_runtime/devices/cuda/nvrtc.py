"""Compile kernel files with NVRTC, which needs no GPU, and keep the results on disk."""

import hashlib
import logging
import os
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs

from cfrc_formats.atomic import replacing
from cfrc_formats.errors import DeviceError

ENGINES = Path(__file__).parents[2]
KERNEL_FILES = ("tree/gpu/kernels.cu", "public/gpu/kernels.cu")
_REALS = {"float32": "float", "float64": "double"}


@cache
def kernel_source(file: str, dtype: str) -> str:
    """One of KERNEL_FILES with its includes pasted in, so that its text is all that it needs."""

    def included(match: re.Match[str]) -> str:
        return ((ENGINES / file).parent / match[1]).read_text()

    text = re.sub(r'^#include "(.+)"$', included, (ENGINES / file).read_text(), flags=re.MULTILINE)
    return f"#define REAL {_REALS[dtype]}\n{text}"


def compile_source(source: str, architecture: int) -> bytes:
    """Machine code for a compute capability such as 90."""
    nvrtc = import_bindings().nvrtc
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
    version = import_bindings().nvrtc.nvrtcVersion()[1:]
    name = hashlib.sha256(f"{version} {architecture} {source}".encode()).hexdigest()
    folder = Path(os.environ.get("CFRC_CACHE_DIR") or platformdirs.user_cache_dir("cfrc"))
    path = folder / f"{name[:32]}.cubin"
    with suppress(OSError):
        return path.read_bytes()
    logging.getLogger("cfrc").info("Compiling GPU kernels; this happens once per machine.")
    code = compile_source(source, architecture)
    with suppress(OSError):  # without a writable cache, the next run compiles again
        folder.mkdir(parents=True, exist_ok=True)
        with replacing(path) as scratch:
            scratch.write_bytes(code)
    return code


def import_bindings() -> Any:
    try:
        import cuda.bindings.driver
        import cuda.bindings.nvrtc
    except ImportError:
        raise DeviceError(
            "the fused engine needs cuda-bindings and NVRTC on a GPU; "
            "the Linux CUDA builds of torch 2.11 and later bring both"
        ) from None
    return cuda.bindings


def checked(result: tuple[Any, ...]) -> Any:
    """The value of a cuda-bindings call, which returns a status first."""
    if int(result[0]):
        raise DeviceError(f"a CUDA call failed with {result[0].name}")
    return result[1] if len(result) > 1 else None
