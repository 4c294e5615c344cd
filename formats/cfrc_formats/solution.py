"""The sections that solving adds to a pack: the average strategy, and the state to resume from."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from cfrc_formats.container.section import LazyArray, Section
from cfrc_formats.summary import Summary

DTYPES = ("float32", "float64")
LOOKED_UP = ("average", "exit_value")  # how the names in `strategy` start; the rest is `state`
# Engines scale payoffs to about 1, so no honest regret or average comes near this.
_MOST_STATE = 1e30


@dataclass(frozen=True)
class Outcome:
    """Where a solve stood when it was saved."""

    iterations: int
    value: float
    exploitability: float

    @classmethod
    def from_section(cls, section: Section) -> "Outcome":
        value, gap = section.value("value", float), section.value("exploitability", float)
        section.require(math.isfinite(value) and math.isfinite(gap), "a result is not finite")
        iterations = section.value("iterations", int)
        section.require(iterations < 2**53, "the iteration count is impossibly large")
        return cls(iterations, value, gap)


def kept_section(streets: int) -> Section:
    """Says that `strategy` stops after so many streets, which no reader may overlook."""
    return Section("kept", {}, {"streets": streets}, required=True)


def read_state(section: Section, summary: Summary, name: str) -> dict[str, LazyArray]:
    """All the parts of `regret`, `current` or `average`."""
    return read_parts(section, summary, name, summary.state_shapes())


def read_parts(
    section: Section, summary: Summary, name: str, shapes: Mapping[str, tuple[int, ...]]
) -> dict[str, LazyArray]:
    """`shapes` go by the suffix of a part's name. Each is checked as it is read."""
    dtype = section.value("dtype", str)
    section.require(dtype in DTYPES, f"the type {dtype!r} is not one that cfrc solves in")
    if name == "average":
        dtype = summary.average_dtype or dtype
    low = 0 if name in ("average", "current") else -_MOST_STATE
    high = min(summary.most_current, _MOST_STATE) if name == "current" else _MOST_STATE
    return {
        name + suffix: section.lazy(name + suffix, dtype, *shape, within=(low, high))
        for suffix, shape in shapes.items()
    }
