"""The list that `cfrc solve-many` works through, and the files that each entry leaves."""

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cfrc.cli.files import SUFFIX, files_of
from cfrc.frontends.sources import is_spot
from cfrc_formats.base import PackError, replacing_text
from cfrc_formats.container.header import HEADER_BYTES
from cfrc_formats.pack import Pack

RECEIPTS = ".progress"  # the folder, beside the solved packs, that lets a later run skip them


@dataclass(frozen=True)
class Job:
    """A receipt says which input owns the name, what was asked, and the result once it is saved."""

    source: str
    board: str | None  # in place of the spot's own
    identity: str  # the same from any working directory
    solved: Path
    weight: float | None = None  # of the board

    def __str__(self) -> str:
        return f"{self.source} on {self.board}" if self.board else self.source

    @property
    def partial(self) -> Path:
        """An unfinished solve of the receipt's request."""
        return self.solved.parent / RECEIPTS / self.solved.name

    def result_of(self, request: str) -> dict[str, Any] | None:
        """What an earlier run reached, if it was asked the same and its pack is still whole."""
        receipt = _read_receipt(self.solved)
        done = receipt.get("request") == request and _is_whole(self.solved)
        return receipt.get("result") if done and receipt.get("pack") == self._stamp() else None

    def begin(self, request: str) -> None:
        if _read_receipt(self.solved).get("request") != request or not _is_whole(self.partial):
            self.partial.unlink(missing_ok=True)
        self._write_receipt(request=request)

    def finish(self, request: str, result: dict[str, Any]) -> None:
        self._write_receipt(request=request, pack=self._stamp(), result=result)
        self.partial.unlink(missing_ok=True)

    def _stamp(self) -> str:
        """The header's checksum covers the manifest, and that covers every array."""
        with self.solved.open("rb") as stream:
            return f"{stream.read(HEADER_BYTES).hex()} {self.solved.stat().st_size}"

    def _write_receipt(self, **fields: Any) -> None:
        with replacing_text(_receipt_path(self.solved)) as stream:
            json.dump({"input": self.identity} | fields, stream)


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Make the folder, and keep other runs out of it. The lock ends with the process."""
    import filelock

    (folder / RECEIPTS).mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / RECEIPTS / "lock").acquire(blocking=False)
    except filelock.Timeout:
        raise OSError(f"another run is writing to {folder}: wait, or give another -o") from None
    with lock:
        yield


def list_jobs(sources: Iterable[str], boards: Mapping[str, float], folder: Path) -> list[Job]:
    """One job for each source and board. A name that is in demand gets a hash of its input."""
    inputs = {
        _identity(source, board, folder): (source, board)
        for source in sources
        for board in (boards or (None,))
    }
    names = {identity: _name(*each) for identity, each in inputs.items()}
    demand = Counter(name.casefold() for name in names.values())
    jobs = []
    for identity, name in names.items():
        tag = hashlib.sha256(os.fsencode(identity)).hexdigest()[:10]
        plain, tagged = folder / f"{name}{SUFFIX}", folder / f"{name}-{tag}{SUFFIX}"
        owner = _read_receipt(plain).get("input")
        free = not (owner or plain.exists() or _receipt_path(tagged).exists())
        is_ours = owner == identity or (free and demand[name.casefold()] == 1)
        source, board = inputs[identity]
        jobs.append(
            Job(source, board, identity, plain if is_ours else tagged, boards.get(board or ""))
        )
    return jobs


def _is_whole(pack: Path) -> bool:
    with suppress(PackError, FileNotFoundError):
        Pack.load(pack).verify_checksums()
        return True
    return False


def _identity(source: str, board: str | None, folder: Path) -> str:
    for file in files_of(source)[:1]:
        is_script = file == Path(source.rpartition(":")[0])
        script_name = source[source.rindex(":") :] if is_script else ""
        source = f"{file.resolve()}{script_name}"
        with suppress(ValueError):  # on Windows, no relative path leads to another drive
            source = os.path.relpath(file.resolve(), os.path.realpath(folder)) + script_name
    return f"{source} {_cards(board)}" if board else source


def _name(source: str, board: str | None) -> str:
    source = str(files_of(source)[0]) if is_spot(source) and files_of(source) else source
    stem = Path(source).stem if ":" not in Path(source).name else source.rpartition(":")[2]
    words = [stem, _cards(board)] if board else [stem]
    # Short enough for any file system, even at four bytes a letter.
    return "-".join(re.sub(r"[^\w.+-]+", "_", word)[:40].strip("._") or "game" for word in words)


def _cards(board: str) -> str:
    return re.sub(r"[\s,]", "", board)


def _receipt_path(solved: Path) -> Path:
    return solved.parent / RECEIPTS / f"{solved.stem}.json"


def _read_receipt(solved: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(_receipt_path(solved).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return {}
