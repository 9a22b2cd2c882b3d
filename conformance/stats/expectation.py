"""A law as it looks once rounded to a dtype: bounds on its CDF at values of that dtype."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from conformance.stats import formats
from conformance.stats.formats import Array
from conformance.stats.laws import Integers, Law

HALF_TYPES = ("float16", "bfloat16")
# A sound kernel may start from uniforms with only 23 bits, which moves any probability this much.
SOURCE_STEP = 2.0**-23
# Error allowed for a kernel's arithmetic, in ULPs of the type that it computes in.
ARITHMETIC_ULPS = 4


@dataclass(frozen=True)
class Expectation:
    """For each edge, a correct kernel has least <= P(value <= edge) <= most."""

    law: Law
    dtype: str
    edges: Array
    least: Array
    most: Array
    # The one number that stands for the values up to each edge, and for those past the last.
    middles: Array


def working_type(dtype: str) -> str:
    """The NumPy type that holds a dtype's values exactly and sorts them fast."""
    return {"float16": "float32", "bfloat16": "float32", "bool": "int32"}.get(dtype, dtype)


@lru_cache(maxsize=8)
def expect(law: Law, dtype: str, nearest: bool = False) -> Expectation:
    """The law in `dtype`, under any faithful rounding or, if `nearest`, rounding to nearest."""
    edges = _edges(law, dtype)
    if dtype not in formats.FLOATS:
        below, above, following = edges, edges, edges + 1.0
    else:
        following = _next_up(edges, dtype)
        if law.whole:
            following = np.maximum(following, edges + 1)
            below, above = edges, following - 1
        elif nearest:
            middle, error = (edges + following) / 2, arithmetic_error(law, "float32", edges)
            below, above = middle - error, middle + error
        else:
            error = arithmetic_error(law, dtype, edges)
            below, above = edges - error, following + error
    least = np.maximum(law.cdf(below) - SOURCE_STEP, 0.0)
    most = np.minimum(law.cdf(above) + SOURCE_STEP, 1.0)
    middles = np.concatenate([edges[:1], (following[:-1] + edges[1:]) / 2, following[-1:]])
    middles = middles.clip(*support(law, dtype))
    return Expectation(law, dtype, edges.astype(working_type(dtype)), least, most, middles)


def arithmetic_error(law: Law, dtype: str, values: Array) -> Array:
    """How far a sound kernel's result may be from the exact one, before its last rounding."""
    scale = np.maximum(np.abs(values), law.anchor)
    error = ARITHMETIC_ULPS * formats.ulp(scale, working_type(dtype))
    flushed = 2.0 ** formats.FLOATS[dtype][1]
    return error + flushed + formats.ulp(scale, dtype) - formats.ulp(values, dtype)


@lru_cache(maxsize=8)
def support(law: Law, dtype: str) -> tuple[float, float]:
    """The least and greatest value allowed. A real bound may be rounded outward; a count not."""
    if dtype not in formats.FLOATS:
        limits = np.iinfo(working_type(dtype))
        return max(law.low, limits.min), min(law.high, limits.max)
    down, up = (np.ceil, np.floor) if law.whole else (np.floor, np.ceil)
    return float(formats.round_to(law.low, dtype, down)), float(
        formats.round_to(law.high, dtype, up)
    )


@lru_cache(maxsize=8)
def likeliest(law: Law, dtype: str) -> float:
    """An upper bound on the chance of any one value, from a kernel with the dtype's precision."""
    if law.whole:
        if isinstance(law, Integers):
            return 1 / (law.high - law.low + 1)
        points = np.unique([law.grid()[0] - 1, *law.grid()])
        return min(1.0, 1.01 * float(np.max(np.diff(law.cdf(points)) / np.diff(points))))
    points = law.quantiles(np.linspace(-5, 5, 201))
    density = np.diff(law.cdf(points)) / np.diff(points)
    spacing = formats.ulp(np.maximum(np.abs(points[1:]), law.anchor), dtype)
    source = 2.0**-48 if dtype == "float64" else SOURCE_STEP
    return min(1.0, 2 * float(np.max(density * spacing)) + 2 * source)


@lru_cache(maxsize=8)
def _edges(law: Law, dtype: str) -> Array:
    grid = law.grid()
    if dtype not in formats.FLOATS:
        guard = max(int(law.low) - (law.low < law.high), np.iinfo(working_type(dtype)).min)
        return np.unique(np.append(grid.astype(np.int64), guard))
    grid = np.clip(grid[~np.isnan(grid)], -formats.largest(dtype), formats.largest(dtype))
    edges = formats.round_to(grid, dtype, np.floor)
    if dtype in HALF_TYPES and not law.whole:  # few enough to count each value on its own
        every = formats.decode(np.arange(2**16, dtype=np.uint16).view(_raw(dtype)), dtype)
        edges = every[(every >= edges.min()) & (every <= edges.max())]
    bounds = [bound for bound in support(law, dtype) if math.isfinite(bound)]
    if bounds and not law.whole:  # so that the values on a bound have a bin to themselves
        edges = np.concatenate([edges, bounds, -_next_up(-np.array(bounds), dtype)])
    return np.unique(np.concatenate([edges, _guards(law, dtype)]) + 0.0)


def _guards(law: Law, dtype: str) -> Array:
    """Edges clear of each finite bound, so that a value far outside is counted as such.

    A constant needs none: every other value is counted as impossible.
    """
    bounds, outward = np.array(support(law, dtype)), np.array([-1, 1])
    bounds, outward = bounds[np.isfinite(bounds)], outward[np.isfinite(bounds)]
    gap = 4 * formats.ulp(bounds, dtype) + 2 * arithmetic_error(law, dtype, bounds)
    guards = (
        bounds[:1] - (law.low < law.high)
        if law.whole
        else bounds + outward * (gap + law.standard[1] / 16)
    )
    top = formats.largest(dtype)
    return formats.round_to(guards.clip(-top, top), dtype, np.floor)


def _raw(dtype: str) -> str:
    return "uint16" if dtype == "bfloat16" else dtype


def _next_up(values: Array, dtype: str) -> Array:
    return formats.round_to(np.nextafter(values, np.inf), dtype, np.ceil)
