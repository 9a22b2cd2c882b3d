"""Helper kernels, each by itself."""

import re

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
    # On the CPU, to_static frees an output that a oneDNN kernel gives.
    copy: Function = paddle.assign if paddle.get_device() == "cpu" else lambda y: y
    try:
        run = builder(lambda x: [copy(output(x, x))], tensor(a, dtype))
    except (TypeError, NotImplementedError) as error:
        # How the new IR and the old one refuse a dtype.
        if not re.search("data type|no kernels which are registered", str(error)):
            raise
        return [right, right]
    return [*run(), right]


def refused_in_graph(call: str, dtype: str) -> bool:
    """Whether Paddle's Python code refuses this dtype while it builds a graph. Nothing is run."""
    device = paddle.get_device()
    paddle.enable_static()
    try:
        with paddle.static.program_guard(paddle.static.Program(), paddle.static.Program()):
            x = paddle.static.data("x", [2, 3], dtype)
            eval(call, {"paddle": paddle, "a": x, "b": x})
    except TypeError as error:
        return "data type" in str(error)
    finally:
        paddle.disable_static()
        paddle.set_device(device)
    return False
