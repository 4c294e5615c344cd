"""Other solvers, by default with alternating CFR+, and the check that they solved the same game."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Protocol

from cfrc.bench.commands import ask_cfrc
from cfrc.bench.study import Game, Row, UnsuitedError
from cfrc_runtime import Solver

_STDOUT = 1
_ROUNDING = 1e-9  # of the largest payoff


class Peer(Protocol):
    def step(self, iterations: int) -> None: ...

    def value(self) -> float:
        """The first player's, under the average strategies."""

    def nash_conv(self) -> float: ...


class LiteEfg:
    _AVERAGE = "linear-avg-iterate"

    def __init__(self, path: Path, rule: str = "CFRplus", **parameters: str) -> None:
        with _muted():
            self._graph = import_module(f"LiteEFG.baselines.{rule}").graph(**parameters)
            liteefg = import_module("LiteEFG")
            self._environment = liteefg.FileEnv(str(path), traverse_type="Enumerate")
            self._environment.set_graph(self._graph)
        self._strategy = self._graph.current_strategy()

    def step(self, iterations: int) -> None:
        for _ in range(iterations):
            self._graph.update_graph(self._environment)
            self._environment.update_strategy(self._strategy)

    def update(self, iterations: int) -> None:
        """With no average, which a rule that answers with its last iterate does without."""
        for _ in range(iterations):
            self._graph.update_graph(self._environment)

    def value(self) -> float:
        return float(self._environment.utility(self._strategy, self._AVERAGE)[0])

    def nash_conv(self) -> float:
        return float(sum(self._environment.exploitability(self._strategy, self._AVERAGE)))


class OpenSpiel:
    def __init__(self, source: str | Path, rule: str = "CFRPlus") -> None:
        """A game string, or an `.efg` file."""
        self._pyspiel = import_module("pyspiel")
        if isinstance(source, Path):
            self._game = self._pyspiel.load_efg_game(source.read_text(encoding="utf-8"))
        else:
            self._game = self._pyspiel.load_game(source)
        self._solver = getattr(self._pyspiel, f"{rule}Solver")(self._game)

    def step(self, iterations: int) -> None:
        for _ in range(iterations):
            self._solver.evaluate_and_update_policy()

    def value(self) -> float:
        root, policy = self._game.new_initial_state(), self._solver.average_policy()
        return float(self._pyspiel.expected_returns(root, policy, -1, True)[0])

    def nash_conv(self) -> float:
        return float(self._pyspiel.nash_conv(self._game, self._solver.average_policy()))


def has_liteefg() -> bool:
    return find_spec("LiteEFG") is not None


def installed_peers(game: Game) -> dict[str, Peer]:
    """OpenSpiel plays its own suite games, and any other through our export."""
    peers: dict[str, Peer] = {}
    with suppress(UnsuitedError):
        if has_liteefg():
            peers["liteefg"] = LiteEfg(export(game, ".game"))
        if find_spec("pyspiel") is not None:
            scheme, _, text = str(game.source).partition(":")
            is_own = game.in_suite and scheme == "openspiel"
            peers["openspiel"] = OpenSpiel(text if is_own else export(game, ".efg"))
    return peers


def export(game: Game, suffix: str) -> Path:
    path = game.scratch / f"export{suffix}"
    path.unlink(missing_ok=True)
    if "locks" in ask_cfrc("export", "-o", path, "--", game.path).run.notices:
        raise UnsuitedError("no export holds its locks")
    return path


def certificate(name: str, peer: Peer, solver: Solver, payoff_range: tuple[float, float]) -> Row:
    """Two solvers of one game differ in value by at most the sum of their NashConvs."""
    ours, theirs = solver.value(), peer.value()
    rounding = _ROUNDING * max(map(abs, payoff_range))
    bound = 2 * solver.exploitability() + peer.nash_conv() + rounding
    return {
        "kind": "certificate",
        "peer": name,
        "value": ours,
        "peer_value": theirs,
        "difference": abs(ours - theirs),
        "bound": bound,
        "holds": abs(ours - theirs) <= bound,
    }


@contextmanager
def _muted() -> Iterator[None]:
    """Drop what a peer prints, from Python or from C++."""
    with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere):
        stdout = os.dup(_STDOUT)
        os.dup2(nowhere.fileno(), _STDOUT)
        try:
            yield
        finally:
            ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).fflush(None)
            os.dup2(stdout, _STDOUT)
            os.close(stdout)
