"""Answer only the person at this machine who was given the address."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HOST = "127.0.0.1"
MOST_BYTES = 2**20  # of a request
_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}


class Guard:
    """The token in the address becomes a cookie, so that bookmarks outlive a restart."""

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._token, self._cookie = app, token, f"cfrc-view-{port}"
        suffix = "" if port == 80 else f":{port}"
        self._hosts = [f"{name}{suffix}" for name in (HOST, "localhost")]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = HTTPConnection(scope)
        if refused := self._refusal(request):
            return await PlainTextResponse(*refused, _HEADERS)(scope, receive, send)

        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                (headers := MutableHeaders(scope=message)).update(_HEADERS)
                if "token" in request.query_params:
                    cookie = f"{self._cookie}={self._token}; HttpOnly; Path=/; SameSite=Strict"
                    headers.append("set-cookie", cookie)
            await send(message)

        return await self._app(scope, receive, send_marked)

    def _refusal(self, request: HTTPConnection) -> tuple[str, int] | None:
        headers, host = request.headers, request.headers.get("host")
        if host not in self._hosts:
            return f"cfrc view answers only at {self._hosts[0]}.", 403
        is_foreign = headers.get("sec-fetch-site") in ("same-site", "cross-site")
        is_foreign &= request.scope["path"] != "/"  # a link to the page is harmless
        if is_foreign or headers.get("origin") not in (None, f"http://{host}"):
            return "cfrc view answers only its own page.", 403
        given = request.query_params.get("token", ""), request.cookies.get(self._cookie, "")
        if not any(secrets.compare_digest(each.encode(), self._token.encode()) for each in given):
            return "Open the whole address that cfrc view printed, with its token.", 403
        if "transfer-encoding" in headers:
            return "A request must state its length.", 411
        if int(headers.get("content-length", 0)) > MOST_BYTES:
            return f"A request may have at most {MOST_BYTES:,} bytes.", 413
        return None
