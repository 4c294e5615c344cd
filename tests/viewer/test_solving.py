"""Making a spot, solving it, and asking what if."""

import tomllib

import psutil
from playwright.sync_api import expect

import cfrc
from cfrc_runtime import Policy, Solver, resolve
from support.paths import EXAMPLES
from viewer.serving import (
    TURN,
    at_line,
    button,
    check_range,
    children_with,
    downloaded,
    fact,
    save,
    serving,
    shown,
    table,
)


def wait_until(page, state):
    expect(page.get_by_test_id("state")).to_have_text(state)


def test_from_nothing_to_a_saved_solve(browser, tmp_path):
    with serving(cwd=tmp_path) as address, browser.new_context() as context:
        (page := context.new_page()).goto(address)
        expect(page.get_by_test_id("Memory")).to_contain_text("MiB")
        button(page, "2h").click()
        page.get_by_label("Pot", exact=True).fill("120")
        page.get_by_label("Rake rate").fill("5%")
        page.get_by_label("River IP bet").fill("fifty")
        expect(page.get_by_role("alert")).to_contain_text("river.ip.bet")
        page.get_by_label("River IP bet").fill("50%, allin")
        expect(page.get_by_role("button", name="IP Bet 60")).to_be_visible()
        oop, text = page.get_by_label("OOP range", exact=True), page.get_by_label("OOP range as")
        text.fill("AA,[25]AsKs[/25]")
        expect(oop).to_contain_text("6.25 combos")
        oop.get_by_label("Weight").fill("50")
        oop.locator('[data-hand="99"]').drag_to(oop.locator('[data-hand="88"]'))
        expect(text).to_have_value("AA,AsKs:0.25,99:0.5,88:0.5")
        spot = downloaded(page)
        assert (spot["board"], spot["rake"]) == ("Qc 8d 5c Jd 2h", {"rate": "5%"})

        page.get_by_label("Target").fill("0")
        button(page, "Solve").click()
        wait_until(page, "Solving…")
        page.close()
        (page := context.new_page()).goto(address)
        assert downloaded(page) == spot
        page.get_by_role("link", name="Solves").click()
        expect(page.locator(".convergence circle")).to_be_visible()
        button(page, "Stop").click()
        wait_until(page, "Stopped")
        (tmp_path / "mine.cfrpack").write_text("precious")
        save(page, "mine")
        expect(page.get_by_text("already exists")).to_be_visible()
        assert (tmp_path / "mine.cfrpack").read_text() == "precious"
        button(page, "Replace it").click()
        expect(page.get_by_text("Saved as mine.cfrpack")).to_be_visible()
        first = Policy.load(tmp_path / "mine.cfrpack")
        assert first.pack.digest() == cfrc.compile(spot).digest()
        assert page.get_by_test_id("Iterations").inner_text() == f"{first.iterations:,}"

        button(page, "Go on").click()
        expect(page.get_by_test_id("Iterations")).not_to_have_text(f"{first.iterations:,}")
        button(page, "Stop").click()
        wait_until(page, "Stopped")
        save(page, "further")
        expect(page.get_by_text("Saved as further.cfrpack")).to_be_visible()
        further = Policy.load(tmp_path / "further.cfrpack")
        assert further.iterations > first.iterations
        page.get_by_role("link", name="See the strategy").click()
        at_line(page, "")
        check_range(page, further.line_report())
    assert sorted(path.name for path in tmp_path.iterdir()) == ["further.cfrpack", "mine.cfrpack"]


def test_spot_files_come_and_go(page, folder):
    page.goto("#page=spot")
    page.get_by_label("Open a file").set_input_files(EXAMPLES / "river.toml")
    expect(page.get_by_label("Pot", exact=True)).to_have_value("214")
    assert downloaded(page) == tomllib.loads((EXAMPLES / "river.toml").read_text())
    button(page, "Import…").click()
    page.get_by_label("Text to import").fill((EXAMPLES / "pio_config.txt").read_text())
    button(page, "Use it").click()
    expect(page.get_by_label("Text to import")).to_be_hidden()
    save(page, "pio")
    expect(page.get_by_text("Saved as pio.toml")).to_be_visible()
    ours, theirs = folder / "pio.toml", f"pio:{EXAMPLES / 'pio_config.txt'}"
    assert cfrc.compile(ours).digest() == cfrc.compile(theirs).digest()


def test_a_lock_that_tells_merged_suits_apart_is_solved_and_compared(page, folder):
    before, line = Policy.load(folder / "turn.cfrpack"), "x x 2h"
    solver = Solver(cfrc.compile(TURN, isomorphism=False))
    solver.lock(0, line, before)
    solver.lock(0, line, {"b50": 1}, hands="TT")
    solver.solve("0.3%")
    now, was = solver.policy().line_report(line), before.line_report(line)

    page.goto(f"#page=game&game=turn.cfrpack&line={line}")
    button(page, "Lock").click()
    page.locator('[data-hand="TT"]').click()
    page.get_by_label("Bet 50 %").fill("100")
    button(page, "Lock and solve").click()
    page.get_by_role("link", name="Compare with before").click()
    at_line(page, line)
    check_range(page, now)
    bet = table(page, "Range, compared")[1]
    assert (was.frequencies["b50"], now.frequencies["b50"]) == (
        shown(bet["Before"]),
        shown(bet["Now"]),
    )
    assert was.frequencies["b50"] != shown(bet["Now"])
    expect(page.locator('.left [data-hand="TT"]')).to_have_class("locked")


def test_a_bet_off_the_tree_is_answered(page, folder):
    expected = resolve(folder / "river.cfrpack", "x b150", target="0.3%", max_margin=True)
    page.goto("#page=game&game=river.cfrpack&line=x")
    button(page, "Try a bet").click()
    page.get_by_label("Bet or raise to").fill("214")
    button(page, "Solve this bet").click()
    expect(page.get_by_role("alert")).to_contain_text("already has b214")
    page.get_by_label("Bet or raise to").fill("150")
    button(page, "Solve this bet").click()
    page.get_by_role("link", name="See the strategy").click()
    at_line(page, "")
    assert fact(page, "Pot") == 214 + 150
    check_range(page, expected.policy().line_report())
    page.get_by_role("link", name="Back to the tree").click()
    at_line(page, "x")

    page.goto("#page=game&game=river.cfrpack&line=x&tab=bet")
    page.get_by_label("Bet or raise to").fill("9999")
    button(page, "Solve this bet").click()
    wait_until(page, "Failed")
    expect(page.get_by_role("alert")).to_contain_text("the legal actions are")


def test_the_page_outlives_its_solver(page, folder):
    page.goto("#page=game&game=unsolved.cfrpack")
    (server,) = children_with(psutil.Process(), str(folder))
    others = set(server.children())
    page.get_by_label("Target").fill("0")
    button(page, "Solve it").click()
    expect(page.get_by_test_id("state")).to_be_visible()
    (solver,) = children_with(server, "spawn_main") - others
    solver.kill()
    wait_until(page, "Failed")
    expect(page.get_by_role("alert")).to_contain_text("process ended")
