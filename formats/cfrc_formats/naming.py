"""Start refusals and warnings with the key of the input that they are about."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from cfrc_formats.errors import CfrcError, GameError

_PREFIX = ContextVar("prefix", default="")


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
