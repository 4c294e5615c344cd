"""Average a phantom game's solution over the board's symmetries, and score both.

    cfrc solve builtin:phantom_ttt --iterations 1000 --no-state -o ttt.cfrpack
    python examples/symmetrise.py ttt.cfrpack

Rounding makes a solve lose its symmetry. Exploitability is convex in the plans, so their mean over
the symmetries is never worse, and on tic-tac-toe it is far better.
"""

import argparse

import numpy as np

from cfrc_runtime import Evaluator, Policy, SequenceForm

CHUNK = 2**18  # infosets


def orbits(judge: Evaluator, player: int, is_hex: bool) -> np.ndarray:
    """For each action of each infoset, a number that it shares with its mirror images."""
    cells, size = (ask(0, slice(0)).shape[1] for ask in (judge.legal_actions, judge.tensors))
    if is_hex:  # a half turn. Each cell has nine numbers, and then each try has a row of cells.
        turns, cell = [np.arange(cells), np.arange(cells)[::-1]], np.arange(9 * cells) // 9
        plane = np.append(np.arange(9 * cells) % 9, 9 + np.arange(cells**2) // cells)
        cell = np.append(cell, np.arange(cells**2) % cells)
    else:
        board, (plane, cell) = np.arange(9).reshape(3, 3), np.divmod(np.arange(size), 9)
        turns = [np.rot90(side, k).ravel() for side in (board, board.T) for k in range(4)]
    # A hash of the tensor and the action under each symmetry. All images share the least one.
    codes = np.random.default_rng(0).integers(2**48, size=(size + 1, cells)).astype(float)
    of_tensor = np.column_stack([codes[plane, turn[cell]] for turn in turns])
    of_action, hashes = codes[-1][np.transpose(turns)], []
    for first in range(0, len(judge.first(player)) - 1, CHUNK):
        chunk = slice(first, first + CHUNK)
        infoset, action = np.nonzero(judge.legal_actions(player, chunk))
        images = (judge.tensors(player, chunk) @ of_tensor)[infoset] + of_action[action]
        hashes.append(images.min(axis=1))
    return np.unique(np.concatenate(hashes), return_inverse=True)[1]


def main() -> None:
    parser = argparse.ArgumentParser(description="Average a solution over its symmetries.")
    parser.add_argument("solved")
    policy = Policy.load(parser.parse_args().solved)
    judge, form = Evaluator(policy.pack, device="auto"), SequenceForm(policy.pack)
    solved, averaged = [policy.arrays(player).probability for player in (0, 1)], []
    for player, strategy in enumerate(solved):
        orbit = orbits(judge, player, policy.pack.summary.title.startswith("dark_hex"))
        means = np.bincount(orbit, form.plan(player, strategy)[1:]) / np.bincount(orbit)
        averaged.append(form.strategy(player, np.append(1, means[orbit])))
    for name, profile in ("As solved", solved), ("Averaged", averaged):
        score = judge.evaluate(profile)
        least, most = score.value - score.gains[1], score.value + score.gains[0]
        print(f"{name}: the value lies in {least:.8f} to {most:.8f}")


if __name__ == "__main__":
    main()
