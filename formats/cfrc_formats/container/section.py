"""A section: a little metadata, and named arrays that are read only when asked for."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import field
from typing import Any, NoReturn, TypeVar, cast, get_args, get_origin

import numpy as np
from numpy.typing import DTypeLike

from cfrc_formats.base import Array, PackError, Record, free_host_bytes, size_text

Value = TypeVar("Value")
Bounds = tuple[float, float]  # the lowest and the highest
CHUNK_ITEMS = 2**20
_NEVER_TOO_LARGE = 6 * 2**20  # bytes; asking what is free takes longer than reading them


class LazyArray:
    """An array that lives elsewhere: in a file, on a device, or across processes."""

    def __init__(self, dtype: str, shape: tuple[int, ...], read: Callable[[int, int], Array]):
        self.dtype = dtype  # as NumPy names it
        self.shape = shape
        self.read = read  # items first:end of the flattened array

    @staticmethod
    def of(array: "Array | LazyArray") -> "LazyArray":
        if isinstance(array, LazyArray):
            return array
        flat = array.reshape(-1)
        return LazyArray(array.dtype.name, array.shape, lambda first, end: flat[first:end])

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def whole(self) -> Array:
        return self.read(0, self.size).reshape(self.shape)

    def pieces(self, items: int = CHUNK_ITEMS) -> Iterator[Array]:
        for first in range(0, self.size, items):
            yield self.read(first, min(first + items, self.size))

    def __reduce__(self) -> tuple[Any, ...]:
        return LazyArray.of, (self.whole(),)


class Section(Record):
    name: str
    arrays: Mapping[str, Array | LazyArray]
    meta: Mapping[str, Any] = field(default_factory=dict)
    required: bool = False  # a reader that does not know this section must refuse the pack

    def in_order(self) -> list[tuple[str, LazyArray]]:
        return [(name, LazyArray.of(self.arrays[name])) for name in sorted(self.arrays)]

    def lazy(
        self, name: str, dtype: DTypeLike, *shape: int | None, within: Bounds | None = None
    ) -> LazyArray:
        """It must have this type and shape, where None is any length, and items within bounds."""
        if name not in self.arrays:
            self.fail(f"the array {name} is missing")
        array = LazyArray.of(self.arrays[name])
        if array.dtype != np.dtype(dtype).name:
            self.fail(f"{name} has type {array.dtype}, not {np.dtype(dtype).name}")
        if len(array.shape) != len(shape) or any(
            wanted not in (None, length) for wanted, length in zip(shape, array.shape, strict=True)
        ):
            self.fail(f"{name} has shape {array.shape}, not {shape}".replace("None", "any"))
        return LazyArray(
            array.dtype, array.shape, lambda *span: self._bounded(name, array.read(*span), within)
        )

    def array(
        self, name: str, dtype: DTypeLike, *shape: int | None, within: Bounds | None = None
    ) -> Array:
        array = self.lazy(name, dtype, *shape, within=within)
        size = array.size * np.dtype(dtype).itemsize
        require_memory(f"section {self.name!r}: {name} decodes to", size)
        return array.whole()

    def indices(self, name: str, end: int, *shape: int | None, first: int = 0) -> Array:
        """An int32 array with every item in first .. end - 1."""
        return self.array(name, np.int32, *shape, within=(first, end - 1))

    def numbers(self, name: str, *shape: int | None, within: Bounds) -> Array:
        return self.array(name, np.float64, *shape, within=within)

    def starts(self, name: str, total: int, runs: int | None = None) -> Array:
        """[runs + 1] int32 offsets that rise strictly from 0 to `total`."""
        starts = self.indices(name, total + 1, None if runs is None else runs + 1)
        rising = len(starts) > 0 and starts[0] == 0 and (np.diff(starts) > 0).all()
        self.require(rising and starts[-1] == total, f"{name} must rise from 0 to {total}")
        return starts

    def value(self, key: str, kind: type[Value]) -> Value:
        return typed(self.meta, key, kind, f"section {self.name!r}")

    def require(self, holds: bool | np.bool_, problem: str) -> None:
        if not holds:
            self.fail(problem)

    def fail(self, problem: str) -> NoReturn:
        raise PackError(f"section {self.name!r}: {problem}")

    def _bounded(self, name: str, items: Array, within: Bounds | None) -> Array:
        if within and items.size:
            low, high = within
            if not low <= items.min().item() <= items.max().item() <= high:
                wide = items.astype(np.float64)
                at = np.flatnonzero(~((wide >= low) & (wide <= high)))[0]
                self.fail(f"{name}[{at}] is {items[at]}, outside {low:g}..{high:g}")
        return items


def require_memory(claim: str, size: int) -> None:
    if size > _NEVER_TOO_LARGE and size > (free := free_host_bytes()):
        raise PackError(f"{claim} {size_text(size)}, and {size_text(free)} is free")


def typed(record: object, key: str, kind: type[Value], where: str) -> Value:
    """`record[key]` from untrusted metadata. Integers there count things, so none is negative."""
    if get_origin(kind) is tuple:
        item, second = get_args(kind)
        items = typed(record, key, list, where)
        if second is not Ellipsis and len(items) != 2:
            raise PackError(f"{where}: {key} must be a pair")
        return cast(Value, tuple(typed({key: each}, key, item, where) for each in items))
    value = record.get(key) if isinstance(record, Mapping) else None
    if type(value) is not kind or (isinstance(value, int) and not 0 <= value < 2**63):
        raise PackError(f"{where}: {key} must be of type {kind.__name__}, not {value!r:.40}")
    return value
