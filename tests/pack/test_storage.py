"""Round trips, reproducible bytes, files that change, pickles, and sections left out."""

import errno
import os
import pickle
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest
import safetensors.numpy

import cfrc
from cfrc_formats import Pack
from cfrc_formats.base import errors
from cfrc_formats.base.errors import PackError
from cfrc_formats.container import codec, writer
from cfrc_formats.container.chunks import File
from cfrc_formats.container.section import CHUNK_ITEMS, LazyArray, Section
from cfrc_runtime import Solver
from support.paths import EXAMPLES
from support.plain_pack import COMMITTED, PlainPack
from support.random_games import VARIETIES, jittered, kuhn, variety

SPOT = COMMITTED / "polar-turn.toml"
each_codec = pytest.mark.parametrize("compress", [True, False])


def with_arrays(**arrays):
    pack = cfrc.compile(kuhn())
    return Pack(pack.summary, [*pack.sections.values(), Section("extra", arrays)])


@each_codec
@pytest.mark.parametrize("name", VARIETIES)
def test_a_compiled_game_survives_the_disk(path, name, compress):
    pack = cfrc.compile(variety(name))
    pack.save(path, compress=compress)
    loaded, plain = Pack.load(path), PlainPack.read(path.read_bytes())
    loaded.verify()
    assert (loaded.summary, loaded.digest()) == (pack.summary, pack.digest())
    for section in pack.sections.values():
        for key, array in section.arrays.items():
            np.testing.assert_array_equal(plain[section.name][key], array, strict=True)


@each_codec
def test_awkward_arrays_survive_the_disk(path, compress):
    arrays = {
        "strided": np.arange(12, dtype=np.int32)[::2],
        "transposed": np.arange(6.0).reshape(2, 3).T,
        "wrapping": np.array([-(2**63), 2**63 - 1, -(2**63)]),
        "shorts": np.array([32767, -32768, 32767], np.int16),
        "empty": np.zeros((3, 0), np.float32),
        "long": np.arange(2 * CHUNK_ITEMS + 7, dtype=np.int32),
    }
    with_arrays(**arrays).save(path, compress=compress)
    section = Pack.load(path).sections["extra"]
    for name, array in arrays.items():
        np.testing.assert_array_equal(section.array(name, array.dtype, *array.shape), array)


def test_a_long_array_is_read_in_order_a_few_chunks_ahead_of_the_file(path, monkeypatch):
    monkeypatch.setattr(writer, "usable_cores", lambda: 3)
    reads, ahead = [], []

    def read(first, end):
        reads.append((first // CHUNK_ITEMS, threading.current_thread()))
        return np.full(end - first, first // CHUNK_ITEMS, np.uint8)

    pack = with_arrays(long=LazyArray("uint8", (40, CHUNK_ITEMS), read))
    pack.save(path, progress=lambda _, done, total: ahead.append(len(reads) - 40 + total - done))
    assert reads == [(chunk, threading.current_thread()) for chunk in range(40)]
    assert max(ahead[-40:]) == 6
    assert (np.arange(40) == PlainPack.read(path.read_bytes())["extra"]["long"].T).all()


def test_a_sync_that_fails_on_another_thread_fails_the_save(path, monkeypatch):
    def fsync(descriptor):
        if threading.current_thread() is not threading.main_thread():
            raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(OSError, match="Input/output error"):
        with_arrays(long=np.zeros(40 * CHUNK_ITEMS, np.uint8)).save(path)
    assert not list(path.parent.iterdir())


@pytest.mark.parametrize("dtype", codec.TENSOR_TYPES)
def test_a_raw_chunk_is_what_safetensors_writes(dtype):
    items = np.arange(13, dtype=dtype)
    assert codec.encode(items, codec.RAW)[0] == safetensors.numpy.save({"data": items})


@pytest.fixture(params=["kept open", "opened for each read"])
def numbers(request, monkeypatch, path):
    """0 to 99,999 in one raw chunk, read as on Linux and as on Windows."""
    if request.param != "kept open":
        monkeypatch.delattr(os, "pread", raising=False)
    with_arrays(numbers=np.arange(100_000)).save(path, compress=False)
    return Pack.load(path).sections["extra"].arrays["numbers"]


def test_a_raw_chunk_read_in_pieces_is_read_whole_once(numbers, monkeypatch):
    sizes, excerpt = [], File.excerpt

    def counted(file, first, end):
        sizes.append(end - first)
        return excerpt(file, first, end)

    monkeypatch.setattr(File, "excerpt", counted)
    assert np.array_equal(np.concatenate(list(numbers.pieces(999))), np.arange(100_000))
    assert sum(sizes) < 2.01 * 800_000


def test_threads_and_a_forked_child_read_side_by_side(numbers):
    def agrees(first):
        return numbers.read(first, first + 3).tolist() == [first, first + 1, first + 2]

    if hasattr(os, "fork") and not (child := os.fork()):
        try:
            os._exit(not all(map(agrees, range(2000))))
        finally:
            os._exit(1)
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(agrees, range(0, 99_000, 50)))
    assert not hasattr(os, "fork") or os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize("length", [0, 100_000])
def test_a_file_that_is_overwritten_says_so(path, numbers, length):
    numbers.read(0, 5)
    os.utime(path, (1, 1))
    assert numbers.read(90_000, 90_001) == 90_000
    with_arrays(numbers=-np.arange(length)).save(other := path.with_name("other"), compress=False)
    shutil.copyfile(other, path)
    for end in (5, 100_000):
        with pytest.raises(PackError, match="the file has changed since it was opened"):
            numbers.read(0, end)


@each_codec
def test_held_sections_outlive_their_file(path, compress):
    with_arrays(empty=np.zeros(0)).save(path, compress=compress)
    pack, before = Pack.load(path), path.read_bytes()
    pack.hold(pack.sections)
    path.write_bytes(b"")
    pack.verify()
    pack.save(path, compress=compress)
    assert path.read_bytes() == before


@each_codec
@pytest.mark.parametrize("source", [kuhn(), SPOT], ids=["tree", "holdem"])
def test_a_pack_pickles_by_value(path, source, compress):
    compiled = cfrc.compile(source)
    compiled.sections["extra"] = Section("extra", {"lazy": LazyArray.of(np.eye(2))})
    compiled.save(path, compress=compress)
    loaded, before = Pack.load(path), path.read_bytes()
    loaded.verify()
    pickles = [pickle.dumps(compiled), pickle.dumps(loaded)]
    path.write_bytes(b"")
    for copy in map(pickle.loads, pickles):
        copy.verify()
        copy.save(path, compress=compress)
        assert path.read_bytes() == before


def test_refusals_pickle_with_their_kind():
    plain = [kind("why") for kind in errors.CfrcError.__subclasses__()]
    for error in [*plain, errors.GameError("why", "players")]:
        copy = pickle.loads(pickle.dumps(error))
        assert (type(copy), copy.kind, str(copy)) == (type(error), error.kind, "why")


def test_a_pack_describes_itself():
    described = repr(Pack.load(COMMITTED / "kuhn-1.0.cfrpack"))
    assert described.startswith("<Pack 'Kuhn poker': tree, with slots, sequence,")


WRITER = """
import sys, cfrc, cfrc_runtime
for number, source in enumerate(sys.argv[1:]):
    solver = cfrc_runtime.Solver(cfrc.compile(source), device="cpu")
    solver.step(5)
    solver.save(f"{number}.cfrpack")
"""


def test_another_process_writes_the_same_bytes(tmp_path, path):
    sources = [EXAMPLES / "kuhn.efg", SPOT]
    copies = [tmp_path / f"renamed{source.suffix}" for source in sources]
    for source, copy in zip(sources, copies, strict=True):
        copy.write_bytes(source.read_bytes())
    environment = os.environ | {"PYTHONHASHSEED": "1"}
    subprocess.run(
        [sys.executable, "-c", WRITER, *copies], cwd=tmp_path, env=environment, check=True
    )
    for number, source in enumerate(sources):
        solver = Solver(cfrc.compile(source), device="cpu")
        solver.step(5)
        solver.save(path)
        assert path.read_bytes() == (tmp_path / f"{number}.cfrpack").read_bytes()


@pytest.mark.parametrize("source", [kuhn(), SPOT], ids=["tree", "holdem"])
def test_recoding_and_back_gives_the_same_bytes(path, source):
    cfrc.compile(source).save(path)
    first = path.read_bytes()
    Pack.load(path).save(path, compress=False)
    assert path.read_bytes() != first
    Pack.load(path).save(path)
    assert path.read_bytes() == first


def test_the_digest_tells_games_apart(tmp_path):
    (other := tmp_path / "spot.toml").write_text(SPOT.read_text().replace("pot = 100", "pot = 150"))
    sources = [kuhn(), jittered(kuhn()), SPOT, other]
    assert len({cfrc.compile(source).digest() for source in sources}) == 4


@pytest.mark.parametrize(("labels", "tree", "dataflow"), list(product([True, False], repeat=3)))
def test_what_needs_a_section_that_was_left_out_says_so(path, labels, tree, dataflow):
    kept = {"labels": labels, "tree": tree, "dataflow": dataflow}
    cfrc.compile(kuhn(), **kept).save(path)
    solver = Solver(path, device="cpu")
    assert solver.solve(1e-3).value == pytest.approx(-1 / 18, abs=2e-3)
    solver.save(path)
    pack = Pack.load(path)
    pack.verify()
    assert pack.digest() == cfrc.compile(kuhn()).digest()
    for section, use in [
        ("labels", lambda: solver.lock(0, "K", [0, 1])),
        ("tree", lambda: solver.set_payoffs(np.ones(30))),
        ("tree", lambda: solver.set_root_ranges(np.ones(6))),
        ("tree", pack.contents.game_spec),
        ("dataflow", lambda: pack.contents.dataflow),
    ]:
        assert (section in pack.sections) == kept[section]
        if kept[section]:
            use()
            continue
        with pytest.raises(PackError, match=f"no section '{section}'; .* --no-{section}"):
            use()
