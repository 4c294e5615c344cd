import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest
from click.testing import CliRunner

from cfrc.cli import main

PATIENCE = 240  # seconds; only a hang takes this long


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run():
    """Run a command in this process, and check its exit status."""

    def invoke(*words, status=0):
        result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke


@pytest.fixture
def ask(run):
    """The one object that a command prints with --json."""

    def invoke(*words, status=0):
        return json.loads(run(*words, "--json", status=status).stdout, parse_constant=pytest.fail)

    return invoke


@pytest.fixture
def refused(ask):
    """The message of a refusal of the given kind."""

    def invoke(kind, *words):
        error = ask(*words, status=1)["error"]
        assert error["kind"] == kind, error
        return error["message"]

    return invoke


class Process(subprocess.Popen):
    def finish(self, status=0):
        stdout, stderr = self.communicate(timeout=PATIENCE)
        assert self.returncode == status, stderr
        return stdout, stderr

    def run_until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert self.poll() is None, self.stderr.read()
            assert time.monotonic() < deadline
            time.sleep(0.02)


@pytest.fixture
def start():
    """Start Python on the words. None of these processes outlives the test."""
    started = []

    def invoke(*words, **environment):
        started.append(
            Process(
                [sys.executable, *map(str, words)],
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
                env=os.environ | {name: str(value) for name, value in environment.items()},
            )
        )
        return started[-1]

    yield invoke
    for process in started:
        process.send_signal(signal.SIGTERM)  # first, so that torchrun ends its ranks
        with suppress(subprocess.TimeoutExpired):
            process.wait(40)
        process.kill()
