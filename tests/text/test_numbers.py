import math
import random
from fractions import Fraction

import pytest

from cfrc.frontends.text.efg_writer import spell_exactly
from cfrc.frontends.text.numbers import parse_real


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("+4", 4),
        ("-4.", -4),
        (".5", 0.5),
        ("1e+3", 1000),
        ("25E-2", 0.25),
        ("-1/8", -0.125),
        ("0/7", 0),
        ("3/010", 0.3),
        ("1e-" + "9" * 5000, 0),
        ("1e" + "9" * 5000, math.inf),
        ("0." + "3" * 5000, 1 / 3),
        ("1" * 50_000 + "/" + "3" * 50_000, 1 / 3),
        ("9" * 5000 + "/7", math.inf),
        ("7/" + "9" * 5000, 0),
    ],
    ids=lambda value: str(value)[:12],
)
def test_numbers(text, value):
    assert parse_real(text) == value


@pytest.mark.parametrize(
    "text",
    [
        "",
        ".",
        "-",
        "e3",
        "1e",
        "1/0",
        "0/00",
        "1/-2",
        "1.5/2",
        "1/2/3",
        "1_0",
        "0x1",
        "inf",
        "\u0661",
    ],
)
def test_not_numbers(text):
    assert math.isnan(parse_real(text))


def test_fractions_round_correctly_at_and_beside_ties():
    rng = random.Random(0)
    for _ in range(200):
        low = math.ldexp(rng.random(), rng.randrange(-1074, 1000))
        tie = (Fraction(low) + Fraction(math.nextafter(low, math.inf))) / 2
        for exact in (tie, tie * (1 + Fraction(1, 3**2000)), tie * (1 - Fraction(1, 3**2000))):
            assert parse_real(f"{exact.numerator}/{exact.denominator}") == float(exact)


def test_familiar_probabilities_keep_their_spelling():
    assert spell_exactly((0.1, 0.9)) == ["0.1", "0.9"]
    assert spell_exactly((1 / 3, 0.0, 2 / 3)) == ["1/3", "0", "2/3"]


def test_any_probabilities_sum_to_exactly_one():
    rng = random.Random(0)
    for _ in range(100):
        weights = [rng.random() ** rng.choice([1, 50, 500]) for _ in range(rng.randrange(20))]
        probabilities = tuple(weight / (1 + sum(weights)) for weight in [1, *weights])
        exact = list(map(Fraction, spell_exactly(probabilities)))
        assert sum(exact) == 1
        assert list(map(float, exact)) == pytest.approx(probabilities, rel=1e-14, abs=0)
