"""The keys that look-ups and exports know infosets and actions by."""

import numpy as np

from cfrc_formats.base import Array, Int32, Int64, Record, Strings
from cfrc_formats.base.game import KEYS
from cfrc_formats.container.section import Section
from cfrc_formats.summary import TreeSummary
from cfrc_formats.tree.slots import Slots


class Labels(Record):
    players: tuple[str, ...]
    infoset_keys: Strings  # [infosets] unique within a player
    action_keys: Strings  # [action keys]
    slot_action: Int32  # [slots] -> action key, unique within an infoset
    slot_id: Int64 | None  # [slots] the source's own action ids, if it has any
    keyed_by: str = "strings"  # as in `GameSpec`

    def to_section(self, node_action: Int32 | None) -> Section:
        """`node_action` is [nodes] -> action key, and goes along when the tree does."""
        optional = {"slot_id": self.slot_id, "node_action": node_action}
        arrays: dict[str, Array] = {name: a for name, a in optional.items() if a is not None}
        arrays["slot_action"] = self.slot_action
        for name, keys in ("infoset_keys", self.infoset_keys), ("action_keys", self.action_keys):
            arrays |= {f"{name}.text": keys.text, f"{name}.start": keys.start}
        unusual = {} if self.keyed_by == "strings" else {"keyed_by": self.keyed_by}
        return Section("labels", arrays, {"players": list(self.players), **unusual})

    @classmethod
    def from_section(cls, section: Section, game: TreeSummary) -> "Labels":
        players = section.value("players", tuple[str, ...])
        section.require(len(players) == game.players, "there must be a name for each player")
        action_keys = _read_strings(section, "action_keys", None)
        keyed_by = section.value("keyed_by", str) if "keyed_by" in section.meta else "strings"
        section.require(keyed_by in KEYS, f"keyed_by is one of {', '.join(KEYS)}")
        has_ids = "slot_id" in section.arrays
        return cls(
            players=players,
            infoset_keys=_read_strings(section, "infoset_keys", sum(game.infosets) + 1),
            action_keys=action_keys,
            slot_action=section.indices("slot_action", len(action_keys), game.slots),
            slot_id=section.array("slot_id", np.int64, game.slots) if has_ids else None,
            keyed_by=keyed_by,
        )

    def verify_unique(self, section: Section, slots: Slots) -> None:
        """It decodes every key, so a load that looks none up does without it."""
        keys = set(zip(slots.player.tolist(), self.infoset_keys, strict=True))
        section.require(len(keys) == slots.infosets, "two infosets of one player have the same key")
        first: dict[str, int] = {}
        text = np.array([first.setdefault(key, len(first)) for key in self.action_keys], np.int64)
        pairs = np.sort(text[self.slot_action] * slots.infosets + slots.infoset)
        section.require(np.diff(pairs).all(), "two actions of one infoset have the same key")


def _read_strings(section: Section, name: str, starts: int | None) -> Strings:
    text = section.array(f"{name}.text", np.uint8, None)
    start = section.array(f"{name}.start", np.int64, starts, within=(0, len(text)))
    whole = len(start) > 0 and start[0] == 0 and start[-1] == len(text)
    section.require(whole and (np.diff(start) >= 0).all(), f"{name}.start is out of order")
    return Strings(text, start)
