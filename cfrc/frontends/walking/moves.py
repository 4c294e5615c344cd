"""What the probes and the walk need from a game that is given as states, not as a tree."""

from collections.abc import Callable, Hashable, Sequence
from typing import Protocol, TypeVar

from cfrc_formats.base import CHANCE, LEAF, Array, GameError

StateT = TypeVar("StateT")
ActionT = TypeVar("ActionT")

_MOST_MOVES_SHOWN = 40
_MOST_CHARACTERS_SHOWN = 300


class Fault(Exception):
    """A state that breaks the rules. Whoever catches this knows which state it is."""


# A game that calls `sys.exit` must not pass for a run that went well.
GAME_FAILURES = (Exception, SystemExit)


class Rules(Protocol[StateT, ActionT]):
    """One kind of state, native or OpenSpiel's, behind the same calls. Any of them may raise."""

    # Makes a move in place, if states can: that spares a copy at each node's last action.
    advance: Callable[[StateT, ActionT], None] | None

    def actor(self, state: StateT) -> int:
        """The player to move, or CHANCE or LEAF."""

    def actions(self, state: StateT) -> Sequence[ActionT]:
        """The actions of the player to move."""

    def outcomes(self, state: StateT) -> tuple[Sequence[ActionT], Sequence[float]]:
        """Chance's actions and their probabilities."""

    def child(self, state: StateT, action: ActionT) -> StateT: ...

    def infoset(self, state: StateT) -> str: ...

    def payoffs(self, state: StateT) -> Sequence[float]: ...

    def identify(self, actions: Sequence[ActionT]) -> tuple[Hashable, ...]:
        """What must be equal between the actions of two states in one infoset."""

    def label(self, state: StateT, action: ActionT) -> tuple[str, int | None]:
        """An action's label, and its id if the source has ids."""

    def locate(self, state: StateT, path: Sequence[ActionT]) -> str:
        """Point a reader to the state that these actions reach."""

    def explain(self, error: BaseException) -> str:
        """Describe an exception that the game's own code raised."""


def moves_at(rules: Rules[StateT, ActionT], state: StateT, actor: int) -> Sequence[ActionT]:
    """A player's or chance's. A leaf has none."""
    if actor == CHANCE:
        return rules.outcomes(state)[0]
    return () if actor == LEAF else rules.actions(state)


def refusal(
    rules: Rules[StateT, ActionT], error: BaseException, state: StateT, path: Sequence[ActionT]
) -> GameError:
    """The error to raise for what went wrong at the state that these actions reach."""
    if isinstance(error, GameError):
        return error
    problem = str(error) if isinstance(error, Fault) else rules.explain(error)
    message = f"{problem}\n  {rules.locate(state, path)}"
    return GameError(message, "too-large" if isinstance(error, MemoryError) else "malformed")


def describe_node(node: int, parent: Array, action: Array, texts: Sequence[str]) -> str:
    """Where a node is in an unfinished tree, given [nodes] -> its parent and its action's text."""
    labels = []
    while node > 0:
        labels.append(texts[action[node]])
        node = parent[node]
    return describe_path(labels[::-1])


def describe_path(labels: Sequence[str]) -> str:
    if not labels:
        return "at the root"
    if len(labels) > _MOST_MOVES_SHOWN:
        half = _MOST_MOVES_SHOWN // 2
        labels = [*labels[:half], f"({len(labels) - 2 * half:,} more)", *labels[-half:]]
    return "after " + " > ".join(map(shorten, labels))


def shorten(text: str) -> str:
    if len(text) <= _MOST_CHARACTERS_SHOWN:
        return text
    return text[:_MOST_CHARACTERS_SHOWN] + "..."
