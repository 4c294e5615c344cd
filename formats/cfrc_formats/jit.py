"""Numba with this project's settings. Import it only where a loop needs compiling."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def jit(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and run without the interpreter's lock."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the wait, once, when one of cfrc's loops is not in the cache."""

    given = False

    def on_start(self, compiling: Any) -> None:
        if not self.given and compiling.data["dispatcher"].py_func.__module__.startswith("cfrc"):
            self.given = True
            logging.getLogger("cfrc").info("Compiling CPU kernels; this happens once per machine.")

    def on_end(self, compiling: Any) -> None:
        """Nothing to add."""


event.register("numba:compile", _CompileNotice())
