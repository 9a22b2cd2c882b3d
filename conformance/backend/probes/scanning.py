"""Finds the public APIs whose Python code draws random numbers."""

import inspect
import re
import sys
from typing import Any


def drawing_apis(pattern: str) -> list[list[str]]:
    """For each function or class that uses a name like the pattern, all its public names."""
    names: dict[int, list[str]] = {}
    for module_name, module in sorted(sys.modules.items()):
        if not re.fullmatch(r"paddle(\.[a-z]\w*)*", module_name):
            continue
        for name in getattr(module, "__all__", ()):
            value = vars(module).get(name)
            if any(re.fullmatch(pattern, used) for used in names_used(value)):
                names.setdefault(id(value), []).append(f"{module_name}.{name}")
    return list(names.values())


def names_used(value: Any) -> set[str]:
    """By a function and those inside it, or by a class's own methods."""
    if inspect.isclass(value):
        members = [member for member in vars(value).values() if inspect.isfunction(member)]
        return set().union(*map(names_used, members))
    if inspect.isfunction(value):
        return names_used(getattr(inspect.unwrap(value), "__code__", None))
    if inspect.iscode(value):
        return set(value.co_names).union(*map(names_used, filter(inspect.iscode, value.co_consts)))
    return set()


def first_names(apis: list[list[str]]) -> list[str]:
    return [names[0] for names in apis]
