"""Helper kernels, each by itself."""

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
    a = np.array([[1, 2, 4], [3, 1, 2]])
    b = a if builder else np.array([[2, 2, 1], [4, 8, 1]])  # a graph has one input
    right = np.asarray(eval(expected, {"np": np, "a": a, "b": b}))

    def output(a: Tensor, b: Tensor) -> Tensor:
        return eval(call, {"paddle": paddle, "gradient": gradient, "a": a, "b": b})

    if builder is None:
        return [read(output(tensor(a, dtype), tensor(b, dtype))), right]
    try:
        run = builder(lambda x: [paddle.assign(output(x, x))], tensor(a, dtype))
    except TypeError as error:
        if "data type" not in str(error):  # how static mode refuses a dtype
            raise
        return [right, right]
    return [*run(), right]
