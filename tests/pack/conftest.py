import pytest

from support.plain_pack import COMMITTED, PlainPack


@pytest.fixture
def path(tmp_path):
    return tmp_path / "game.cfrpack"


@pytest.fixture
def kuhn_pack():
    """Solved Kuhn poker, taken apart for a test to alter."""
    return PlainPack.read((COMMITTED / "kuhn-1.0.cfrpack").read_bytes())


@pytest.fixture
def turn_pack():
    """A solved turn with a symmetry and a lock, likewise."""
    return PlainPack.read((COMMITTED / "polar-turn-1.0.cfrpack").read_bytes())
