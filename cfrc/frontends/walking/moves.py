"""What the probes and the walk need from a game that is given as states, not as a tree."""

from collections.abc import Hashable, Sequence
from typing import Any, Protocol

from cfrc_formats.errors import GameError

_MOST_MOVES_SHOWN = 40
_MOST_CHARACTERS_SHOWN = 300


class Fault(Exception):
    """A state that breaks the rules. Whoever catches this knows which state it is."""


# A game that calls `sys.exit` must not pass for a run that went well.
GAME_FAILURES = (Exception, SystemExit)


class Rules(Protocol):
    """One kind of state, native or OpenSpiel's, behind the same calls. Any of them may raise."""

    def actor(self, state: Any) -> int:
        """The player to move, or CHANCE or LEAF."""

    def actions(self, state: Any) -> Sequence[Any]:
        """The actions of the player to move."""

    def outcomes(self, state: Any) -> tuple[Sequence[Any], Sequence[float]]:
        """Chance's actions and their probabilities."""

    def child(self, state: Any, action: Any) -> Any: ...

    def infoset(self, state: Any) -> str: ...

    def payoffs(self, state: Any) -> Sequence[float]: ...

    def identify(self, actions: Sequence[Any]) -> tuple[Hashable, ...]:
        """What must be equal between the actions of two states in one infoset."""

    def label(self, state: Any, action: Any) -> tuple[str, int | None]:
        """An action's label, and its id if the source has ids."""

    def locate(self, state: Any, path: Sequence[Any]) -> str:
        """Point a reader to the state that these actions reach."""

    def explain(self, error: BaseException) -> str:
        """Describe an exception that the game's own code raised."""


def refusal(rules: Rules, error: BaseException, state: Any, path: Sequence[Any]) -> GameError:
    """The error to raise for what went wrong at a state."""
    if isinstance(error, GameError):
        return error
    problem = str(error) if isinstance(error, Fault) else rules.explain(error)
    message = f"{problem}\n  {rules.locate(state, path)}"
    return GameError(message, "too-large" if isinstance(error, MemoryError) else "malformed")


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
