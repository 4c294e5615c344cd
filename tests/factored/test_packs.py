"""A factored pack whose checksums hold, but whose content is wrong, is refused."""

import math
from dataclasses import replace

import numpy as np
import pytest

from cfrc_formats import Pack, PackError
from cfrc_runtime import Solver


@pytest.fixture
def pack(pair):
    return pair("3x2")[0]


def changed(pack, name, array, new):
    section = pack.sections[name]
    arrays = {key: new if key == array else own for key, own in section.arrays.items()}
    arrays = {key: own for key, own in arrays.items() if own is not None}
    return Pack(pack.summary, (pack.sections | {name: replace(section, arrays=arrays)}).values())


def with_item(pack, name, array, at, item):
    new = pack.sections[name].arrays[array].copy()
    new.flat[at] = item
    return changed(pack, name, array, new)


def test_it_is_saved_and_loaded_whole(pack, tmp_path):
    pack.save(path := tmp_path / "hex.cfrpack")
    (loaded := Pack.load(path)).verify()
    assert (loaded.summary, loaded.digest()) == (pack.summary, pack.digest())


@pytest.mark.parametrize("name", ["factored", "labels", "features"])
def test_every_array_must_be_there_with_its_type_and_rank_and_no_wild_item(pack, name):
    for array, own in pack.sections[name].arrays.items():
        if (name, array) == ("labels", "slot_id"):  # which is optional, and may be any numbers
            continue
        wrongs = [
            changed(pack, name, array, each) for each in (None, own.astype("int16"), own[None])
        ]
        if own.size and own.dtype != np.uint8:
            wild = (math.nan, math.inf) if own.dtype.kind == "f" else (-4, np.iinfo(own.dtype).max)
            wrongs += [with_item(pack, name, array, -1, item) for item in wild]
        for wrong in wrongs:
            with pytest.raises(PackError, match=f"^section '{name}'"):
                wrong.verify()


def test_what_would_mislead_a_kernel_is_refused_on_loading(pack):
    arrays = pack.sections["factored"].arrays
    last = len(pack.contents.sequence.families) - 1
    listed, start = arrays[f"{last}.1.listed"], arrays[f"{last}.1.start"]
    for wrong, message in [
        (with_item(pack, "factored", f"{last}.1.listed", 0, 0), "not that player's"),
        (with_item(pack, "factored", f"{last}.1.member", 0, len(listed)), "earlier level"),
        (with_item(pack, "factored", f"{last}.1.sets", 0, len(listed) + len(start) - 1), "outside"),
        (with_item(pack, "factored", "payoff", 0, 2), "outside the manifest's range"),
        (changed(pack, "factored", f"{last}.1.listed", listed[:, 1:]), "differ in their copies"),
        (with_item(pack, "factored", "payoff", 0, 0), "counts of the factors differ"),
    ]:
        with pytest.raises(PackError, match=message):
            Solver(wrong, device="cpu")


def test_verify_finds_a_leaf_out_of_place_a_wrong_count_and_a_repeated_key(pack):
    listed, step = (
        pack.sections["factored"].arrays["0.0.listed"],
        pack.sections["labels"].arrays["step"],
    )
    miscounted = Pack(replace(pack.summary, leaves=pack.summary.leaves + 1), pack.sections.values())
    for wrong, message in [
        (with_item(pack, "factored", "0.0.listed", 0, listed.flat[0] - 1), "add up to"),
        (miscounted, "count of leaves"),
        (with_item(pack, "labels", "step", 1, step[2]), "the same key|the same field"),
    ]:
        with pytest.raises(PackError, match=message):
            wrong.verify()
