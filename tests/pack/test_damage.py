"""Accidents: flipped bits, and files cut short."""

import numpy as np
import pytest

from cfrc_formats import Pack
from cfrc_formats.base.errors import PackError
from cfrc_runtime import Solver
from support.plain_pack import COMMITTED, FIELDS, array_record, read_manifest

each_pack = pytest.mark.parametrize("name", ["kuhn", "kuhn-raw", "polar-turn"])


def committed(name):
    return (COMMITTED / f"{name}-1.0.cfrpack").read_bytes()


def owners(data):
    """[bytes] how an error about each byte must start."""
    owner = ["header"] * 96 + ["manifest"] * (FIELDS.unpack_from(data)[4] - 96)
    for section in read_manifest(data)["sections"]:
        for chunk in (chunk for array in section["arrays"] for chunk in array["chunks"]):
            end = chunk["offset"] + chunk["stored"]
            owner += [f"section {section['name']!r}"] * (end - len(owner))
    assert len(owner) == len(data)
    return owner


def places(data):
    """The whole header, both sides of every boundary, and bytes at a stride in between."""
    _, _, _, length, data_offset, _ = FIELDS.unpack_from(data)
    edges = [96 + length, data_offset]
    for section in read_manifest(data)["sections"]:
        for chunk in (chunk for array in section["arrays"] for chunk in array["chunks"]):
            edges += [chunk["offset"], chunk["offset"] + chunk["stored"]]
    around = {edge + step for edge in edges for step in (-1, 0)} - {len(data)}
    return sorted({*range(97), *range(0, len(data), len(data) // 200), *around})


@each_pack
def test_a_flipped_bit_is_caught_and_placed(path, name):
    data = committed(name)
    owner = owners(data)
    for at in places(data):
        path.write_bytes(data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :])
        with pytest.raises(PackError, match=f"^{owner[at]}"):
            Pack.load(path).verify()


@each_pack
def test_a_cut_is_caught_on_opening_and_placed(path, name):
    data = committed(name)
    owner = owners(data)
    for length in places(data):
        path.write_bytes(data[:length])
        with pytest.raises(PackError, match=f"^{owner[length]}.* cut short"):
            Pack.load(path)


def test_stray_bytes_at_the_end(path):
    path.write_bytes(committed("kuhn") + b"\0")
    with pytest.raises(PackError, match="1 stray bytes"):
        Pack.load(path)


def test_another_kind_of_file(path):
    path.write_text('EFG 2 R "a game" { "a" "b" }')
    with pytest.raises(PackError, match=r"not a \.cfrpack"):
        Pack.load(path)


def flip_in(path, section, array):
    data = bytearray(committed("kuhn"))
    data[array_record(read_manifest(bytes(data)), section, array)["chunks"][0]["offset"] + 9] ^= 1
    path.write_bytes(data)


def test_a_load_reads_only_the_sections_that_it_needs(path):
    flip_in(path, "dataflow", "template")
    solver = Solver(path, engine="fused", device="cpu")
    assert solver.value() == pytest.approx(1 / 8)
    pytest.importorskip("torch")
    with pytest.raises(PackError, match=r"^section 'dataflow': template is damaged"):
        Solver(path, engine="dataflow", device="cpu")


@pytest.mark.parametrize("compress", [True, False])
def test_saving_does_not_give_damage_a_fresh_checksum(path, compress):
    flip_in(path, "labels", "slot_action")
    with pytest.raises(PackError, match=r"^section 'labels'"):
        Pack.load(path).save(path.with_name("copy.cfrpack"), compress=compress)
    assert list(path.parent.iterdir()) == [path]


def test_part_of_an_array_needs_only_its_own_chunks(path, kuhn_pack):
    path.write_bytes(kuhn_pack.encode(chunk_items=5, stored={("tree", "depth"): b"junk"}))
    depth = Pack.load(path).sections["tree"].arrays["depth"]
    for first, end in [(5, 10), (6, 8), (7, 23), (50, 55), (10, 10), (11, 11)]:
        assert np.array_equal(depth.read(first, end), kuhn_pack["tree"]["depth"][first:end])
    with pytest.raises(PackError, match="depth, chunk 0"):
        depth.read(4, 6)
