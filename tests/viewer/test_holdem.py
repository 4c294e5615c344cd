"""Clicking through a hold'em solve, and a folder of them."""

import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from playwright.sync_api import expect

from cfrc.bench.studies import view
from cfrc.bench.study import Game
from cfrc_runtime import Policy
from viewer.serving import at_line, button, check_range, fact, plain, shown, table


def test_a_line_is_clicked_through_and_lives_in_the_address(page, folder):
    policy = Policy.load(folder / "kept.cfrpack")
    page.goto("")
    button(page, "kept.cfrpack").click()
    at_line(page, "")
    assert policy.exploitability / 100 == fact(page, "exploitability")
    check_range(page, policy.line_report())
    page.locator('[data-action="x"]').click()
    at_line(page, "x")
    page.get_by_label("Line").get_by_role("link", name="Bet 50").last.click()
    at_line(page, "x b50")
    assert (fact(page, "OOP stack"), fact(page, "IP stack")) == (400, 350)
    check_range(page, policy.line_report("x b50"))
    expect(page.get_by_text("Solved on demand")).to_be_hidden()

    page.locator('[data-action="c"]').click()
    expect(button(page, "Qc")).to_be_disabled()
    button(page, "2h").click()
    at_line(page, "x b50 c 2h")
    expect(page.get_by_text("Solved on demand")).to_be_visible()
    check_range(page, policy.line_report("x b50 c 2h"))
    button(page, "IP").click()
    button(page, "Big blinds").click()
    page.reload()
    at_line(page, "x b50 c 2h")
    check_range(page, policy.line_report("x b50 c 2h", 1, bb=True))
    for _ in range(4):
        page.go_back()
    at_line(page, "x b50")
    check_range(page, policy.line_report("x b50"))


def test_the_keyboard_moves_through_the_tree(page):
    page.goto("#page=game&game=turn.cfrpack")
    at_line(page, "")
    for keys, line in (
        ("1", "x"),
        ("ArrowDown", "b50"),
        ("2", "b50 c"),
        ("k h", "b50 c Kh"),
        ("1", "b50 c Kh x"),
        ("ArrowLeft", "b50 c Kh"),
        ("ArrowDown", "b50 c Ks"),
        ("Home", ""),
        ("ArrowRight " * 4, "b50 c Ks x"),
    ):
        for key in keys.split():
            page.keyboard.press(key)
        at_line(page, line)


def test_the_grid_its_combos_classes_and_table(page, folder):
    report = Policy.load(folder / "river.cfrpack").line_report("x b214")
    cells = {cell.hand: cell for row in report.grid for cell in row if cell}
    page.goto("#page=game&game=river.cfrpack&line=x b214")
    cell = page.locator('[data-hand="KQo"]')
    style = cell.get_attribute("style")
    fullest = max(each.weight for each in cells.values())
    assert float(re.search(r"max\(([\d.]+)%", style)[1]) == pytest.approx(
        100 * cells["KQo"].weight / fullest, abs=0.01
    )
    edges = [float(edge) for edge in re.findall(r" 0(?:px)? ([\d.]+)%", style)]
    assert edges == pytest.approx(100 * np.cumsum([*cells["KQo"].strategy.values()]), abs=0.01)
    for name, field in (("EV", "ev"), ("Equity", "equity"), ("EQR", "realisation")):
        button(page, name).click()
        expect(button(page, name)).to_have_attribute("aria-pressed", "true")
        assert getattr(cells["KQo"], field) == shown(cell.locator("span").inner_text())

    combos = page.get_by_label("Combos").locator("article")
    page.locator('[data-hand="T9s"]').hover()
    expect(combos).to_have_count(3)
    cell.click()
    page.locator('[data-hand="T9s"]').hover()
    expect(combos).to_have_count(9)
    (hand,) = (hand for hand in report.hands if hand.hand == "KsQh")
    call = page.locator('[data-combo="KsQh"] p', has_text="Call").locator("> *").all_inner_texts()
    assert (hand.strategy["c"], hand.action_evs["c"]) == (shown(call[1]), shown(call[2]))

    page.get_by_role("button", name="Second pair").click()
    expect(cell).to_be_disabled()
    button(page, "Table").click()
    button(page.get_by_role("table"), "EV").click()
    expect(page.locator('[aria-sort="descending"]')).to_have_text("EV")
    pairs = {hand.hand: hand.ev for hand in report.hands if hand.made == "second pair"}
    listed = {plain(row["Hand"]): shown(row["EV"]) for row in table(page, "Combos")}
    assert listed == pairs
    assert [pairs[hand] for hand in listed] == sorted(pairs.values(), reverse=True)


def test_untrained_hands_are_marked(page, folder):
    report = Policy.load(folder / "river.cfrpack").line_report("x b214 b895")
    untrained = [cell.hand for row in report.grid for cell in row if cell and cell.untrained]
    page.goto("#page=game&game=river.cfrpack&line=x b214 b895")
    assert untrained
    expect(page.locator(".grid .untrained b")).to_have_text(untrained)


def test_the_report_over_cards(page, folder):
    report = Policy.load(folder / "turn.cfrpack").card_report("x x * x")
    page.goto("#page=game&game=turn.cfrpack&line=x x 2h x")
    button(page, "Every river").click()
    *rows, mean = table(page, "Boards")
    assert [plain(row["Board"]) for row in rows] == [row.board[-2:] for row in report.rows]
    assert [shown(row["Bet 50"]) for row in rows] == [r.frequencies["b50"] for r in report.rows]
    assert shown(mean["IP EV"]) == report.mean.ev[1]
    page.get_by_label("Chart").get_by_role("button", name="Ad").click()
    at_line(page, "x x Ad x")
    page.goto("#page=game&game=turn.cfrpack&line=x x&bb=1")
    expect(page.get_by_label("Chart").get_by_text("Bet 5", exact=True)).to_be_visible()
    assert "Bet 5" in table(page, "Boards")[0]


def test_a_combo_shows_how_much_of_it_gets_there(page, folder):
    hands = Policy.load(folder / "turn.cfrpack").line_report("x x 2h").hands
    page.goto("#page=game&game=turn.cfrpack&line=x x 2h&hand=QQ")
    (weight,) = (hand.weight for hand in hands if hand.hand == "QsQh")
    assert weight == shown(page.locator('[data-combo="QsQh"]').get_by_title("Weight").inner_text())


def test_a_pin_waits_while_its_cell_is_empty(page):
    page.goto("#page=game&game=turn.cfrpack&line=x&hand=QQ")
    page.locator('[data-hand="AA"]').hover()
    expect(page.get_by_label("Combos").locator("article")).to_have_count(6)
    page.keyboard.press("ArrowLeft")
    expect(page.get_by_label("Combos")).to_contain_text("QQ pinned")


def test_a_preflop_spot_deals_a_whole_flop(page, folder):
    policy = Policy.load(folder / "preflop.cfrpack")
    page.goto("#page=game&game=preflop.cfrpack")
    at_line(page, "")
    expect(button(page, "IP to act")).to_be_visible()
    check_range(page, policy.line_report())
    page.locator('[data-action="c"]').click()
    page.locator('[data-action="x"]').click()
    for card in ("2h", "Qd", "9s"):
        button(page, card).click()
    at_line(page, "c x Qd9s2h")
    check_range(page, policy.line_report("c x Qd9s2h"))


def test_a_folder_is_sorted_filtered_and_clicked_through(page, folder):
    rows = Policy.board_report(folder / "flops", "x").rows
    page.goto("#page=files&folder=flops")
    page.get_by_role("link", name="Report over these boards").click()
    page.get_by_role("link", name="Check").click()
    expect(page.get_by_label("Chart").locator("b")).to_have_text("IP")
    button(page, "OOP EV").click()
    expect(page.locator('[aria-sort="descending"]')).to_have_text("OOP EV")
    assert [(plain(row["Board"]), shown(row["OOP EV"])) for row in table(page, "Boards")[:-1]] == [
        (plain(row.board), row.ev[0]) for row in sorted(rows, key=lambda row: -row.ev[0])
    ]
    page.get_by_label("Suits").select_option("rainbow")
    expect(page.get_by_text("3 of 4 boards")).to_be_visible()
    page.get_by_label("Pairing").select_option("paired")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.locator("tbody tr").click()
    at_line(page, "x")
    check_range(page, Policy.load(folder / "flops" / "9s9h4d.cfrpack").line_report("x"))


def test_a_bad_address_says_what_to_do(page):
    page.goto("#page=game&game=river.cfrpack&line=b3")
    expect(page.get_by_role("alert")).to_contain_text("the legal actions are x, b54, b161")
    page.get_by_role("link", name="Go to the start").click()
    at_line(page, "")
    page.goto("#page=game&game=damaged.cfrpack")
    expect(page.get_by_role("alert")).to_contain_text("pack")
    expect(page.get_by_role("link", name="See the folder's files")).to_be_visible()


def test_the_study_times_each_kind_of_click(browser, folder, monkeypatch):
    monkeypatch.setattr(view, "_HANDS", 1)
    monkeypatch.setattr(view, "_PAUSE_MS", 0)
    with ThreadPoolExecutor() as pool:  # as this thread already drives a browser
        rows = view.measure(Game(None, folder / "kept.cfrpack", folder), None)
        *clicks, memory = pool.submit(list, rows).result()
    assert {row["click"] for row in clicks} == {"turn", "river", "river, solved on demand"}
    assert 0 < memory["server_bytes"] <= memory["with_reports_bytes"]
