"""How large a game may be before a front end gives up on it."""

from dataclasses import dataclass

from cfrc_formats.base.errors import GameError

# The dataflow program indexes two reaches a node with 32-bit integers.
MOST_NODES = 2**30 - 1
MOST_PLAYERS = 32
OPT_IN = "--general (general=True) takes such a game, with no promise of an equilibrium"


def check_players(players: int, general: bool, game: str = "the game") -> None:
    has = f"{game} has {players:,} player{'s' * (players != 1)}"
    if not 0 < players <= MOST_PLAYERS:
        raise GameError(f"{has}; even --general takes only 1 to {MOST_PLAYERS}", "players")
    if players != 2 and not general:
        raise GameError(f"{has}, not two; {OPT_IN}", "players")


@dataclass(frozen=True, kw_only=True)
class Limits:
    """Each limit has a flag of the same name, such as `--max-nodes`."""

    max_nodes: int = 200_000_000
    max_depth: int = 100_000
    max_label_bytes: int = 2**30

    def check_nodes(self, nodes: float, how: str = "has at least") -> None:
        if nodes > (limit := min(self.max_nodes, MOST_NODES)):
            remedy = "--max-nodes raises it"
            if nodes > MOST_NODES:
                remedy += f" up to {MOST_NODES:,}"
            count = f"{nodes:,.0f}" if nodes < 1e15 else f"{nodes:.0e}"
            raise GameError(
                f"the game {how} {count} nodes; the limit is {limit:,} ({remedy})", "too-large"
            )

    def check_depth(self, depth: int) -> None:
        if depth > self.max_depth:
            raise GameError(
                f"the game is over {self.max_depth:,} moves deep (--max-depth raises the limit)",
                "too-large",
            )

    def check_label_bytes(self, size: int) -> None:
        if size > self.max_label_bytes:
            raise GameError(
                f"the game's labels take over {self.max_label_bytes:,} bytes "
                "(--max-label-bytes raises the limit)",
                "too-large",
            )
