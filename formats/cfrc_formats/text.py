"""Read the text files that people write, whichever way their editor encoded them."""

import io
import json
from pathlib import Path

from cfrc_formats.atomic import PathLike


def read_text(path: PathLike, errors: str = "strict", newline: str | None = None) -> str:
    """UTF-8, unless a byte-order mark says UTF-16. By default lines end in a bare line feed."""
    data = Path(path).read_bytes()
    return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data), errors, newline).read()
