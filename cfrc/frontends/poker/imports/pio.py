"""PioViewer's tree text: lines of `#Key#value`."""

import re
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial

from cfrc.frontends.poker.imports.common import (
    NUMBER,
    chip_for,
    read_amount,
    read_board,
    read_decimal,
)
from cfrc.frontends.poker.spot import STREETS, Spot
from cfrc.frontends.poker.spot_file import spot_from
from cfrc.frontends.poker.tables import Value
from cfrc_formats.base import GameError, naming, warn
from cfrc_formats.poker.sizes import parse_size
from cfrc_formats.poker.stakes import WHOLE
from cfrc_runtime.poker.ranges import parse_range

_KEY = re.compile(r"#([^#\s][^#]*)(?:#(.*))?")
_NEARLY_A_KEY = re.compile(r"(#\s+)?[A-Z][\w.]*#")
_EDITS = {"add_line", "remove_line", "force_line"}
_LISTS = {"BetSize": "bet", "RaiseSize": "raise", "DonkBetSize": "donk"}
_IGNORED_SWITCH = re.compile(r"CapEnabled|MergeSimilarBets|UseUnified\w*|\w+Config\.Dont3bet")
_SILENT = re.compile(r"TreeBuilding|Cap\w*|MergeSimilarBets\w+|Unified\w*|(Rake|ICM)\..*")
_QUIRKS = {"half": "that lands on half a chip, which PioSOLVER may round down"}


class _Keys:
    """Each is taken once, so that those left over are known."""

    def __init__(self, text: str) -> None:
        lines = [line.strip() for line in text.splitlines()]
        self.left: dict[str, str] = {}
        for key, value in (m.groups("") for line in lines if (m := _KEY.match(line))):
            if self.left.setdefault(key, value.strip()) != value.strip():
                raise GameError(f"#{key} has two values: keep one spot in a file")
        if not self.left:
            raise GameError(
                "there is no line such as #Pot#100: copy the tree's text from PioViewer"
            )
        for command in sorted(_EDITS & {line.partition(" ")[0] for line in lines}):
            warn(f"{command} commands are skipped: the tree is built from the #keys")
        for match in filter(None, map(_NEARLY_A_KEY.match, lines)):
            warn(f"{match[0]!r} is skipped: a key's line starts as in #Pot#100")

    def get(self, key: str, read: Callable[[str], Value]) -> Value | None:
        with naming(f"#{key}"):
            return read(text) if (text := self.left.pop(key, "")) else None

    def require(self, key: str, read: Callable[[str], Value]) -> Value:
        if (value := self.get(key, read)) is None:
            raise GameError(f"#{key} is missing or empty")
        return value

    def is_on(self, key: str) -> bool:
        return bool(self.get(key, _read_switch))


def read_spot(text: str) -> Spot:
    keys = _Keys(text)
    _refuse_other_games(keys)
    pot, stack = keys.require("Pot", read_amount), keys.require("EffectiveStacks", read_amount)
    board, chip = keys.require("Board", read_board), chip_for(pot, stack)
    threshold = keys.get("AllinThreshold", partial(read_decimal, most=100))
    behind = (1 - (100 if threshold is None else threshold) / Fraction(100)) * stack
    document: dict[str, object] = {
        "board": board,
        "pot": float(pot),
        "stack": float(stack),
        "ranges": {
            "oop": keys.require("Range0", parse_range),
            "ip": keys.require("Range1", parse_range),
        },
        "tree": {"allin_behind": float(behind // chip * chip)},
    }
    limit = keys.get("AddAllinOnlyIfLessThanThisTimesThePot", read_decimal)
    allin = ["allin"] if limit is None else [f"allin<={float(limit):.12g}%"] * bool(limit)
    for number, street in enumerate(STREETS):
        own = partial(_read_config, keys, allin=allin, cents=int(chip * WHOLE))
        oop, ip = own(f"{street.title()}Config"), own(f"{street.title()}ConfigIP")
        if keys.is_on(f"{street.title()}ConfigIP.Dont3bet"):
            ip["3bet"] = []  # IP makes a street's second raise only against a check-raise
        del ip["donk"]
        if number <= len(board.split()) - 3:
            del oop["donk"]
        document[street] = {"oop": oop, "ip": ip}
    document |= _read_rake(keys)
    _warn_of_the_rest(keys)
    return replace(spot_from(document), quirks=_QUIRKS)


def _refuse_other_games(keys: _Keys) -> None:
    if "PreflopConfiguration" in keys.left:
        raise GameError("#PreflopConfiguration: only postflop trees are read")
    if (kind := keys.get("Type", str)) not in (None, "NoLimit"):
        raise GameError(f"#Type: {kind!r} is not NoLimit")
    if keys.is_on("ICM.Enabled"):
        raise GameError("#ICM.Enabled: turn it off, run `cfrc convert`, and add [icm] to the spot")
    advice = "take it out, run `cfrc convert`, and edit the spot with tree.add and tree.remove"
    for key in filter(keys.is_on, ("ForceIPBet", "ForceOOPBet")):
        raise GameError(f"#{key}: {advice}")
    for key in (key for key in ("RemovedLines", "ExtraLines") if keys.get(key, str)):
        raise GameError(f"#{key}: {advice}")


def _read_config(keys: _Keys, name: str, allin: list[str], cents: int) -> dict[str, list[str]]:
    added, lists = allin * keys.is_on(f"{name}.AddAllin"), {}
    for theirs, ours in _LISTS.items():
        sizes = keys.get(f"{name}.{theirs}", partial(_read_sizes, ours == "raise", cents))
        lists[ours] = sizes + added if sizes else []
    return lists


def _read_sizes(is_raise: bool, cents: int, text: str) -> list[str]:
    words = text.lower().replace(",", " ").split()
    sizes = [w + "%" if NUMBER.fullmatch(w) else w + " call" * w.endswith("x") for w in words]
    for size in sizes:
        parse_size(size, is_raise=is_raise, cents=cents)
    return sizes


def _read_rake(keys: _Keys) -> dict[str, object]:
    if not keys.is_on("Rake.Enabled"):
        return {}
    rate = keys.require("Rake.Fraction", partial(read_decimal, most=1))
    if not (cap := keys.get("Rake.Cap", read_decimal)):
        warn("#Rake.Cap is 0 or missing, which here means no rake")
    return {"rake": {"rate": f"{float(100 * rate):.10f}%", "cap": float(cap or 0)}}


def _warn_of_the_rest(keys: _Keys) -> None:
    if keys.get("MinimumBetsize", read_decimal):
        warn("#MinimumBetsize is not applied: the least bet is one chip")
    for key in list(keys.left):
        if _IGNORED_SWITCH.fullmatch(key):
            if keys.is_on(key):
                warn(f"#{key} is not applied, so the tree may differ from PioSOLVER's")
        elif not _SILENT.fullmatch(key) or keys.left[key].lower() == "true":  # a mistyped switch
            warn(f"#{key} is not a key that cfrc knows, and is skipped")


def _read_switch(text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise GameError(f"{text!r} is not True or False")
    return text.lower() == "true"
