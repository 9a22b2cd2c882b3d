"""Memory shared between tensors."""

from typing import Any

import numpy as np

from conformance.backend.calls import Function
from conformance.backend.lazy import paddle
from conformance.backend.tensors import describe, read, tensor
from conformance.stats.formats import Array
from conformance.stats.measures import differences


def identity_kept(operand: Function, apply: Function) -> list[bool]:
    """Whether the result is the operand, on the same memory, in the same dtype and place."""
    x = operand([35])
    address, before = x.data_ptr(), describe(x)
    y = apply(x)
    return [y is x, y.data_ptr() == address, describe(y)[1:] == before[1:]]


def has_views(dtype: str) -> bool:
    x = tensor(np.zeros([4, 6]), dtype)
    return x._is_shared_buffer_with(x[1:3])


def stale_in_views(apply: Function, dtype: str) -> int:
    """Elements in which views that were taken before a fill differ from their base after it."""
    x = tensor(np.full([4, 6], 7), dtype)
    takes: list[Function] = [
        lambda t: t.reshape([24]),
        lambda t: t[1:3],
        lambda t: t[:, ::2],
        lambda t: t[:, 1],
        lambda t: t.transpose([1, 0]),
    ]
    views = zip([*(take(x) for take in takes), x.detach()], [*takes, np.asarray], strict=True)
    shared: list[Any] = [(view, take) for view, take in views if x._is_shared_buffer_with(view)]
    apply(x)
    return sum(differences(read(view), take(read(x))) for view, take in shared)


def fill_view(apply: Function, dtype: str, index: Any, old: int, seed: int) -> list[Array]:
    """Fill part of a tensor of `old` values. Gives that part, the view, and the rest less `old`."""
    x = tensor(np.full([9, 33], old), dtype)
    paddle.seed(seed)
    view = apply(x[index])
    y, outside = read(x), np.ones([9, 33], bool)
    outside[index] = False
    return [y[index].copy(), read(view), y[outside] - old]


def written(apply: Function, dtype: str, index: Any, seed: int) -> Array:
    """Marks the elements that a fill of a view changed. With no index, it is a parameter's data."""
    base = tensor(np.full([8, 4], -99), dtype)
    if index is None:
        base = paddle.base.framework.EagerParamBase.from_tensor(base)
    paddle.seed(seed)
    apply(base.data if index is None else base[index])
    return 1 * (read(base) != -99)


def fill_over(apply: Function, dtype: str, old: complex, size: int, seed: int) -> Array:
    x = tensor(np.full(size, old), dtype)
    paddle.seed(seed)
    return read(apply(x))


def numbered(shape: list[int], dtype: str) -> Array:
    """Small whole numbers, distinct in each element and each part."""
    y = np.arange(1.0, np.prod(shape) + 1).reshape(shape)
    return np.asarray(y - 1j * y if "complex" in dtype else y)


def transposed(apply: Function, dtype: str, shape: list[int]) -> Array:
    x = tensor(numbered(shape, dtype), dtype)
    apply(x)
    return read(x)


def numbered_transposed(shape: list[int], dtype: str, perm: list[int]) -> Array:
    return numbered(shape, dtype).transpose(perm)


def changed_by_second_call(draw: Function) -> int:
    first = draw([256])
    before = read(first).copy()
    read(draw([256]))
    return differences(read(first), before)


def changed_in_neighbours(draw: Function, size: int, item_bytes: int) -> int:
    """Draws into the gaps between other tensors, and counts the bytes that change in those."""
    pattern = np.full(size * item_bytes, 0x7B, "uint8")
    paddle.to_tensor(np.tile(pattern, 256))  # once freed, it is cut up into adjacent blocks
    neighbours = [paddle.to_tensor(pattern) for _ in range(32)][1::2]
    for x in [draw([size]) for _ in range(16)]:
        read(x)
    return sum(differences(read(x), pattern) for x in neighbours)


def changed_in_operand(operand: Function, apply: Function) -> int:
    x = operand([256])
    before = read(x).copy()
    read(apply(x))
    return differences(read(x), before)
