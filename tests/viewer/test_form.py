"""The form for a spot: the files that it names, and the slips that it forgives."""

import shutil

import pytest
import tomli_w
from playwright.sync_api import expect

import cfrc
from viewer.serving import TURN, button, downloaded, save

RIVER = TURN | {"board": "Qc 8c 5c Jc 2h", "turn": {}}


def open_spot(page, folder, name, spot):
    """From a new folder of that name."""
    (folder / name).mkdir(exist_ok=True)
    (path := folder / name / "spot.toml").write_text(tomli_w.dumps(spot))
    page.goto(f"#page=files&folder={name}")
    page.get_by_text("spot.toml").click()
    expect(page.get_by_label("Board", exact=True)).to_have_value(spot["board"])
    return path


def test_a_spot_finds_the_files_beside_it_wherever_it_is_saved(page, folder):
    (folder / "pupil").mkdir()
    (folder / "other").mkdir()
    (folder / "oop.txt").write_text("22")
    (folder / "pupil" / "oop.txt").write_text("QQ-99")
    shutil.copy(folder / "turn.cfrpack", folder / "pupil" / "base.cfrpack")
    spot = TURN | {"ranges": {"oop": {"file": "oop.txt"}, "ip": "AA"}}
    path = open_spot(
        page, folder, "pupil", spot | {"lock": [{"line": "", "strategy": "base.cfrpack"}]}
    )
    expect(page.get_by_label("OOP range", exact=True)).to_contain_text("24 combos")
    expect(page.get_by_test_id("Hands")).to_contain_text("18 OOP")
    for name in ("top.toml", "pupil/beside.toml", "other/aside.toml"):
        save(page, name)
        expect(page.get_by_text(f"Saved as {name}")).to_be_visible()
        assert cfrc.compile(folder / name).digest() == cfrc.compile(path).digest()
    page.get_by_label("OOP range", exact=True).locator('[data-hand="99"]').click()
    expect(page.get_by_label("OOP range as")).to_have_value("QQ,JJ,TT")
    expect(page.get_by_text("Saved as")).to_be_hidden()
    assert (folder / "pupil" / "oop.txt").read_text() == "QQ-99"


@pytest.mark.parametrize("key", ["solved", "libratus"])
def test_editing_one_range_keeps_all_else_that_its_file_gave(page, folder, key):
    (folder / key).mkdir()
    (folder / key / "both.txt").write_text("-board Qc8c5cJc2h\n-reach " + "0.5 " * 2 * 1326)
    spot = RIVER | {"ranges": {"libratus": "both.txt"}}
    if key == "solved":
        spot = {"board": RIVER["board"], "ranges": {"solved": "../turn.cfrpack", "line": "b50 c"}}
    open_spot(page, folder, key, spot)
    expect(other := page.get_by_label("IP range as")).not_to_have_value("")
    before = other.input_value()
    page.get_by_label("OOP range as").fill("KK")
    expect(page.get_by_test_id("Hands")).to_contain_text("6 OOP")
    edited = downloaded(page)
    assert edited["ranges"] == {"oop": "KK", "ip": before}
    assert edited["pot"] == (200 if key == "solved" else 100)


def test_undo_brings_back_a_cleared_range_and_a_replaced_spot(page, folder):
    open_spot(page, folder, "first", TURN)
    page.get_by_label("Pot", exact=True).fill("123")
    button(page.get_by_label("OOP range", exact=True), "Clear").click()
    expect(page.get_by_label("OOP range as")).to_have_value("")
    with page.expect_response("**/spot/draft"):
        button(page, "Undo").click()
    assert downloaded(page) == TURN | {"pot": 123}
    open_spot(page, folder, "second", RIVER)
    button(page, "Undo").click()
    assert downloaded(page) == TURN | {"pot": 123}


def test_a_comma_among_digits_is_not_taken_for_two_stacks(page, folder):
    open_spot(page, folder, "commas", TURN)
    page.get_by_label("Stack, or").fill("1,500")
    expect(page.get_by_role("alert")).to_contain_text("'1,500' is not a number")
    page.get_by_label("Stack, or").fill("300, 500")
    page.get_by_label("River IP bet").fill("33%,100%")
    spot = downloaded(page)
    assert (spot["stack"], spot["river"]["ip"]["bet"]) == ([300, 500], ["33%", "100%"])
