"""Moving values to and from the device, with no kernel but memory copies."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from conformance.backend.lazy import Tensor, paddle
from conformance.stats.formats import Array


def read(x: Tensor) -> Array:
    """A tensor as a NumPy array. Half types are widened to float32, which loses nothing."""
    y = x if isinstance(x, np.ndarray) else x.numpy()
    if y.dtype == "uint16":  # how Paddle hands over bfloat16
        return np.left_shift(y, 16, dtype="uint32").view("float32")
    return y.astype("float32") if y.dtype == "float16" else y


def flat(y: Array) -> Array:
    """One axis of real values; the parts of a complex value follow each other."""
    y = np.ascontiguousarray(y).reshape(-1)
    return y.astype("int32") if y.dtype == "bool" else y.view(y.real.dtype)


def tensor(values: Any, dtype: str) -> Tensor:
    if dtype == "bfloat16":
        bits = np.asarray(values, "float32").view("uint32") >> 16
        return paddle.to_tensor(np.asarray(bits, "uint16"))
    return paddle.to_tensor(np.asarray(values, dtype))


def rows(row: list[float], shape: Sequence[int], dtype: str) -> Tensor:
    return tensor(np.broadcast_to(row, [*shape, len(row)]).copy(), dtype)


def initialized(initializer: Any, shape: Sequence[int], dtype: str) -> Tensor:
    x = paddle.empty(shape, dtype)
    if paddle.framework.in_pir_mode():
        return initializer(paddle.pir.core.ParameterMeta(shape, x.dtype))
    initializer(x)
    return x


def describe(x: Tensor) -> list[Any]:
    """Shape, dtype and place. A tensor with no elements has no memory, and so no place."""
    place = None if 0 in x.shape else str(x.place)
    return [list(x.shape), str(x.dtype).rpartition(".")[2].lower(), place]


def dirty_memory(size: int) -> None:
    """Leave a pattern in the blocks that the allocator will hand out next for `size` bytes."""
    blocks = [paddle.to_tensor(np.full(size, 0x7B, "uint8")) for _ in range(4)]
    blocks.clear()
