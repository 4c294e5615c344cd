"""Score anyone's strategy in a pack's game."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cfrc_formats.arrays import Array, Float64
from cfrc_formats.atomic import PathLike
from cfrc_formats.container.section import Section
from cfrc_formats.contents import HoldemContents, TreeContents
from cfrc_formats.errors import ArgumentError
from cfrc_formats.pack import Pack, as_pack
from cfrc_formats.solution import Outcome
from cfrc_runtime.poker.transfer import Transfer
from cfrc_runtime.solve.driver import Driver
from cfrc_runtime.solve.options import Options
from cfrc_runtime.solve.policy import Policy
from cfrc_runtime.solve.ranks import Ranks
from cfrc_runtime.tree import csv_files, json_files
from cfrc_runtime.tree.entries import Entry, gather
from cfrc_runtime.tree.policy import saved_strategy
from cfrc_runtime.tree.problem import TreeProblem
from cfrc_runtime.tree.sequence_form import average_strategy, sweep_up

Strategy = Policy | Pack | PathLike | Mapping[tuple[int, str], Mapping[str, float]]

_READERS = {".json": json_files.read_entries, ".csv": csv_files.read_entries}


@dataclass(frozen=True)
class Evaluation:
    value: float  # player 0's, in the source's payoffs; in hold'em, OOP's EV
    exploitability: float  # NashConv / 2, in the same unit
    exploitability_percent: float  # of the pot in hold'em, else of the payoff range


def evaluate(pack: Pack | PathLike, strategy: Strategy) -> Evaluation:
    """Score both players' strategies under the pack's saved payoffs, ranges and locks.

    `strategy` is a solved pack or its Policy, a `.json` or `.csv` file, or a mapping from
    (player, key) to {action: probability}. A hold'em spot takes only a solved pack.
    """
    pack, given = as_pack(pack), _opened(strategy)
    contents = pack.contents
    if isinstance(contents, HoldemContents):
        return _score_spot(pack, contents, given)
    if isinstance(given, Path):
        return _score(contents, _read_file(contents, given))
    if isinstance(given, Mapping):
        entries = (Entry(*infoset, played) for infoset, played in given.items())
        return _score(contents, gather(contents, entries))
    return _score(contents, _from_solved(pack, contents, given))


def with_strategy(pack: Pack, contents: TreeContents, entries: Iterable[Entry]) -> Pack:
    """The pack as if a solve of no iterations had found this strategy."""
    probability = gather(contents, entries)
    score = _score(contents, probability)
    meta = vars(Outcome(0, score.value, score.exploitability)) | {"dtype": "float64"}
    kept = [section for name, section in pack.sections.items() if name not in ("strategy", "state")]
    return Pack(pack.summary, [*kept, Section("strategy", {"average": probability}, meta)])


def spot_entries(expanded: TreeContents, spot: Policy) -> Iterator[Entry]:
    """A spot's strategy wherever its explicit tree has a choice, with each line read once."""
    slots, keys = expanded.slots, expanded.labels.infoset_keys
    choices = [
        (int(at >= slots.split), keys[at]) for at in np.flatnonzero(slots.actions > 1).tolist()
    ]
    choices.sort(key=lambda choice: choice[1].partition(" ")[2])
    return (Entry(*choice, spot[choice]) for choice in choices if choice in spot)


def _opened(strategy: Strategy) -> Policy | Path | Mapping[tuple[int, str], Mapping[str, float]]:
    if isinstance(strategy, Policy | Mapping):
        return strategy
    if not isinstance(strategy, Pack) and Path(strategy).suffix.lower() in _READERS:
        return Path(strategy)
    return Policy.load(strategy)


def _read_file(contents: TreeContents, path: Path) -> Float64:
    try:
        with path.open(encoding="utf-8-sig", newline="") as text:
            return gather(contents, _READERS[path.suffix.lower()](text))
    except UnicodeDecodeError:
        raise ArgumentError(f"{path} is not UTF-8 text: save it as UTF-8") from None
    except ValueError as error:
        raise ArgumentError(f"{path}: {error}") from None


def _from_solved(pack: Pack, contents: TreeContents, policy: Policy) -> Float64:
    """[slots] probabilities."""
    solved = policy.pack.contents
    if not isinstance(solved, TreeContents):
        return gather(contents, spot_entries(contents, policy))
    if "labels" in pack.sections and "labels" in policy.pack.sections:
        if all(map(np.array_equal, _keyed_layout(contents), _keyed_layout(solved))):
            return saved_strategy(solved)
        return gather(
            contents, (Entry(p, key, policy[p, key]) for p in (0, 1) for key in policy.keys(p))
        )
    if pack.digest() != policy.pack.digest():
        raise ArgumentError(
            "the strategy is for another compiled game, and only keys could match the two: "
            "compile both without --no-labels"
        )
    return saved_strategy(solved)


def _keyed_layout(contents: TreeContents) -> list[Array]:
    labels = contents.labels
    keys = [*vars(labels.infoset_keys).values(), *vars(labels.action_keys).values()]
    return [np.array(contents.slots.split), contents.slots.first, labels.slot_action, *keys]


def _score(contents: TreeContents, probability: Float64) -> Evaluation:
    slots, situation = contents.slots, contents.situation
    strategy = average_strategy(slots, probability, situation.locks)
    payoff = contents.coefficients_in(situation).payoff
    # The last two sequences are the players' empty ones, whose values are the whole game's.
    played, best = (
        sweep_up(slots, contents.sequence, strategy, (payoff, -payoff), best, situation.locks)[0]
        for best in (False, True)
    )
    unit = TreeProblem(contents, "float64").unit(situation)
    gap = max(float(best[-2:].sum()) / 2, 0.0) if unit else 0.0
    return Evaluation(float(played[-2]), gap, 100 * gap / unit if unit else 0.0)


def _score_spot(pack: Pack, contents: HoldemContents, given: object) -> Evaluation:
    if not (isinstance(given, Policy) and isinstance(given.pack.contents, HoldemContents)):
        raise ArgumentError(
            "a range-against-range spot scores only a solved pack of its own kind; "
            "to score a strategy given by keys, compile the spot with --expand"
        )
    transfer = Transfer(given.pack.contents, contents)
    engine = Driver(pack, Options(dtype=transfer.dtype, device="cpu"), 1, Ranks(False)).engine
    for part in transfer.parts():
        engine.import_state(part)
    gap = float(engine.exploitabilities()[0])
    return Evaluation(float(engine.values()[0]), gap, 100 * gap / contents.program.pot)
