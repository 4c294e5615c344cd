"""The keys that look-ups and exports know infosets and actions by."""

from collections.abc import Mapping

import numpy as np

from cfrc_formats.base import Array, Int32, Int64, PackError, Record, Strings
from cfrc_formats.base.game import KEYS
from cfrc_formats.container.section import Section
from cfrc_formats.summary import TreeSummary
from cfrc_formats.tree.notation import MOST_FIELDS, UNWRITTEN, SpelledIndex, SpelledKeys
from cfrc_formats.tree.slots import Slots


class Labels(Record):
    players: tuple[str, ...]
    infoset_keys: Strings | SpelledKeys  # [infosets] unique within a player
    action_keys: Strings  # [action keys]
    slot_action: Int32  # [slots] -> action key, unique within an infoset
    slot_id: Int64 | None  # [slots] the source's own action ids, if it has any
    keyed_by: str = "strings"  # as in `GameSpec`

    def to_section(self, node_action: Int32 | None) -> Section:
        """`node_action` is [nodes] -> action key, and goes along when the tree does."""
        optional = {"slot_id": self.slot_id, "node_action": node_action}
        arrays: dict[str, Array] = {name: a for name, a in optional.items() if a is not None}
        arrays["slot_action"] = self.slot_action
        strings = {"action_keys": self.action_keys}
        if isinstance(own := self.infoset_keys, SpelledKeys):
            arrays |= {name: getattr(own, name) for name in ("step", "blank", "writes", "ignored")}
            strings["texts"] = own.texts
        else:
            strings["infoset_keys"] = own
        for name, keys in strings.items():
            arrays |= {f"{name}.text": keys.text, f"{name}.start": keys.start}
        unusual = {} if self.keyed_by == "strings" else {"keyed_by": self.keyed_by}
        return Section("labels", arrays, {"players": list(self.players), **unusual})

    @classmethod
    def from_section(cls, section: Section, game: TreeSummary, slots: Slots) -> "Labels":
        players = section.value("players", tuple[str, ...])
        section.require(len(players) == game.players, "there must be a name for each player")
        action_keys = _read_strings(section, "action_keys", None)
        keyed_by = section.value("keyed_by", str) if "keyed_by" in section.meta else "strings"
        section.require(keyed_by in KEYS, f"keyed_by is one of {', '.join(KEYS)}")
        has_ids = "slot_id" in section.arrays
        return cls(
            players=players,
            infoset_keys=_read_keys(section, game, slots),
            action_keys=action_keys,
            slot_action=section.indices("slot_action", len(action_keys), game.slots),
            slot_id=section.array("slot_id", np.int64, game.slots) if has_ids else None,
            keyed_by=keyed_by,
        )

    def index(self, slots: Slots) -> list[Mapping[str, int]]:
        """[players] key -> infoset."""
        if isinstance(self.infoset_keys, SpelledKeys):
            return [SpelledIndex(self.infoset_keys, player) for player in range(slots.players)]
        keys = iter(self.infoset_keys)
        known: list[Mapping[str, int]] = [
            {key: infoset for infoset, key in zip(slots.infosets_of(player), keys, strict=False)}
            for player in range(slots.players)
        ]
        if sum(map(len, known)) < slots.infosets:
            raise PackError("section 'labels': two infosets of one player have the same key")
        return known

    def verify_unique(self, section: Section, slots: Slots) -> None:
        """It decodes every key, so a load that looks none up does without it."""
        self.index(slots)
        if isinstance(self.infoset_keys, SpelledKeys) and (fault := self.infoset_keys.fault()):
            section.fail(fault)
        first: dict[str, int] = {}
        text = np.array([first.setdefault(key, len(first)) for key in self.action_keys], np.int64)
        pairs = np.sort(text[self.slot_action] * slots.infosets + slots.infoset)
        section.require(np.diff(pairs).all(), "two actions of one infoset have the same key")


def _read_keys(section: Section, game: TreeSummary, slots: Slots) -> Strings | SpelledKeys:
    if not (game.factors and "step" in section.arrays):
        return _read_strings(section, "infoset_keys", slots.infosets + 1)
    texts = _read_strings(section, "texts", None)
    fields = len(blank := section.indices("blank", len(texts), None))
    section.require(0 < fields <= MOST_FIELDS, f"a key has 1 to {MOST_FIELDS} fields")
    writes = section.indices("writes", len(texts), None, fields, first=UNWRITTEN)
    step = section.indices("step", len(writes), slots.infosets)
    return SpelledKeys(slots, step, texts, blank, writes, section.indices("ignored", fields, None))


def _read_strings(section: Section, name: str, starts: int | None) -> Strings:
    text = section.array(f"{name}.text", np.uint8, None)
    start = section.array(f"{name}.start", np.int64, starts, within=(0, len(text)))
    whole = len(start) > 0 and start[0] == 0 and start[-1] == len(text)
    section.require(whole and (np.diff(start) >= 0).all(), f"{name}.start is out of order")
    return Strings(text, start)
