"""How long a click in `cfrc view` takes to be drawn in Chromium, and the server's memory."""

import random
import shutil
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from statistics import median, quantiles

import psutil

from cfrc.bench.study import Game, Rows, Setup, UnsuitedError
from cfrc_formats.poker.solution import street_names
from cfrc_formats.summary import HoldemSummary
from cfrc_runtime import Policy, Solver

_HANDS = 15
_PAUSE_MS = 300  # a quick reader's, with the pointer on what is clicked next
_MOST_MS = 120_000
# From the click until the frame that shows the next place has been drawn.
_CLICK = """(target, line) => new Promise((done, fail) => {
  setTimeout(() => fail(new Error(`${line} was not shown`)), 60000);
  const start = performance.now();
  new MutationObserver((_, observer) => {
    if (!document.querySelector(`main[data-line="${line}"][aria-busy="false"]`)) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
  }).observe(document.body, { subtree: true, attributes: true });
  target.click();
})"""


def measure(game: Game, setup: Setup) -> Rows:
    """Only the first click to each place counts. `hurried` hands make no pause."""
    if not (find_spec("playwright") and (chromium := shutil.which("chromium"))):
        raise UnsuitedError("it needs the test extra, and chromium on the PATH")
    path = _solved(game, setup)
    command = sys.executable, "-m", "cfrc", "view", "--no-browser", "--port=0", "--", str(path)
    times, peak, peak_of_all = defaultdict(list), 0, 0
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            for kind, milliseconds in _clicks(server.stdout.readline().decode(), chromium, path):
                times[kind].append(milliseconds)
                peak = max(peak, own := server.memory_info().rss)
                with suppress(psutil.NoSuchProcess):
                    others = sum(child.memory_info().rss for child in server.children())
                    peak_of_all = max(peak_of_all, own + others)
        finally:
            server.terminate()
    for (click, is_hurried), spent in sorted(times.items()):
        tail = quantiles(spent, n=10, method="inclusive")[-1] if len(spent) > 1 else spent[0]
        figures = {"median_ms": median(spent), "p90_ms": tail, "most_ms": max(spent)}
        yield {"click": click, "hurried": is_hurried, "clicks": len(spent), **figures}
    yield {"kind": "memory", "server_bytes": peak, "with_reports_bytes": peak_of_all}


def _solved(game: Game, setup: Setup) -> Path:
    if not isinstance(spot := (pack := game.load()).summary, HoldemSummary):
        raise UnsuitedError("it needs a hold'em spot")
    if "strategy" in pack.sections:
        return game.path
    (solver := Solver(pack, **setup.options)).solve(setup.target or "0.5%")
    has_turn = "turn" in street_names(spot)
    solver.save(path := game.scratch / "viewed.cfrpack", keep="turn" if has_turn else None)
    return path


def _clicks(address: str, chromium: str, path: Path) -> Iterator[tuple[tuple[str, bool], float]]:
    from playwright.sync_api import sync_playwright

    policy, rng, seen = Policy.load(path), random.Random(0), set[str]()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1366, "height": 700})
        page.set_default_timeout(_MOST_MS)
        page.goto(address.strip())
        for hand in range(2 * _HANDS):
            is_hurried, step = hand % 2 == 1, policy.line_steps()[0]
            page.evaluate("location.hash = ''")
            page.wait_for_selector('main[data-line=""][aria-busy="false"]')
            while words := [m.action for m in step.moves if m.verb != "fold"] or step.cards:
                if step.coming > 1:
                    raise UnsuitedError("it deals one card at a time")
                word, before = rng.choice(words), step
                step = policy.line_steps(f"{step.line} {word}")[-1]
                target = (
                    f'.picker [aria-label="{word}"]' if before.coming else f'[data-action="{word}"]'
                )
                if not is_hurried:
                    page.locator(target).hover()
                    page.wait_for_timeout(_PAUSE_MS)
                spent = page.locator(target).evaluate(_CLICK, step.line)
                if step.line not in seen and step.kind != "deal":
                    is_solved = before.coming and step.resolved
                    yield (step.street + ", solved on demand" * is_solved, is_hurried), spent
                seen.add(step.line)
