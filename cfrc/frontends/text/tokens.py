"""Stream a text file into tokens, so that the readers work on arrays of integers."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from cfrc.frontends.text.vocabulary import Vocabulary
from cfrc_formats import GameError, Limits
from cfrc_formats.base import Bool, Bytes, Int32, Int64, PathLike, Progress, Record
from cfrc_runtime.devices.cpu.jit import jit

BLOCK = 2**18  # characters read at a time
BLANK = 0  # the empty word, which also stands for the end of the file
QUOTE = ord('"')

_PLAIN, _SPACE, _MARK, _STRING = range(4)
_BACKSLASH, _NEWLINE = b"\\\n"


class Syntax(Record, kw_only=True):
    keywords: tuple[str, ...]  # words 1, 2, ... of the vocabulary
    marks: bytes  # tokens even with no space around them; a quote among them opens a string
    opens_node: Callable[[Int32], Bool]  # of some tokens' words; it may leave out the first


class Tokens(Record):
    """A string's word is its opening quote, then its text with the escapes resolved."""

    vocabulary: Vocabulary
    word: Int32  # [tokens + 1] -> word; BLANK after the last token
    line: Int32  # [tokens + 1] from 1
    syntax: Syntax
    open_string: int  # the line of a string that runs to the end of the file, else 0

    def __len__(self) -> int:
        return len(self.word) - 1

    def text(self, token: int) -> str:
        return self.vocabulary[self.word[token]]

    def show(self, token: int) -> str:
        """A token as a message quotes it."""
        if token == len(self):
            return "the end of the file"
        text = self.text(token)
        if text == "\n":
            return "the end of the line"
        is_string = QUOTE in self.syntax.marks and text.startswith('"')
        return f"the string {excerpt(text[1:])}" if is_string else excerpt(text)

    def show_all(self, at: Int64) -> str:
        """A list of tokens as a message quotes it."""
        shown = [excerpt(self.text(token).removeprefix('"')) for token in at[:12]]
        if len(at) > len(shown):
            shown.append(f"... {len(at):,} in all")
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
    size = Path(path).stat().st_size
    vocabulary = Vocabulary(("", *syntax.keywords), room=min(size, 2**28))
    classes = np.full(256, _PLAIN, np.uint8)  # [bytes]
    classes[list(b" \t\n\v\f")] = _SPACE
    classes[list(syntax.marks)] = [_STRING if mark == QUOTE else _MARK for mark in syntax.marks]
    words, lines = [], []
    rest, line, nodes, done = bytearray(), 1, 0, 0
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
            nodes += int(np.count_nonzero(syntax.opens_node(words[-1])))
            limits.check_nodes(nodes)
            if len(rest) > BLOCK:
                limits.check_label_bytes(len(rest))
            progress("reading", min(done, size or done), size or None)
    last_line = max((int(block[-1]) for block in lines if len(block)), default=1)
    word = np.concatenate([*words, [BLANK]], dtype=np.int32)
    word_line = np.concatenate([*lines, [last_line]], dtype=np.int32)
    return Tokens(vocabulary, word, word_line, syntax, open_string=line if rest else 0)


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
            while stop < size and text[np.uint64(stop)] != QUOTE:
                stop += 2 if text[np.uint64(stop)] == _BACKSLASH else 1
        if stop >= size and kind != _MARK:
            break
        token = np.uint64(count)  # unsigned indices spare a test for negatives
        first[token], end[token], lines[token] = at, stop, line
        if kind == _MARK:
            line += text[np.uint64(at)] == _NEWLINE
        elif kind == _STRING:
            # Resolve the escapes in place.
            read = write = at + 1
            while read < stop:
                if text[np.uint64(read)] == _BACKSLASH:
                    read += text[read + 1] == QUOTE or text[read + 1] == _BACKSLASH
                byte = text[np.uint64(write)] = text[np.uint64(read)]
                line += byte == _NEWLINE
                read, write = read + 1, write + 1
            end[count] = write
            stop += 1
        count += 1
        at = stop
    return count, at, line
