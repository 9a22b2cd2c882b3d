"""Samples, shapes and sizes."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from conformance.backend.calls import Function
from conformance.backend.lazy import Tensor, paddle
from conformance.backend.tensors import describe, dirty_memory, flat, read
from conformance.stats.formats import Array

VERY_LARGE = 2**24 + 4096


def outputs(draw: Function, seed: int, size: int, calls: int, op_seed: int) -> Iterator[Tensor]:
    paddle.seed(seed)
    for _ in range(calls):
        yield draw([size], op_seed)


def sample(values: Function, seed: int, size: int, calls: int, op_seed: int) -> Iterator[Array]:
    paddle.seed(seed)
    for _ in range(calls):
        yield values(size, op_seed)


def one_part(sample: Iterable[Array], part: int) -> Iterator[Array]:
    return (np.ascontiguousarray(values[part::2]) for values in sample)


def count_marked(broken: Function, y: Array) -> int:
    pieces = np.split(y, range(2**16, len(y), 2**16)) if y.ndim else [y]
    return sum(int(np.count_nonzero(broken(piece))) for piece in pieces)


def breaches(outputs: Iterable[Tensor], broken: Function) -> int:
    return sum(count_marked(broken, read(x)) for x in outputs)


def output(draw: Function, shape: list[int], op_seed: int = 0) -> Array:
    return flat(read(draw(shape, op_seed)))


def whole(draw: Function, size: int) -> Array:
    return read(draw([size]))


def description(draw: Function, shape: list[int]) -> list[object]:
    x = draw(shape)
    read(x)
    return describe(x)


def consecutive(values: Function, sizes: list[int]) -> Array:
    return np.concatenate([values(size) for size in sizes])


def repeated(values: Function, size: int, times: int) -> Array:
    return np.array([values(size) for _ in range(times)])


def in_turn(values: Function, size: int, times: int) -> list[Array]:
    """The values of the first, third, fifth, ... call, those of the others, and all in order."""
    rows = repeated(values, size, 2 * times)
    return [rows[0::2].reshape(-1), rows[1::2].reshape(-1), rows.reshape(-1)]


def endings(values: Function, size: int, times: int, lengths: list[int]) -> list[Array]:
    """For each length, the last so many values of every call."""
    rows = repeated(values, size, times)
    return [rows[:, -length:].reshape(-1) for length in lengths]


def very_large(values: Function, seed: int, calls: int) -> list[Any]:
    """Of calls past 2^24 values: the non-finite ones, the zeros, and the start of each 2^20."""
    paddle.seed(seed)
    non_finite = zeros = 0
    for _ in range(calls):
        y = values(VERY_LARGE)
        non_finite += len(y) - int(np.count_nonzero(np.isfinite(y)))
        zeros += int(np.count_nonzero(y == 0))
    starts = [y[at : at + 4096] for at in range(0, len(y), 2**20)]
    return [non_finite, zeros, np.concatenate(starts)]


def never_changing(shaped: Function, shapes: list[list[int]], item_bytes: int) -> list[Any]:
    """The first shape in which some element is the same in 128 calls, and that element."""
    for shape in shapes:
        size = int(np.prod(shape))
        dirty_memory(size * item_bytes)
        first = shaped(shape)
        same = np.ones(len(first), bool)
        for _ in range(127):
            dirty_memory(size * item_bytes)
            again = shaped(shape)
            same &= (again == first) | (np.isnan(again) & np.isnan(first))
            if not same.any():
                break
        else:
            return [shape, int(np.argmax(same))]
    return []


def rows_of_huge(draw: Function, view: Function, shape: list[int], chosen: list[int]) -> Array:
    x = draw(shape)
    # Reading a view would copy the whole of its base.
    return np.array([view(read(x[row].cpu().clone())) for row in chosen])


def element(y: Array, index: int) -> float:
    return y[index].item()


def sha256(y: Array) -> str:
    return hashlib.sha256(y.tobytes()).hexdigest()[:16]
