"""An agent loads a solved pack and plays Leduc poker inside OpenSpiel, against a random player.

    cfrc solve openspiel:leduc_poker -o leduc.cfrpack
    python examples/play_leduc.py leduc.cfrpack

The agent needs only the runtime: the pack's keys are OpenSpiel's own strings.
"""

import argparse
import random
import statistics

import pyspiel

from cfrc_runtime import Policy


def play_hand(game: pyspiel.Game, policy: Policy, seat: int, rng: random.Random) -> float:
    """The agent's winnings."""
    state = game.new_initial_state()
    while not state.is_terminal():
        if state.is_chance_node():
            cards, chances = zip(*state.chance_outcomes(), strict=True)
            state.apply_action(rng.choices(cards, chances)[0])
        elif state.current_player() == seat:
            action = policy.sample(seat, state.information_state_string(), rng)
            state.apply_action(state.string_to_action(action))
        else:
            state.apply_action(rng.choice(state.legal_actions()))
    return float(state.returns()[seat])


def main() -> None:
    parser = argparse.ArgumentParser(description="Play Leduc poker against a random player.")
    parser.add_argument("solved", help="a solved pack of openspiel:leduc_poker")
    parser.add_argument("--hands", type=int, default=10_000)
    arguments = parser.parse_args()

    game, policy = pyspiel.load_game("leduc_poker"), Policy.load(arguments.solved)
    rng = random.Random(0)
    winnings = [play_hand(game, policy, hand % 2, rng) for hand in range(arguments.hands)]
    mean, error = statistics.mean(winnings), statistics.pstdev(winnings) / len(winnings) ** 0.5
    print(f"The agent won {mean:.3f} chips a hand (standard error {error:.3f}), in both seats.")


if __name__ == "__main__":
    main()
