"""Keeps a released name importable from the module that it has left."""

import importlib
from collections.abc import Callable
from typing import Any


def moved_to(module: str, *names: str) -> Callable[[str], Any]:
    """A `__getattr__` for the old module. With no names, all public ones have moved."""

    def find(name: str) -> Any:
        if name.startswith("_") or (names and name not in names):
            raise AttributeError(f"the module has no attribute {name!r}")
        return getattr(importlib.import_module(module), name)

    return find
