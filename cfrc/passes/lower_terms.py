"""Check a factored game's terms, keep only the unions that save work, and put those in levels."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cfrc.frontends.factored import FactoredGame, Sets, Terms
from cfrc.passes.order_forests import Ordered, records, whole_numbers
from cfrc_formats.base import Float64, GameError, Int32, Int64, Record, offsets, owners
from cfrc_formats.summary import TreeSummary
from cfrc_formats.tree.factored import FactoredProgram, Family, Side
from cfrc_formats.tree.leaves import MOST_PAYOFF
from cfrc_runtime.devices.cpu.jit import jit

_LEAST_CHANCE = 1e-200


class Lowered(Record):
    summary: TreeSummary
    program: FactoredProgram


def lower_terms(game: FactoredGame, ordered: Ordered) -> Lowered:
    if not records(game.terms, "terms", Terms):
        raise GameError("a factored game needs terms")
    lowered = [_family(each, f"terms[{at}]", ordered) for at, each in enumerate(game.terms)]
    families, payoffs, chances = zip(*lowered, strict=True)
    payoff, chance, slots = np.concatenate(payoffs), np.concatenate(chances), ordered.slots
    program = FactoredProgram.of(families, payoff * chance, chance)
    if (leaves := program.leaves(slots)) >= 2**63:
        raise GameError(f"the game has {leaves:.3g} leaves; the limit is {2**63:.3g}", "too-large")
    if gap := program.gap_in_play(slots, leaves):
        raise GameError(f"the terms miss a leaf, or hold one twice: {gap}")
    summary = TreeSummary(
        title=game.title,
        nodes=0,
        leaves=round(leaves),
        depth=ordered.depth,
        infosets=tuple(map(len, ordered.infosets)),
        sequences=tuple(map(len, ordered.sequences)),
        entries=len(payoff),
        nonzeros=int(np.count_nonzero(program.coefficients.payoff)),
        constant_sum=0.0,
        payoff_range=(float(payoff.min()), float(payoff.max())),
        factors=program.counts(),
    )
    return Lowered(summary, program)


def _family(terms: Terms, name: str, ordered: Ordered) -> tuple[Family, Float64, Float64]:
    pairs = whole_numbers(terms.pairs, f"{name}.pairs", (None, 2), 2**31)
    if len(records(terms.sets, f"{name}.sets", Sets)) != 2 or not len(pairs):
        raise GameError(f"{name} needs the sets of both players, and a pair of them at least")
    sides, sets = zip(
        *(_side(terms.sets[p], name, p, pairs[:, p], ordered.sequences[p]) for p in (0, 1)),
        strict=True,
    )
    if len(copies := {side.listed.shape[1] for side in sides}) > 1:
        raise GameError(
            f"{name}: one player's sets have {min(copies)} copies, and the other's {max(copies)}"
        )
    return (
        Family(sides, sets),
        _numbers(terms.payoff, f"{name}.payoff", len(pairs), -MOST_PAYOFF, MOST_PAYOFF),
        _numbers(terms.chance, f"{name}.chance", len(pairs), _LEAST_CHANCE, 1),
    )


def _numbers(given: ArrayLike, name: str, terms: int, low: float, high: float) -> Float64:
    try:
        numbers = np.broadcast_to(np.asarray(given).astype(float, casting="same_kind"), terms)
    except (TypeError, ValueError):
        raise GameError(f"{name} must be a number, or one for each of {terms:,} terms") from None
    for at in np.flatnonzero(~((low <= numbers) & (numbers <= high)))[:1]:
        raise GameError(f"{name}[{at}] is {numbers[at]:g}, outside {low:g}..{high:g}")
    return numbers


def _side(sets: Sets, family: str, player: int, used: Int32, number: Int32) -> tuple[Side, Int32]:
    """With the new number of each set that the terms use."""
    name = f"{family}.sets[{player}]"
    given: Any = sets.listed
    is_flat = not np.iterable(given) or not np.iterable(next(iter(given), 0))
    listed = whole_numbers(given, f"{name}.listed", (None, None)[is_flat:], len(number))
    if not listed.size:
        raise GameError(f"{name} lists no sequence")
    sizes = whole_numbers(sets.sizes, f"{name}.sizes", (None,), 2**31, first=1)
    start, count = offsets(sizes), len(listed) + len(sizes)
    member = whole_numbers(sets.members, f"{name}.members", (int(start[-1]),), count)
    owner = owners(start) + np.int32(len(listed))
    for at in np.flatnonzero(member >= owner)[:1]:
        raise GameError(
            f"{name}: set {owner[at]} holds set {member[at]}, which must come before it"
        )
    whole_numbers(used, f"{family}.pairs[:, {player}]", (None,), count)

    same, home, level = _simplify(len(listed), start, member, np.ascontiguousarray(used))
    kept = np.flatnonzero((home == np.arange(count)) & (level > 0))
    kept = kept[np.argsort(level[kept], kind="stable")]
    new = np.arange(count, dtype=np.int32)
    new[kept] = len(listed) + np.arange(len(kept))
    stays = (home[owner] >= 0) & (home[same[member]] == same[member])
    union, member = new[home[owner[stays]]] - len(listed), new[same[member[stays]]]
    side = Side(
        number[listed.reshape(len(listed), -1)],
        offsets(np.bincount(union, minlength=len(kept))).astype(np.int32),
        member[np.lexsort([member, union])],
        offsets(np.bincount(level[kept])[1:]).astype(np.int32),
    )
    return side, new[same[used]]


@jit
def _simplify(listed: int, start: Int64, member: Int32, used: Int32) -> tuple[Int64, Int64, Int64]:
    """A union of one member is that member, and one that is used once joins its user.

    Gives for each set the one that it equals; the one that takes its members, which is itself if
    it stays and -1 if none does; and its level, from 0 for a listed one.
    """
    count = listed + len(start) - 1
    same, home, uses = np.arange(count), np.arange(count), np.zeros(count, np.int64)
    for union in range(len(start) - 1):
        if start[union + 1] - start[union] == 1:
            same[listed + union] = same[member[start[union]]]
    for each in used:
        uses[same[each]] += 2
    user, level = np.zeros(count, np.int64), np.zeros(count, np.int64)
    for own in range(count - 1, listed - 1, -1):
        if uses[own] < 2:
            home[own] = home[user[own]] if uses[own] else -1
        for at in range(start[own - listed], start[own - listed + 1] if uses[own] else 0):
            uses[same[member[at]]] += 1
            user[same[member[at]]] = own
    for own in range(listed, count):
        for at in range(start[own - listed], start[own - listed + 1]):
            inner = same[member[at]]
            level[own] = max(level[own], level[inner] + (home[inner] == inner))
    return same, home, level
