"""Ops that Paddle writes in Python, as arithmetic on one of its CUDA kernels."""

import numpy as np

from conformance.stats import formats
from conformance.stats.formats import Array
from conformance.streams import cuda_fills, tolerance
from conformance.streams.arithmetic import cast
from conformance.streams.grid import Generator
from conformance.streams.output import Output, within
from conformance.streams.parameters import Params

_STANDARD = {"mean": 0.0, "std": 1.0}


def log_normal(generator: Generator, dtype: str, size: int, params: Params, op_seed: int) -> Output:
    """With the mean as a tensor: the exponential of a standard normal, scaled and shifted."""
    normals = cuda_fills.gaussian(generator, dtype, size, _STANDARD, 0)
    mean, std = cast([params["mean"], params["std"]], dtype)

    def at(index: Array) -> Array:
        return cast(np.exp(cast(cast(normals.at(index) * std, dtype) + mean, dtype)), dtype)

    return Output(size, at, tolerance.relative(dtype, 4 + 2 * abs(mean) + 80 * abs(std)))


def cauchy(generator: Generator, dtype: str, size: int, params: Params, op_seed: int) -> Output:
    """loc + scale × tan(π (z − 1/2)) of a standard normal z."""
    normals = cuda_fills.gaussian(generator, dtype, size, _STANDARD, 0)
    loc, scale = float(np.float32(params["loc"])), float(cast(params["scale"], dtype))

    def rows(index: Array) -> Array:
        z = normals.at(index)
        angle = cast(cast(z - 0.5, dtype) * cast(np.pi, dtype), dtype)
        error = np.pi * normals.tolerance(z) + 4 * formats.ulp(angle, dtype)
        value, low, high = loc + scale * np.tan([angle, angle - error, angle + error])
        # Across a pole, the tangent may be anything.
        low, high = np.where(low <= high, [low, high], [[-np.inf], [np.inf]])
        rounding = 4 * formats.ulp(np.abs(value) + abs(loc), dtype)
        return np.stack([cast(value, dtype), low - rounding, high + rounding])

    return within(size, rows)


def geometric(generator: Generator, dtype: str, size: int, params: Params, op_seed: int) -> Output:
    """log(u) / log(1 − p), with u from the least normal number up."""
    bounds = {"min": 2.0 ** formats.FLOATS[dtype][1], "max": 1.0}
    units = cuda_fills.uniform(generator, dtype, size, bounds, 0)
    log_miss = np.log1p(-float(np.float32(params["p"])))
    return Output(
        size,
        lambda index: cast(np.log(units.at(index)) / log_miss, dtype),
        tolerance.relative(dtype, 8),
    )


def bernoulli_inplace(
    generator: Generator, dtype: str, size: int, params: Params, op_seed: int
) -> Output:
    """1 where a uniform in the dtype is below p, and 0 where it is above. An equal one stays."""
    units = cuda_fills.uniform(generator, dtype, size, {"min": 0.0, "max": 1.0}, 0)
    p = cast(params["p"], dtype)

    def at(index: Array) -> Array:
        unit = units.at(index)
        return np.where(unit == p, p, 1.0 * (unit < p))

    return Output(size, at, tolerance.EXACT)
