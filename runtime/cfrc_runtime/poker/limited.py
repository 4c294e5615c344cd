"""A hold'em spot that stops at a street's end, and asks a value function."""

from collections.abc import Iterable
from functools import cached_property

from cfrc_formats.base import ArgumentError
from cfrc_formats.contents import HoldemContents
from cfrc_formats.pack import Pack
from cfrc_formats.poker.lines import every_decision
from cfrc_formats.poker.solution import STREETS, street_names, streets_through
from cfrc_formats.public.limits import limited, limited_sizes
from cfrc_formats.public.program import PublicProgram
from cfrc_runtime.devices.arrays import Library, Torch
from cfrc_runtime.devices.choose import require_torch
from cfrc_runtime.devices.device import Device
from cfrc_runtime.poker.changes import Play
from cfrc_runtime.poker.leaves import LeafValues, Leaves
from cfrc_runtime.poker.problem import HoldemProblem
from cfrc_runtime.public.engine import PublicEngine, PublicInputs
from cfrc_runtime.solve.driver import Driver
from cfrc_runtime.solve.engine import Engine, Setup
from cfrc_runtime.solve.limits import DepthLimit, ValueCall, is_module
from cfrc_runtime.solve.problem import Probabilities, Scored
from cfrc_runtime.solve.ranks import State


class LimitedProblem(HoldemProblem):
    """Its solution is one that keeps only the first streets."""

    def __init__(self, pack: Pack, contents: HoldemContents, limit: DepthLimit) -> None:
        super().__init__(pack, contents)
        names, self._limit = street_names(contents.summary), limit
        self._street = names[0] if limit.street is None else limit.street
        stops = names[: len(self._sizes) - 1]
        if self._street not in stops:
            can = f"the {' or the '.join(stops)}" if stops else "no street"
            kind = "the {}" if self._street in STREETS else "{!r}"
            raise ArgumentError(f"this spot can stop after {can}, not {kind.format(self._street)}")
        if self.is_general:
            raise ArgumentError("a value function is zero-sum, and a rake or prizes are not")
        self._streets = self.default_streets = names.index(self._street) + 1
        deals = contents.dealing.deals[1 - len(self._sizes) :]
        self._dealt = limit.dealt or not deals[self._streets - 1]  # as no line stops before no card
        named = len(contents.dealing.holdings)
        self._sizes = limited_sizes(self._sizes, self._streets, self._dealt, named)
        self._whole = contents  # which only locks, starts and checking down read
        if self._streets + 1 < len(contents.summary.boards):
            self._contents = HoldemContents(contents.summary, contents.sections, self._streets + 1)
        for line in contents.sections["situation"].value("lines", tuple[str, ...]):
            self._require_above(line)

    def create_engine(self, setup: Setup, device: Device) -> PublicEngine:
        if setup.on_gpu:
            require_torch("a value function", device.name)
        engine = super().create_engine(setup, device)
        dtype, tensors = setup.method.dtype, setup.on_gpu or is_module(self._limit.value)
        leaves = self.leaves(
            setup, device, Torch(device.name, dtype) if tensors else Library(dtype)
        )
        engine.connect(ValueCall(self._limit, leaves, setup.on_gpu))
        return engine

    def leaves(self, setup: Setup, device: Device, library: Library) -> Leaves:
        program, street = self._contents.program, self._streets - 1 + self._dealt
        betting = program.betting[street]
        nodes = betting.roots if self._dealt else betting.exits
        return Leaves(
            program, self._whole, street, nodes.tolist(), setup.instances, device, library
        )

    def lock(
        self, player: int, key: str, strategy: Probabilities | Play, hands: str | None
    ) -> None:
        self._require_above(key)
        super().lock(player, key, strategy, hands)

    def streets_kept(self, keep: str) -> int:
        streets = streets_through(self._contents.summary, keep)
        if streets > self._streets:
            raise ArgumentError(f"the solve stops after the {self._street}, so it has no {keep}")
        return streets

    def export(self, engine: Engine[PublicInputs], instance: int, streets: int | None) -> State:
        """Leaves before the deal are not the next street's roots."""
        leaves = f"best_root.{self._streets}"
        parts = super().export(engine, instance, streets).items()
        return {name: part for name, part in parts if self._dealt or not name.startswith(leaves)}

    @cached_property
    def _program(self) -> PublicProgram:
        return limited(self._contents.program.public, self._streets, self._dealt)

    def _averages(self, strategy: Scored) -> Iterable[State]:
        return HoldemProblem(self.pack, self._whole)._averages(strategy)

    def _require_above(self, line: str) -> None:
        if every_decision(self._whole.program, line)[0].street >= self._streets:
            raise ArgumentError(
                f"the solve stops after the {self._street}, so it cannot lock the line {line!r}"
            )


def leaf_values(driver: Driver, tensors: bool) -> LeafValues:
    problem, engine = driver.problem, driver.engine
    if not (isinstance(problem, LimitedProblem) and isinstance(engine, PublicEngine)):
        raise ArgumentError("only a solve with a depth limit has leaves to value")
    library = _library(driver, tensors)
    rows: Iterable[object] = map(library.convert, engine.leaf_values())
    return LeafValues(problem.leaves(driver.setup, engine.device, library), *rows)


def root_values(driver: Driver, tensors: bool) -> LeafValues:
    """Each instance as a leaf of a larger game."""
    contents, engine = driver.problem.pack.contents, driver.engine
    if not (isinstance(contents, HoldemContents) and isinstance(engine, PublicEngine)):
        raise ArgumentError("only a range-against-range hold'em spot makes training data")
    if driver.problem.is_general:
        raise ArgumentError("a value function is zero-sum, and a rake or prizes are not")
    library = _library(driver, tensors)
    rows = [engine.root_range(player, tensors) for player in (0, 1)]
    rows += [engine.counterfactual_values(player, tensors, best=True) for player in (0, 1)]
    real = getattr(library.module, driver.setup.method.dtype)
    leaves = Leaves(
        contents.program, contents, 0, [0], driver.setup.instances, engine.device, library
    )
    return LeafValues(leaves, *(library.module.asarray(each, dtype=real) for each in rows))


def _library(driver: Driver, tensors: bool) -> Library:
    dtype = driver.setup.method.dtype
    return Torch(driver.engine.device.name, dtype) if tensors else Library(dtype)
