"""How long work reports on itself without printing."""

from collections.abc import Callable

# Called with what is being done, how much of it is done, and the total if that is known.
Progress = Callable[[str, int, int | None], None]


def no_progress(task: str, done: int, total: int | None) -> None:
    """The default: report nothing."""
