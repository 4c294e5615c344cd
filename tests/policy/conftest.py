import json

import pytest
from click.testing import CliRunner

import cfrc
from cfrc.cli import main
from cfrc_runtime import Solver


@pytest.fixture(scope="session")
def solve(tmp_path_factory):
    """The path of a solved pack. `change` gets the solver before it iterates."""

    def solve(source, iterations=20, change=lambda solver: None, dtype="float64", **compiling):
        solver = Solver(cfrc.compile(source, **compiling), rule="cfr", device="cpu", dtype=dtype)
        change(solver)
        solver.step(iterations)
        path = tmp_path_factory.mktemp("solved") / "solved.cfrpack"
        solver.save(path, state=False)
        return path

    return solve


@pytest.fixture(scope="session")
def kuhn(solve):
    return solve("builtin:kuhn", 500)


@pytest.fixture
def run():
    """What a command prints on stdout; with --json, its object."""

    def run(*arguments, status=0, env=None):
        result = CliRunner().invoke(main, map(str, arguments), env=env, catch_exceptions=False)
        assert result.exit_code == status, result.output
        if "--json" in arguments:
            return json.loads(result.stdout, parse_constant=pytest.fail)
        return result.stdout

    return run
