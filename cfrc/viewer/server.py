"""Put the page and its answers on a port of this machine."""

import secrets
import socket
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from cfrc.viewer.answers import routing_warnings
from cfrc.viewer.api import files, holdem, infosets, solves, spots
from cfrc.viewer.desk import Desk
from cfrc.viewer.guard import HOST, Guard

USUAL_PORT = 8237
_SECONDS_TO_FINISH = 1  # for requests under way, once the server is told to stop


class Server:
    """It listens from when it is made, so its address may be opened before `run`."""

    def __init__(self, desk: Desk, port: int | None) -> None:
        self._socket, token = _listen(port), secrets.token_urlsafe(24)
        port = self._socket.getsockname()[1]
        self.address = f"http://{HOST}:{port}/?token={token}"
        app = FastAPI(openapi_url=None)
        app.state.desk = desk
        for part in (files, holdem, infosets, solves, spots):
            app.include_router(part.router, prefix="/api")
        app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
        self._config = uvicorn.Config(
            Guard(app, token, port),
            log_level="error",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        )

    def run(self) -> None:
        """Until Ctrl-C."""
        with self._socket, routing_warnings():
            uvicorn.Server(self._config).run([self._socket])


def _listen(port: int | None) -> socket.socket:
    try:
        listener = socket.create_server((HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        raise OSError(f"cannot listen on port {port}: {error.strerror}") from None
    # Connections inherit this. Without it, a short answer's body waits 40 ms behind its head.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
