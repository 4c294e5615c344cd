"""Stream a text file into tokens, so that the readers work on arrays of integers."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cfrc.frontends.text.vocabulary import Vocabulary
from cfrc_formats.arrays import Bytes, Int32, Int64
from cfrc_formats.atomic import PathLike
from cfrc_formats.errors import GameError
from cfrc_formats.limits import Limits
from cfrc_formats.progress import Progress
from cfrc_runtime.devices.cpu.jit import jit

BLOCK = 2**18  # characters read at a time
BLANK = 0  # the empty word, which also stands for the end of the file
QUOTE = ord('"')

_PLAIN, _SPACE, _MARK, _STRING = range(4)
_BACKSLASH, _NEWLINE = b"\\\n"


@dataclass(frozen=True, kw_only=True)
class Syntax:
    keywords: tuple[str, ...]  # words 1, 2, ... of the vocabulary
    marks: bytes = b""  # characters that are tokens even with no space around them
    has_strings: bool = False
    count_nodes: Callable[[Int32, Int32], int]  # a lower bound, from some tokens' words and lines


@dataclass(frozen=True, eq=False)
class Tokens:
    """A string's word is its opening quote, then its text with the escapes resolved."""

    vocabulary: Vocabulary
    word: Int32  # [tokens + 1] -> word; BLANK after the last token
    line: Int32  # [tokens + 1] from 1
    has_strings: bool
    open_string: int  # the line of a string that runs to the end of the file, else 0

    def __len__(self) -> int:
        return len(self.word) - 1

    def text(self, token: int) -> str:
        return self.vocabulary[self.word[token]]

    def distinct(self, at: Int64) -> tuple[Int64, Int32]:
        """One of these tokens for each word among them, and [at] -> that one's position."""
        words, which = self.vocabulary.distinct(self.word.take(at))
        examples = np.full(len(words), len(self))
        np.minimum.at(examples, which, at)
        return examples, which

    def show(self, token: int) -> str:
        """A token as a message quotes it."""
        if token == len(self):
            return "the end of the file"
        text = self.text(token)
        is_string = self.has_strings and text.startswith('"')
        return f"the string {excerpt(text[1:])}" if is_string else excerpt(text)

    def show_all(self, words: Int32, skip: int = 0) -> str:
        """A list of words as a message quotes it, less the first `skip` bytes of each."""
        shown = [excerpt(text) for text in self.vocabulary.spell(words[:12], skip)]
        if len(words) > len(shown):
            shown.append(f"... {len(words):,} in all")
        return f"[{', '.join(shown)}]"

    def error(self, token: int, message: str) -> GameError:
        if self.open_string:
            message += (
                f" (the string that opens on line {self.open_string} is never closed, "
                "so a quote is missing)"
            )
        return GameError(f"line {self.line[token]}: {message}")


def excerpt(text: str) -> str:
    """Quoted, with invisible characters spelled out and a long middle left out."""
    return repr(text if len(text) <= 120 else f"{text[:40]}...{text[-60:]}")


def read_tokens(path: PathLike, syntax: Syntax, limits: Limits, progress: Progress) -> Tokens:
    vocabulary = Vocabulary(("", *syntax.keywords))
    classes = _byte_classes(syntax)
    words, lines = [], []
    rest, line, nodes, done = bytearray(), 1, 0, 0
    size = Path(path).stat().st_size
    with Path(path).open(encoding="utf-8-sig", errors="backslashreplace") as file:
        more = True
        while more:
            # A token cut by the block's end is scanned again; doubling keeps that linear.
            block = file.read(max(BLOCK, len(rest))).encode()
            more, done = bool(block), done + len(block)
            text = rest + (block or b"\n")
            _require_text(text, line)
            data = np.frombuffer(text, np.uint8)
            first, end = np.empty((2, len(data)), np.int64)
            token_lines = np.empty(len(data), np.int32)
            count, stop, line = _scan(data, classes, line, first, end, token_lines)
            rest = text[stop:]
            words.append(vocabulary.add(data, first[:count], end[:count]))
            lines.append(token_lines[:count].copy())
            nodes += syntax.count_nodes(words[-1], lines[-1])
            limits.check_nodes(nodes)
            if len(rest) > BLOCK:
                limits.check_label_bytes(len(rest))
            progress("reading", min(done, size or done), size or None)
    last_line = max((int(block[-1]) for block in lines if len(block)), default=1)
    return Tokens(
        vocabulary,
        np.concatenate([*words, [BLANK]], dtype=np.int32),
        np.concatenate([*lines, [last_line]], dtype=np.int32),
        syntax.has_strings,
        open_string=line if rest else 0,
    )


def _byte_classes(syntax: Syntax) -> Bytes:
    classes = np.full(256, _PLAIN, np.uint8)
    classes[list(b" \t\n\v\f")] = _SPACE
    classes[list(syntax.marks)] = _MARK
    if syntax.has_strings:
        classes[QUOTE] = _STRING
    return classes


def _require_text(text: bytearray, line: int) -> None:
    if (at := text.find(0)) >= 0:
        line += text.count(_NEWLINE, 0, at)
        raise GameError(
            f"line {line}: a NUL byte, so the file is likely UTF-16, compressed or binary; "
            "save it as UTF-8 text"
        )


@jit
def _scan(
    text: Bytes, classes: Bytes, line: int, first: Int64, end: Int64, lines: Int32
) -> tuple[int, int, int]:
    """Record each whole token. Returns their count, and the byte and line where they stop."""
    size = len(text)
    count = at = 0
    while at < size:
        kind = classes[text[np.uint64(at)]]
        stop = at + 1
        if kind == _SPACE:
            line += text[np.uint64(at)] == _NEWLINE
            at = stop
            continue
        if kind == _PLAIN:
            while stop < size and classes[text[np.uint64(stop)]] == _PLAIN:
                stop += 1
        elif kind == _STRING:
            while stop < size and text[stop] != QUOTE:
                stop += 2 if text[stop] == _BACKSLASH else 1
        if stop >= size and kind != _MARK:
            break
        first[count], end[count], lines[count] = at, stop, line
        if kind == _STRING:
            # Resolve the escapes in place.
            read = write = at + 1
            while read < stop:
                if text[read] == _BACKSLASH:
                    read += text[read + 1] == QUOTE or text[read + 1] == _BACKSLASH
                line += text[read] == _NEWLINE
                text[write] = text[read]
                read, write = read + 1, write + 1
            end[count] = write
            stop += 1
        count += 1
        at = stop
    return count, at, line
