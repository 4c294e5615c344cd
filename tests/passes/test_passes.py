"""Each pass on one tiny game, with values worked out by hand.

preorder  node                      breadth first
 0  chance                           0
 1    low 1/4: player 1 at B         1
 2      l: leaf 4                    3
 3      r: player 0 at A             4
 4        x: player 0 at C           7
 5          u: leaf 8               11
 6          v: leaf -8              12
 7        y: leaf 0                  8
 8    high 3/4: player 0 at A        2
 9      x: leaf 2                    5
10      y: chance                    6
11        near 1/3: leaf 12          9
12        far 2/3: leaf -2          10

Slots: A.x 0, A.y 1, C.u 2, C.v 3, B.l 4, B.r 5. The sentinel is 6, the empty sequences 6 and 7.
"""

import numpy as np
import pytest

import cfrc
from cfrc.passes.fold_chance import fold_chance
from cfrc.passes.index_reaches import index_reaches
from cfrc.passes.lay_out_slots import lay_out_slots
from cfrc.passes.lower_to_sequences import lower_to_sequences
from cfrc.passes.number_breadth_first import number_breadth_first
from cfrc.passes.sort_by_depth import sort_by_depth
from cfrc.passes.validate import validate
from cfrc_formats.base.game import CHANCE, LEAF
from cfrc_formats.base.limits import Limits
from cfrc_formats.summary import TreeSummary
from support.random_games import VARIETIES, chance, decide, spec_of, variety

SPEC = spec_of(
    chance(
        low=(0.25, decide(1, "B", l=4, r=decide(0, "A", x=decide(0, "C", u=8, v=-8), y=0))),
        high=(0.75, decide(0, "A", x=2, y=chance(near=(1 / 3, 12), far=(2 / 3, -2)))),
    ),
    title="Tiny",
)


@pytest.fixture
def game():
    return validate(SPEC, Limits())


@pytest.fixture
def layout(game):
    return lay_out_slots(game)


def listed(record, *names):
    return [getattr(record, name).tolist() for name in names]


def test_validate(game):
    assert listed(game.shape, "depth", "position", "children", "first_node") == [
        [0, 1, 2, 2, 3, 4, 4, 3, 1, 2, 2, 3, 3],
        [0, 0, 0, 1, 0, 0, 1, 1, 1, 0, 1, 0, 1],
        [2, 2, 0, 2, 2, 0, 0, 0, 2, 0, 2, 0, 0],
        [1, 3, 4],
    ]
    assert game.last_move.tolist() == [
        [0, 0, 0, 0, 4, 5, 6, 7, 0, 9, 10, 10, 10],
        [0, 0, 2, 3, 3, 3, 3, 3, 0, 0, 0, 0, 0],
    ]


def test_lay_out_slots(layout):
    slots = listed(layout.slots, "first", "parent", "level_start")
    assert (slots, layout.slots.player_start[1]) == ([[0, 2, 4, 6], [6, 0, 7], [0, 1, 2, 3]], 2)
    assert listed(layout, "source_infoset", "node_infoset", "edge_slot") == [
        [1, 2, 0],
        [-1, 2, -1, 0, 1, -1, -1, -1, 0, -1, -1, -1, -1],
        [6, 6, 4, 5, 0, 2, 3, 1, 6, 0, 1, 6, 6],
    ]


def test_number_breadth_first(game, layout):
    graph = number_breadth_first(game, layout)
    assert listed(graph, "owner", "depth", "leaf_node", "parent", "child") == [
        [CHANCE, 1, 0, LEAF, 0, LEAF, CHANCE, 0, LEAF, LEAF, LEAF, LEAF, LEAF],
        [0, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4],
        [3, 11, 12, 8, 5, 9, 10],
        [0, 1, 1, 4, 7, 7, 4, 0, 2, 2, 6, 6],
        [1, 3, 4, 7, 11, 12, 8, 2, 5, 6, 9, 10],
    ]


def test_sort_by_depth(game, layout):
    blocks = sort_by_depth(number_breadth_first(game, layout))
    assert listed(blocks, "start", "parent", "child", "slot") == [
        [0, 2, 6, 10, 12],
        [0, 0, 1, 1, 2, 2, 4, 4, 6, 6, 7, 7],
        [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12],
        [6, 6, 4, 5, 0, 1, 0, 1, 6, 6, 2, 3],
    ]


def test_fold_chance(game):
    leaves = fold_chance(game)
    assert listed(leaves, "payoff", "chance", "branch", "root") == [
        [4, 8, -8, 0, 2, 12, -2],
        [1, 1, 1, 1, 1, 1 / 3, 2 / 3],
        [0, 0, 0, 0, 1, 1, 1],
        [0.25, 0.75],
    ]


def test_a_root_that_is_not_chance_folds_to_one_sure_branch():
    spec = spec_of(decide(0, "A", x=1, y=chance(a=(0.25, 2), b=(0.75, 3))))
    leaves = fold_chance(validate(spec, Limits()))
    assert listed(leaves, "chance", "branch", "root") == [[1, 0.25, 0.75], [0, 0, 0], [1]]
    assert not leaves.chance_root


def test_index_reaches(game, layout):
    graph = number_breadth_first(game, layout)
    program = index_reaches(graph, sort_by_depth(graph), fold_chance(game), layout.slots)
    assert program.reach_slot.tolist() == [
        [6, 6, 6, 6, 0, 1, 0, 1, 6, 6, 2, 3],
        [6, 6, 4, 5, 6, 6, 6, 6, 6, 6, 6, 6],
    ]
    assert program.template == pytest.approx([0, 0, 0, 1, 0, 1.5, 0, 0, 0, 3, -1, 2, -2])


def test_lower_to_sequences(game, layout):
    form = lower_to_sequences(game, layout, fold_chance(game))
    assert [each.tolist() for each in form.program.sequences] == [
        [0, 1, 1, 2, 3, 6],
        [7, 5, 7, 5, 5, 4],
    ]
    assert form.leaf_entry.tolist() == [5, 3, 4, 1, 0, 2, 2]
    coefficients = form.program.coefficients
    assert coefficients.payoff == pytest.approx([1.5, 0, 2, 2, -2, 1])
    assert coefficients.chance == pytest.approx([0.75, 0.25, 0.75, 0.25, 0.25, 0.25])
    assert coefficients.magnitude == pytest.approx([1.5, 4, 2, 2, 1, 4, 1, 5.5])


def test_plan_memory_counts_the_game():
    assert cfrc.compile(SPEC).summary == TreeSummary(
        title="Tiny",
        nodes=13,
        leaves=7,
        depth=4,
        infosets=(2, 1),
        sequences=(5, 3),
        entries=6,
        nonzeros=5,
        constant_sum=0,
        payoff_range=(-8, 12),
    )


def test_each_pass_is_reported_with_its_result():
    reports = {}
    cfrc.compile(SPEC, on_pass=lambda report: reports.update({report.name: report.text()}))
    assert list(reports)[:2] == ["read_source", "validate"]
    assert "  start: [ 0  2  6 10 12]" in reports["sort_by_depth"].splitlines()
    assert "infoset_keys: ['A', 'C', 'B']" in reports["choose_keys"]


@pytest.mark.parametrize("name", VARIETIES)
def test_forward_scatters_cover_each_lane_once_in_the_fewest_blocks(name):
    spec = variety(name)
    program = cfrc.compile(spec).contents.dataflow
    depth = max(len(spec.path(node)) for node in range(len(spec.parent)))
    written = {0}
    assert len(program.block_start) == depth + 1
    for block in np.split(np.arange(len(program.child)), program.block_start[1:-1]):
        assert written.issuperset(program.parent[block])
        written.update(program.child[block])
    assert sorted(program.child) == list(range(1, len(spec.parent)))
