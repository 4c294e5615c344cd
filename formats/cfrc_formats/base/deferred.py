"""Modules that are slow to import, and that most runs do without."""

from collections.abc import Callable, Mapping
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


def deferred_names(
    package: str, homes: Mapping[str, str]
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """A package's `__getattr__` and `__dir__`, for names that live in these of its modules."""

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{homes[name]}"), name)

    return find, lambda: sorted({*vars(import_module(package)), *homes})
