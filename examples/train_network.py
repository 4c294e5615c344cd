"""Train a small network to play Leduc poker, by descending its exact exploitability.

    python examples/train_network.py

It needs torch and OpenSpiel. One forward pass is a player's whole policy.
"""

import argparse
import time

import torch

import cfrc
from cfrc_runtime import Evaluator


def main() -> None:
    parser = argparse.ArgumentParser(description="Train a network on Leduc poker.")
    parser.add_argument("--target", type=float, default=0.05, help="the exploitability to reach")
    parser.add_argument("--steps", type=int, default=5000)
    arguments, start = parser.parse_args(), time.perf_counter()

    torch.manual_seed(0)
    judge = Evaluator(cfrc.compile("openspiel:leduc_poker", tensors=True))
    inputs = [torch.tensor(judge.tensors(player)) for player in (0, 1)]
    masks = [torch.tensor(judge.legal_actions(player)) for player in (0, 1)]
    network = torch.nn.Sequential(
        torch.nn.Linear(inputs[0].shape[1], 128),
        torch.nn.ReLU(),
        torch.nn.Linear(128, 128),
        torch.nn.ReLU(),
        torch.nn.Linear(128, masks[0].shape[1]),
    )
    optimiser = torch.optim.Adam(network.parameters(), lr=3e-3)
    for step in range(arguments.steps):
        logs = [
            network(seen).masked_fill(~legal, -torch.inf).log_softmax(dim=1)[legal]
            for seen, legal in zip(inputs, masks, strict=True)
        ]
        exploitability = judge.evaluate([own.exp() for own in logs]).exploitability
        if exploitability < arguments.target:
            break
        if step % 200 == 0:
            print(f"step {step:5}: {exploitability:.4f}")
        optimiser.zero_grad()
        # A softmax at 0 or 1 has no gradient, so a fading barrier keeps every action in play.
        barrier = -0.1 * 0.998**step * torch.cat(logs).mean()
        (exploitability + barrier).backward()
        optimiser.step()
    seconds = time.perf_counter() - start
    print(f"Exploitability {exploitability:.4f} after {step} steps, {seconds:.0f} s")


if __name__ == "__main__":
    main()
