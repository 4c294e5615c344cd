"""Percent-encoding, for labels that a format or its other readers cannot take as they are.

Neither format has escapes that all its readers know. A file written with these says so by
carrying NOTICE, and only then does cfrc decode them.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import chain
from urllib.parse import unquote_to_bytes

from cfrc_formats import GameSpec, Strings

NOTICE = "labels: percent-encoded"


def any_unsafe(unsafe: str, *labels: Iterable[str]) -> bool:
    return any(map(re.compile(unsafe).search, chain(*labels)))


def encoder(unsafe: str, enabled: bool) -> Callable[[str], str]:
    """A function that encodes `%` and whatever matches the pattern, if enabled."""
    pattern = re.compile(f"%|{unsafe}")
    return (lambda label: pattern.sub(_encode, label)) if enabled else str


def decode_labels(game: GameSpec) -> GameSpec:
    def decode(label: str) -> str:
        return unquote_to_bytes(label).decode(errors="backslashreplace")

    return replace(
        game,
        infoset_labels=Strings.of(map(decode, game.infoset_labels)),
        action_labels=Strings.of(map(decode, game.action_labels)),
        title=decode(game.title),
        players=tuple(map(decode, game.players)),
    )


def _encode(match: re.Match[str]) -> str:
    return "".join(f"%{byte:02X}" for byte in match[0].encode(errors="backslashreplace"))
