"""Say why some work failed, in the server or in a process beside it."""

from cfrc.cli.common import refusal


def reason_for(error: Exception) -> dict[str, str]:
    """Its `kind` and `message`."""
    if isinstance(error, FileExistsError):
        return {"kind": "exists", "message": str(error)}
    return refusal(error) or {"kind": "bug", "message": f"{type(error).__name__}: {error}"}
