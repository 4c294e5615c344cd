"""The section that a spot has if it is not for whole chips, from a full deck and without rake."""

from dataclasses import replace
from typing import Any

from cfrc_formats.base import PackError
from cfrc_formats.container.section import Section
from cfrc_formats.poker.cards import DECKS
from cfrc_formats.poker.stakes import MOST_ENTRANTS, WHOLE, Stakes
from cfrc_formats.summary import HoldemSummary

_MOST = 1e15  # of any amount


def stakes_section(stakes: Stakes, stripped: int) -> Section:
    """What is as usual is left out."""
    usual = vars(Stakes(pot=stakes.pot, stack=stakes.stack)) | {"stripped": 0}
    given = vars(stakes) | {"stripped": stripped}
    meta = {k: list(v) if isinstance(v, tuple) else v for k, v in given.items() if v != usual[k]}
    return Section("stakes", {}, meta, required=True)


def read_deck(section: Section | None) -> int:
    if section is None or "stripped" not in section.meta:
        return 0
    stripped = section.value("stripped", int)
    section.require(stripped in DECKS.values(), f"no deck lacks {stripped} cards")
    return stripped


def read_stakes(section: Section | None, spot: HoldemSummary) -> Stakes:
    section = section or Section("stakes", {}, {})
    kinds = {"cents": int, "rake_rate": float, "rake_cap": float, "surplus": tuple[int, int]}
    kinds |= dict.fromkeys(("payouts", "others"), tuple[float, ...])
    given: dict[str, Any] = {
        key: section.value(key, kind) for key, kind in kinds.items() if key in section.meta
    }
    stakes = Stakes(pot=0, stack=0, **given)
    entrants, payouts = 2 + len(stakes.others), list(stakes.payouts)
    section.require(
        0 < stakes.cents <= _MOST
        and 0 <= stakes.rake_rate <= (not payouts)
        and stakes.rake_cap > 0
        and len(payouts) <= entrants <= MOST_ENTRANTS
        and all(0 <= prize <= _MOST for prize in payouts)
        and payouts == sorted(payouts, reverse=True)
        and all(0 < stack <= _MOST for stack in stakes.others),
        "the chip, the rake or the prizes make no sense",
    )
    pot, stack = (round(amount * WHOLE) // stakes.cents for amount in (spot.pot, spot.stack))
    stakes = replace(stakes, pot=pot, stack=stack)
    if (stakes.amount(pot), stakes.amount(stack)) != (spot.pot, spot.stack) or not stakes.worth > 0:
        raise PackError("manifest: the pot and the stack do not fit the stakes")
    return stakes
