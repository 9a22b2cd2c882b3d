"""What a distribution says of itself, and the gradients of its samples."""

import contextlib
from typing import Any

import numpy as np

from conformance.backend.calls import Function
from conformance.backend.lazy import paddle
from conformance.backend.tensors import describe, read, tensor
from conformance.stats.formats import Array


def log_probs(make: Function, points: list[Any], dtype: str) -> Array:
    """The class Geometric calls it log_pmf."""
    made = make([1])
    log_prob = getattr(made, "log_pmf", made.log_prob)
    return np.array([read(log_prob(tensor(point, dtype))).item() for point in points])


def moment(make: Function, name: str) -> Array:
    """Empty if the class does not have it."""
    with contextlib.suppress(NotImplementedError):
        return np.ravel(read(getattr(make([1]), name)))
    return np.zeros(0)


def shapes(make: Function) -> list[list[int]]:
    """Of a sample of [3], and as batch_shape and event_shape have it."""
    made = make([1])
    return [list(made.sample([3]).shape), [3, *made.batch_shape, *made.event_shape]]


def with_gradients(operand: Function, apply: Function, seed: int, size: int) -> list[Array]:
    """Values from arguments with an element for each; then each argument's gradient, or NaN."""
    leaves = [tensor(np.full(size, read(x)), describe(x)[1]) for x in operand([size])]
    return gradients_of(apply, leaves, seed)


def gradients_of(apply: Function, leaves: list[Any], seed: int) -> list[Array]:
    for leaf in leaves:
        leaf.stop_gradient = False
    paddle.seed(seed)
    y = apply(leaves, 0, 1)
    if not y.stop_gradient:
        y.backward(tensor(np.ones(y.shape), describe(y)[1]))
    nothing = [np.full(leaf.shape, np.nan) for leaf in leaves]
    flows = [no if x.grad is None else read(x.grad) for x, no in zip(leaves, nothing, strict=True)]
    return [read(y)[0], *flows]


def slopes(operand: Function, apply: Function, seed: int) -> Array:
    """How the sum of one sample changes as each argument grows: by its gradient, and by a step."""
    arguments = [read(x) for x in operand([1])]
    y, *flows = gradients_of(apply, operand([1]), seed)
    found = []
    for index, flow in enumerate(flows):
        stepped = [
            tensor(x * (1 + 2**-8 * (i == index)), y.dtype.name) for i, x in enumerate(arguments)
        ]
        change = gradients_of(apply, stepped, seed)[0].sum() - y.sum()
        found.append([(flow * arguments[index]).sum(), change * 2**8])
    return np.transpose(found)
