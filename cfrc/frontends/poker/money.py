"""A spot file's amounts, rake and prizes."""

import re
from dataclasses import replace

from cfrc.frontends.poker.tables import (
    Table,
    as_written,
    list_of,
    read_number,
    read_positive,
    read_string,
)
from cfrc_formats.base import GameError, naming
from cfrc_formats.poker.sizes import in_steps
from cfrc_formats.poker.stakes import MOST_ENTRANTS, WHOLE, Stakes

_RATE = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*%\s*", re.ASCII)


def read_stakes(top: Table) -> Stakes:
    blinds = top.get("blinds", _read_blinds) or (0.0, 0.0)
    pot = top.require("pot", _read_dead_money if any(blinds) else _read_amount)
    stacks = top.require("stack", _read_stacks)
    is_fine = any(amount % 1 for amount in (pot, *stacks, *blinds))
    cents = top.get("chip", _read_chip) or (1 if is_fine else WHOLE)
    if min(stacks) <= blinds[0]:
        raise GameError(f"stack: {top.entries['stack']!r} is not above the big blind")

    def steps(key: str, amount: float) -> int:
        with naming(key):
            return in_steps(as_written(amount), cents, f"{amount:.15g}")

    oop, ip = (steps("stack", stack) for stack in stacks)
    big, small = (steps("blinds", blind) for blind in blinds)
    stakes = Stakes(pot=steps("pot", pot), stack=min(oop, ip), blinds=(big, small), cents=cents)
    if "rake" in top and "icm" in top:
        raise GameError("[rake] and [icm] cannot go together: a hand is for cash or for prizes")
    if "icm" in top:
        stakes = replace(stakes, surplus=(oop - stakes.stack, ip - stakes.stack))
        return _with_prizes(stakes, top.table("icm", "payouts", "others"))
    return _with_rake(stakes, top.table("rake", "rate", "cap")) if "rake" in top else stakes


def _with_rake(stakes: Stakes, rake: Table) -> Stakes:
    rate, cap = rake.require("rate", _read_rate), rake.get("cap", read_number)
    if rate == 0 or cap == 0:
        return stakes
    return replace(stakes, rake_rate=rate, rake_cap=cap or stakes.rake_cap)


def _with_prizes(stakes: Stakes, icm: Table) -> Stakes:
    payouts = icm.require("payouts", list_of(read_number, "prizes, such as [50, 30, 20]"))
    others = icm.get("others", list_of(read_positive, "stacks, such as [120, 80]")) or ()
    entrants, written = 2 + len(others), icm.entries["payouts"]
    if entrants > MOST_ENTRANTS:
        raise GameError(
            f"icm.others: that makes {entrants} players, and {MOST_ENTRANTS} is the most"
        )
    if len(payouts) > entrants:
        raise GameError(f"icm.payouts: {written} has more places than the {entrants} players")
    if list(payouts) != sorted(payouts, reverse=True):
        raise GameError(f"icm.payouts: {written} rises: put first place first")
    if len({*payouts, *[0.0] * (entrants - len(payouts))}) == 1:
        raise GameError(f"icm.payouts: {written} pays every place the same, so nothing is at stake")
    return replace(stakes, payouts=payouts, others=others)


def _read_amount(value: object) -> float:
    """Python's 1.1 * 3 is 3.3."""
    return float(f"{read_positive(value):.15g}")


def _read_dead_money(value: object) -> float:
    return read_number(value) and _read_amount(value)


def _read_blinds(value: object) -> tuple[float, ...]:
    blinds = list_of(_read_dead_money, "two amounts, such as [1, 0.5]")(value)
    if len(blinds) != 2 or not blinds[0] >= blinds[1] > 0:
        raise GameError(f"{value!r} is not the big blind and then the small one, both above 0")
    return blinds


def _read_stacks(value: object) -> tuple[float, ...]:
    if not isinstance(value, list | tuple):
        return (_read_amount(value),) * 2
    if len(value) != 2:
        raise GameError(f"{value!r} is not one amount, or two as [OOP, IP]")
    return tuple(map(_read_amount, value))


def _read_chip(value: object) -> int:
    if (cents := as_written(read_positive(value)) * WHOLE).denominator != 1:
        raise GameError(f"{value!r} is not a multiple of 0.01")
    return int(cents)


def _read_rate(value: object) -> float:
    match = _RATE.fullmatch(read_string(value)) if isinstance(value, str) else None
    if not match or float(match[1]) > 100:
        raise GameError(f'{value!r} is not a rate from "0%" to "100%", in quotes and with its %')
    return float(match[1]) / 100
