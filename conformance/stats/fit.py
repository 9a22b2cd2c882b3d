"""Tests of a summary against its distribution. Each spends one `alpha` over all of its readings."""

import math

import numpy as np

from conformance.stats import bounds, formats, measures
from conformance.stats.expectation import (
    SOURCE_STEP,
    Expectation,
    arithmetic_error,
    expect,
    expect_levels,
    levels,
    likeliest,
    support,
    working_type,
)
from conformance.stats.formats import Array
from conformance.stats.reading import Reading
from conformance.stats.summary import Summary, low_bits

# Allowed for the sums' own error, which is all the room that a constant score has.
ROUND_OFF = 1e-12
MOMENTS = {
    1: ("mean", "the mean is too low", "the mean is too high"),
    2: ("variance", "the spread is too narrow", "the spread is too wide"),
    3: ("skew", "the sample leans left", "the sample leans right"),
    4: ("kurtosis", "the tails are too light", "the tails are too heavy"),
}


def cdf_errors(summary: Summary, nearest: bool = False) -> Array:
    """At each edge, how far the sample's CDF is outside the band of the rounded distribution."""
    expected, share = expect(summary.law, summary.dtype, nearest), summary.at_most / summary.n
    return share - np.clip(share, expected.least, expected.most)


def law(summary: Summary, alpha: float) -> list[Reading]:
    """KS at the rounding boundaries, and exact counts in 64 wide bins and in every narrow one."""
    expected = expect(summary.law, summary.dtype)
    every = np.arange(-1, len(expected.edges) + 1)
    wide = np.searchsorted(expected.most, np.arange(1, 64) / 64)
    wide = np.unique([-1, *wide, len(expected.edges)])
    starts, stops = (np.concatenate([cut[part] for cut in (wide, every)]) for part in _PAIRS)
    worst = _worst_count(summary, starts, stops, alpha / 2, "cell", "a bin has the wrong share")
    return [_ks(summary, alpha / 2, False, "the sample does not follow the distribution"), worst]


_PAIRS = (slice(None, -1), slice(1, None))


def moments(summary: Summary, alpha: float, nearest: bool = False) -> list[Reading]:
    """Four Hermite moments of a bounded score, against their exact values in the dtype."""
    expected = expect_levels(summary.law, summary.dtype, nearest)
    low, high, step = levels(summary.law, summary.dtype)
    shares = np.diff(summary.up_to(expected.edges), prepend=0, append=summary.finite) / summary.n
    readings = []
    for order, (name, *faults) in MOMENTS.items():
        score = measures.hermite(expected.middles, order, *summary.law.standard)
        least, most = _mean_range(expected, score)
        variance = _mean_range(expected, (score - (least + most) / 2) ** 2)[1]
        reach = max(score.max() - least, most - score.min())
        margin = bounds.bernstein(summary.n, variance, reach, alpha / len(MOMENTS)) + ROUND_OFF
        seen = float(shares @ score)
        what = ("mean z", "mean z² - 1", "mean z³ - 3z", "mean z⁴ - 6z² + 3")[order - 1]
        centre, spread = summary.law.standard
        readings.append(
            Reading(
                name,
                faults[int(seen > most)],
                f"with z = (x - {centre:.6g}) / {spread:.6g}, {what}",
                seen,
                float(least - margin),
                float(most + margin),
                measures.moment,
                (order, centre, spread, (low, high), step),
            )
        )
    return readings


def rounding(summary: Summary, alpha: float) -> list[Reading]:
    """The distribution with no allowance for the rounding mode."""
    biased = _ks(summary, alpha / 2, True, "values are not rounded to nearest")
    return [biased, *moments(summary, alpha / 2, nearest=True)]


def tails(summary: Summary, alpha: float) -> list[Reading]:
    """Exact counts past a ladder of thresholds on each side, where KS is blind."""
    expected = expect(summary.law, summary.dtype)
    chances, last = 2.0 ** -np.arange(3, 23, 0.5), len(expected.edges)
    lower = np.unique(np.searchsorted(expected.most, chances).clip(1, last)[:, None] + [-1, 0])
    upper = np.unique(np.searchsorted(expected.least, 1 - chances).clip(1, last)[:, None] + [-1, 0])
    starts = np.concatenate([np.full(len(lower), -1), upper])
    stops = np.concatenate([lower, np.full(len(upper), last)])
    return [_worst_count(summary, starts, stops, alpha, "tail", "a tail has the wrong weight")]


def extremes(summary: Summary, alpha: float) -> list[Reading]:
    """No value lies where the distribution puts none at this sample size."""
    expected, law = expect(summary.law, summary.dtype), summary.law
    edges, last = expected.edges, len(expected.edges)
    slack: Array | int = 0
    if summary.dtype in formats.FLOATS:
        edges = edges.astype(np.float64)
        slack = formats.ulp(edges, summary.dtype)
        if law.whole:  # a count that the dtype holds is not rounded
            slack = slack * (slack > 1)
        else:  # a source uniform of exactly 0 lands on a bound
            slack = slack + arithmetic_error(law, summary.dtype, edges)
            slack = slack + 2 * SOURCE_STEP * law.standard[1]
    chance = alpha / (2 * summary.n)
    low = int(np.count_nonzero(law.cdf(edges + slack) <= chance)) - 1
    high = last - int(np.count_nonzero(law.sf(edges - slack) <= chance))
    readings = []
    for start, stop, value in ((-1, low, summary.smallest), (high, last, summary.largest)):
        seen, what, limits = _between(summary, start, stop)
        fault = f"the distribution cannot give {value:.9g} at this sample size"
        readings.append(Reading("outlier", fault, what, seen, 0, 0, measures.count_between, limits))
    return readings


def finite(summary: Summary, alpha: float) -> list[Reading]:
    seen, fault = summary.n - summary.finite, "some values are NaN or infinite"
    return [Reading("non-finite", fault, "their number", seen, 0, 0, measures.count_non_finite)]


def possible(summary: Summary, alpha: float) -> list[Reading]:
    """Every finite value is in the support."""
    law, (low, high) = summary.law, support(summary.law, summary.dtype)
    allowed = f"{'whole numbers' if law.whole else 'values'} in [{low}, {high}]"
    allowed += f" but {list(law.holes)}" if law.holes else ""
    fault = f"only {allowed} are possible; the sample spans [{summary.smallest}, {summary.largest}]"
    arguments = (low, high, law.whole, list(law.holes))
    return [
        Reading(
            "impossible",
            fault,
            "impossible values",
            summary.impossible,
            0,
            0,
            measures.count_impossible,
            arguments,
        )
    ]


def ends(summary: Summary, alpha: float) -> list[Reading]:
    """Each finite bound gets its share: it is reached where it should be, and nothing piles up."""
    edges = expect(summary.law, summary.dtype).edges
    spans = []
    for bound, inward in zip(support(summary.law, summary.dtype), (1, -1), strict=True):
        if math.isfinite(bound):
            at = int(np.searchsorted(edges, bound))
            # In a range too wide for its last value to turn up, the values next to it stand in.
            reach = range(64) if summary.law.whole else range(1)
            near = np.clip([at + inward * step for step in reach], 0, len(edges))
            spans += [(min(at, other) - 1, max(at, other)) for other in near]
    starts, stops = np.array(spans).T
    return [_worst_count(summary, starts, stops, alpha, "end", "a bound has the wrong share")]


def open_end(summary: Summary, alpha: float) -> list[Reading]:
    """The upper bound of a half-open range is never drawn."""
    at = int(np.searchsorted(expect(summary.law, summary.dtype).edges, summary.law.high))
    seen, what, limits = _between(summary, at - 1, at)
    fault = f"the excluded bound {summary.law.high:g} is drawn"
    return [Reading("closed", fault, what, seen, 0, 0, measures.count_between, limits)]


def precision(summary: Summary, alpha: float) -> list[Reading]:
    """The values are as varied as the dtype allows, down to their last bits."""
    n, chance = summary.n, likeliest(summary.law, summary.dtype)
    # The i-th value of a chunk ties with chance at most i * chance; a binomial count with the mean
    # of those chances has the heavier tails (Hoeffding, 1956).
    most = bounds.binomial_range(n, 0, summary.chunk * chance / 2, alpha / 2)[1]
    fault = f"the values are coarser than {summary.dtype}"
    ties = Reading("ties", fault, "repeated values", summary.ties, 0, most, measures.count_ties)
    if summary.law.lumpy:
        return [ties]
    if summary.law.whole:
        low, high = bounds.binomial_range(n, max(0.5 - chance, 0), 0.5 + chance, alpha / 2)
        fault, what = "the last bit is not random", "odd values"
        return [ties, Reading("low-bits", fault, what, summary.fine, low, high, measures.count_odd)]
    # Even a uniform with one bit fewer than the significand uses those bits in half of its values.
    what = "values that use the last quarter of the significand"
    mask = (low_bits(summary.dtype), working_type(summary.dtype))
    low = bounds.binomial_range(n, 0.1, 1, alpha / 2)[0]
    return [
        ties,
        Reading("low-bits", fault, what, summary.fine, low, n, measures.count_using_bits, mask),
    ]


def stuck(summary: Summary, alpha: float) -> list[Reading]:
    """No one value, and no copy of the value before, is commoner than the distribution makes it."""
    n, chance = summary.n, likeliest(summary.law, summary.dtype)
    most = 1 + bounds.binomial_range(summary.chunk, 0, chance, alpha / (2 * n))[1]
    echoes = bounds.binomial_range(n, 0, chance, alpha / 2)[1]
    return [
        Reading(
            "stuck",
            "one value keeps coming back",
            "copies of the commonest value",
            summary.commonest,
            0,
            most,
            measures.commonest,
        ),
        Reading(
            "echo",
            "values repeat the one before",
            "such values",
            summary.echoes,
            0,
            echoes,
            measures.count_echoes,
        ),
    ]


def shares(x: Array, chances: list[float], alpha: float) -> list[Reading]:
    """The numbers 0, 1, ... each come as often as their chance, which may be off by 2^-20."""
    readings, count = [], measures.count_equal
    for value, chance in enumerate(chances):
        least, most = chance * (1 - 2**-20), chance * (1 + 2**-20)
        limits = bounds.binomial_range(len(x), least, most, alpha / len(chances))
        fault = f"{value} has the wrong share"
        readings.append(
            Reading("cell", fault, "its count", count(x, value), *limits, count, (value,))
        )
    return readings


def _ks(summary: Summary, alpha: float, nearest: bool, fault: str) -> Reading:
    expected, errors = expect(summary.law, summary.dtype, nearest), cdf_errors(summary, nearest)
    worst, margin = int(np.argmax(np.abs(errors))), bounds.dkw(summary.n, alpha)
    seen, what, limits = _between(summary, -1, worst)
    low = max(0, math.floor(summary.n * (expected.least[worst] - margin)))
    high = math.ceil(summary.n * (expected.most[worst] + margin))
    fault += f" (KS distance {abs(errors[worst]):.3g}, limit {margin:.3g})"
    return Reading("ks", fault, what, seen, low, high, measures.count_between, limits)


def _worst_count(
    summary: Summary, starts: Array, stops: Array, alpha: float, symptom: str, fault: str
) -> Reading:
    """The least likely count between two edges; each pair is judged at an equal share of alpha.

    Edge -1 is minus infinity, and the one past the last is infinity.
    """
    expected = expect(summary.law, summary.dtype)
    counts = np.concatenate([summary.at_most, [summary.finite, 0]])
    least, most = (np.concatenate([cdf, [1.0, 0.0]]) for cdf in (expected.least, expected.most))
    lowest = np.maximum(least[stops] - most[starts], 0.0)
    highest = np.clip(most[stops] - least[starts], lowest, 1.0)
    worst = np.argmax(bounds.surprise(counts[stops] - counts[starts], summary.n, lowest, highest))
    low, high = bounds.binomial_range(summary.n, lowest[worst], highest[worst], alpha / len(starts))
    seen, what, limits = _between(summary, int(starts[worst]), int(stops[worst]))
    return Reading(symptom, fault, what, seen, low, high, measures.count_between, limits)


def _between(summary: Summary, start: int, stop: int) -> tuple[int, str, tuple[float, float]]:
    grid = expect(summary.law, summary.dtype).edges
    edges = {-1: -math.inf, len(grid): math.inf}
    counts = {-1: 0, len(grid): summary.finite}
    for index in {start, stop} - {*edges}:
        edges[index], counts[index] = grid[index].item(), int(summary.up_to(grid[index]))
    low, high = (f"{e:.9g}" if isinstance(e, float) else e for e in (edges[start], edges[stop]))
    return counts[stop] - counts[start], f"values in ({low}, {high}]", (edges[start], edges[stop])


def _mean_range(expected: Expectation, score: Array) -> tuple[float, float]:
    """The least and greatest mean of a step score over the CDFs in the band, summed by parts."""
    rise = np.diff(score)
    one, other = rise * expected.least, rise * expected.most
    return score[-1] - np.maximum(one, other).sum(), score[-1] - np.minimum(one, other).sum()
