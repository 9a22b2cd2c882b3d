"""Turns a catalog entry's source into functions that can be both run and printed."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from conformance.backend import tensors
from conformance.backend.lazy import paddle
from conformance.catalog.op import Cell, Form, Rule
from conformance.stats import formats

Function = Callable[..., Any]


@dataclass(frozen=True)
class Calls:
    # draw(shape, seed=0) gives the op's output tensor.
    draw: Function
    # values(size, seed=0) gives that many independent values, as a flat array.
    values: Function
    # shaped(shape) gives them from an output of any rank.
    shaped: Function
    # view(y) picks those values from an output that was read.
    view: Function
    # operand(shape) makes the op's input, and apply(x, seed=0, size=256) calls the op on it.
    operand: Function
    apply: Function
    rules: dict[Rule, Function]


def compile_calls(cell: Cell, form: Form, prefix: str = "") -> Calls:
    """`prefix` keeps the functions of a second op in one reproduction apart."""
    namespace: dict[str, Any] = {**vars(tensors), "paddle": paddle, "inf": np.inf, "nan": np.nan}
    # Kernels take some parameters as fp32 whatever the tensor's type.
    precision = formats.FLOATS.get(formats.part_of(cell.dtype), (24,))[0]
    given = {**cell.params.values, "dtype": cell.dtype, "eps": 2.0 ** (3 - min(precision, 24))}
    fields = {name: repr(value) for name, value in given.items()}

    def define(name: str, arguments: str, *lines: str) -> Function:
        body = "".join(f"\n    {line.format(**fields)}" for line in lines)
        source = f"def {prefix}{name}({arguments}):{body}"
        exec(source, namespace)
        function = namespace[prefix + name]
        function.source = source
        return function

    call = [
        *(["if seed:", f"    return {form.seeded}"] if form.seeded else []),
        f"return {form.call}",
    ]
    operand = define("operand", "shape", f"return {form.operand}")
    sized = ["shape = [size]"] if "shape" in form.call.replace("x.shape", "") else []
    apply = define("apply", "x, seed=0, size=256", *sized, *call)
    draw = define(
        "draw", "shape, seed=0", *([f"x = {form.operand}"] if form.operand else []), *call
    )
    view = define("view", "y", f"return flat({form.view})")
    values = define(
        "values", "size, seed=0", f"return {prefix}view(read({prefix}draw([size], seed)))"
    )
    shaped = define("shaped", "shape", f"return {prefix}view(read({prefix}draw(shape)))")
    rules = {r: define(f"broken_{i}", "y", f"return {r.broken}") for i, r in enumerate(form.rules)}
    return Calls(draw, values, shaped, view, operand, apply, rules)
