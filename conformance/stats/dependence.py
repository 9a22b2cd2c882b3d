"""Dependence within one array: at every lag, and among several values in a row.

The tests hold for any distribution. Reproductions print the functions that measure.
"""

import math
from functools import reduce
from typing import Any

import numpy as np

from conformance.stats import bounds, formats, order
from conformance.stats.expectation import likeliest
from conformance.stats.formats import Array
from conformance.stats.laws import Integers, Law
from conformance.stats.measures import scores
from conformance.stats.reading import Reading

DIGITS = 32
# Values in a row, and the bins for each.
TUPLES = ((3, 32), (4, 8), (10, 2))
# Bins for each of the two values that make a birthday.
DAYS = 2**20


def is_rare(law: Law) -> bool:
    """Whether nearly all values are the same, as with a coin that seldom falls heads."""
    return law.whole and law.standard[1] < 0.1


def autocovariance(x: Array, lag: int, centre: float, spread: float, sizes: bool) -> float:
    z = scores(x, centre, spread, sizes)
    return float(np.mean(z[lag:] * z[:-lag], dtype="float64"))


def every_lag(x: Array, law: Law, alpha: float) -> list[Reading]:
    """Values, and magnitudes, are uncorrelated at each lag up to 15/16 of the length.

    A reading's first argument is its lag.
    """
    from scipy import fft

    if is_rare(law):
        return [_coincidences(x, law, alpha)]
    n, readings = len(x), []
    size = fft.next_fast_len(2 * n, real=True)
    roots = np.sqrt(np.arange(n - 1, n // 16, -1, dtype="float32"))
    # Where there are two values, magnitudes say no more than they do.
    for sizes in (False,) if law.whole and law.high - law.low == 1 else (False, True):
        z = scores(x, *law.standard, sizes)
        sums = fft.irfft(np.abs(fft.rfft(z, size)) ** 2, size)[1 : len(roots) + 1]
        lag, std = 1 + int(np.argmax(np.abs(sums) / roots)), float(z.std())
        each = alpha / (2 * len(roots))
        limit = bounds.covariance_limit(n - lag, n - lag, (std, std), order.SCORE_WIDTH, each)
        fault = f"{'magnitudes' if sizes else 'values'} {lag} apart are correlated"
        what, arguments = "covariance of their scores", (lag, *law.standard, sizes)
        seen = autocovariance(x, *arguments)
        readings.append(Reading("lag", fault, what, seen, -limit, limit, autocovariance, arguments))
    return readings


def rare_pairs(x: Array, lag: int, usual: int) -> int:
    rare = x != usual
    return int(np.count_nonzero(rare[lag:] & rare[:-lag]))


def _coincidences(x: Array, law: Law, alpha: float) -> Reading:
    """Rare values hardly move a covariance, so their pairs are counted."""
    n, usual = len(x), round(law.standard[0])
    places = np.flatnonzero(x != usual)
    gaps = np.subtract.outer(places[:1024], places[:1024])
    lag = 1 + int(np.bincount(gaps[gaps > 0] - 1, minlength=1).argmax())
    # Okamoto's bound on their chance. The pairs at a lag form two sets of independent ones.
    chance = (math.sqrt(len(places) / n) + math.sqrt(math.log(2 / alpha) / n)) ** 2
    most = 2 * bounds.binomial_range(n // 2, 0, chance**2, alpha / (2 * n))[1]
    fault, arguments = f"rare values come in pairs, {lag} apart", (lag, usual)
    seen = rare_pairs(x, *arguments)
    return Reading("lag", fault, "such pairs", seen, 0, most, rare_pairs, arguments)


def digits(x: Array, step: float) -> Array:
    """Five bits of each value: the last ones of x / step or, if `step` is 0, its quantile.

    The quantiles are those of the first quarter, which is then left out.
    """
    if not step:
        first, rest = np.sort(x[: len(x) // 4]), x[len(x) // 4 :]
        found = np.zeros(len(rest), "uint8")
        for edge in first[len(first) * np.arange(1, DIGITS) // DIGITS]:
            found += rest > edge
        return found
    with np.errstate(all="ignore"):
        whole = np.floor(x / np.float64(step)).astype("int64") if x.dtype.kind == "f" else x
    return (whole & (DIGITS - 1)).astype("uint8")


def waves(found: Array, low: bool, width: int, bins: int) -> tuple[Array, Array]:
    """The Fourier transforms of the histograms of tuples, and of single values."""
    found = found & (bins - 1) if low else found // (DIGITS // bins)
    tuples = found[: len(found) // width * width].reshape(-1, width)
    index = np.zeros(len(tuples), "uint16")
    for column in tuples.T:
        index = index * np.uint16(bins) + column
    table = np.bincount(index, minlength=bins**width).reshape([bins] * width) / len(tuples)
    single = np.mean([np.moveaxis(table, k, 0).reshape(bins, -1).sum(1) for k in range(width)], 0)
    return np.fft.fftn(table), np.fft.fft(single)


def wave_excess(x: Array, step: float, bins: int, wave: list[int]) -> float:
    """How far one Fourier coefficient of tuples is from that of independent values."""
    joint, single = waves(digits(x, step), step > 0, len(wave), bins)
    return float(abs(joint[tuple(wave)] - single[wave].prod()))


def series(x: Array, law: Law, dtype: str, alpha: float) -> list[Reading]:
    """Three, four and ten values in a row are independent, in their first bits and their last."""
    centre, spread = law.standard
    last = float(formats.ulp(abs(centre) + spread, dtype)) if dtype in formats.FLOATS else 1.0
    readings, each = [], alpha / (4 * len(TUPLES))
    for step in (0.0, max(last, float(law.whole))):
        found = digits(x, step)
        for width, bins in TUPLES:
            joint, single = waves(found, step > 0, width, bins)
            count, size = len(found) // width, np.abs(single)
            raised = size + wave_error(count * width, each / bins) * (np.arange(bins) > 0)
            limits = wave_error(count, each / joint.size) + _outer(raised, width)
            limits -= _outer(size, width)
            excess = np.abs(joint - _outer(single, width))
            at = np.unravel_index(np.argmax(excess / limits), joint.shape)
            wave = [int(k) for k in at]
            fault = f"{'the last bits of ' * (step > 0)}{width} values in a row are dependent"
            what = f"excess of the Fourier coefficient {wave} in {bins} bins a value"
            seen, limit, arguments = float(excess[at]), float(limits[at]), (step, bins, wave)
            readings.append(Reading("series", fault, what, seen, 0, limit, wave_excess, arguments))
    return readings


def _outer(factor: Array, times: int) -> Any:
    return reduce(np.multiply.outer, [factor] * times)


def wave_error(n: int, alpha: float) -> float:
    """How far the mean of n points on the unit circle strays: Hoeffding, in eight directions."""
    return math.sqrt(2 * math.log(8 / alpha) / n) / math.cos(math.pi / 8)


def has_birthdays(law: Law, dtype: str) -> bool:
    """Whether the values are spread evenly, and finely enough to show a generator's lattice."""
    if isinstance(law, Integers):
        return law.high - law.low >= DAYS
    return law.family == "uniform" and dtype in ("float32", "float64")


def days_of(x: Array, low: float, high: float) -> Array:
    shares = np.nan_to_num((x.astype("float64") - low) / (high - low)).clip(0, 1)
    return np.minimum(shares * DAYS, DAYS - 1).astype("int64")


def groups_with_equal_spacings(x: Array, low: float, high: float, members: int) -> int:
    """Two values make a birthday. A group counts if two gaps between its birthdays are equal."""
    pairs = days_of(x[: len(x) // (2 * members) * 2 * members], low, high).reshape(-1, members, 2)
    gaps = np.sort(np.diff(np.sort(pairs[..., 0] * DAYS + pairs[..., 1])))
    return int((gaps[:, 1:] == gaps[:, :-1]).any(axis=1).sum())


def birthdays(x: Array, law: Law, dtype: str, alpha: float) -> list[Reading]:
    """Pairs of values lie on no lattice, as those of a linear congruential generator do."""
    span, head = (float(law.low), float(law.high)), x[: 2**14]
    # Values that are too coarse fail the tests of precision. Here they only make the groups smaller.
    copies = np.unique(days_of(head, *span), return_counts=True)[1]
    tie = float(copies @ (copies - 1)) / len(head) ** 2
    usual = 1 / DAYS + 2 * likeliest(law, dtype)
    chance = (2 * tie if tie > 2 * usual else usual) ** 2
    members = max(min(int((8 * chance) ** (-1 / 3)), len(x) // 2), 3)
    # To repeat an earlier gap, one of m birthdays must hit one of m² / 2 days that the others fix.
    most = bounds.binomial_range(len(x) // (2 * members), 0, members**3 * chance / 2, alpha)[1]
    fault, what = "pairs of values lie on a lattice", "groups with two equal birthday spacings"
    measure, arguments = groups_with_equal_spacings, (*span, members)
    return [Reading("lattice", fault, what, measure(x, *arguments), 0, most, measure, arguments)]
