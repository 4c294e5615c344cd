"""Write a spot as a spot file that gives the same tree."""

import math
import os
from pathlib import Path
from typing import Any

import tomli_w

from cfrc.frontends.poker.spot import STREETS, Spot, SpotLock
from cfrc_formats.base import ArgumentError
from cfrc_formats.poker.cards import DECKS, board_name
from cfrc_formats.poker.sizes import Sizes
from cfrc_formats.poker.stakes import Stakes
from cfrc_runtime.poker.ranges import range_text

_HEADING = "# Written by cfrc convert. Delete this line, and cfrc will not replace the file.\n"


def spot_text(spot: Spot, folder: Path) -> str:
    """Keys at their defaults are left out. The files that it names are relative to `folder`."""
    if spot.rounds:
        raise ArgumentError("a spot file is of no-limit hold'em: solve a limit game as acpc:FILE")
    tree = {key: float(getattr(spot, key)) for key in ("add_allin", "force_allin", "merge")}
    edits = {"add": spot.add, "remove": spot.remove}
    capped = {} if spot.raise_cap is None else {"raise_cap": spot.raise_cap}
    behind = {"allin_behind": spot.stakes.amount(spot.allin_behind)}
    document = {
        **_amounts(spot.stakes),
        **_ending(spot),
        "big_blind": spot.big_blind,
        "deck": spot.stripped and {cards: name for name, cards in DECKS.items()}[spot.stripped],
        "ranges": dict(zip(("oop", "ip"), map(range_text, spot.ranges), strict=True)),
        "tree": _given(tree | behind | edits) | capped,
        "preflop": _street(*spot.preflop) | ({} if spot.limp else {"limp": False}),
        **{street: _street(*own) for street, own in zip(STREETS, spot.sizes, strict=True)},
        "lock": [_lock(lock, folder) for lock in spot.locks],
    }
    always = {"board": board_name(spot.board), "pot": document["pot"]}
    return _HEADING + tomli_w.dumps(always | _given(document))


def _ending(spot: Spot) -> dict[str, str]:
    names = "preflop", *STREETS
    streets = {"last_street": names[spot.last_street], "showdown": names[len(spot.dealing.deals)]}
    return {key: name for key, name in streets.items() if name != names[-1]}


def _amounts(stakes: Stakes) -> dict[str, Any]:
    pot, stacks = (
        stakes.amount(stakes.pot),
        [stakes.amount(stakes.stack + s) for s in stakes.surplus],
    )
    blinds = list(map(stakes.amount, stakes.blinds))
    usual = 0.01 if any(amount % 1 for amount in (pot, *stacks, *blinds)) else 1
    rate = f"{100 * stakes.rake_rate:.10f}".rstrip("0").rstrip(".") + "%"
    cap = {} if stakes.rake_cap == math.inf else {"cap": stakes.rake_cap}
    return {
        "pot": pot,
        "stack": stacks if any(stakes.surplus) else stacks[0],
        "blinds": any(blinds) and blinds,
        "chip": stakes.amount(1) != usual and stakes.amount(1),
        "rake": stakes.rake_rate and {"rate": rate, **cap},
        "icm": _given({"payouts": stakes.payouts, "others": stakes.others}),
    }


def _street(oop: Sizes, ip: Sizes) -> dict[str, Any]:
    def lists(sizes: Sizes, shared: bool) -> dict[str, list[str]]:
        own = (key for key in sizes if (oop.get(key) == ip.get(key)) == shared)
        needed = (key for key in own if sizes[key] or key not in ("bet", "raise"))
        return {key: [size.text for size in sizes[key]] for key in needed}

    return lists(oop, True) | _given({"oop": lists(oop, False), "ip": lists(ip, False)})


def _lock(lock: SpotLock, folder: Path) -> dict[str, Any]:
    play, where = lock.strategy, {"line": lock.line, **_given({"hands": lock.hands})}
    if isinstance(play, tuple):
        return where | {"forbid": list(play)}
    strategy = os.path.relpath(play, folder) if isinstance(play, Path) else dict(play)
    return where | {"strategy": strategy}


def _given(table: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if value}
