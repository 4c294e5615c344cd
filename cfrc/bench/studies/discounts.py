"""Which of DCFR's discounts reach a target in the fewest iterations, on small and varied spots.

The default for spots was chosen on half of them, and confirmed on the other half. Each ratio is the
iterations that `dcfr` needs over the candidate's.
"""

import math
import tempfile
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np

import cfrc
from cfrc.bench.study import Row, Rows, Setup
from cfrc_formats import Pack
from cfrc_runtime import Solver
from cfrc_runtime.solve.options import Options

_RANGES = {  # OOP's and IP's
    "all": ("random", "random"),
    "wide": (
        "99-22,ATs-A2s,K9s-K2s,Q4s+,J6s+,T6s+,96s+,85s+,74s+,64s+,53s+,AJo-A4o,K9o+,Q9o+,J9o+,T9o",
        "22+,A2s+,K2s+,Q5s+,J7s+,T7s+,97s+,86s+,76s,65s,54s:0.5,A7o+,A6o-A4o:0.5,KTo+,QTo+,JTo",
    ),
    "medium": (
        "99+,88:0.5,ATs+,A5s-A4s,KTs+,QTs+,JTs,T9s:0.5,76s:0.25,AQo+,KQo:0.5",
        "QQ:0.5,JJ-44,AQs-A9s,A5s:0.5,KTs+,QTs+,JTs,T9s,98s,87s,76s,65s,AQo,AKo:0.25",
    ),
    "narrow": ("KK+,99:0.5,AKs,A5s,KQs,JTs:0.5,76s", "QQ:0.5,TT,66,AQs,KJs,T9s,87s:0.5"),
}
_SIZES = {  # bets and raises, on every street
    "one": (["66%"], ["allin"]),
    "raises": (["50%"], ["50%"]),
    "two": (["33%", "100%"], ["60%"]),
    "three": (["33%", "75%", "150%"], ["60%", "allin"]),
}


class SmallSpot(NamedTuple):
    board: str
    pots: float  # in each stack
    ranges: str
    sizes: str

    def compile(self) -> Pack:
        (oop, ip), (bets, raises) = _RANGES[self.ranges], _SIZES[self.sizes]
        lines = [f"board = {self.board!r}", "pot = 100", f"stack = {round(100 * self.pots)}"]
        lines += [f"ranges = {{ oop = {oop!r}, ip = {ip!r} }}", "tree = { force_allin = 0.15 }"]
        lines += [f"{s} = {{ bet = {bets}, raise = {raises} }}" for s in ("flop", "turn", "river")]
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "spot.toml")).write_text("\n".join(lines), encoding="utf-8")
            return cfrc.compile(path)


_CHOOSING = [
    SmallSpot("Ks 9h 5d 3c 2s", 10, "wide", "three"),
    SmallSpot("Jh Th 8c 7h 2d", 2, "all", "two"),
    SmallSpot("Qd Qs 6c 6h Ad", 5, "medium", "three"),
    SmallSpot("As Kd 7s 4c 9s", 20, "narrow", "three"),
    SmallSpot("Kh 8d 3c 2h", 12, "medium", "two"),
    SmallSpot("Ts 9s 6h 5h", 4, "medium", "two"),
    SmallSpot("7c 7d Jc Ad", 2, "wide", "one"),
    SmallSpot("Qh 8h 4h 2h", 8, "wide", "raises"),
    SmallSpot("Ah Jd 6c 6s", 15, "narrow", "three"),
    SmallSpot("Js 8s 5s", 4, "narrow", "raises"),
    SmallSpot("Kc Kd 7h", 3, "narrow", "one"),
    SmallSpot("Qh 9h 2h", 2, "medium", "one"),
]
_CONFIRMING = [
    SmallSpot("Ac 8d 8h 4s Tc", 15, "all", "two"),
    SmallSpot("9d 7d 6s 2c Kd", 4, "wide", "three"),
    SmallSpot("Kc Qh 4d 3s 8c", 1, "medium", "two"),
    SmallSpot("Th 6h 5c Js 3d", 8, "narrow", "two"),
    SmallSpot("Ad Qc 5h 9s", 5, "wide", "raises"),
    SmallSpot("8c 7c 5d Qd", 15, "medium", "raises"),
    SmallSpot("Td Tc 4d 4c", 8, "medium", "three"),
    SmallSpot("Ks Js 3s 7s", 1.5, "all", "one"),
    SmallSpot("Qs 6d 2c Jh", 6, "narrow", "two"),
    SmallSpot("Ad 7d 4d", 2, "narrow", "two"),
    SmallSpot("Jc 9c 6h", 8, "narrow", "one"),
    SmallSpot("5s 5h 5d", 2, "medium", "one"),
]
GAMES = {spot.board: spot for spot in _CHOOSING + _CONFIRMING}


_CANDIDATES = {
    "dcfr": Options(rule="dcfr"),
    "dcfr+": Options(rule="dcfr+"),
    "1.25, 0.5, 4": Options(rule="dcfr", alpha=1.25, beta=0.5, gamma=4),
    "dcfr-tuned": Options(rule="dcfr-tuned"),
}
_PERCENTS = 0.3, 0.1
_FIRST_CHECK, _MOST_ITERATIONS = 20, 5000


def measure(spot: SmallSpot, setup: Setup) -> Rows:
    pack, half = spot.compile(), "choosing" if spot in _CHOOSING else "confirming"
    needed = {
        name: _iterations_to(Solver(pack, **setup.options | options))
        for name, options in _CANDIDATES.items()
    }
    for name, counts in needed.items():
        for percent, count, plain in zip(_PERCENTS, counts, needed["dcfr"], strict=True):
            case = {"half": half, "candidate": name, "target": f"{percent}%"}
            yield case | {"iterations": round(count), "ratio": plain / count}


def summarise(rows: list[Row]) -> Rows:
    keys, cases = ("half", "candidate", "target"), dict[tuple[str, ...], list[float]]()
    for row in rows:
        cases.setdefault(tuple(row[key] for key in keys), []).append(row["ratio"])
    for case, ratios in cases.items():
        figures = {
            "games": len(ratios),
            "geometric_mean": geometric_mean(ratios),
            "least": min(ratios),
        }
        yield dict(zip(keys, case, strict=True)) | figures


def _iterations_to(solver: Solver) -> list[float]:
    """When the exploitability first falls to each target, read off a line between close checks."""
    results = [solver.solve(iterations=_FIRST_CHECK)]
    while (gap := results[-1].exploitability_percent) > min(
        _PERCENTS
    ) and solver.iterations < _MOST_ITERATIONS:
        growth = 1.1 if gap < 2 * max(_PERCENTS) else 1.3
        results.append(solver.solve(iterations=math.ceil(growth * solver.iterations)))
    done, gaps = np.log([(each.iterations, each.exploitability_percent) for each in results]).T
    found = []
    for goal in np.log(_PERCENTS):
        at = int(np.argmax(gaps <= goal)) if gaps.min() <= goal else len(gaps) - 1
        pair = [at, max(at - 1, 0)]
        found.append(math.exp(np.interp(goal, gaps[pair], done[pair])))
    return found
