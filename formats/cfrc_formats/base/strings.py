"""A list of strings held as two arrays, so that millions of labels cost no Python objects."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from cfrc_formats.base.arrays import Bytes, Int64, Record
from cfrc_formats.base.runs import offsets


class Strings(Record):
    text: Bytes  # [bytes] UTF-8, one string after another
    start: Int64  # [strings + 1] -> byte

    @classmethod
    def of(cls, strings: Iterable[str]) -> "Strings":
        encoded = [string.encode(errors="backslashreplace") for string in strings]
        lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
        return cls(np.frombuffer(b"".join(encoded), np.uint8), offsets(lengths))

    def __len__(self) -> int:
        return len(self.start) - 1

    def __getitem__(self, index: int) -> str:
        return _decode(self.text.data[self.start[index] : self.start[index + 1]])

    def __iter__(self) -> Iterator[str]:
        text = self.text.data
        return (_decode(text[first:end]) for first, end in pairwise(self.start.tolist()))


def _decode(text: memoryview) -> str:
    return str(text, "utf-8", "backslashreplace")
