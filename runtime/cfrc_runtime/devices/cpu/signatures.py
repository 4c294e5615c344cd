"""What machine code is specialised for: the kinds of a call's arguments."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

CONTIGUOUS, WRITEABLE = 0x1, 0x400  # of an array's flags, as NumPy's C API has them


@dataclass(frozen=True)
class Constant:
    """An argument that is compiled in. A subclass gives its `_numba_type_`."""


class Kind(NamedTuple):
    form: Literal["array", "number", "tuple", "constant"]
    detail: Any  # the dtype's character, dimensions and flags; the dtype; the class; or the value
    parts: tuple["Kind", ...] = ()  # of a tuple


def kind_of(value: object) -> Kind:
    if isinstance(value, tuple):
        return Kind("tuple", type(value), tuple(map(kind_of, value)))
    if isinstance(value, np.ndarray) and value.dtype.isnative:
        flags = value.flags.num & (CONTIGUOUS | WRITEABLE)
        return Kind("array", (value.dtype.char, value.ndim, flags))
    if isinstance(value, int | float | np.integer | np.floating | np.bool_):
        return Kind("number", np.asarray(value).dtype.name)
    if isinstance(value, Constant | None):
        return Kind("constant", value)
    raise TypeError(f"a compiled function cannot take {value!r:.100}")


def witnesses(value: object) -> tuple[object, ...]:
    """What machine code compares arguments with: in preorder, each class and each constant."""
    if isinstance(value, tuple):
        return type(value), *(each for part in value for each in witnesses(part))
    return (type(value), value) if isinstance(value, Constant | None) else (type(value),)
