"""Functions that run as machine code. Numba is imported only if that code is not in the cache.

They take arrays, numbers, `Constant`s and tuples of those, by position, and run without the
interpreter's lock. docs/architecture.md says who compiles them, and when.
"""

import math
import time
from collections.abc import Callable
from contextvars import ContextVar
from functools import cached_property, update_wrapper
from typing import Any, TypeVar, cast

import numpy as np

from cfrc_formats.base import deferred
from cfrc_runtime.devices.cpu.jobs import Job, start_at_exit, start_now
from cfrc_runtime.devices.cpu.linker import Entry, link
from cfrc_runtime.devices.cpu.signatures import Kind, kind_of, witnesses

Function = TypeVar("Function", bound=Callable[..., Any])

_MOST_ITEMS = 150_000  # of an array; Python would run out of patience in one call

compiler = deferred("cfrc_runtime.devices.cpu.compiler")


def jit(function: Function) -> Function:
    """A loop that Python can run too, to the same bits, as it does while its inputs are small."""
    return cast(Function, Compiled(function, interpretable=True))


def kernel(function: Function) -> Function:
    """An entry point that may use vectors. It allocates nothing, so it counts no references."""
    return cast(Function, Compiled(function, _nrt=False))


def inlined(function: Function) -> Function:
    """A piece of a kernel."""
    return cast(Function, Piece(function, _nrt=False, forceinline=True))


def prepare(*calls: tuple[Any, ...]) -> None:
    """Have these calls, each a kernel and its arguments, compiled side by side.

    The first that the cache lacks is left to this process, which compiles it when it is called.
    """
    jobs = (Job(function, kind_of(tuple(arguments))) for function, *arguments in calls)
    start_now([job for job in jobs if not (job.kind in job.function.kinds or job.is_done())][1:])


class Piece:
    """A function that compiled code may call."""

    def __init__(self, function: Callable[..., Any], **options: bool) -> None:
        update_wrapper(self, function)
        self.python, self._options = function, options

    def __call__(self, *arguments: Any) -> Any:
        raise TypeError(f"{self.python.__name__} runs inside a kernel only")

    def __reduce__(self) -> str:
        return self.python.__qualname__

    @cached_property
    def definition(self) -> Any:
        """Numba's, made when a function that calls this one is first compiled."""
        return compiler.dispatcher_of(self.python, self._options)

    @cached_property
    def _numba_type_(self) -> Any:
        return compiler.type_of(self.definition)


class Compiled(Piece):
    """Python may call it too."""

    patience = 0.5  # seconds in Python, after which it is compiled: about what that takes
    interpreting = ContextVar("interpreting", default=False)

    def __init__(
        self, function: Callable[..., Any], interpretable: bool = False, **options: bool
    ) -> None:
        super().__init__(function, **options)
        self.kinds: set[Kind] = set()  # of the arguments that it is linked for
        self._entries: list[tuple[Entry, tuple[object, ...]]] = []  # each with its witnesses
        self._seconds_in_python = 0.0 if interpretable else math.inf

    def __call__(self, *arguments: Any) -> Any:
        if self.interpreting.get():
            return self.python(*arguments)
        for entry, expected in self._entries:
            if (result := entry(arguments, expected)) is not expected:
                return result
        job = Job(self, kind_of(arguments))
        is_small = self._seconds_in_python < self.patience and _longest(arguments) <= _MOST_ITEMS
        if is_small and not job.is_done():
            start_at_exit(job)
            return self._interpret(arguments)
        entry, expected = link(job.name, job.machine_code), witnesses(arguments)
        self.kinds.add(job.kind)
        self._entries.append((entry, expected))
        return entry(arguments, expected)

    def _interpret(self, arguments: tuple[Any, ...]) -> Any:
        start, outside = time.perf_counter(), self.interpreting.set(True)
        try:
            with np.errstate(all="ignore"):  # machine code overflows in silence
                return _plain(self.python(*arguments))
        finally:
            self.interpreting.reset(outside)
            self._seconds_in_python += time.perf_counter() - start


def _plain(result: Any) -> Any:
    """With Python's numbers for NumPy's, as machine code returns them."""
    if isinstance(result, tuple):
        return tuple(map(_plain, result))
    return result.item() if isinstance(result, np.generic) else result


def _longest(value: object) -> int:
    if isinstance(value, tuple):
        return max(map(_longest, value), default=0)
    return value.size if isinstance(value, np.ndarray) else 0
