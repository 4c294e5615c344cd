"""Numba with this project's settings and cache. Import it only where a loop needs compiling."""

import hashlib
import inspect
import os
import pickle
import sys
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import llvmlite
import numba
import numpy as np
from numba.core import caching, compiler, serialize

from cfrc_runtime.devices.cache import cache_path, read_cached, write_cached

Function = TypeVar("Function", bound=Callable[..., Any])

INLINED = {"forceinline": True, "error_model": "numpy", "_nrt": False}
_IMPORTED_AT = datetime.now(UTC)  # not a float, which would enter every kernel's key
_VERSIONS = sys.version, numba.__version__, llvmlite.__version__, np.__version__


def jit(function: Function, **options: bool) -> Function:
    """Compile on first use, keep the result on disk, and run without the interpreter's lock."""
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    compiled._cache = _Cache(function)
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """An entry point. It allocates nothing, so reference counting is switched off."""
    return jit(function, _nrt=False)


def inlined(function: Function) -> Function:
    """A piece of a kernel."""
    compiled = numba.njit(function, **INLINED, no_cpython_wrapper=True, no_cfunc_wrapper=True)
    return cast(Function, compiled)


class _Cache(caching.NullCache):  # type: ignore[misc]
    """Numba's own cache watches a kernel's file, but not the files of what the kernel calls."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._module, self._name = function.__module__, function.__qualname__

    def load_overload(self, signature: object, context: Any) -> object:
        context.refresh()
        code = read_cached(self._path(signature, context))
        return code and compiler.CompileResult._rebuild(context, *pickle.loads(code))

    def save_overload(self, signature: object, result: Any) -> None:
        if not result.library.has_dynamic_globals:  # addresses, which hold in this process only
            code = serialize.dumps(result._reduce())
            write_cached(self._path(signature, result.target_context), code)

    def _path(self, signature: object, context: Any) -> Path:
        processor, sources = context.codegen().magic_tuple(), _sources_digest(self._module)
        identity = repr((self._name, signature, sources, processor, _VERSIONS))
        return cache_path(identity, os.environ.get("NUMBA_CACHE_DIR"))


@cache
def _sources_digest(name: str) -> str:
    """Of a module's source and constants, and those of our modules that it takes names from."""
    digest, modules = hashlib.sha256(), [sys.modules[name]]
    for module in modules:
        digest.update((path := Path(inspect.getfile(module))).read_bytes())
        changed = datetime.fromtimestamp(path.stat().st_ctime, UTC)
        if _IMPORTED_AT < changed <= datetime.now(UTC):  # so it may not be what runs here
            digest.update(repr(_IMPORTED_AT).encode())
        for key, value in vars(module).items():
            if isinstance(value, np.ndarray):
                digest.update(value.tobytes())
            elif isinstance(value, int | float | str | bytes) and not key.startswith("__"):
                digest.update(repr(value).encode())
            elif (home := _home(value, name)) and home not in modules:
                modules.append(home)
    return digest.hexdigest()


def _home(value: object, user: str) -> ModuleType | None:
    """The module that defines a value, if that is in cfrc or in the package of its user."""
    name = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
    ours = isinstance(name, str) and name.startswith(("cfrc", user.partition(".")[0]))
    return sys.modules.get(str(name)) if ours else None
