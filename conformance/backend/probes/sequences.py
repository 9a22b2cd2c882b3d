"""Batches, and calls of several ops in turn."""

import numpy as np

from conformance.backend.calls import Function
from conformance.backend.tensors import read, tensor
from conformance.stats.formats import Array


def in_shape(draw: Function, view: Function, shape: list[int], op_seed: int) -> Array:
    return view(read(draw(shape, op_seed)))


def in_batch(
    operand: Function, apply: Function, view: Function, dtype: str, shape: list[int]
) -> Array:
    """The op on equal rows, each of which is its usual operand."""
    height, width = shape
    return view(read(apply(tensor(np.tile(read(operand([width])), [height, 1]), dtype), 0, width)))


def alternating(first: Function, second: Function, sizes: list[int], times: int) -> list[Array]:
    """Two ops take turns. Each has an array, with a row for each of its calls."""
    rounds = [(first(sizes[0]), second(sizes[1])) for _ in range(times)]
    return [np.array(calls) for calls in zip(*rounds, strict=True)]
