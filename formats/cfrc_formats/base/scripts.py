"""Run a user's Python file, as `file.py:NAME` asks, and point at its lines."""

import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from cfrc_formats.base.errors import NotFoundError


@contextmanager
def named_in(script: Path, name: str) -> Iterator[object]:
    """What the script defines under that name. Meanwhile it can import its neighbours."""
    code, folder = script.read_bytes(), str(Path(os.path.realpath(script)).parent)
    module = sys.modules["cfrc_script"] = ModuleType("cfrc_script")  # dataclasses look it up there
    module.__file__ = str(script)
    sys.path.insert(0, folder)
    try:
        exec(compile(code, script, "exec"), vars(module))
        if not hasattr(module, name):
            raise NotFoundError(f"defines nothing named {name!r}")
        yield getattr(module, name)
    finally:
        sys.path.remove(folder)


def blame(error: BaseException, file: str) -> str:
    """The error in words, after the last line of that file that led to it."""
    lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
    kind = "" if hasattr(error, "kind") else f"{type(error).__name__}: "  # ours explain themselves
    return f"{file}:{lines[-1]}: {kind}{error}" if lines else f"{file}: {kind}{error}"
