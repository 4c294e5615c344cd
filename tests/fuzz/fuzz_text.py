"""Feed mutated games to a text reader, and save each input that it mishandles.

A reader, with validation, must agree with the plain one beside this file. Whatever
compiles must also survive both writers. To catch stray indices in the compiled loops, run:

    NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$(mktemp -d) python tests/fuzz/fuzz_text.py efg
"""

import argparse
import random
import re
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
from plain_readers import REFUSALS, plain_efg, plain_liteefg

import cfrc
from cfrc.frontends.text import tokens
from cfrc.frontends.text.efg_reader import read_efg
from cfrc.frontends.text.efg_writer import write_efg
from cfrc.frontends.text.escapes import NOTICE
from cfrc.frontends.text.liteefg_reader import read_liteefg
from cfrc.frontends.text.liteefg_writer import write_liteefg
from cfrc_formats.base.errors import GameError
from cfrc_formats.base.game import CHANCE, LEAF

FORMATS = {
    "efg": (read_efg, write_efg, plain_efg),
    "game": (read_liteefg, write_liteefg, plain_liteefg),
}
SAMPLES = {
    "efg": [
        b'EFG 2 D "" {"a" "b"} t "" 0',
        b'EFG 2 R "t\\"" { "a" "b" } ""\nc "" 1 "" { "x" 1/3 "y" 2/3 } 4 "ante" { 1, -1 }\n'
        b'p "" 1 1 "i" { "l" "r" } 0\nt "" 1 "" { 2 -2 }\nc "" 1 0\nt "" 1\nt "" 0\n'
        b'p "" 2 5 { "l" "r" } 4\np "" 1 1 0\nt "" 2 { .5, -5e-1 }\nt "" 4\nt "" 2\n',
    ],
    "game": [
        b"node / leaf payoffs 1=1 2=-1",
        b"# Opt {\n# num_players: 2,\n# }\nnode / chance actions a=1 b=1/2\n"
        b"node /C:a player 2 actions l\nnode /C:b player 2 actions l\n"
        b"node /C:a/P2:l leaf payoffs 1=1 2=-1\nnode /C:b/P2:l leaf payoffs\n"
        b"infoset i nodes /C:a /C:b\n",
        b"# openspiel,\n# players: 2,\nnode / chance actions a=1 b=3\n"
        b"node a player 1 actions a/0/ a/1/\nnode b player 1 actions b/0/ x\n"
        b"node a/0/ leaf payoffs 1=1 2=-1\nnode a/1/ leaf payoffs\nnode b/0/ leaf payoffs\n"
        b"node x player 2 actions y\nnode y leaf payoffs\ninfoset i nodes a b\n",
    ],
}
NUMBERS = b"0 1 2 3 007 -1 -0 .5 1/3 1/0 1e308 -1e308 1e999 5e-324 nan 32768 4294967297".split()
NUMBERS += [b"9" * 18, b"9" * 19, b"7" * 5000, b"1/" + b"3" * 5000]
PIECES = b'" \\ \\" "" { } , = / # % : c p t node infoset leaf player actions nodes P1: C:'.split()
PIECES += [*NUMBERS, b" ", b"\t", b"\n", b"\r", b"\0", b"\xff", b"\xef\xbb\xbf", b"\xe2\x80\xa8"]
UNITS = [rb"(?s).", rb"\S+\s*", rb"[^\n]*\n"]


def mutate(data, rng):
    words = re.findall(rb"\w+", data) or [b"x"]
    numbers = list(re.finditer(rb"-?[\d.]+", data))
    choice = rng.random()
    if choice < 0.15:  # a consistent renaming keeps most games valid
        word = rng.choice(words)
        return re.sub(rb"\b%s\b" % word, (word + rng.choice(PIECES)).replace(b"\\", b"\\\\"), data)
    if choice < 0.35 and numbers:
        number = rng.choice(numbers)
        return data[: number.start()] + rng.choice(NUMBERS) + data[number.end() :]
    units = list(re.finditer(rng.choice(UNITS), data))
    if not units:
        return data + rng.choice(PIECES)
    (first, end), other = rng.choice(units).span(), rng.choice(units)[0]
    piece = rng.choice(PIECES) + rng.choice([b"", b" "])
    old = data[first:end]
    new = rng.choice([b"", other, piece, old + other, old + piece])
    return data[:first] + new + (data[end:] if rng.random() < 0.97 else b"")


def compare(game, rows, check_labels):
    assert game.actor.tolist() == [actor for actor, *_ in rows]
    assert game.payoffs.tolist() == [numbers for actor, *_, numbers in rows if actor == LEAF]
    pairs = {(game.infoset[node], row[1]) for node, row in enumerate(rows) if row[0] >= 0}
    assert len(pairs) == len({key for _, key in pairs}) == len(game.infoset_labels)
    for node, (actor, _, labels, numbers) in enumerate(rows):
        children = np.flatnonzero(game.parent == node)
        if labels is not None and check_labels:
            assert [game.action_labels[action] for action in game.action[children]] == labels
        expected = numbers if actor == CHANCE else 1
        assert np.allclose(game.probability[children], expected, rtol=1e-14, atol=1e-300)


def check_exports(game, folder):
    for suffix, (read, write, _) in FORMATS.items():
        path = folder / f"export.{suffix}"
        with path.open("w", encoding="utf-8") as out:
            write(game, out)
        copy = read(path)
        assert np.array_equal(copy.parent, game.parent)
        assert np.array_equal(copy.actor, game.actor)
        assert np.allclose(copy.payoffs, game.payoffs, rtol=0, atol=1e-300)
        assert np.allclose(copy.probability, game.probability, rtol=2e-4, atol=1e-300)
        assert len(set(zip(copy.infoset, game.infoset, strict=True))) == len(set(copy.infoset))


def check(path):
    """The verdict on a file; any exception is a finding."""
    read, _, plain = FORMATS[path.suffix[1:]]
    text = path.read_text("utf-8-sig", "backslashreplace")
    try:
        rows = None if "\0" in text else plain(text)
    except REFUSALS:
        rows = None
    try:
        game = read(path)
    except GameError as error:
        assert error.kind == "players" or (rows is None and re.match(r"line \d+: ", str(error)))
        return error.kind
    if rows is not None:
        compare(game, rows, check_labels=NOTICE not in text)
    try:
        cfrc.compile(game)
    except GameError as error:
        assert rows is not None or (error.kind == "malformed" and "on line" in str(error))
        return f"{error.kind} (in validation)"
    assert rows is not None
    check_exports(game, path.parent)
    return "ok"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("format", choices=FORMATS)
    parser.add_argument("samples", nargs="*", type=Path, help="more small files to mutate")
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_intermixed_args()
    warnings.simplefilter("error", RuntimeWarning)
    sys.set_int_max_str_digits(0)  # for the plain readers

    rng = random.Random(options.seed)
    groups = [SAMPLES[options.format], [path.read_bytes() for path in options.samples]]
    folder = Path(tempfile.mkdtemp(prefix="cfrc-fuzz-"))
    path = folder / f"input.{options.format}"
    verdicts, findings, survivors = Counter(), set(), []
    deadline = time.monotonic() + options.seconds
    while time.monotonic() < deadline:
        data = rng.choice(rng.choice([group for group in (*groups, survivors[-50:]) if group]))
        for _ in range(rng.choice([1, 1, 1, 2, 4])):
            data = mutate(data, rng)
        path.write_bytes(data)
        tokens.BLOCK = rng.choice([37, 2**20, 2**20])
        try:
            verdict = check(path)
        except Exception as error:
            verdict, place = "finding", traceback.extract_tb(error.__traceback__)[-1][:2]
            if place not in findings:
                findings.add(place)
                print(path.rename(path.with_stem(f"finding-{len(findings)}")), flush=True)
                traceback.print_exc()
        verdicts[verdict] += 1
        if verdict == "ok" and len(data) < 5000:
            survivors.append(data)
    print(f"{verdicts.total():,} inputs: {dict(verdicts.most_common())}")
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main())
