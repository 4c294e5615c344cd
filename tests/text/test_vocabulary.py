import random

import numpy as np

from cfrc_formats.strings import Strings
from cfrc_formats.text.vocabulary import Vocabulary


def test_it_numbers_words_as_a_dict_does():
    """Enough words that the table grows many times, and that some share a 32-bit hash."""
    rng = random.Random(0)
    texts = [f"{rng.getrandbits(rng.choice([4, 44, 100])):x}" for _ in range(400_000)]
    texts.append("long" * 100_000)
    numbers = {}
    expected = [numbers.setdefault(text, len(numbers)) for text in texts]
    vocabulary = Vocabulary([])
    assert vocabulary.add_strings(Strings.of(texts)).tolist() == expected
    assert list(vocabulary.spell(np.arange(len(vocabulary)))) == list(numbers)
