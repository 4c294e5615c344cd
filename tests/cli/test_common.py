import json
import logging
import math
import shutil
import tomllib
import warnings

import click
import numpy as np
import pytest
from click.testing import CliRunner

import cfrc
from cfrc.cli import main
from cfrc.cli.common import command, facts
from cfrc_formats import GameError
from support.paths import ROOT


def outcome_of(body, *words, **environment):
    return CliRunner().invoke(command(body), words, env=environment)


@pytest.mark.parametrize("project", ["pyproject.toml", "runtime/pyproject.toml"])
def test_the_version_is_that_of_the_packages(run, project):
    source = tomllib.loads((ROOT / project).read_text())["tool"]["hatch"]["version"]["path"]
    assert f'__version__ = "{cfrc.__version__}"' in ((ROOT / project).parent / source).read_text()
    assert run("--version").stdout == f"cfrc, version {cfrc.__version__}\n"


def test_json_is_valid_for_any_number():
    def body(output):
        print("noise from a user's game")
        output.result({"x": (math.inf, -math.inf, math.nan, np.float32(0.5), np.arange(2))})

    result = outcome_of(body, "--json")
    assert json.loads(result.stdout) == {"x": ["inf", "-inf", None, 0.5, [0, 1]]}
    assert "noise" in result.stderr


@pytest.mark.parametrize(
    ("error", "kind"),
    [
        (GameError("three of them", "players"), "players"),
        (PermissionError(13, "Permission denied", "x.efg"), "io"),
        (MemoryError(), "too-large"),
    ],
)
def test_refusals_exit_1_with_their_kind(error, kind):
    def body(output):
        raise error

    as_json, as_text = outcome_of(body, "--json"), outcome_of(body)
    assert as_json.exit_code == as_text.exit_code == 1
    refusal = json.loads(as_json.stdout)["error"]
    assert refusal["kind"] == kind
    assert (as_text.stdout, as_text.stderr) == ("", f"error: {refusal['message']}\n")


def test_torch_running_out_of_memory_is_too_large():
    torch = pytest.importorskip("torch")

    def on_gpu(output):
        raise torch.OutOfMemoryError("CUDA out of memory")

    def on_host(output):
        torch.empty(2**60, dtype=torch.uint8)

    for body in (on_gpu, on_host):
        assert json.loads(outcome_of(body, "--json").stdout)["error"]["kind"] == "too-large"


def test_a_bug_is_not_passed_off_as_bad_input():
    def body(output):
        raise ZeroDivisionError

    assert isinstance(outcome_of(body).exception, ZeroDivisionError)


def test_warnings_and_notices_take_a_line_each_on_stderr():
    def body(output):
        warnings.warn("T9s+ is\n just T9s", stacklevel=1)
        logging.getLogger("cfrc").info("Compiling kernels.")

    result = outcome_of(body)
    assert (result.stdout, result.stderr) == ("", "warning: T9s+ is just T9s\nCompiling kernels.\n")


def test_users_text_stays_text():
    def body(output):
        output.result({}, facts({"Game": "[/bold] :smile: \x1b[2J é"}))

    assert "[/bold] :smile: \\x1b[2J é" in outcome_of(body).stdout


def test_progress_is_drawn_on_a_terminal_only():
    def body(output):
        output.progress("Reading [/x]", 5, 10)
        output.result({"done": True})

    on_terminal = outcome_of(body, "--json", FORCE_COLOR="1", TERM="xterm")
    assert "Reading [/x]" in on_terminal.stderr
    assert "5 of 10" in on_terminal.stderr
    assert json.loads(on_terminal.stdout) == {"done": True}
    assert outcome_of(body, FORCE_COLOR=None).stderr == ""


def test_every_command_takes_json():
    for each in main.commands.values():
        assert any("--json" in p.opts for p in each.params if isinstance(p, click.Option))


def test_help_and_inspect_import_no_heavy_package(run, start):
    run("compile", "builtin:kuhn", "-o", "kuhn.cfrpack")
    for words in (["--help"], ["inspect", "kuhn.cfrpack"]):
        _, imports = start("-X", "importtime", "-m", "cfrc", *words).finish()
        packages = {line.split("|")[-1].strip() for line in imports.splitlines()}
        assert "click" in packages
        assert not packages & {"torch", "numba", "matplotlib"}


@pytest.mark.parametrize(
    ("words", "unused"),
    [
        (["compile", "kuhn.efg", "-o", "again.cfrpack"], {"phevaluator", "cfrc.cli.solving"}),
        (["solve", "kuhn.cfrpack"], {"cfrc.frontends.sources", "filelock"}),
    ],
)
def test_a_warm_run_imports_only_what_it_uses(run, start, words, unused):
    shutil.copy(ROOT / "examples" / "kuhn.efg", ".")
    run("compile", "kuhn.efg", "-o", "kuhn.cfrpack")
    run(*words)
    _, imports = start("-X", "importtime", "-m", "cfrc", *words).finish()
    modules = {line.split("|")[-1].strip() for line in imports.splitlines()}
    assert "llvmlite.binding.ffi" in modules
    assert not modules & {"numba.core", "torch", *unused}


def test_the_manual_lists_every_flag():
    manual = (ROOT / "docs" / "command-line.md").read_text()
    for name in ("compile", "inspect", "verify", "solve", "solve-many"):
        for option in main.commands[name].params:
            assert isinstance(option, click.Argument) or option.opts[-1] in manual
