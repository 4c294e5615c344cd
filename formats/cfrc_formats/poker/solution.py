"""What a solved spot stores beyond any game's strategy: how far it goes, and its first values."""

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
    return streets


def read_strategy(section: Section, spot: HoldemSummary, streets: int) -> dict[str, LazyArray]:
    """`average` and `exit_value` on the first streets. Format 1.0 has no values."""
    sizes = spot.sizes
    parts = [(f".{at}.{player}", at, player) for at in range(streets) for player in (0, 1)]
    averages = {suffix: sizes[at].state_shape(player) for suffix, at, player in parts}
    values: dict[str, tuple[int, ...]] = {}
    if streets < len(sizes) or "exit_value.0.0" in section.arrays:
        values = {
            suffix: (sizes[at].boards, sizes[at + 1].roots, sizes[at].widths[player])
            for suffix, at, player in parts
            if at + 1 < len(sizes)
        }
    average = read_parts(section, spot, "average", averages)
    return average | read_parts(section, spot, "exit_value", values)
