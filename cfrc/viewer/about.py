"""What a pack is and holds, as `cfrc inspect` has it."""

from cfrc.cli.common import Output
from cfrc.cli.inspect import section_sizes, solution, solution_facts
from cfrc.cli.views import view_of
from cfrc_formats.contents import HoldemContents, TreeContents
from cfrc_runtime import Pack
from cfrc_runtime.solve.choose import open_problem


def facts_of(pack: Pack) -> dict[str, str]:
    return view_of(pack, Output(as_json=True)).facts()


def about(pack: Pack) -> dict[str, object]:
    view, contents = view_of(pack, Output(as_json=True)), pack.contents
    solved, whole = solution(view), open_problem(pack).unit
    players = [f"Player {player}" for player in range(pack.summary.players)]
    has_keys = has_tree = True
    if isinstance(contents, TreeContents):
        has_keys = "labels" in pack.sections
        has_tree = has_keys and ("tree" in pack.sections or contents.summary.dense)
        if has_keys:
            players = [
                given or own for given, own in zip(contents.labels.players, players, strict=True)
            ]
    if solved:
        solved["percent"] = 100 * solved["exploitability"] / (whole or 1)
    return {
        "kind": pack.summary.kind,
        "title": pack.summary.title,
        "players": players,
        "unit": view.unit,
        "big_blind": contents.program.big_blind if isinstance(contents, HoldemContents) else None,
        "has_keys": has_keys,
        "has_tree": has_tree,
        "solved": solved,
        "facts": view.facts() | solution_facts(solved) | {"Format": pack.version},
        "sections": [{"name": name} | section_sizes(each) for name, each in pack.sections.items()],
    }
