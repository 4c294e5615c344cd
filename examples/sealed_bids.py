"""A game written as forests and terms, with no history listed.

    python examples/sealed_bids.py
    cfrc solve examples/sealed_bids.py:sealed_bids

Each player rolls a die in secret, and seals a bid of 0 to 99 tenths. The higher bidder wins their
own roll less their bid from the other, and equal bids pay nothing.
"""

import numpy as np

import cfrc
from cfrc_runtime import Solver


def sealed_bids(sides: int = 6, bids: int = 100) -> cfrc.FactoredGame:
    roll, bid = np.divmod(np.arange(sides * bids), bids)
    forest = cfrc.Forest(
        parent=[0] * sides,
        sizes=[bids] * sides,
        actions=bid,
        action_keys=[f"{each / 10:.1f}" for each in range(bids)],
        keys=[f"rolled {each + 1}" for each in range(sides)],
    )
    # After a set for each sequence come those of each bid, and then those of all bids up to each.
    own = np.arange(sides * bids)
    exactly, up_to = len(own) + np.arange(2 * bids).reshape(2, bids)
    unions = [own[bid == each] for each in range(bids)]
    unions += [exactly[:1], *zip(up_to[:-1], exactly[1:], strict=True)]
    sets = cfrc.Sets(listed=own + 1, sizes=list(map(len, unions)), members=np.concatenate(unions))

    wins = np.column_stack([own, up_to[bid - 1]])[bid > 0]
    prize = (roll + 1 - bid / 10)[bid > 0]
    terms = cfrc.Terms(
        sets=(sets, sets),
        pairs=np.concatenate([wins, wins[:, ::-1], np.column_stack([exactly, exactly])]),
        payoff=np.concatenate([prize, -prize, np.zeros(bids)]),
        chance=1 / sides**2,
    )
    return cfrc.FactoredGame(title="Sealed bids", forests=(forest, forest), terms=[terms])


if __name__ == "__main__":
    solver = Solver(cfrc.compile(sealed_bids()))
    print(f"Exploitability {solver.solve(1e-5).exploitability:.2g}")
    played = solver.policy()[0, "rolled 6"]
    print("With a 6, bid", {bid: round(share, 2) for bid, share in played.items() if share > 0.01})
