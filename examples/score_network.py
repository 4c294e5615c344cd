"""The exact exploitability of a torch network's policy on phantom tic-tac-toe.

    cfrc compile builtin:phantom_ttt -o ttt.cfrpack
    python examples/score_network.py ttt.cfrpack

The six million inputs go to the device once, a byte for each number. Scoring then stays there.
"""

import argparse
import time

import torch

from cfrc_runtime import Evaluator

CHUNK = 2**18  # infosets


def main() -> None:
    parser = argparse.ArgumentParser(description="Score a network's policy exactly.")
    parser.add_argument("pack")
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    arguments = parser.parse_args()
    judge, device = Evaluator(arguments.pack, device=arguments.device), arguments.device

    def inputs(player: int, first: int) -> tuple[torch.Tensor, torch.Tensor]:
        chunk = slice(first, first + CHUNK)
        seen = torch.from_numpy(judge.tensors(player, chunk)).to(device, torch.uint8)
        return seen, torch.from_numpy(judge.legal_actions(player, chunk)).to(device)

    chunks = [[inputs(p, at) for at in range(0, len(judge.first(p)) - 1, CHUNK)] for p in (0, 1)]
    size, actions = (each.shape[1] for each in chunks[0][0])
    torch.manual_seed(0)
    network = torch.nn.Sequential(
        torch.nn.Linear(size, 512),
        torch.nn.ReLU(),
        torch.nn.Linear(512, 512),
        torch.nn.ReLU(),
        torch.nn.Linear(512, actions),
    ).to(device)

    def policy(seen: torch.Tensor, legal: torch.Tensor) -> torch.Tensor:
        return network(seen.float()).masked_fill(~legal, -torch.inf).softmax(dim=1)[legal]

    for attempt in ("The first score, which sets the game up,", "Each later one"):
        start = time.perf_counter()
        with torch.no_grad():
            x = [torch.cat([policy(*chunk) for chunk in own]) for own in chunks]
            exploitability = float(judge.evaluate(x).exploitability)
        print(f"{attempt} takes {time.perf_counter() - start:.2f} s")
    print(f"Exploitability {exploitability:.6f}")


if __name__ == "__main__":
    main()
