"""Liar's Dice and its situation as sections of a pack, with the checks that a load runs."""

from collections.abc import Mapping

import numpy as np

from cfrc_formats.base import Float64, NotFoundError, Record
from cfrc_formats.container.section import Section
from cfrc_formats.dice.game import DiceGame
from cfrc_formats.dice.keys import DiceKeys, Line
from cfrc_formats.summary import DiceSummary


class DiceSituation(Record):
    """What can change between two solves of one game."""

    weights: tuple[Float64, Float64]  # [hands] of each player, not normalised
    locks: Mapping[Line, Float64]  # [hands, actions] probabilities, or zeros for a free hand

    def to_section(self, keys: DiceKeys) -> Section:
        arrays = {f"weights.{player}": weights for player, weights in enumerate(self.weights)}
        arrays |= {f"lock.{number}": lock for number, lock in enumerate(self.locks.values())}
        lines = [" ".join(keys.names[bid] for bid in line) for line in self.locks]
        return Section("situation", arrays, {"lines": lines}, required=True)

    @classmethod
    def from_section(cls, section: Section, keys: DiceKeys) -> "DiceSituation":
        hands, locks = len(keys.hands), {}
        first, second = (section.numbers(f"weights.{p}", hands, within=(0, 1e308)) for p in (0, 1))
        section.require(first.any() and second.any(), "a player has no hand with any weight")
        for number, text in enumerate(section.value("lines", tuple[str, ...])):
            try:
                line = keys.line(text)
            except NotFoundError as error:
                section.fail(str(error))
            section.require(line not in locks, f"the line {text!r} has two locks")
            name, actions = f"lock.{number}", len(keys.legal(line))
            locks[line] = section.numbers(name, hands, actions, within=(0, 1))
            totals = locks[line].sum(axis=1)
            section.require(np.allclose(totals[totals > 0], 1), f"{name} does not sum to 1")
        return cls((first, second), locks)


def dice_sections(game: DiceGame) -> list[Section]:
    rules = Section("dice", {"hands": game.hands, "truths": game.truths}, required=True)
    return [rules, DiceSituation((game.rolls, game.rolls), {}).to_section(DiceKeys(game))]


def read_game(section: Section, summary: DiceSummary) -> DiceGame:
    """The counts fix the game, so each array has just one right content."""
    game = DiceGame(summary)
    for name, expected in {"hands": game.hands, "truths": game.truths}.items():
        stored = section.array(name, np.int16, *expected.shape)
        section.require(np.array_equal(stored, expected), f"{name} does not follow the rules")
    return game
