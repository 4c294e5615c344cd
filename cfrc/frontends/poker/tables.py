"""The tables and values of a spot file, whose refusals name the key and the text."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from numbers import Integral, Real
from typing import TypeVar

from cfrc_formats.base import GameError, naming

MOST_CHIPS = 10**12  # keeps every payoff, half a cent included, exact in float64

Value = TypeVar("Value")


class Table:
    """It may hold only the given keys."""

    def __init__(self, name: str, entries: object, *keys: str) -> None:
        if not isinstance(entries, Mapping):
            raise GameError(f"{name}: {entries!r} is not a table of {', '.join(keys)}")
        self.entries: Mapping[str, object] = entries
        self.prefix = f"{name}." if name else ""
        for key in entries:
            if key not in keys:
                raise GameError(
                    f"unknown key {f'{self.prefix}{key}'!r}: the keys here are {', '.join(keys)}"
                )

    def __contains__(self, key: str) -> bool:
        return key in self.entries

    def table(self, key: str, *keys: str) -> "Table":
        return Table(self.prefix + key, self.entries.get(key, {}), *keys)

    def get(self, key: str, read: Callable[[object], Value]) -> Value | None:
        return self.require(key, read) if key in self else None

    def require(self, key: str, read: Callable[[object], Value]) -> Value:
        if key not in self:
            raise GameError(f"the key {self.prefix + key!r} is missing")
        with naming(self.prefix + key):
            return read(self.entries[key])


def list_of(read: Callable[[object], Value], what: str) -> Callable[[object], tuple[Value, ...]]:
    def read_all(value: object) -> tuple[Value, ...]:
        if not isinstance(value, list | tuple):
            raise GameError(f"{value!r} is not a list of {what}")
        return tuple(map(read, value))

    return read_all


def read_string(value: object) -> str:
    if not isinstance(value, str):
        raise GameError(f"{value!r} is not text in quotes")
    return value


def read_count(value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not _is_in_range(value):
        raise GameError(f"{value!r} is not an integer from 0 to {MOST_CHIPS:,}")
    return int(value)


def read_number(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not _is_in_range(value):
        raise GameError(f"{value!r} is not a number from 0 to {MOST_CHIPS:,}")
    return float(value)


def read_positive(value: object) -> float:
    if (number := read_number(value)) == 0:
        raise GameError(f"{value!r} is not above 0")
    return number


def as_written(number: float) -> Fraction:
    """0.15 is 3/20, not the binary float nearest to it."""
    return Fraction(str(number))


def _is_in_range(value: Real) -> bool:
    return value <= MOST_CHIPS and not value < 0
