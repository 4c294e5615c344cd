"""Solve a public program for one hero, against an opponent who is promised a value a hand."""

from dataclasses import replace
from functools import cache

import numpy as np

from cfrc_formats.base import Float64, Record
from cfrc_formats.public.program import PublicProgram
from cfrc_runtime.devices import choose as devices
from cfrc_runtime.public.engine import PublicEngine, PublicInputs
from cfrc_runtime.public.gadget import Gadget
from cfrc_runtime.public.locks import NodeLock
from cfrc_runtime.public.meetings import Meetings
from cfrc_runtime.public.memory import is_narrow, plan_public
from cfrc_runtime.search.effort import Bounds, Effort, Run
from cfrc_runtime.solve.engine import Setup
from cfrc_runtime.solve.method import Method
from cfrc_runtime.solve.options import SPOT_DEFAULTS, choose_method

# Blocked hands are subtracted from totals, so a hand that faces a smaller share has only noise.
LEAST_FACED = {"float32": 1e-2, "float64": 1e-10}
_SURELY_FREE_BYTES = 2**24  # asking takes longer than solving so small a subgame
_WINDOW = 2**9
_CELLS_FOR_A_GPU = {True: 10**4, False: 10**6}  # by whether it has started


class Task(Record):
    program: PublicProgram
    locks: tuple[NodeLock, ...]
    # [player][hands] how each arrives. With a gadget, the opponent's are its starting weights.
    weights: tuple[Float64, Float64]
    dealt: tuple[Float64, Float64]  # [player][hands] the starting weights
    # [player][hands] values against the other's `weights`, in the game's units; or None
    promised: tuple[Float64 | None, Float64 | None]
    chance: float  # what turns such a value, times a starting weight, into the game's payoff


def cells_of(program: PublicProgram) -> int:
    return sum(int(np.prod(size.state_shape(p))) for size in program.sizes for p in (0, 1))


def device_for(wanted: str, cells: float) -> str:
    if wanted == "auto":
        repays = cells > _CELLS_FOR_A_GPU[devices.gpu_has_started()]
        wanted = "cuda" if repays and devices.has_gpu() else "cpu"
    return wanted if wanted == "cpu" else devices.gpu_named(wanted, distributed=False)


class Solving:
    """With a hero, against a gadget; with none, both players keep to their weights."""

    def __init__(self, task: Task, hero: int | None, effort: Effort) -> None:
        self._task, self._hero, self._effort = task, hero, effort
        first, second = (each / each.max() for each in task.weights)
        self._meetings = [Meetings.of(task.program, player) for player in (0, 1)]
        # [player][hands] the other's weight that each does not block
        self._faced = [np.maximum(task.weights[1 - p] @ self._meetings[p], 0) for p in (0, 1)]
        possible = first @ self._faced[0] / first.sum() / task.weights[1].sum()
        dtype = effort.dtype or ("float32" if possible > LEAST_FACED["float32"] else "float64")
        for player, faced in enumerate(self._faced):
            faced[faced < 1e-10 * task.weights[1 - player].sum()] = 0

        self.engine, weights = open_engine(task.program, dtype, effort), [first, second]
        if hero is not None:
            self._gadget = gadget = self._gadget_of(1 - hero, dtype)
            self.engine.place_gadget(gadget)
            weights[1 - hero] = (
                np.ones_like(gadget.worth) if gadget.picks_hand else weights[1 - hero]
            )
        self._scales = [each.max() for each in task.weights]  # [player] of the engine's range
        self.engine.load([PublicInputs.of(task.program, (weights[0], weights[1]), task.locks)])

    def run(self) -> Run:
        return self._effort.iterate(self._advance, self._measure, self._task.program.unit)

    def bounds(self, hero: int, gap: float, best: Float64 | None = None) -> Bounds:
        """`best` has the opponent's values, as the engine gives them."""
        task, other = self._task, 1 - hero
        faced = task.dealt[other] * self._faced[other]
        if (promised := task.promised[other]) is None:
            return Bounds(task.chance * faced.sum(), None, None, gap, gap)
        best = self.engine.root_values()[other] if best is None else best
        gains = task.dealt[other] * (best * self._scales[hero] - promised) * (faced > 0)
        return Bounds.of(gains, faced, task.chance, gap)

    def entering(self) -> Float64:
        """[the opponent's hands] the weights with which the gadget brings them."""
        gadget, reach = self._gadget, self.engine.entering(self._gadget.player)
        return reach if gadget.picks_hand else reach * self._task.weights[gadget.player]

    def _gadget_of(self, player: int, dtype: str) -> Gadget:
        task, faced = self._task, self._faced[player]
        promised = np.asarray(task.promised[player]) / task.weights[1 - player].max()
        worth = np.ones(len(faced))
        if self._effort.max_margin:
            least = LEAST_FACED[dtype] * faced[task.dealt[player] > 0].max()
            takes_part = (task.dealt[player] > 0) & (faced >= least)
            self._per_worth = faced[takes_part].sum()  # which brings about a whole range
            worth = takes_part * self._per_worth / np.maximum(faced, least)
        twin = task.program.hands[player].swapped.min(axis=0)  # they must agree to the last bit
        return Gadget(player, promised[twin], worth[twin], self._effort.max_margin)

    def _advance(self, done: int, count: int) -> None:
        window, end = self.engine.window, done + count
        while done < end:
            self.engine.run(done, burst := min(end - done, window - done % window))
            done += burst

    def _measure(self) -> Bounds:
        task, hero = self._task, self._hero
        if hero is None:
            gap = 2 * float(self.engine.exploitabilities()[0])
            return Bounds(
                task.chance * float(task.weights[0] @ self._faced[0]), None, None, gap, gap / 2
            )
        best, gadget, other = self.engine.root_values(), self._gadget, 1 - hero
        bounds = self.bounds(hero, 0, best[other])
        # What the gadget's mean play gains over the promises, if the hero best responds.
        entering = self.entering() / (1 if gadget.picks_hand else self._scales[other])
        gain = -task.weights[hero] @ best[hero] - entering @ gadget.promised * self._scales[hero]
        if gadget.picks_hand:
            gains = (best[other] - gadget.promised) * gadget.worth * self._scales[hero]
            gap = max(float(gains[gadget.worth > 0].max() - gain) / self._per_worth, 0)
            return replace(bounds, gap=gap, rest=gap)
        error, faced = bounds.error or 0, task.dealt[other] @ self._faced[other]
        gap = max(error - float(gain * self._scales[other] / faced), 0)
        return replace(bounds, gap=gap, rest=min(gap, error))


def open_engine(program: PublicProgram, dtype: str, effort: Effort) -> PublicEngine:
    name = "cpu" if is_narrow(program.sizes) else device_for(effort.device, cells_of(program))
    setup, device = Setup(_method(dtype), name, threads=effort.threads), devices.open_device(name)
    plan = plan_public(program.sizes, [*map(len, program.hands)], setup)
    if plan.total > _SURELY_FREE_BYTES:
        plan.enforce(device)
    if setup.on_gpu:
        from cfrc_runtime.public.gpu.engine import GpuPublicEngine

        return GpuPublicEngine(program, setup, device)
    from cfrc_runtime.public.cpu.engine import CpuPublicEngine

    return CpuPublicEngine(program, setup, device)


@cache  # with its traces
def _method(dtype: str) -> Method:
    return replace(choose_method({"dtype": dtype}, SPOT_DEFAULTS), window=_WINDOW)
