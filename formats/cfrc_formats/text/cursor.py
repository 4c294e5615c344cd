"""Parse all the records of a file at once, a field at a time."""

from cfrc_formats.arrays import Array, Bool, Int64
from cfrc_formats.text.tokens import Tokens


class Cursor:
    """A position in each record. Faults are held back, so that `finish` reports the earliest.

    A `where` argument picks the records that take part in a step.
    """

    def __init__(self, tokens: Tokens, kind: Array, first: Int64, end: Int64, record: str) -> None:
        self.at = first.copy()  # [records] -> token
        self._end = end  # [records] -> token
        self._tokens = tokens
        self._kind = kind  # [tokens + 1]
        self._record = record
        self._faults: list[tuple[int, int, str]] = []

    def accept(self, kind: int | None, where: Bool | None = None) -> Bool:
        """Step over a token of this kind (None for any), and say which records had one."""
        found: Bool = self.at < self._end
        if kind is not None:
            found &= self._kind.take(self.at) == kind
        if where is not None:
            found &= where
        self.at += found
        return found

    def expect(self, kind: int | None, what: str, where: Bool | None = None) -> None:
        found = self.accept(kind, where)
        self.require(found if where is None else found | ~where, what)

    def require(self, holds: Bool, what: str) -> None:
        """Note a fault at the first record for which `holds` is false."""
        if holds.all():
            return
        record = holds.argmin()
        token = int(self.at[record])
        if token < self._end[record]:
            self.note(token, what)
        else:
            message = f"expected {what}, found the end of the {self._record}"
            self._faults.append((2 * token - 1, token - 1, message))

    def note(self, token: int, what: str) -> None:
        message = f"expected {what}, found {self._tokens.show(token)}"
        self._faults.append((2 * token, token, message))

    def finish(self) -> None:
        if self._faults:
            _, token, message = min(self._faults, key=lambda fault: fault[0])
            raise self._tokens.error(token, message)
