import json

import pytest
from click.testing import CliRunner

from cfrc.bench import timing
from cfrc.cli import main


@pytest.fixture(autouse=True)
def _quick_and_in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(timing, "REPEAT_SECONDS", 0.002)


@pytest.fixture
def run():
    def invoke(*words, status=0):
        words = ["bench", "--device", "cpu", *map(str, words)]
        result = CliRunner().invoke(main, words, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke


@pytest.fixture
def measure(run):
    """A run's rows, by kind."""

    def invoke(*words, status=0):
        kinds = {}
        for row in json.loads(run(*words, "--json", status=status).stdout)["rows"]:
            kinds.setdefault(row["kind"], []).append(row)
        return kinds

    return invoke
