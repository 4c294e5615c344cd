import json
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"
DATA = ROOT / "tests" / "data"
# Other people's files, which the project may not carry itself.
THIRD_PARTY = Path(os.environ.get("CFRC_REFERENCE_DATA", ROOT.parent / "shared"))
CORPUS = THIRD_PARTY / "corpus"
LIBRATUS = THIRD_PARTY / "holdem" / "libratus"


def needs(folder):
    reason = f"the third-party {folder.name} files are absent: see tests/data/README.md"
    return pytest.mark.skipif(not folder.is_dir(), reason=reason)


def each_corpus_file(*, accepted):
    """Gives a test `path` and `expected`. Without the corpus, one case skips and says why."""
    cases = [pytest.param(None, None, id="corpus", marks=needs(CORPUS))]
    if CORPUS.is_dir():
        cases = [
            pytest.param(CORPUS / name, expected, id=name)
            for name, expected in json.loads((CORPUS / "expected.json").read_text()).items()
            if (expected["verdict"] == "ok") == accepted
        ]
    return pytest.mark.parametrize(("path", "expected"), cases)
