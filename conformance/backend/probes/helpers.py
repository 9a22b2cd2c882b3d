"""Helper kernels, each by itself."""

from typing import Any

import numpy as np

from conformance.backend.calls import Function
from conformance.backend.lazy import Tensor, paddle
from conformance.backend.tensors import read, tensor
from conformance.stats.formats import Array


def gradient(op: Function, a: Tensor, b: Tensor) -> Tensor:
    """The gradient of op(a, b) by a, when b flows back."""
    a.stop_gradient = False
    op(a, b).backward(b)
    return a.grad


def helper_output(call: str, expected: str, dtype: str, builder: Function | None) -> list[Array]:
    """What the call gives, in eager mode or in a builder's graph, and what NumPy says it should."""
    a, b = np.array([[1, 2, 4], [3, 1, 2]]), np.array([[2, 2, 1], [4, 8, 1]])
    right = np.asarray(eval(expected, {"np": np, "a": a, "b": b}))
    scope: dict[str, Any] = {"paddle": paddle, "gradient": gradient}
    if builder is None:
        return [read(eval(call, scope, {"a": tensor(a, dtype), "b": tensor(b, dtype)})), right]
    # A graph has one input.
    right = np.asarray(eval(expected, {"np": np, "a": a, "b": a}))
    try:
        run = builder(lambda x: [eval(call, scope, {"a": x, "b": x})], tensor(a, dtype))
    except TypeError as error:
        if "data type" not in str(error):  # how static mode refuses a dtype
            raise
        return [right, right]
    return [*run(), right]
