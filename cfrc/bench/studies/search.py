"""An agent's decision against a bet that its tree lacks, from hearing of it to acting."""

import time
from statistics import median

import cfrc
from cfrc.bench.study import Row, Rows, Setup
from cfrc_runtime import Agent, Policy, Solver

# The tree of examples/turn.toml, with full ranges on a board that merges no suits.
SPOT = {
    "board": "Qc 8d 5h Jd",
    "pot": 91,
    "stack": 957,
    "ranges": {"oop": "random", "ip": "random"},
    "tree": {"add_allin": 1.5, "force_allin": 0.15, "raise_cap": 2},
    "turn": {"bet": ["66%", "125%"], "raise": ["3x"], "oop": {"bet": ["33%"]}},
    "river": {"bet": ["50%", "100%"], "raise": ["60%"], "donk": ["25%"]},
}
# By street: the agent's seat, the line so far, and the bet. The agent has not searched before.
DECISIONS = {
    "turn": [(0, "x", "b40"), (0, "x", "b85"), (0, "x", "b170"), (1, "", "b20"), (1, "", "b65")],
    "river": [
        (0, "x x 2h x", "b65"),
        (0, "x b60 c 7s x", "b300"),
        (1, "x x Kd", "b30"),
        (1, "b30 c 3c", "b110"),
        (1, "x b114 c 9h", "b200"),
    ],
}
GAMES = {"full-ranges": SPOT}
_TARGET, _HAND = "0.25%", "AsTs"


def measure(spot: dict[str, object], setup: Setup) -> Rows:
    solver = Solver(cfrc.compile(spot), device=setup.device)
    solver.solve(setup.target or _TARGET)
    blueprint = solver.policy()
    for street in DECISIONS:
        yield {"street": street} | decide(blueprint, street, setup)


def decide(blueprint: Policy, street: str, setup: Setup) -> Row:
    """The first decision is made twice, as it also loads the kernels."""
    agent = Agent(
        blueprint,
        seconds=None,
        target=setup.target or _TARGET,
        device=setup.device,
        threads=setup.options["threads"],
    )
    millis, searches = [], []
    for seat, line, bet in DECISIONS[street][:1] + DECISIONS[street]:
        agent.deal(seat, _HAND)
        start = time.perf_counter()
        agent.observe(f"{line} {bet}")
        agent.act()
        millis.append(1e3 * (time.perf_counter() - start))
        searches.append(agent.last)
    found = [each for each in searches[1:] if each]
    return {
        "decisions": len(found),
        "reached": all(each.stopped_by == "target" for each in found),
        "iterations": median(each.iterations for each in found),
        "median_ms": median(millis[1:]),
        "worst_ms": max(millis[1:]),
    }
