"""How far a correct kernel may be from a model.

The models repeat each rounding that a kernel's source fixes. What is left is the error of the
maths library, and whether the compiler fuses a product with a sum.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from conformance.stats.formats import Array, ulp
from conformance.streams.arithmetic import working_type


@dataclass(frozen=True)
class Tolerance:
    """An absolute tolerance for each finite real value, and the same in words."""

    of: Callable[[Array], Array]
    text: str


EXACT = Tolerance(np.zeros_like, "exact")
# See Output.ranges.
RANGED = Tolerance(np.zeros_like, "each value within what the card's rounding allows")


def relative(dtype: str, epsilons: float) -> Tolerance:
    error = epsilons * _epsilon(working_type(dtype))
    return Tolerance(
        lambda values: ulp(values, dtype) + error * np.abs(values), f"1 ULP + {error:.2g} × |value|"
    )


def exponential(dtype: str, rate: float) -> Tolerance:
    """A float32 logarithm. Below float64 it is the fast one, which is off by up to 2^-21 near 1."""
    error, floor = 4 * _epsilon("float32"), 2.0**-21 * (dtype != "float64")
    return Tolerance(
        lambda values: ulp(values, dtype) + error * np.abs(values) + floor / abs(float(rate)),
        f"1 ULP + {error:.2g} × |value| + {floor:.2g} / rate",
    )


def uniform(dtype: str, low: float) -> Tolerance:
    """The product of the uniform and the width may or may not be rounded."""
    eps = _epsilon(working_type(dtype))
    return Tolerance(
        lambda values: ulp(values, dtype) + eps * np.abs(values - low),
        f"1 ULP + {eps:.2g} × |value − min|",
    )


def polar(dtype: str, mean: float) -> Tolerance:
    """A logarithm good to 1 ULP, and the roundings after it."""
    error = 4 * _epsilon(working_type(dtype))
    return Tolerance(
        lambda values: ulp(values, dtype) + error * np.abs(values - mean),
        f"1 ULP + {error:.2g} × |value − mean|",
    )


def cuda_normal(dtype: str, std: float) -> Tolerance:
    """About 8 epsilons, of a sine or of erfcinv, times a radius or a deviate of up to 8."""
    error = 64 * _epsilon(working_type(dtype))
    return Tolerance(
        lambda values: ulp(values, dtype) + error * abs(float(std)), f"1 ULP + {error:.2g} × std"
    )


def truncated(dtype: str, real: str, mean: float, std: float) -> Tolerance:
    """erfinv, computed in `real`, is good to 16 epsilons, and its argument to 2."""
    from scipy.special import erfinv

    eps = _epsilon(real)
    reach = 1.01 * np.sqrt(2) * erfinv(1 - eps / 2)

    def of(values: Array) -> Array:
        distance = np.abs(values - mean)
        deviate = distance / abs(float(std))
        # Further out erfinv was infinite, and the value is a bound that the kernel clamped it to.
        slope = np.where(deviate <= reach, np.sqrt(np.pi / 2) * np.exp(deviate**2 / 2), 0)
        return ulp(values, dtype) + eps * (16 * distance + 2 * slope * abs(float(std)))

    return Tolerance(of, f"1 ULP + std × ({16 * eps:.2g} |z| + {2.5 * eps:.2g} exp(z²/2))")


def _epsilon(real: str) -> float:
    return float(np.finfo(real).eps)
