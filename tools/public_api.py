"""Lists the package's public names, a module a line: python -m tools.public_api > FILE.

A name that can be called has its parameters; `=...` marks a default.
"""

import ast
import importlib
import inspect
import pkgutil
from collections.abc import Iterator
from typing import Any

import conformance


def lines() -> Iterator[str]:
    found = pkgutil.walk_packages(conformance.__path__, "conformance.")
    for name in ["conformance", *(module.name for module in found if "._" not in module.name)]:
        module = importlib.import_module(name)
        body = ast.parse(inspect.getsource(module)).body
        yield f"{name}: {'; '.join(_members(module, body, ''))}".strip()


def _members(owner: Any, body: list[ast.stmt], prefix: str) -> Iterator[str]:
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and not node.name.startswith("_"):
            value = getattr(owner, node.name)
            yield f"{prefix}{node.name}{_parameters(value)}"
            if isinstance(node, ast.ClassDef):
                yield from _members(value, node.body, f"{prefix}{node.name}.")
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                names = [part.id for part in ast.walk(target) if isinstance(part, ast.Name)]
                public = [
                    name for name in names if name[0] != "_" and (prefix or name[0].isupper())
                ]
                yield from (prefix + name for name in public)


def _parameters(value: Any) -> str:
    try:
        found = inspect.signature(value).parameters.values()
    except (TypeError, ValueError):  # a property, or an exception with Python's own constructor
        return ""
    bare = [
        p.replace(annotation=p.empty, default=p.empty if p.default is p.empty else 0) for p in found
    ]
    return str(inspect.Signature(bare)).replace("=0", "=...")


if __name__ == "__main__":
    print(*lines(), sep="\n")
