"""Other tools' ranges, board lists and trees."""

import json
import warnings
from collections import Counter

import numpy as np
import pytest

import cfrc
from cfrc.frontends.poker.boards import list_boards, read_boards
from cfrc.frontends.poker.imports import pio, texassolver
from cfrc.frontends.poker.spot_writer import spot_text
from cfrc.frontends.sources import read_named_spot
from cfrc_formats import CfrcError, GameError
from cfrc_formats.base import read_text
from cfrc_formats.poker.cards import combo_name, parse_cards
from cfrc_formats.poker.lines import listing
from cfrc_runtime.poker.ranges import parse_range, range_text
from support import spots
from support.paths import DATA

IMPORTS = DATA / "imports"
RECORDED = json.loads((IMPORTS / "expected.json").read_text())
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

PIO = "#Range0#AA\n#Range1#KK\n#Board#2c 3d 7h 8s Js\n#Pot#96\n#EffectiveStacks#2000\n"
TEXAS = "set_pot 20\nset_effective_stack 90\nset_board 2c,3d,7h,8s,Js\n"
TEXAS += "set_range_oop AA\nset_range_ip KK\n"


def files(*kinds, refused=False):
    chosen = (k for k, v in RECORDED.items() if v["kind"] in kinds and ("refused" in v) == refused)
    return pytest.mark.parametrize("name", list(chosen))


def tree_of(spot):
    return dict(row.split("|") for row in listing(cfrc.compile(spot).contents.program))


@files("range")
def test_a_range_file(name):
    weights, wanted = parse_range(read_text(IMPORTS / name)), RECORDED[name]
    assert Counter(weights[weights > 0]) == {float(w): n for w, n in wanted["counts"].items()}
    for weight, combos in wanted.get("weights", {}).items():
        assert set(map(combo_name, np.flatnonzero(weights == float(weight)))) == set(combos)
    assert np.array_equal(parse_range(range_text(weights)), weights)


@files("range", refused=True)
def test_a_bad_range_file(name):
    causes = {
        "gtoplus_overlap": "a second weight",
        "gtoplus_unclosed": r"\[75\] is not closed",
        "monker_operators": "MonkerSolver's operators",
        "percent_mixed": "may be a fraction",
        "pokercruncher_two": "'SB raise', 'SB call'",
        "vector_169": "has 169 numbers",
    }
    spot = spots.spot_text().replace('"AA,QQ"', f"{{ file = '{IMPORTS / name}' }}")
    with pytest.raises(GameError, match=f"ranges.oop: .*{name}.*{causes[name[:-4]]}"):
        spots.read_text(spot)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("AA:1.5", "may be a fraction"),
        ("AA:50%,KK:0.5", "may be a fraction"),
        ("AA:101", "'101' is not"),
        ("AA:50,KK@50", "two ways"),
        ("[50]AA[25]KK[/25][/50]", "not closed before"),
        ("[50]AA[/25]", "does not close"),
        ("15%", "rank hands differently"),
        ("0.5:AA", "after its hand"),
        ("AxKy", "suit variables"),
        ("KQs-T9", "both suited"),
        ("AA\n0.5\nKK", "after 'KK' comes a weight"),
    ],
)
def test_doubtful_range_text_is_refused(text, cause):
    with pytest.raises(GameError, match=cause):
        parse_range(text)


@files("boards")
def test_a_board_list(name):
    boards = {
        "".join(b.replace(",", "").split()): w for b, w in read_boards(IMPORTS / name).items()
    }
    assert boards == RECORDED[name]["boards"]


@pytest.mark.parametrize("text", ["AsKd7c\nAsKd7c:0", "#\nAsKd7c:1,5", "AsKd7c:2\n7c Kd As:3"])
def test_a_bad_weight_names_its_line(text, tmp_path):
    (tmp_path / "x").write_text(text)
    with pytest.raises(CfrcError, match="line 2"):
        read_boards(tmp_path / "x")


def test_all_flops_have_their_known_counts():
    flops = list_boards("all")
    assert Counter(flops.values()) == {24: 286, 12: 1170, 4: 299} and sum(flops.values()) == 22100
    assert sum(list_boards("all", 16).values()) == 7140


@pytest.mark.parametrize("size", [25, 50, 100])
def test_a_subset_has_the_shares_of_all_flops(size):
    cards = np.array([parse_cards(flop) for flop in list_boards(str(size))])
    suits, ranks = (Counter(len(set(row)) for row in each) for each in (cards % 4, cards // 4))
    assert len(cards) == size
    found = [suits[1], suits[3], ranks[3], (cards >= 48).any(axis=1).sum()]
    assert found == pytest.approx(np.array([1144, 8788, 18304, 4804]) * size / 22100, abs=1.5)


@files("pio", "texassolver")
def test_a_tree_file_and_its_conversion(name):
    wanted = RECORDED[name]
    pack = cfrc.compile(source := f"{wanted['kind']}:{IMPORTS / name}")
    spot, stakes = pack.summary, pack.contents.stakes
    assert (spot.board.replace(" ", ""), spot.pot, spot.stack, list(spot.hands)) == tuple(
        wanted[key] for key in ("board", "pot", "stack", "hands")
    )
    assert next(listing(pack.contents.program)) == "|" + " ".join(wanted["root_actions"])
    assert (stakes.rake_rate, stakes.rake_cap) == ((0.045, 6) if "rake" in wanted else (0, np.inf))
    converted = spots.read_text(spot_text(read_named_spot(source, ""), IMPORTS))
    assert cfrc.compile(converted).digest() == pack.digest()


def test_pios_own_rules():
    sizes = "#RiverConfig.BetSize#100\n#RiverConfigIP.RaiseSize#2.5x\n#RiverConfig.RaiseSize#2.5x\n"
    sizes += "#RiverConfigIP.BetSize#100\n#RiverConfigIP.Dont3bet#True\n#AllinThreshold#39\n"
    tree = tree_of(pio.read_spot(PIO + sizes))
    assert (tree["b96 b240"], tree["x b96 b240"]) == ("f c b456", "f c")
    assert tree["b96 b240 b456"] == "f c b2000"  # 780 is just 39% of the stack


def test_texassolvers_own_rules():
    sizes = "set_bet_sizes oop,river,bet,200,205\nset_allin_threshold 0.5\n"
    sizes += "set_bet_sizes ip,river,allin\nset_raise_limit 1"
    tree = tree_of(texassolver.read_spot(TEXAS + sizes))
    assert (tree[""], tree["x"], tree["b40"]) == ("x b40 b90", "x b90", "f c")


@pytest.mark.parametrize(
    ("reader", "text", "message"),
    [
        (pio, PIO + "#MergeSimilarBets#True", "#MergeSimilarBets is not applied"),
        (pio, PIO + "#Novel#1", "#Novel is not a key"),
        (pio, PIO + "#RiverConfig.BetSize 50", "#RiverConfig.BetSize 50 is not a key"),
        (pio, PIO + "RiverConfig.BetSize#50", "'RiverConfig.BetSize#' is skipped"),
        (pio, PIO + "# RiverConfig.BetSize#50", "BetSize#' is skipped"),
        (pio, PIO + "#Rake.Enable#True", "#Rake.Enable is not a key"),
        (pio, PIO + "remove_line 0 48", "remove_line commands are skipped"),
        (pio, PIO + "#MinimumBetsize#5", "#MinimumBetsize"),
        (pio, PIO.replace("96", "95") + "#RiverConfig.BetSize#50", "half a chip"),
        (pio, PIO + "#Rake.Enabled#True\n#Rake.Fraction#0.05\n#Rake.Cap#0", "no rake"),
        (texassolver, TEXAS.replace("90", "90.5") + "set_bet_sizes oop,river,allin", "whole chip"),
        (texassolver, TEXAS + "set_range_ip KK,QQ:0.005", "6 combos"),
        (
            texassolver,
            TEXAS + "set_bet_sizes oop,river,bet,100\nset_bet_sizes ip,river,raise,10",
            "under the minimum",
        ),
    ],
)
def test_no_tree_differs_in_silence(reader, text, message):
    with pytest.warns(UserWarning, match=message):
        tree_of(reader.read_spot(text))
    with warnings.catch_warnings(action="error"):
        tree_of(reader.read_spot(PIO + "#Cap#0\n#ICM.Stacks#1" if reader is pio else TEXAS))


@pytest.mark.parametrize(
    ("reader", "text", "message"),
    [
        (pio, PIO + "#ICM.Enabled#True", r"\[icm\]"),
        (pio, PIO + "#ForceIPBet#True", "#ForceIPBet"),
        (pio, PIO + "#RemovedLines#Check", "#RemovedLines"),
        (pio, PIO + "#Type#Limit", "#Type"),
        (pio, PIO + "#RiverConfig.BetSize#half", "#RiverConfig.BetSize: 'half'"),
        (pio, PIO + "#Pot#97", "#Pot has two values"),
        (pio, "set_range OOP 0 1", "no line such as"),
        (texassolver, read_text(IMPORTS / "texas_multiple.txt"), "line 7: .*'2.5x'"),
        (texassolver, TEXAS + "go", "line 6: go"),
        (texassolver, TEXAS + "build_tree\nbuild_tree", "line 7: build_tree"),
        (texassolver, "set_pot 5", "set_effective_stack is missing"),
    ],
)
def test_another_game_is_refused(reader, text, message):
    with pytest.raises(GameError, match=message):
        reader.read_spot(text)


def test_a_board_counts_once_in_any_order(tmp_path):
    (tmp_path / "x").write_text("AsKd7c:2\n7c kd As:2\n10h9s2c:3\n10h9s2d:4")
    assert read_boards(tmp_path / "x") == {"AsKd7c": 2, "10h9s2c": 3, "10h9s2d": 4}


@pytest.mark.parametrize("text", ["AA@0.5,KK", "[0.5]AA[/0.5]"])
def test_fractions_in_a_dialect_of_percent_draw_a_warning(text):
    with pytest.warns(UserWarning, match="a weight of 0.5%"):
        assert 0.005 in parse_range(text)
    with warnings.catch_warnings(action="error"):
        parse_range("AA@0.5,KK@50"), parse_range("AA@0.5%")


def test_a_dict_takes_pythons_own_values(tmp_path):
    (tmp_path / "ip").write_text("KK")
    text = {
        "board": "2c 3d 7h 8s Js",
        "pot": 3.3,
        "stack": 0.3,
        "ranges": {"oop": "AA", "ip": "KK"},
    }
    ranges = {"oop": parse_range("AA").tolist(), "ip": {"file": tmp_path / "ip"}}
    computed = text | {"pot": 1.1 * 3, "stack": 0.1 + 0.2, "ranges": ranges}
    assert cfrc.compile(computed).digest() == cfrc.compile(text).digest()
