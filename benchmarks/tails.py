"""The chance that a correct generator crosses a threshold, computed rather than sampled.

Each function gives that chance, or an upper bound on it, as a share of what the threshold may
spend. None uses the inequality that set the threshold.
"""

import math

import numpy as np
from scipy import special, stats

from benchmarks import sound
from conformance.stats import bounds, fit, laws, measures, order
from conformance.stats.bounds import ALPHA
from conformance.stats.expectation import expect_levels
from conformance.stats.formats import Array
from conformance.stats.summary import LAGS, Summary


def ks(n: int) -> float:
    """By Smirnov's distribution of the one-sided distance, on each side."""
    return 2 * float(special.smirnov(n, bounds.dkw(n, ALPHA / 2))) / (ALPHA / 2)


def count(n: int, chance: float, alpha: float) -> float:
    """By adding up the binomial terms outside the range."""
    low, high = bounds.binomial_range(n, chance, chance, alpha)
    reach = high - low + 200
    outside = np.r_[max(low - reach, 0) : low, high + 1 : min(high + reach, n) + 1]
    return float(np.exp(stats.binom.logpmf(outside, n, chance)).sum()) / alpha


def moments(summary: Summary, cdf: Array, nearest: bool = False) -> float:
    """By Chernoff's bound on the exact generating function of each score."""
    expected, total = expect_levels(summary.law, summary.dtype), 0.0
    shares = np.diff(cdf[summary.points.searchsorted(expected.edges)], prepend=0, append=1)
    middles = expected.middles[shares > 0]
    shares = shares[shares > 0]
    for reading in fit.moments(summary, ALPHA, nearest):
        score = measures.hermite(middles, *reading.arguments[:3])
        mean = shares @ score
        for excess in (reading.high - mean, mean - reading.low):
            total += _chernoff(shares, score - mean, excess, summary.n) if excess > 0 else 1.0
            score, mean = -score, -mean
    return total / ALPHA


def _chernoff(shares: Array, centred: Array, excess: float, n: int) -> float:
    if centred.max() < excess:
        return 0.0
    best = min(excess / (shares @ centred**2), 30 / np.abs(centred).max())
    exponents = (
        math.log1p(shares @ np.expm1(t * centred)) - t * excess
        for t in best * np.array([1.0, 0.8, 0.55, 0.3, 0.1])
    )
    return math.exp(n * min(0.0, *exponents))


def extremes(summary: Summary, kernel: sound.Kernel) -> float:
    """By the chance of the two forbidden ranges, times the number of values."""
    law, dtype = summary.law, summary.dtype
    edges = summary.points.astype(object)
    lower, upper = fit.extremes(summary, ALPHA)
    below = sound.exact_cdf(law, dtype, kernel)[edges == lower.arguments[1]].sum()
    above = sound.exact_cdf(law, dtype, kernel, upper=True)[edges == upper.arguments[0]].sum()
    return summary.n * float(below + above) / ALPHA


def lag(law: laws.Law, n: int) -> float:
    """By Chernoff's bound: the generating function of a chain of products is a matrix's power.

    The scores are taken at 400 quantiles and centred on their true mean.
    """
    values, worst = sound.reference(law).ppf((np.arange(400) + 0.5) / 400), 0.0
    alpha = ALPHA / 2 / len(LAGS)
    for sizes in (False, True):
        z = measures.scores(values, *law.standard, sizes).astype(np.float64)
        limit = bounds.covariance_limit(n, measures.CHUNK, (z.std(),) * 2, order.SCORE_WIDTH, alpha)
        t = min(limit / z.var() ** 2, 1.0)
        roots = (np.linalg.eigvalsh(np.exp(s * np.outer(z, z)) / len(z))[-1] for s in (t, -t))
        worst = max(worst, sum(math.exp(n * (math.log(root) - t * limit)) for root in roots))
    return worst / alpha
