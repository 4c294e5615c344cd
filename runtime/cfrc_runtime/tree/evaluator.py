"""Score strategies that are given as arrays or tensors."""

import threading
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cfrc_formats.base import (
    ArgumentError,
    Bool,
    Float64,
    Int32,
    Int64,
    PathLike,
    offsets,
    owners,
    spans,
)
from cfrc_formats.pack import Pack, as_pack
from cfrc_runtime.devices.arrays import Buffer, Library, Torch, on_host
from cfrc_runtime.devices.choose import check_device, gpu_named, has_gpu, require_torch
from cfrc_runtime.devices.device import Host
from cfrc_runtime.rules.builtin import BEST_RESPONSE, PLAY, RULES
from cfrc_runtime.rules.trace import Trace
from cfrc_runtime.solve.engine import Setup
from cfrc_runtime.solve.method import Method
from cfrc_runtime.solve.numbers import SUM_TOLERANCE, check_player
from cfrc_runtime.solve.policy import Strategy, opened
from cfrc_runtime.solve.problem import Evaluation
from cfrc_runtime.tree import profiles
from cfrc_runtime.tree.problem import tree_problem
from cfrc_runtime.tree.profiles import Profile
from cfrc_runtime.tree.sweeps import Sweeps

_METHOD = Method(RULES["cfr"], "alternating", "float64")


class _Game(NamedTuple):
    """In one library, on one device. A tensor has a last axis for the batch."""

    library: Library
    sweeps: Sweeps
    infoset: Buffer  # [slots] -> infoset
    parent: Buffer  # [infosets] -> sequence
    start: Buffer  # [slots] as in TreeInputs
    locked: Buffer  # [infosets]
    payoffs: list[Buffer]  # [players][entries] the game's own
    chance: Buffer  # [entries]

    def sweep(self, strategy: Buffer, rule: Trace = PLAY) -> tuple[Buffer, Buffer]:
        return self.sweeps.score(strategy, self.payoffs, self.locked, rule)


class Evaluator:
    """An explicit game, with its saved payoffs, ranges and locks, set up once for scoring.

    `x` is a strategy for each player, flat as in `Policy.arrays`, or in rows for a batch. Results
    are tensors, on their device, if any of `x` is one. With `device`, all work is done there.
    """

    def __init__(self, pack: Pack | PathLike, device: str | None = None) -> None:
        self._problem = tree_problem(as_pack(pack), "an Evaluator")
        self._contents, self._slots = self._problem.contents, self._problem.contents.slots
        self._inputs, self.players = self._problem.inputs(_METHOD), self._slots.players
        self._device = None if device is None else check_device(device)
        if self._device == "auto":
            self._device = "cuda" if has_gpu() else "cpu"
        if self._device not in (None, "cpu"):
            require_torch("an Evaluator", self._device)
            self._device = gpu_named(self._device, distributed=False)
        self._locked_slots = np.flatnonzero(self._inputs.locked[self._slots.infoset])
        self._games: dict[str | None, _Game] = {}
        self._lock = threading.Lock()  # of the engine

    def uniform(self) -> list[Buffer]:
        return [profiles.of_player(self._contents, p, None) for p in range(self.players)]

    def first(self, player: int) -> Int32:
        """[infosets + 1] where each infoset's actions start in the player's strategy."""
        first = self._slots.first[self._infosets(player).start : self._infosets(player).stop + 1]
        starts: Int32 = first - first[0]
        return starts

    def keys(self, player: int) -> Iterator[str]:
        return self._problem.strategies().keys(check_player(player, self.players))

    def tensors(self, player: int, infosets: slice = slice(None)) -> NDArray[np.float32]:
        """[infosets, size] OpenSpiel's information-state tensors, of all or of a chunk."""
        return self._contents.features.tensor[self._chunk(player, infosets)]

    def legal_actions(self, player: int, infosets: slice = slice(None)) -> Bool:
        """[infosets, the game's actions]. Indexing a policy of that shape with it gives `x`."""
        chunk, features = self._chunk(player, infosets), self._contents.features
        mask, sizes = np.zeros((len(chunk), features.actions), np.bool_), self._slots.actions[chunk]
        mask[owners(offsets(sizes)), features.slot_id[spans(self._slots.first[chunk], sizes)]] = (
            True
        )
        return mask

    def evaluate(self, x: Profile | Strategy) -> Evaluation:
        """`values` and `gains` have a last axis of players. All is differentiable in torch."""
        arrays, batch = self._shaped(x)
        if self._place(arrays) is None:
            rows = range(*batch) if batch else [None]
            with self._lock:
                found = [self._engine.scores(self._on_host(arrays, row)) for row in rows]
            if not batch:
                return self._problem.graded(found[0])
            values, gains, gap = map(np.concatenate, zip(*found, strict=True))
        else:
            values, gains = (each.swapaxes(0, -1) for each in self._run(arrays, self._scores))
            gap = gains.mean(-1)
        percent = gap * (100 / self._problem.unit if self._problem.unit else 0)
        return Evaluation(values[..., 0], gap, percent, values, gains, gap * self.players)

    def best_response(self, player: int, x: Profile | Strategy) -> Buffer:
        """A pure strategy, but for locks. Of actions that tie, it takes the first."""

        def respond(game: _Game, strategy: Buffer) -> Buffer:
            value, best = game.sweep(strategy, BEST_RESPONSE)
            library, where = game.library, game.library.module.where
            earlier = library.convert(-np.arange(len(strategy), dtype=float))
            earlier = earlier.reshape(-1, *[1] * (strategy.ndim - 1))
            rank = where(value[: len(strategy)] >= best[game.infoset], earlier, -np.inf)
            chosen = rank == library.largest(rank, game.infoset, len(best))[game.infoset]
            return where(game.locked[game.infoset], game.start, chosen)

        return self._part(x, respond, self._slots.slots_of(check_player(player, self.players)))

    def counterfactual_values(self, player: int, x: Profile | Strategy) -> Buffer:
        """[infosets] as `Solver.counterfactual_values`."""
        return self._part(x, lambda game, own: game.sweep(own)[1], self._infosets(player))

    def action_values(self, player: int, x: Profile | Strategy) -> Buffer:
        """The counterfactual value of each action, in the order of the player's strategy."""
        own = self._slots.slots_of(check_player(player, self.players))
        return self._part(x, lambda game, strategy: game.sweep(strategy)[0], own)

    def reaches(
        self, player: int, x: Profile | Strategy, *, counterfactual: bool = False
    ) -> Buffer:
        """[infosets] the chance that play gets there, or its part that is not the player's."""

        def reach(game: _Game, strategy: Buffer) -> Buffer:
            # In a game that always pays 1, an infoset's counterfactual value is the others' reach.
            _, allowed = game.sweeps.score(strategy, [game.chance] * self.players, game.locked)
            return allowed if counterfactual else allowed * game.sweeps.plan(strategy)[game.parent]

        return self._part(x, reach, self._infosets(player))

    def _infosets(self, player: int) -> slice:
        return slice(*self._slots.player_start[check_player(player, self.players) :][:2])

    def _chunk(self, player: int, infosets: slice) -> Int64:
        if not isinstance(infosets, slice):
            raise ArgumentError(f"infosets is a slice, not {infosets!r:.80}")
        own = self._slots.infosets_of(check_player(player, self.players))[infosets]
        return np.arange(own.start, own.stop, own.step)

    def _shaped(self, x: Any) -> tuple[list[Buffer], tuple[int, ...]]:
        if not profiles.is_profile(x):
            probability = self._problem.probabilities(opened(x))
            played = self._slots.normalised(probability)
            x = [played[self._slots.slots_of(player)] for player in range(self.players)]
        return profiles.shaped(self._contents, x)

    def _place(self, arrays: list[Buffer]) -> str | None:
        """The device on which torch does the work; None for the host's own code."""
        devices = [str(own.device) for own in arrays if hasattr(own, "detach")]
        return (
            (self._device or devices[0]) if devices or self._device not in (None, "cpu") else None
        )

    def _part(self, x: Any, work: Callable[[_Game, Buffer], Buffer], part: slice) -> Buffer:
        (found,) = self._run(self._shaped(x)[0], lambda *given: [work(*given)[part]])
        return found.swapaxes(0, -1)

    def _scores(self, game: _Game, strategy: Buffer) -> list[Buffer]:
        played, best = game.sweeps.played_and_best(strategy, game.payoffs, game.locked)
        return [played, best - played]

    def _run(self, arrays: list[Buffer], work: Callable[..., list[Buffer]]) -> list[Buffer]:
        """`work`'s results for the [slots] strategy. A batch is their last axis."""
        place, rows = self._place(arrays), max(len(own) if own.ndim > 1 else 0 for own in arrays)
        game = self._games.get(place) or self._games.setdefault(place, self._game_on(place))
        if place is None:
            found = []
            for row in range(rows) if rows else [None]:
                found.append(work(game, self._on_host(arrays, row)[:-1]))
            stacked = [np.stack(each, -1) for each in zip(*found, strict=True)]
        else:
            stacked = work(game, self._checked_tensor(game, place, arrays, rows))
            if not any(hasattr(own, "detach") for own in arrays):
                stacked = list(map(on_host, stacked))
        return stacked if rows else [each[..., 0] for each in stacked]

    def _on_host(self, arrays: list[Buffer], row: int | None) -> Float64:
        """As `profiles.normalised`, with the locks."""
        given = profiles.normalised(self._contents, arrays, row)
        given[self._locked_slots] = self._inputs.start[self._locked_slots]
        return given

    def _checked_tensor(self, game: _Game, place: str, arrays: list[Buffer], rows: int) -> Buffer:
        """[slots, batch]"""
        torch = game.library.module
        own = (each if hasattr(each, "detach") else torch.tensor(each) for each in arrays)
        given = torch.cat([t.to(place, torch.float64).expand(max(rows, 1), -1) for t in own], 1).T
        total = game.library.totals(given, game.infoset, len(game.locked))
        if not (
            is_sound := (given >= 0).all(0) & ((total - 1).abs() <= SUM_TOLERANCE).all(0)
        ).all():
            profiles.normalised(
                self._contents, arrays, int(is_sound.int().argmin()) if rows else None
            )
        return torch.where(game.locked[game.infoset], game.start, given / total[game.infoset])

    def _game_on(self, place: str | None) -> _Game:
        library, inputs, slots = Torch(place) if place else Library(), self._inputs, self._slots

        def column(array: Buffer) -> Buffer:
            return library.convert(array[:, None]) if place else array

        return _Game(
            library=library,
            sweeps=Sweeps(slots, self._contents.sequence, library),
            infoset=library.convert(slots.infoset),
            parent=library.convert(slots.parent),
            start=column(inputs.start),
            locked=column(inputs.locked),
            payoffs=list(map(column, inputs.own_payoffs())),
            chance=column(inputs.chance),
        )

    @cached_property
    def _engine(self) -> Any:
        engine = self._problem.create_engine(Setup(_METHOD, threads=1), Host())
        engine.load([self._inputs])
        return engine
