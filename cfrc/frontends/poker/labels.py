"""The labels of an expanded spot, written as blocks of bytes rather than one string at a time."""

from collections.abc import Callable, Iterable
from typing import TypeVar

import numpy as np

from cfrc_formats.base import Array, Bytes, Strings, offsets
from cfrc_formats.poker.cards import COMBOS, DECK, card_name, combo_name
from cfrc_formats.poker.program import SpotProgram
from cfrc_formats.poker.streets import ENTER, action_name

Sum = TypeVar("Sum", int, str)

_ANY_CARD = "??"


def _text_block(names: Iterable[str]) -> Bytes:
    """[names, bytes] of names that are equally long."""
    return np.array([list(name.encode()) for name in names], np.uint8)


_CARD_NAMES = _text_block(map(card_name, range(DECK)))  # [52, 2]
_COMBO_NAMES = _text_block(map(combo_name, range(COMBOS)))  # [combos, 4]


def sum_along_lines(
    program: SpotProgram, measure: Callable[[str], Sum], empty: Sum
) -> list[list[Sum]]:
    """[streets][betting nodes] the sum over the line's words, each with a space before it.

    With `str` as the measure this is the line itself, with `??` for each card.
    """
    streets: list[list[Sum]] = []
    entering = [empty]
    for betting in program.betting:
        sums: list[Sum] = []
        roots = iter(entering)
        for parent, action in zip(betting.parent.tolist(), betting.action.tolist(), strict=True):
            word = f" {action_name(action, betting.cents)}"
            sums.append(next(roots) if action == ENTER else sums[parent] + measure(word))
        entering = [sums[node] + measure(f" {_ANY_CARD}") for node in betting.exits]
        streets.append(sums)
    return streets


def infoset_block(combos: Array, line: str, dealt: Array) -> Bytes:
    """[infosets, bytes] from [infosets] combos, a line, and the [infosets, cards] it deals."""
    pattern = np.frombuffer(line.encode(), np.uint8)
    block = pattern[None].repeat(len(combos), axis=0)
    cards = _CARD_NAMES[dealt].reshape(len(combos), 2 * dealt.shape[1])
    block[:, pattern == ord(_ANY_CARD[0])] = cards
    return np.hstack([_COMBO_NAMES[combos], block])


def name_actions(moves: Array, oop: Array, ip: Array, cents: int) -> Strings:
    """The 52 cards, then the betting actions, then the deals of each player's [deals] combos."""
    space = np.full((len(oop), 1), ord(" "), np.uint8)
    deals = np.hstack([_COMBO_NAMES[oop], space, _COMBO_NAMES[ip]])
    betting = [_text_block([action_name(move, cents)]) for move in moves.tolist()]
    return join_blocks([_CARD_NAMES, *betting, deals])


def join_blocks(blocks: list[Bytes]) -> Strings:
    """The rows of all the [labels, bytes] blocks, in order."""
    counts, widths = np.array([block.shape for block in blocks]).T
    text = np.concatenate([block.ravel() for block in blocks])
    return Strings(text, offsets(np.repeat(widths, counts)))
