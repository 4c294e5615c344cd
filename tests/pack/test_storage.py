"""Round trips, reproducible bytes, memory maps, and sections left out."""

import mmap
import os
import subprocess
import sys
from itertools import product

import numpy as np
import pytest

import cfrc
from cfrc_formats import Pack
from cfrc_formats.container import reader
from cfrc_formats.container.section import CHUNK_ITEMS, Section
from cfrc_formats.errors import PackError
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


def test_an_uncompressed_pack_is_read_in_place(path):
    cfrc.compile(kuhn()).save(path, compress=False)
    contents = Pack.load(path).contents
    for array in (contents.slots.first, contents.sequence.row, contents.dataflow.template):
        assert array.ctypes.data % 64 == 0
        assert not array.flags.writeable
        while isinstance(array, np.ndarray):
            array = array.base
        assert isinstance(array.obj, mmap.mmap)


def test_a_raw_chunk_read_in_pieces_is_hashed_once(path, monkeypatch):
    with_arrays(zeros=np.zeros(1000)).save(path, compress=False)
    array, hashed, checksum = Pack.load(path).sections["extra"].arrays["zeros"], [], reader.checksum
    monkeypatch.setattr(reader, "checksum", lambda data: hashed.append(data) or checksum(data))
    assert len(list(array.pieces(100))) == 10
    assert len(hashed) == 1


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
