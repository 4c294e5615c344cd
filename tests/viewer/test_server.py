"""Whom the server answers, and what it may touch. These need no browser."""

import json
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import pytest
from click.testing import CliRunner

from cfrc.cli import main
from viewer.serving import TURN, children_with


@pytest.fixture
def ask(address):
    parts = urlsplit(address)

    def ask(path, body=None, headers=None, token=parts.query):
        connection = HTTPConnection(parts.hostname, parts.port)
        connection.request(
            "GET" if body is None else "POST",
            f"{path}{'&' if '?' in path else '?'}{token}",
            body and json.dumps(body),
            {"content-type": "application/json"} | (headers or {}),
        )
        response = connection.getresponse()
        answer = response.status, response.read().decode()
        connection.close()
        return answer

    return ask


def test_it_listens_on_loopback_alone(address, folder):
    (server,) = children_with(psutil.Process(), str(folder))
    listening = [tuple(each.laddr) for each in server.net_connections() if each.status == "LISTEN"]
    assert listening == [("127.0.0.1", urlsplit(address).port)]


@pytest.mark.parametrize("path", ["/", "/page.js", "/api/home"])
def test_it_needs_the_token_its_host_and_its_origin(ask, path):
    assert ask(path)[0] == 200
    for token in ("", "token=", "token=wrong", "token=%C3%A9"):
        assert ask(path, token=token)[0] == 403
    for headers in (
        {"host": "other.invalid"},
        {"origin": "http://other.invalid"},
        {"origin": "null"},
    ):
        assert ask(path, headers=headers)[0] == 403
    assert ask(path, headers={"sec-fetch-site": "same-site"})[0] == (200 if path == "/" else 403)


def test_requests_are_limited_in_size(ask):
    assert ask("/api/spot/read", {}, {"content-length": str(2**20 + 1)})[0] == 413
    assert ask("/api/spot/read", {}, {"transfer-encoding": "chunked"})[0] == 411


@pytest.mark.skipif(sys.platform == "win32", reason="it makes links")
def test_nothing_outside_the_folder_is_read_or_written(ask, folder):
    outside = folder.parent
    (outside / "range.txt").write_text("AA")
    (outside / "far.cfrpack").write_bytes((folder / "turn.cfrpack").read_bytes())
    (folder / "links").mkdir()
    (folder / "links" / "near.cfrpack").symlink_to(outside / "far.cfrpack")
    (folder / "links" / "out").symlink_to(outside)
    spots = [
        TURN | {"ranges": {"oop": {"file": "../range.txt"}, "ip": "KK"}},
        TURN | {"ranges": {"libratus": str(outside / "range.txt")}},
        TURN | {"ranges": {"solved": "../far.cfrpack", "line": "x x"}},
        TURN | {"lock": [{"line": "", "strategy": "links/near.cfrpack"}]},
    ]
    for asked in (
        ["/api/game?game=../far.cfrpack"],
        [f"/api/line?game={outside / 'far.cfrpack'}"],
        ["/api/game?game=links/near.cfrpack"],
        ["/api/files?folder=.."],
        ["/api/boards?folder=links"],
        ["/api/spot/save", {"spot": TURN, "name": "links/out/new.toml"}],
        *(["/api/spot/preview", {"spot": spot}] for spot in spots),
        *(["/api/spot/written-out", spot] for spot in spots[1:3]),
        ["/api/spot/written-out", {"ranges": {"oop": {"file": "../range.txt"}}, "board": ""}],
        ["/api/solves/spot", {"spot": spots[0], "target": "1%"}],
    ):
        status, text = ask(*asked)
        assert status == 400 and "outside the folder" in text, asked
    assert not (outside / "new.toml").exists()
    assert json.loads(ask("/api/files?folder=links")[1])["result"] == []
    (folder / "links" / "own.txt").write_text("AA")
    inside = TURN | {"ranges": {"oop": {"file": "links/own.txt"}, "ip": "KK"}}
    assert ask("/api/spot/preview", {"spot": inside})[0] == 200


def test_a_script_is_never_run(ask, folder):
    (folder / "game.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    for name in ("game.py", "game.py:GAME", "game.py:x.cfrpack", "game.py:x.toml"):
        assert ask(f"/api/game?game={name}")[0] == 400
        assert ask("/api/spot/open", {"name": name})[0] == 400
    assert ask("/api/solves/pack", {"game": "game.py:GAME", "target": "1%", "edits": []})[0] == 400
    assert ask("/api/spot/save", {"spot": TURN, "name": "game.py", "overwrite": True})[0] == 400
    assert not (folder / "ran").exists()


def test_the_command_refuses_what_it_cannot_show(folder, address):
    for arguments, message in (
        ([folder / "missing.cfrpack"], "No such file"),
        ([folder / "damaged.cfrpack"], "pack"),
        ([folder.parent / "markup.efg"], "not the name of a .cfrpack"),
        ([folder, "--port", urlsplit(address).port], "cannot listen on port"),
    ):
        result = CliRunner().invoke(main, ["view", "--no-browser", *map(str, arguments)])
        assert result.exit_code == 1 and message in result.stderr
