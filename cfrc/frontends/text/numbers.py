"""Read integers, decimals and fractions. Reals are correctly rounded, whatever their length."""

import decimal
import math
import re
from contextlib import suppress
from itertools import pairwise

import numpy as np

from cfrc.frontends.text.tokens import Tokens
from cfrc.frontends.text.vocabulary import MOST_DIGITS, NOT_DIGITS
from cfrc_formats.base import Array, Float64, Int64, Strings

_DECIMAL = re.compile(r"[+-]?(?:\d++\.?\d*+|\.\d++)(?:[eE][+-]?\d++)?", re.ASCII)
_FRACTION = re.compile(r"([+-]?\d++)/(0*+[1-9]\d*+)", re.ASCII)
# A tie between two doubles has under 800 digits, and this mode never rounds onto one. Unlike
# `int`, `Decimal` reads terms of any length, in linear time.
_DIVISION = decimal.Context(800, decimal.ROUND_05UP, decimal.MIN_EMIN, decimal.MAX_EMAX)


def parse_real(text: str) -> float:
    """NaN if this is no number, and infinite if it overflows."""
    if _DECIMAL.fullmatch(text):
        return float(text)
    if terms := _FRACTION.fullmatch(text):
        return float(_DIVISION.divide(*map(decimal.Decimal, terms.groups())))
    return math.nan


def _parse_reals(texts: Strings) -> Float64:
    data = texts.text.tobytes()
    # Over these characters, `float` accepts just what _DECIMAL does, and is faster alone.
    if not data.translate(None, b"0123456789+-.eE"):
        with suppress(ValueError):
            return np.array([float(data[a:b]) for a, b in pairwise(texts.start.tolist())])
    return np.fromiter(map(parse_real, texts), np.float64, len(texts))


def read_reals(tokens: Tokens, at: Int64, what: str, parts: Array | None = None) -> Float64:
    """[at] the tokens' values, or those of the words that are `parts` of them."""
    distinct, which = tokens.vocabulary.distinct(tokens.word.take(at) if parts is None else parts)
    values: Float64 = _parse_reals(tokens.vocabulary.spell(distinct)).take(which)
    for bad in np.flatnonzero(~np.isfinite(values))[:1]:
        token, found = at[bad], tokens.show(at[bad])
        if np.isinf(values[bad]):
            raise tokens.error(token, f"the {what} {found} is too large for a 64-bit float")
        raise tokens.error(token, f"expected a {what} such as 2, 0.25, 1e-3 or 1/3, found {found}")
    return values


def read_chances(tokens: Tokens, at: Int64, what: str, parts: Array | None = None) -> Float64:
    values = read_reals(tokens, at, what, parts)
    for bad in at[values < 0][:1]:
        raise tokens.error(bad, f"the {what} {tokens.show(bad)} is negative")
    return np.abs(values)  # -0 is 0


def read_integers(tokens: Tokens, at: Int64, what: str, parts: Array | None = None) -> Int64:
    words = tokens.word.take(at) if parts is None else parts
    values: Int64 = tokens.vocabulary.integers().take(words)
    for bad in np.flatnonzero(values < 0)[:1]:
        size = "" if values[bad] == NOT_DIGITS else f" of at most {MOST_DIGITS} digits"
        raise tokens.error(at[bad], f"expected {what}{size}, found {tokens.show(at[bad])}")
    return values


def read_players(
    tokens: Tokens, at: Int64, declared: int | None, parts: Array | None = None
) -> Int64:
    """Players as the files number them, from 1."""
    players = read_integers(tokens, at, "a player number", parts)
    for bad in at[players == 0][:1]:
        raise tokens.error(bad, "there is no player 0; players count from 1")
    if declared is not None:
        for bad in np.flatnonzero(players > declared)[:1]:
            raise tokens.error(
                at[bad], f"there is no player {players[bad]}; the header declares {declared}"
            )
    return players
