"""Follow a line such as `x b45 c 2h b38` through a program's public tree."""

from dataclasses import dataclass, replace

import numpy as np

from cfrc_formats.arrays import Int16
from cfrc_formats.errors import GameError, NotFoundError
from cfrc_formats.poker.cards import card_name, parse_cards, swap_cards, swap_combos
from cfrc_formats.poker.program import SpotProgram
from cfrc_formats.public.tree import DEAL


@dataclass(frozen=True, eq=False)
class Place:
    """A public node. Under suit isomorphism the stored board may have other suits than `cards`."""

    words: tuple[str, ...]  # the line that leads here
    cards: tuple[int, ...]  # the board in its real suits
    street: int
    node: int  # in the street's betting
    board: int  # the stored board
    suits: Int16  # [4] real suit -> stored suit

    @property
    def line(self) -> str:
        return " ".join(self.words)

    @property
    def where(self) -> str:
        return f"after {self.line!r}" if self.words else "at the root"

    def actor(self, program: SpotProgram) -> int:
        return int(program.betting[self.street].kind[self.node])

    def actions(self, program: SpotProgram) -> list[str]:
        return program.betting[self.street].action_names(self.node)

    def stored_hands(self, program: SpotProgram, player: int) -> Int16:
        """[hands] -> the hand that stands for each on the stored board."""
        return program.hand_of(player)[swap_combos(self.suits)[program.hands[player]]]


def follow_line(program: SpotProgram, line: str) -> list[Place]:
    """The root, and the place after each word. The last one must be a decision."""
    places = [Place((), program.board, 0, 0, 0, np.arange(4, dtype=np.int16))]
    for word in line.split():
        place = places[-1]
        step = _deal if place.actor(program) == DEAL else _act
        places.append(step(program, place, word))
    if places[-1].actor(program) == DEAL:
        raise NotFoundError(f"a card comes {places[-1].where}: name it, as in '2h'")
    if places[-1].actor(program) > 1:
        raise NotFoundError(f"the hand is over {places[-1].where}, and nobody acts")
    return places


def find_place(program: SpotProgram, line: str) -> Place:
    return follow_line(program, line)[-1]


def _act(program: SpotProgram, place: Place, word: str) -> Place:
    actions = place.actions(program)
    if word.lower() not in actions:
        legal = f"the legal actions are {', '.join(actions)}" if actions else "the hand is over"
        raise NotFoundError(f"{word!r} is not an action {place.where}: {legal}")
    node = program.betting[place.street].children[place.node][actions.index(word.lower())]
    return replace(place, words=(*place.words, word.lower()), node=node)


def _deal(program: SpotProgram, place: Place, word: str) -> Place:
    try:
        (card,) = parse_cards(word)
    except (GameError, ValueError):
        raise NotFoundError(f"a card comes {place.where}, and {word!r} is not one") from None
    if card in place.cards:
        raise NotFoundError(f"{card_name(card)} is already on the board {place.where}")
    boards = program.boards[place.street]
    stored = swap_cards(np.array(card), place.suits)
    entry = np.searchsorted(program.betting[place.street].exits, place.node)
    return Place(
        words=(*place.words, card_name(card)),
        cards=(*place.cards, card),
        street=place.street + 1,
        node=int(program.betting[place.street + 1].roots[entry]),
        board=int(boards.child[place.board, stored]),
        suits=program.symmetries[boards.swap[place.board, stored]][place.suits],
    )
