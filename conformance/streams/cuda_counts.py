"""Paddle's CUDA poisson, which is cuRAND's, and its binomial."""

from collections.abc import Callable

import numpy as np

from conformance.stats.formats import Array
from conformance.streams import parameters, philox
from conformance.streams.arithmetic import cast, working_type
from conformance.streams.grid import Generator
from conformance.streams.output import Output, within
from conformance.streams.parameters import Params
from conformance.streams.threads import Attempt, Threads, until_accepted

# Words that a call reserves, however many its elements take.
RESERVED = 20
# cuRAND multiplies uniforms below the first rate, and rounds a normal above the second.
LEAST_FOR_REJECTION, MOST_FOR_REJECTION = 64, 4000
# A binomial with a smaller mean adds up geometric waits.
LEAST_BINOMIAL_MEAN = 10
_SINGLE = np.float32


def _threads(generator: Generator) -> Callable[[Array], Threads]:
    """Both kernels keep the seed and the offset in 32 bits."""
    seed, offset = generator.seed % 2**32, generator.advance(RESERVED) % 2**32
    return lambda index: Threads(seed, offset, index)


def poisson(generator: Generator, dtype: str, size: int, params: Params, op_seed: int) -> Output:
    rates, start = parameters.by_element(params["rate"], dtype), _threads(generator)

    def rows(index: Array) -> Array:
        rate, threads, found = rates(index), start(index), np.empty((3, len(index)))
        method = 1 - (rate < LEAST_FOR_REJECTION) + (rate > MOST_FOR_REJECTION)
        for number, sampler in enumerate((_products, _rejection, _rounded_normal)):
            who = np.flatnonzero(method == number)
            found[:, who] = until_accepted(threads, who, sampler(threads, rate))[:, who]
        return cast(found, dtype)

    return within(size, rows)


def _products(threads: Threads, rate: Array) -> Callable[[Array], Attempt]:
    """Knuth's method: how many uniforms it takes to bring e^rate down to 1, less one."""
    product, count = np.exp(rate).astype(_SINGLE), np.full(len(rate), -1.0)

    def attempt(who: Array) -> Attempt:
        product[who] *= threads.uniform(who)
        count[who] += 1
        return Attempt(count[who], count[who], count[who], 1 - product[who], 2.0**-16)

    return attempt


def _rejection(threads: Threads, rates: Array) -> Callable[[Array], Attempt]:
    """Proposes from a squared logistic curve that is fitted to the CDF. All is in float32."""
    from scipy.special import gammaln

    def attempt(who: Array) -> Attempt:
        rate = rates[who].astype(_SINGLE).astype(np.float64)
        slope = 1.4324803507554091 / np.sqrt(rate - 0.12400979329415655) + 0.00025361074907033
        shift = 0.21096734870196546 / np.sqrt(rate - 1.9738116408999942) + 0.9420173407788753
        odds = threads.uniform(who).astype(np.float64) ** -0.5 - 1
        exact = rate - (shift + np.log(odds)) / slope
        error = 2.0**-21 * (rate + (1 + 1 / odds) / slope)
        k = np.floor(exact)
        below, up_to = ((1 + np.exp(slope * (rate - x) - shift)) ** -2 for x in (k, k + 1))
        level = 1.3 * (up_to - below) * threads.uniform(who)
        exponent = cast(k * cast(np.log(rate), "float32") - rate, "float32")
        chance = np.exp(exponent - cast(gammaln(k + 1), "float32"))
        # The exponent is a difference of large numbers, and the card's logarithm is approximate.
        doubt = chance * (2.0**-20 * rate * np.log(rate) + 2.0**-10) + 2.0**-20 * up_to
        low, high = np.floor(exact - error), np.floor(exact + error)
        doubt += np.where(low < high, chance * (high - low) * 8 / np.sqrt(rate), 0)
        return Attempt(k, low, high, chance - level, doubt)

    return attempt


def _rounded_normal(threads: Threads, rates: Array) -> Callable[[Array], Attempt]:
    """The result is an unsigned int, so it stops at 2^32 − 1."""

    def attempt(who: Array) -> Attempt:
        normal, _ = philox.normals(np.stack([threads.word(who) for _ in range(4)]), "float64")
        exact = np.sqrt(rates[who]) * normal + rates[who] + 0.5
        value, low, high = (
            np.floor(exact * (1 + error)).clip(0, 2**32 - 1) for error in (0, -(2.0**-48), 2.0**-48)
        )
        return Attempt(value, low, high, np.ones(len(who)), 0.0)

    return attempt


def binomial(generator: Generator, dtype: str, size: int, params: Params, op_seed: int) -> Output:
    counts, chances = (parameters.by_element(params[name], dtype) for name in ("count", "p"))
    start, real = _threads(generator), working_type(dtype)

    def rows(index: Array) -> Array:
        n, p = counts(index).astype(real), chances(index).astype(real)
        lesser, threads, found = np.minimum(p, 1 - p), start(index), np.zeros((3, len(index)))
        few = n * lesser < LEAST_BINOMIAL_MEAN
        for chosen, sampler in ((few & (lesser > 0) & (n > 0), _waits), (~few, _transformed)):
            who = np.flatnonzero(chosen)
            found[:, who] = until_accepted(threads, who, sampler(threads, n, lesser))[:, who]
        return np.where(p > 0.5, n - found[[0, 2, 1]], found).astype(np.int64)

    return within(size, rows)


def _waits(threads: Threads, n: Array, p: Array) -> Callable[[Array], Attempt]:
    """How many geometric waits fit into n trials."""
    eps, log_miss = float(np.finfo(n.dtype).eps), np.log1p(-p.astype(np.float64))
    totals, count = np.zeros((3, len(n))), np.full(len(n), -1.0)

    def attempt(who: Array) -> Attempt:
        wait = np.log(threads.uniform(who), dtype=np.float64) / log_miss[who]
        totals[:, who] += np.ceil(wait * np.array([[1], [1 - 8 * eps], [1 + 8 * eps]]))
        count[who] += 1
        total, least, most = totals[:, who]
        return Attempt(
            count[who], count[who], count[who], total - n[who] - 0.5, most - least + 8 * eps * total
        )

    return attempt


def _transformed(threads: Threads, counts: Array, chances: Array) -> Callable[[Array], Attempt]:
    """Hörmann's transformed rejection (BTRS), in the working type."""
    from scipy.special import gammaln

    real, eps = counts.dtype.name, float(np.finfo(counts.dtype).eps)

    def attempt(who: Array) -> Attempt:
        n, p = counts[who].astype(np.float64), chances[who].astype(np.float64)
        std = np.sqrt(n * p * (1 - p))
        b = 1.15 + 2.53 * std
        a, centre = -0.0873 + 0.0248 * b + 0.01 * p, cast(n * p + 0.5, real)
        u = cast(threads.uniform(who).astype(np.float64) - 0.5, real)
        level, edge = threads.uniform(who), 0.5 - np.abs(u)
        step = (2 * a / edge + b) * u
        k, low, high = (
            np.floor(cast(step * (1 + error) + centre, real)) for error in (0, -8 * eps, 8 * eps)
        )
        low, high, mode = np.minimum(low, high), np.maximum(low, high), np.floor((n + 1) * p)

        def log_chance(k: Array) -> Array:
            return k * np.log(p / (1 - p)) - gammaln(k + 1) - gammaln(n - k + 1)

        height = np.log(level * (2.83 + 5.1 / b) * std / (a / edge**2 + b))
        score = np.where((k < 0) | (k > n), -np.inf, log_chance(k) - log_chance(mode) - height)
        # The kernel multiplies the rounding errors of three ratios by numbers near n.
        doubt = eps * (4 * n + 64) + 2.0**-24 + 2.0**-48 * n * np.log(n)
        squeezed = (edge >= 0.07) & (level <= 0.92 - 4.2 / b)
        score = np.where(squeezed & (score > -np.inf), np.inf, score)
        unsure = (low < high) & ~squeezed & (high >= 0) & (low <= n)
        return Attempt(k, low, high, score, np.where(unsure, np.inf, doubt))

    return attempt
