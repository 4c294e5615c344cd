"""How far a spot's means over a subset of flops lie from its means over all of them."""

from dataclasses import replace

import numpy as np

import cfrc
from cfrc.bench.study import Game, Rows, Setup, spot_source
from cfrc.frontends.poker.boards import list_boards
from cfrc.frontends.sources import read_named_spot
from cfrc_formats.poker.cards import parse_cards
from cfrc_runtime import Solver

_SIZES = 25, 50, 100
_TARGET = "0.3%"
_MEASURES = "ev", "equity", "first_action"  # OOP's at the root, in percent of the pot or of play


def measure(game: Game, setup: Setup) -> Rows:
    """`random` is the root mean square error of as many flops that are dealt by chance."""
    spot, found = read_named_spot(spot_source(game), "the study"), {}
    flops = list_boards("all", spot.stripped)
    for flop in flops:
        pack = cfrc.compile(replace(spot, board=tuple(parse_cards(flop))))
        (solver := Solver(pack, **setup.options)).solve(setup.target or _TARGET)
        root = solver.policy().line_report()
        shares = solver.value() / spot.stakes.worth, root.equity, root.frequencies[root.actions[0]]
        found[flop] = 100 * np.array(shares)
    table, weights = np.array(list(found.values())), list(flops.values())
    mean = np.average(table, 0, weights)
    spread = np.sqrt(np.average((table - mean) ** 2, 0, weights))
    for size in _SIZES:
        error = np.mean([found[flop] for flop in list_boards(str(size), spot.stripped)], 0) - mean
        for name, *numbers in zip(_MEASURES, mean, error, spread / size**0.5, strict=True):
            named = zip(("all", "error", "random"), map(float, numbers), strict=True)
            yield {"flops": size, "measure": name, **dict(named)}
