"""The CPU's own exp and log, against the C library's."""

import numpy as np
import pytest

from cfrc_runtime.devices.cpu.elementary import exp, log
from cfrc_runtime.devices.cpu.jit import kernel
from cfrc_runtime.devices.cpu.vectors import load, store, zeros


@kernel
def both(given, out):
    for at in range(0, len(given), 8):
        store(out[0], at, exp(load(given, at, zeros(given, 8))))
        store(out[1], at, log(load(given, at, zeros(given, 8))))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_they_are_within_a_few_ulps(dtype):
    limits, draw = np.finfo(dtype), np.random.default_rng(0)
    powers = draw.uniform(-0.98, 0.98, 4000) * np.log(limits.max)
    special = [0, -0.0, 1, -1, np.inf, -np.inf, np.nan, -1e30]
    near_one = 1 + draw.normal(size=4000) * 10 ** draw.uniform(-9, 0, 4000)
    given = np.concatenate([special, powers, np.exp(powers), near_one]).astype(dtype)
    both(given, out := np.empty((2, len(given)), dtype))
    with np.errstate(all="ignore"):
        expected = np.array([np.exp(given.astype(float)), np.log(given.astype(float))]).astype(
            dtype
        )
    expected[0, given > (limits.maxexp - 1) * np.log(2)] = np.inf
    np.testing.assert_allclose(out, expected, rtol=3 * limits.eps, atol=2 * limits.tiny)
