"""The section that a game has unless it is plain hold'em: its stakes, blinds, deck and deals."""

from dataclasses import replace
from typing import Any

from cfrc_formats.base import PackError
from cfrc_formats.container.section import Section
from cfrc_formats.poker.cards import DECKS, RANKS, SUITS
from cfrc_formats.poker.dealing import MOST_BOARD_CARDS, Dealing
from cfrc_formats.poker.stakes import MOST_ENTRANTS, WHOLE, Stakes
from cfrc_formats.summary import HoldemSummary

_MOST = 1e15  # of any amount


def stakes_section(stakes: Stakes, stripped: int, dealing: Dealing) -> Section:
    """What is as usual is left out."""
    usual = vars(Stakes(pot=stakes.pot, stack=stakes.stack)) | {"stripped": 0} | vars(Dealing())
    given = vars(stakes) | {"stripped": stripped} | vars(dealing)
    meta = {k: list(v) if isinstance(v, tuple) else v for k, v in given.items() if v != usual[k]}
    return Section("stakes", {}, meta, required=True)


def read_deck(section: Section | None) -> int:
    if section is None or "stripped" not in section.meta:
        return 0
    stripped = section.value("stripped", int)
    section.require(stripped in DECKS.values(), f"no deck lacks {stripped} cards")
    return stripped


def read_dealing(section: Section | None) -> Dealing:
    section = section or Section("stakes", {}, {})
    kinds = dict.fromkeys(("ranks", "suits", "hole", "runout"), int)
    dealing = Dealing(**_given(section, **kinds, deals=tuple[int, ...]))
    cards = *dealing.deals, dealing.runout
    section.require(
        0 < dealing.ranks <= len(RANKS)
        and 0 < dealing.suits <= len(SUITS)
        and dealing.hole in (1, 2)
        and min(cards) >= 0
        and sum(cards) <= min(MOST_BOARD_CARDS, len(dealing.deck()) - 2 * dealing.hole)
        and not (dealing.deals and dealing.runout),
        "the deck or the deals make no sense",
    )
    return dealing


def _given(section: Section, **kinds: Any) -> dict[str, Any]:
    return {key: section.value(key, kind) for key, kind in kinds.items() if key in section.meta}


def read_stakes(section: Section | None, spot: HoldemSummary) -> Stakes:
    section = section or Section("stakes", {}, {})
    kinds = {"cents": int, "rake_rate": float, "rake_cap": float, "limit": bool}
    kinds |= dict.fromkeys(("payouts", "others"), tuple[float, ...])
    kinds |= dict.fromkeys(("surplus", "blinds"), tuple[int, int])
    stakes = Stakes(pot=0, stack=0, **_given(section, **kinds))
    entrants, payouts = 2 + len(stakes.others), list(stakes.payouts)
    section.require(
        0 < stakes.cents <= _MOST
        and 0 <= stakes.rake_rate <= (not payouts)
        and stakes.rake_cap > 0
        and all(0 <= blind <= _MOST for blind in stakes.blinds)
        and len(payouts) <= entrants <= MOST_ENTRANTS
        and all(0 <= prize <= _MOST for prize in payouts)
        and payouts == sorted(payouts, reverse=True)
        and all(0 < stack <= _MOST for stack in stakes.others),
        "the chip, the blinds, the rake or the prizes make no sense",
    )
    pot, stack = (round(amount * WHOLE) // stakes.cents for amount in (spot.pot, spot.stack))
    stakes = replace(stakes, pot=pot, stack=stack)
    if (stakes.amount(pot), stakes.amount(stack)) != (spot.pot, spot.stack) or not stakes.worth > 0:
        raise PackError("manifest: the pot and the stack do not fit the stakes")
    return stakes
