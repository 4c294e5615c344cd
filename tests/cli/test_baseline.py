from pathlib import Path

import pytest

from support.spots import spot_text

BETS = '[river]\nbet = ["50%"]\n'


@pytest.mark.parametrize(
    ("text", "differs"),
    [
        (spot_text(BETS + '[[lock]]\nline = ""\nhands = "AhAd"\nstrategy = { x = 1 }'), None),
        (spot_text(BETS, oop="AA:0.5,QQ:0.5"), None),
        (spot_text(BETS, oop="AA,QQ:0.5"), "other ranges"),
        (spot_text(BETS.replace("50", "75")), "another betting tree"),
    ],
)
def test_a_baseline_of_other_ranges_or_bets_draws_a_warning(run, text, differs):
    Path("base.toml").write_text(spot_text(BETS))
    Path("spot.toml").write_text(text)
    words = "--iterations", 2
    run("solve", "base.toml", *words, "-o", "base.cfrpack")
    told = run("solve", "spot.toml", *words, "--baseline", "base.cfrpack").stderr
    assert ("warning: the baseline has" in told) == bool(differs)
    assert not differs or f"has {differs}, so" in told
