"""How work reports without printing: its progress, and the key that a message is about."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from cfrc_formats.base.errors import CfrcError, GameError

# Called with what is being done, how much of it is done, and the total if that is known.
Progress = Callable[[str, int, int | None], None]
_PREFIX = ContextVar("prefix", default="")


def no_progress(task: str, done: int, total: int | None) -> None:
    """The default: report nothing."""


@contextmanager
def naming(key: str) -> Iterator[None]:
    """Name the key in each `warn`, and turn any refusal into a GameError that names it."""
    token = _PREFIX.set(f"{_PREFIX.get()}{key}: ")
    try:
        yield
    except CfrcError as error:
        raise GameError(f"{key}: {error}") from None
    finally:
        _PREFIX.reset(token)


def warn(message: str) -> None:
    """Point out input that is accepted, but is unlikely to mean what its writer meant."""
    warnings.warn(_PREFIX.get() + message, stacklevel=2)
