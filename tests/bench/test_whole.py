import json
import shutil
from pathlib import Path

from support.paths import DATA

GAMES = DATA / "games"
STUDY = "--study", "whole", "--target", "0.01"


def test_a_whole_game_is_held_against_its_recorded_figures(measure):
    rows = measure(*STUDY, f"acpc:{GAMES / 'leduc.game'}")
    (solved,), (certificate,) = rows["solved"], rows["certificate"]
    assert solved["least"] < -0.085606424 < solved["most"] <= solved["least"] + 0.0201
    assert certificate["holds"]


def test_another_value_fails(measure):
    recorded = json.loads((GAMES / "expected.json").read_text())
    recorded["leduc.game"]["values"][0] += 0.05
    Path("expected.json").write_text(json.dumps(recorded))
    shutil.copy(GAMES / "leduc.game", ".")
    assert not measure(*STUDY, "acpc:leduc.game", status=1)["certificate"][0]["holds"]
