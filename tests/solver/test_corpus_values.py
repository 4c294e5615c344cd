"""Other people's games, solved, against values from an independent LP."""

import pytest

import cfrc
from cfrc_runtime import Solver
from support.parity import assert_same
from support.paths import each_corpus_file


@each_corpus_file(accepted=True)
def test_value(path, expected):
    low, high = expected["payoff_range"]
    result = Solver(cfrc.compile(path), device="cpu").solve("0.01%")
    assert result.reached
    assert result.exploitability <= 1e-4 * (high - low)
    slack = 1e-9 * max(high - low, abs(high))
    assert abs(result.value - expected["value"]) <= 2 * result.exploitability + slack


@pytest.fixture(scope="module")
def chain(tmp_path_factory):
    """Whoever stops loses 1, so both go on to the end, which pays 1/2."""
    lines = ['EFG 2 R "Chain" { "1" "2" }']
    for k in range(1, 5001):
        lines.append(f'p "" {2 - k % 2} {(k + 1) // 2} "" {{ "stop" "go" }} 0')
        lines.append(f't "" {k} "" {{ {"-1, 1" if k % 2 else "1, -1"} }}')
    path = tmp_path_factory.mktemp("chain") / "chain.efg"
    path.write_text("\n".join([*lines, 't "" 5001 "" { 1/2, -1/2 }']))
    return cfrc.compile(path)


def test_a_chain_5000_deep_is_solved(chain):
    summary = chain.summary
    assert (summary.nodes, summary.leaves, summary.depth) == (10001, 5001, 5000)
    assert (summary.infosets, summary.sequences) == ((2500, 2500), (5001, 5001))
    result = Solver(chain, engine="fused", device="cpu").solve("0.1%")
    assert result.reached
    assert abs(result.value - 0.5) <= 2 * result.exploitability + 1e-12


def test_engines_agree_on_a_chain_5000_deep(make_solver, engine_setup, chain):
    if engine_setup.emulated:
        pytest.skip("the emulator takes too long over 5,000 levels")
    solver, fused = make_solver(chain), Solver(chain, engine="fused", device="cpu")
    solver.step(3)
    fused.step(3)
    assert_same(solver, fused, exactly=False)
