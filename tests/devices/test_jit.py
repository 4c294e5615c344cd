"""Machine code takes and returns what Python does, and Python runs a loop to the same bits."""

import gc
import sys
import threading
import weakref
from typing import NamedTuple

import numpy as np
import pytest

import cfrc
from cfrc.cli.packs import fingerprint
from cfrc.frontends.text.liteefg_writer import write_liteefg
from cfrc_runtime import Solver
from cfrc_runtime.devices.cpu import jit as module
from cfrc_runtime.devices.cpu.jit import Compiled, jit, kernel
from cfrc_runtime.devices.cpu.threads import meet
from support.paths import EXAMPLES
from support.random_games import random_game


class Scaled(NamedTuple):
    numbers: np.ndarray
    factors: tuple


class Swapped(NamedTuple):
    factors: tuple
    numbers: np.ndarray


@kernel
def total(scaled):
    result = 0.0
    for number in scaled.numbers.flat:
        for factor in scaled.factors:
            result += number * factor
    return result


@kernel
def echo(value):
    return value


@jit
def grid(rows):
    if rows == 13:
        raise ValueError("unlucky")
    cells = np.zeros((rows, 3), np.int16)
    cells[0, 2] = 7
    return cells[:, 1:], cells, rows > 1


@kernel
def wait_for_another(arrivals):
    meet(arrivals, 2)


def test_each_kind_of_argument_gets_code_of_its_own():
    numbers = np.arange(1.0, 13.0)
    fixed = np.frombuffer(numbers.tobytes())
    arrays = numbers, numbers.astype(np.int64), numbers[::-3], numbers.reshape(3, 4).T[1:], fixed
    cases = [Scaled(array, (2.0,)) for array in arrays]
    cases += [Scaled(numbers, (2.0, 3.0)), Scaled(numbers, (2,)), Swapped((2.0,), numbers)]
    for case in 2 * cases:
        assert total(case) == case.numbers.sum() * sum(case.factors)


def test_numbers_come_back_as_they_went():
    for value in (True, -(2**63), 0.1, np.float32(0.1), np.uint64(2**64 - 1), np.int16(-5), None):
        plain = value.item() if isinstance(value, np.generic) else value
        assert echo(value) == plain and type(echo(value)) is type(plain)
    with pytest.raises(OverflowError):
        echo(2**63)


@pytest.mark.parametrize("value", ["text", [1], np.zeros(2, np.dtype(float).newbyteorder())])
def test_what_machine_code_would_misread_is_refused(value):
    assert total(Scaled(np.ones(2), (1.0,))) == 2
    with pytest.raises(TypeError, match="cannot take"):
        total(Scaled(value, (1.0,)))


def test_returned_arrays_own_their_memory_and_give_it_back():
    part, whole, several = grid(2)
    assert (part.tolist(), whole.dtype, several) == ([[0, 7], [0, 0]], np.int16, True)
    assert np.shares_memory(part, whole)
    memory = weakref.ref(whole.base)
    del whole
    gc.collect()
    assert memory() is not None
    del part
    assert memory() is None


def test_a_call_keeps_no_reference_to_its_arguments():
    numbers = np.ones(3)
    before = sys.getrefcount(numbers)
    assert [total(Scaled(numbers, (1.0,))) for _ in range(5)] == [3] * 5
    assert sys.getrefcount(numbers) == before


def test_exceptions_reach_python():
    with pytest.raises(ValueError, match="unlucky"):
        grid(13)
    with pytest.raises(MemoryError):
        grid(2**58)


def test_a_call_lets_go_of_the_interpreter():
    arrivals = np.zeros(1, np.int64)
    other = threading.Thread(target=wait_for_another, args=[arrivals])
    other.start()
    wait_for_another(arrivals)
    other.join()
    assert arrivals[0] == 2


@pytest.mark.parametrize("name", ["leduc.efg", "random.game", "random"])
def test_python_runs_the_loops_to_the_same_bits(name, tmp_path):
    source = {"leduc.efg": EXAMPLES / name, "random": random_game(1)}.get(name, tmp_path / name)
    with (tmp_path / "random.game").open("w") as out:
        write_liteefg(random_game(2), out)

    def answers():
        solver = Solver(pack := cfrc.compile(source), device="cpu")
        solver.step(20)
        return fingerprint(pack, pack.sections), solver.exploitability(), solver.value()

    compiled, interpreted = answers(), []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Compiled, "patience", 1e3)
        patch.setattr(module.Job, "is_done", lambda job: False)
        patch.setattr(module, "start_at_exit", interpreted.append)
        for function in gc.get_objects():
            if type(function) is Compiled:
                patch.setattr(function, "_entries", [])
        assert answers() == compiled
    assert {"_last_moves", "_pack_rows"} < {job.function.__name__ for job in interpreted}
