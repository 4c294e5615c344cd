"""The one place that times passes and reports on them, and the text form of their results."""

import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, is_dataclass
from typing import ParamSpec, TypeVar

import numpy as np

from cfrc_formats.base import Progress, Record, Strings

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


@dataclass(frozen=True)
class PassReport:
    """What `cfrc.compile` hands to `on_pass`. The text is for people, and may change."""

    name: str
    seconds: float
    _result: object

    def text(self) -> str:
        return "\n".join(_lines(self.name, self._result, ""))


class Runner(Record):
    on_pass: Callable[[PassReport], None] | None
    progress: Progress

    def __call__(
        self, step: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        self.progress(f"Compiling: {step.__name__.replace('_', ' ')}", 0, None)
        start = time.perf_counter()
        result = step(*args, **kwargs)
        if self.on_pass:
            self.on_pass(PassReport(step.__name__, time.perf_counter() - start, result))
        return result


def _lines(name: str, value: object, indent: str) -> Iterator[str]:
    if isinstance(value, Strings):
        yield f"{indent}{name}: {list(value)}"
    elif is_dataclass(value):
        yield f"{indent}{name}:"
        for field in fields(value):
            yield from _lines(field.name, getattr(value, field.name), indent + "  ")
    elif isinstance(value, tuple) and any(
        isinstance(v, np.ndarray) or is_dataclass(v) for v in value
    ):
        for number, item in enumerate(value):
            yield from _lines(f"{name}[{number}]", item, indent)
    elif isinstance(value, np.ndarray):
        prefix = f"{indent}{name}: "
        yield prefix + np.array2string(value, 100, 4, prefix=prefix, threshold=sys.maxsize)
    else:
        yield f"{indent}{name}: {value!r}"
