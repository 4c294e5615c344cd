"""Move labels from a file's vocabulary into a game."""

from dataclasses import replace

from cfrc.frontends.text.escapes import decode
from cfrc.frontends.text.vocabulary import Vocabulary
from cfrc_formats.arrays import Array, Int32
from cfrc_formats.game import GameSpec
from cfrc_formats.limits import Limits
from cfrc_formats.strings import Strings


def spell_labels(
    vocabulary: Vocabulary, infosets: Array, actions: Array, limits: Limits, *, quoted: bool
) -> tuple[Strings, Strings, Int32]:
    """The infosets' labels, the distinct action labels, and [actions] -> action label."""
    distinct, which = vocabulary.distinct(actions)
    # A label that the file leaves out is the empty word, which has no quote to drop.
    parts = [(words, quoted & (vocabulary.lengths(words) > 0)) for words in (infosets, distinct)]
    limits.check_label_bytes(sum((vocabulary.lengths(words) - skip).sum() for words, skip in parts))
    return vocabulary.spell(*parts[0]), vocabulary.spell(*parts[1]), which


def decode_labels(game: GameSpec) -> GameSpec:
    return replace(
        game,
        infoset_labels=Strings.of(map(decode, game.infoset_labels)),
        action_labels=Strings.of(map(decode, game.action_labels)),
        title=decode(game.title),
        players=tuple(map(decode, game.players)),
    )
