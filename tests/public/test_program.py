"""Public programs that are not poker, against a plain CFR on the same game written as a tree."""

from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest

import cfrc
from cfrc_formats import GameError
from cfrc_formats.public.program import (
    DEAL,
    FOLDED,
    SHOWDOWN,
    Boards,
    Hands,
    MatrixTerminals,
    PublicProgram,
    PublicTree,
    Street,
)
from cfrc_runtime.devices.choose import open_device
from cfrc_runtime.public.engine import PublicInputs
from cfrc_runtime.public.gpu import narrow_tables
from cfrc_runtime.rules.builtin import RULES
from cfrc_runtime.solve.engine import Setup
from cfrc_runtime.solve.method import Method
from support.random_games import chance, decide, spec_of
from support.reference import GeneralSumReference
from support.spots import make_spot


def street_tree(roots, bets, ending):
    """Player 0 passes, or bets so that player 1 folds or calls. Without bets nobody acts."""
    parent, kind = ([-1, 0, 0, 2, 2], [0, ending, 1, FOLDED, ending]) if bets else ([-1], [ending])
    parents = [p + k * len(kind) if p >= 0 else -1 for k in range(roots) for p in parent]
    return PublicTree(np.array(parents, np.int32), np.array(kind * roots, np.int16))


def random_program(tokens, held, dealt, bets):
    """Each player holds `held` tokens, and `dealt[k]` more come after street k."""
    rng, streets, roots = np.random.default_rng(tokens), [], 1
    hands = [list(combinations(range(tokens), count)) if count else [()] * 3 for count in held]
    boards, parents = [()], [0]
    for count, has_bets in zip([*dealt, None], bets, strict=True):
        deals = list(combinations(range(tokens), count)) if count else []
        possible = np.array([[not {*b} & {*deal} for deal in deals] for b in boards], bool)
        child = np.where(possible, possible.cumsum().reshape(possible.shape) - 1, -1)
        holds = np.array([[token in board for token in range(tokens)] for board in boards])
        alone = np.ones((len(boards), 1), bool)
        table = Boards(np.array(parents), holds, alone, child, np.zeros(child.shape, np.int16))
        tree = street_tree(roots, has_bets, DEAL if count else SHOWDOWN)
        payoffs = rng.normal(size=(len(tree.kind), 2, 3))
        payoffs[tree.kind == FOLDED] = payoffs[tree.kind == FOLDED, :, :1]
        payoffs[~np.isin(tree.kind, (FOLDED, SHOWDOWN))] = 0
        unseen = range(tokens - sum(held) - len(boards[0]))
        streets.append(
            Street(tree, table, payoffs, 1 / len(list(combinations(unseen, count or 0))))
        )
        if count:
            parents, picks = np.nonzero(possible)
            boards = [boards[parent] + deals[at] for parent, at in zip(parents, picks, strict=True)]
            roots = len(tree.exits)
    return PublicProgram(
        hands=tuple(
            Hands(np.arange(len(each)), np.array(each, np.int16), np.arange(len(each))[None])
            for each in hands
        ),
        streets=tuple(streets),
        # The same tokens are equally strong in either player's hand.
        strength=tuple(
            np.array(
                [
                    [(sum(h) * (b + 1) + (0 if h else k)) % 3 for k, h in enumerate(each)]
                    for b in range(len(boards))
                ],
                np.int16,
            )
            for each in hands
        ),
        named_hands=max(map(len, hands)),
        unit=1.0,
        offsets=(0.0, 0.0),
        most_payoff=4.0,
    )


def as_tree(program, weights):
    def below(hands, at, board, node):
        street = program.streets[at]
        kind, children = street.tree.kind[node], street.tree.children[node]
        if kind == DEAL:
            following, held = program.streets[at + 1], blockers(hands)
            root = following.tree.roots[street.tree.exits.tolist().index(node)]
            boards = [b for b in street.boards.child[board] if b >= 0]
            boards = [b for b in boards if not following.boards.holds[b, held].any()]
            return chance(
                **{f"b{b}": (1 / len(boards), below(hands, at + 1, b, root)) for b in boards}
            )
        if children:
            subtrees = {f"n{child}": below(hands, at, board, child) for child in children}
            return decide(int(kind), f"{hands[kind]} {at} {board} {node}", **subtrees)
        if (payout := street.payout[node]) >= 0:
            paid = street.by_matrix
            return tuple(paid.scale[payout] * paid.matrices[paid.matrix[payout], *hands])
        first, second = (program.strength[p][board * (kind == SHOWDOWN), hands[p]] for p in (0, 1))
        outcome = 1 - np.sign(first - second)
        return street.payoffs[node, 0, outcome], street.payoffs[node, 1, 2 - outcome]

    def blockers(hands):
        return [token for p in (0, 1) for token in program.hands[p].blockers[hands[p]]]

    pairs = product(*(range(len(each)) for each in program.hands))
    joint = {
        hands: weights[0][hands[0]] * weights[1][hands[1]]
        for hands in pairs
        if len(set(blockers(hands))) == len(blockers(hands))
    }
    total = sum(joint.values())
    return spec_of(chance(**{str(h): (w / total, below(h, 0, 0, 0)) for h, w in joint.items()}))


def engine_for(program, on):
    gpu = on["device"] == "cuda"
    method = Method(RULES["dcfr"], "alternating", "float64")
    setup = Setup(method, "cuda:0" if gpu else "cpu", threads=on.get("threads"))
    module = pytest.importorskip(f"cfrc_runtime.public.{'gpu' if gpu else 'cpu'}.engine")
    kind = module.GpuPublicEngine if gpu else module.CpuPublicEngine
    return kind(program, setup, open_device(setup.device))


@pytest.mark.parametrize(
    ("tokens", "held", "dealt", "bets"),
    [
        pytest.param(4, (0, 0), [1], [True, True], id="no blockers"),
        pytest.param(5, (1, 1), [1, 1, 1], [True, False, False, True], id="four streets"),
        pytest.param(6, (2, 2), [2], [True, True], id="two tokens a deal"),
        pytest.param(5, (1, 2), [], [True], id="unequal hands"),
        pytest.param(12, (0, 1), [2], [True, False], id="66 deals"),
    ],
)
def test_it_follows_a_plain_cfr(on, tokens, held, dealt, bets):
    assert_follows_a_plain_cfr(random_program(tokens, held, dealt, bets), on)


def assert_follows_a_plain_cfr(program, on):
    rng = np.random.default_rng(0)
    weights = tuple(rng.uniform(0.5, 1, len(hands)) for hands in program.hands)
    engine = engine_for(program, on)
    engine.load([PublicInputs.of(program, weights)])
    reference = GeneralSumReference(as_tree(program, weights), rule="dcfr")
    engine.run(0, 5), reference.step(5)
    assert engine.values()[0] == pytest.approx(reference.values(), abs=1e-9)
    assert engine.exploitabilities()[0] == pytest.approx(reference.exploitability(), abs=1e-9)


def test_three_blockers_a_hand_are_refused():
    with pytest.raises(GameError, match="holds 3 blockers"):
        engine_for(random_program(6, (3, 1), [], [True]), {"device": "cpu"})


def test_a_showdown_of_more_hands_than_poker_has(on):
    """The CPU's tables then outgrow 16 bits, for one player's pass."""
    program, rng = random_program(54, (2, 1), [], [False]), np.random.default_rng(0)
    weights = tuple(rng.uniform(0.5, 1, len(hands)) for hands in program.hands)
    engine = engine_for(program, on)
    engine.load([PublicInputs.of(program, weights)])
    joint = np.outer(*weights) * program.compatible
    outcome = 1 - np.sign(program.strength[0].T - program.strength[1])
    paid = program.streets[0].payoffs[0]
    expected = [
        np.average(each, weights=joint) for each in (paid[0, outcome], paid[1, 2 - outcome])
    ]
    assert engine.values()[0] == pytest.approx(expected, abs=1e-9)


def paying_by_matrices(program, street, share, tree=None):
    """That share of the street's terminals gets a payout. Each player has matrices of their own."""
    rng, streets = np.random.default_rng(street), list(program.streets)
    old = streets[street]
    payoffs = old.payoffs if tree is None else np.zeros((len(tree.kind), 2, 3))
    tree = tree or old.tree
    chosen = np.isin(tree.kind, (FOLDED, SHOWDOWN)) & (rng.random(len(tree.kind)) < share)
    assert chosen.any()
    terminals = MatrixTerminals(
        matrices=rng.normal(size=(3, *map(len, program.hands))),
        payout=np.where(chosen, rng.integers(2, size=len(chosen)), -1).astype(np.int16),
        matrix=np.array([[0, 1], [2, 2]], np.int16),
        scale=rng.normal(size=(2, 2)),
    )
    payoffs = payoffs * ~chosen[:, None, None]
    streets[street] = replace(old, tree=tree, payoffs=payoffs, by_matrix=terminals)
    return replace(program, streets=tuple(streets))


def random_tree(depth, seed):
    """Some subtrees repeat, and some decisions have no terminal."""
    rng, parent, kind = np.random.default_rng(seed), [], []

    def grow(above, here, left):
        node = len(kind)
        parent.append(above), kind.append(here)
        if here < FOLDED:
            below = [1 - here] * rng.integers(1, 4) if left else []
            below += [end for end in (FOLDED, SHOWDOWN) if rng.random() < 0.6]
            for child in rng.permutation(below or [SHOWDOWN]):
                grow(node, child, left - 1)

    grow(-1, seed % 2, depth)
    return PublicTree(np.array(parent, np.int32), np.array(kind, np.int16))


def test_matrix_terminals_come_before_the_last_street(on):
    """Player 0 passes to a deal, or goes all in."""
    program = random_program(5, (1, 2), [1], [True, True])
    first, last = program.streets
    all_in = replace(first.tree, kind=np.array([0, DEAL, 1, FOLDED, SHOWDOWN], np.int16))
    last = replace(last, tree=street_tree(1, True, SHOWDOWN), payoffs=last.payoffs[:5])
    program = replace(program, streets=(first, last))
    assert_follows_a_plain_cfr(paying_by_matrices(program, 0, 1, all_in), on)


def test_matrix_terminals_mix_with_the_others_on_many_boards(on):
    program = random_program(6, (2, 1), [1], [True, True])
    assert_follows_a_plain_cfr(paying_by_matrices(program, 1, 0.5), on)


@pytest.mark.parametrize(("tokens", "held"), [(9, (2, 1)), (9, (1, 2)), (19, (2, 0))])
def test_matrices_of_several_vectors(on, tokens, held):
    """The last has 171 hands, which are too many for one warp."""
    program = random_program(tokens, held, [], [True])
    assert_follows_a_plain_cfr(paying_by_matrices(program, 0, 1), on)


@pytest.mark.parametrize(("piece_nodes", "slots"), [(1, 64), (9, 64), (999, 64), (999, 4)])
@pytest.mark.parametrize("seed", [0, 1])
def test_every_cut_of_a_narrow_street(on, monkeypatch, seed, piece_nodes, slots):
    if on["device"] == "cpu" and piece_nodes > 1:
        pytest.skip("only a GPU cuts pieces")
    monkeypatch.setattr(narrow_tables, "_PIECE_NODES", piece_nodes)
    monkeypatch.setattr(narrow_tables, "_MOST_SLOTS", slots)
    program = random_program(4, (0, 1), [], [True])
    assert_follows_a_plain_cfr(paying_by_matrices(program, 0, 1, random_tree(4, seed)), on)


def test_a_matrix_of_wins_pays_as_a_showdown_does(on):
    """With full ranges, and suits that are alike."""
    spot = make_spot('[river]\nbet = ["50%"]\n', board="Ks Js 9s 5s 2s", oop="random", ip="random")
    ranked = cfrc.compile(spot).contents.program.public
    (street,), (first, second) = ranked.streets, ranked.strength
    assert len(ranked.hands[0].swapped) > 1
    shows = street.tree.kind == SHOWDOWN
    terminals = MatrixTerminals(
        matrices=np.sign(first.T - second)[None].astype(float),
        payout=np.where(shows, shows.cumsum() - 1, -1).astype(np.int16),
        matrix=np.zeros((shows.sum(), 2), np.int16),
        scale=street.payoffs[shows, :, 0] * [1, -1],
    )
    street = replace(street, payoffs=street.payoffs * ~shows[:, None, None], by_matrix=terminals)
    scores = []
    for program in ranked, replace(ranked, streets=(street,)):
        engine = engine_for(program, on)
        engine.load([PublicInputs.of(program, tuple(np.ones(len(h)) for h in program.hands))])
        engine.run(0, 3)
        scores.append([program.zero_sum, *engine.values()[0], *engine.exploitabilities()])
    assert scores[1] == pytest.approx(scores[0], abs=1e-9)
