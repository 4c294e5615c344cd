"""The process that holds one solver, and does as the server says."""

import logging
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import cfrc
from cfrc.viewer.failures import reason_for
from cfrc.viewer.processes import stand_aside
from cfrc_formats import ArgumentError
from cfrc_formats.contents import HoldemContents
from cfrc_formats.poker.solution import street_names
from cfrc_runtime import Pack, Policy, Solver, resolve
from cfrc_runtime.poker.unmerge import unmerged
from cfrc_runtime.solve.choose import open_problem

if TYPE_CHECKING:
    from multiprocessing.synchronize import Event

    from cfrc.frontends.poker.spot import Spot

_MOST_CELLS_SHOWN = 30_000_000  # a larger flop is shown without its rivers, which are slow to write
Tell = Callable[..., None]


@dataclass(frozen=True)
class Edit:
    """A lock. Without a strategy, the play is that of the solve before."""

    player: int
    key: str
    strategy: dict[str, float] | None = None
    hands: str | None = None


class Solve(NamedTuple):
    target: str
    shown: Path  # where to leave the result for the page


class Answer(NamedTuple):
    """Solve the other player again, after a bet that the tree lacks."""

    line: str
    target: str
    shown: Path


class Save(NamedTuple):
    path: Path
    keep: str | None


def work(source: "Spot | Path", edits: Sequence[Edit], pipe: Any, stop: "Event") -> None:
    """Send a mapping for each piece of news. One with `done` ends the answer to an order."""
    stand_aside()

    def tell(**news: object) -> None:
        pipe.send(news)

    _forward_notices(tell)
    held: tuple[Solver, Pack] | None = None
    while order := pipe.recv():
        try:
            if isinstance(order, Answer):
                tell(done=True, **_answer(cast(Path, source), order, tell))
                return
            held = held or _set_up(source, edits, tell)
            if isinstance(order, Save):
                held[0].save(order.path, keep=order.keep)
                tell(done=True)
            else:
                tell(done=True, **_solve(*held, order, tell, stop))
        except Exception as error:
            tell(done=True, error=reason_for(error))


def _forward_notices(tell: Tell) -> None:
    class Notices(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            tell(notice=record.getMessage())

    warnings.showwarning = lambda message, *_, **__: tell(notice=str(message))
    logging.getLogger("cfrc").addHandler(Notices())
    logging.getLogger("cfrc").setLevel(logging.INFO)


def _set_up(source: "Spot | Path", edits: Sequence[Edit], tell: Tell) -> tuple[Solver, Pack]:
    tell(stage="Preparing")
    before = pack = Pack.load(source) if isinstance(source, Path) else cfrc.compile(source)
    try:
        return _locked(pack, edits, before), pack
    except ArgumentError:
        contents = pack.contents
        if not (edits and isinstance(contents, HoldemContents) and contents.summary.symmetries > 1):
            raise
    pack = unmerged(contents)  # as a lock may tell merged suits apart
    return _locked(pack, edits, before), pack


def _locked(pack: Pack, edits: Sequence[Edit], before: Pack) -> Solver:
    solver = Solver(pack)
    for edit in edits:
        play = Policy(before) if edit.strategy is None else edit.strategy
        solver.lock(edit.player, edit.key, play, hands=edit.hands)
    return solver


def _solve(
    solver: Solver, pack: Pack, order: Solve, tell: Tell, stop: "Event"
) -> Mapping[str, object]:
    whole = open_problem(pack).unit or 1
    tell(stage="Solving", device=solver.device)
    result = solver.solve(
        order.target,
        stop=stop.is_set,
        on_check=lambda done, seconds, gap: tell(check=(done, seconds, 100 * gap / whole)),
    )
    tell(stage="Writing")
    spot = pack.contents.summary if isinstance(pack.contents, HoldemContents) else None
    streets = list(street_names(spot))[:-1] if spot else []
    is_large = spot and "turn" in streets and spot.cells > _MOST_CELLS_SHOWN
    solver.save(order.shown, state=False, keep="turn" if is_large else None)
    tell(streets=streets, notice=result.caveat)
    return {"stopped_by": result.stopped_by, "shown": order.shown}


def _answer(blueprint: Path, order: Answer, tell: Tell) -> Mapping[str, object]:
    tell(stage="Solving")
    pack = Pack.load(blueprint)
    if unsafe := cast(HoldemContents, pack.contents).stakes.is_general:
        tell(
            notice="With a rake or prizes there is no safe answer, so this one trusts both ranges."
        )
    # The plain gadget would stop at the first answer that is safe, however poor.
    found = resolve(pack, order.line, target=order.target, unsafe=unsafe, max_margin=not unsafe)
    tell(stage="Writing", check=(found.iterations, found.seconds, found.gap_percent))
    found.save(order.shown)
    return {"stopped_by": found.stopped_by, "shown": order.shown}
