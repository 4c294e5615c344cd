import random

import numpy as np

from cfrc.frontends.text import vocabulary
from cfrc_formats.base.strings import Strings


def assert_numbered_as_by_a_dict(texts):
    numbers = {}
    expected = [numbers.setdefault(text, len(numbers)) for text in texts]
    words = vocabulary.Vocabulary([])
    assert words.add_strings(Strings.of(texts)).tolist() == expected
    assert list(words.spell(np.arange(len(words)))) == list(numbers)


def test_the_table_grows():
    rng = random.Random(0)
    texts = [f"{rng.getrandbits(rng.choice([4, 26, 32, 100])):x}" for _ in range(50_000)]
    assert_numbered_as_by_a_dict([*texts, "long" * 100_000, *texts])


def test_long_words_with_one_digest_stay_apart(monkeypatch):
    monkeypatch.setattr(vocabulary, "_digest", lambda source, first, end, digests: digests.fill(1))
    texts = [
        "x" * before + "y" + "x" * (n - before) for n in range(7, 30) for before in range(n + 1)
    ]
    assert_numbered_as_by_a_dict(texts * 2)
