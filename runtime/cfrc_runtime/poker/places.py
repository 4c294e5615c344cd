"""Walk a spot's public tree under its real suits."""

from collections.abc import Iterator, Sequence

from cfrc_formats.arrays import Int16
from cfrc_formats.poker.cards import DECK, card_name
from cfrc_formats.poker.program import SpotProgram
from cfrc_formats.public.tree import DEAL


def decisions(program: SpotProgram, player: int) -> Iterator[tuple[str, tuple[int, ...]]]:
    """Each line at which the player acts, with its board, depth first."""
    pending = [("", program.board, 0)]
    while pending:
        line, cards, node = pending.pop()
        street = len(cards) - len(program.board)
        betting = program.betting[street]
        if betting.kind[node] == player:
            yield line.lstrip(), cards
        if betting.kind[node] == DEAL:
            entry = program.betting[street + 1].roots[betting.exits.searchsorted(node)]
            unseen = (card for card in range(DECK) if card not in cards)
            below = [(f"{line} {card_name(card)}", (*cards, card), entry) for card in unseen]
        else:
            edges = zip(betting.action_names(node), betting.children[node], strict=True)
            below = [(f"{line} {action}", cards, child) for action, child in edges]
        pending += reversed(below)


def stored_board(program: SpotProgram, cards: Sequence[int]) -> tuple[int, Int16]:
    """The board that stands for these cards, and [4] real suit -> stored suit."""
    board, suits = 0, program.symmetries[0]
    for boards, card in zip(program.boards, cards[len(program.board) :], strict=False):
        at = board, card - card % 4 + suits[card % 4]
        board, suits = int(boards.child[at]), program.symmetries[boards.swap[at]][suits]
    return board, suits
