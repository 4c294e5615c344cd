"""An agent plays an ACPC limit game inside OpenSpiel's universal_poker, against a random player.

    cfrc solve acpc:examples/leduc.game -o leduc-acpc.cfrpack
    python examples/agent_in_openspiel.py examples/leduc.game leduc-acpc.cfrpack

OpenSpiel deals, keeps the rules and pays. The agent is told only its own cards and what is public.
"""

import argparse
import random
import statistics
from pathlib import Path

import pyspiel
from pyspiel import universal_poker

from cfrc_runtime import Agent

RANKS, SUITS = "23456789TJQKA", "shdc"
FOLD, CALL, RAISE = range(3)  # OpenSpiel's actions; a check is a call


def card_name(game: pyspiel.Game, card: int) -> str:
    """OpenSpiel's short deck has the lowest ranks, and ACPC's the highest."""
    ranks, suits = (game.get_parameters()[key] for key in ("numRanks", "numSuits"))
    return RANKS[-ranks:][card // suits] + SUITS[card % suits]


def play_hand(game: pyspiel.Game, agent: Agent, seat: int, rng: random.Random) -> float:
    """The agent's winnings."""
    state, hole = game.new_initial_state(), game.get_parameters()["numHoleCards"]

    def deal() -> str:
        state.apply_action(card := rng.choice(state.legal_actions()))
        return card_name(game, card)

    hands = ["".join(deal() for _ in range(hole)) for _ in range(2)]
    agent.deal(seat, hands[seat])
    while not state.is_terminal():
        if state.is_chance_node():
            agent.observe("".join(deal() for _ in range(agent.cards_to_come)))
        elif state.current_player() == seat:
            state.apply_action({"f": FOLD, "x": CALL, "c": CALL, "b": RAISE}[agent.act()[0]])
        else:
            state.apply_action(action := rng.choice(state.legal_actions()))
            agent.observe({FOLD: "f", CALL: "c" if "c" in agent.legal else "x", RAISE: "r"}[action])
    return float(state.returns()[seat])


def main() -> None:
    parser = argparse.ArgumentParser(description="Play an ACPC game against a random player.")
    parser.add_argument("definition", type=Path, help="the game's ACPC definition")
    parser.add_argument("solved", help="a solved pack of it")
    parser.add_argument("--hands", type=int, default=1000)
    parser.add_argument("--seconds", type=float, default=1.0, help="for each decision")
    arguments = parser.parse_args()

    game = universal_poker.load_universal_poker_from_acpc_gamedef(arguments.definition.read_text())
    agent, rng = Agent(arguments.solved, seconds=arguments.seconds), random.Random(0)
    winnings = [play_hand(game, agent, hand % 2, rng) for hand in range(arguments.hands)]
    mean, error = statistics.mean(winnings), statistics.pstdev(winnings) / len(winnings) ** 0.5
    print(f"The agent won {mean:.3f} chips a hand (standard error {error:.3f}), in both seats.")


if __name__ == "__main__":
    main()
