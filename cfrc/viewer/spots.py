"""Spots as the page holds them: mappings that are laid out like a spot file."""

import tomllib
from collections.abc import Mapping
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any, cast

import tomli_w

from cfrc.cli.inspect import memory_plans, outline
from cfrc.frontends.poker.spot import Spot
from cfrc.frontends.poker.spot_file import spot_from
from cfrc.frontends.poker.spot_writer import spot_text
from cfrc.viewer.about import facts_of
from cfrc.viewer.folder import Folder
from cfrc_formats import ArgumentError, GameError
from cfrc_formats.base import read_text
from cfrc_runtime.devices.device import Host
from cfrc_runtime.poker.steps import tree_steps
from cfrc_runtime.solve.choose import open_problem
from cfrc_runtime.solve.options import Options

Document = dict[str, Any]
_MOST_DECISIONS = 1500  # of a tree that are sent


def example() -> Document:
    return read_document(read_text(Path(__file__).with_name("example.toml")), "toml")


def read_document(text: str, dialect: str) -> Document:
    """The dialect is toml, or the scheme of another solver."""
    if dialect != "toml":
        reader = import_module(f"cfrc.frontends.poker.imports.{dialect}")
        text = spot_text(reader.read_spot(text), Path())
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise GameError(f"this is not a spot file, which is TOML: {error}") from None


def document_text(document: Document) -> str:
    try:
        return tomli_w.dumps(document)
    except TypeError as error:
        raise ArgumentError(f"a spot file cannot hold this: {error}") from None


def as_spot(document: Mapping[str, object], folder: Folder) -> Spot:
    """Every file that it names is found with `/`, which the folder confines."""
    return spot_from(document, cast(Path, folder))


def preview(spot: Spot) -> dict[str, object]:
    """Its size, memory and tree, without compiling it."""
    pack, program = outline(spot)
    return {
        "facts": facts_of(pack),
        "memory": memory_plans(open_problem(pack), Options())["fused_cpu"].total,
        "free": Host().free_bytes(),
        "tree": dict(islice(tree_steps(program), _MOST_DECISIONS)),
    }
