import pytest

import cfrc
from cfrc.frontends.text.efg_reader import read_efg
from cfrc.frontends.text.liteefg_reader import read_liteefg
from cfrc_formats.base.errors import GameError


class Files:
    """Saves text under one suffix, and reads it back."""

    def __init__(self, path, reader):
        self.path, self.reader = path, reader

    def save(self, text):
        self.path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return self.path

    def read(self, text, **options):
        return self.reader(self.save(text), **options)

    def compile(self, text, **options):
        return cfrc.compile(self.save(text), **options)

    def refusal(self, text, kind="malformed", **options):
        with pytest.raises(GameError) as caught:
            self.compile(text, **options)
        assert caught.value.kind == kind
        return str(caught.value)


@pytest.fixture
def efg(tmp_path):
    return Files(tmp_path / "game.efg", read_efg)


@pytest.fixture
def lite(tmp_path):
    return Files(tmp_path / "game.game", read_liteefg)


@pytest.fixture(scope="session")
def chain_efg():
    """5,000 moves deep. Whoever stops loses 1, so both go on and the value is 1/2."""
    lines = ['EFG 2 R "chain" { "A" "B" }']
    for k in range(1, 5001):
        mover, payoff = (1, -1) if k % 2 else (2, 1)
        lines.append(f'p "" {mover} {(k + 1) // 2} "" {{ "stop" "go" }} 0')
        lines.append(f't "" {k} "" {{ {payoff}, {-payoff} }}')
    return "\n".join([*lines, 't "" 5001 "" { 1/2, -1/2 }\n'])
