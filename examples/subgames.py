"""Build the river and turn hold'em subgames, at any size, and solve them.

    python examples/subgames.py
    cfrc solve examples/subgames.py:wide_river

The generators, in cfrc/games/subgames.py, are a worked use of `cfrc.TreeBuilder`.
"""

import cfrc
import cfrc_runtime
from cfrc.games.subgames import river, turn


def wide_river() -> cfrc.GameSpec:
    """300 hands each where `builtin:river` has 100, so nine times the nodes."""
    return river(hands=300)


def main() -> None:
    for game in (river(hands=100), turn(hands=12)):
        solver = cfrc_runtime.Solver(cfrc.compile(game))
        solver.solve(target=0.002)  # chips: 0.01% of the pot
        print(f"{game.title}: {len(game.parent):,} nodes")
        print(f"  the first player wins {solver.value():+.3f} chips a hand")
        print(f"  exploitability {solver.exploitability():.1e} chips")


if __name__ == "__main__":
    main()
