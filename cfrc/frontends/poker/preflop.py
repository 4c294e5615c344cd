"""The keys of a spot file that say where its play starts and ends."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from cfrc.frontends.poker.tables import Table, read_string
from cfrc_formats.base import GameError, PackError, naming
from cfrc_formats.contents import HoldemContents
from cfrc_formats.pack import Pack
from cfrc_formats.poker.dealing import Dealing
from cfrc_formats.poker.lines import walk
from cfrc_formats.poker.solution import STREETS
from cfrc_formats.public.program import FOLDED

if TYPE_CHECKING:
    from cfrc_runtime.poker.policy import HoldemPolicy

RIVER = len(STREETS) - 1


def read_ending(top: Table, board: tuple[int, ...]) -> tuple[int, Dealing]:
    """The last street with betting, and how the cards come."""
    last, showdown = (
        top.require(key, _read_street) if key in top else RIVER
        for key in ("last_street", "showdown")
    )
    if not showdown:
        raise GameError("showdown: 'preflop' has no five cards to compare: the flop is the first")
    if last > showdown:
        default = " (the default)" * ("last_street" not in top)
        raise GameError(
            f"last_street: {STREETS[last]!r}{default} comes after showdown = {STREETS[showdown]!r}"
        )
    if last < len(board) - 2:
        raise GameError(f"last_street: {STREETS[last]!r} is over with {len(board)} cards out")
    return last, Dealing(deals=Dealing().deals[:showdown])


def _read_street(value: object) -> int:
    if (name := read_string(value).lower()) not in STREETS:
        raise GameError(f"{value!r} is not one of {', '.join(STREETS)}")
    return STREETS.index(name)


def load_solution(path: Path) -> "HoldemPolicy":
    from cfrc_runtime.poker.policy import HoldemPolicy

    try:
        pack = Pack.load(path)
    except (OSError, PackError) as error:
        raise GameError(f"cannot read {path}: {error}") from None
    if not isinstance(contents := pack.contents, HoldemContents):
        raise GameError(f"{path} is not the solution of a spot")
    if "strategy" not in pack.sections:
        raise GameError(f"{path} is not solved")
    return HoldemPolicy(pack, contents)


def keys_after(ranges: Table, folder: Path) -> dict[str, Any]:
    """The keys of a spot file that starts where a line of a solved game ends its street."""
    if set(ranges.entries) - {"solved", "line"}:
        raise GameError("ranges: solved and line take the place of oop and ip; give one pair")
    policy = ranges.require("solved", lambda name: load_solution(folder / _read_name(name)))
    line, program = ranges.require("line", read_string), policy.program
    if program.dealing.hole != 2:
        raise GameError("ranges.solved: its hands have one card, and a spot's have two")
    with naming(f"ranges.line: {line!r}"):
        places = walk(program, line)
        if places[-1].actor <= FOLDED:
            raise GameError("it must end a street's betting with a call or a check")
    weights, reaches = policy.situation.weights, policy.reaches(places)
    reaching = program.by_combo((weights[0] * reaches[0], weights[1] * reaches[1]))
    stakes = program.stakes.after(places[-1].paid[0])
    if not stakes.stack:
        raise GameError(f"ranges.line: {line!r} leaves nothing to bet")
    stacks = [stakes.amount(stakes.stack + more) for more in stakes.surplus]
    keys = {"pot": stakes.amount(stakes.pot), "stack": stacks, "chip": stakes.amount(1)}
    given = {"big_blind": program.big_blind, "deck": program.stripped and "short"}
    keys |= {key: value for key, value in given.items() if value}
    return keys | {"ranges": dict(zip(("oop", "ip"), reaching, strict=True))}


def _read_name(name: object) -> Path:
    return name if isinstance(name, Path) else Path(read_string(name))
