"""Turn results, warnings and refusals into what the page reads."""

import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import ParamSpec

from fastapi import Response
from pydantic_core import to_json

from cfrc.viewer.failures import reason_for

Arguments = ParamSpec("Arguments")
_WARNINGS: ContextVar[list[str]] = ContextVar("warnings")


def answering(function: Callable[Arguments, object]) -> Callable[Arguments, Response]:
    """Answer with `result` or `error`, and with `warnings`."""

    @wraps(function)
    def answer(*arguments: Arguments.args, **named: Arguments.kwargs) -> Response:
        _WARNINGS.set(noted := list[str]())
        try:
            status, body = 200, {"result": function(*arguments, **named)}
        except Exception as error:
            status, body = 400, {"error": (reason := reason_for(error))}
            if reason["kind"] == "bug":
                status = 500
                traceback.print_exception(error)
        text = to_json(body | {"warnings": list(dict.fromkeys(noted))}, inf_nan_mode="null")
        return Response(text, status, media_type="application/json")

    return answer


@contextmanager
def routing_warnings() -> Iterator[None]:
    """Each goes to the request that drew it. Catching them one request at a time is not safe."""
    with warnings.catch_warnings():
        warnings.simplefilter("always", UserWarning)
        warnings.showwarning = lambda message, *_, **__: _WARNINGS.get([]).append(str(message))
        yield
