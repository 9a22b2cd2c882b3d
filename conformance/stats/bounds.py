"""Limits that a correct sample passes with probability at least 1 - alpha, at any size.

None rests on a normal approximation, which is not to be trusted at alpha = 1e-9.
"""

import math
from bisect import bisect_left

import numpy as np
from numpy.typing import ArrayLike

from conformance.stats.formats import Array

ALPHA = 1e-9
TEST_BUDGET = 10_000


def dkw(n: int, alpha: float) -> float:
    """How far an empirical CDF strays from the true one (Dvoretzky, Kiefer, Wolfowitz; Massart)."""
    return math.sqrt(math.log(2 / alpha) / (2 * n))


def bernstein(n: int, variance: float, reach: float, alpha: float) -> float:
    """How far the mean of n terms strays, when no term is over `reach` from its expectation."""
    rate = math.log(2 / alpha) / n
    linear = reach * rate / 3
    return linear + math.sqrt(linear**2 + 2 * variance * rate)


def binomial_range(n: int, least: float, most: float, alpha: float) -> tuple[int, int]:
    """The exact range of a count in n trials whose chance lies between `least` and `most`."""
    return n - _most_successes(n, 1 - least, alpha / 2), _most_successes(n, most, alpha / 2)


def _most_successes(n: int, chance: float, alpha: float) -> int:
    from scipy.special import betainc

    # betainc(k + 1, n - k, p) is the chance of more than k successes.
    chance = min(chance, 1.0)
    return bisect_left(range(n), True, key=lambda k: betainc(k + 1, n - k, chance) <= alpha)


def hypergeometric_range(n: int, first: int, second: int, alpha: float) -> tuple[int, int]:
    """The exact range of the overlap of two random subsets of n items, of the given sizes."""
    least = max(first + second - n, 0)
    k = np.arange(least, min(first, second), dtype=float)
    steps = np.log((first - k) * (second - k) / ((k + 1) * (n - first - second + k + 1)))
    logs = np.concatenate([[0.0], steps.cumsum()])
    chances = np.exp(logs - logs.max())
    below, above = (
        int(np.count_nonzero(side.cumsum() <= chances.sum() * alpha / 2))
        for side in (chances, chances[::-1])
    )
    return least + below, min(first, second) - above


def surprise(counts: ArrayLike, n: int, least: ArrayLike, most: ArrayLike) -> Array:
    """Ranks counts by how unlikely each is: its Chernoff exponent against the nearest chance."""
    from scipy.special import rel_entr

    share = np.asarray(counts) / n
    chance = np.clip(share, least, most)
    return n * (rel_entr(share, chance) + rel_entr(1 - share, 1 - chance))


def covariance_limit(
    pairs: int, centred_on: int, stds: tuple[float, float], width: float, alpha: float
) -> float:
    """How large the mean product of two independent, centred scores of any distribution gets.

    The scores lie in an interval of `width`, and were centred on means of at least `centred_on`
    values. The products are martingale differences, so Bernstein's bound holds for them (Freedman).
    The measured stds are first raised to their upper confidence limits (Maurer and Pontil).
    """
    margin = width * math.sqrt(2 * math.log(10 / alpha) / (pairs - 1))
    first, second = (min(std + margin, width / 2) for std in stds)
    centring = bernstein(centred_on, max(first, second) ** 2, width, alpha / 10) ** 2
    return bernstein(pairs, (first * second) ** 2, width**2, alpha / 2) + 3 * centring
