"""Games written in Python as a class of states."""

import operator
import traceback
from array import array
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, Protocol, TypeGuard

from cfrc.frontends.walking.moves import Fault, describe_path, shorten
from cfrc.frontends.walking.walk import walk
from cfrc_formats.base import CHANCE, LEAF, GameError, GameSpec, Limits, Progress, no_progress

_FRONT_ENDS = Path(__file__).parents[1]
_MOST_PLAYERS = 2**15
# An iterator has to be held in memory to be counted, so it is cut off long before `max_nodes`.
_MOST_ITERATED = 5_000_000
_MOVES_WATCHED_FOR_MUTATION = 200


class State(Protocol):
    """A point in a game. Any class with these methods will do; it need not inherit from this."""

    def actor(self) -> int:
        """Who moves: a player from 0, CHANCE, or LEAF once the game is over."""

    def actions(self) -> Iterable[Any]:
        """The moves of the player or of chance, in a fixed order. `str(action)` is the label."""

    def child(self, action: Any, /) -> "State":
        """The state after one of `actions()`. This state must stay as it is."""

    def probabilities(self) -> Iterable[float]:
        """One for each of chance's actions. A game without chance can leave this out."""
        return ()

    def infoset(self) -> str:
        """All that the player to move knows, their own earlier moves included."""

    def payoffs(self) -> Iterable[float]:
        """What each player has won at a leaf."""


def is_state(candidate: object) -> TypeGuard[State]:
    """Whether this is meant as a state, if perhaps a faulty one. A class of states is not."""
    methods = ("actor", "actions", "infoset", "payoffs")
    return not isinstance(candidate, type) and any(
        callable(getattr(candidate, method, None)) for method in methods
    )


def read_native(
    root: State, limits: Limits = Limits(), progress: Progress = no_progress
) -> GameSpec:
    """List the tree under a state. The title is the name of the state's class."""
    return walk(_NativeRules(limits), root, type(root).__name__, limits, progress)


class _NativeRules:
    """Calls a `State` and checks the type of everything that comes back."""

    advance: Callable[[State, object], None] | None = None

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._moves_to_watch = _MOVES_WATCHED_FOR_MUTATION

    def actor(self, state: State) -> int:
        actor = state.actor()
        if hasattr(actor, "__index__") and LEAF <= actor < _MOST_PLAYERS:
            return operator.index(actor)
        raise _wrong("actor()", actor, "a player from 0, CHANCE or LEAF")

    def actions(self, state: State) -> Sequence[object]:
        return self._sequence("actions()", state.actions())

    def outcomes(self, state: State) -> tuple[Sequence[object], Sequence[float]]:
        actions = self.actions(state)
        self._limits.check_nodes(len(actions))
        probabilities = self._numbers("probabilities()", state.probabilities())
        if len(probabilities) != len(actions):
            raise Fault(f"chance has {len(actions)} actions but {len(probabilities)} probabilities")
        return actions, probabilities

    def child(self, state: State, action: object) -> State:
        before = self._snapshot(state) if self._moves_to_watch else None
        child = state.child(action)
        if not hasattr(child, "actor"):
            raise _wrong(f"child({_show(action)})", child, "a state")
        if before is not None:
            self._moves_to_watch -= 1
            if self._snapshot(state) != before:
                raise Fault(f"child({_show(action)}) changed the state; it must return a new one")
        return child

    def infoset(self, state: State) -> str:
        label = state.infoset()
        if not isinstance(label, str):
            raise _wrong("infoset()", label, "a string")
        return label

    def payoffs(self, state: State) -> Sequence[float]:
        return self._numbers("payoffs()", state.payoffs())

    def identify(self, actions: Sequence[object]) -> tuple[Hashable, ...]:
        return tuple(map(str, actions))

    def label(self, state: State, action: object) -> tuple[str, None]:
        return str(action), None

    def locate(self, state: State, path: Sequence[object]) -> str:
        labels = [_show(action, str) for action in path]
        return f"{describe_path(labels)}, in the state {_show(state)}"

    def explain(self, error: BaseException) -> str:
        problem = f"{type(error).__name__}: {shorten(str(error))}"
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [frame for frame in frames if Path(frame.filename).parent.parent != _FRONT_ENDS]
        if not theirs:
            return problem
        # The game's last line, not that of some library that it called.
        last = [frame for frame in theirs if frame.filename == theirs[0].filename][-1]
        return f"{last.filename}:{last.lineno}: {last.name}() raised {problem}"

    def _snapshot(self, state: State) -> tuple[int, str]:
        """Enough of a state to notice that a move has changed it."""
        actor = self.actor(state)
        return actor, "" if actor in (CHANCE, LEAF) else self.infoset(state)

    def _sequence(self, call: str, items: Iterable[Any]) -> Sequence[Any]:
        if isinstance(items, tuple):
            return items
        if isinstance(items, list):
            return tuple(items)  # the game may reuse its list
        if isinstance(items, range):
            self._limits.check_nodes(min((items.stop - items.start) // items.step, 10**300))
            return items
        if isinstance(items, set | frozenset) or not isinstance(items, Iterable):
            raise _wrong(call, items, "a list, or something else with a fixed order")
        listed = tuple(islice(items, min(_MOST_ITERATED, self._limits.max_nodes) + 1))
        self._limits.check_nodes(len(listed))
        if len(listed) > _MOST_ITERATED:
            raise GameError(
                f"{call} yields over {_MOST_ITERATED:,} items at one state "
                "(if it does end, return a list)",
                "too-large",
            )
        return listed

    def _numbers(self, call: str, items: Iterable[float]) -> Sequence[float]:
        # A mapping would be read as its keys, and bytes as their codes.
        if type(items) is not tuple and isinstance(items, Mapping | bytes):
            raise _wrong(call, items, "a list of numbers")
        listed = self._sequence(call, items)
        try:
            return array("d", listed)
        except (TypeError, OverflowError):
            raise _wrong(call, listed, "a list of numbers") from None


def _wrong(call: str, returned: object, expected: str) -> Fault:
    return Fault(f"{call} returned {_show(returned)}, not {expected}")


def _show(thing: object, to_text: Callable[[object], str] = repr) -> str:
    try:
        return shorten(to_text(thing))
    except Exception:
        return f"<{type(thing).__name__}>"
