import gzip

import pytest

import cfrc
from cfrc.frontends.text import tokens
from cfrc_formats.base.errors import GameError
from cfrc_formats.base.game import CHANCE, LEAF
from cfrc_formats.base.limits import Limits

HEADER = 'EFG 2 R "title" { "Ann" "Bob" }\n'
GAME = f"""{HEADER}"a description"
c "deal" 1 "" {{ "high" 1/4 "low" 0.75 }} 0
p "" 1 7 "strong" {{ "bet" "fold" }} 0
p "" 2 3 "facing a bet" {{ "call" "give up" }} 0
t "" 1 "big" {{ 2, -2 }}
t "" 2 "small" {{ 1, -1 }}
t "" 3 "lost" {{ -1, 1 }}
p "" 2 3 "facing a bet" {{ "call" "give up" }} 0
t "" 4 "" {{ -2, 2 }}
t "" 2 "small" {{ 1, -1 }}
"""
DRAW = 't "" 0\n'


def content(game):
    return {
        "parent": game.parent.tolist(),
        "actor": game.actor.tolist(),
        "infoset": game.infoset.tolist(),
        "actions": [game.action_labels[action] for action in game.action[1:]],
        "probability": game.probability.tolist(),
        "payoffs": game.payoffs.tolist(),
        "labels": list(game.infoset_labels),
        "numbers": game.infoset_numbers.tolist(),
    }


EXPECTED = {
    "parent": [-1, 0, 1, 2, 2, 1, 0, 6, 6],
    "actor": [CHANCE, 0, 1, LEAF, LEAF, LEAF, 1, LEAF, LEAF],
    "infoset": [-1, 0, 1, -1, -1, -1, 1, -1, -1],
    "actions": ["high", "bet", "call", "give up", "fold", "low", "call", "give up"],
    "probability": [1, 0.25, 1, 1, 1, 1, 0.75, 1, 1],
    "payoffs": [[2, -2], [1, -1], [-1, 1], [-2, 2], [1, -1]],
    "labels": ["strong", "facing a bet"],
    "numbers": [7, 3],
}


def replace_last(text, old, new):
    assert old in text
    return new.join(text.rsplit(old, 1))


def test_reads_every_field(efg):
    game = efg.read(GAME)
    assert content(game) == EXPECTED
    assert (game.title, game.players) == ("title", ("Ann", "Bob"))
    assert game.lines.tolist() == list(range(3, 12))
    assert game.action[0] == -1


SAME_GAME = {
    "crlf": GAME.replace("\n", "\r\n"),
    "cr": GAME.replace("\n", "\r"),
    "byte-order mark": "\ufeff" + GAME,
    "tabs": GAME.replace('" ', '"\t').replace("\n", "\n\t"),
    "no final newline": GAME.rstrip(),
    "one line": GAME.replace("\n", " "),
    "D header": GAME.replace("2 R", "2 D"),
    "no description": GAME.replace('"a description"', ""),
    "tight braces": GAME.replace(" { ", "{").replace(" }", "}").replace(", ", ","),
    "no commas": GAME.replace(",", ""),
    "trailing comma": GAME.replace("-2 }", "-2, }"),
    "plus signs": GAME.replace("{ 2,", "{ +0.002e+3,"),
    "long fraction": GAME.replace("1/4", "10000000000000/40000000000000"),
    "leading zeros": replace_last(GAME, "2 3", "02 003"),
    "repeated node labels": GAME.replace('t ""', 't "end"'),
    "short infoset repeat": replace_last(GAME, '"facing a bet" { "call" "give up" }', ""),
    "short outcome repeat": replace_last(GAME, '"small" { 1, -1 }', ""),
    "label left out": GAME.replace('"big"', "").replace('1 "" {', "1 {"),
    "outcome respelled": replace_last(GAME, '"small" { 1, -1 }', '"tiny" { 1.0 -2/2 }'),
    "other infoset label": replace_last(GAME, "facing a bet", "worried"),
}


@pytest.mark.parametrize("name", SAME_GAME)
def test_spelling_changes_nothing(efg, name):
    assert SAME_GAME[name] != GAME
    assert content(efg.read(SAME_GAME[name])) == EXPECTED


@pytest.mark.parametrize("block", [1, 2, 3, 7, 64])
def test_blocks_may_end_anywhere(efg, monkeypatch, block):
    monkeypatch.setattr(tokens, "BLOCK", block)
    game = efg.read(GAME.replace("title", 'é\\"\n\\\\'))
    assert content(game) == EXPECTED
    assert game.title == 'é"\n\\'
    assert game.lines.tolist() == list(range(4, 13))


@pytest.mark.parametrize(
    ("written", "label"),
    [
        (rb"say \"hi\"", 'say "hi"'),
        (rb"ends in \\", "ends in \\"),
        (rb"C:\temp", r"C:\temp"),
        (b"two\r\nlines", "two\nlines"),
        (b" { t, } ", " { t, } "),
        ("König 王 🂡".encode(), "König 王 🂡"),
        (b"K\xf6nig", r"K\xf6nig"),
        (b"50%25", "50%25"),
    ],
)
def test_labels(efg, written, label):
    game = efg.read(GAME.encode().replace(b"strong", written).replace(b"fold", written))
    assert game.infoset_labels[0] == label
    assert game.path(5) == ["high", label]


def test_equal_text_is_one_action_however_it_is_escaped(efg):
    game = efg.read(GAME.replace("call", r"a\b", 1).replace("call", r"a\\b"))
    assert game.action[3] == game.action[7]
    assert game.path(7) == ["low", r"a\b"]


def test_labels_identify_nothing(efg):
    text = GAME.replace("strong", "facing a bet").replace('"bet" "fold"', '"" ""')
    game = efg.read(text.replace('"call" "give up"', '"x" "x"'))
    assert game.parent.tolist() == EXPECTED["parent"]
    assert game.infoset.tolist() == EXPECTED["infoset"]


def test_each_player_and_chance_has_its_own_numbers(efg):
    game = efg.read(HEADER + 'c "" 1 {"x" 1} 0 p "" 1 1 {"y"} 0 p "" 2 1 {"z"} 0 ' + DRAW)
    assert game.infoset.tolist() == [-1, 0, 1, -1]
    assert game.path(3) == ["x", "y", "z"]


def test_a_play_pays_the_sum_of_its_outcomes(efg):
    game = efg.read(HEADER + 'p "" 1 1 {"a" "b" "c"} 5 {10 1} t "" 0 t "" 5 t "" 6 {-3 0.5}')
    assert game.payoffs.tolist() == [[10, 1], [20, 2], [7, 1.5]]


def test_a_chance_number_stands_for_its_newest_list(efg):
    game = efg.read(
        f"""{HEADER} p "" 1 1 {{"a" "b" "c" "d"}} 0
        c "" 1 {{"x" 1}} 0 {DRAW} c "" 1 0 {DRAW}
        c "" 1 {{"y" 0 "z" 1}} 0 {DRAW * 2} c "" 1 0 {DRAW * 2}"""
    )
    assert game.probability[game.actor == LEAF].tolist() == [1, 1, 0, 1, 0, 1]
    assert game.path(9) == ["d", "y"]


def test_a_leaf_may_be_the_root(efg):
    assert efg.read(HEADER + DRAW).payoffs.tolist() == [[0, 0]]


@pytest.mark.parametrize("players", [0, 1, 3])
def test_the_player_count_is_left_to_validation(efg, players):
    names, payoffs = '"x" ' * players, "1 " * players
    game = efg.read(f'EFG 2 R "" {{ {names} }} t "" 1 {{ {payoffs} }}')
    assert game.payoffs.shape == (1, players)


@pytest.mark.parametrize(("players", "leaves"), [(40_000, 1), (5_000, 5_000)])
def test_a_crowd_of_players_gets_no_payoff_table(efg, players, leaves):
    names, actions = '"" ' * players, '"" ' * leaves
    with pytest.raises(GameError, match=f"has {players:,} players"):
        efg.read(f'EFG 2 R "" {{ {names} }} p "" 1 1 {{ {actions} }} 0 {DRAW * leaves}')


@pytest.mark.parametrize(
    ("thirds", "accepted"),
    [("0.3333333333333333", True), ("0.3333333", True), ("0.33333", True), ("0.3", False)],
)
def test_rounded_probabilities_compile(efg, thirds, accepted):
    path = efg.save(f'{HEADER}c "" 1 {{ "a" {thirds} "b" {thirds} "c" {thirds} }} 0\n{DRAW * 3}')
    if accepted:
        assert cfrc.compile(path).summary.leaves == 3
    else:
        with pytest.raises(GameError, match="line 2"):
            cfrc.compile(path)


@pytest.mark.parametrize(
    ("old", "new", "line", "text"),
    [
        ("EFG 2 R", "NFG 1 R", 1, "strategic form"),
        ("EFG 2", "EFG 3", 1, "'3'"),
        ("2 R", "2 X", 1, "'X'"),
        ('"title"', "title", 1, "'title'"),
        ('"Bob"', "Bob", 1, "'Bob'"),
        ('"a description"', "// comment", 2, "'//'"),
        ('"call" "give up"', '"give up" "call"', 9, "on line 5"),
        ('"call" "give up"', '"call"', 9, "infoset 3 of player 2"),
        ('"strong" { "bet" "fold" }', "", 4, "lists no actions"),
        ('"" { "high" 1/4 "low" 0.75 }', "", 3, "infoset 1 of chance"),
        ('{ "bet" "fold" }', "", 4, "expected '{'"),
        ('{ "bet" "fold" }', "{ }", 4, "at least one action"),
        ('"bet" "fold"', '"bet", "fold"', 4, "','"),
        ('"fold" }', '"fold"', 4, "or '}'"),
        ('"fold" } 0', '"fold" }', 4, "an outcome number"),
        ("1 7", "3 7", 4, "no player 3"),
        ("1 7", "0 7", 4, "count from 1"),
        ("1 7", "1 -7", 4, "'-7'"),
        ("1 7", "1 " + "7" * 5000, 4, "at most 18 digits"),
        ("1/4", "", 3, "a probability"),
        ("0.75", "", 3, "a probability"),
        ("1/4", "-1/4", 3, "negative"),
        ("1/4", "1/0", 3, "'1/0'"),
        ("0.75", "0,75", 3, "','"),
        ("{ 2,", "{ nan,", 6, "'nan'"),
        ("{ 2,", "{ 1.2.3,", 6, "'1.2.3'"),
        ("{ 2,", "{ 1_0,", 6, "'1_0'"),
        ("{ 2,", "{ inf,", 6, "'inf'"),
        ("{ 2,", "{ 1e999,", 6, "too large"),
        ("{ 2,", '{ "2",', 6, "the string '2'"),
        ("{ 2,", "{ 2,,", 6, "','"),
        ("{ 2,", "{ , 2,", 6, "','"),
        ("{ 2,", "{ 2,000,", 6, "each of 2 players"),
        ("{ 2,", "{", 6, "each of 2 players"),
        ("{ 1, -1 }", "{ 3, -3 }", 11, "on line 7"),
        ('1 "big"', '0 "big"', 6, "outcome 0"),
        ('"big" { 2, -2 }', "", 6, "lists no payoffs"),
        ("{ 1, -1 }\n", "{ 1, -1 }\n" + DRAW, 12, "after the tree"),
        ("{ 1, -1 }\n", "{ 1, -1 }\nThe end", 12, "'The'"),
        ("{ 1, -1 }\n", '{ 1, -1 }\n"more', 12, "never closed"),
        ('t "" 2 "small" { 1, -1 }', "", 10, "ends early"),
        ('"strong"', '"strong', 4, "a quote is missing"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_fault_is_named_with_its_line(efg, old, new, line, text):
    message = efg.refusal(replace_last(GAME, old, new))
    assert message.startswith(f"line {line}: ")
    assert text in message
    assert len(message) < 300


def test_an_action_list_that_differs_at_one_place_names_both_lists(efg):
    message = efg.refusal(replace_last(GAME, "give up", "quit"))
    assert "['call', 'quit'] here, but ['call', 'give up'] on line 5" in message


def test_the_earliest_slip_of_syntax_is_reported(efg):
    text = GAME.replace("{ 2, -2 }", "{ 2, -2 } x").replace('t "" 4', "t 4")
    assert efg.refusal(text).startswith("line 6: ")


def test_every_cut_is_refused(efg):
    whole = GAME.rindex('2 "small"')
    for length in range(whole + 1):
        assert efg.refusal(GAME[:length]).startswith("line ")


def test_outcomes_that_overflow_together(efg):
    assert "line 3" in efg.refusal(HEADER + 'p "" 1 1 {"a"} 1 {1e308 -1e308}\nt "" 1')


@pytest.mark.parametrize(
    "data", [GAME.encode("utf-16"), GAME.encode("utf-16-be"), gzip.compress(GAME.encode(), mtime=0)]
)
def test_other_encodings_get_the_likely_cause(efg, data):
    assert "UTF-16" in efg.refusal(data)


def test_the_other_format_is_recognised(efg, lite):
    assert ".game" in efg.refusal("node / leaf payoffs 1=0")
    assert "Gambit" in lite.refusal(GAME)


@pytest.mark.parametrize(
    ("limit", "size"), [("max_nodes", 9), ("max_depth", 3), ("max_label_bytes", 43)]
)
def test_limits(efg, limit, size):
    assert efg.compile(GAME, limits=Limits(**{limit: size})).summary.nodes == 9
    message = efg.refusal(GAME, "too-large", limits=Limits(**{limit: size - 1}))
    assert limit.replace("_", "-") in message


def test_limits_stop_the_reading_itself(efg, monkeypatch):
    monkeypatch.setattr(tokens, "BLOCK", 64)
    efg.refusal(HEADER + DRAW * 100 + "\0", "too-large", limits=Limits(max_nodes=10))
    efg.refusal('EFG 2 R "' + "x" * 5000 + "\0", "too-large", limits=Limits(max_label_bytes=100))


def test_progress_reaches_the_size_of_the_file(efg):
    calls = []
    efg.read(GAME, progress=lambda *call: calls.append(call))
    assert calls[-1] == ("reading", len(GAME), len(GAME))


def test_the_deep_chain(efg, chain_efg):
    summary = cfrc.compile(efg.save(chain_efg)).summary
    assert (summary.nodes, summary.leaves) == (10_001, 5_001)
    assert (summary.infosets, summary.sequences) == ((2_500, 2_500), (5_001, 5_001))
