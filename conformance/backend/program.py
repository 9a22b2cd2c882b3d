"""Prints what a case ran as a standalone program."""

import ast
import inspect
import symtable
import sys
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from graphlib import TopologicalSorter
from types import FunctionType, ModuleType
from typing import Any

from conformance.backend.lazy import STAND_INS
from conformance.catalog.devices import Device
from conformance.catalog.flags import OVERRIDDEN, PORTABLE_MKL

_SET_UP = """\
import os
import sys
import traceback
import warnings

warnings.simplefilter("ignore")
sys.excepthook = lambda *error: (traceback.print_exception(*error), os._exit(2))
{flags}
import numpy as np
import paddle
from numpy import inf, nan

SOUND = {sound}
{present}paddle.set_device({name!r})"""

_REFUSAL = """\
try:
    {line}
except Exception as error:
    print("refused:", error)"""
_END_OF_REFUSAL = "\n    sys.exit(SOUND)"

_GUARD = """\
import subprocess
import sys

# The fault may kill or hang the process, so the program runs in a child.
PROGRAM = {program}
status = subprocess.run([sys.executable, "-c", PROGRAM]).returncode
sys.exit({{42: 0, 2: 2}}.get(status, 1))
"""


@dataclass(frozen=True)
class Transcript:
    """The lines that were run, and the definitions that they use."""

    title: str
    device: Device
    definitions: tuple[str, ...] = ()
    lines: tuple[str, ...] = ()

    def then(self, line: str, *functions: Callable[..., Any]) -> "Transcript":
        needed = [text for function in functions for text in definitions_of(function)]
        merged = tuple(dict.fromkeys([*self.definitions, *needed]))
        return replace(self, definitions=merged, lines=(*self.lines, line))

    def going_on(self, last_raised: bool = False) -> "Transcript":
        """The same steps, where a refusal does not end the program.

        With `last_raised`, neither does an exception from the last step.
        """
        lines = [line.removesuffix(_END_OF_REFUSAL) for line in self.lines]
        if last_raised and lines and "'''" not in lines[-1]:  # indenting would change a literal
            lines[-1] = _REFUSAL.format(line=textwrap.indent(lines[-1], "    ").lstrip())
        return replace(self, lines=tuple(lines))

    def source(self, sound: int = 0) -> str:
        device = self.device
        present = (
            f"assert ({device.source(device.traits.count)}) > {device.index}, 'no such card'\n"
        )
        present = "" if device.kind == "cpu" else present
        chosen = dict(flag.split("=", 1) for flag in device.flags)
        chosen |= {name: str(int(OVERRIDDEN[name][0])) for name in chosen if name in OVERRIDDEN}
        flags = "".join(f"os.environ[{name!r}] = {value!r}\n" for name, value in chosen.items())
        flags += f"os.environ.setdefault{PORTABLE_MKL}\n" * (device.kind == "cpu")
        set_up = _SET_UP.format(sound=sound, flags=flags, present=present, name=device.name)
        definitions = sorted(self.definitions, key=lambda text: not text.startswith("import "))
        return "\n\n\n".join([set_up, *definitions, "\n".join(self.lines)]) + "\n"

    def program(self) -> str:
        """For a transcript whose last line exits with the verdict."""
        return self._header() + self.source()

    def survival_program(self, seconds: float) -> str:
        """Exits 1 if the lines raise, kill the process or take longer than `seconds`."""
        armed = (
            "import faulthandler",
            f"faulthandler.dump_traceback_later({seconds:.0f}, exit=True)",
            "sys.excepthook = sys.__excepthook__",
        )
        inner = replace(self, lines=(*armed, *self.lines, "sys.exit(SOUND)")).source(sound=42)
        return self._header() + _GUARD.format(program=literal(inner))

    def _header(self) -> str:
        note = "Exits 1 while the fault is there, 0 on a correct backend, and 2 if it cannot run."
        return "".join(f"# {line}\n" for line in [*self.title.splitlines(), note])


def refusable(line: str) -> str:
    """A step whose exception is a correct answer, and ends the program."""
    return _REFUSAL.format(line=line) + _END_OF_REFUSAL


def literal(source: str) -> str:
    """Source code as a string literal that is still readable."""
    return repr(source) if "'''" in source else f"r'''\n{source}'''"


@lru_cache(maxsize=512)
def definitions_of(function: Callable[..., Any]) -> tuple[str, ...]:
    """The source of a function or class without annotations, and of everything that it uses."""
    seen: set[str] = set()
    # Each definition, and those that Python needs in order to run it: its bases, for example.
    order: TopologicalSorter[str] = TopologicalSorter()

    def visit(name: str, value: Any) -> str | None:
        text, scope = _definition(name, value)
        if text and text not in seen:
            seen.add(text)
            uses = _globals_in(symtable.symtable(text, name, "exec"))
            found = [(visit(use, scope[use]), at_once) for use, at_once in uses if use in scope]
            order.add(text, *(other for other, at_once in found if other and at_once))
        return text

    visit(function.__name__, function)
    return tuple(order.static_order())


def _definition(name: str, value: Any) -> tuple[str | None, dict[str, Any]]:
    """The statement that defines a global name, and the globals that the statement sees."""
    if isinstance(value, ModuleType):
        return None if name == "np" else f"import {name}", {}
    if isinstance(value, type) and value in STAND_INS:
        return f"{name} = {STAND_INS[value]}", {}
    home = getattr(value, "__module__", None) or ""
    standard = home.partition(".")[0] in sys.stdlib_module_names
    if standard and getattr(sys.modules[home], name, None) is value:
        return f"from {home} import {name}", {}
    if isinstance(value, type) and not standard:
        return _without_annotations(inspect.getsource(value)), vars(sys.modules[home])
    if isinstance(function := inspect.unwrap(value), FunctionType):
        source = getattr(value, "source", None) or inspect.getsource(value)
        return _without_annotations(source), function.__globals__
    return f"{name} = {value!r}" if name.isupper() and value is not None else None, {}


@lru_cache(maxsize=512)
def _without_annotations(source: str) -> str:
    tree = ast.parse(textwrap.dedent(source))
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            node.returns = None
        elif isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.AnnAssign):  # the field of a record must have one
            node.annotation = ast.Name("object")
    return ast.unparse(tree)


def _globals_in(table: symtable.SymbolTable, at_once: bool = True) -> Iterator[tuple[str, bool]]:
    """Each global name that is read, and whether that is outside the body of any function."""
    for symbol in table.get_symbols():
        if symbol.is_global() and symbol.is_referenced():
            yield symbol.get_name(), at_once
    for inner in table.get_children():
        yield from _globals_in(inner, at_once and inner.get_type() == "class")
