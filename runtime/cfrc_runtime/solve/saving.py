"""Make a solved pack of what a driver has found."""

from collections.abc import Callable

from cfrc_formats.base import PathLike
from cfrc_formats.container.section import LazyArray, Section
from cfrc_formats.pack import Pack, with_solution
from cfrc_formats.solution import LOOKED_UP, Outcome, kept_section
from cfrc_runtime.solve.answers import require_numbers, with_answer
from cfrc_runtime.solve.driver import Driver
from cfrc_runtime.solve.ranks import State


def save(
    driver: Driver, path: PathLike, instance: int, with_state: bool, keep: str | None = None
) -> None:
    _collect(driver, instance, with_state, keep, lambda pack: pack.save(path))


def in_memory(driver: Driver, instance: int) -> Pack:
    """With its strategy copied, and no state."""
    packs = []

    def copy(pack: Pack) -> None:
        lazy = pack.sections["strategy"]
        arrays = {name: LazyArray.of(part).whole().copy() for name, part in lazy.arrays.items()}
        kept = [pack.sections["kept"]] if "kept" in pack.sections else []
        packs.append(with_solution(pack, Section("strategy", arrays, lazy.meta), *kept))

    _collect(driver, instance, False, None, copy)
    return packs[0]


def _collect(
    driver: Driver, instance: int, with_state: bool, keep: str | None, use: Callable[[Pack], None]
) -> None:
    """The pack reads from the engine, and so lasts only for that call. Rank 0 alone gets it."""
    engine, problem = driver.engine, driver.problems[instance]
    method = driver.setup.method.of_instance(instance)
    streets = problem.default_streets if keep is None else problem.streets_kept(keep)
    require_numbers(driver)
    values, gap = engine.values()[instance].tolist(), engine.exploitabilities()[instance]
    outcome = Outcome(driver.iterations, values[0], float(gap), problem.own_values(values))
    sections = [problem.section()]

    def assemble(state: State) -> None:
        state = with_answer(state, method, method.iterate)
        strategy = {name: part for name, part in state.items() if name.startswith(LOOKED_UP)}
        rest = {name: part for name, part in state.items() if name not in strategy}
        sections.append(Section("strategy", strategy, outcome.record() | {"dtype": method.dtype}))
        if streets:
            sections.append(kept_section(streets, bool(problem.default_streets)))
        elif with_state:
            meta = method.record() | {
                "has_current": "current" in problem.state_parts(method),
                "schedules_zeros": engine.schedules_zeros,
            }
            sections.append(Section("state", rest, meta))
        use(with_solution(problem.pack, *sections))

    driver.setup.ranks.collect(problem.export(engine, instance, streets), assemble)
