"""Gradients through random and in-place ops."""

from typing import Any

import numpy as np

from conformance.backend.calls import Function
from conformance.backend.lazy import Tensor, paddle
from conformance.backend.probes.aliasing import numbered
from conformance.backend.tensors import describe, dirty_memory, read, tensor
from conformance.stats.formats import Array


def leaf(values: Any, dtype: str) -> Tensor:
    x = tensor(values, dtype)
    x.stop_gradient = False
    return x


def gradient_through(
    apply: Function, dtype: str, shape: list[int], upstream: list[float]
) -> list[Any]:
    """The gradient of an op's input, and its description; `upstream` is tiled over the output."""
    flowing = np.resize(upstream, shape).astype("complex128" if "complex" in dtype else "float64")
    if "complex" in dtype:
        flowing.imag = np.resize(upstream[::-1], shape)
    x = leaf(np.ones(shape), dtype)
    y, flowing = apply(x.clone()), tensor(flowing, dtype)
    dirty_memory(read(x).size * x.element_size())
    y.backward(flowing)
    return [np.nan, None] if x.grad is None else [read(x.grad), describe(x.grad)]


def gradient_beside(apply: Function, dtype: str, summed: bool) -> list[Array]:
    """Backward through a filled branch and a plain one. Gives the plain gradient and the upstream.

    The branches share one upstream tensor, or, if `summed`, one input and one sum.
    """

    class Join(paddle.autograd.PyLayer):  # type: ignore[misc]
        """Hands both branches the very same tensor, where `backward` would hand them copies."""

        @staticmethod
        def forward(context: Any, filled: Tensor, plain: Tensor) -> Tensor:
            return paddle.to_tensor(plain.numpy())

        @staticmethod
        def backward(context: Any, flowing: Tensor) -> tuple[Tensor, Tensor]:
            return upstream, upstream

    x = leaf(np.ones([3, 5]), dtype)
    other = x if summed else leaf(np.ones([3, 5]), dtype)
    upstream = tensor(numbered([3, 5], dtype), dtype)
    plain, filled = other.clone(), apply(x.clone())
    (filled + plain if summed else Join.apply(filled, plain)).backward(upstream)
    return [read(other.grad), read(upstream)]


def gradient_around_view(apply: Function, dtype: str) -> Array:
    """y copies x; its first two elements are filled through a view; ones flow back into y."""
    x = leaf(np.ones(4), dtype)
    y = x.clone()
    apply(y[:2])
    y.backward(tensor(np.ones(4), dtype))
    return read(x.grad)


def gradient_of_leaf(apply: Function, dtype: str) -> Array:
    """The op is applied to a leaf that wants a gradient, after the leaf was squared."""
    x = leaf(numbered([2, 2], "real"), dtype)
    square = x * x
    apply(x)
    square.backward(tensor(np.ones([2, 2]), dtype))
    return read(x.grad)


def gradient_of_saved(apply: Function, dtype: str) -> Array:
    """The op is applied to a tensor that the backward pass of its square still needs."""
    x = leaf(numbered([2, 2], "real"), dtype)
    y = x.clone()
    square = y * y
    apply(y)
    square.backward(tensor(np.ones([2, 2]), dtype))
    return read(x.grad)


def gradient_of_transpose(apply: Function, dtype: str, shape: list[int], perm: list[int]) -> Array:
    """Flows back the transposed numbers, so the gradient should be the numbers themselves."""
    x = leaf(np.ones(shape), dtype)
    y = apply(x.clone())
    y.backward(tensor(numbered(shape, dtype).transpose(perm).copy(), dtype))
    return read(x.grad)


def factors(operand: Function, apply: Function, size: int, recomputed: bool) -> list[Array]:
    """The factors by which the op scaled its input, seen in its gradient and in its output."""
    x = operand([size])
    x.stop_gradient = False
    if recomputed:
        y = paddle.distributed.fleet.utils.recompute(apply, x)
        read(apply(x))  # moves the generator on before the replay
    else:
        y = apply(x)
    scaled = read(y) / read(x)
    y.backward(tensor(np.full(y.shape, 2.0), describe(y)[1]))
    return [read(x.grad) / 2, scaled]
