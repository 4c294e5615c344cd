"""The memory plan: each buffer's size, from a pack's counts and the options alone."""

from dataclasses import dataclass

from cfrc_formats.errors import GameError
from cfrc_formats.memory import size_text
from cfrc_formats.summary import HoldemSummary, Summary, TreeSummary

# Padding and copies in a schedule's tables, which matter only for tiny games.
_SCHEDULE_ALLOWANCE = 2**20
_MOST_RESIDENT_TERMS = 2**22


@dataclass(frozen=True)
class MemoryPlan:
    buffers: dict[str, int]  # bytes, by what they hold

    @property
    def total(self) -> int:
        return sum(self.buffers.values())

    def enforce(self, free: int, device: str) -> None:
        if self.total > free:
            raise GameError(
                f"solving this game needs {size_text(self.total)} ({self.total:,} bytes), "
                f"and {device} has {size_text(free)} free ({free:,} bytes)",
                "too-large",
            )


def plan_memory(
    summary: Summary,
    *,
    engine: str = "fused",
    on_gpu: bool = False,
    dtype: str | None = None,
    instances: int = 1,
    stores_strategy: bool = False,
    share: float = 1.0,
) -> MemoryPlan:
    """`stores_strategy` and `share`, one rank's part of the dealt boards, apply to hold'em."""
    real = 4 if (dtype or default_dtype(summary)) == "float32" else 8
    if isinstance(summary, HoldemSummary):
        return _plan_holdem(summary, real, on_gpu, instances, stores_strategy, share)
    if engine == "dataflow":
        return _plan_dataflow(summary, real)
    return _plan_fused(summary, real, on_gpu, instances)


def default_dtype(summary: Summary) -> str:
    return "float32" if isinstance(summary, HoldemSummary) else "float64"


def _plan_dataflow(game: TreeSummary, real: int) -> MemoryPlan:
    return MemoryPlan(
        {
            "regrets, strategy and average": game.slots * (4 * real + 8),
            "reach, values and template": game.nodes * 4 * real,
            "edge indices": game.nodes * (14 * 8 + real),
            "temporaries of one iteration": game.nodes * 6 * real + game.slots * 8 * real,
            "best response": game.entries * 56 + game.slots * 96 + _SCHEDULE_ALLOWANCE,
        }
    )


def _plan_fused(game: TreeSummary, real: int, on_gpu: bool, instances: int) -> MemoryPlan:
    """The schedule pads its tiles, so these are estimates; the engine checks its exact size too."""
    terms = 2 * game.nonzeros + game.slots
    padded_terms, cells = (terms * 5 // 4, game.slots) if on_gpu else (2 * terms, 2 * game.slots)
    return MemoryPlan(
        {
            "regrets, strategy and average": instances * cells * (3 * real + 8),
            "plans and values": instances * cells * 7 * real,
            "payoff matrix": instances * padded_terms * real,
            "exchange between blocks": min(terms, _MOST_RESIDENT_TERMS)
            * 16
            * (on_gpu and instances == 1),
            "schedule": padded_terms * 4 + cells * 24 + _SCHEDULE_ALLOWANCE,
        }
    )


def _plan_holdem(
    spot: HoldemSummary,
    real: int,
    on_gpu: bool,
    instances: int,
    stores_strategy: bool,
    share: float,
) -> MemoryPlan:
    cells = values = lanes = between = 0
    for street, all_boards in enumerate(spot.boards):
        boards = all_boards if street == 0 else int(all_boards * share + 0.999)
        rows, widths = (pair[2 * street : 2 * street + 2] for pair in (spot.rows, spot.widths))
        exits = spot.entries[street + 1] if street + 1 < len(spot.boards) else 0
        cells += boards * (rows[0] * widths[0] + rows[1] * widths[1])
        values += boards * max(rows) * max(widths)
        between += boards * (spot.entries[street] + 2 * exits) * max(widths)
        lanes += boards * sum(widths)
    buffers = {
        "regrets and average": instances * cells * 2 * real,
        "current strategy": instances * cells * 2 * real * stores_strategy,
        "action values": instances * values * real * on_gpu,
        "reach and values between streets": instances * between * real,
        "hand tables": lanes * (40 if on_gpu else 20) + _SCHEDULE_ALLOWANCE,
    }
    return MemoryPlan({name: size for name, size in buffers.items() if size})
