"""Find the rule that a user names or gives."""

from pathlib import Path

from cfrc_formats.base import ArgumentError
from cfrc_formats.base.scripts import blame, named_in
from cfrc_runtime.rules.builtin import BUILTIN
from cfrc_runtime.rules.rule import Rule, Update


def find_rule(given: str | Rule | Update) -> Rule:
    if isinstance(given, Rule) or callable(given):
        return given if isinstance(given, Rule) else Rule(given)
    if str(given) in BUILTIN:
        return BUILTIN[given]
    file, _, name = str(given).rpartition(":")
    if not file.lower().endswith(".py"):
        raise ArgumentError(f"rule is one of {', '.join(BUILTIN)} or file.py:NAME, not {given!r}")
    Path(file).open("rb").close()  # a file that cannot be read is no fault of its code
    try:
        with named_in(Path(file), name) as found:
            return found if isinstance(found, Rule) else Rule(found)  # type: ignore[arg-type]
    except (Exception, SystemExit) as error:
        raise ArgumentError(blame(error, str(Path(file)))) from error
