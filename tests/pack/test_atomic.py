"""A failure or a kill at any step of a write leaves the old file whole."""

import errno
import os
import signal
import stat
import subprocess
import sys
from itertools import count
from pathlib import Path

import psutil
import pytest

from cfrc_formats import Pack
from cfrc_formats.base import files
from cfrc_formats.base.errors import PackError
from support.plain_pack import COMMITTED

OLD, NEW = COMMITTED / "kuhn-raw-1.0.cfrpack", COMMITTED / "kuhn-1.0.cfrpack"
IO_CALLS = {"open", "write", "seek", "fsync", "chmod", "link", "replace"}


def save_failing_at(step, pack, path, error):
    """Raise in place of the step-th call for I/O. Gives whether there was one, and any error."""
    calls, injected = count(), []

    def on_call(frame, event, function):
        if event == "c_call" and function.__name__ in IO_CALLS and next(calls) == step:
            injected.append(error)
            raise error

    previous = sys.getprofile()
    sys.setprofile(on_call)
    try:
        pack.save(path)
    except type(error) as raised:
        return True, raised
    finally:
        sys.setprofile(previous)
    return bool(injected), None


@pytest.fixture(params=["nameless", "hidden"])
def _either_scratch_file(request, monkeypatch, tmp_path):
    if request.param == "hidden":
        monkeypatch.setattr(files, "_OPEN_FILES", tmp_path / "absent")


@pytest.mark.usefixtures("_either_scratch_file")
@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_failure_at_each_step(path, error):
    pack, outcomes = Pack.load(NEW), []
    pack.save(path)
    names = {path.read_bytes(): "new", OLD.read_bytes(): "old"}
    for step in count():
        path.write_bytes(OLD.read_bytes())
        injected, raised = save_failing_at(step, pack, path, error)
        if not injected:
            break
        if raised:
            outcomes.append(names[path.read_bytes()])
        else:  # it could not open a nameless file, and used a hidden one
            assert names[path.read_bytes()] == "new"
        assert list(path.parent.iterdir()) == [path]
        assert not isinstance(raised, OSError) or raised.filename == str(path)
    # Only syncing the folder comes after the rename.
    assert outcomes == ["old"] * (len(outcomes) - 1) + ["new"]
    assert len(outcomes) > 30


WRITER = """
import os, resource, signal, sys
from cfrc_formats import Pack
source, target, mishap, amount = sys.argv[1:]

def progress(stage, done, total):
    if mishap == "kill" and done >= float(amount) * total:
        os.kill(os.getpid(), signal.SIGKILL)

if mishap == "full":
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(amount), int(amount)))
Pack.load(source).save(target, progress=progress)
"""


def write_in_a_process(path, mishap, amount):
    path.write_bytes(OLD.read_bytes())
    command = [sys.executable, "-B", "-c", WRITER, NEW, path, mishap, str(amount)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("share", [0, 1])
def test_a_kill(path, share):
    assert write_in_a_process(path, "kill", share).returncode == -signal.SIGKILL
    assert path.read_bytes() == OLD.read_bytes()
    assert list(path.parent.glob("*.cfrpack")) == [path]
    for left in set(path.parent.iterdir()) - {path}:
        with pytest.raises(PackError, match=r"^header"):
            Pack.load(left)


def test_a_kill_leaves_nothing_where_files_can_be_nameless(path):
    try:
        os.close(os.open(path.parent, os.O_TMPFILE | os.O_WRONLY))
    except (AttributeError, OSError):
        pytest.skip("this file system has no nameless files")
    assert write_in_a_process(path, "kill", 0.5).returncode == -signal.SIGKILL
    assert list(path.parent.iterdir()) == [path]


def test_a_file_system_that_takes_no_more(path):
    assert f"File too large: {str(path)!r}" in write_in_a_process(path, "full", 9000).stderr
    assert path.read_bytes() == OLD.read_bytes()
    assert list(path.parent.iterdir()) == [path]


def test_a_reader_of_the_old_file_is_not_disturbed(path):
    path.write_bytes(OLD.read_bytes())
    old = Pack.load(path)
    Pack.load(COMMITTED / "polar-turn-1.0.cfrpack").save(path)
    old.verify()
    assert old.digest() == Pack.load(OLD).digest() != Pack.load(path).digest()


def test_a_pack_replaces_its_own_file_under_the_rules_of_windows(path, monkeypatch):
    open_file, rename, process = os.open, Path.replace, psutil.Process()

    def open_no_folder(name, *rest):
        assert not Path(name).is_dir()
        return open_file(name, *rest)

    def rename_closed(old, new):
        assert not {str(old), str(new)} & {file.path for file in process.open_files()}
        return rename(old, new)

    path.write_bytes(OLD.read_bytes())
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        patch.delattr(os, "pread", raising=False)
        patch.setattr(os, "open", open_no_folder)
        patch.setattr(Path, "replace", rename_closed)
        Pack.load(path).save(path)
    assert Pack.load(path).digest() == Pack.load(OLD).digest()


@pytest.mark.usefixtures("_either_scratch_file")
def test_a_link_is_followed_and_permissions_are_kept(path):
    path.write_text("old")
    path.chmod(0o640)
    (link := path.with_name("link.cfrpack")).symlink_to(path)
    Pack.load(NEW).save(link)
    assert link.is_symlink()
    assert stat.S_IMODE(path.stat().st_mode) == 0o640
    assert Pack.load(path).summary.title == "Kuhn poker"


@pytest.mark.parametrize(
    "target", ["missing/game.cfrpack", "file/game.cfrpack", "folder", "pipe", "loop"]
)
def test_a_target_that_cannot_be_written_is_named(tmp_path, target):
    (tmp_path / "file").touch()
    (tmp_path / "folder").mkdir()
    (tmp_path / "loop").symlink_to("loop")
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(OSError, match=str(tmp_path / target)):
        Pack.load(NEW).save(tmp_path / target)
    assert sorted(each.name for each in tmp_path.rglob("*")) == ["file", "folder", "loop", "pipe"]
