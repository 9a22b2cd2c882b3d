"""Tests for a coarse source of uniforms, and for a value that is stuck once in a long while.

Reproductions print the functions that measure.
"""

import numpy as np

from conformance.stats import bounds
from conformance.stats.expectation import ARITHMETIC_ULPS, SOURCE_STEP, likeliest
from conformance.stats.formats import Array
from conformance.stats.laws import Law, normal
from conformance.stats.measures import Sample
from conformance.stats.reading import Reading

POLAR_BINS, POLAR_PAIRS = 2**20, 2**13
# The values that each call adds to those that are watched.
SUSPECTS = 256


def middle_ties(x: Array, low: float, high: float) -> int:
    """Values in (low, high) that equal an earlier one."""
    inside = x[(x > low) & (x < high)]
    return len(inside) - len(np.unique(inside))


def coarse(x: Array, law: Law, alpha: float) -> list[Reading]:
    """Away from the tails, values are as varied as float32 and a 23-bit source make them."""
    span = tuple(law.quantiles(np.array([-1.0, 1.0])).tolist())
    with np.errstate(all="ignore"):
        chance = ARITHMETIC_ULPS * likeliest(law, "float32") + _between_bounds(law)
    # As in fit.precision, the i-th value ties with chance at most i * chance.
    most = bounds.binomial_range(len(x), 0, len(x) * chance / 2, alpha)[1]
    fault, what = "the source of the values has too few bits", "repeated values"
    return [Reading("coarse", fault, what, middle_ties(x, *span), 0, most, middle_ties, span)]


def _between_bounds(law: Law) -> float:
    """The chance of one source value, for an inverse CDF that uses only those between its bounds."""
    if law.family != "truncnorm":
        return 0.0
    below_a, below_b = normal(0.0, 1.0).cdf(np.array(law.arguments[:2]))
    return float(SOURCE_STEP / (below_b - below_a))


def polar_ties(x: Array, lag: int, centre: float, spread: float, angle: bool) -> int:
    """Pairs of values `lag` apart whose angle, or radius, is in the bin of an earlier pair's."""
    index = np.arange(POLAR_PAIRS)
    index += index // lag * lag
    a, b = ((x[at].astype("float64") - centre) / spread for at in (index, index + lag))
    unit = np.arctan2(a, b) / (2 * np.pi) if angle else np.exp(-(a * a + b * b) / 2)
    bins = np.sort(np.rint(unit * POLAR_BINS))
    return int(np.count_nonzero(bins[1:] == bins[:-1]))


def polar(x: Array, law: Law, alpha: float) -> list[Reading]:
    """Box-Muller hides a coarse uniform in each value, but a pair gives both uniforms back.

    The two values of a pair may be any power of two apart.
    """
    lags = [2**power for power in range(len(x).bit_length() - 1)]
    # Rounding gathers the chance of a bin's edges into it, and no more.
    chance = 1 / POLAR_BINS + 4 * likeliest(law, "float32")
    most = bounds.binomial_range(POLAR_PAIRS, 0, POLAR_PAIRS * chance / 2, alpha / (2 * len(lags)))
    readings = []
    for angle, name in enumerate(("radius", "angle")):
        seen, lag = max((polar_ties(x, lag, *law.standard, bool(angle)), lag) for lag in lags)
        fault = f"the {name} of two values {lag} apart has too few bits"
        arguments = (lag, *law.standard, bool(angle))
        readings.append(Reading("coarse", fault, "ties", seen, 0, most[1], polar_ties, arguments))
    return readings


def comebacks(sample: Sample) -> list[tuple[int, float]]:
    """Each call's commonest values are counted in all later calls. Gives the highest counts."""
    watched: dict[float, int] = {}
    for x in sample:
        x = np.sort(x)
        values = np.array(list(watched), x.dtype)
        counts = x.searchsorted(values, "right") - x.searchsorted(values)
        for value, count in zip(list(watched), counts.tolist(), strict=True):
            watched[value] += count
        # A value fills a run of the sorted array. Those of the longest runs come first.
        x, common = x[np.isfinite(x)], x[:0]
        for copies in (2, 3, 4, 6, 8, 10, 12, 16, 24, 32, 64, 1024):
            ends = x[copies - 1 :] == x[: 1 - copies]
            if not ends.any():
                break
            common = np.concatenate([np.unique(x[copies - 1 :][ends][: 2**16]), common])
        for value in common[:SUSPECTS].tolist():
            watched.setdefault(value, 0)
    return sorted(((count, value) for value, count in watched.items()), reverse=True)[:SUSPECTS]


def most_comebacks(counts: list[tuple[int, float]]) -> int:
    return counts[0][0] if counts else 0


def seldom_stuck(
    counts: list[tuple[int, float]], size: int, calls: int, law: Law, dtype: str, alpha: float
) -> list[Reading]:
    """No value of `comebacks` returns more often than the likeliest value may."""
    n, each = size * (calls - 1), alpha / (SUSPECTS * calls)
    if sum(count > 0 for count, _ in counts) > SUSPECTS // 8 and not law.whole:
        # If so many values return in float64, it is too coarse, which the tests of precision report.
        dtype = "float32"
    with np.errstate(all="ignore"):
        chance = likeliest(law, dtype) + _between_bounds(law) * (dtype == "float32")
    most = bounds.binomial_range(n, 0, chance, each)[1]
    fault = f"{counts[0][1] if counts else 'a value'} keeps coming back"
    what = f"its copies among {n:,} later values"
    return [Reading("stuck", fault, what, most_comebacks(counts), 0, most, most_comebacks)]
