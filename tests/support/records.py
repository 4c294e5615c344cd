"""The games of `players.json`.

`python tests/support/records.py FOLDER` compiles those that need OpenSpiel or the corpus, for a
machine that has neither: name the folder in CFRC_GOLDEN_PACKS there.
"""

import json
import os
import re
import sys
from functools import cache
from pathlib import Path

import pytest

import cfrc
from cfrc_runtime import Pack
from support.paths import DATA, THIRD_PARTY

RECORDS = json.loads((DATA / "players.json").read_text())
_BUILT_IN = re.compile(r"openspiel:(kuhn|leduc)_poker")  # these have OpenSpiel's trees


def _file(folder, source):
    return Path(folder, re.sub(r"\W+", "_", source) + ".cfrpack")


@cache
def compiled(source):
    if _BUILT_IN.match(source):
        return cfrc.compile(_BUILT_IN.sub(r"builtin:\1", source), general=True)
    if (stored := _file(os.environ.get("CFRC_GOLDEN_PACKS", ""), source)).exists():
        return Pack.load(stored)
    if source.startswith("openspiel:"):
        pytest.importorskip("pyspiel")
        return cfrc.compile(source, general=True)
    if not (THIRD_PARTY / source).exists():
        pytest.skip("the third-party corpus files are absent: see tests/data/README.md")
    return cfrc.compile(THIRD_PARTY / source, general=True)


def each_record(kind):
    ids = [f"{Path(each['source']).name[10:30]}-{at}" for at, each in enumerate(RECORDS[kind])]
    return pytest.mark.parametrize("record", RECORDS[kind], ids=ids)


if __name__ == "__main__":
    for each in {record["source"] for record in RECORDS["games"]}:
        if not _BUILT_IN.match(each):
            compiled(each).save(_file(sys.argv[1], each))
