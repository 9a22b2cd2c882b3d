"""Statistics in their plainest form.

Reproductions print these functions, so they use only NumPy and each other. A `sample` is an
iterable of flat arrays, one for each call.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from conformance.stats.formats import Array

Sample = Iterable[Array]
CHUNK = 2**20


def chunks(sample: Sample) -> Iterator[Array]:
    for values in sample:
        for start in range(0, len(values), CHUNK):
            yield values[start : start + CHUNK]


def count_between(sample: Sample, low: float, high: float) -> int:
    """Finite values in (low, high]."""
    wide = (x.astype("float64") if x.dtype.kind == "f" else x for x in chunks(sample))
    return sum(int(np.count_nonzero(np.isfinite(x) & (x > low) & (x <= high))) for x in wide)


def count_non_finite(sample: Sample) -> int:
    return sum(int(np.count_nonzero(~np.isfinite(x))) for x in sample)


def count_impossible(
    sample: Sample, low: float, high: float, whole: bool, holes: Sequence[int]
) -> int:
    """Finite values outside [low, high], in a hole, or not whole where they should be."""
    total = 0
    for x in chunks(sample):
        x = x[np.isfinite(x)].astype("float64") if x.dtype.kind == "f" else x
        wrong = (x < low) | (x > high) | np.isin(x, holes) | (whole & (x != np.floor(x)))
        total += int(np.count_nonzero(wrong))
    return total


def moment(
    sample: Sample,
    order: int,
    centre: float,
    spread: float,
    support: tuple[float, float],
    step: float = 0.0,
) -> float:
    """The mean of a Hermite polynomial of the scores of the levelled values."""
    total, n = 0.0, 0
    for x in chunks(sample):
        finite = levelled(x[np.isfinite(x)], *support, step)
        total, n = total + hermite(finite, order, centre, spread).sum(), n + len(x)
    return float(total / n)


def levelled(x: Array, low: float, high: float, step: float) -> Array:
    """Values clipped to [low, high], and rounded to a multiple of `step` unless that is 0."""
    clipped = x.astype("float64").clip(float(low), float(high))
    return np.rint(clipped / step) * step if step else clipped


def hermite(x: Array, order: int, centre: float, spread: float) -> Array:
    z = np.clip((x - centre) / spread, -6, 6)
    return np.polynomial.hermite_e.hermeval(z, [0] * order + [1])


def tallies(sample: Sample) -> Iterator[Array]:
    """For each 2^20 values, how often each finite one occurs."""
    return (np.unique(x[np.isfinite(x)], return_counts=True)[1] for x in chunks(sample))


def count_ties(sample: Sample) -> int:
    """Finite values that equal an earlier one of the same 2^20."""
    return sum(int(counts.sum()) - len(counts) for counts in tallies(sample))


def commonest(sample: Sample) -> int:
    """How often the commonest finite value of any 2^20 occurs."""
    return max(int(counts.max(initial=0)) for counts in tallies(sample))


def count_echoes(sample: Sample) -> int:
    """Values that equal the one before."""
    return sum(int(np.count_nonzero(x[1:] == x[:-1])) for x in chunks(sample))


def count_using_bits(sample: Sample, mask: int, dtype: str | None = None) -> int:
    """Floats with any bit of `mask` set, when they are held in `dtype`."""
    held = (np.asarray(x, dtype) for x in chunks(sample))
    return sum(int(np.count_nonzero(x.view(f"u{x.itemsize}") & mask)) for x in held)


def count_odd(sample: Sample) -> int:
    with np.errstate(invalid="ignore"):
        return sum(int(np.count_nonzero(x.astype("int64") & 1)) for x in chunks(sample))


def scores(x: Array, centre: float, spread: float, sizes: bool = False) -> Array:
    """Standardised values clipped at 2, or twice their magnitudes, less their mean."""
    with np.errstate(over="ignore"):
        z = np.subtract(x, centre, dtype="float32")
        z *= np.float32(1 / spread)
    np.clip(z, -2, 2, out=z)
    if sizes:
        np.abs(z, out=z)
        z *= 2
    mean = z.mean()
    if np.isnan(mean):
        mean = np.nan_to_num(z, copy=False).mean()
    z -= mean
    return z


def lagged_sums(z: Array, lags: Sequence[int]) -> list[float]:
    """For each lag, the sum of z[i] * z[i - lag]."""
    # A block stays in the cache for all the lags. With smaller ones, threads queue for the GIL.
    totals, block = [0.0] * len(lags), 2**18
    for first in range(0, len(z), block):
        end = min(first + block, len(z))
        for index, lag in enumerate(lags):
            if (start := max(first, lag)) < end:
                # Not `@`, which keeps the GIL when its result is small.
                totals[index] += float(z[start:end].dot(z[start - lag : end - lag]))
    return totals


def lag_covariance(sample: Sample, lag: int, centre: float, spread: float, sizes: bool) -> float:
    total, pairs = 0.0, 0
    for x in chunks(sample):
        z = scores(x, centre, spread, sizes)
        total, pairs = total + lagged_sums(z, [lag])[0], pairs + len(z) - lag
    return total / pairs


def covariance(a: Array, b: Array, shift: int, centre: float, spread: float, sizes: bool) -> float:
    """Between the scores of a[i + shift] and b[i]; `shift` may be negative."""
    za, zb = scores(a, centre, spread, sizes), scores(b, centre, spread, sizes)
    za, zb = (za[shift:], zb[: len(zb) - shift]) if shift >= 0 else (za[:shift], zb[-shift:])
    return float(za @ zb) / len(za)


def excerpts(sample: Sample, later: bool = False) -> list[Array]:
    """The first 2^20 values, and the start of each later 2^20."""
    return [x[: 1024 if i or later else None].copy() for i, x in enumerate(chunks(sample))]


def excerpt(sample: Sample) -> Array:
    return np.concatenate(excerpts(sample))


def repeated_runs(x: Array, length: int) -> int:
    """How many runs of `length` values, a power of two, repeat an earlier run."""
    digest = np.ascontiguousarray(x).view(f"u{x.itemsize}").astype("uint64")
    span = 1
    while span < length:
        # A factor for each span: with one for all, runs that swap two small numbers would collide.
        mixed = digest[:-span] ^ (digest[:-span] >> np.uint64(29))
        mixed *= np.uint64(pow(0x9E3779B97F4A7C15, span, 2**64))
        mixed ^= mixed >> np.uint64(32)
        mixed += digest[span:]
        digest, span = mixed, 2 * span
    digest.sort()
    return int(np.count_nonzero(digest[1:] == digest[:-1]))


def excess_shared(a: Array, b: Array) -> float:
    """Values found in both arrays, beyond what a random split of the two would give.

    The unit is the square root of the number of values that occur more than once.
    """
    pooled, first, second = (
        np.unique(x, return_counts=True)[1] for x in (np.concatenate([a, b]), a, b)
    )
    shared = len(first) + len(second) - len(pooled)
    repeated = pooled[pooled > 1]
    return float((shared - np.sum(1 - 2.0 ** (1 - repeated))) / np.sqrt(max(len(repeated), 1)))


def cdf_distance(columns: Array, reference: Array) -> float:
    """The greatest two-sample KS distance between a column and the reference."""
    ordered, known = np.sort(columns.reshape(len(columns), -1), axis=0), np.sort(reference)
    steps = np.arange(len(ordered) + 1)[:, None] / len(ordered)
    above = steps[1:] - np.searchsorted(known, ordered, "right") / len(known)
    below = np.searchsorted(known, ordered, "left") / len(known) - steps[:-1]
    return float(max(above.max(), below.max()))


def differences(a: Any, b: Any) -> int:
    """Elements whose bits differ; all of them if shapes or types do."""
    a, b = np.asarray(a), np.asarray(b)
    if a.shape != b.shape or a.dtype != b.dtype:
        return max(a.size, b.size, 1)
    first, second = (np.frombuffer(x.tobytes(), "uint8").reshape(-1, x.itemsize) for x in (a, b))
    return int(np.count_nonzero((first != second).any(axis=1)))


def mismatches(seen: Any, expected: Any, tolerance: float = 0.0) -> int:
    """Elements off by more than a relative tolerance; all of them if the shapes differ."""
    seen, expected = np.asarray(seen), np.asarray(expected)
    if seen.shape != expected.shape:
        return max(seen.size, expected.size, 1)
    close = np.isclose(seen, expected, rtol=tolerance, atol=0.0, equal_nan=True)
    return int(np.count_nonzero(~close))


def twins(arrays: Sequence[Array]) -> int:
    """Arrays that equal an earlier one."""
    return len(arrays) - len({x.tobytes() for x in arrays})


def copies(x: Array, count: int) -> Array:
    return np.array([x] * count)


def beyond(count: int, allowed: int) -> int:
    return max(count - allowed, 0)


def count_equal(x: Array, value: int) -> int:
    return int(np.count_nonzero(x == value))


def joined(*arrays: Array) -> Array:
    return np.concatenate(arrays)


def unequal(seen: Any, expected: Any) -> int:
    return int(seen != expected)


def itself(figure: float) -> float:
    return figure


def non_zero(x: Array) -> int:
    return int(np.count_nonzero(x))
