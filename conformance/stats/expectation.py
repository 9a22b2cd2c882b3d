"""A distribution as it looks once rounded to a dtype: bounds on its CDF at values of that dtype."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from conformance.stats import formats, measures
from conformance.stats.formats import Array
from conformance.stats.laws import NEAREST, Integers, Law

HALF_TYPES = ("float16", "bfloat16")
# A correct kernel may start from uniforms with only 23 bits, which moves any probability this much.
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


class Levels(NamedTuple):
    """Moments are those of the values clipped to [low, high] and rounded to a multiple of `step`."""

    low: float
    high: float
    step: float


def working_type(dtype: str) -> str:
    """The NumPy type that holds a dtype's values exactly and sorts them fast."""
    return {"float16": "float32", "bfloat16": "float32", "bool": "int32"}.get(dtype, dtype)


@lru_cache(maxsize=8)
def expect(law: Law, dtype: str, nearest: bool = False) -> Expectation:
    """The distribution in `dtype`, under any faithful rounding or, if `nearest`, to nearest."""
    edges = _edges(law, dtype)
    if dtype not in formats.FLOATS:
        following = edges + 1.0
    else:
        following = np.maximum(_next_up(edges, dtype), edges + law.whole)
    middles = np.concatenate([edges[:1], (following[:-1] + edges[1:]) / 2, following[-1:]])
    middles = middles.clip(*support(law, dtype))
    return Expectation(law, dtype, *band(law, dtype, edges, nearest), middles)


@lru_cache(maxsize=8)
def expect_levels(law: Law, dtype: str, nearest: bool = False) -> Expectation:
    """The same at the edges between the levels of `measures.levelled`, which are the middles."""
    edges, scale = _level_edges(law, dtype), levels(law, dtype)
    middles = measures.levelled(np.append(edges.astype(np.float64), scale.high), *scale)
    return Expectation(law, dtype, *band(law, dtype, edges, nearest), middles)


def band(law: Law, dtype: str, edges: Array, nearest: bool = False) -> tuple[Array, Array, Array]:
    """The edges in the working type, and the least and greatest chance of a value up to each."""
    below = above = edges
    if dtype in formats.FLOATS:
        edges = edges.astype(np.float64)
        following, rounding = _next_up(edges, dtype), NEAREST if nearest else law.rounding
        if law.whole:
            below, above = edges, np.maximum(following - 1, edges)
        elif rounding:
            toward_zero = np.where(edges < 0, edges, following)
            cut = (edges + following) / 2 if rounding == NEAREST else toward_zero
            error = arithmetic_error(law, "float32", edges)
            below, above = cut - error, cut + error
        else:
            error = arithmetic_error(law, dtype, edges)
            below, above = edges - error, following + error
    least = np.maximum(law.cdf(below) - SOURCE_STEP, 0.0)
    most = np.minimum(law.cdf(above) + SOURCE_STEP, 1.0)
    return edges.astype(working_type(dtype)), least, most


def levels(law: Law, dtype: str) -> Levels:
    """Steps are a power of two, so that rounding moves no count and no bound such as 0 or 1."""
    (centre, spread), (low, high) = law.standard, support(law, dtype)
    step, top = 2.0 ** math.floor(math.log2(spread / 128)), _top(dtype)
    return Levels(
        float(max(low, centre - 6 * spread, -top)), float(min(high, centre + 6 * spread, top)), step
    )


@lru_cache(maxsize=8)
def counted_at(law: Law, dtype: str) -> Array:
    """Both kinds of edge, in order: a summary counts the values up to each."""
    return np.union1d(_edges(law, dtype), _level_edges(law, dtype)).astype(working_type(dtype))


def arithmetic_error(law: Law, dtype: str, values: Array) -> Array:
    """How far a correct kernel's result may be from the exact one, before its last rounding."""
    scale = np.maximum(np.abs(values), law.anchor)
    error = ARITHMETIC_ULPS * formats.ulp(scale, working_type(dtype))
    flushed = 2.0 ** formats.FLOATS[dtype][1]
    return error + law.slack + flushed + formats.ulp(scale, dtype) - formats.ulp(values, dtype)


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
    if law.peak is not None:
        return law.peak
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
def _level_edges(law: Law, dtype: str) -> Array:
    """For each level but the last, the greatest value of the dtype that is rounded to it."""
    low, high, step = levels(law, dtype)
    level = np.arange(round(low / step), round(high / step))
    ties = (level + 0.5) * step
    highest = np.where(level % 2, np.nextafter(ties, -np.inf), ties)  # a tie goes to the even level
    if dtype in formats.FLOATS:
        return np.unique(formats.round_to(highest, dtype, np.floor) + 0.0)
    return np.unique(np.floor(highest).astype(np.int64))


def _top(dtype: str) -> float:
    return formats.largest(dtype) if dtype in formats.FLOATS else math.inf


@lru_cache(maxsize=8)
def _edges(law: Law, dtype: str) -> Array:
    grid = law.grid()
    if dtype not in formats.FLOATS:
        limits = np.iinfo(working_type(dtype))
        guard = max(int(law.low) - (law.low < law.high), limits.min)
        return np.unique(np.append(grid.astype(np.int64), guard).clip(limits.min, limits.max))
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
