"""What the paper promises of its dataflow: few operations, and a graph that changes nothing."""

import warnings

import pytest

import cfrc
from cfrc_runtime import Solver
from support.parity import assert_follows, assert_same
from support.random_games import kuhn, random_game, variety, with_payoffs
from support.reference import ReferenceSolver

torch = pytest.importorskip("torch")
SPEC = random_game("graph", 300, root_branches=4)


class Counting(torch.utils._python_dispatch.TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.operations = []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        self.operations.append(str(operation))
        return operation(*args, **kwargs or {})


def dataflow(device, spec=SPEC, **options):
    solver = Solver(cfrc.compile(spec), engine="dataflow", device=device, **options)
    return solver, solver._driver.engine


def addresses(engine):
    return [buffer.data_ptr() for buffer in engine._tensors()]


@pytest.mark.parametrize("spec", [kuhn(), variety("large")], ids=["kuhn", "large"])
@pytest.mark.parametrize(("rule", "extra"), [("cfr+", 0), ("cfr", -1), ("pcfr+", 13), ("dcfr", 29)])
def test_an_iteration_takes_no_more_operations_than_the_papers(spec, rule, extra):
    _, engine = dataflow("cpu", spec, rule=rule, updates="simultaneous", dtype="float32")
    with Counting() as counted:
        engine._iterate()
    depth = cfrc.compile(spec).summary.depth
    assert depth < len(counted.operations) <= 8 * depth + 32 + extra
    assert not [name for name in counted.operations if "_local_scalar" in name]  # a read-back


def test_changes_are_written_in_place():
    solver, engine = dataflow("cpu")
    before = addresses(engine)
    solver.step(3)
    solver.set_payoffs(solver.payoffs() + 1)
    solver.set_root_ranges([1, 2, 3, 4])
    solver.reset()
    solver.step(3)
    assert addresses(engine) == before


@pytest.mark.gpu
@pytest.mark.parametrize("rule", ["cfr+", "dcfr", "pcfr+"])
def test_eager_equals_graph(rule):
    (graph, captured), (eager, plain) = (
        dataflow("cuda", rule=rule, graph=wanted) for wanted in (True, False)
    )
    graph.step(20)
    eager.step(20)
    assert captured._replay.graph is not None
    assert plain._replay.graph is None
    assert_same(graph, eager, exactly=False)


@pytest.mark.gpu
def test_a_graph_outlives_new_payoffs():
    solver, engine = dataflow("cuda", rule="dcfr")
    solver.step(10)
    graph, changed = engine._replay.graph, with_payoffs(SPEC, SPEC.payoffs[::-1, 0])
    solver.set_payoffs(changed.payoffs[:, 0])
    solver.step(20)
    assert engine._replay.graph is graph
    assert_follows(solver, cfrc.compile(SPEC), ReferenceSolver(changed, rule="dcfr"))


@pytest.mark.gpu
def test_a_moved_buffer_is_noticed_before_a_replay():
    solver, engine = dataflow("cuda", rule="dcfr")
    solver.step(10)
    stale = engine._buffers["value"]
    engine._buffers["value"] = stale.clone()
    before = stale.clone()
    solver.step(10)
    assert torch.equal(stale, before)
    assert_follows(solver, cfrc.compile(SPEC), ReferenceSolver(SPEC, rule="dcfr"))


@pytest.mark.gpu
def test_a_failed_capture_warns_once_and_loses_nothing(monkeypatch):
    solver, engine = dataflow("cuda", rule="dcfr")
    sweep, stream = engine._edges.sweep, torch.cuda.current_stream()

    def sweep_and_read_back(*buffers):  # which no capture allows
        sweep(*buffers)
        buffers[0][0].item()

    monkeypatch.setattr(engine._edges, "sweep", sweep_and_read_back)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        solver.step(10)
        solver.step(10)
    assert sum("capture failed" in str(each.message) for each in caught) == 1
    assert (solver.schedule, torch.cuda.current_stream()) == ("eager", stream)
    assert_follows(solver, cfrc.compile(SPEC), ReferenceSolver(SPEC, rule="dcfr"))
