import random

import pytest

from cfrc.frontends.text import tokens
from cfrc_formats.base.game import CHANCE, LEAF
from cfrc_formats.base.limits import Limits

HEADER = "# Opt {\n#     num_players: 2,\n# }\n"
NODES = """\
node / chance actions high=1 low=3
node /C:high player 1 actions bet fold
node /C:high/P1:bet player 2 actions call quit
node /C:high/P1:bet/P2:call leaf payoffs 1=2 2=-2
node /C:high/P1:bet/P2:quit leaf payoffs 1=1 2=-1
node /C:high/P1:fold leaf payoffs 1=0 2=0
node /C:low player 2 actions call quit
node /C:low/P2:call leaf payoffs 1=-2 2=2
node /C:low/P2:quit leaf payoffs 1=0.5 2=-0.5
"""
INFOSET = "infoset facing nodes /C:low /C:high/P1:bet\n"
GAME = HEADER + NODES + INFOSET

SHORT_NAMES = """\
# Opt {
#     openspiel,
#     players: 2,
# }
node / player 1 actions 0/ 1/
node 1/ player 2 actions 1/4/ 1/5/
node 0/ player 2 actions 0/4/ 0/5/
node 1/5/ leaf payoffs 1=4 2=-4
node 1/4/ leaf payoffs 1=3 2=-3
node 0/5/ leaf payoffs 1=2 2=-2
node 0/4/ leaf payoffs 1=1 2=-1
infoset guess nodes 1/ 0/
"""


def content(game):
    return {
        "parent": game.parent.tolist(),
        "actor": game.actor.tolist(),
        "infosets": [
            (game.infoset_labels[infoset], game.infoset_numbers[infoset])
            for infoset in game.infoset[game.actor >= 0]
        ],
        "actions": [game.action_labels[action] for action in game.action[1:]],
        "probability": game.probability.tolist(),
        "payoffs": game.payoffs.tolist(),
    }


EXPECTED = {
    "parent": [-1, 0, 1, 2, 2, 1, 0, 6, 6],
    "actor": [CHANCE, 0, 1, LEAF, LEAF, LEAF, 1, LEAF, LEAF],
    "infosets": [("", 1), ("facing", 1), ("facing", 1)],
    "actions": ["high", "bet", "call", "quit", "fold", "low", "call", "quit"],
    "probability": [1, 0.25, 1, 1, 1, 1, 0.75, 1, 1],
    "payoffs": [[2, -2], [1, -1], [0, 0], [-2, 2], [0.5, -0.5]],
}


def test_reads_every_field(lite):
    game = lite.read(GAME)
    assert content(game) == EXPECTED
    assert game.lines.tolist() == list(range(4, 13))
    assert len(game.players) == 2


SAME_GAME = {
    "crlf": GAME.replace("\n", "\r\n"),
    "byte-order mark": "\ufeff" + GAME,
    "tabs": GAME.replace(" ", "\t"),
    "trailing spaces": GAME.replace("\n", " \n"),
    "blank lines": "\n" + GAME.replace("\n", "\n\n"),
    "comment before the infosets": HEADER + NODES + "#\n# node x\n#infoset y\n" + INFOSET,
    "no final newline": (HEADER + INFOSET + NODES).rstrip(),
    "no header": NODES + INFOSET,
    "no comma": GAME.replace("2,", "2"),
    "no closing brace": GAME.replace("# }\n", ""),
    "players": GAME.replace("num_players", "players"),
    "free text": '# players: Ann and "Bob\n# openspiel\n' + GAME,
    "fractions": GAME.replace("high=1 low=3", "high=1/12 low=1/4").replace("0.5", "1/2"),
    "huge weights": GAME.replace("high=1 low=3", f"high={2**1022} low={3 * 2**1022}"),
    "payoffs left out": GAME.replace("1=0 2=0", ""),
    "payoffs swapped": GAME.replace("1=2 2=-2", "2=-2 1=2"),
    "a line twice": GAME + NODES.splitlines()[2],
}


@pytest.mark.parametrize("name", SAME_GAME)
def test_spelling_changes_nothing(lite, name):
    assert SAME_GAME[name] != GAME
    assert content(lite.read(SAME_GAME[name])) == EXPECTED


@pytest.mark.parametrize("seed", range(3))
def test_lines_come_in_any_order(lite, seed):
    lines = (NODES + INFOSET).splitlines(keepends=True)
    random.Random(seed).shuffle(lines)
    assert content(lite.read(HEADER + "".join(lines))) == EXPECTED


@pytest.mark.parametrize("block", [1, 5, 64])
def test_blocks_may_end_anywhere(lite, monkeypatch, block):
    monkeypatch.setattr(tokens, "BLOCK", block)
    assert content(lite.read(GAME)) == EXPECTED


@pytest.mark.parametrize("label", ["a=b", "a/b", "König", '"', "#1", "node", "50%25", "{,}"])
def test_labels(lite, label):
    game = lite.read(GAME.replace("high", label).replace("quit", label).replace("facing", label))
    assert game.path(4) == [label, "bet", label]
    assert game.infoset_labels[game.infoset[2]] == label


def test_a_name_that_ends_in_a_slash_gets_no_second_one(lite):
    game = lite.read(
        "node top player 1 actions a/\nnode top/P1:a/ player 2 actions b\n"
        "node top/P1:a/P2:b leaf payoffs 1=1"
    )
    assert game.path(2) == ["a/", "b"]


def test_infosets_are_numbered_by_line_then_in_preorder(lite):
    game = lite.read(
        "node /P1:a/P1:b/P2:c/P1:d/P1:e leaf payoffs\n"
        "node /P1:a/P1:b/P2:c/P1:d player 1 actions e\n"
        "node /P1:a/P1:b/P2:c player 1 actions d\n"
        "node /P1:a/P1:b player 2 actions c\n"
        "node /P1:a player 1 actions b\n"
        "node / player 1 actions a\n"
        "infoset same nodes /P1:a/P1:b/P2:c\n"
        "infoset same nodes /P1:a/P1:b\n"
        "infoset same nodes /P1:a\n"
    )
    assert content(game)["infosets"] == [("", 3), ("same", 2), ("same", 1), ("same", 1), ("", 4)]


def test_action_words_may_be_the_children(lite):
    game = lite.read(SHORT_NAMES)
    assert game.payoffs[:, 0].tolist() == [1, 2, 3, 4]
    assert content(game)["actions"] == ["0", "4", "5", "1", "4", "5"]
    assert game.infoset[1] == game.infoset[4]


def test_children_that_share_no_last_step_leave_actions_blank(lite):
    game = lite.read(SHORT_NAMES.replace("1/5/", "other"))
    assert content(game)["actions"] == ["0", "", "", "1", "", ""]


def test_a_leaf_may_be_the_root(lite):
    assert lite.read(HEADER + "node / leaf payoffs 2=3").payoffs.tolist() == [[0, 3]]


def test_the_player_count_is_left_to_validation(lite):
    assert lite.read(GAME.replace("players: 2", "players: 3")).payoffs.shape == (5, 3)
    assert len(lite.read(NODES.replace("2=0", "4=0")).players) == 4
    assert len(lite.read("node / leaf payoffs").players) == 0


def test_a_crowd_of_players_gets_no_payoff_table(lite):
    lite.refusal(GAME.replace("players: 2", f"players: {10**17}"), "players")
    lite.refusal(NODES.replace("2=0", f"{10**17}=0"), "players")
    lite.refusal(f"node / player {10**17} actions a\nnode /P{10**17}:a leaf payoffs", "players")


@pytest.mark.parametrize(
    ("game", "old", "new", "line", "text"),
    [
        (GAME, "players: 2", "players: " + "2" * 5000, 2, "too long"),
        (GAME, "node / ", "nod / ", 4, "'nod'"),
        (GAME, "chance", "nature", 4, "'nature'"),
        (GAME, "chance actions", "chance", 4, "'actions'"),
        (GAME, " bet fold", "", 5, "an action"),
        (GAME, "player 1", "player one", 5, "'one'"),
        (GAME, "player 1", "player 0", 5, "count from 1"),
        (GAME, "player 1", "player 3", 5, "no player 3"),
        (GAME, "high=1", "high", 4, "ACTION=WEIGHT"),
        (GAME, "high=1", "high=", 4, "'high='"),
        (GAME, "high=1", "high=-1", 4, "negative"),
        (GAME, "high=1", "high=nan", 4, "'high=nan'"),
        (GAME, "high=1 low=3", "high=0 low=0", 4, "all 0"),
        (GAME, "1=2", "2", 7, "PLAYER=PAYOFF"),
        (GAME, "1=2", "=2", 7, "player number"),
        (GAME, "1=2", "3=2", 7, "no player 3"),
        (GAME, "1=2", "2=2", 7, "second payoff"),
        (GAME, "1=2", "1=2,5", 7, "'1=2,5'"),
        (GAME, "1=2", "1=2e999", 7, "too large"),
        (GAME, "node /C:high/P1:fold", "node /C:high/fold", 5, "'/C:high/P1:fold'"),
        (GAME, "bet fold", "bet fold bet", 5, "already"),
        (GAME, "bet fold", "bet", 9, "no action leads to node '/C:high/P1:fold'"),
        (GAME, "infoset", "node /C:low/P2:call leaf payoffs 1=9 2=2\ninfoset", 13, "line 11"),
        (GAME, "facing nodes", "facing", 13, "'nodes'"),
        (GAME, "nodes /C:low /C:high/P1:bet", "nodes", 13, "a node's name"),
        (GAME, "nodes /C:low", "nodes /C:mid", 13, "'/C:mid'"),
        (GAME, "nodes /C:low", "nodes /", 13, "no player moves"),
        (GAME, INFOSET, INFOSET + "infoset again nodes /C:low", 14, "line 13"),
        (SHORT_NAMES, "0/4/ 0/5/", "0/4/ 1/5/", 7, "already"),
        (SHORT_NAMES, "0/4/ 0/5/", "0/4/ 0/5/ /", 5, "cycle"),
        (SHORT_NAMES, "infoset", "node x player 1 actions x\ninfoset", 12, "cycle"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_fault_is_named_with_its_line(lite, game, old, new, line, text):
    assert old in game
    message = lite.refusal(game.replace(old, new, 1))
    assert message.startswith(f"line {line}: ")
    assert text in message
    assert len(message) < 300


@pytest.mark.parametrize(
    ("game", "old", "new", "words"),
    [
        (GAME, "call quit", "quit call", ["line 6", "line 10", "['quit', 'call']"]),
        (GAME, "nodes /C:low", "nodes /C:high", ["line 5", "line 6", "another player"]),
        (SHORT_NAMES, "0/4/ 0/5/", "0/4/ 0/5/ x\nnode x leaf payoffs", ["line 6", "line 7"]),
    ],
    ids=["order", "player", "count"],
)
def test_nodes_that_differ_within_an_infoset_are_both_named(lite, game, old, new, words):
    message = lite.refusal(game.replace(old, new, 1))
    assert [word for word in words if word not in message] == []


@pytest.mark.parametrize("text", ["", " \n", HEADER, HEADER + INFOSET, "node", "node /"])
def test_a_file_with_no_game(lite, text):
    assert lite.refusal(text).startswith("line ")


def test_utf16_gets_the_likely_cause(lite):
    assert "UTF-16" in lite.refusal(GAME.encode("utf-16"))


def test_a_long_name_with_many_actions_is_not_spelled_out_for_each(lite):
    actions = " ".join(map(str, range(100_000)))
    assert "no node has" in lite.refusal(f"node {'x' * 1_000_000} player 1 actions {actions}")


@pytest.mark.parametrize(
    ("limit", "size"), [("max_nodes", 9), ("max_depth", 3), ("max_label_bytes", 28)]
)
def test_limits(lite, limit, size):
    assert lite.compile(NODES + INFOSET, limits=Limits(**{limit: size})).summary.nodes == 9
    message = lite.refusal(NODES + INFOSET, "too-large", limits=Limits(**{limit: size - 1}))
    assert limit.replace("_", "-") in message


def test_the_node_limit_stops_the_reading_itself(lite, monkeypatch):
    monkeypatch.setattr(tokens, "BLOCK", 256)
    lite.refusal(NODES * 10 + "\0", "too-large", limits=Limits(max_nodes=10))


def test_names_may_be_very_long(lite):
    label = "x" * 300_000
    assert lite.read(GAME.replace("high", label)).path(5) == [label, "fold"]
