"""A game with no histories listed: each player's forest, and rectangles of leaves."""

from collections.abc import Mapping, Sequence

from numpy.typing import ArrayLike

from cfrc_formats.base import Record


class Forest(Record, kw_only=True):
    """One player's infosets, each after the one that leads to it.

    Sequence 0 is the empty one. The others are the infosets' actions, in order.
    """

    parent: ArrayLike  # [infosets] -> the sequence that leads to it
    sizes: ArrayLike  # [infosets] how many actions it has
    actions: ArrayLike  # [sequences - 1] -> action key; rising within an infoset
    action_keys: Sequence[str]
    keys: Sequence[str] | None = None  # [infosets]; or, with a Notation:
    steps: ArrayLike | None = None  # [infosets] -> step


class Sets(Record, kw_only=True):
    """Sets of one player's sequences. First each listed sequence is one, and then come unions."""

    listed: ArrayLike  # [listed] or [listed, copies] -> sequence
    sizes: ArrayLike = ()  # [unions] how many members it has
    members: ArrayLike = ()  # [the sum of the sizes] -> an earlier set


class Terms(Record, kw_only=True):
    """A term is a leaf for each pair of sequences from its two sets, in each copy of them."""

    sets: tuple[Sets, Sets]
    pairs: ArrayLike  # [terms, players] -> set
    payoff: ArrayLike  # [terms], or one for all: player 0's, and player 1 gets its negative
    chance: ArrayLike = 1.0  # likewise: the product of chance's moves on the way to a leaf


class Notation(Record, kw_only=True):
    """Keys and tensors that follow from the steps on the way to an infoset, and are not stored.

    A key is a row of fields, joined. A step writes some, and a path writes each at most once. An
    ignored field may be written again, and look-ups take any text there.
    """

    blank: Sequence[str]  # [fields] what each holds until it is written
    steps: Sequence[Mapping[int, str]]  # [steps] field -> text
    ignored: Sequence[int] = ()  # -> field
    tensors: ArrayLike | None = None  # [steps, size] what each adds to a network's input


class FactoredGame(Record, kw_only=True):
    """Of two players, with a sum of 0. Every leaf lies in just one term."""

    forests: tuple[Forest, Forest]
    terms: Sequence[Terms]
    notation: Notation | None = None
    title: str = ""
