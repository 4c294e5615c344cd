"""Write what a driver has found as a solved pack."""

from cfrc_formats.base import PathLike
from cfrc_formats.container.section import Section
from cfrc_formats.pack import with_solution
from cfrc_formats.solution import Outcome
from cfrc_runtime.solve.driver import Driver
from cfrc_runtime.solve.ranks import State


def save(driver: Driver, path: PathLike, instance: int, with_state: bool) -> None:
    engine, method, problem = driver.engine, driver.setup.method, driver.problems[instance]
    value, gap = engine.values()[instance, 0], engine.exploitabilities()[instance]
    outcome = Outcome(driver.iterations, float(value), float(gap))
    sections = [problem.section()]

    def write(state: State) -> None:
        average = {name: part for name, part in state.items() if name.startswith("average")}
        rest = {name: part for name, part in state.items() if name not in average}
        sections.append(Section("strategy", average, vars(outcome) | {"dtype": method.dtype}))
        if with_state:
            meta = method.record() | {
                "has_current": "current" in problem.state_parts(method),
                "schedules_zeros": engine.schedules_zeros,
            }
            sections.append(Section("state", rest, meta))
        with_solution(problem.pack, *sections).save(path)

    driver.setup.ranks.collect(engine.export_state(instance), write)
