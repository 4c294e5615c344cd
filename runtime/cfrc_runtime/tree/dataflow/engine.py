"""The paper's iteration over every node of the tree: eager, or replayed as a CUDA graph."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from cfrc_formats.base import Float64
from cfrc_formats.container.section import LazyArray
from cfrc_formats.contents import TreeContents
from cfrc_runtime.devices.arrays import Buffer, Library, Torch
from cfrc_runtime.devices.device import Device
from cfrc_runtime.rules.builtin import BEST_RESPONSE, PLAY
from cfrc_runtime.rules.to_arrays import ArrayRun
from cfrc_runtime.rules.trace import ACTIONS, FADE, GAIN, MEAN, PLAN, STRATEGY, TIED, VALUE, Trace
from cfrc_runtime.solve.engine import Setup
from cfrc_runtime.solve.ranks import State
from cfrc_runtime.tree.dataflow.edges import Edges, Turn
from cfrc_runtime.tree.dataflow.replay import Replay
from cfrc_runtime.tree.engine import TreeEngine, TreeInputs
from cfrc_runtime.tree.memory import plan_dataflow
from cfrc_runtime.tree.sweeps import Level, Sweeps

_BEYOND_GAINS = {VALUE, MEAN, ACTIONS, TIED}


class DataflowEngine(TreeEngine):
    """It keeps the weights of the next strategy, and normalises them when it needs that."""

    folds = True

    def __init__(self, contents: TreeContents, setup: Setup, device: Device) -> None:
        super().__init__(contents, setup, device)
        if setup.threads:
            torch.set_num_threads(setup.threads)
        self._library, rule = Torch(device.name, self._real), self._trace
        self._buffers = buffers = plan_dataflow(contents.summary, setup).allocate(device)
        buffers["strategy"] += 1
        buffers["reach"] += 1
        buffers["factors"] = buffers["factors"][..., : rule.columns]
        self._rows = buffers["factors"][0]
        buffers["row"] = self._rows[:1].clone()  # of this iteration
        buffers["clock"] = self._library.convert(np.zeros(1, np.int64))  # -> factors
        buffers["infoset"] = self._library.convert(contents.slots.infoset)
        self._factors, self._states = tuple(buffers["row"][0]), tuple(buffers["state"])
        self._played = buffers["strategy"][:-1]
        self._weighs_by_state = rule.weights in rule.stores and not setup.method.rule.setup
        if self._weighs_by_state:
            buffers["weight"] = buffers["state"][rule.stores.index(rule.weights)]
        # An infoset may span depths, so the paper's sweep can give a rule its gains, and no more.
        needed = set(rule.needs(*rule.outputs, known=(GAIN,)))
        self._edges = None
        if rule.result == MEAN and not (needed & _BEYOND_GAINS or contents.summary.dense):
            self._edges = Edges(contents, self._turns, self._library)
        self._sweeps = Sweeps(contents.slots, contents.sequence, Torch(device.name))
        self._replay = Replay(self._iterate, self._tensors, device.name, setup.graph)

    @property
    def schedule(self) -> str:  # type: ignore[override]
        return "CUDA graph" if self._replay.captures else "eager"

    @property
    def allocated(self) -> int:
        return sum(tensor.nbytes for tensor in self._tensors())

    def reset(self) -> None:
        for name in ("state", "weight", "average"):
            self._buffers[name].zero_()
        if self._first_states is not None:
            self.device.put(self._buffers["state"], self._first_states)

    def run(self, done: int, count: int) -> None:
        self._buffers["clock"].fill_(self._bring_factors(done))
        self._replay.run(count)

    def export_state(self, instance: int) -> State:
        self._normalise()
        parts = self._parts() | {"current": self._played}
        return {name: LazyArray.of(part.cpu().numpy().copy()) for name, part in parts.items()}

    def import_state(self, state: State) -> None:
        given = {name: torch.tensor(part.whole()) for name, part in state.items()}
        for name in given.keys() & self._parts().keys():
            self._parts()[name].copy_(given[name])
        if (implied_by := self._trace.implied_by) is not None:  # to the last bit
            weight = self._buffers["state"][implied_by].clamp(min=0)
        else:  # any multiple of the strategy that clears the threshold will do
            lift = 1 + 2 * self._buffers["threshold"].nan_to_num(posinf=0).cpu()
            weight = given["current"] * lift
        self._buffers["weight"].copy_(weight)

    def _load(self, inputs: Sequence[TreeInputs]) -> None:
        (given,), slots = inputs, self._contents.slots
        # No total exceeds infinity, so a locked infoset keeps playing its first strategy.
        threshold = np.where(given.locked, np.inf, given.threshold)[slots.infoset]
        self.device.put(self._buffers["threshold"], threshold)
        self.device.put(self._buffers["start"], given.start)
        arrays = given.start, given.locked, *given.all_payoffs()
        self._start, self._locked, *self._payoffs = map(Torch(self.device.name).convert, arrays)
        if edges := self._edges:
            self.device.put(self._buffers["template"], edges.template(given))
            self._learners = [self._by_depth(edges, turn) for turn in edges.turns]
        else:
            self._learners = list(map(self._by_level, self._turns))
            self._replay.graph = None  # it read the arrays just replaced

    def _score(self, best: bool) -> Float64:
        (answer,), rule = self._answers(Torch(self.device.name)), BEST_RESPONSE if best else PLAY
        strategy = self._sweeps.average_strategy(answer, self._start, self._locked)
        values, _ = self._sweeps.score(strategy, self._payoffs, self._locked, rule)
        payoffs: Float64 = values[None, len(strategy) :].cpu().numpy()
        return payoffs

    def _answers(self, library: Library) -> Buffer:
        if self._last:
            self._normalise()
        answer = self._played.double() if self._last else self._buffers["average"]
        return library.view(self.device, answer[None])

    def _iterate(self) -> None:
        """With no read-back, and no change of any buffer's address."""
        buffers = self._buffers
        torch.index_select(self._rows, 0, buffers["clock"], out=buffers["row"])
        buffers["clock"].add_(1)
        for learn in self._learners:
            self._normalise()
            learn()

    def _normalise(self) -> None:
        buffers, weight, infoset = self._buffers, self._buffers["weight"], self._buffers["infoset"]
        total = buffers["total"].zero_().index_add_(0, infoset, weight).index_select(0, infoset)
        matches = total > buffers["threshold"]
        torch.where(matches, weight / total, buffers["start"], out=self._played)

    def _by_depth(self, edges: Edges, turn: Turn) -> Callable[[], None]:
        rule, buffers, reach = self._trace, self._buffers, self._buffers["reach"]

        def gains(onto: Tensor) -> Tensor:
            """[slots] plus the gain of every move."""
            value = buffers["value"]
            gain = value.index_select(0, turn.after).sub_(value.index_select(0, turn.before))
            for opponent in turn.opponents:
                gain.mul_(reach.index_select(0, opponent))
            return onto.index_add(0, turn.slot, gain)

        played = self._played[turn.slots]
        given = {
            GAIN: lambda: gains(torch.zeros_like(played)),
            STRATEGY: lambda: played,
            PLAN: lambda: reach.index_select(0, turn.plan),
        }
        run = ArrayRun(rule, self._library, turn.owner, self._contents.slots.infosets, given)
        store, steps = self._storing(run, turn.slots), rule.steps
        match [k for k in rule.needs(*rule.outputs) if GAIN in steps[k].operands]:
            case [user] if _adds_to_a_state(rule, user):
                given[user] = lambda: gains(run[steps[user].operands[0]])  # which saves a sum

        def learn() -> None:
            buffers["value"].copy_(buffers["template"])
            edges.sweep(buffers["strategy"], reach, buffers["value"])
            store()
            run.done.clear()

        return learn

    def _by_level(self, players: tuple[int, ...]) -> Callable[[], None]:
        def visit(run: ArrayRun, level: Level) -> None:
            threshold = self._buffers["threshold"][level.slots]
            run.given[TIED] = lambda: self._library.largest(threshold, run.owner, run.infosets)
            store = self._storing(run, level.slots)
            run.for_each_action(self._trace.result)  # before the states that it reads change
            if self._contents.slots.player_of(level.infosets.start) in players:
                store()

        def learn() -> None:
            plan = self._sweeps.plan(played := self._played.double())
            gradient = self._sweeps.gradient(self._payoffs, plan)
            self._sweeps.sweep(self._trace, played, plan, gradient, self._locked, visit)

        return learn

    def _storing(self, run: ArrayRun, slots: slice) -> Callable[[], None]:
        """A call that applies the rule to these slots."""
        run.states, run.factors = [state[slots] for state in self._states], self._factors
        targets = run.states + [self._buffers["weight"][slots]] * (not self._weighs_by_state)
        average, steps = self._buffers["average"][slots], self._trace.outputs[: len(targets)]

        def store() -> None:
            outputs = [run.for_each_action(step) for step in steps]
            if len(run.states) > 1:  # an output may be a view of another state
                outputs = [output.clone() for output in outputs]
            for target, output in zip(targets, outputs, strict=True):
                target.copy_(output)
            average.mul_(self._factors[FADE]).add_(run[PLAN])

        return store

    def _parts(self) -> dict[str, Tensor]:
        states = zip(self._trace.states, self._states, strict=True)
        return dict(states, average=self._buffers["average"])

    def _tensors(self) -> list[Tensor]:
        return [*self._buffers.values(), *(self._edges.tensors() if self._edges else ())]


def _adds_to_a_state(rule: Trace, step: int) -> bool:
    operation, operands, _, _ = rule.steps[step]
    return operation == "add" and rule.steps[operands[0]].operation == "state"
