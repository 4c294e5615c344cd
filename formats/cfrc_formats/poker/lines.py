"""Follow a line such as `x b45 c 2h b38` through a program's public tree."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate

from cfrc_formats.base import Bool, Int16, NotFoundError, Record
from cfrc_formats.poker.cards import blocked_by, card_name, parse_cards
from cfrc_formats.poker.program import SpotProgram
from cfrc_formats.poker.streets import spelled
from cfrc_formats.public.program import DEAL

ANY_CARD = "*"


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
        """[players] steps since the spot's root."""
        return list(map(int, self.program.betting[self.street].paid[self.node]))

    @property
    def pot(self) -> float:
        """An amount, with the bets of this street."""
        return self.program.stakes.amount(self.program.stakes.pot + sum(self.paid))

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
        if (name := spelled(word)) not in actions:
            legal = f"the legal actions are {', '.join(actions)}" if actions else "the hand is over"
            raise NotFoundError(f"{word!r} is not an action {self.where}: {legal}")
        return actions.index(name)

    def after(self, word: str) -> "Place":
        betting = self.program.betting[self.street]
        if self.actor != DEAL:
            node = betting.children[self.node][self.action_number(word)]
            return replace(self, words=(*self.words, spelled(word)), node=node)
        if word == ANY_CARD:
            raise NotFoundError(f"a card comes {self.where}, and here it must be named, as in '2h'")
        try:
            (card,) = parse_cards(word)
        except ValueError:
            raise NotFoundError(f"a card comes {self.where}, and {word!r} is not one") from None
        if card in self.cards:
            raise NotFoundError(f"{card_name(card)} is already on the board {self.where}")
        if card < self.program.stripped:
            raise NotFoundError(f"the short deck has no {card_name(card)}")
        words, cards, street = (*self.words, card_name(card)), (*self.cards, card), self.street + 1
        node = int(self.program.betting[street].roots[betting.exits.searchsorted(self.node)])
        return Place(self.program, words, cards, street, node, *self.program.stored_board(cards))


def walk(program: SpotProgram, line: str) -> list[Place]:
    """The root, and the place after each word."""
    return list(accumulate(line.split(), Place.after, initial=_root(program)))


def follow_line(program: SpotProgram, line: str) -> list[Place]:
    """The same, where the last must be a decision."""
    places = walk(program, line)
    _require_decision(places[-1])
    return places


def find_place(program: SpotProgram, line: str) -> Place:
    return follow_line(program, line)[-1]


def every_place(program: SpotProgram, line: str) -> list[Place]:
    """Where a line leads, if each `*` in it is any card that it does not name."""
    places, words = [_root(program)], line.split()
    named = {word.lower() for word in words}
    for word in words:
        if word == ANY_CARD and places[0].actor == DEAL:
            dealt = ((at, card_name(card)) for at in places for card in program.unseen(at.cards))
            places = [at.after(card) for at, card in dealt if card.lower() not in named]
        else:
            places = [at.after(word) for at in places]
    return places


def every_decision(program: SpotProgram, line: str) -> list[Place]:
    _require_decision((places := every_place(program, line))[0])
    return places


def _require_decision(place: Place) -> None:
    if place.actor == DEAL:
        raise NotFoundError(f"a card comes {place.where}: name it, as in '2h'")
    if place.actor > 1:
        raise NotFoundError(f"the hand is over {place.where}, and nobody acts")


def line_to(program: SpotProgram, street: int, board: int, node: int) -> str:
    """A line that leads to a node of a stored board."""
    cards, words = program.boards[street].cards[board].tolist(), []
    while street or node:
        betting = program.betting[street]
        if betting.parent[node] >= 0:
            words.append(betting.name(node))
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
        elif place.actor == DEAL and place.paid[0] < program.stakes.stack:  # or none acts again
            words = list(map(card_name, program.unseen(place.cards)))
        pending += map(place.after, reversed(words))


def _root(program: SpotProgram) -> Place:
    return Place(program, (), program.board, 0, 0, 0, program.symmetries[0])


def listing(program: SpotProgram) -> Iterator[str]:
    """Each decision as `line|actions`, depth first, with the cards left out."""
    pending = [(0, 0, "")]
    while pending:
        street, node, line = pending.pop()
        betting = program.betting[street]
        if betting.kind[node] == DEAL:
            root = program.betting[street + 1].roots[betting.exits.searchsorted(node)]
            pending.append((street + 1, int(root), line))
        elif below := betting.children[node]:
            yield f"{line.strip()}|{' '.join(betting.action_names(node))}"
            pending += ((street, child, f"{line} {betting.name(child)}") for child in below[::-1])
