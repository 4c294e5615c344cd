"""The keys and tensors of a factored game."""

from collections.abc import Mapping

import numpy as np

from cfrc.frontends.factored import FactoredGame, Notation
from cfrc.passes.order_forests import Ordered, records, whole_numbers
from cfrc_formats.base import GameError, Int32, Limits, Record, Strings
from cfrc_formats.tree.features import Features
from cfrc_formats.tree.labels import Labels
from cfrc_formats.tree.notation import MOST_FIELDS, UNWRITTEN, SpelledKeys, SummedTensors


class Labelled(Record):
    labels: Labels
    features: Features | None


def label_forests(game: FactoredGame, ordered: Ordered, limits: Limits) -> Labelled:
    slots, names = ordered.slots, list[str]()
    slot_id, slot_action = np.empty((2, slots.count), np.int32)
    for player, (forest, number) in enumerate(zip(game.forests, ordered.sequences, strict=True)):
        name = f"forests[{player}]"
        own = _strings(forest.action_keys, f"{name}.action_keys")
        ids = whole_numbers(forest.actions, f"{name}.actions", (len(number) - 1,), len(own))
        slot_id[number[1:]], slot_action[number[1:]] = ids, ids + len(names)
        names += own
    if not Features.rise(slot_id, slots):
        raise GameError("the actions of an infoset must be in rising order, and each come once")
    if not isinstance(game.notation, Notation | None):
        raise GameError(f"notation must be a Notation, not {game.notation!r:.80}")
    keys = _spelled(game, game.notation, ordered) if game.notation else _listed(game, ordered)
    limits.check_label_bytes(len((keys.texts if isinstance(keys, SpelledKeys) else keys).text))
    labels = Labels(
        ("Player 0", "Player 1"), keys, Strings.of(names), slot_action, slot_id.astype(np.int64)
    )
    if not (game.notation and game.notation.tensors is not None and isinstance(keys, SpelledKeys)):
        return Labelled(labels, None)
    try:
        tensors = np.asarray(game.notation.tensors).astype(np.float32, casting="same_kind")
    except (TypeError, ValueError):
        raise GameError("notation.tensors must be an array of numbers") from None
    if tensors.ndim != 2 or len(tensors) != len(keys.writes) or not np.isfinite(tensors).all():
        raise GameError(
            f"notation.tensors needs a row of finite numbers for each of {len(keys.writes):,} steps"
        )
    actions = max(len(forest.action_keys) for forest in game.forests)
    return Labelled(labels, Features(SummedTensors(slots, keys.step, tensors), slot_id, actions))


def _strings(given: object, name: str, unique: bool = True) -> list[str]:
    if isinstance(given, str) or not np.iterable(given):
        raise GameError(f"{name} must be a list of strings")
    strings, seen = list(given), set()
    for text in strings:
        if not isinstance(text, str):
            raise GameError(f"{name} holds {text!r:.80}, which is not a string")
        if unique and text in seen:
            raise GameError(f"{name} holds {text!r:.80} twice")
        seen.add(text)
    return list(map(str, strings))


def _listed(game: FactoredGame, ordered: Ordered) -> Strings:
    """An infoset without a key goes by its number in its forest."""
    keys = list[str]()
    for player, (forest, order) in enumerate(zip(game.forests, ordered.infosets, strict=True)):
        name = f"forests[{player}]"
        if forest.steps is not None:
            raise GameError(f"{name} has steps, which need the game's notation")
        given = [f"#{at}" for at in range(len(order))] if forest.keys is None else forest.keys
        if len(own := _strings(given, f"{name}.keys")) != len(order):
            raise GameError(f"{name} has {len(own):,} keys for {len(order):,} infosets")
        keys += map(own.__getitem__, order.tolist())
    return Strings.of(keys)


def _spelled(game: FactoredGame, notation: Notation, ordered: Ordered) -> SpelledKeys:
    blank, numbers = _strings(notation.blank, "notation.blank", unique=False), dict[str, int]()
    if not 0 < len(blank) <= MOST_FIELDS:
        raise GameError(f"a notation has 1 to {MOST_FIELDS} fields, not {len(blank):,}")

    def numbered(texts: list[str]) -> Int32:
        return np.array([numbers.setdefault(text, len(numbers)) for text in texts], np.int32)

    written = records(notation.steps, "notation.steps", Mapping)  # type: ignore[type-abstract]
    writes = np.full((len(written), len(blank)), UNWRITTEN, np.int32)
    for at, step in enumerate(written):
        fields = whole_numbers(
            list(step), f"the fields of notation.steps[{at}]", (None,), len(blank)
        )
        writes[at, fields] = numbered(
            _strings(step.values(), f"notation.steps[{at}]", unique=False)
        )
    steps = []
    for player, (forest, order) in enumerate(zip(game.forests, ordered.infosets, strict=True)):
        if forest.steps is None or forest.keys is not None:
            raise GameError(f"with a notation, forests[{player}] has steps and no keys")
        steps.append(
            whole_numbers(forest.steps, f"forests[{player}].steps", order.shape, len(writes))[order]
        )
    ignored = whole_numbers(notation.ignored, "notation.ignored", (None,), len(blank))
    blanks = numbered(blank)
    keys = SpelledKeys(
        ordered.slots, np.concatenate(steps), Strings.of(numbers), blanks, writes, ignored
    )
    if fault := keys.fault():
        raise GameError(f"notation: {fault}")
    return keys
