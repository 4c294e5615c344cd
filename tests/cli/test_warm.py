"""`cfrc warm` leaves nothing for the usual commands to compile."""

import json
import os
import subprocess
import sys
from pathlib import Path

from support.paths import EXAMPLES

# With no patience, even a small game asks for every function's machine code.
COMMANDS = """
import json, sys
from cfrc.cli import main
from cfrc_runtime.devices.cpu.jit import Compiled
Compiled.patience = 0
for words in json.loads(sys.argv[1]):
    main(words, standalone_mode=False)
assert "numba" not in sys.modules
"""


def test_a_warmed_cache_serves_the_usual_commands():
    def python(*words):
        environment = os.environ | {"CFRC_CACHE_DIR": "cache", "NUMBA_CACHE_DIR": ""}
        done = subprocess.run([sys.executable, *words], env=environment, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    record = json.loads(python("-m", "cfrc", "warm", "--json"))
    assert record["kernels"] == len(list(Path("cache").glob("*.kernel"))) > 0
    solve = "solve", "--device", "cpu", "--iterations", "2"
    commands = [
        ("compile", str(EXAMPLES / "leduc.efg"), "-o", "leduc.cfrpack"),
        (*solve, "leduc.cfrpack", "--rule", "dcfr", "--dtype", "float32"),
        (*solve, str(EXAMPLES / "turn.toml"), "--keep", "turn", "-o", "turn.cfrpack"),
        (*solve, str(EXAMPLES / "river.toml"), "--storage", "16"),
        ("show", "turn.cfrpack", "x"),
    ]
    python("-c", COMMANDS, json.dumps(commands))


def test_a_cache_that_cannot_be_written_is_an_error(refused, monkeypatch):
    Path("file").touch()
    monkeypatch.setenv("NUMBA_CACHE_DIR", "file/cache")
    assert "file" in refused("io", "warm")
