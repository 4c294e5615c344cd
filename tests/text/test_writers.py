import io
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import cfrc
from cfrc.frontends.text import liteefg_writer, rows
from cfrc.frontends.text.efg_reader import read_efg
from cfrc.frontends.text.efg_writer import write_efg
from cfrc.frontends.text.liteefg_writer import write_liteefg
from cfrc_formats.base.game import LEAF
from cfrc_formats.base.strings import Strings
from support.paths import EXAMPLES

AWKWARD = [
    "[Round 1][Private: 2]\n[Pot: 4]",
    'x" } 0\nt "" 9 "" { 9, -9 }',
    "x\nnode / leaf payoffs 1=9",
    "ends in \\",
    "a=b/c/",
    " padded  twice ",
    "tab\tand\rreturn\0",
    "König 王\u2028",
    "50%20",
    "}",
    "#1",
    "nodes",
]


def relabel(game, infosets, actions):
    return replace(
        game,
        infoset_labels=Strings.of(map(infosets, range(len(game.infoset_labels)))),
        action_labels=Strings.of(map(actions, range(len(game.action_labels)))),
    )


def awkward(index):
    return AWKWARD[index % len(AWKWARD)]


KUHN = read_efg(EXAMPLES / "kuhn.efg")
KUHNS = {
    "plain": KUHN,
    "blank": relabel(KUHN, lambda _: "", lambda _: ""),
    "equal": relabel(KUHN, lambda _: "same", lambda _: "same"),
    "clashing": relabel(KUHN, lambda _: " ", lambda index: ["", "#0", "#1"][index % 3]),
    "awkward": replace(relabel(KUHN, awkward, awkward), title=AWKWARD[1], players=("}", '"')),
}


def text_of(write, game):
    out = io.StringIO()
    write(game, out)
    return out.getvalue()


@pytest.fixture(params=["paths", "short names"])
def export_lite(request, lite, monkeypatch):
    if request.param == "short names":
        monkeypatch.setattr(liteefg_writer, "_LONGEST_PATH", 0)
    return lambda game: lite.save(text_of(write_liteefg, game))


@pytest.fixture(params=["efg", "paths", "short names"])
def round_trip(request, efg, lite, monkeypatch):
    if request.param == "short names":
        monkeypatch.setattr(liteefg_writer, "_LONGEST_PATH", 0)
    files, write = (efg, write_efg) if request.param == "efg" else (lite, write_liteefg)
    return lambda game: files.read(text_of(write, game))


def assert_same_game(copy, game):
    assert np.array_equal(copy.parent, game.parent)
    assert np.array_equal(copy.actor, game.actor)
    assert np.array_equal(copy.payoffs, game.payoffs)
    np.testing.assert_allclose(copy.probability, game.probability, rtol=1e-15)
    pairs = set(zip(copy.infoset, game.infoset, strict=True))
    assert len(pairs) == len(set(copy.infoset)) == len(set(game.infoset))


def labels(game):
    return (
        [game.infoset_labels[infoset] for infoset in game.infoset[game.actor >= 0]],
        [game.action_labels[action] for action in game.action[1:]],
    )


@pytest.mark.parametrize("name", KUHNS)
def test_labels_never_alter_the_game(round_trip, name):
    assert_same_game(round_trip(KUHNS[name]), KUHN)


@pytest.mark.parametrize("name", ["plain", "awkward"])
def test_labels_come_back(round_trip, name):
    assert labels(round_trip(KUHNS[name])) == labels(KUHNS[name])


def test_the_title_and_players_come_back(efg):
    copy = efg.read(text_of(write_efg, KUHNS["awkward"]))
    assert (copy.title, copy.players) == (AWKWARD[1], ("}", '"'))


@pytest.mark.parametrize("write", [write_efg, write_liteefg])
def test_safe_labels_are_written_as_they_are(write):
    text = text_of(write, relabel(KUHN, lambda index: f"50%/{index}", lambda index: f"{index}%"))
    assert "50%/3" in text
    assert "encoded" not in text


def test_infosets_keep_the_order_of_their_numbers(round_trip):
    game = replace(KUHN, infoset_numbers=100 - 5 * KUHN.infoset_numbers)
    copy, decisions = round_trip(game), KUHN.actor >= 0
    expected = 7 - KUHN.infoset_numbers[KUHN.infoset[decisions]]
    assert np.array_equal(copy.infoset_numbers[copy.infoset[decisions]], expected)


def test_batches_may_end_anywhere(round_trip, monkeypatch):
    monkeypatch.setattr(rows, "_BATCH", 3)
    assert_same_game(round_trip(KUHN), KUHN)


ODD_GAMES = {
    "leaf": 't "" 1 {3 -3}',
    "idle player": 'p "" 2 1 {"a"} 0 p "" 2 2 {"a" "b"} 0 t "" 1 {1 -1} t "" 2 {2 -2}',
    "extreme numbers": """c "" 1 {"a" 0 "b" 1e-300 "c" 0.1234567890123457 "d" 0.8765432109876543} 0
        t "" 1 {1e19 -1e19} t "" 2 {1e-10 -1e-10} t "" 3 {1/3 -1/3} t "" 0""",
}


def odd_game(efg, name):
    return efg.read('EFG 2 R "" { "A" "B" } ' + ODD_GAMES[name])


@pytest.mark.parametrize("name", ODD_GAMES)
def test_odd_games_come_back(round_trip, efg, name):
    game = odd_game(efg, name)
    assert_same_game(round_trip(game), game)


def test_the_deep_chain_comes_back(round_trip, efg, chain_efg):
    game = efg.read(chain_efg)
    copy = round_trip(game)
    assert_same_game(copy, game)
    assert labels(copy)[1] == labels(game)[1]


def test_a_deep_tree_stays_small(efg, chain_efg):
    assert len(text_of(write_liteefg, efg.read(chain_efg))) < 100 * 10_001


def test_the_writers_need_no_numba():
    modules = "cfrc.frontends.text.efg_writer, cfrc.frontends.text.liteefg_writer"
    code = f"import sys, {modules}; sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def walk_openspiel(text):
    """Each node's (probability, payoffs or None) in preorder, and each player's sequences."""
    game = pytest.importorskip("pyspiel").load_efg_game(text)
    nodes, sequences, stack = [], [{None}, {None}], [(game.new_initial_state(), 1)]
    while stack:
        state, probability = stack.pop()
        nodes.append((probability, state.returns() if state.is_terminal() else None))
        if state.is_chance_node():
            edges = state.chance_outcomes()
        else:
            edges = [(action, 1) for action in state.legal_actions()]
            for action, _ in edges:
                sequences[state.current_player()].add((state.information_state_string(), action))
        stack.extend((state.child(action), chance) for action, chance in reversed(edges))
    return nodes, [len(own) for own in sequences]


def assert_openspiel_agrees(game, sequences):
    nodes, counts = walk_openspiel(text_of(write_efg, game))
    assert counts == sequences
    assert [chance for chance, _ in nodes] == pytest.approx(game.probability, rel=1e-15, abs=0)
    assert [paid is not None for _, paid in nodes] == (game.actor == LEAF).tolist()
    assert [paid for _, paid in nodes if paid is not None] == game.payoffs.tolist()


@pytest.mark.parametrize("name", KUHNS)
def test_openspiel_loads_kuhn(name):
    assert_openspiel_agrees(KUHNS[name], [13, 13])


@pytest.mark.parametrize(
    ("name", "sequences"), [("leaf", [1, 1]), ("idle player", [1, 4]), ("extreme numbers", [1, 1])]
)
def test_openspiel_loads_odd_games(efg, name, sequences):
    assert_openspiel_agrees(odd_game(efg, name), sequences)


def solve_in_liteefg(path, iterations):
    """The first player's value, NashConv, and each player's sequences."""
    liteefg = pytest.importorskip("LiteEFG")
    graph = pytest.importorskip("LiteEFG.baselines.CFRplus").graph()
    environment = liteefg.FileEnv(str(path), traverse_type="Enumerate")
    environment.set_graph(graph)
    strategy = graph.current_strategy()
    for _ in range(iterations):
        graph.update_graph(environment)
        environment.update_strategy(strategy)
    value = environment.utility(strategy, "linear-avg-iterate")[0]
    nash_conv = sum(environment.exploitability(strategy, "linear-avg-iterate"))
    tables = [environment.get_strategy(player, strategy) for player in (1, 2)]
    return value, nash_conv, [1 + sum(len(row) for _, row in table) for table in tables]


@pytest.mark.parametrize("name", KUHNS)
def test_liteefg_solves_kuhn(export_lite, name):
    value, nash_conv, sequences = solve_in_liteefg(export_lite(KUHNS[name]), 500)
    assert sequences == [13, 13]
    assert abs(value + 1 / 18) <= nash_conv < 0.01


def test_liteefg_loads_the_deep_chain(efg, lite, chain_efg):
    path = lite.save(text_of(write_liteefg, efg.read(chain_efg)))
    assert solve_in_liteefg(path, 1)[2] == [5_001, 5_001]


def test_liteefg_loads_subnormal_numbers(export_lite):
    game = replace(
        KUHN, payoffs=np.where(abs(KUHN.payoffs) == 1, KUHN.payoffs * 1e-320, KUHN.payoffs)
    )
    assert solve_in_liteefg(export_lite(game), 1)[2] == [13, 13]


@pytest.mark.parametrize("with_labels", [True, False])
def test_a_pack_exports_the_game_that_it_was_made_from(round_trip, with_labels):
    game = read_efg(EXAMPLES / "leduc.efg")
    pack = cfrc.compile(game, labels=with_labels)
    copy = round_trip(pack.contents.game_spec())
    assert_same_game(copy, game)
    assert replace(cfrc.compile(copy).summary, title="") == replace(pack.summary, title="")
    assert (labels(copy) == labels(game)) == with_labels
