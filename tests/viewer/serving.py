"""What the viewer's tests share."""

import re
import subprocess
import sys
import tomllib
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

RANGES = {"oop": "QQ-99, AQs, KQs, 76s", "ip": "AA, JJ, AK, T9s, 65s"}
TURN = {"board": "Qc 8c 5c Jc", "pot": 100, "stack": 400, "big_blind": 10, "ranges": RANGES}
TURN |= {street: {"bet": ["50%"]} for street in ("turn", "river")}
FLOP = {"pot": 100, "stack": 400, "ranges": RANGES, "flop": {"bet": ["50%"]}}
MARKUP = '<img src=x onerror="document.title=1">'


@contextmanager
def serving(*arguments, cwd=None):
    command = [sys.executable, "-m", "cfrc", "view", "--no-browser", "--port", "0", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=cwd) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()
    assert server.returncode == 0


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def save(page, name):
    page.get_by_label("File name").fill(name)
    button(page, "Save").click()


def downloaded(page):
    with page.expect_download() as download:
        button(page, "Download").click()
    return tomllib.loads(download.value.path().read_text())


def at_line(page, line):
    expect(page.locator(f'main[data-line="{line}"][aria-busy="false"]')).to_be_visible()


def shown(text):
    """The first number in some text, to as many digits as it has."""
    digits, percent = re.search(r"(-?[\d.]+)(%?)", text.replace("\N{MINUS SIGN}", "-")).groups()
    unit, rounding = 0.01 if percent else 1, 10 ** -len(digits.partition(".")[2])
    return pytest.approx(float(digits) * unit, abs=unit * rounding * (1 if "<" in text else 0.51))


def fact(page, name):
    return shown(page.get_by_test_id(name).inner_text())


def table(page, label):
    """Its rows, as mappings from heading to text."""
    found = page.get_by_role("table", name=label, exact=True)
    expect(found).to_be_visible()
    head, *rows = found.evaluate("t => [...t.rows].map(r => [...r.cells].map(c => c.textContent))")
    return [dict(zip(head, row, strict=True)) for row in rows]


def plain(cards):
    return cards.translate(str.maketrans("♠♥♦♣", "shdc", " ?"))


def check_range(page, report):
    """The page shows this line report."""
    assert (report.pot, report.ev) == (fact(page, "Pot"), fact(page, "EV"))
    assert report.equity == fact(page, "Equity")
    for action, frequency in report.frequencies.items():
        assert frequency == shown(page.locator(f'[data-action="{action}"] strong').inner_text())
    cells = page.get_by_role("group", name="Range", exact=True).locator("button:enabled b")
    assert cells.all_inner_texts() == [cell.hand for row in report.grid for cell in row if cell]


def children_with(process, text):
    """In their command line. One that has ended has none."""
    lines = {child: child.as_dict(["cmdline"])["cmdline"] for child in process.children()}
    return {child for child, line in lines.items() if any(text in word for word in line or ())}
