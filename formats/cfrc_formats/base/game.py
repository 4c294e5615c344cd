"""The game tree that every front end produces and the compiler consumes."""

from cfrc_formats.base.arrays import Array, Float64, Int16, Int32, Int64, Record
from cfrc_formats.base.strings import Strings

KEYS = ("strings", "tensor", "observations")
CHANCE = -1
LEAF = -2


class GameSpec(Record, kw_only=True):
    """An extensive-form game as flat arrays, with nodes in depth-first preorder.

    A node's children, in order, are its actions. Any number of players and any payoffs can be
    stated here; the compiler's validation refuses what cfrc cannot solve.
    """

    parent: Int32  # [nodes] -> node; -1 at the root, which is node 0
    actor: Int16  # [nodes] the player who moves, from 0, or CHANCE or LEAF
    infoset: Int32  # [nodes] -> infoset, in one numbering for all players; -1 off decisions
    action: Int32  # [nodes] -> action label of the edge from the parent; -1 at the root
    probability: Float64  # [nodes] of the edge from the parent if that is chance, else 1
    payoffs: Float64  # [leaves, players] the total along the path, leaves in preorder

    infoset_labels: Strings  # [infosets] may be blank or equal
    infoset_numbers: Int64  # [infosets] the number in the source, unique within a player
    action_labels: Strings  # [action labels] may be blank or equal
    action_ids: Int64 | None = None  # [action labels] the source's own ids, as OpenSpiel has
    keyed_by: str | None = None  # from OpenSpiel: what the infosets' labels were made of
    infoset_tensors: Array | None = None  # [infosets, size] a network's inputs; it needs the ids
    action_count: int = 0  # with tensors: the ids lie below it

    title: str = ""
    players: tuple[str, ...] = ("Player 0", "Player 1")
    lines: Int32 | None = None  # [nodes] the line of the source text, for messages

    def path(self, node: int) -> list[str]:
        """The labels of the actions that lead from the root to a node."""
        labels = []
        while node > 0:
            labels.append(self.action_labels[self.action[node]])
            node = int(self.parent[node])
        return labels[::-1]
