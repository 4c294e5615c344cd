"""Solve a spot again below a line, which may hold bets that the tree lacks."""

from dataclasses import replace
from typing import cast

from cfrc_formats.base import ArgumentError, NotFoundError
from cfrc_formats.pack import Pack
from cfrc_formats.poker.lines import walk
from cfrc_formats.poker.program import PLAYERS, Situation
from cfrc_formats.poker.sections import spot_sections, summarise
from cfrc_formats.public.program import DEAL, FOLDED
from cfrc_formats.solution import Outcome
from cfrc_runtime.poker.policy import HoldemPolicy
from cfrc_runtime.search.effort import Effort
from cfrc_runtime.search.poker.betting import Added
from cfrc_runtime.search.poker.position import Plan
from cfrc_runtime.search.poker.solving import Solved
from cfrc_runtime.search.poker.stitching import Stitching, solved_as
from cfrc_runtime.search.poker.subgame import Subgame
from cfrc_runtime.search.resolution import Resolution
from cfrc_runtime.solve.policy import check_infoset


class SpotResolution(Resolution):
    def __init__(
        self, solved: Solved, effort: Effort, blueprint: "HoldemPolicy | SpotResolution"
    ) -> None:
        self.plan, self._solved, self._options = solved.plan, solved, effort.options
        self.whole = solved.subgame.has_same_tree and (
            blueprint.kept is None if isinstance(blueprint, HoldemPolicy) else blueprint.whole
        )
        self._first: HoldemPolicy = getattr(blueprint, "_first", cast(HoldemPolicy, blueprint))
        self._blueprint = blueprint if self.whole else None
        unit = solved.subgame.program.stakes.worth
        super().__init__(" ".join(solved.plan.words), solved.runs, effort, unit)

    def __getitem__(self, infoset: tuple[int, str]) -> dict[str, float]:
        player, key = check_infoset(infoset, 2)
        hand, *words = key.split() or [""]
        if player not in self.players:
            raise NotFoundError(f"player {player!r} was not solved again")
        return self.plan.play.strategy(player, " ".join([hand, *self.below(" ".join(words))]))

    def below(self, line: str) -> list[str]:
        """What follows its own line."""
        position, words = Plan.of(self._first).start, line.split()
        while words and len(position.words) < len(self.plan.words):
            position = position.after_next(words, _median)
        if position.words != self.plan.words:
            raise NotFoundError(
                f"{line!r} does not start with {self.line!r}, which was solved again"
            )
        return words

    def _pack(self) -> Pack:
        blueprint, play = self._blueprint, self.plan.play
        if isinstance(blueprint, SpotResolution):
            blueprint = cast(HoldemPolicy, blueprint.policy()._game)
        if blueprint:
            stitching = Stitching(blueprint)
            for player in self.players:
                stitching.put(walk(blueprint.program, self.line)[-1], play, player)
            done = Outcome.from_section(blueprint.pack.sections["strategy"]).iterations
            return stitching.pack(done, self._options)
        oop, ip = play.program.betting[0].paid[0].tolist()  # a bet that is faced counts as a blind
        program = replace(play.program, stakes=replace(play.program.stakes, blinds=(oop, ip)))
        sections = spot_sections(program, Situation(self._solved.ranges(), play.situation.locks))
        pack = Pack(summarise(program, f"After {self.line}".strip()), sections)
        averages = {name: part for name, part in play.stored.parts.items() if "average" in name}
        return solved_as(pack, averages, self.iterations, self._options)


def _median() -> float:
    """In place of a draw, so that a bet is read as its likelier size."""
    return 0.5


def resolve_line(
    blueprint: HoldemPolicy | SpotResolution,
    line: str,
    heroes: tuple[int, ...] | None,
    added: Added,
    effort: Effort,
) -> SpotResolution:
    """A bet that the tree lacks on the way there is solved first, and the rest nests in that."""
    if isinstance(blueprint, SpotResolution):
        position, words = blueprint.plan.start, blueprint.below(line)
        if set(heroes := heroes or blueprint.players) - set(blueprint.players):
            raise ArgumentError("a nested re-solve is for a player whom the one before was for")
    else:
        position, words = Plan.of(blueprint).start, line.split()
    while words and not position.stray:
        position = position.after_next(words, _median)
    real = position.real
    if real.kind >= FOLDED and (real.kind != DEAL or max(real.totals) == real.stack):
        raise NotFoundError(f"nobody acts {position.where}, so there is nothing to solve")
    stray = position.stray
    heroes = heroes or (1 - stray.before.kind if stray else int(real.kind == 1),)
    if stray and stray.before.kind in heroes:
        raise ArgumentError(
            f"the tree lacks {PLAYERS[stray.before.kind]}'s {position.words[-1]}, so only the "
            "other player can be solved again after it; to add a size, use --bet or --raise"
        )
    if added.any and position.place.program.stakes.limit:
        raise ArgumentError("a limit game has no other sizes")
    subgame = Subgame(position, Added() if words else added._replace(players=heroes))
    first = replace(effort, seconds=effort.seconds / 2) if words and effort.seconds else effort
    if (solved := Solved(subgame, heroes, first)).is_empty:
        raise NotFoundError(f"the board leaves no pair of hands {position.where}")
    resolution = SpotResolution(solved, effort, blueprint)
    if not words:
        return resolution
    nested = resolve_line(resolution, " ".join([*position.words, *words]), heroes, added, effort)
    if nested.error is not None and resolution.error is not None:
        nested.error += resolution.error
    return nested
