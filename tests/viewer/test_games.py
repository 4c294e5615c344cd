"""Games that go by keys."""

import pytest
from playwright.sync_api import expect

from cfrc_runtime import Policy
from viewer.serving import MARKUP, button, fact, shown, table


def check_infoset(page, report):
    expect(page.get_by_test_id("key")).to_have_text(report.key)
    expect(page.get_by_test_id("Infoset's reach")).to_contain_text("%")
    assert report.reach == fact(page, "Infoset's reach")
    rows = table(page, "Actions")
    assert {row["Action"]: shown(row["Probability"]) for row in rows} == report.strategy
    assert {row["Action"]: shown(row["Value"]) for row in rows} == report.values


@pytest.mark.parametrize(
    ("name", "path", "infoset", "ending", "payoffs"),
    [
        ("three", ["Deal:1", "Deal:3", "Deal:0", "Pass"], (1, "3p"), "Bet Pass Pass", [-1, 2, -1]),
        ("dice", ["1", "2", "1-2"], (1, "2 1-2"), "Liar", [1, -1]),
    ],
)
def test_a_tree_is_walked_to_its_payoffs(page, folder, name, path, infoset, ending, payoffs):
    def take(actions, depth):
        for at, action in enumerate(actions, depth + 1):
            page.locator(".node button").get_by_text(action, exact=True).click()
            expect(page.get_by_label("Path").locator("li")).to_have_count(at + 1)

    page.goto(f"#page=game&game={name}.cfrpack")
    take(path, 0)
    page.reload()
    check_infoset(page, Policy.load(folder / f"{name}.cfrpack").report(*infoset))
    take(ending.split(), len(path))
    assert [
        shown(text) for text in page.locator('[data-testid$="gets"]').all_inner_texts()
    ] == payoffs
    page.keyboard.press("Home")
    expect(page.get_by_text("Chance moves")).to_be_visible()


def test_a_game_without_a_tree_is_searched(page, folder):
    policy = Policy.load(folder / "hex.cfrpack")
    keys = [key for key in policy.keys(1) if "o" in key]
    page.goto("#page=game&game=hex.cfrpack")
    button(page.get_by_label("Player"), policy.pack.contents.labels.players[1]).click()
    expect(button(page, "Walk the tree")).to_be_hidden()
    page.get_by_label("Search").fill("O")
    listed = page.get_by_label("Infosets").get_by_role("link")
    expect(listed).to_have_text([key.replace("\n", "\\n") for key in keys])
    listed.nth(1).click()
    check_infoset(page, policy.report(1, keys[1]))
    page.locator(".links a").first.click()
    check_infoset(page, policy.report(1, next(policy.keys(1))))
    button(page, "Pack").click()
    assert [row["Section"] for row in table(page, "Sections")] == list(policy.pack.sections)


def test_a_matrix_is_locked_and_exploited(page, folder):
    report = next((policy := Policy.load(folder / "matrix.cfrpack")).reports(0))
    page.goto("#page=game&game=matrix.cfrpack")
    check_infoset(page, report)
    button(page, "Lock this infoset…").click()
    page.get_by_label(f"{[*report.strategy][2]} %").fill("100")
    button(page, "Lock and solve").click()
    page.get_by_role("link", name="Compare with before").click()
    expect(page.get_by_text("Locked", exact=True)).to_be_visible()
    assert float(page.locator('[data-testid^="Value to"]').inner_text()[1:]) == pytest.approx(
        2, abs=0.01
    )
    expect(button(page, "Probability before")).to_be_visible()
    before = [shown(row["Probability before"]) for row in table(page, "Actions")]
    assert before == list(policy[0, report.key].values())


def test_labels_stay_text(page):
    for view in ("tree", "infosets", "pack"):
        page.goto(f"#page=game&game=markup.cfrpack&view={view}")
        expect(page.locator(".node, .contents").get_by_text(MARKUP).first).to_be_visible()
        assert page.locator("img").count() == 0
