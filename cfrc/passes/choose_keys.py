"""Keys: a label where it is non-blank and unique, else `#` and a number."""

from collections import Counter

import numpy as np

from cfrc.passes.lay_out_slots import SlotLayout
from cfrc.passes.validate import ValidGame
from cfrc_formats.base import Bool, Int32, Int64, Record, Strings, offsets
from cfrc_formats.tree.labels import Labels
from cfrc_runtime.devices.cpu.jit import jit

_BLANK = bytes(code for code in range(128) if chr(code).isspace())


class Keys(Record):
    labels: Labels
    node_action: Int32  # [nodes] -> action key of the edge from the parent; -1 at the root


def choose_keys(game: ValidGame, layout: SlotLayout) -> Keys:
    spec, slots = game.spec, layout.slots
    infoset_keys, text = list[bytes](), spec.infoset_labels.text.tobytes()
    for player in range(slots.players):
        infosets = layout.source_infoset[slots.infosets_of(player)]
        bounds = (spec.infoset_labels.start[infosets + end].tolist() for end in (0, 1))
        labels = [text[first:end] for first, end in zip(*bounds, strict=True)]
        infoset_keys += _infoset_keys(labels, spec.infoset_numbers[infosets].tolist())
    lengths = np.fromiter(map(len, infoset_keys), np.int64, len(infoset_keys))
    action_keys, node_action = _action_keys(game)
    slot_node = layout.slot_node()
    labels_section = Labels(
        players=tuple(Strings.of(spec.players)),
        infoset_keys=Strings(np.frombuffer(b"".join(infoset_keys), np.uint8), offsets(lengths)),
        action_keys=action_keys,
        slot_action=node_action[slot_node],
        slot_id=None if spec.action_ids is None else spec.action_ids[spec.action[slot_node]],
        keyed_by=spec.keyed_by or "strings",
    )
    return Keys(labels_section, node_action)


def _infoset_keys(encoded: list[bytes], numbers: list[int]) -> list[bytes]:
    is_plain = all(map(bytes.isascii, encoded)) and all(label.strip(_BLANK) for label in encoded)
    if is_plain and len(set(encoded)) == len(encoded):  # as in most games
        return encoded
    labels = [label.decode(errors="backslashreplace") for label in encoded]
    uses = Counter(labels)
    keys = list(labels)
    holder = {label: at for at, label in enumerate(labels) if label.startswith("#")}
    for at, label in enumerate(labels):
        # A label such as "#3" gives way when infoset 3 needs that key, and so on in a chain.
        gives_way = at if uses[label] > 1 or not label.strip() else None
        while gives_way is not None:
            keys[gives_way] = f"#{numbers[gives_way]}"
            gives_way = holder.pop(keys[gives_way], None)
    return list(map(str.encode, keys))


def _action_keys(game: ValidGame) -> tuple[Strings, Int32]:
    spec, shape = game.spec, game.shape
    keys = list(spec.action_labels)
    firsts = (at for at, key in enumerate(keys) if key.startswith("#") and shape.text[at] == at)
    number = {keys[at]: at for at in firsts}
    action = np.concatenate([np.array([-1], np.int32), shape.text[spec.action[1:]]])
    blank = np.array([not key.strip() for key in keys] + [False])
    by_parent = np.argsort(spec.parent, kind="stable")
    unusable = blank[action] | _repeated(by_parent, spec.parent, action, len(keys))
    while unusable.any():  # again if a fallback such as "#1" meets a sibling's label
        position = shape.position[unusable]
        fallbacks = [f"#{at}" for at in range(position.max() + 1)]
        for key in fallbacks:
            if number.setdefault(key, len(keys)) == len(keys):
                keys.append(key)
        action[unusable] = np.array([number[key] for key in fallbacks])[position]
        unusable = _repeated(by_parent, spec.parent, action, len(keys))
    return Strings.of(keys), action


@jit
def _repeated(by_parent: Int64, parent: Int32, action: Int32, keys: int) -> Bool:
    """[nodes] whether a sibling has the same key."""
    repeated = np.zeros(len(parent), np.bool_)
    holder = np.zeros(keys, np.int64)  # [keys] -> the last node seen with it
    for node in by_parent[1:]:
        other = holder[action[node]]
        if parent[other] == parent[node]:
            repeated[node] = repeated[other] = True
        holder[action[node]] = node
    return repeated
