"""A line, place by place: who acts, for how much, and what else could have been done."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from cfrc_formats.poker.cards import board_name, card_name, deal_name
from cfrc_formats.poker.lines import Place, walk
from cfrc_formats.poker.program import SpotProgram
from cfrc_formats.public.program import DEAL, FOLDED, SHOWDOWN
from cfrc_runtime.poker.policy import HoldemPolicy

_KINDS = {DEAL: "deal", FOLDED: "fold", SHOWDOWN: "showdown"}
_PASSIVE = {"f": "fold", "x": "check", "c": "call"}
_STREETS = {0: "preflop", 3: "flop", 4: "turn", 5: "river"}  # by the cards on the board


@dataclass(frozen=True)
class Move:
    action: str  # as in a line
    verb: str  # fold, check, call, bet, raise or all-in
    amount: float  # of a call, what it costs; of a bet, the player's total on the street
    pots: float | None  # of a bet: what it adds to a call, over the pot after that call


@dataclass(frozen=True)
class LineStep:
    """Amounts are in chips."""

    line: str  # that leads here
    kind: str  # decision, deal, fold or showdown
    street: str  # at a deal, the one to come
    board: str
    pot: float
    stacks: list[float]  # [players] behind
    player: int | None  # who acts
    moves: list[Move]
    coming: int  # how many cards are dealt here
    cards: list[str]  # that may be among them
    resolved: bool  # whether it is solved again; at a deal, whether what follows is


def line_steps(policy: HoldemPolicy, line: str) -> list[LineStep]:
    return [_step(place, policy.kept) for place in walk(policy.program, line)]


def tree_steps(program: SpotProgram) -> Iterator[tuple[str, LineStep]]:
    """Each decision on one runout, breadth first, after its line without the cards."""
    pending = deque([("", walk(program, "")[0])])
    while pending:
        line, place = pending.popleft()
        while place.actor == DEAL:
            place = place.after(deal_name(program.unseen(place.cards)[: place.coming]))
        if place.actions:
            yield line, _step(place, None)
            pending += ((f"{line} {word}".strip(), place.after(word)) for word in place.actions)


def _step(place: Place, kept: int | None) -> LineStep:
    program, stakes = place.program, place.program.stakes
    street = place.street + (place.actor == DEAL)
    behind = zip(stakes.surplus, place.paid, strict=True)
    return LineStep(
        line=place.line,
        kind=_KINDS.get(place.actor, "decision"),
        street=_street_name(program, street),
        board=board_name(place.cards),
        pot=place.pot,
        stacks=[stakes.amount(stakes.stack + more - paid) for more, paid in behind],
        player=place.actor if place.actions else None,
        moves=[_move(place, number) for number in range(len(place.actions))],
        coming=place.coming,
        cards=list(map(card_name, program.unseen(place.cards))) if place.coming else [],
        resolved=kept is not None and street >= kept,
    )


def _street_name(program: SpotProgram, street: int) -> str:
    is_holdem = program.dealing.hole == 2 and not program.stakes.limit
    return is_holdem * _STREETS.get(program.board_sizes[street], "") or f"round {street + 1}"


def _move(place: Place, number: int) -> Move:
    betting, stakes = place.program.betting[place.street], place.program.stakes
    node, name = betting.children[place.node][number], place.actions[number]
    owed, paid = max(place.paid), int(betting.paid[node, place.actor])
    if name in _PASSIVE:
        return Move(name, _PASSIVE[name], stakes.amount(paid - place.paid[place.actor]), None)
    total = int(betting.action[node])
    verb = "raise" if total > paid - owed else "bet"
    verb = "all-in" if paid == stakes.stack and not stakes.limit else verb
    return Move(name, verb, stakes.amount(total), (paid - owed) / (stakes.pot + 2 * owed or 1))
