"""The tree and the infosets of any game that goes by keys."""

from dataclasses import replace
from itertools import islice
from typing import Annotated

from fastapi import APIRouter, Query

from cfrc.viewer.answers import answering
from cfrc.viewer.desk import AtDesk

router = APIRouter()
_MOST_BRANCHES = 500  # of a node that are sent; a deal may have a million
_KEYS_AT_ONCE = 100


@router.get("/walk")
@answering
def walk(
    desk: AtDesk, game: str, path: Annotated[list[str] | None, Query()] = None, find: str = ""
) -> object:
    """`find` narrows the last node's actions."""
    *earlier, last = desk.policy(game).walk(path or [])
    wanted = (each for each in last.actions.items() if find.casefold() in each[0].casefold())
    nodes = [replace(node, actions={}) for node in earlier]
    nodes.append(replace(last, actions=dict(islice(wanted, _MOST_BRANCHES))))
    return {"nodes": nodes, "order": list(nodes[-1].actions), "branches": len(last.actions)}


@router.get("/search")
@answering
def search(
    desk: AtDesk, game: str, player: int, text: str = "", start: Annotated[int, Query(ge=0)] = 0
) -> object:
    policy = desk.policy(game)
    found = policy.search(player, text, start=start, count=_KEYS_AT_ONCE)
    rows = [{"key": key, "mix": list(policy[player, key].items())} for key in found.keys]
    return {"rows": rows, "read": found.read, "total": found.total}


@router.get("/infoset")
@answering
def infoset(desk: AtDesk, game: str, player: int, key: str) -> object:
    """Actions go in lists, as a browser would sort a mapping's numeric keys."""
    policy = desk.policy(game)
    links = policy.links(player, key)
    actions = [
        {"name": name, "probability": chance, "after": links.after[name][:_KEYS_AT_ONCE]}
        for name, chance in policy[player, key].items()
    ]
    return {"before": links.before, "actions": actions}


@router.get("/values")
@answering
def values(desk: AtDesk, game: str, player: int, key: str) -> object:
    """Apart from the rest, since a large game's first takes a while."""
    return desk.policy(game).report(player, key)
