"""Solve part of a solved game again."""

from collections.abc import Iterable

from cfrc_formats.base import ArgumentError, PathLike
from cfrc_formats.pack import Pack
from cfrc_runtime.poker.policy import HoldemPolicy
from cfrc_runtime.search.effort import Effort
from cfrc_runtime.search.poker.betting import Added
from cfrc_runtime.search.poker.resolution import SpotResolution, resolve_line
from cfrc_runtime.search.resolution import Resolution
from cfrc_runtime.solve.numbers import check_player
from cfrc_runtime.solve.policy import Policy
from cfrc_runtime.solve.stopping import Target
from cfrc_runtime.tree.policy import TreePolicy

BOTH = "both"


def resolve(
    blueprint: Policy | Resolution | Pack | PathLike,
    line: str,
    *,
    player: int | str | None = None,
    unsafe: bool = False,
    max_margin: bool = False,
    bets: Iterable[str] = (),
    raises: Iterable[str] = (),
    target: Target | None = None,
    iterations: int | None = None,
    seconds: float | None = None,
    device: str = "auto",
    dtype: str | None = None,
    threads: int | None = None,
) -> Resolution:
    """Replace one player's strategy below a hold'em line, or around an explicit game's infoset.

    `player` is 0, 1 or "both", and by default whoever acts there. `bets` and `raises` are further
    sizes for that player. The line may hold bets of the opponent's that the tree lacks.
    """
    if not isinstance(line, str):
        raise ArgumentError(f"a line or a key is a string, not {line!r}")
    is_unbounded = target is None and iterations is None and seconds is None
    effort = Effort(
        unsafe=unsafe,
        max_margin=max_margin,
        target="0.1%" if is_unbounded else target,
        iterations=iterations,
        seconds=seconds,
        device=device,
        dtype=dtype,
        threads=threads,
    )
    heroes = None if player is None else (0, 1) if player == BOTH else (check_player(player),)
    if isinstance(blueprint, SpotResolution):
        added = Added.of(bets, raises, blueprint.plan.play.program.stakes.cents)
        return resolve_line(blueprint, line, heroes, added, effort)
    if isinstance(blueprint, Resolution):
        blueprint = blueprint.policy()
    game = (blueprint if isinstance(blueprint, Policy) else Policy.load(blueprint))._game
    if isinstance(game, HoldemPolicy):
        added = Added.of(bets, raises, game.program.stakes.cents)
        return resolve_line(game, line, heroes, added, effort)
    if not isinstance(game, TreePolicy):
        raise ArgumentError("re-solving takes a hold'em spot, or an explicit game with its tree")
    if bets or raises:
        raise ArgumentError("only a range-against-range hold'em spot takes further sizes")
    from cfrc_runtime.search.explicit import TreeResolution

    return TreeResolution(game, line, heroes, effort)
