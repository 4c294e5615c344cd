"""What a solved spot stores beyond any game's strategy: how far it goes, and its first values."""

from itertools import pairwise

from cfrc_formats.base import ArgumentError
from cfrc_formats.container.section import LazyArray, Section
from cfrc_formats.solution import read_parts
from cfrc_formats.summary import HoldemSummary

STREETS = ("preflop", "flop", "turn", "river")


def street_names(spot: HoldemSummary) -> tuple[str, ...]:
    """[streets], but for a fifth. Those of a limit game go by their order, whatever they deal."""
    cards = len(spot.board.split())
    return STREETS[max(cards - 2, bool(cards)) :][: len(spot.boards)]


def streets_through(spot: HoldemSummary, keep: object) -> int:
    """How many streets there are from the spot's first to the one named."""
    if not (isinstance(keep, str) and keep in STREETS):
        raise ArgumentError(f"keep is one of {', '.join(STREETS)}, not {keep!r}")
    if keep not in (names := street_names(spot)):
        is_earlier = STREETS.index(keep) < STREETS.index(names[0])
        bound = f"starts on the {names[0]}" if is_earlier else f"ends with the {names[-1]}"
        raise ArgumentError(f"the spot {bound}, so it has no {keep} to keep")
    return names.index(keep) + 1


def read_kept(section: Section, spot: HoldemSummary) -> int:
    streets = section.value("streets", int)
    section.require(0 < streets < len(spot.boards), f"the spot cannot stop after {streets} streets")
    is_depth_limited(section)  # which checks its type
    return streets


def is_depth_limited(kept: Section) -> bool:
    """Whether the stored values and exploitability rest on a value function."""
    return "depth_limited" in kept.meta and kept.value("depth_limited", bool)


def _best_shapes(spot: HoldemSummary, streets: int, roots: bool) -> dict[str, tuple[int, ...]]:
    """Of a best response's values, in a pack with so many streets."""
    shapes = {f"best_exit{suffix}": shape for suffix, shape in _exit_shapes(spot, streets).items()}
    for size in spot.sizes[streets:][: int(roots)]:
        for player, width in enumerate(size.widths):
            shapes[f"best_root.{streets}.{player}"] = size.boards, size.roots, width
    return shapes


def read_strategy(section: Section, spot: HoldemSummary, streets: int) -> dict[str, LazyArray]:
    """`average` and the values on the first streets. Older packs lack some kinds of values."""
    sizes = spot.sizes
    averages = {f".{at}.{p}": sizes[at].state_shape(p) for at in range(streets) for p in (0, 1)}
    parts = read_parts(section, spot, "average", averages)
    if streets < len(sizes) or "exit_value.0.0" in section.arrays:
        parts |= read_parts(section, spot, "exit_value", _exit_shapes(spot, streets))
    if any(name.startswith("best_") for name in section.arrays):
        # A depth limit before the deal has no values for the cards that follow.
        roots = any(name.startswith("best_root") for name in section.arrays)
        parts |= read_parts(section, spot, "", _best_shapes(spot, streets, roots))
    return parts


def _exit_shapes(spot: HoldemSummary, streets: int) -> dict[str, tuple[int, ...]]:
    return {
        f".{at}.{player}": (size.boards, following.roots, size.widths[player])
        for at, (size, following) in enumerate(pairwise(spot.sizes[: streets + 1]))
        for player in (0, 1)
    }
