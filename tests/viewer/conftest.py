"""A real `cfrc view` on a folder of small solved games, and Chromium to use it with."""

import os
import shutil

import pytest

import cfrc
from cfrc_runtime import Solver
from support.paths import EXAMPLES

pytest.importorskip("playwright", reason="the viewer's tests need the test extra")

from playwright.sync_api import expect, sync_playwright

from viewer.serving import FLOP, MARKUP, TURN, serving

PATIENCE_MS = 120_000  # a first solve may compile kernels
PREFLOP = {
    "board": "",
    "pot": 0,
    "stack": 20,
    "blinds": [2, 1],
    "last_street": "flop",
    "showdown": "flop",
    "ranges": {"oop": "QQ,AKs", "ip": "KK,JJ"},
    "preflop": {"raise": ["allin"]},
    "flop": {"bet": ["100%"]},
}


def solve(source, path, keep=None, **how):
    solver = Solver(cfrc.compile(source, **how), device="cpu", threads=1)
    solver.step(60)
    solver.save(path, keep=keep)


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("viewer") / "games"
    (folder / "flops").mkdir(parents=True)
    solve(EXAMPLES / "river.toml", folder / "river.cfrpack")
    solve(TURN, folder / "turn.cfrpack")
    solve(TURN, folder / "kept.cfrpack", keep="turn")
    solve(PREFLOP, folder / "preflop.cfrpack")
    for board in ("Ks8s4s", "Ks8h4d", "9s9h4d", "Jh7s2d"):
        solve(FLOP | {"board": board}, folder / "flops" / f"{board}.cfrpack", keep="flop")
    solve("openspiel:kuhn_poker(players=3)", folder / "three.cfrpack", general=True)
    solve([[0, -1, 2], [1, 0, -1], [-2, 1, 0]], folder / "matrix.cfrpack")
    solve("builtin:dark_hex(rows=2,cols=2)", folder / "hex.cfrpack")
    solve("builtin:liars_dice(dice=1,sides=3)", folder / "dice.cfrpack")
    markup = MARKUP.replace('"', '\\"')
    (efg := folder.parent / "markup.efg").write_text(
        f'EFG 2 R "{markup}" {{ "{markup}" "B" }}\n'
        f'p "" 1 1 "{markup}" {{ "{markup}" "b" }} 0\n'
        't "" 1 "" { 1 -1 }\nt "" 2 "" { 0 0 }\n'
    )
    solve(efg, folder / "markup.cfrpack")
    cfrc.compile("builtin:kuhn").save(folder / "unsolved.cfrpack")
    (folder / "damaged.cfrpack").write_bytes(b"no pack")
    return folder


@pytest.fixture(scope="session")
def address(folder):
    with serving(folder) as address:
        yield address


@pytest.fixture(scope="session")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("the page's tests need chromium on the PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser, address):
    """The test fails if the page raises an error, or asks any other server for anything."""
    context = browser.new_context(viewport={"width": 1366, "height": 700}, base_url=address)
    page, faults, own = context.new_page(), [], address.partition("?")[0]
    page.set_default_timeout(PATIENCE_MS)
    page.on("pageerror", faults.append)
    page.on("request", lambda asked: own in asked.url or faults.append(asked.url))
    yield page
    context.close()
    assert not faults
