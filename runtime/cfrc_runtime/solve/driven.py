"""What `Solver` and `Batch` have in common."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from cfrc_formats.base import ArgumentError, Float64
from cfrc_runtime.rules.rule import ITERATES, Parameter
from cfrc_runtime.solve.answers import gap_terms, require_numbers, total_gap, with_answer
from cfrc_runtime.solve.choose import check_method
from cfrc_runtime.solve.driver import Driver
from cfrc_runtime.solve.numbers import check_player
from cfrc_runtime.solve.options import Options, check_choice, check_count, given_params, with_params


class Driven:
    """Calls from several threads wait their turn."""

    def __init__(self, driver: Driver) -> None:
        self._driver, method = driver, driver.setup.method
        self.players = driver.problem.pack.summary.players
        self.iterate = method.iterate  # average or last: which is the answer
        self.storage = method.storage  # 16, or 32 for a state in the dtype
        self.engine = driver.setup.engine  # fused or dataflow
        self.device = driver.engine.device.name.partition(":")[0]  # cpu or cuda

    def __repr__(self) -> str:
        title, done = self._driver.problem.pack.summary.title, self.iterations
        how = f"{self.rule}, {self.engine} on {self.device}"
        return f"<{type(self).__name__} of {title!r}: {how}, {done:,} iterations>"

    @property
    def rule(self) -> str:
        """Its name; after a race, the winner's."""
        return self._driver.setup.method.rule.name

    @property
    def params(self) -> dict[str, Parameter]:
        """A copy of the rule's."""
        return dict(self._driver.setup.method.rule.params)

    @property
    def iterations(self) -> int:
        return self._driver.iterations

    @property
    def schedule(self) -> str:
        """How the engine runs on its device, in words for people."""
        return self._driver.engine.schedule

    @property
    def memory_bytes(self) -> int:
        """What the engine has allocated on its device; with ranks, this one's."""
        return self._driver.engine.allocated

    def step(self, iterations: int = 1) -> None:
        with self._driver.turn() as driver:
            driver.mark()
            driver.advance(check_count("iterations", iterations))
            require_numbers(driver)

    def reset(self) -> None:
        """Forget all iterations, and any start. Changed payoffs, ranges, locks and params stay."""
        with self._driver.turn() as driver:
            driver.reset()

    def set_params(self, params: Mapping[str, Parameter]) -> None:
        """Go on with these values for some of the rule's parameters. Nothing is compiled."""
        with self._driver.turn() as driver:
            old = driver.setup.method
            new = replace(old, rule=with_params(old.rule, given_params(Options(params=params))))
            check_method(driver.problem, new, driver.setup.instances)
            driver.set_method(new)

    def _strategies(self, player: int, iterate: str | None) -> Float64:
        """[instances, the player's slots]"""
        check_choice("iterate", iterate, ITERATES)
        driver, player = self._driver, check_player(player, self.players)
        states = map(driver.engine.export_state, range(driver.setup.instances))
        answers = (with_answer(s, driver.setup.method, iterate or self.iterate) for s in states)
        return np.stack([driver.problem.flat_strategy(answer, player) for answer in answers])

    def _gaps(self, player: int | None) -> Float64:
        """[instances]"""
        if not self._driver.setup.method.gap:
            raise ArgumentError("only mmd, a perturbation and cce=True give a solve a gap")
        terms = gap_terms(self._driver)
        return total_gap(terms) if player is None else terms[:, check_player(player, self.players)]
