"""Distribution functions, with the names and arguments of their scipy.stats families.

They are written on scipy.special because scipy.stats takes three times as long to import, which
every kernel process pays, and pays again after each crash. The tests compare the two. Add none: any
other family is taken from scipy.stats, and only its own cases pay for the import.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from conformance.stats.formats import Array


class Family(NamedTuple):
    cdf: Callable[[Array], Array]
    sf: Callable[[Array], Array]
    mean: float
    variance: float
    # The inverses of cdf and sf, for chances up to one half. Discrete families need none.
    ppf: Any = None
    isf: Any = None


@lru_cache(maxsize=8)
def named(name: str, arguments: tuple[float, ...]) -> Family:
    if name in globals():
        return globals()[name](*arguments)
    from scipy import stats

    frozen = getattr(stats, name)(*arguments)
    return Family(frozen.cdf, frozen.sf, frozen.mean(), frozen.var(), frozen.ppf, frozen.isf)


def _placed(unit: Family, loc: float, scale: float) -> Family:
    return Family(
        lambda x: unit.cdf((x - loc) / scale),
        lambda x: unit.sf((x - loc) / scale),
        loc + scale * unit.mean,
        scale**2 * unit.variance,
        lambda q: loc + scale * unit.ppf(q),
        lambda q: loc + scale * unit.isf(q),
    )


def _symmetric(cdf: Any, ppf: Any, variance: float) -> Family:
    return Family(cdf, lambda z: cdf(-z), 0.0, variance, ppf, lambda q: -ppf(q))


def norm(mean: float, std: float) -> Family:
    return _placed(_symmetric(special.ndtr, special.ndtri, 1.0), mean, std)


def logistic(loc: float, scale: float) -> Family:
    return _placed(_symmetric(special.expit, special.logit, math.pi**2 / 3), loc, scale)


def cauchy(loc: float, scale: float) -> Family:
    unit = _symmetric(
        lambda z: np.arctan2(1, -z) / np.pi, lambda q: -1 / np.tan(np.pi * q), math.inf
    )
    return _placed(unit, loc, scale)


def uniform(low: float, width: float) -> Family:
    unit = Family(
        lambda z: z.clip(0, 1), lambda z: 1 - z.clip(0, 1), 1 / 2, 1 / 12, np.array, lambda q: 1 - q
    )
    return _placed(unit, low, width)


def truncnorm(a: float, b: float, mean: float, std: float) -> Family:
    def mass(low: Any, high: Any) -> Array:
        side = np.where(low > 0, -1, 1)  # the nearer tail keeps its precision
        return side * (special.ndtr(side * high) - special.ndtr(side * low))

    def past(bound: float, q: Array) -> Array:
        side = -1 if bound > 0 else 1
        return side * special.ndtri(special.ndtr(side * bound) + side * q * total)

    total = float(mass(a, b))
    at_a, at_b = (math.exp(-(z**2) / 2) / math.sqrt(2 * math.pi) / total for z in (a, b))
    first = at_a - at_b
    second = 1 + (at_a and a * at_a) - (at_b and b * at_b)
    unit = Family(
        lambda z: mass(a, z.clip(a, b)) / total,
        lambda z: mass(z.clip(a, b), b) / total,
        first,
        second - first**2,
        lambda q: past(a, q).clip(a, b),
        lambda q: -past(-b, q).clip(-b, -a),
    )
    return _placed(unit, mean, std)


def expon(loc: float, scale: float) -> Family:
    unit = Family(
        lambda z: -np.expm1(-z.clip(0)),
        lambda z: np.exp(-z.clip(0)),
        1.0,
        1.0,
        lambda q: -np.log1p(-q),
        lambda q: -np.log(q),
    )
    return _placed(unit, loc, scale)


def gamma(alpha: float, loc: float = 0.0, scale: float = 1.0) -> Family:
    unit = Family(
        lambda x: special.gammainc(alpha, x.clip(0)),
        lambda x: special.gammaincc(alpha, x.clip(0)),
        alpha,
        alpha,
        lambda q: special.gammaincinv(alpha, q),
        lambda q: special.gammainccinv(alpha, q),
    )
    return _placed(unit, loc, scale)


def beta(a: float, b: float) -> Family:
    def sf(x: Array) -> Array:
        x = x.clip(0, 1)
        return np.where(
            x < a / (a + b) / 2, 1 - special.betainc(a, b, x), special.betainc(b, a, 1 - x)
        )

    return Family(
        lambda x: special.betainc(a, b, x.clip(0, 1)),
        sf,
        a / (a + b),
        a * b / (a + b) ** 2 / (a + b + 1),
        lambda q: special.betaincinv(a, b, q),
        lambda q: 1 - special.betaincinv(b, a, q),
    )


def lognorm(std: float, loc: float, scale: float) -> Family:
    def score(z: Array) -> Array:
        return special.xlogy(1 / std, z.clip(0))

    unit = Family(
        lambda z: special.ndtr(score(z)),
        lambda z: special.ndtr(-score(z)),
        math.exp(std**2 / 2),
        math.expm1(std**2) * math.exp(std**2),
        lambda q: np.exp(std * special.ndtri(q)),
        lambda q: np.exp(-std * special.ndtri(q)),
    )
    return _placed(unit, loc, scale)


def poisson(rate: float) -> Family:
    return Family(
        lambda x: special.gammaincc(np.floor(x + 1.0).clip(0), rate),
        lambda x: special.gammainc(np.floor(x + 1.0).clip(0), rate),
        rate,
        rate,
    )


def binom(count: int, p: float) -> Family:
    def tail(x: Array, upper: bool) -> Array:
        k = np.floor(x).clip(0, count - 1)
        inside = (
            special.betainc(k + 1, count - k, p)
            if upper
            else special.betainc(count - k, k + 1, 1 - p)
        )
        return np.select([x < 0, x >= count], [upper, not upper], inside)

    return Family(lambda x: tail(x, False), lambda x: tail(x, True), count * p, count * p * (1 - p))


def geom(p: float) -> Family:
    return Family(
        lambda x: -np.expm1(np.floor(x).clip(0) * math.log1p(-p)),
        lambda x: np.exp(np.floor(x).clip(0) * math.log1p(-p)),
        1 / p,
        (1 - p) / p**2,
    )
