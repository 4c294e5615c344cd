"""Liar's Dice, as the commands present it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TextIO

from cfrc.cli.common import facts
from cfrc.cli.views.view import Look, View, number, percent, value_bounds
from cfrc_formats import ArgumentError
from cfrc_formats.contents import DiceContents
from cfrc_formats.solution import Outcome

_LEAST_SHOWN = 0.0005  # of a probability; less would read as 0.0%


class DiceView(View):
    keys = ("dice", "sides")

    contents: DiceContents

    def record(self) -> dict[str, object]:
        counts = ("hands", "bids", "decision_nodes", "cells")
        return super().record() | {name: getattr(self.contents.summary, name) for name in counts}

    def facts(self) -> dict[str, str]:
        game = self.contents.summary
        return {
            "Game": game.title,
            "Hands": f"{game.hands[0]:,} each",
            "Decision nodes": f"{game.decision_nodes:,} ({game.bids} bids, {game.cells:,} cells)",
        }

    def result_facts(self, score: Mapping[str, Any]) -> dict[str, str]:
        gap, share = score["exploitability"], score["exploitability_percent"]
        return {
            "Value": f"{score['value']:.8g} for player 0",
            **value_bounds(score),
            "Exploitability": f"{gap:.3g} in payoffs, {share:.3g}% of the payoff range",
        }

    def show(self, look: Look, picture: Path | None) -> None:
        """One infoset, or for bids with no hand in front, every hand there."""
        from cfrc_runtime.dice.policy import DicePolicy

        if look.bb or look.classes or picture:
            raise ArgumentError("--bb, --classes and -o apply to hold'em spots only")
        keys, text = self.contents.keys, (look.key or "").strip()
        first, _, rest = text.partition(" ")
        if first.isdecimal():
            player = len(rest.split()) % 2 if look.player is None else look.player
            hand, line = keys.infoset(player, text)
            hands = [hand]
        else:
            line, hands = keys.line(text, look.player), list(range(len(keys.hands)))
        played, actions = DicePolicy(self.pack, self.contents).at(line), keys.actions(line)
        strategies = {
            keys.key(hand, line): dict(zip(actions, played[hand].tolist(), strict=True))
            for hand in hands
        }
        solved, player = Outcome.from_section(self.pack.sections["strategy"]), len(line) % 2
        about = {
            "game": self.contents.summary.title,
            "iterations": f"{solved.iterations:,}",
            "value": f"{number(solved.value)} for player 0",
            "exploitability": number(solved.exploitability, ".3g"),
            "to act": f"player {player}",
        }
        infosets = [{"player": player, "key": k, "strategy": s} for k, s in strategies.items()]
        self.output.result(
            {"title": about["game"], **solved.record(), "infosets": infosets},
            facts(about),
            "",
            facts({key: _mix(strategy) for key, strategy in strategies.items()}),
        )

    def export(self, form: str, look: Look, out: TextIO) -> None:
        raise ArgumentError(
            "the built-in Liar's Dice has no tree or table to write: use `cfrc show`, "
            "or compile openspiel:liars_dice"
        )


def _mix(strategy: Mapping[str, float]) -> str:
    shown = ((action, share) for action, share in strategy.items() if share >= _LEAST_SHOWN)
    return ", ".join(f"{action} {percent(share)}" for action, share in shown)
