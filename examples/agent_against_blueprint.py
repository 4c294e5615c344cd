"""An agent that searches plays its own blueprint, with duplicate deals.

    cfrc solve examples/turn.toml --iterations 10 -o rough.cfrpack
    python examples/agent_against_blueprint.py rough.cfrpack --deals 200

Each deal is played twice, with the seats swapped and the same random draws, so that most of the
luck cancels. With --bet, the searching agent also makes bets that the blueprint must translate.
"""

import argparse
import random
import statistics

from phevaluator import evaluate_cards

from cfrc_runtime import Agent, Policy

DECK = [rank + suit for rank in "23456789TJQKA" for suit in "shdc"]


class Dealer:
    """For a spot that starts on the flop or later, from a full deck and for chips."""

    def __init__(self, blueprint: Policy, rng: random.Random) -> None:
        reports = [blueprint.line_report("", player) for player in (0, 1)]
        self.board, self.pot, self._rng = reports[0].board.split(), reports[0].pot, rng
        self._ranges = [{each.hand: each.weight for each in report.hands} for report in reports]

    def deal(self) -> tuple[list[str], list[str]]:
        """Both hands, and the rest of the board."""
        while True:
            hands = [self._rng.choices([*own], [*own.values()])[0] for own in self._ranges]
            seen = {*self.board, *(hand[at : at + 2] for hand in hands for at in (0, 2))}
            if len(seen) == len(self.board) + 4:
                unseen = [card for card in DECK if card not in seen]
                return hands, self._rng.sample(unseen, 5 - len(self.board))


def play(
    agents: list[Agent], dealer: Dealer, hands: list[str], cards: list[str], seed: int
) -> float:
    """What OOP wins, beyond half of the starting pot."""
    for seat, agent in enumerate(agents):
        agent.deal(seat, hands[seat], seed=2 * seed + seat)
    table, coming, action = agents[0], iter(cards), ""
    while not table.is_over:
        if (actor := table.actor) is None:
            card = next(coming)
            for agent in agents:
                agent.observe(card)
        else:
            agents[1 - actor].observe(action := agents[actor].act())
    stake = dealer.pot / 2 + min(table.paid)
    if action == "f":
        return stake if actor else -stake
    oop, ip = (evaluate_cards(*dealer.board, *cards, hand[:2], hand[2:]) for hand in hands)
    return stake * ((oop < ip) - (oop > ip))  # the lower rank is the better hand


def main() -> None:
    parser = argparse.ArgumentParser(description="Play a searching agent against its blueprint.")
    parser.add_argument("solved", help="a solved hold'em spot")
    parser.add_argument("--deals", type=int, default=200)
    parser.add_argument(
        "--search", default="max-margin", choices=["gadget", "max-margin", "unsafe"]
    )
    parser.add_argument("--bet", action="append", default=[], help="a further size, such as 200%%")
    parser.add_argument("--seconds", type=float, default=1.0, help="for each decision")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if arguments.deals < 2:
        parser.error("--deals must be 2 or more")

    blueprint = Policy.load(arguments.solved)
    searching = Agent(
        blueprint, search=arguments.search, bets=arguments.bet, seconds=arguments.seconds
    )
    following = Agent(blueprint, search=None)
    rng = random.Random(arguments.seed)
    dealer, winnings = Dealer(blueprint, rng), []
    for _ in range(arguments.deals):
        deal = *dealer.deal(), rng.getrandbits(32)
        as_oop = play([searching, following], dealer, *deal)
        winnings.append((as_oop - play([following, searching], dealer, *deal)) / 2)

    mean, error = statistics.mean(winnings), statistics.stdev(winnings) / len(winnings) ** 0.5
    print(f"Search won {mean:+.2f} chips a hand, in {len(winnings)} deals played from both seats.")
    print(f"95% confidence interval: {mean - 1.96 * error:+.2f} to {mean + 1.96 * error:+.2f}")


if __name__ == "__main__":
    main()
