"""Solve an ACPC limit game, and play it inside OpenSpiel's universal_poker against a random player.

python examples/play_acpc.py examples/leduc.game
"""

import argparse
import random
import statistics

import cfrc
from cfrc.openspiel_policy import to_openspiel
from cfrc_runtime import Solver


def main() -> None:
    parser = argparse.ArgumentParser(description="Play an ACPC game against a random player.")
    parser.add_argument("definition", help="an ACPC game definition")
    parser.add_argument("--hands", type=int, default=5_000)
    arguments = parser.parse_args()

    source = f"acpc:{arguments.definition}"
    solver = Solver(cfrc.compile(source))
    solver.solve("0.1%")
    agent, rng, winnings = to_openspiel(solver.policy(), source), random.Random(0), []
    for hand in range(arguments.hands):
        state, seat = agent.game.new_initial_state(), hand % 2
        while not state.is_terminal():
            if state.is_chance_node():
                choices = dict(state.chance_outcomes())
            elif state.current_player() == seat:
                choices = agent.action_probabilities(state)
            else:
                choices = dict.fromkeys(state.legal_actions(), 1)
            state.apply_action(*rng.choices(list(choices), list(choices.values())))
        winnings.append(state.returns()[seat])
    mean, error = statistics.mean(winnings), statistics.pstdev(winnings) / len(winnings) ** 0.5
    print(f"The agent won {mean:.3f} chips a hand (standard error {error:.3f}), in both seats.")


if __name__ == "__main__":
    main()
