"""The example that trains a river network, at a tiny size."""

import importlib
import re
import sys

import pytest

from cfrc_runtime.search.poker import kept
from support.paths import EXAMPLES


def test_the_example_reports_true_exploitabilities(monkeypatch, capsys):
    pytest.importorskip("torch")
    monkeypatch.syspath_prepend(EXAMPLES)
    example, board = importlib.import_module("value_network"), "Qc 8c 5c 2c"  # with few rivers
    ranges = {"oop": "AA, QQ, 76s, AJs", "ip": "KK, 88, JTs"}
    monkeypatch.setattr(example, "SPOT", example.SPOT | {"board": board, "ranges": ranges})
    monkeypatch.setattr(example, "BOARD", board)
    monkeypatch.setattr(example, "RIVERS", ["3c", "Ks", "7h"])
    monkeypatch.setattr(kept, "_TARGETS", (1, 1))
    monkeypatch.setattr(sys, "argv", ["", "--rivers", "3", "--steps", "60", "--iterations", "20"])
    example.main()
    found = re.findall(r"seems ([\d.]+)% .* truth it is ([\d.]+)%", capsys.readouterr().out)
    (_, network), (seems, checking) = (map(float, each) for each in found)
    assert 0 < network < checking and 2 * seems < checking
