"""Write a subgame's new play into the whole spot's strategy, and make packs of strategies."""

import numpy as np

from cfrc_formats.base import Array
from cfrc_formats.container.section import LazyArray
from cfrc_formats.pack import Pack, with_solution
from cfrc_formats.poker.cards import swap_cards, swap_combos
from cfrc_formats.poker.lines import Place
from cfrc_runtime.poker.policy import HoldemPolicy, SpotPlay
from cfrc_runtime.public.lanes import window_below
from cfrc_runtime.search.poker.subgame import nodes_below
from cfrc_runtime.solve.driver import Driver
from cfrc_runtime.solve.options import Options
from cfrc_runtime.solve.ranks import Ranks, State
from cfrc_runtime.solve.saving import in_memory


class Stitching:
    """It starts as the blueprint, with even play on any street that was not kept."""

    def __init__(self, blueprint: HoldemPolicy) -> None:
        self._blueprint, stored = blueprint, blueprint.stored.parts
        self._averages: dict[str, Array] = {}
        for street, size in enumerate(blueprint.program.public.sizes):
            for player in (0, 1):
                part = stored.get(name := f"average.{street}.{player}")
                blank = np.zeros(size.state_shape(player), blueprint.dtype)
                self._averages[name] = part.whole().copy() if part else blank

    def put(self, place: Place, play: SpotPlay, player: int) -> None:
        """The player's part of `play`, whose tree is the one below the place."""
        whole, real = place.program, np.argsort(place.suits)  # stored suit -> real suit
        window = window_below(whole.public, place.street, range(place.board, place.board + 1))
        # [hands + 1] -> the subgame's, and -1 for padding
        hand = np.append(play.program.hand_of[player, swap_combos(whole.hands[player], real)], -1)
        for street, nodes in nodes_below(place).items():
            first, end = whole.betting[street].rows_before(player)[[nodes.start, nodes.stop]]
            boards = window[street]
            lanes = whole.public.lanes(street, player, slice(boards.start, boards.stop))
            average, inside = self._averages[f"average.{street}.{player}"], street - place.street
            for board, held in zip(boards, hand[lanes], strict=True) if end > first else ():
                later = swap_cards(whole.boards[street].cards[board], real)[len(place.cards) :]
                rows = play.stored.all_weights((*place.cards, *later.tolist()), inside, player)
                average[board, first:end] = rows[:, held] * (held >= 0)

    def pack(self, iterations: int, options: Options) -> Pack:
        averages = {name: LazyArray.of(part) for name, part in self._averages.items()}
        options = options | Options(dtype=self._blueprint.dtype, storage=32)
        return solved_as(self._blueprint.pack, averages, iterations, options)


def solved_as(pack: Pack, averages: State, iterations: int, options: Options) -> Pack:
    """The pack as if so many iterations had found that strategy."""
    driver = Driver(with_solution(pack), options | Options(planned_iterations=1), 1, Ranks())
    driver.engine.import_state(averages)
    driver.iterations = iterations
    return in_memory(driver, 0)
