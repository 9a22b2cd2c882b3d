"""What becomes of an op's parameters before a kernel draws, on every device."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from conformance.stats.formats import COMPLEX_PARTS, FLOATS, Array
from conformance.streams.arithmetic import cast, working_type

Params = Mapping[str, Any]

NAMES = {
    "gaussian": ("mean", "std"),
    "gaussian_inplace": ("mean", "std"),
    "truncated_gaussian_random": ("mean", "std", "a", "b"),
    "random": ("low", "high"),
    "uniform": ("min", "max"),
    "uniform_inplace": ("min", "max"),
    "randint": ("low", "high"),
    "exponential": ("rate",),
    "bernoulli": ("p",),
    "dropout": ("p",),
    "rrelu": ("lower", "upper"),
    "poisson": ("rate",),
    "binomial": ("count", "p"),
    "standard_gamma": ("alpha",),
    "dirichlet": ("alpha",),
    "multinomial": ("weights",),
    "randperm": (),
    "gumbel_softmax": ("logits", "temperature"),
    "log_normal": ("mean", "std"),
    "cauchy": ("loc", "scale"),
    "geometric": ("p",),
    "bernoulli_inplace": ("p",),
}
WITHOUT_OP_SEED = tuple(
    op for op in NAMES if not op.startswith(("gaussian", "uniform", "truncated"))
)
WIDE_RANGE = 2**28  # from here on, `random` uses 64-bit words


def uncovered(device: str, op: str, dtype: str, op_seed: int) -> str:
    """Say which call a model does not predict."""
    return f"no {device} model of {op} in {dtype}" + (" with an op seed" if op_seed else "")


def narrowed(op: str, dtype: str, params: Params) -> list[Any]:
    """Real parameters in the working type, after the op's signature has cut them to float32."""
    real = np.dtype(working_type(dtype)).type
    return [real(np.float32(params[name])) for name in NAMES[op]]


def by_element(parameter: Any, dtype: str) -> Callable[[Array], Array]:
    """A tensor parameter's value at each index. A number, or a shorter array, is repeated."""
    values = cast(np.ravel(parameter), dtype)
    return lambda index: values[index % np.uint64(len(values))]


def row_length(name: str, params: Params, size: int) -> int:
    """Of a parameter whose rows are the output's."""
    *_, length = np.shape(params[name]) or (0,)
    if not length or size % length:
        raise ValueError(f"{name} must be a row as long as the output's last axis")
    return length


def gaussian_parameters(dtype: str, params: Params) -> tuple[Any, Any]:
    """The mean and std of a real value, or of each part of a complex one."""
    mean, std = narrowed("gaussian", dtype, params)
    if dtype in COMPLEX_PARTS:
        std = type(std)(np.float32(math.sqrt(float(std) ** 2 / 2)))
    return mean, std


def randint_range(params: Params) -> tuple[int, int]:
    """The least value of `randint`, and how many values it has."""
    low, high = _bounds("randint", params, 32)
    return low, high - low


def random_range(dtype: str, params: Params) -> tuple[int, int]:
    """The same for `random`, which moves in a bound that a float dtype would round outwards."""
    low, high = _bounds("random", params, 64)
    if dtype in FLOATS:
        if (first := _through(low + 1, dtype)) < low:
            low = first + _gap(low + 1, dtype)
        if (last := _through(high - 1, dtype)) >= high:
            high = last - _gap(high - 1, dtype)
        if low >= high:
            raise ValueError(f"random has no {dtype} value between its bounds")
    return low, high - low


def _bounds(op: str, params: Params, bits: int) -> tuple[int, int]:
    low, high = params["low"], params["high"]
    if not -(2 ** (bits - 1)) <= low < high < 2 ** (bits - 1) or low % 1 or high % 1:
        raise ValueError(f"{op} takes {bits}-bit integers with low < high, not {low} and {high}")
    return int(low), int(high)


def _through(number: int, dtype: str) -> int:
    """An integer cast to a float dtype and back; x86 gives -2^63 for what does not fit."""
    value = float(cast(np.int64(number), dtype))
    return int(value) if abs(value) < 2**63 else -(2**63)


def _gap(number: int, dtype: str) -> int:
    return 1 << (abs(number).bit_length() - FLOATS[dtype][0])
