"""Packs from newer writers, and manifests and chunks that lie under honest checksums."""

import tracemalloc

import msgpack
import numpy as np
import pytest
import zstandard

from cfrc_formats import Pack
from cfrc_formats.base.errors import PackError
from cfrc_formats.container import section
from cfrc_runtime import Policy, Solver
from support.plain_pack import array_record, read_manifest, tensor, with_header


def assert_refused(path, data, message):
    path.write_bytes(data)
    with pytest.raises(PackError, match=message):
        Pack.load(path).verify()


def editing(section, array, **changes):
    return lambda manifest: array_record(manifest, section, array).update(changes)


def editing_chunk(section, array, **changes):
    return lambda manifest: array_record(manifest, section, array)["chunks"][0].update(changes)


def test_a_newer_major_version_is_refused_naming_both(path, kuhn_pack):
    assert_refused(path, kuhn_pack.encode(version=(2, 3)), r"format 2\.3, .* reads format 1")


def test_a_newer_minor_version_loads_and_keeps_what_is_unknown(path, kuhn_pack):
    def edit(manifest):
        manifest["novel"] = manifest["summary"]["novel"] = manifest["sections"][0]["novel"] = 1
        array_record(manifest, "notes", "packed").update(codec="lz99", dtype="float8")

    arrays = {"plain": np.arange(5), "packed": np.arange(3)}
    kuhn_pack.sections["notes"] = {"required": False, "meta": {"by": ["me"]}, "arrays": arrays}
    kuhn_pack["tree"]["novel"] = np.ones(2)
    path.write_bytes(kuhn_pack.encode(version=(1, 7), edit=edit))
    pack = Pack.load(path)
    pack.verify()
    assert pack.version == "1.7"
    Solver(pack, device="cpu").save(path)
    Pack.load(path).save(path, compress=False)
    Pack.load(path).verify()
    notes = Pack.load(path).sections["notes"]
    assert notes.meta == {"by": ["me"]}
    assert notes.array("plain", np.int64, 5).tolist() == [0, 1, 2, 3, 4]
    assert array_record(read_manifest(path.read_bytes()), "notes", "packed")["codec"] == "lz99"


def test_an_unknown_required_section_is_refused_by_name(path, kuhn_pack):
    kuhn_pack.sections["rake"] = {"required": True, "meta": {}, "arrays": {}}
    assert_refused(path, kuhn_pack.encode(), "section 'rake': .* is required")


def test_an_unknown_codec_is_refused_by_name_only_where_needed(path, kuhn_pack):
    path.write_bytes(kuhn_pack.encode(edit=editing("labels", "slot_action", codec="lz99")))
    assert Solver(path, device="cpu").value() == pytest.approx(1 / 8)
    with pytest.raises(PackError, match=r"section 'labels': slot_action uses the codec 'lz99'"):
        Policy.load(path)[0, "K"]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda m: m.update(checksum="md5"), "checksum 'md5'"),
        (lambda m: m.update(sections={}), "sections must be of type list"),
        (lambda m: m.pop("summary"), "summary must be of type dict"),
        (lambda m: m["summary"].update(kind="bridge"), "kind 'bridge'"),
        (lambda m: m["summary"].update(nodes=-1), "nodes must be of type int"),
        (lambda m: m["summary"].update(nodes=True), "nodes must be of type int"),
        (lambda m: m["summary"].update(payoff_range=[6.0]), "payoff_range must be a pair"),
        (lambda m: m["summary"].update(infosets=[6]), "counts contradict"),
        (lambda m: m["sections"][1].update(name="slots"), "two sections have the same name"),
        (lambda m: m["sections"].reverse(), "starts a chunk at byte"),
        (lambda m: m["sections"].pop(), "stray bytes"),
        (editing("slots", "parent", name="first"), "two arrays are named 'first'"),
        (editing("slots", "first", shape=[2**40, 2**40]), "impossible shape"),
        (editing("slots", "first", shape=[2**30]), "do not make up"),
        (editing("slots", "first", chunk_items=0), "do not make up"),
        (editing("slots", "first", chunk_items=2**28), "chunks of 268,435,456 items"),
        (editing("slots", "first", dtype="object"), "has type object"),
        (editing_chunk("slots", "parent", offset=2**16), "starts a chunk at byte"),
        (editing_chunk("slots", "first", stored=2**62), "cut short"),
        (editing_chunk("slots", "first", decoded=2**40), "decodes to"),
    ],
)
def test_a_manifest_that_lies(path, kuhn_pack, edit, message):
    assert_refused(path, kuhn_pack.encode(edit=edit), message)


@pytest.mark.parametrize(
    "manifest",
    [b"", b"\xc1", b"\x91" * 5000, b"\xdd\xff\xff\xff\xff", b"\x81\x01\x01", b"\xa1\xff", b"\x90"],
    ids=["empty", "reserved", "deep", "long", "integer key", "not UTF-8", "a list"],
)
def test_a_manifest_that_is_no_map(path, manifest):
    assert_refused(path, with_header(manifest, 96 + len(manifest)), "^manifest")


def test_a_manifest_over_the_cap_is_not_read(path):
    assert_refused(path, with_header(bytes(2**26 + 1), 2**26 + 97)[:96], "manifest is over")


def test_metadata_too_deep_to_write_back(path, kuhn_pack):
    kuhn_pack.sections["tree"]["meta"]["novel"] = msgpack.unpackb(b"\x91" * 500 + b"\x00")
    assert_refused(path, kuhn_pack.encode(), "section 'tree': its metadata is nested")


def streamed(data):
    """A frame that declares no size."""
    return zstandard.ZstdCompressor(write_content_size=False).compress(data)


@pytest.mark.parametrize(
    "store",
    [
        lambda blob: zstandard.compress(blob) + b"junk",
        lambda blob: zstandard.compress(blob)[:-3],
        lambda blob: zstandard.compress(blob.replace(b"F64", b"I64")),
        lambda blob: zstandard.compress(blob.replace(b"{", b"\xff")),
        lambda blob: zstandard.compress(b"\xff" + blob[1:]),
        lambda blob: b"",
        streamed,
    ],
)
def test_a_chunk_that_is_not_what_the_manifest_says(path, kuhn_pack, store):
    stored = {("sequence", "payoff"): store(tensor(kuhn_pack["sequence"]["payoff"]))}
    assert_refused(path, kuhn_pack.encode(stored=stored), "section 'sequence': payoff, chunk 0")


def test_items_that_are_not_aligned(path, kuhn_pack):
    blob = tensor(kuhn_pack["sequence"]["payoff"])
    blob = bytes([blob[0] + 1]) + blob[1:8] + b" " + blob[8:]
    data = kuhn_pack.encode(
        stored={("sequence", "payoff"): zstandard.compress(blob)},
        edit=editing_chunk("sequence", "payoff", decoded=len(blob)),
    )
    assert_refused(path, data, "not aligned")


@pytest.mark.parametrize("compress", [zstandard.compress, streamed])
def test_a_decompression_bomb_is_not_expanded(path, kuhn_pack, compress):
    data = kuhn_pack.encode(stored={("slots", "first"): compress(bytes(2**27))})
    tracemalloc.start()
    try:
        assert_refused(path, data, "section 'slots': first, chunk 0, .* its frame declares")
        assert tracemalloc.get_traced_memory()[1] < 2**22
    finally:
        tracemalloc.stop()


def test_an_array_larger_than_free_memory_is_not_decoded(path, kuhn_pack, monkeypatch):
    kuhn_pack["labels"]["action_keys.text"] = np.zeros(2**23, np.uint8)
    monkeypatch.setattr(section, "free_host_bytes", lambda: 2**22)
    message = r"section 'labels': action_keys.text decodes to 8.0 MiB, and 4.0 MiB is free"
    assert_refused(path, kuhn_pack.encode(), message)
