"""C++ and CUDA arithmetic that NumPy lacks."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from conformance.stats.formats import FLOATS, Array, part_of, round_to


def working_type(dtype: str) -> str:
    """The real type in which a kernel computes: half types use float32."""
    return "float64" if part_of(dtype) == "float64" else "float32"


def cast(numbers: ArrayLike, dtype: str) -> Array:
    """``static_cast`` to a real dtype, widened to values. Half types go through float32."""
    if dtype not in FLOATS:
        return np.asarray(numbers).astype(dtype).astype(np.int64)
    with np.errstate(over="ignore"):
        wide = np.asarray(numbers).astype(working_type(dtype)).astype(np.float64)
    return wide if dtype == working_type(dtype) else round_to(wide, dtype)


def join(real: Array, imaginary: Array) -> Array:
    """Complex values from their parts, which may be infinite."""
    return np.stack([real, imaginary], axis=-1).view(np.complex128)[..., 0]


def fused(numbers: Array, scale: Any, shift: Any) -> Array:
    """`numbers` × `scale` + `shift` without rounding the product, as nvcc compiles it."""
    scale, shift = float(scale), float(shift)
    product = numbers.astype(np.float64) * scale
    total = product + shift
    if numbers.dtype == np.float32:  # the product is exact in float64
        return total.astype(np.float32)
    (a, b), (c, d) = _halves(numbers), _halves(scale)
    lost_in_product = a * c - product + a * d + b * c + b * d
    added = total - product
    lost_in_sum = (product - (total - added)) + (shift - added)
    return np.where(np.isfinite(total), total + (lost_in_product + lost_in_sum), total)


def _halves(number: Any) -> tuple[Any, Any]:
    """Veltkamp's split into two parts whose products are exact."""
    scaled = number * (2.0**27 + 1)
    high = scaled - (scaled - number)
    return high, number - high
