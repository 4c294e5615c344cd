"""Modules that are slow to import, and that most runs do without."""

from importlib import import_module
from typing import Any


class _Deferred:
    def __init__(self, module: str) -> None:
        self.__module = module

    def __getattr__(self, name: str) -> Any:
        return getattr(import_module(self.__module), name)


def deferred(module: str) -> Any:
    """Stands for a module, and imports it when a name is first taken from it."""
    return _Deferred(module)
