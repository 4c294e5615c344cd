"""A game's size and a solve's accuracy, as JSON keys and in words."""

from collections.abc import Mapping
from typing import Any

from cfrc_formats.contents import HoldemContents
from cfrc_formats.pack import Pack
from cfrc_formats.summary import HoldemSummary, Summary, summary_record

_KEYS = {
    "tree": ("nodes", "leaves", "depth", "infosets", "sequences", "constant_sum", "payoff_range"),
    "holdem": ("board", "pot", "stack", "hands", "decision_nodes", "boards", "symmetries", "cells"),
}


def game_record(summary: Summary) -> dict[str, Any]:
    record = summary_record(summary)
    return {key: record[key] for key in ("kind", "title", *_KEYS[summary.kind])}


def game_facts(summary: Summary) -> dict[str, str]:
    if isinstance(summary, HoldemSummary):
        return {
            "Spot": f"{summary.board}, pot {summary.pot:,}, stack {summary.stack:,}",
            "Hands": "{:,} OOP, {:,} IP".format(*summary.hands),
            "Decision nodes": f"{summary.decision_nodes:,}",
            "Boards by street": ", ".join(f"{count:,}" for count in summary.boards),
        }
    low, high = summary.payoff_range
    return {
        "Game": summary.title or "untitled",
        "Nodes": f"{summary.nodes:,} ({summary.leaves:,} leaves, depth {summary.depth:,})",
        "Infosets": "{:,} and {:,}".format(*summary.infosets),
        "Sequences": "{:,} and {:,}".format(*summary.sequences),
        "Payoffs": f"{low:g} to {high:g} for player 0; the two sum to {summary.constant_sum:g}",
    }


def in_mbb(chips: float, pack: Pack) -> float | None:
    """Thousandths of a big blind; None unless the pack is a spot that names one."""
    contents = pack.contents
    big_blind = contents.program.big_blind if isinstance(contents, HoldemContents) else None
    return 1000 * chips / big_blind if big_blind else None


def result_facts(summary: Summary, record: Mapping[str, Any]) -> dict[str, str]:
    """`record` has the keys of `cfrc evaluate --json`, which `solve` has too."""
    value, gap, percent = (
        record[key] for key in ("value", "exploitability", "exploitability_percent")
    )
    if not isinstance(summary, HoldemSummary):
        return {
            "Value": f"{value:.8g} for player 0",
            "Exploitability": f"{gap:.3g} in payoffs, {percent:.3g}% of the payoff range",
        }
    mbb = record["exploitability_mbb"]
    return {
        "Value": f"{value:,.4f} chips for OOP, {summary.pot - value:,.4f} for IP",
        "Exploitability": f"{gap:.4g} chips, {percent:.3g}% of the pot"
        + ("" if mbb is None else f", {mbb:,.2f} mbb/g"),
    }
