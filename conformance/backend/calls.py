"""Turns a catalog entry's source into functions that can be both run and printed."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from conformance.backend import setups, tensors
from conformance.backend.lazy import paddle
from conformance.catalog.op import Cell, Form, Rule
from conformance.stats import formats, inputs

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


@dataclass(frozen=True)
class SweptCalls:
    """Each takes by name what it needs of a call's arguments, input `x` and output `y`."""

    operand: Function
    call: Function
    view: Function
    # By promise.
    rules: dict[str, Function]
    smooth: Function
    promised: Function


def _definer(cell: Cell, fields: dict[str, str], prefix: str = "", **more: Any) -> Function:
    namespace: dict[str, Any] = {
        **vars(setups),
        **vars(tensors),
        **vars(inputs),
        "paddle": paddle,
        **more,
    }
    namespace |= {"inf": np.inf, "nan": np.nan}
    # Kernels take some parameters as fp32 whatever the tensor's type.
    precision = formats.FLOATS.get(formats.part_of(cell.dtype), (24,))[0]
    fields = {**fields, "dtype": repr(cell.dtype), "eps": repr(2.0 ** (3 - min(precision, 24)))}

    def define(name: str, arguments: str, *lines: str) -> Function:
        body = "".join(f"\n    {line.format(**fields)}" for line in lines)
        source = f"def {prefix}{name}({arguments}):{body}"
        exec(source, namespace)
        function = namespace[prefix + name]
        function.source = source
        return function

    return define


def compile_swept(cell: Cell, form: Form) -> SweptCalls:
    definer = _definer(cell, {name: name for name in cell.params.values})
    known = ("shape", "rng", "seed", "op_seed", "x", "y", "g", *cell.params.values)

    def define(name: str, source: str | None) -> Function:
        used = [word for word in known if re.search(rf"\b{word}\b", str(source))]
        return definer(name, ", ".join([*used, "**_"]), f"return {source}")

    least = 2.0 ** formats.FLOATS.get(cell.dtype, (0, 0))[1]
    promised = (
        f"({g.value}, max({{eps}}, 2**-16) * (abs({g.value}) + {g.terms}) + {8 * least})"
        for g in form.gradients
    )
    call = f"{form.seeded} if op_seed else {form.call}" if form.seeded else form.call
    return SweptCalls(
        operand=define("operand", form.operand),
        call=define("call", call),
        view=define("view", form.view),
        rules={r.promise: define(f"broken_{i}", r.broken) for i, r in enumerate(form.rules)},
        smooth=define("smooth", form.smooth or call),
        promised=define("promised", f"[{', '.join(promised)}]"),
    )


def compile_calls(cell: Cell, form: Form, prefix: str = "", watch: Function | None = None) -> Calls:
    """`prefix` keeps the functions of a second op in one reproduction apart.

    Each output passes through `watch`, with the call's op seed and its operand.
    """
    fields = {k: repr(v) for k, v in cell.params.values.items()}
    define = _definer(cell, fields, prefix, watch=watch)
    result = f"return watch({{}}, seed{', x' * bool(form.operand)})" if watch else "return {}"
    call = [
        *(["if seed:", "    " + result.format(form.seeded)] if form.seeded else []),
        result.format(form.call),
    ]
    operand = define("operand", "shape", f"return {form.operand}")
    sized = ["shape = [size]"] if re.search(r"(?<!\.)\bshape\b", form.call) else []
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
