"""Aperiodic inputs for swept calls, and ways to read their outputs. Reproductions print these."""

from typing import Any

import numpy as np

from conformance.stats.formats import Array


def short(values: Any) -> Array:
    """Rounded to 8 bits, which every float dtype holds."""
    fraction, exponent = np.frexp(values)
    return np.ldexp(np.rint(fraction * 256) / 256, exponent)


def wavy(shape: Any, rng: Any) -> Array:
    """Numbers of both signs, with magnitudes from 1/8 to 8."""
    return short(np.exp2(rng.uniform(-3, 3, shape))) * (2 * rng.integers(2, size=shape) - 1)


def uneven(spread: Any, length: int, scale: Any = 1.0) -> Array:
    """For each spread, its own row of numbers within a factor e^spread of `scale`."""
    spreads, which = np.unique(spread, return_inverse=True)
    place = np.arange(1, length + 1)
    rows = np.exp(spreads[:, None] * np.sin(place * (place + 997 * spreads[:, None])))
    return short(rows[which.reshape(np.shape(spread))] * np.expand_dims(scale, -1))


def holed(weights: Array, kept: int) -> Array:
    """About one weight in five is set to 0, but each row keeps `kept` or more."""
    holes = (np.frexp(weights)[0] * 256).astype("int16") % 5 == 0
    return np.where(holes & (holes.cumsum(-1) <= weights.shape[-1] - kept), 0, weights)


def spiked(shape: Any, length: int, rng: Any, run: int = 1) -> Array:
    """Rows of zeros with a run of ones, mostly from on or just before the edge of a block of 2^k."""
    block = 2 ** rng.integers(length.bit_length(), size=shape)
    place = rng.integers(length, size=shape) // block * block - rng.integers(2, size=shape)
    return ((np.arange(length) - np.expand_dims(place, -1)) % length < run).astype("float32")


def picked(rows: Array, picks: Array) -> Array:
    return np.take_along_axis(rows, picks, -1)


def component(rows: Array, name: str) -> Array:
    """The index of each row's "first", "middle", "last" or "largest" element, on a last axis."""
    length = rows.shape[-1]
    fixed = {"first": 0, "middle": length // 2, "last": length - 1}
    index = np.full(rows.shape[:-1], fixed[name]) if name in fixed else rows.argmax(-1)
    return np.expand_dims(index, -1)


def shares(weights: Array, picks: Array, order: str, rng: Any) -> Array:
    """Each pick's randomised CDF in its own row, which is uniform if the picks are correct.

    The categories are put in order of "index" or of "weight".
    """
    picks = picks.clip(0, weights.shape[-1] - 1)
    if order == "weight":
        ranking = weights.argsort(-1, kind="stable")
        weights, picks = picked(weights, ranking), picked(ranking.argsort(-1), picks)
    sums = weights.cumsum(-1, "float64")
    return (picked(sums, picks) - rng.random(picks.shape) * picked(weights, picks)) / sums[..., -1:]


def later_shares(weights: Array, picks: Array, turn: str, order: str, rng: Any) -> Array:
    """The same for one pick without replacement, among the categories that were left for it."""
    step, left = int(component(np.zeros(picks.shape[-1]), turn)[0]), weights.astype("float64")
    np.put_along_axis(left, picks[..., :step].clip(0, left.shape[-1] - 1), 0, -1)
    return shares(left, picks[..., step : step + 1], order, rng)[..., 0]
