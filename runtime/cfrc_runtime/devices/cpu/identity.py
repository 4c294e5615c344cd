"""All that a function's machine code depends on, found without importing Numba."""

import hashlib
import os
import sys
from datetime import UTC, datetime
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

import llvmlite
import numpy as np

from cfrc_runtime.devices.cpu.linker import processor

_IMPORTED_AT = datetime.now(UTC)  # not a float, which would enter every kernel's key
_RUN_TIME_SETTINGS = "NUMBA_CACHE_DIR", "NUMBA_NUM_THREADS"


@cache
def surroundings(name: str) -> str:
    """Of a module's functions: its source and constants, those of our modules that it takes names
    from, and the compiler."""
    digest, modules = hashlib.sha256(_compiler().encode()), [sys.modules[name]]
    for module in modules:
        digest.update(_source(Path(str(module.__file__))))
        for key, value in vars(module).items():
            if isinstance(value, np.ndarray):
                digest.update(value.tobytes())
            elif isinstance(value, int | float | str | bytes) and not key.startswith("__"):
                digest.update(repr(value).encode())
            elif (home := _home(value, name)) and home not in modules:
                modules.append(home)
    return digest.hexdigest()


@cache
def _compiler() -> str:
    numba = Path(str(getattr(find_spec("numba"), "origin", ""))).with_name("_version.py")
    ours = sorted(Path(__file__).parent.glob("*.py"))
    names = sorted(name for name in os.environ if name.startswith("NUMBA_"))
    settings = {name: os.environ[name] for name in names if name not in _RUN_TIME_SETTINGS}
    versions = sys.version, llvmlite.__version__, np.__version__, numba.read_bytes()
    return repr((versions, [_source(path) for path in ours], settings, processor()))


@cache
def _source(path: Path) -> bytes:
    digest = hashlib.sha256(path.read_bytes())
    changed = datetime.fromtimestamp(path.stat().st_ctime, UTC)
    if _IMPORTED_AT < changed <= datetime.now(UTC):  # so it may not be what runs here
        digest.update(repr(_IMPORTED_AT).encode())
    return digest.digest()


def _home(value: object, user: str) -> ModuleType | None:
    """The module that defines a value, if that is in cfrc or in the package of its user."""
    name = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
    ours = isinstance(name, str) and name.startswith(("cfrc", user.partition(".")[0]))
    return sys.modules.get(str(name)) if ours else None
