"""Depth limits, against the whole trees that they stand for."""

import numpy as np
import pytest
from click.testing import CliRunner

import cfrc
from cfrc.cli import main
from cfrc_formats import ArgumentError, Pack, PackError
from cfrc_formats.poker.cards import COMBO_CARDS, COMBOS, board_name, swap_combos
from cfrc_runtime import Batch, DepthLimit, Leaves, Policy, Solver, ValueNetwork
from cfrc_runtime.devices.arrays import on_host
from cfrc_runtime.devices.cuda import nvrtc
from cfrc_runtime.public.gpu.leaves import LEAF_KERNELS, leaf_source
from support.emulator import emulate_gpu
from support.emulator.libcuda import EmulatedDriver
from support.paths import DATA
from support.spots import make_spot

torch = pytest.importorskip("torch")

BETS = 'bet = ["60%"]\nraise = ["allin"]\n'
# Hearts and clubs are alike on both boards, and the players have unlike numbers of hands.
HANDS = {"oop": "AA,QQ:0.7,87s:0.4,A5s", "ip": "KK:0.3,99,AJs:0.8", "stack": 300}
FLOP, TURN = "Ks 8s 3d", "Ks 8s 3d 2d"
EXACT = {"dtype": "float64"}
CHECK_DOWN = DepthLimit(Leaves.check_down)


def spot(*streets, board=TURN, rest="", **keys):
    """With bets on these streets only."""
    text = "".join(f"[{street}]\n{BETS}" for street in streets) + rest
    return cfrc.compile(make_spot(text, board=board, **HANDS | keys))


def trunk(solver, streets=1):
    state = solver._driver.engine.export_state(0)
    return {k: part.whole().copy() for k, part in state.items() if int(k.split(".")[1]) < streets}


def assert_alike(limited, whole, streets=1, tolerance=1e-9):
    ours, theirs = trunk(limited, streets), trunk(whole, streets)
    assert ours.keys() == theirs.keys()
    for name in ours:
        np.testing.assert_allclose(ours[name], theirs[name], atol=tolerance, err_msg=name)
    ours, theirs = limited.evaluate(), whole.evaluate()
    np.testing.assert_allclose(ours.values, theirs.values, atol=100 * tolerance)
    np.testing.assert_allclose(ours.gains, theirs.gains, atol=100 * tolerance)
    assert limited.exploitability() == pytest.approx(theirs.exploitability, abs=100 * tolerance)


def random_ranges(pack, size, seed=0):
    """They go by rank, so that merged suits stay equal."""
    weights = np.random.default_rng(seed).uniform(0.1, 1, (2, size, 13, 13))
    held = pack.contents.program.hand_of[:, None, :COMBOS] >= 0
    return tuple(weights[..., *(COMBO_CARDS // 4).T] * held)


@pytest.mark.parametrize(
    ("dealt", "options"),
    [
        (False, {}),
        (True, {}),
        (True, {"rule": "pcfr+", "updates": "simultaneous"}),
        (False, {"iterate": "last"}),
    ],
)
def test_checking_down_gives_the_iterates_of_the_tree_with_no_later_bets(on, dealt, options):
    options = on | EXACT | options
    limit = DepthLimit(Leaves.check_down, dealt=dealt)
    limited = Solver(spot("turn", "river"), limit=limit, **options)
    whole = Solver(spot("turn"), **options | {"device": "cpu"})
    for count in (0, 1, 2 if dealt else 10):
        limited.step(count), whole.step(count)
        assert_alike(limited, whole)
    for player in (0, 1):
        values = limited.counterfactual_values(player), whole.counterfactual_values(player)
        np.testing.assert_allclose(*values, atol=1e-8)


@pytest.mark.parametrize(("streets", "dealt"), [(1, True), (2, False)])
def test_a_flop_stops_after_either_street(on, streets, dealt):
    names = "flop", "turn", "river"
    limit = DepthLimit(Leaves.check_down, names[streets - 1], dealt)
    limited = Solver(spot(*names, board=FLOP), limit=limit, **on | EXACT)
    whole = Solver(spot(*names[:streets], board=FLOP), device="cpu", **EXACT)
    limited.step(2), whole.step(2)
    assert_alike(limited, whole, streets)


@pytest.mark.parametrize("dealt", [False, True])
def test_a_whole_game_stops_before_its_flop(on, dealt, tmp_path):
    """Leduc has one card a hand, and an ACPC round with no raises is checked down."""
    text = (DATA / "games" / "leduc.game").read_text()
    (tmp_path / "plain.game").write_text(text.replace("maxRaises = 2 2", "maxRaises = 2 0"))
    pack, plain = (
        cfrc.compile(f"acpc:{path}")
        for path in (DATA / "games" / "leduc.game", tmp_path / "plain.game")
    )
    limited = Solver(pack, limit=DepthLimit(Leaves.check_down, dealt=dealt), **on | EXACT)
    whole = Solver(plain, device="cpu", **EXACT)
    limited.step(4), whole.step(4)
    assert_alike(limited, whole)
    assert limited.leaf_values().leaves.pot[:3].tolist() == [2, 6, 10]


def test_ranges_locks_starts_and_narrow_storage_are_as_in_a_whole_tree(on):
    pack, plain = spot("turn", "river"), spot("turn")
    solvers = Solver(pack, limit=CHECK_DOWN, **on | EXACT), Solver(plain, device="cpu", **EXACT)
    for solver in solvers:
        solver.step(2)
        solver.set_root_ranges(*(rows[0] for rows in random_ranges(pack, 1)))
        solver.lock(0, "", {"x": 0.25, "b60": 0.75}, hands="AA")
        solver.forbid(1, "b60", ["f"], hands="99")
        solver.start_from("uniform")
        solver.step(5)
    assert_alike(*solvers)
    narrow, whole = Solver(pack, limit=CHECK_DOWN, storage=16, **on), Solver(plain, **EXACT)
    narrow.step(3), whole.step(3)
    assert narrow.value() == pytest.approx(whole.value(), abs=0.05)
    assert narrow.leaf_values().reach_oop.max() <= 1


class SolvedLeaves:
    """Each leaf is a turn with no bets before the river, which is solved anew at every call."""

    def __init__(self, **hands):
        self._hands, self._batches = hands, {}

    def __call__(self, leaves, *reaches):
        values = np.zeros((2, *reaches[0].shape))
        for leaf, (pot, stack) in enumerate(zip(leaves.pot, leaves.stack, strict=True)):
            if leaf not in self._batches:
                keys = self._hands | {"pot": int(pot), "stack": max(int(stack), 1)}
                self._batches[leaf] = Batch(spot(*["river"] * bool(stack), **keys), 1, **EXACT)
            batch, own = self._batches[leaf], [reach[leaf] for reach in reaches]
            comes = np.any(own, axis=1, keepdims=True)
            batch.set_root_ranges(*np.where(comes, own, leaves.held[:, leaf])[:, None])
            batch.step(40 * bool(stack))
            data = batch.training_data()
            values[:, leaf] = data.values_oop[0] * own[1].sum(), data.values_ip[0] * own[0].sum()
        return values[0], values[1]


def test_solving_each_leaf_tends_to_the_value_of_the_whole_game():
    hands = {"oop": "AsAh,7h6h,QcQd:0.5", "ip": "KhQh,JdTd:0.7,3s3c:0.2"}
    pack = spot("turn", "river", **hands)
    whole = Solver(pack, **EXACT).solve("0.05%")
    limited = Solver(pack, limit=DepthLimit(SolvedLeaves(**hands)), **EXACT)
    early, late = limited.solve(iterations=5), limited.solve(iterations=40)
    assert abs(late.value - whole.value) < 0.4 < abs(early.value - whole.value)
    assert late.exploitability < early.exploitability / 10
    assert abs(Solver(pack, limit=CHECK_DOWN).solve().value - whole.value) > 1  # rivers matter

    # Below the leaves, the gadget keeps to their averaged values, within its target of 0.1%.
    completed = (policy := limited.policy()).complete()
    assert completed.exploitability < late.exploitability + 0.2
    assert completed[0, "AsAh x x 9h"] == pytest.approx(policy[0, "AsAh x x 9h"])
    assert "at its word" in late.caveat


@pytest.mark.parametrize("updates", ["alternating", "simultaneous"])
def test_each_update_makes_one_call_and_the_values_are_averaged_as_the_strategy_is(on, updates):
    calls = []

    def value(leaves, oop, ip):
        assert torch.is_tensor(oop) == torch.is_tensor(leaves.pot) == (on["device"] == "cuda")
        values = leaves.check_down(oop * oop, ip * ip)  # so that the mean is no value of means
        calls.append(np.array([on_host(each) for each in (oop, ip, *values)]))
        oop *= 0  # which must do no harm
        return values

    options = on | EXACT | {"rule": "cfr+", "averaging": "linear", "updates": updates}
    solver = Solver(spot("turn", "river"), limit=DepthLimit(value), **options)
    solver.step(2), solver.step(4), solver.exploitability()
    each = 2 if updates == "alternating" else 1
    assert len(calls) == 6 * each
    expected = np.average(calls[::each], axis=0, weights=range(1, 7))
    np.testing.assert_allclose(solver.leaf_values()[1:], expected, atol=1e-9)


def test_leaves_know_their_states_and_reaches():
    solver = Solver(spot("turn", "river"), limit=DepthLimit(Leaves.check_down, dealt=True))
    solver.step(7)
    leaves, oop, *_ = solver.leaf_values()
    assert len(leaves) == 5 * (48 - 13)  # no club, as the hearts stand for them
    leaf = leaves.lines.index("x b60 c Ah")
    assert board_name(leaves.board[leaf]) == f"{TURN} Ah"
    assert (leaves.pot[leaf], leaves.stack[leaf]) == (220, 240)
    queens = np.flatnonzero((COMBO_CARDS == [40, 41]).all(axis=1))[0]
    policy = solver.policy()
    reach = 0.7 * policy[0, "QsQh"]["x"] * policy[0, "QsQh x b60"]["c"]
    assert oop[leaf, queens] == pytest.approx(reach, rel=1e-4)
    assert not oop[~leaves.possible].any()


def test_hands_that_the_suits_make_alike_share_the_mean_of_their_values(on):
    noise = np.random.default_rng(0).normal(size=COMBOS)

    def value(leaves, oop, ip):
        rows = np.tile(noise, (len(leaves), 1))
        return np.stack([rows, -rows])

    solver = Solver(spot("turn", "river"), limit=DepthLimit(value), **on | EXACT)
    solver.step(2)
    data = solver.leaf_values()
    mean = (noise + noise[swap_combos(np.arange(COMBOS), np.array([0, 3, 2, 1]))]) / 2
    np.testing.assert_allclose(data.values_oop, mean * data.leaves.held[0], atol=1e-12)


class Mixer(torch.nn.Module):
    """It obeys none of a value function's rules."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.layers = torch.nn.Sequential(
            torch.nn.Linear(2 * COMBOS, 4), torch.nn.Tanh(), torch.nn.Linear(4, 2 * COMBOS)
        )

    def forward(self, leaves, oop, ip):
        return self.layers(30 * torch.cat([oop, ip], 1)).chunk(2, 1)


def network(on=None, **options):
    is_real_gpu = on and on["device"] == "cuda" and torch.cuda.is_available()
    return ValueNetwork(Mixer().double().to("cuda" if is_real_gpu else "cpu"), **options)


def test_leaves_give_the_same_values_in_a_batch_as_alone(on):
    pack, limit = spot("turn", "river"), DepthLimit(network(on), dealt=True)
    ranges, gammas = random_ranges(pack, 2), [1.0, 3.0]
    options = on | EXACT | {"limit": limit, "rule": "dcfr"}
    batch = Batch(pack, 2, params={"gamma": gammas}, **options)
    batch.set_root_ranges(*ranges)
    batch.step(2)
    together = np.array(batch.leaf_values()[1:]).reshape(4, 2, -1, COMBOS)
    for instance, gamma in enumerate(gammas):
        alone = Solver(pack, gamma=gamma, **options)
        alone.set_root_ranges(*(rows[instance] for rows in ranges))
        alone.step(2)
        np.testing.assert_allclose(together[:, instance], alone.leaf_values()[1:], atol=1e-9)
        assert batch.values()[instance] == pytest.approx(alone.value())


def test_a_wrapped_network_scales_and_sums_to_zero():
    batch = Batch(spot("turn", "river"), 1, limit=DepthLimit(network()), tensors=True, **EXACT)
    batch.step(2)
    leaves, oop, ip, *_ = batch.leaf_values()
    value, all_in = network(), leaves.stack == 0
    first, second = value(leaves, oop, ip)
    assert ((oop * first).sum(1) + (ip * second).sum(1)).abs().max() < 1e-9 < first.abs().max()
    assert not first[~leaves.possible].any()
    torch.testing.assert_close(value(leaves, 3 * oop, ip), (first, 3 * second))
    torch.testing.assert_close(value(leaves, oop, ip / 7), (first / 7, second))
    absent, facing_nobody = value(leaves, 0 * oop, ip)
    assert absent.isfinite().all() and absent.any() and not facing_nobody.any()
    exact = leaves.check_down(oop, ip)[0]
    assert all_in.any() and torch.equal(first[all_in], exact[all_in])
    assert not torch.allclose(
        network(exact_all_ins=False)(leaves, oop, ip)[0][all_in], exact[all_in]
    )


def test_a_batch_makes_training_data_in_a_value_functions_terms(on):
    river = {"board": f"{TURN} 9h", "pot": 220}
    pack = spot(**river)
    ranges = random_ranges(pack, 3)
    batch = Batch(pack, 3, tensors=True, **on | EXACT)
    batch.set_root_ranges(*ranges)
    leaves, oop, ip, *values = data = batch.training_data()
    assert leaves.pot.tolist() == [220] * 3
    np.testing.assert_allclose(on_host(oop), ranges[0] / ranges[0].sum(1, keepdims=True))
    torch.testing.assert_close(tuple(values), leaves.check_down(oop, ip))  # as nobody can bet
    value = network(on)
    errors = (torch.stack(value(leaves, oop, ip)) - torch.stack(values))[leaves.held] / 220
    torch.testing.assert_close(value.loss(data), errors.square().mean())


def test_training_data_has_a_best_responses_value_for_a_hand_out_of_range():
    pack = spot("river", board="Ks 8s 3d 2d 9h", oop="AsAh,7c6c", ip="QdQh")
    batch = Batch(pack, 1, **EXACT)
    batch.set_root_ranges(["7c6c"], ["QdQh"])
    data = batch.training_data()
    aces = np.flatnonzero(data.leaves.held[0, 0] & (data.reach_oop[0] == 0))
    # Against even play: a bet is folded to, called or raised; a check is checked to or bet at.
    bet, check = (50 + 110 + 350) / 3, (50 + (110 + 350) / 2) / 2
    assert data.values_oop[0, aces] == pytest.approx(max(bet, check))


def _with_nan(values):
    values[1][2, 0] = np.nan
    return values


def _raising(values):
    raise ZeroDivisionError("the function's own")


@pytest.mark.parametrize(
    ("spoil", "error", "words"),
    [
        (
            _with_nan,
            ArgumentError,
            "gave player 1 a NaN.* leaf 2: the line 'x b60 b300 c', on Ks",
        ),
        (lambda v: (v[0] * 1e30, v[1]), ArgumentError, "player 0 a NaN, or a number over 1e"),
        (lambda v: (v[0], v[1][:1]), ArgumentError, r"player 1 the shape \(1, 1326\).*\(5, 1326"),
        (lambda v: (v[0], None), ArgumentError, "player 1 a NoneType"),
        (lambda v: v[0], ArgumentError, "must return a pair"),
        (_raising, ZeroDivisionError, "the function's own"),
    ],
)
def test_a_bad_value_function_leaves_the_solver_as_it_was(on, spoil, error, words):
    good_calls = [0]

    def value(leaves, oop, ip):
        good_calls[0] -= 1
        values = leaves.check_down(oop, ip)
        return spoil(values) if good_calls[0] == -1 else values

    pack = spot("turn", "river")
    solver = Solver(pack, limit=DepthLimit(value), **on | EXACT)
    with pytest.raises(error, match=words):
        solver.value()
    solver.step(3)
    untouched = Solver(pack, limit=CHECK_DOWN, **on | EXACT)
    untouched.step(3)
    for call in (
        solver.step,
        lambda count: solver.solve(iterations=count, check_every=2, target=0),
    ):
        good_calls[0] = 7
        with pytest.raises(error, match=words):
            call(9)
        assert solver.iterations == 3
        assert_alike(solver, untouched, tolerance=0)
    solver.step(2), untouched.step(2)
    assert_alike(solver, untouched, tolerance=0)


def test_an_iteration_on_a_gpu_is_four_launches_and_never_waits(monkeypatch):
    calls = []

    def counted(name):
        original = getattr(EmulatedDriver, name)
        return lambda *arguments: calls.append(name) or original(*arguments)

    for name in ("cuGraphLaunch", "cuLaunchKernelEx", "cuStreamSynchronize", "cuMemcpyAsync"):
        monkeypatch.setattr(EmulatedDriver, name, counted(name))
    emulate_gpu(monkeypatch)
    engine = Solver(spot("turn", "river"), limit=CHECK_DOWN, device="cuda", **EXACT)._driver.engine

    def count(iterations):
        calls.clear()
        engine.run(0, iterations)
        return np.array([calls.count(name) for name in sorted(set(calls))]), sorted(set(calls))

    (few, names), (many, _) = count(1), count(9)
    assert dict(zip(names, (many - few).tolist(), strict=True)) == {
        "cuGraphLaunch": 2 * 8 + 1,
        "cuLaunchKernelEx": 2 * 8,
        "cuMemcpyAsync": 0,
        "cuStreamSynchronize": 0,
    }


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_the_leaves_kernels_compile(dtype):
    pytest.importorskip("cuda.bindings.nvrtc")
    code = nvrtc.compile_source(leaf_source(dtype), 90)
    assert all(f".text.{name}".encode() in code for name in LEAF_KERNELS.kernels)


def test_memory_does_not_depend_on_the_later_streets():
    whole, bare = (spot(*bets, board=FLOP) for bets in (("flop", "turn", "river"), ["flop"]))
    sizes = [Solver(pack, limit=CHECK_DOWN).memory_bytes for pack in (whole, bare)]
    assert sizes[0] == sizes[1] < Solver(bare).memory_bytes / 2


@pytest.mark.parametrize("dealt", [False, True])
def test_a_flop_is_solved_and_saved_without_reading_its_river(dealt, tmp_path):
    pack = spot("flop", "turn", "river", board=FLOP)
    arrays = pack.sections["holdem"].arrays
    arrays["kind.2"], arrays["strength.0"] = arrays["kind.2"] + 9, arrays["strength.0"] - 9
    solver = Solver(pack, limit=DepthLimit(lambda _, oop, ip: (ip, oop), dealt=dealt))
    solver.set_root_ranges("AA", "KK")
    solver.step(2)
    solver.save(tmp_path / "limited.cfrpack")
    with pytest.raises(PackError):
        Solver(pack)


def test_a_flop_starts_from_a_whole_solution():
    whole = Solver(pack := spot("flop", board=FLOP), **EXACT)
    whole.step(5)
    limited = Solver(pack, limit=CHECK_DOWN, **EXACT)
    limited.start_from(whole.policy())
    assert limited.exploitability() == pytest.approx(whole.exploitability())


@pytest.mark.parametrize("dealt", [False, True])
def test_a_result_is_saved_and_looked_up_as_one_that_keeps_its_first_street(on, dealt, tmp_path):
    limit = DepthLimit(Leaves.check_down, dealt=dealt)
    solver, whole = Solver(spot("turn", "river"), limit=limit, **on | EXACT), spot("turn")
    whole = Solver(whole, device="cpu", **EXACT)
    solver.step(6), whole.step(6)
    solver.save(tmp_path / "limited.cfrpack")
    Pack.load(tmp_path / "limited.cfrpack").verify()
    for policy in (Policy.load(tmp_path / "limited.cfrpack"), solver.policy()):
        ours, theirs = (each.line_report("x b60") for each in (policy, whole.policy()))
        assert ours.frequencies == pytest.approx(theirs.frequencies)
        assert [hand.ev for hand in ours.hands] == pytest.approx([h.ev for h in theirs.hands])
    stored = policy.pack.sections["strategy"].arrays
    assert "best_exit.0.1" in stored and ("best_root.1.1" in stored) == dealt


@pytest.mark.parametrize("limit", [None, DepthLimit(Leaves.check_down)])
def test_commands_say_when_an_exploitability_trusts_a_value_function(limit, tmp_path):
    (solver := Solver(spot("turn", "river"), limit=limit, device="cpu", **EXACT)).step(1)
    solver.save(path := str(tmp_path / "kept.cfrpack"), keep="turn")
    for command, words in [
        (["inspect", path], "value function"),
        (["inspect", path, "--json"], "depth_limited"),
        (["resolve", path, "x x 2c", "--iterations", "1", "--device", "cpu"], "limit's value"),
    ]:
        result = CliRunner().invoke(main, command)
        assert result.exit_code == 0 and (words in result.output) == bool(limit)


def test_what_a_limit_cannot_do_is_refused(tmp_path):
    pack, lock = spot("turn", "river"), '[[lock]]\nline = "x x Ad"\nstrategy = { x = 1 }\n'
    solver = Solver(pack, limit=CHECK_DOWN)
    refusals = {
        "is callable": lambda: DepthLimit(None),
        "limit is a DepthLimit": lambda: Solver(pack, limit=Leaves.check_down),
        "after the turn, not the river": lambda: Solver(pack, limit=DepthLimit(print, "river")),
        "after the turn, not 3": lambda: Solver(pack, limit=DepthLimit(print, 3)),
        "after no street": lambda: Solver(spot(board=f"{TURN} 9h"), limit=CHECK_DOWN),
        "takes a depth limit": lambda: Solver(cfrc.compile("builtin:kuhn"), limit=CHECK_DOWN),
        "a rake": lambda: Solver(spot(rest="[rake]\nrate = '5%'\n"), limit=CHECK_DOWN),
        "cannot be resumed": lambda: Solver(pack, limit=CHECK_DOWN, resume=True),
        "cannot lock the line 'x x Ad'": lambda: Solver(spot("river", rest=lock), limit=CHECK_DOWN),
        "cannot lock": lambda: solver.forbid(0, "x x *", ["x"]),
        "has no river": lambda: solver.save(tmp_path / "x.cfrpack", keep="river"),
        "leaves to value": lambda: Solver(pack).leaf_values(),
        "makes training data": lambda: Batch(cfrc.compile("builtin:kuhn"), 1).training_data(),
    }
    for words, call in refusals.items():
        with pytest.raises(ArgumentError, match=words):
            call()
