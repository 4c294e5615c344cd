"""`cfrc resolve`."""

from dataclasses import field
from pathlib import Path
from typing import Any

import click

import cfrc_runtime
from cfrc.cli.common import PATH, Output, command, facts
from cfrc.cli.files import PACK, check_outputs
from cfrc.cli.flags import SolveFlags, checked_target, flag, flags
from cfrc_formats.base import Record
from cfrc_formats.pack import Pack
from cfrc_formats.poker.solution import is_depth_limited

_PLAYERS: dict[str, int | str] = {"oop": 0, "ip": 1, "0": 0, "1": 1, "both": "both"}
_FIGURES = "error", "error_percent", "gap_percent", "margin", "iterations", "seconds", "stopped_by"


def _as_in_solve(name: str) -> Any:
    return field(metadata=SolveFlags.__dataclass_fields__[name].metadata)


class ResolveFlags(Record):
    player: str | None = flag(
        "Whose strategy to replace.  [default: whoever acts there]",
        click.Choice(_PLAYERS, case_sensitive=False),
    )
    unsafe: bool = flag("Trust the opponent to arrive as in the blueprint. There is no guarantee.")
    max_margin: bool = flag("Also push the opponent's best hand as far below its value as can be.")
    target: str | None = flag(
        "Stop at this error: in payoffs, or in % of the pot for each visit.  [default: 0.1%]",
        checked_target,
        "X|X%",
    )
    iterations: int | None = flag("Stop at this many iterations.", click.IntRange(0), "N")
    seconds: float | None = _as_in_solve("seconds")
    dtype: str | None = _as_in_solve("dtype")
    device: str = _as_in_solve("device")
    threads: int | None = _as_in_solve("threads")


@command
@click.argument("solved", type=PATH)
@click.argument("line", metavar="LINE|INFOSET")
@click.option("-o", "--output", "path", type=PATH, help="Write the result as a solved pack.")
@click.option("--bet", "bets", metavar="SIZE", multiple=True, help="Hold'em: a further bet size.")
@click.option("--raise", "raises", metavar="SIZE", multiple=True, help="And a further raise size.")
@flags("how", ResolveFlags)
def resolve(
    output: Output,
    solved: Path,
    line: str,
    path: Path | None,
    bets: tuple[str, ...],
    raises: tuple[str, ...],
    how: ResolveFlags,
) -> None:
    """Solve part of a solved game again, so that the opponent gains no more than a stated error.

    In hold'em, name a line such as "x b45 c 2h". It may hold bets that the tree lacks. In an
    explicit game, name an infoset. -o writes the blueprint with the new play in it; or, if the
    tree has changed or streets were not kept, the subgame as a spot of its own.
    """
    pack = Pack.load(solved)
    check_outputs([solved], (path, PACK))
    output.progress("Re-solving", 0, None)
    options: dict[str, Any] = vars(how) | {"player": _PLAYERS.get(how.player or "")}
    found = cfrc_runtime.resolve(pack, line, bets=bets, raises=raises, **options)
    if path:
        output.progress("Saving", 0, None)
        found.save(path)
    is_spot = pack.summary.kind == "holdem"
    names = ("OOP", "IP") if is_spot else ("player 0", "player 1")
    each_visit = f"of the {'pot' if is_spot else 'payoff range'} for each visit"
    rows = {
        "Re-solved": f"{found.line!r} for {' and '.join(names[p] for p in found.players)}",
        "Method": found.method,
        "Iterations": f"{found.iterations:,} in {found.seconds:.3g} s",
        "Stopped by": found.stopped_by,
        "Error": "unknown",
        "Gap": f"{found.gap_percent:.3g}% {each_visit}",
    }
    if found.error is not None:
        rows["Error"] = (
            f"{found.error:.3g} in the whole game; {found.error_percent:.3g}% {each_visit}"
        )
        if "kept" in pack.sections and is_depth_limited(pack.sections["kept"]):
            rows["Error"] += ", if the depth limit's value function is right"
    if found.margin is not None:
        rows["Least margin"] = f"{found.margin:.3g}"
    if path:
        alone = "the subgame alone, whose lines start after this one"
        rows["Wrote"] = f"{path}: {'the whole game' if found.whole else alone}"
    record = {key: getattr(found, key) for key in ("line", "players", "method", *_FIGURES, "whole")}
    output.result(record | {"output": path}, facts(rows))
