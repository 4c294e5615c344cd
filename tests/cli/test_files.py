"""What every command does with the files that it is given."""

import shutil
from pathlib import Path

import pytest
from matplotlib.figure import Figure

import cfrc
from cfrc_runtime import Solver
from support.plain_pack import COMMITTED
from support.spots import spot_text

WRITERS = [
    ("compile builtin:kuhn -o", "x.cfrpack"),
    ("solve tree -o", "x.cfrpack"),
    ("solve tree --convergence", "x.csv"),
    ("solve tree --resume --convergence", "x.csv"),
    *(("solve tree --plot", f"x.{suffix}") for suffix in ("png", "svg", "pdf")),
    *(("export tree -o", f"x.{suffix}") for suffix in ("efg", "game", "json", "csv")),
    *(("export spot -o", f"x.{suffix}") for suffix in ("json", "csv")),
    ("show spot -o", "x.svg"),
    ("solve-many tree -o", "summary.csv"),
]
STRANGERS = [
    b"my notes\n",
    b"# notes\nnode one\n",
    b"a,b\n1,2\n",
    b'{"title": "mine", "infosets": [6, 6]}',
    b"\x89PNG\r\n\x1a\n",
    b'<?xml version="1.0"?><svg/>',
    b"%PDF-1.5\n",
    b'{"history": [{"hand": "AhKd", "to_call": 5}]}',
    b'{"name": "settings", "infosets": []}',
]


@pytest.fixture(autouse=True)
def _solved_packs(_in_scratch_folder):
    shutil.copy(COMMITTED / "kuhn-1.0.cfrpack", "tree")
    Path("spot.toml").write_text(spot_text())
    Solver(cfrc.compile("spot.toml"), device="cpu").save("spot")


def words_of(writer, name):
    return *writer.split(), "." if name == "summary.csv" else name


@pytest.mark.parametrize(("writer", "name"), WRITERS)
def test_an_output_replaces_only_an_empty_file_or_its_own_kind(run, refused, writer, name):
    words, path = words_of(writer, name), Path(name)
    for content in STRANGERS + [Path("tree").read_bytes()] * (path.suffix != ".cfrpack"):
        path.write_bytes(content)
        assert "will not replace it" in refused("malformed", *words)
        assert path.read_bytes() == content
    path.write_bytes(b"")
    run(*words)
    assert path.stat().st_size
    run(*words)


@pytest.mark.parametrize("name", ["x.png", "x.svg", "x.pdf"])
def test_a_users_own_matplotlib_figure_is_not_a_plot(refused, name):
    Figure().savefig(name)
    assert "will not replace it" in refused("malformed", "solve", "tree", "--plot", name)


def test_a_damaged_pack_is_still_a_pack(run):
    whole = Path("tree").read_bytes()
    for damaged in (whole[:20], bytes(96) + whole[96:], whole[:-1]):
        Path("x").write_bytes(damaged)
        run("compile", "builtin:kuhn", "-o", "x")


@pytest.mark.parametrize(("writer", "name"), WRITERS)
def test_an_output_that_is_a_loop_of_links(refused, writer, name):
    Path(name).symlink_to(name)
    assert name in refused("io", *words_of(writer, name))
    assert Path(name).is_symlink()


@pytest.mark.parametrize(
    "line",
    [
        *(f"compile loop.{source} -o x" for source in ("efg", "game", "toml", "py:game")),
        *(f"{command} loop.cfrpack" for command in ("inspect", "verify", "solve", "show")),
        "solve loop.cfrpack -o x",
        "solve tree -o loop.efg/x",
        "export loop.cfrpack -o x.efg",
        "evaluate loop.cfrpack tree",
        "evaluate tree loop.json",
        "solve-many tree -o loop.efg",
        "solve-many spot.toml --boards loop.efg -o out",
    ],
)
def test_any_other_path_that_is_a_loop_of_links(refused, line):
    for suffix in ("efg", "game", "toml", "py", "cfrpack", "json"):
        Path(f"loop.{suffix}").symlink_to(f"loop.{suffix}")
    assert "loop" in refused("io", *line.split())
