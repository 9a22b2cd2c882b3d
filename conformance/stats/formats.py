"""Number formats: raw bits, rounding and ULPs.

A *raw* array is what ``Tensor.numpy()`` gives, so bfloat16 is ``uint16``. *Values* are the same
numbers widened without loss to float64, complex128 or int64.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]

# Significand bits, and the exponents of the least normal and the greatest finite number.
FLOATS = {
    "float16": (11, -14, 15),
    "bfloat16": (8, -126, 127),
    "float32": (24, -126, 127),
    "float64": (53, -1022, 1023),
}
COMPLEX_PARTS = {"complex64": "float32", "complex128": "float64"}


def part_of(dtype: str) -> str:
    """The dtype of one part of a complex value; a real dtype is its own."""
    return COMPLEX_PARTS.get(dtype, dtype)


def largest(dtype: str) -> float:
    """The greatest finite number of a float dtype."""
    precision, _, top = FLOATS[part_of(dtype)]
    return (2.0 - 2.0 ** (1 - precision)) * 2.0**top


def ulp(values: ArrayLike, dtype: str) -> Array:
    """The gap between each value's magnitude and the next number of a float dtype."""
    precision, bottom, _ = FLOATS[part_of(dtype)]
    exponent = np.frexp(np.maximum(np.abs(np.asarray(values, np.float64)), 2.0**bottom))[1]
    return np.ldexp(1.0, exponent - precision)


def round_to(values: ArrayLike, dtype: str, mode: Any = np.rint) -> Array:
    """Round real values to a float dtype, once, with np.rint, np.floor, np.ceil or np.trunc."""
    exact = np.asarray(values, np.float64)
    gap = ulp(exact, dtype)
    rounded = mode(exact / gap) * gap
    return np.where(np.abs(rounded) > largest(dtype), np.copysign(np.inf, rounded), rounded)


def decode(raw: Array, dtype: str) -> Array:
    """Widen a raw array to values."""
    if dtype == "bfloat16":
        raw = (raw.astype(np.uint32) << np.uint32(16)).view(np.float32)
    with np.errstate(invalid="ignore"):  # a signalling NaN is data here
        return raw.astype({"f": np.float64, "c": np.complex128}.get(raw.dtype.kind, np.int64))


def encode(values: ArrayLike, dtype: str) -> Array:
    """The raw array that holds `values`, rounded to nearest."""
    if dtype == "bfloat16":
        single = round_to(values, dtype).astype(np.float32)
        return np.asarray(single.view(np.uint32) >> np.uint32(16)).astype(np.uint16)
    with np.errstate(over="ignore"):
        return np.asarray(values).astype(dtype)


def words(raw: Array) -> Array:
    """A raw array as flat unsigned integers; a complex value gives two."""
    flat = np.ascontiguousarray(raw).reshape(-1)
    return flat.view(f"u{flat.itemsize // (2 if flat.dtype.kind == 'c' else 1)}")


def ulp_distance(first: float, second: float, dtype: str) -> int:
    """How many steps of the dtype lie between two of its real values."""
    dtype = part_of(dtype)
    if dtype not in FLOATS:
        return abs(int(first) - int(second))
    bits = words(encode([first, second], dtype))
    sign = 1 << (8 * bits.itemsize - 1)
    one, other = (sign - word if word & sign else word for word in bits.tolist())
    return abs(one - other)
