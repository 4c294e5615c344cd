import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"
# Third-party games and recorded results, which the project may not carry itself.
SHARED = Path(os.environ.get("CFRC_REFERENCE_DATA", ROOT.parent / "shared"))

needs_shared = pytest.mark.skipif(
    not SHARED.is_dir(), reason="the reference data is absent (set CFRC_REFERENCE_DATA)"
)
