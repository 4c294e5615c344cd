"""Dresher's inspection game, written as a native game.

    cfrc solve examples/native_game.py:Smuggling

A smuggler has seven nights in which to make one crossing, and customs can patrol on three of them.
Each night both choose in secret, and the smuggler then learns whether there was a patrol. Crossing
wins 1, or loses 1 against a patrol; never crossing pays nothing. With n nights and m patrols the
smuggler's value is C(n - 1, m) / (C(n, 0) + ... + C(n, m)), which here is 5/16.
"""

from dataclasses import dataclass, replace

import cfrc

SMUGGLER, CUSTOMS = 0, 1


@dataclass(frozen=True)
class Smuggling:
    nights: int = 7
    patrols: int = 3
    past: tuple[str, ...] = ()  # what customs did on each night so far
    plan: str | None = None  # the smuggler's choice for tonight
    crossed: bool = False

    def actor(self) -> int:
        if self.crossed or len(self.past) == self.nights:
            return cfrc.LEAF
        return SMUGGLER if self.plan is None else CUSTOMS

    def actions(self) -> list[str]:
        if self.actor() == SMUGGLER:
            return ["wait", "cross"]
        return ["rest", "patrol"] if self.past.count("patrol") < self.patrols else ["rest"]

    def child(self, action: str) -> "Smuggling":
        if self.actor() == SMUGGLER:
            return replace(self, plan=action)
        return replace(self, past=(*self.past, action), plan=None, crossed=self.plan == "cross")

    def infoset(self) -> str:
        # Leaving out `plan` is what keeps it from customs.
        return " ".join([*self.past, f"night {len(self.past) + 1}"])

    def payoffs(self) -> tuple[int, int]:
        if not self.crossed:
            return 0, 0
        return (-1, 1) if self.past[-1] == "patrol" else (1, -1)
