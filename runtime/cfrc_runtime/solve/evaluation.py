"""Score anyone's strategy in a pack's game."""

from collections.abc import Mapping
from pathlib import Path

from cfrc_formats.atomic import PathLike
from cfrc_formats.pack import Pack, as_pack
from cfrc_runtime.solve.choose import open_problem
from cfrc_runtime.solve.policy import Policy
from cfrc_runtime.solve.problem import Evaluation, Scored

Strategy = Policy | Pack | PathLike | Mapping[tuple[int, str], Mapping[str, float]]


def evaluate(pack: Pack | PathLike, strategy: Strategy) -> Evaluation:
    """Score both players' strategies under the pack's saved payoffs, ranges and locks.

    `strategy` is a solved pack or its Policy, a `.json` or `.csv` file, or a mapping from
    (player, key) to {action: probability}. A hold'em spot takes only a solved pack.
    """
    return open_problem(as_pack(pack)).evaluate(_opened(strategy))


def _opened(strategy: Strategy) -> Scored:
    if isinstance(strategy, Mapping):
        return strategy
    if isinstance(strategy, Policy):
        return strategy._game
    if not isinstance(strategy, Pack) and Path(strategy).suffix.lower() in (".json", ".csv"):
        return Path(strategy)
    return Policy.load(strategy)._game
