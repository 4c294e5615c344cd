"""Solve a subgame again for some heroes, which gives the plan that replaces the old one there."""

from dataclasses import replace

from cfrc_formats.base import ArgumentError, Float64, PackError
from cfrc_formats.container.section import LazyArray
from cfrc_formats.poker.program import Situation, SpotProgram
from cfrc_runtime.poker.changes import node_locks
from cfrc_runtime.poker.policy import SpotPlay
from cfrc_runtime.poker.tables import copied
from cfrc_runtime.public.engine import PublicEngine
from cfrc_runtime.public.meetings import Meetings
from cfrc_runtime.search.effort import Bounds, Effort, Run
from cfrc_runtime.search.poker.position import Plan
from cfrc_runtime.search.poker.promises import best_values
from cfrc_runtime.search.poker.subgame import Subgame
from cfrc_runtime.search.public import Solving, Task

Weights = tuple[Float64, Float64]  # [player][hands]

_LEAST_MEETING = 1e-10  # of the pairs of hands; an engine refuses not much less
_TREMBLE = 1e-5


class Solved:
    is_empty = False  # whether the board leaves no pair of hands, so that there is no new play

    def __init__(self, subgame: Subgame, heroes: tuple[int, ...], effort: Effort) -> None:
        self.subgame, self.heroes, self._effort = subgame, heroes, effort
        position, program = subgame.position, subgame.program
        if program.stakes.is_general and not effort.unsafe:
            raise ArgumentError(
                "safe re-solving needs payoffs with a constant sum, which a rake or prizes do not "
                "have: use --unsafe (unsafe=True)"
            )
        if not (effort.unsafe or position.plan.play.has_best):
            raise PackError(
                "the pack has neither all streets nor the values that safe re-solving needs: "
                "solve it again, or use --unsafe (unsafe=True)"
            )
        arriving = position.weights()
        self.weights, self._dealt = subgame.own(arriving), subgame.own(position.plan.dealt)
        self._task = Task(
            program.public,
            node_locks(program, subgame.locks),
            self.weights,
            self._dealt,
            self._promised(arriving),
            subgame.chance,
        )
        self.runs: dict[int, Run] = {}
        self.parts: dict[str, LazyArray] = {}
        self._gadget: Solving | None = None
        safe = [hero for hero in heroes if not effort.unsafe and meet(program, self._against(hero))]
        if len(safe) < len(heroes):
            self._solve_unsafely([hero for hero in heroes if hero not in safe])
        for turn, hero in enumerate(safe, 1):
            share = effort.seconds and effort.seconds * turn / len(safe)
            task = replace(self._task, weights=self._against(hero))
            self._gadget = solving = Solving(task, hero, replace(effort, seconds=share))
            self.runs[hero] = solving.run()
            self._take(solving.engine, [hero])
        self.runs = dict(sorted(self.runs.items()))
        play = SpotPlay(program, Situation(self.weights, subgame.locks), self.parts)
        blind = 1 if subgame.entry.street else position.plan.blind
        self.plan = Plan(play, position.words, self._dealt, self.weights, subgame.chance, blind)

    def ranges(self) -> Weights:
        """Those that the new play is made for: a lone hero's opponent has the hands that enter."""
        weights = list(self.weights)
        if self._gadget and len(self.heroes) == 1:
            weights[1 - self.heroes[0]] = self._gadget.entering()
        return meeting(self.subgame.program, (weights[0], weights[1]), self._dealt) or self._dealt

    def _against(self, hero: int) -> Weights:
        return (self._dealt[0], self.weights[1]) if hero else (self.weights[0], self._dealt[1])

    def _promised(self, arriving: Weights) -> tuple[Float64 | None, Float64 | None]:
        """After a translation, the tree's values grow with the pot."""
        subgame, position = self.subgame, self.subgame.position
        plan, entry, stray = position.plan, subgame.entry, position.stray
        if entry.program.stakes.is_general or not plan.play.has_best:
            return None, None
        real = stray.before if stray else position.real
        in_tree = real.at(entry.program, entry.street, entry.node)
        growth = (real.turn.pot or 1) / (in_tree.turn.pot or 1)  # a game may have no blinds
        promised: list[Float64 | None] = [None, None]
        for hero in self.heroes:
            values = best_values(plan, entry, 1 - hero, arriving[hero])
            promised[1 - hero] = values[subgame.live[1 - hero]] * growth
        return promised[0], promised[1]

    def _solve_unsafely(self, heroes: list[int]) -> None:
        program = self.subgame.program
        nothing = Run(Bounds(0, 0, None, 0, 0), 0, "target")
        self.runs |= dict.fromkeys(heroes, nothing)
        if (weights := meeting(program, self.weights, self._dealt)) is None:
            self.is_empty = True
            return
        solving = Solving(replace(self._task, weights=weights), None, self._effort)
        run = solving.run()
        for hero in heroes:
            # Two heroes share one gap. One who never comes can lose nothing here.
            bounds = solving.bounds(hero, run.bounds.gap / len(heroes))
            if not meet(program, self._against(hero)):
                bounds = replace(nothing.bounds, gap=bounds.gap)
            self.runs[hero] = replace(run, bounds=bounds)
        self._take(solving.engine, heroes)

    def _take(self, engine: PublicEngine, heroes: list[int]) -> None:
        """The heroes' strategies, and what can be got against them; and any opponent's as well."""
        for name, part in engine.export_state(0).items():
            if name.startswith("average") and (int(name[-1]) in heroes or name not in self.parts):
                self.parts[name] = part
        if (streets := len(self.subgame.program.betting)) > 1:
            for hero in heroes:
                self.parts |= copied(engine.best_values(0, 1 - hero, streets))


def meet(program: SpotProgram, weights: Weights) -> bool:
    oop, ip = (each / (each.sum() or 1) for each in weights)
    return bool(
        oop.any() and ip.any() and oop @ Meetings.of(program.public, 1) @ ip > _LEAST_MEETING
    )


def meeting(program: SpotProgram, weights: Weights, dealt: Weights) -> Weights | None:
    """Where play never comes, all hands come by a rare slip. None if even those cannot meet."""
    for slip in (0, _TREMBLE):
        oop, ip = (
            own + slip * (own.max(initial=0) or 1) * whole
            for own, whole in zip(weights, dealt, strict=True)
        )
        if meet(program, (oop, ip)):
            return oop, ip
    return None
