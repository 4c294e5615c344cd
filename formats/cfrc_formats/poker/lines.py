"""Follow a line such as `x b45 c 2h b38` through a program's public tree."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate

from cfrc_formats.base import Bool, Int16, NotFoundError, Record
from cfrc_formats.poker.cards import DECK, blocked_by, card_name, parse_cards
from cfrc_formats.poker.program import SpotProgram
from cfrc_formats.poker.streets import action_name
from cfrc_formats.public.program import DEAL


class Place(Record):
    """A public node. Under suit isomorphism the stored board may have other suits than `cards`."""

    program: SpotProgram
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

    @property
    def actor(self) -> int:
        return int(self.program.betting[self.street].kind[self.node])

    @property
    def actions(self) -> list[str]:
        return self.program.betting[self.street].action_names(self.node)

    @property
    def paid(self) -> list[int]:
        """[players] chips since the spot's root."""
        return list(map(int, self.program.betting[self.street].paid[self.node]))

    def live(self, player: int) -> Bool:
        """[hands] whether the board leaves the hand possible."""
        return ~blocked_by(self.cards)[self.program.hands[player]]

    def stored_entry(self, street: int) -> str:
        """The line as far as the card that starts a later street, in the stored board's suits."""
        cards = self.cards[len(self.program.board) :][:street]
        board, _ = self.program.stored_board(self.program.board + cards)
        stored = self.program.boards[street].cards[board, len(self.program.board) :].tolist()
        names = dict(zip(map(card_name, cards), map(card_name, stored), strict=True))
        words = self.words[: self.words.index(card_name(cards[-1])) + 1]
        return " ".join(names.get(word, word) for word in words)

    def action_number(self, word: object) -> int:
        actions = self.actions
        if (name := str(word).lower()) not in actions:
            legal = f"the legal actions are {', '.join(actions)}" if actions else "the hand is over"
            raise NotFoundError(f"{word!r} is not an action {self.where}: {legal}")
        return actions.index(name)

    def after(self, word: str) -> "Place":
        betting = self.program.betting[self.street]
        if self.actor != DEAL:
            node = betting.children[self.node][self.action_number(word)]
            return replace(self, words=(*self.words, word.lower()), node=node)
        try:
            (card,) = parse_cards(word)
        except ValueError:
            raise NotFoundError(f"a card comes {self.where}, and {word!r} is not one") from None
        if card in self.cards:
            raise NotFoundError(f"{card_name(card)} is already on the board {self.where}")
        words, cards, street = (*self.words, card_name(card)), (*self.cards, card), self.street + 1
        node = int(self.program.betting[street].roots[betting.exits.searchsorted(self.node)])
        return Place(self.program, words, cards, street, node, *self.program.stored_board(cards))


def follow_line(program: SpotProgram, line: str) -> list[Place]:
    """The root, and the place after each word. The last one must be a decision."""
    places = list(accumulate(line.split(), Place.after, initial=_root(program)))
    if places[-1].actor == DEAL:
        raise NotFoundError(f"a card comes {places[-1].where}: name it, as in '2h'")
    if places[-1].actor > 1:
        raise NotFoundError(f"the hand is over {places[-1].where}, and nobody acts")
    return places


def find_place(program: SpotProgram, line: str) -> Place:
    return follow_line(program, line)[-1]


def line_to(program: SpotProgram, street: int, board: int, node: int) -> str:
    """A line that leads to a node of a stored board."""
    cards, words = program.boards[street].cards[board].tolist(), []
    while street or node:
        betting = program.betting[street]
        if betting.parent[node] >= 0:
            words.append(action_name(int(betting.action[node])))
            node = int(betting.parent[node])
        else:
            words.append(card_name(cards.pop()))
            street -= 1
            node = int(program.betting[street].exits[betting.roots.searchsorted(node)])
    return " ".join(reversed(words))


def decisions(program: SpotProgram, player: int) -> Iterator[Place]:
    """Each place at which the player acts, depth first."""
    pending = [_root(program)]
    while pending:
        place = pending.pop()
        words = place.actions
        if place.actor == player:
            yield place
        elif place.actor == DEAL and place.paid[0] < program.stack:  # nobody acts once all in
            words = [card_name(card) for card in range(DECK) if card not in place.cards]
        pending += map(place.after, reversed(words))


def _root(program: SpotProgram) -> Place:
    return Place(program, (), program.board, 0, 0, 0, program.symmetries[0])
