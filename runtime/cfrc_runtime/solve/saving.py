"""Write what a driver has found as a solved pack."""

from cfrc_formats.base import PathLike
from cfrc_formats.container.section import Section
from cfrc_formats.pack import with_solution
from cfrc_formats.solution import LOOKED_UP, Outcome, kept_section
from cfrc_runtime.solve.driver import Driver
from cfrc_runtime.solve.ranks import State


def save(
    driver: Driver, path: PathLike, instance: int, with_state: bool, keep: str | None = None
) -> None:
    engine, method, problem = driver.engine, driver.setup.method, driver.problems[instance]
    streets = None if keep is None else problem.streets_kept(keep)
    value, gap = engine.values()[instance, 0], engine.exploitabilities()[instance]
    outcome = Outcome(driver.iterations, float(value), float(gap))
    sections = [problem.section()]

    def write(state: State) -> None:
        strategy = {name: part for name, part in state.items() if name.startswith(LOOKED_UP)}
        rest = {name: part for name, part in state.items() if name not in strategy}
        sections.append(Section("strategy", strategy, vars(outcome) | {"dtype": method.dtype}))
        if streets:
            sections.append(kept_section(streets))
        elif with_state:
            meta = method.record() | {
                "has_current": "current" in problem.state_parts(method),
                "schedules_zeros": engine.schedules_zeros,
            }
            sections.append(Section("state", rest, meta))
        with_solution(problem.pack, *sections).save(path)

    driver.setup.ranks.collect(problem.export(engine, instance, streets), write)
