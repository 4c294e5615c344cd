"""Compile the turn subgame once, then solve it again and again with fresh ranges.

    python examples/resolve_turn.py --device cuda

Each solve is 1,000 iterations of simultaneous float32 CFR+ with linear averaging, as in GPU-CFR.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

import cfrc
from cfrc_runtime import Solver

SOLVES = 100
ITERATIONS = 1000


def resolve(pack: Path, device: str, solves: int) -> tuple[Solver, list[float]]:
    """Load the pack, and find the first player's value under each pair of random ranges."""
    solver = Solver(
        pack,
        rule="cfr+",
        updates="simultaneous",
        averaging="linear",
        dtype="float32",
        device=device,
        planned_iterations=SOLVES * ITERATIONS,  # tells `auto` that a GPU is worth starting
    )
    # A branch of the root is a deal, such as "AhKd QsQc".
    hands = np.array([deal.split() for deal in solver.root_branches()])  # [deals, players]
    first, second = (np.unique(column, return_inverse=True)[1] for column in hands.T)
    rng, values = np.random.default_rng(0), []
    for _ in range(solves):
        oop, ip = rng.random(first.max() + 1), rng.random(second.max() + 1)  # [hands] weights
        solver.set_root_ranges(oop[first] * ip[second])
        solver.step(ITERATIONS)
        values.append(solver.value())
    return solver, values


def main() -> None:
    parser = argparse.ArgumentParser(description="Re-solve the turn subgame with fresh ranges.")
    parser.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto")
    parser.add_argument("--solves", type=int, default=SOLVES)
    arguments = parser.parse_args()
    if arguments.solves < 1:
        parser.error("--solves must be 1 or more")

    with tempfile.TemporaryDirectory() as folder:
        pack = Path(folder, "turn.cfrpack")
        cfrc.compile("builtin:turn").save(pack)
        resolve(pack, arguments.device, 1)  # untimed: it starts the device and compiles kernels
        start = time.perf_counter()
        solver, values = resolve(pack, arguments.device, arguments.solves)
        seconds = time.perf_counter() - start

    print(f"{len(values)} solves on {solver.device} took {seconds:.2f} s, loading included.")
    print(f"The first player won from {min(values):+.3f} to {max(values):+.3f} chips a hand.")
    print(f"The last solve's exploitability is {solver.exploitability():.1e} chips.")


if __name__ == "__main__":
    main()
