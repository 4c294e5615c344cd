"""An agent that follows a blueprint, and solves what lies ahead again as a hand goes on."""

from collections.abc import Iterable
from dataclasses import replace
from time import perf_counter

import numpy as np

from cfrc_formats.base import ArgumentError, GameError, NotFoundError, PathLike, Record
from cfrc_formats.pack import Pack
from cfrc_formats.poker.cards import card_name, combo_name, deal_name, parse_cards, parse_hand
from cfrc_formats.poker.program import PLAYERS
from cfrc_formats.poker.streets import FOLD, action_name
from cfrc_formats.public.program import DEAL, FOLDED
from cfrc_runtime.public.problem import seconds_for
from cfrc_runtime.search.effort import Effort
from cfrc_runtime.search.poker.betting import Added
from cfrc_runtime.search.poker.position import Plan, Position
from cfrc_runtime.search.poker.resolution import SpotResolution
from cfrc_runtime.search.poker.solving import Solved
from cfrc_runtime.search.poker.subgame import Subgame, nodes_below
from cfrc_runtime.search.public import device_for
from cfrc_runtime.search.resolution import Resolution
from cfrc_runtime.solve.numbers import check_player
from cfrc_runtime.solve.options import check_choice, check_count
from cfrc_runtime.solve.policy import Policy
from cfrc_runtime.solve.stopping import Target, parse_target

SEARCHES = ("gadget", "max-margin", "unsafe")
_LEAST_ITERATIONS = 50  # a subgame is left alone unless the time limit should allow so many
_FEWEST_TRUSTED = 16  # iterations of a search that the clock has ended
_SET_UP_SECONDS = 5e-3, 2e-4  # roughly: for any subgame, and for each of its boards
_TO_SPARE = 0.1  # of a time limit, for what follows the iterations


class _Hand(Record):
    """All that changes while a hand is played."""

    player: int
    cards: tuple[int, ...]
    position: Position
    last: SpotResolution | None = None
    is_searched: bool = False  # whether the street has been, since the last bet off the tree


class Agent:
    """Plays a solved hold'em game, one hand at a time. A call that raises leaves it as it was.

    With `search=None` it only follows the blueprint, and translates bets that the tree lacks. The
    other options are those of `resolve`, and hold for each search.
    """

    def __init__(
        self,
        blueprint: Policy | Resolution | Pack | PathLike,
        *,
        seed: int = 0,
        seconds: float | None = 1.0,
        search: str | None = "gadget",
        bets: Iterable[str] = (),
        raises: Iterable[str] = (),
        target: Target | None = "0.25%",
        iterations: int | None = None,
        device: str = "auto",
        dtype: str | None = None,
        threads: int | None = None,
    ) -> None:
        check_choice("search", search, SEARCHES)
        if target is None and iterations is None and seconds is None:
            raise ArgumentError("a search needs a target, iterations or seconds to stop at")
        if isinstance(blueprint, Resolution):
            if not blueprint.whole:
                raise ArgumentError(
                    f"the re-solve of {blueprint.line!r} does not fit into its blueprint: "
                    "give its policy() to play the subgame alone"
                )
            blueprint = blueprint.policy()
        policy = blueprint if isinstance(blueprint, Policy) else Policy.load(blueprint)
        self._blueprint, self._searches = policy._holdem, search is not None
        stakes = self._blueprint.program.stakes
        if stakes.is_general and search not in (None, "unsafe"):
            raise ArgumentError('with a rake or prizes no search is safe: use search="unsafe"')
        self._added = Added.of(bets, raises, stakes.cents)
        if self._added.any and (stakes.limit or not search):
            raise ArgumentError("further sizes need a search, and a game without fixed limits")
        self._effort = Effort(
            unsafe=search == "unsafe",
            max_margin=search == "max-margin",
            target=target,
            iterations=iterations,
            seconds=seconds,
            device=device,
            dtype=dtype,
            threads=threads,
        )
        self._random = np.random.default_rng(check_count("seed", seed))
        self._blueprint.stored.decode()
        self._start = Plan.of(self._blueprint).start
        self._hand: _Hand | None = None
        # The blueprint is itself a search of the first street.
        number, is_percent = parse_target(0 if target is None else target)
        is_close = policy.exploitability <= number * (stakes.worth / 100 if is_percent else 1)
        self._starts_well = is_close and not self._added.any
        if search and seconds is not None:
            self._warm_up()

    @property
    def line(self) -> str:
        """What has happened in this hand, with the real amounts."""
        return " ".join(self._now.position.words)

    @property
    def actor(self) -> int | None:
        """Whose turn it is; None if cards come next, or the hand is over."""
        kind = self._now.position.real.kind
        return kind if kind < FOLDED else None

    @property
    def cards_to_come(self) -> int:
        """How many `observe` must be given next, all at once; 0 if a player acts."""
        position = self._now.position
        return position.closed().coming if position.real.kind == DEAL else 0

    @property
    def is_over(self) -> bool:
        return FOLDED <= self._now.position.real.kind != DEAL

    @property
    def legal(self) -> list[str]:
        """The actor's actions. Any bet between the two that are listed is legal too."""
        return self._now.position.legal

    @property
    def paid(self) -> tuple[float, float]:
        """What each player has put in since the game's root, with any blinds."""
        stakes, real = self._blueprint.program.stakes, self._now.position.real
        oop, ip = (stakes.amount(stakes.stack - real.stack + total) for total in real.totals)
        return oop, ip

    @property
    def last(self) -> Resolution | None:
        """The latest search of this hand that it plays by."""
        return self._now.last

    def deal(self, player: int, hand: str, *, seed: int | None = None) -> None:
        """Start a hand in that seat, with such cards as `AhKd`. A seed starts its draws afresh."""
        player, program = check_player(player), self._blueprint.program
        if (combo := parse_hand(str(hand), program.dealing.hole)) is None:
            wanted = ("a card, as in 'Ah'", "two different cards, as in 'AhKd'")
            raise NotFoundError(f"{hand!r} is not {wanted[program.dealing.hole - 1]}")
        cards = tuple(parse_cards(combo_name(combo)))
        _require_new(cards, program.board, "on the board")
        if (at := program.hand_of[player, combo]) < 0 or not self._start.plan.dealt[player][at]:
            raise NotFoundError(f"{PLAYERS[player]}'s range does not hold {combo_name(combo)}")
        if seed is not None:
            self._random = np.random.default_rng(check_count("seed", seed))
        self._hand = _Hand(player, cards, self._start, is_searched=self._starts_well)

    def observe(self, events: str) -> None:
        """Take in actions and cards, as in `b45` or `c 2h x`. `act` has told it of its own."""
        effort, hand, state = self._starting(), self._now, self._random.bit_generator.state
        if not (isinstance(events, str) and (words := events.split())):
            raise ArgumentError(f"name an action or a card, such as 'b45' or '2h', not {events!r}")
        try:
            while words:
                position = hand.position.after_next(words, self._random.random)
                _require_new(position.place.cards, hand.cards, "in the agent's hand")
                hand = self._moved(hand, position, effort)
        except BaseException:
            self._random.bit_generator.state = state
            raise
        self._hand = hand

    def strategy(self) -> dict[str, float]:
        """What `act` would draw from. It searches first, if that is due."""
        self._hand, choices = self._choices(self._starting())
        cents, strategy = self._blueprint.program.stakes.cents, dict[str, float]()
        for action, _, probability in choices:
            word = action_name(action, cents)
            strategy[word] = strategy.get(word, 0) + probability
        return strategy

    def act(self) -> str:
        """Choose an action, and take it."""
        hand, choices = self._choices(effort := self._starting())
        bounds = np.cumsum([probability for *_, probability in choices])
        chosen = np.searchsorted(bounds / bounds[-1], self._random.random(), "right")
        action, word, _ = choices[chosen]
        position = hand.position
        if word and not position.drift:
            position = position.after(word, self._random.random)
        else:
            position = position.taking(action, word)
        self._hand = self._moved(hand, position, effort)
        return position.words[-1]

    @property
    def _now(self) -> _Hand:
        if self._hand is None:
            raise ArgumentError("no hand has started: call deal(player, cards) first")
        return self._hand

    def _moved(self, hand: _Hand, position: Position, effort: Effort) -> _Hand:
        before, blueprint = hand.position, self._blueprint
        is_new = position.place.street != before.place.street
        is_searched = hand.is_searched and not (is_new or position.stray)
        hand = replace(hand, position=position, is_searched=is_searched)
        lacks = position.plan is self._start.plan and position.place.street == blueprint.kept
        if not (is_new and lacks and self._searches and position.real.kind < FOLDED):
            return hand
        # Such a street has values to search from only at its start, or before its deal.
        if not blueprint.solves_deals:
            return self._searched(hand, effort, has_plan=False)
        before = replace(before, place=before.closed(), stray=None)
        hand = self._searched(replace(hand, position=before), effort, has_plan=False)
        return replace(hand, position=hand.position.after(position.words[-1], float))

    def _choices(self, effort: Effort) -> tuple[_Hand, list[tuple[int, str | None, float]]]:
        """The hand after any search; and each real action, the tree's, and its probability."""
        hand = self._now
        if (kind := hand.position.real.kind) != hand.player:
            turn = {DEAL: "cards come", 1 - hand.player: "the opponent acts"}
            raise ArgumentError(f"{turn.get(kind, 'the hand is over')} {hand.position.where}")
        if self._searches and not hand.is_searched and self._can_search(hand.position):
            hand = self._searched(hand, effort)
        position, real = hand.position, hand.position.real
        if not (options := position.options()):  # the tree's betting has ended before the real one
            return hand, [(real.passive, None, 1.0)]
        key = f"{deal_name(hand.cards)} {position.place.line}"
        choices: list[tuple[int, str | None, float]] = []
        for word, probability in position.plan.play.strategy(hand.player, key).items():
            if not position.drift or (options[word] == FOLD and real.turn.to_call):
                choices.append((options[word], word, probability))
            else:
                action = real.like(position.in_tree, options[word])
                choices.append((action, None if word == "f" else word, probability))
        return hand, choices

    def _starting(self) -> Effort:
        seconds = self._effort.seconds and self._effort.seconds * (1 - _TO_SPARE)
        return replace(self._effort, seconds=seconds, started=perf_counter())

    def _searched(self, hand: _Hand, effort: Effort, has_plan: bool = True) -> _Hand:
        position, hand = hand.position, replace(hand, is_searched=True)
        if not position.plan.play.has_best:
            effort = replace(effort, unsafe=True, max_margin=False)
        try:
            subgame = Subgame(position, self._added._replace(players=(hand.player,)))
            solved = Solved(subgame, (hand.player,), effort)
        except GameError as error:
            if error.kind != "too-large":
                raise
            return hand
        last = SpotResolution(solved, effort, hand.last or self._blueprint)
        # Within the tree a plan has no error. Off it, translation beats a search that barely began.
        is_worse = last.iterations < _FEWEST_TRUSTED or not (
            position.drift or effort.target is None
        )
        is_worse = is_worse and last.stopped_by == "seconds" and last.error != 0
        if solved.is_empty or (has_plan and is_worse):
            return hand
        return replace(hand, position=solved.plan.start, last=last)

    def _can_search(self, position: Position) -> bool:
        """From counts alone, so that it is the same on every run."""
        if (seconds := self._effort.seconds) is None:
            return True
        place = position.stray.place if position.stray else position.place
        sizes, cells, boards = place.program.public.sizes, 0.0, 0.0
        for street, nodes in nodes_below(place).items():
            below = sizes[street].boards / sizes[place.street].boards
            boards += below
            cells += below * (nodes.stop - nodes.start) * max(sizes[street].widths)
        on_gpu = device_for(self._effort.device, cells) != "cpu"
        set_up = _SET_UP_SECONDS[0] + boards * _SET_UP_SECONDS[1]
        return set_up + _LEAST_ITERATIONS * seconds_for(cells, on_gpu) <= seconds

    def _warm_up(self) -> None:
        """Search late in a quiet hand, so that no decision waits for kernels."""
        hand, streets = _Hand(0, (), self._start), len(self._blueprint.program.betting)
        effort = replace(self._effort, iterations=1, seconds=None)
        while not hand.is_searched:
            position, place = hand.position, hand.position.place
            if place.actor < FOLDED and place.street >= streets - 2 and self._can_search(position):
                hand = self._searched(hand, effort)
                continue
            cards = deal_name(place.program.unseen(place.cards)[: place.coming])
            if not (word := next((word for word in place.actions if word != "f"), cards)):
                return
            hand = self._moved(hand, position.after(word, float), effort)


def _require_new(cards: Iterable[int], seen: Iterable[int], where: str) -> None:
    for card in set(cards) & set(seen):
        raise NotFoundError(f"{card_name(card)} is already {where}")
