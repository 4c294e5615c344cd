"""Loads and stores of 16 bits, against NumPy's float16."""

import os
import subprocess
import sys

import numpy as np

from cfrc_runtime.devices.cpu.halves import load_state, store_state
from cfrc_runtime.devices.cpu.jit import kernel
from cfrc_runtime.devices.cpu.vectors import load, store, zeros

EVERY = np.arange(2**16, dtype=np.uint16).view(np.float16)
FINITE = EVERY[np.isfinite(EVERY)]


@kernel
def round_trip(numbers, bits, dither):
    zero = zeros(numbers, 16)
    for at in range(0, len(numbers), 16):
        store_state(bits, at, load(numbers, at, zero), dither)
        store(numbers, at, load_state(bits, at, zero))


def stored(numbers, dither):
    numbers = np.array(numbers, np.float32)
    halves = np.zeros(len(numbers), np.float16)
    round_trip(numbers, halves.view(np.uint16), dither)
    assert np.array_equal(numbers, halves)
    return numbers


def test_every_float16_is_kept():
    for dither in (0, 2**13 - 1):
        assert np.array_equal(stored(FINITE, dither), FINITE)


def test_stores_saturate():
    numbers = np.outer([1, -1], np.geomspace(65504, 1e38, 8)).ravel()
    assert np.array_equal(stored(numbers, 2**13 - 1), np.sign(numbers) * 65504)


def test_all_dithers_together_round_without_bias():
    numbers = (np.geomspace(1e-4, 6e4, 16) * np.tile([1, -1], 8)).astype(np.float32)
    rounded = [stored(numbers, dither) for dither in range(2**13)]
    assert np.array_equal(np.mean(rounded, axis=0, dtype=np.float64), numbers)


def test_a_processor_without_conversions():
    plain = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "not processor"]
    assert subprocess.run(command, env=plain, check=False).returncode == 0
