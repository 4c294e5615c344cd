"""Follow a line such as `x b45 c 2h b38` through a program's public tree."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

from cfrc_formats.base import Bool, GameError, Int16, NotFoundError, Record
from cfrc_formats.poker.cards import blocked_by, card_name, deal_name, parse_cards
from cfrc_formats.poker.program import SpotProgram
from cfrc_formats.poker.streets import spelled
from cfrc_formats.public.program import DEAL, FOLDED

ANY_CARD = "*"
_RAISE = "r"  # in a limit game, the one bet that there is
_SOME_CARDS = "2h7s9dJcKh"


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
        """[players] steps since the spot's root, with any blind."""
        return list(map(int, self.program.betting[self.street].paid[self.node]))

    @property
    def pot(self) -> float:
        """An amount, with the bets of this street."""
        return self.program.stakes.amount(self.program.stakes.pot + sum(self.paid))

    def live(self, player: int) -> Bool:
        """[hands] whether the board leaves the hand possible."""
        return ~blocked_by(self.cards, self.program.hands[player])

    @property
    def coming(self) -> int:
        """How many cards are dealt here."""
        return self.program.deals[self.street] if self.actor == DEAL else 0

    def deals(self) -> list[str]:
        """Each that may come here, as a word."""
        return list(map(deal_name, combinations(self.program.unseen(self.cards), self.coming)))

    def stored_entry(self, street: int) -> str:
        """The line as far as the deal that starts a later street, in the stored board's suits."""
        board, node = self.board, self.node
        for at in range(self.street, street - 1, -1):
            roots = self.program.betting[at].roots
            node = int(roots[tree := roots.searchsorted(node, side="right") - 1])
            if at > street:
                board = int(self.program.boards[at].parent[board])
                node = int(self.program.betting[at - 1].exits[tree])
        return line_to(self.program, street, board, node)

    def action_number(self, word: object) -> int:
        actions, name = self.actions, spelled(word)
        if name == _RAISE and self.program.stakes.limit:
            name = next((action for action in actions if action.startswith("b")), name)
        if name not in actions:
            legal = f"the legal actions are {', '.join(actions)}" if actions else "the hand is over"
            raise NotFoundError(f"{word!r} is not an action {self.where}: {legal}")
        return actions.index(name)

    def after(self, word: str) -> "Place":
        """An action, or all the cards of a deal. A deal of no cards takes no word."""
        if self.actor == DEAL:
            cards = self._read_deal(word)
            return self._dealt((*self.words, deal_name(cards)), cards)
        betting = self.program.betting[self.street]
        node = betting.children[self.node][self.action_number(word)]
        place = replace(self, words=(*self.words, betting.name(node)), node=node)
        return place._dealt(place.words, []) if place.actor == DEAL and not place.coming else place

    def _dealt(self, words: tuple[str, ...], dealt: list[int]) -> "Place":
        program, cards, street = self.program, (*self.cards, *dealt), self.street + 1
        tree = program.betting[self.street].exits.searchsorted(self.node)
        node = int(program.betting[street].roots[tree])
        return Place(program, words, cards, street, node, *program.stored_board(cards))

    def _read_deal(self, word: str) -> list[int]:
        comes, example = _what_comes(self)
        them, one = ("it", "one") if self.coming == 1 else ("they", f"{self.coming} different ones")
        if word == ANY_CARD:
            raise NotFoundError(f"{comes}, and here {them} must be named, {example}")
        if len(cards := _cards_in(word)) != self.coming:
            raise NotFoundError(f"{comes}, and {word!r} is not {one}")
        for card in cards:
            if card in self.cards:
                raise NotFoundError(f"{card_name(card)} is already on the board {self.where}")
            if card not in self.program.deck:
                raise NotFoundError(f"the short deck has no {card_name(card)}")
        return parse_cards(deal_name(cards))


def _what_comes(place: Place) -> tuple[str, str]:
    """In words, with an example."""
    comes = "a card comes" if place.coming == 1 else f"{place.coming} cards come"
    return f"{comes} {place.where}", f"as in {_SOME_CARDS[: 2 * place.coming]!r}"


def _cards_in(word: str) -> list[int]:
    with suppress(GameError):
        return parse_cards(word)
    return []


def next_word(place: Place, words: list[str]) -> str:
    """It is taken off the list. The cards of one deal may be written apart."""
    word = words.pop(0)
    while words and 0 < len(_cards_in(word)) < place.coming and _cards_in(words[0]):
        word += words.pop(0)
    return word


def walk(program: SpotProgram, line: str) -> list[Place]:
    """The root, and the place after each action or deal."""
    places, words = [_root(program)], line.split()
    while words:
        places.append(places[-1].after(next_word(places[-1], words)))
    return places


def follow_line(program: SpotProgram, line: str) -> list[Place]:
    """The same, where the last must be a decision."""
    places = walk(program, line)
    _require_decision(places[-1])
    return places


def find_place(program: SpotProgram, line: str) -> Place:
    return follow_line(program, line)[-1]


def every_place(program: SpotProgram, line: str) -> list[Place]:
    """Where a line leads, if each `*` in it is any deal of cards that it does not name."""
    places, words = [_root(program)], line.split()
    named = {card for word in words for card in _cards_in(word)}
    while words:
        if (word := next_word(places[0], words)) == ANY_CARD and places[0].actor == DEAL:
            dealt = ((at, deal) for at in places for deal in at.deals())
            places = [at.after(deal) for at, deal in dealt if named.isdisjoint(parse_cards(deal))]
        else:
            places = [at.after(word) for at in places]
    return places


def every_decision(program: SpotProgram, line: str) -> list[Place]:
    _require_decision((places := every_place(program, line))[0])
    return places


def _require_decision(place: Place) -> None:
    if place.actor == DEAL:
        comes, example = _what_comes(place)
        raise NotFoundError(f"{comes}: name {'it' if place.coming == 1 else 'them'}, {example}")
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
            street -= 1
            words.append(deal_name(cards[slice(*program.board_sizes[street : street + 2])]))
            node = int(program.betting[street].exits[betting.roots.searchsorted(node)])
    return " ".join(filter(None, reversed(words)))


def decisions(program: SpotProgram, player: int) -> Iterator[Place]:
    """Each place at which the player acts, depth first."""
    pending = [_root(program)]
    while pending:
        place = pending.pop()
        words = place.actions
        if place.actor == player:
            yield place
        elif place.actor == DEAL and _has_betting_next(place):  # or none acts again
            words = place.deals()
        pending += map(place.after, reversed(words))


def _has_betting_next(place: Place) -> bool:
    here, following = place.program.betting[place.street :][:2]
    return bool(following.kind[following.roots[here.exits.searchsorted(place.node)]] < FOLDED)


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
