"""Compiled kernels are reused, but never when stale or garbled, and need no writable folder."""

import os
import subprocess
import sys
import time

import pytest

KERNEL = """
from cfrc_runtime.devices.cpu.jit import kernel
from probe.constants import STEP
from probe.helper import helper

@kernel
def compiled(x):
    return helper(x) + STEP
"""
HELPER = "import numba\n@numba.njit\ndef helper(x):\n    return x * {}\n"
RUN = """
import logging
logging.basicConfig(level="INFO", format="%(message)s")
from probe.kernel import compiled
print(compiled(1), compiled(1.0))
"""


@pytest.fixture
def package(tmp_path):
    (folder := tmp_path / "probe").mkdir()
    files = {"__init__": "", "kernel": KERNEL, "helper": HELPER.format(2), "constants": "STEP = 10"}
    for name, text in files.items():
        (folder / f"{name}.py").write_text(text)
    return folder


def run(package, cache, script=RUN):
    """The kernel's answer, and how often the wait was explained."""
    environment = os.environ | {"CFRC_CACHE_DIR": str(cache), "NUMBA_CACHE_DIR": ""}
    command = [sys.executable, "-B", "-c", script]
    done = subprocess.run(
        command, cwd=package.parent, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return int(done.stdout.split()[0]), done.stderr.count("Compiling")


def test_a_kernel_is_compiled_again_just_when_it_must_be(package, tmp_path):
    cache = tmp_path / "cache"
    assert [run(package, cache) for _ in range(2)] == [(12, 1), (12, 0)]
    (package / "helper.py").write_text(HELPER.format(3))
    assert run(package, cache) == (13, 1)
    (package / "constants.py").write_text("STEP = 20")
    assert run(package, cache) == (23, 1)
    for path in cache.iterdir():
        path.write_bytes(path.read_bytes()[:-100] + bytes(100))
    assert run(package, cache) == (23, 1)


def test_an_edit_after_the_import_leaves_no_stale_kernel(package, tmp_path):
    edit = f"time.sleep(0.05); open('probe/helper.py', 'w').write({HELPER.format(3)!r})"
    script = RUN.replace("print(", f"import time; {edit}\nprint(")
    assert run(package, tmp_path / "cache", script) == (12, 1)
    assert run(package, tmp_path / "cache") == (13, 1)


def test_a_cache_that_cannot_be_made_is_done_without(package):
    assert run(package, package / "kernel.py" / "cache") == (12, 1)


def test_cached_code_runs_without_numba(package, tmp_path):
    (package / "helper.py").write_text(
        "from cfrc_runtime.devices.cpu.jit import inlined\nhelper = inlined(lambda x: 2 * x)"
    )
    script = RUN + "import sys; logging.info('Compiling' * ('numba' in sys.modules))"
    assert [run(package, tmp_path / "cache", script) for _ in range(2)] == [(12, 2), (12, 0)]


def test_a_small_input_does_not_wait_and_a_later_run_finds_the_code(package, tmp_path):
    (package / "helper.py").write_text("helper = abs")
    (package / "kernel.py").write_text(KERNEL.replace("kernel", "jit"))
    cache = tmp_path / "cache"
    assert run(package, cache) == (11, 0)
    deadline = time.monotonic() + 600  # the process that compiles gives way to all others
    while len(list(cache.glob("*.kernel"))) < 2 and time.monotonic() < deadline:
        time.sleep(0.1)
    impatient = "from cfrc_runtime.devices.cpu.jit import Compiled; Compiled.patience = 0"
    assert run(package, cache, impatient + RUN) == (11, 0)
