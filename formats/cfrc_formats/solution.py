"""The sections that solving adds to a pack: the average strategy, and the state to resume from."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from cfrc_formats.container.section import LazyArray, Section
from cfrc_formats.summary import Summary

DTYPES = ("float32", "float64")
# How the names in `strategy` start; the rest is `state`.
LOOKED_UP = ("average", "exit_value", "best_exit", "best_root")
_AVERAGES = ("average", "running")
# Engines scale payoffs to about 1, so no honest regret or average comes near this.
MOST_STATE = 1e30


@dataclass(frozen=True)
class Outcome:
    """Where a solve stood when it was saved."""

    iterations: int
    value: float
    exploitability: float
    values: tuple[float, ...] = ()  # [players], where `value` does not tell them all

    def record(self) -> dict[str, object]:
        known = {key: value for key, value in vars(self).items() if key != "values"}
        return known | ({"values": list(self.values)} if self.values else {})

    @classmethod
    def from_section(cls, section: Section) -> "Outcome":
        value, gap = section.value("value", float), section.value("exploitability", float)
        values = section.value("values", tuple[float, ...]) if "values" in section.meta else ()
        section.require(all(map(math.isfinite, (value, gap, *values))), "a result is not finite")
        iterations = section.value("iterations", int)
        section.require(iterations < 2**53, "the iteration count is impossibly large")
        return cls(iterations, value, gap, values)


def kept_section(streets: int, is_limited: bool = False) -> Section:
    """Says that `strategy` stops after so many streets, which no reader may overlook."""
    meta = {"streets": streets} | ({"depth_limited": True} if is_limited else {})
    return Section("kept", {}, meta, required=True)


def read_state(section: Section, summary: Summary, name: str) -> dict[str, LazyArray]:
    """All the parts of `average`, `running`, `current`, or one of the rule's states."""
    return read_parts(section, summary, name, summary.state_shapes())


def read_parts(
    section: Section, summary: Summary, name: str, shapes: Mapping[str, tuple[int, ...]]
) -> dict[str, LazyArray]:
    """`shapes` go by the suffix of a part's name. Each is checked as it is read."""
    dtype = section.value("dtype", str)
    section.require(dtype in DTYPES, f"the type {dtype!r} is not one that cfrc solves in")
    if name in _AVERAGES:
        dtype = summary.average_dtype or dtype
    low = 0 if name in (*_AVERAGES, "current") else -MOST_STATE
    high = min(summary.most_current, MOST_STATE) if name == "current" else MOST_STATE
    return {
        name + suffix: section.lazy(name + suffix, dtype, *shape, within=(low, high))
        for suffix, shape in shapes.items()
    }
