"""Other solvers' alternating float64 CFR+, and the check that they solved the same game."""

import ctypes
import os
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Protocol

from cfrc.bench.games import Game
from cfrc.bench.study import Row
from cfrc.frontends.openspiel.load import SpielGame, import_pyspiel, load_turn_based
from cfrc.frontends.text.efg_writer import write_efg
from cfrc.frontends.text.liteefg_writer import write_liteefg
from cfrc_formats.contents import TreeContents
from cfrc_runtime import Solver

_STDOUT = 1
_ROUNDING = 1e-9  # of the largest payoff
_WRITERS = {".efg": write_efg, ".game": write_liteefg}


class Peer(Protocol):
    def step(self, iterations: int) -> None: ...

    def value(self) -> float:
        """The first player's, under the average strategies."""

    def nash_conv(self) -> float: ...


class LiteEfg:
    _AVERAGE = "linear-avg-iterate"

    def __init__(self, path: Path) -> None:
        with _muted():
            self._graph = import_module("LiteEFG.baselines.CFRplus").graph()
            liteefg = import_module("LiteEFG")
            self._environment = liteefg.FileEnv(str(path), traverse_type="Enumerate")
            self._environment.set_graph(self._graph)
        self._strategy = self._graph.current_strategy()

    def step(self, iterations: int) -> None:
        for _ in range(iterations):
            self._graph.update_graph(self._environment)
            self._environment.update_strategy(self._strategy)

    def value(self) -> float:
        return float(self._environment.utility(self._strategy, self._AVERAGE)[0])

    def nash_conv(self) -> float:
        return float(sum(self._environment.exploitability(self._strategy, self._AVERAGE)))


class OpenSpiel:
    def __init__(self, game: SpielGame) -> None:
        self._pyspiel, self._game = import_pyspiel(), game
        self._solver = self._pyspiel.CFRPlusSolver(game)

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


def installed_peers(game: Game, contents: TreeContents, scratch: Path) -> dict[str, Peer]:
    """OpenSpiel plays its own suite games, and any other through our export."""
    peers: dict[str, Peer] = {}
    if contents.situation.locks is not None:  # no export holds them
        return peers
    if has_liteefg():
        peers["liteefg"] = LiteEfg(export(contents, scratch / "export.game"))
    if find_spec("pyspiel") is not None:
        scheme, _, text = str(game.source).partition(":")
        if game.in_suite and scheme == "openspiel":
            peers["openspiel"] = OpenSpiel(load_turn_based(text))
        else:
            text = export(contents, scratch / "export.efg").read_text(encoding="utf-8")
            peers["openspiel"] = OpenSpiel(import_pyspiel().load_efg_game(text))
    return peers


def export(contents: TreeContents, path: Path) -> Path:
    with path.open("w", encoding="utf-8", newline="") as out:
        _WRITERS[path.suffix](contents.game_spec(), out)
    return path


def certificate(name: str, peer: Peer, solver: Solver, contents: TreeContents) -> Row:
    """Two solvers of one game differ in value by at most the sum of their NashConvs."""
    ours, theirs = solver.value(), peer.value()
    rounding = _ROUNDING * max(map(abs, contents.summary.payoff_range))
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
            ctypes.CDLL(None).fflush(None)
            os.dup2(stdout, _STDOUT)
            os.close(stdout)
