"""Train a small river network on random ranges, solve a turn with it, and score the result.

    python examples/value_network.py

It needs torch. The score is the exploitability in the whole game, with every river solved again.
"""

import argparse
import random
import time
from itertools import combinations

import torch
from torch import Tensor, nn

import cfrc
from cfrc_runtime import Batch, DepthLimit, Leaves, Solver, ValueNetwork

BOARD, POT, STACK = "Qc 8d 5c 2h", 100, 400
SPOT = {
    "board": BOARD,
    "pot": POT,
    "stack": STACK,
    "ranges": {
        "oop": "JJ-88, 55, AQ, KQs, QJs, JTs, T9s, 98s, 76s, A5s",
        "ip": "QQ+, TT, AK, AQs, AJs, KQs, KJs, J9s, 87s, 65s",
    },
    "turn": {"bet": ["75%"], "raise": ["allin"]},
    "river": {"bet": ["75%"], "raise": ["allin"]},
}
RIVERS = [rank + suit for rank in "23456789TJQKA" for suit in "shdc" if rank + suit not in BOARD]
MATCHED = 0, 75  # what each player has put in on the turn, unless they are all in
RANGES_A_RIVER = 32


class RiverNetwork(nn.Module):
    """It values each hand from its equity, and from how equity is spread in both ranges."""

    def __init__(self, width: int = 64, summary: int = 16) -> None:
        super().__init__()
        self.describe = nn.Sequential(nn.Linear(2, width), nn.ReLU(), nn.Linear(width, summary))
        self.context, self.hand = nn.Linear(2 * summary + 1, width), nn.Linear(2, width)
        self.head = nn.Sequential(
            nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1)
        )
        cards = torch.tensor(list(combinations(range(52), 2)))
        self.holds = nn.Buffer(nn.functional.one_hot(cards).sum(1).float())  # [combos, cards]

    def forward(self, leaves: Leaves, oop: Tensor, ip: Tensor) -> Tensor:
        used = leaves.held.any(1).any(0).nonzero()[:, 0]  # few of the 1,326 combos
        ranges, holds = torch.stack([oop, ip])[..., used], self.holds[used]
        met = (1 - ranges @ holds @ holds.T + ranges).flip(0).clamp(min=1e-4)  # and not blocked
        checked = torch.stack(leaves.check_down(oop, ip))[..., used] / leaves.pot[:, None]
        is_ip = torch.arange(2, device=oop.device)[:, None, None].expand_as(met)
        hands = torch.stack([4 * checked / met, is_ip], 3)  # [players, leaves, combos, 2]
        summaries = (self.describe(hands) * ranges[..., None]).sum(2)
        context = self.context(torch.cat([*summaries, (leaves.stack / leaves.pot)[:, None]], 1))
        from_betting = self.head(self.hand(hands) + context[:, None])[..., 0] * met
        return oop.new_zeros(2, *oop.shape).index_copy(2, used, checked + from_betting)


def solved_river(device: str) -> tuple:
    """Random ranges on a random river. Play shapes a range by strength, and so does this."""
    matched = random.choice(MATCHED)
    river = {"board": f"{BOARD} {random.choice(RIVERS)}", "pot": POT + 2 * matched}
    pack = cfrc.compile(SPOT | river | {"stack": STACK - matched}, isomorphism=False)
    batch = Batch(pack, RANGES_A_RIVER, tensors=True, device=device)
    leaves, *even = batch.training_data()[:3]
    strength = torch.stack(leaves.check_down(*even)) / leaves.pot[:, None]
    speed, phase, depth = torch.rand(3, 2, RANGES_A_RIVER, 1, device=device)
    shaped = 3 * depth * torch.sin(15 * speed * strength + 7 * phase) + torch.randn_like(strength)
    batch.set_root_ranges(*(shaped.exp() * leaves.held))
    batch.solve("0.3%", iterations=300)
    return batch.training_data()


def train(rivers: int, steps: int, device: str) -> ValueNetwork:
    data = [solved_river(device) for _ in range(rivers)]
    value = ValueNetwork(RiverNetwork().to(device))
    optimiser = torch.optim.Adam(value.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-2, total_steps=steps)
    for _ in range(steps):
        optimiser.zero_grad()
        value.loss(random.choice(data)).backward()
        optimiser.step()
        schedule.step()
    error = value.loss(solved_river(device)).sqrt().item()
    print(f"On a new river, the network's values are off by {100 * error:.1f}% of the pot.")
    return value


def main() -> None:
    parser = argparse.ArgumentParser(description="Solve a turn with a river network.")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--rivers", type=int, default=200, help="to train on")
    parser.add_argument("--steps", type=int, default=3000, help="of training")
    parser.add_argument("--iterations", type=int, default=200, help="of the turn")
    arguments, start = parser.parse_args(), time.perf_counter()
    if min(arguments.rivers, arguments.steps, arguments.iterations) < 1:
        parser.error("every count must be 1 or more")

    random.seed(0)
    torch.manual_seed(0)
    network, pack = train(arguments.rivers, arguments.steps, arguments.device), cfrc.compile(SPOT)
    for name, value in {"the network": network, "checking down": Leaves.check_down}.items():
        solver = Solver(pack, limit=DepthLimit(value, dealt=True), device=arguments.device)
        seen = solver.solve(iterations=arguments.iterations)
        true = 100 * solver.policy().complete().exploitability / POT
        print(
            f"With {name}: OOP's EV is {seen.value:.2f}, and the exploitability seems "
            f"{seen.exploitability_percent:.2f}% of the pot. In truth it is {true:.2f}%."
        )
    whole = Solver(pack, device=arguments.device).solve()
    print(f"In the whole game OOP's EV is {whole.value:.2f}. {time.perf_counter() - start:.0f} s.")


if __name__ == "__main__":
    main()
