"""What the probes and the walk need from a game that is given as states, not as a tree."""

from collections.abc import Hashable, Sequence
from typing import Protocol, TypeVar

from cfrc_formats.base import Array, GameError

StateT = TypeVar("StateT")
ActionT = TypeVar("ActionT")
# The actions that reach a state, as a linked list from the last: (earlier ones, action).
Trail = tuple["Trail[ActionT]", ActionT] | None

_MOST_MOVES_SHOWN = 40
_MOST_CHARACTERS_SHOWN = 300


class Fault(Exception):
    """A state that breaks the rules. Whoever catches this knows which state it is."""


# A game that calls `sys.exit` must not pass for a run that went well.
GAME_FAILURES = (Exception, SystemExit)


class Rules(Protocol[StateT, ActionT]):
    """One kind of state, native or OpenSpiel's, behind the same calls. Any of them may raise."""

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


def refusal(
    rules: Rules[StateT, ActionT], error: BaseException, state: StateT, trail: Trail[ActionT]
) -> GameError:
    """The error to raise for what went wrong at a state."""
    if isinstance(error, GameError):
        return error
    path = []
    while trail is not None:
        trail, action = trail
        path.append(action)
    problem = str(error) if isinstance(error, Fault) else rules.explain(error)
    message = f"{problem}\n  {rules.locate(state, path[::-1])}"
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
