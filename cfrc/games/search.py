"""The search game, after Bošanský and Čermák (2015) and Kroer, Farina and Sandholm (2018).

An attacker crosses a grid of three columns and three rows, to goals worth 5, 10 and 3. A patrol
walks the first column, and another the last. Both sides move at once, the defender as player 0.
To be caught costs the attacker 1, and when time runs out nobody gets anything. A patrol sees
the attacker's tracks on its node, unless the attacker waited there to wipe them.
"""

from dataclasses import dataclass, replace
from itertools import product

from cfrc_formats import LEAF, GameError

Node = tuple[int, int]  # a column and a row

_START, _PATROLLED, _GOAL_COLUMN = (0, 1), (1, 3), 4
_GOALS = (5, 10, 3)  # [rows]


def search(steps: int = 4) -> "Search":
    """The attacker needs four steps to reach a goal."""
    if steps < 1:
        raise GameError("the search game takes one step at least")
    return Search(steps)


@dataclass(frozen=True)
class Search:
    steps_left: int
    attacker: Node = _START
    patrols: tuple[int, ...] = (1, 1)  # their rows
    tracks: frozenset[Node] = frozenset()
    is_defenders_turn: bool = True
    known: tuple[str, str] = ("start", "start")  # [players]

    def actor(self) -> int:
        if not self.is_defenders_turn:
            return 1
        is_over = self._is_caught or self.attacker[0] == _GOAL_COLUMN or not self.steps_left
        return LEAF if is_over else 0

    def actions(self) -> list[str]:
        """The patrols' new rows, as in `0-2`; or the attacker's node, as in `b1`, or `wait`."""
        if self.is_defenders_turn:
            return [f"{a}-{b}" for a, b in product(*map(_rows_near, self.patrols))]
        column, row = self.attacker
        ahead = [(column + 1, to) for to in (range(3) if self.attacker == _START else [row])]
        aside = [(column, to) for to in _rows_near(row) if column == 2 and to != row]
        return ["wait", *(f"{' abcg'[x]}{y}" for x, y in aside + ahead)]

    def child(self, action: str) -> "Search":
        defender, attacker = self.known
        if self.is_defenders_turn:
            rows, known = tuple(map(int, action.split("-"))), (f"{defender} {action}", attacker)
            return replace(self, patrols=rows, is_defenders_turn=False, known=known)
        node = self.attacker if action == "wait" else (" abcg".index(action[0]), int(action[1]))
        tracks = self.tracks - {node} if action == "wait" else self.tracks | {node}
        seen = "".join("?!"[each in tracks] for each in self._patrolled)
        known = defender + seen, f"{attacker} {action}"
        return Search(self.steps_left - 1, node, self.patrols, tracks, True, known)

    def infoset(self) -> str:
        return self.known[self.actor()]

    def payoffs(self) -> tuple[int, int]:
        won = _GOALS[self.attacker[1]] if self.attacker[0] == _GOAL_COLUMN else -self._is_caught
        return -won, won

    @property
    def _patrolled(self) -> list[Node]:
        return list(zip(_PATROLLED, self.patrols, strict=True))

    @property
    def _is_caught(self) -> bool:
        return self.attacker in self._patrolled


def _rows_near(row: int) -> range:
    return range(max(row - 1, 0), min(row + 2, 3))
