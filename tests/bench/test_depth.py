from pathlib import Path

from support.spots import spot_text


def test_the_depth_study_times_both_kinds_of_leaf_beside_the_whole_spot(measure):
    bets = '[turn]\nbet = ["50%"]\n[river]\nbet = ["50%"]'
    Path("spot.toml").write_text(spot_text(bets, board="Ks Js Th 7d"))
    found = measure("spot.toml", "builtin:kuhn", "--study", "depth")
    # Both check, or either bets and is called; and no symmetry merges the 48 rivers.
    assert [row["count"] for row in found["game"]] == [3, 3 * 48]
    assert all(row["iteration_us"] > 0 for row in (*found["game"], *found["whole"]))
