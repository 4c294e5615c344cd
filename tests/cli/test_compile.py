import shutil
from pathlib import Path

import pytest

from support.paths import EXAMPLES
from support.spots import spot_text

KUHN = EXAMPLES / "kuhn.efg"


def test_inspect_gives_kuhn_pokers_sizes(run, ask):
    assert "kuhn.cfrpack" in run("compile", KUHN, "-o", "kuhn.cfrpack").stdout
    found = ask("inspect", "kuhn.cfrpack")
    assert (found["leaves"], found["infosets"], found["sequences"]) == (30, [6, 6], [13, 13])
    assert found["bytes"] == Path("kuhn.cfrpack").stat().st_size
    assert set(found["memory"]) == {"fused_cpu", "fused_cuda", "dataflow"}
    assert found["solved"] is None
    assert "13 and 13" in run("inspect", "kuhn.cfrpack").stdout


def test_inspect_counts_a_spots_hands_and_decisions(run, ask):
    Path("spot.toml").write_text(spot_text(oop="AA,QQ", ip="99"))
    run("compile", "spot.toml", "-o", "spot.cfrpack")
    found = ask("inspect", "spot.cfrpack")
    assert (found["hands"], found["decision_nodes"]) == ([12, 6], 2)
    run("compile", "spot.toml", "-o", "spot.cfrpack", "--allow-oop", "88", "--allow-ip", "33,44")
    assert ask("inspect", "spot.cfrpack")["hands"] == [18, 18]
    assert ask("compile", "spot.toml", "-o", "spot.cfrpack", "--expand")["leaves"] == 12 * 6


@pytest.mark.parametrize("section", ["labels", "tree", "dataflow"])
def test_a_section_can_be_left_out_without_changing_the_game(run, ask, section):
    run("compile", KUHN, "-o", "whole.cfrpack")
    run("compile", KUHN, "-o", "less.cfrpack", f"--no-{section}", "--uncompressed")
    whole, less = ask("verify", "whole.cfrpack"), ask("verify", "less.cfrpack")
    assert set(whole["sections"]) - set(less["sections"]) == {section}
    assert whole["digest"] == less["digest"]
    sizes = ask("inspect", "less.cfrpack")["sections"]["sequence"]
    assert sizes["stored_bytes"] == sizes["decoded_bytes"]


def test_verify_finds_damage_that_inspect_does_not_read(run, refused):
    run("compile", KUHN, "-o", "kuhn.cfrpack")
    data = bytearray(Path("kuhn.cfrpack").read_bytes())
    data[-1] ^= 1
    Path("kuhn.cfrpack").write_bytes(data)
    run("inspect", "kuhn.cfrpack")
    assert "section 'labels'" in refused("pack", "verify", "kuhn.cfrpack")


def test_passes_are_timed_and_printed(run, ask):
    words = "compile", KUHN, "-o", "k.cfrpack", "--time-passes", "--print-after", "fold_chance"
    found = ask(*words)
    assert {"validate", "fold_chance", "plan_memory"} <= set(found["passes"])
    assert found["printed"]["fold_chance"] in run(*words).stdout


def test_an_unknown_pass_is_wrong_usage(run):
    result = run("compile", KUHN, "-o", "k.cfrpack", "--print-after", "fold", status=2)
    assert "fold_chance" in result.stderr
    assert not Path("k.cfrpack").exists()


@pytest.mark.parametrize("flag", ["--max-nodes", "--max-depth", "--max-label-bytes"])
def test_each_limit_has_its_flag(refused, flag):
    assert flag in refused("too-large", "compile", KUHN, "-o", "k.cfrpack", flag, 2)


def test_missing_files_are_io_errors(refused):
    assert "absent.efg" in refused("io", "compile", "absent.efg", "-o", "k.cfrpack")
    assert "absent/k.cfrpack" in refused("io", "compile", KUHN, "-o", "absent/k.cfrpack")
    assert "absent.cfrpack" in refused("io", "inspect", "absent.cfrpack")
    assert "not a .cfrpack" in refused("pack", "verify", KUHN)


@pytest.mark.parametrize("command", ["compile", "solve"])
def test_a_game_is_never_overwritten(refused, command):
    for name in ("one.efg", "other.efg"):
        shutil.copy(KUHN, name)
    Path("link.cfrpack").symlink_to("one.efg")
    for name in ("one.efg", "other.efg", "link.cfrpack"):
        assert name in refused("malformed", command, "one.efg", "-o", name)
        assert Path(name).read_bytes() == KUHN.read_bytes()
