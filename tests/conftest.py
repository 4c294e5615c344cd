import pytest

from cfrc_runtime.devices.choose import has_gpu
from cfrc_runtime.devices.cpu.jit import Compiled

Compiled.patience = 0  # or a cold cache would leave the machine code untested

pytest.register_assert_rewrite("support.parity")
pytest_plugins = ["support.engines"]


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not has_gpu():
        pytest.skip("needs a CUDA device")
