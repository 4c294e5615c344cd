"""An iteration with a rake, and with prizes, beside one of the same tree for chips."""

from dataclasses import replace

import cfrc
from cfrc.bench.study import Game, Rows, Setup, spot_source
from cfrc.bench.timing import CUSTOMARY, REPEATS, micros_each, warmed
from cfrc.frontends.sources import read_named_spot
from cfrc_formats.poker.stakes import Stakes


def measure(game: Game, setup: Setup) -> Rows:
    spot = read_named_spot(spot_source(game), "this study")
    chips = Stakes(pot=spot.stakes.pot, stack=spot.stakes.stack, cents=spot.stakes.cents)
    others = (float(chips.amount(chips.pot + chips.stack)),) * 2
    stakes = {
        "chips_us": chips,
        "rake_us": replace(chips, rake_rate=0.05, rake_cap=chips.amount(chips.pot) / 6),
        "icm_us": replace(chips, payouts=(50.0, 30.0, 20.0), others=others),
    }
    packs = {name: cfrc.compile(replace(spot, stakes=each)) for name, each in stakes.items()}
    options = CUSTOMARY["holdem"] | setup.options
    micros = micros_each({name: warmed(packs[name], options).step for name in packs}, REPEATS)
    yield micros | {f"{k}_ratio": micros[f"{k}_us"] / micros["chips_us"] for k in ("rake", "icm")}
