"""The real betting, which may leave the tree, and a tree for what follows it.

A pack keeps its tree, and not the sizes that made it. So a new tree takes after a *model*, a node
of the old one: it has that node's bets, as the same parts of the pot.
"""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from cfrc_formats.base import ArgumentError, GameError
from cfrc_formats.poker.program import SpotProgram
from cfrc_formats.poker.sizes import Size, Turn, in_steps, parse_size, rounded
from cfrc_formats.poker.streets import CALL, CHECK, ENTER, FOLD, Betting, action_name
from cfrc_formats.public.program import DEAL, FOLDED, SHOWDOWN

_BET = re.compile(r"b(\d{1,15}(\.\d{1,15})?)", re.ASCII)
_MOST_NODES = 500_000


class Round(NamedTuple):
    """A street's betting so far. Amounts are steps."""

    kind: int  # as a node's
    pot: int  # before this street's bets
    stack: int  # at the start of this street
    totals: tuple[int, int]  # [players] on this street
    streets: int  # that are left, this one included
    acted: bool = False  # whether anyone has, so that a check or a call ends the street
    raises: int = 0  # after the opening bet
    blind: int = 1  # the least by which a bet can be raised

    @classmethod
    def at(cls, program: SpotProgram, street: int, node: int, blind: int = 1) -> "Round":
        betting, stakes = program.betting[street], program.stakes
        path = [node]
        while betting.parent[path[-1]] >= 0:
            path.append(int(betting.parent[path[-1]]))
        before = int(betting.paid[path[-1], 0]) if street else 0
        # A subgame may start within a street, and its bets still count from the street's start.
        for bet in () if street else np.flatnonzero(betting.action > 0)[:1]:
            before = int(betting.paid[bet].max() - betting.action[bet])
        oop, ip = (int(paid) - before for paid in betting.paid[node])
        raised = (betting.action[path[:-1]] > 0) & (np.ptp(betting.paid[path[1:]], axis=1) > 0)
        return cls(
            kind=int(betting.kind[node]),
            pot=stakes.pot + 2 * before,
            stack=stakes.stack - before,
            totals=(oop, ip),
            streets=len(program.betting) - street,
            acted=len(path) > 1 or bool((betting.kind[betting.children[node]] > FOLDED).any()),
            raises=int(raised.sum()),
            blind=1 if street else blind,
        )

    @property
    def turn(self) -> Turn:
        facing, to_call = max(self.totals), max(self.totals) - self.totals[self.kind == 1]
        pot = self.pot + 2 * facing
        return Turn(facing, to_call, pot, self.stack, self.raises, self.streets, self.blind)

    @property
    def passive(self) -> int:
        return CALL if self.turn.to_call else CHECK

    @property
    def bets(self) -> range:
        """The totals that the actor may bet or raise to."""
        turn = self.turn
        return range(max(turn.least, turn.facing + 1), self.stack + 1)

    def share(self, action: int) -> Fraction:
        """Of the pot after calling."""
        turn = self.turn
        return Fraction(max(action - turn.facing, 0), max(turn.pot, 1))

    def like(self, model: "Round", action: int) -> int:
        """The nearest that can be done here to a check, call or bet there."""
        if action < 0 or not (bets := self.bets):
            return self.passive
        if action == model.stack:
            return self.stack
        return clipped(self.turn.facing + model.share(action) * self.turn.pot, bets)

    def after(self, action: int) -> "Round":
        if action == FOLD:
            return self._replace(kind=FOLDED)
        facing = max(self.totals)
        total, ending = max(action, facing), DEAL if self.streets > 1 else SHOWDOWN
        return self._replace(
            kind=ending if action < 0 and (self.acted or total == self.stack) else 1 - self.kind,
            totals=(facing, total) if self.kind else (total, facing),
            acted=True,
            raises=self.raises + (action > 0 and facing > 0),
        )

    def dealt(self, following: Betting) -> "Round":
        """The tree's street says who opens it, if anyone does."""
        stack, streets = self.stack - self.totals[0], self.streets - 1
        opener = int(following.kind[following.roots].min())
        kind = opener if stack else DEAL if streets > 1 else SHOWDOWN
        return Round(kind, self.pot + 2 * self.totals[0], stack, (0, 0), streets)

    def read(self, word: str, cents: int) -> int | None:
        """The action that a word names, if it is legal."""
        if bet := _BET.fullmatch(word):
            try:
                total = in_steps(Fraction(Decimal(bet[1])), cents, word)
            except GameError:
                return None
            return total if total in self.bets else None
        legal = (FOLD, CALL) if self.turn.to_call else (CHECK,)
        return next((action for action in legal if action_name(action) == word), None)

    def legal(self, cents: int) -> list[str]:
        """With only the least and the largest bet."""
        actions = [FOLD] * bool(self.turn.to_call) + [self.passive, *self.bets[:1], *self.bets[-1:]]
        return [action_name(action, cents) for action in dict.fromkeys(actions)]


def clipped(total: Fraction, bets: range) -> int:
    return min(max(rounded(total), bets[0]), bets[-1])


class Added(NamedTuple):
    """Sizes that some players get beside the model's."""

    players: tuple[int, ...] = ()
    bets: tuple[Size, ...] = ()
    raises: tuple[Size, ...] = ()

    @classmethod
    def of(cls, bets: Iterable[str] | str, raises: Iterable[str] | str, cents: int) -> "Added":
        def read(sizes: Iterable[str] | str, is_raise: bool) -> tuple[Size, ...]:
            if not isinstance(sizes, Iterable):
                raise ArgumentError(f'sizes are a list such as ["50%", "allin"], not {sizes!r}')
            texts = [sizes] if isinstance(sizes, str) else map(str, sizes)
            try:
                return tuple(parse_size(text, is_raise=is_raise, cents=cents) for text in texts)
            except GameError as error:
                raise ArgumentError(str(error)) from None

        return cls((), read(bets, False), read(raises, True))

    @property
    def any(self) -> bool:
        return bool(self.bets or self.raises)


class _Model(NamedTuple):
    """A node of the old tree."""

    program: SpotProgram
    street: int
    node: int
    round: Round

    def below(self) -> dict[int, int]:
        """Each action's node."""
        betting = self.program.betting[self.street]
        nodes = betting.children[self.node]
        return dict(zip(betting.action[nodes].tolist(), nodes, strict=True))

    def after(self, action: int) -> "_Model":
        return _Model(self.program, self.street, self.below()[action], self.round.after(action))

    def passed(self) -> "_Model":
        """After the least that does not fold, or else as it is."""
        actions = [action for action in self.below() if action != FOLD]
        return self.after(actions[0]) if actions else self

    def closed(self) -> "_Model":
        return self if (passed := self.passed()) is self else passed.closed()

    def nearest(self, share: Fraction) -> "_Model":
        """After the most similar bet that leaves something behind; or else at the street's end."""
        if bets := [action for action in self.below() if 0 < action < self.round.stack]:
            return self.after(min(bets, key=lambda bet: abs(self.round.share(bet) - share)))
        return self.closed()

    def dealt(self) -> "_Model":
        """At the root of a following street; of its first, if this line can only fold."""
        end, (betting, following) = self.closed(), self.program.betting[self.street :][:2]
        tree = betting.exits.searchsorted(end.node) * (betting.kind[end.node] == DEAL)
        root = int(following.roots[tree])
        return _Model(
            self.program, self.street + 1, root, Round.at(self.program, self.street + 1, root)
        )


def grow(
    program: SpotProgram, street: int, node: int, real: Round, bet: Fraction | None, added: Added
) -> tuple[Betting, ...]:
    """[streets] what follows `real`. Its model is that node, or what follows a bet like this."""
    model = _Model(program, street, node, Round.at(program, street, node))
    roots, streets = [(real, model if bet is None else model.nearest(bet))], []
    start = real.stack - min(real.totals)
    for _ in range(real.streets):
        rows: list[tuple[int, ...]] = []  # parent, kind, action, and what each player has paid
        pending, roots = [(-1, ENTER, *root) for root in reversed(roots)], []
        while pending:
            parent, action, real, model = pending.pop()
            paid = (start - real.stack + total for total in real.totals)
            rows.append((parent, real.kind, action, *paid))
            if real.kind < FOLDED:
                moves = sorted(_moves(real, model, added), key=_order, reverse=True)
                pending += ((len(rows) - 1, each, real.after(each), like) for each, like in moves)
            elif real.kind == DEAL:
                roots.append((real.dealt(program.betting[model.street + 1]), model.dealt()))
            if len(rows) > _MOST_NODES:
                raise GameError(f"the subgame has over {_MOST_NODES:,} betting nodes", "too-large")
        table = np.array(rows)
        above, kind = table[:, 0].astype(np.int32), table[:, 1].astype(np.int16)
        streets.append(
            Betting(above, kind, table[:, 2].copy(), table[:, 3:].copy(), program.stakes.cents)
        )
    return tuple(streets)


def _order(move: tuple[int, _Model]) -> tuple[bool, int]:
    return move[0] != FOLD, move[0]


def _moves(real: Round, model: _Model, added: Added) -> Iterator[tuple[int, _Model]]:
    """Each action, with its model. Where the model has no such decision, the only bet is all-in."""
    turn, bets, theirs = real.turn, real.bets, model.below()
    is_alike = model.round.kind == real.kind and model.round.passive == real.passive
    if turn.to_call and (FOLD in theirs or not is_alike):
        yield FOLD, model
    moves = (
        {real.passive: model.closed(), **dict.fromkeys(bets[-1:], model.closed())}
        if not is_alike
        else {}
    )
    for action in theirs if is_alike else ():
        if action != FOLD:
            moves.setdefault(real.like(model.round, action), model.after(action))
    # Raising back and forth ends where the model's does, but a bet can always be raised.
    may_raise = not real.raises or (is_alike and max(theirs) > 0)
    if real.kind in added.players and bets and may_raise:
        for size in added.raises if turn.facing else added.bets:
            if (exact := size.exact(turn)) is not None:
                total = clipped(exact, bets)
                moves.setdefault(
                    total, model.nearest(real.share(total)) if is_alike else model.closed()
                )
    yield from moves.items()
