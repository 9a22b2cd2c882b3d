"""The exact distributions that samples are judged against.

Building one is cheap. SciPy is imported only when one is first evaluated, so that listing cases
does not pay for it.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from conformance.stats.formats import Array

GRID_POINTS = 2048
# The grid ends where no sample of any tier may have a value: 9.2σ of a normal distribution.
GRID_REACH = 9.2
NEAREST, TOWARD_ZERO = "nearest", "toward zero"


@dataclass(frozen=True)
class Law:
    """A distribution on [low, high], named after its scipy.stats family."""

    family: str
    arguments: tuple[float, ...]
    low: float
    high: float
    # The magnitude at which a kernel adds its shift. Its arithmetic is only this fine, even for
    # results near zero.
    anchor: float = 0.0
    # Mean and variance are missing or say little, so scores use the median and the quartiles.
    heavy: bool = False
    excludes_high: bool = False
    # NEAREST or TOWARD_ZERO, if it is known how the kernel rounds to a half type.
    rounding: str = ""
    # The error of the kernel's own functions, if that is more than the usual allowance.
    slack: float = 0.0

    whole: ClassVar[bool] = False

    @property
    def peak(self) -> float | None:
        """A bound on the chance of any one value, where the grid is too coarse to give one."""
        return None

    @property
    def lumpy(self) -> bool:
        """Whether neighbouring values differ so much in chance that the last bits are not random."""
        return False

    @property
    def holes(self) -> tuple[int, ...]:
        """Values between the bounds that have no probability."""
        return ()

    @property
    def _functions(self) -> Any:
        """Any family that `families` does not have is taken from scipy.stats."""
        from conformance.stats import families

        return families.named(self.family, self.arguments)

    def cdf(self, x: Array) -> Array:
        return self._functions.cdf(x)

    def sf(self, x: Array) -> Array:
        return self._functions.sf(x)

    def quantiles(self, scores: Array) -> Array:
        """The values whose normal scores are `scores`, which rise."""
        tail, functions = normal(0.0, 1.0).sf(np.abs(scores)), self._functions
        return np.concatenate([functions.ppf(tail[scores <= 0]), functions.isf(tail[scores > 0])])

    def grid(self) -> Array:
        """Points at which to compare CDFs, as fine in the tails as in the middle."""
        return self.quantiles(np.linspace(-GRID_REACH, GRID_REACH, GRID_POINTS))

    @cached_property
    def standard(self) -> tuple[float, float]:
        """The centre and the spread that turn a value into a score."""
        if self.heavy:
            below, centre, above = self.quantiles(np.array([-0.6745, 0.0, 0.6745]))
            return float(centre), float(above - below) / 1.349
        return float(self._functions.mean), math.sqrt(self._functions.variance) or 1.0


_LOGISTIC = Law("logistic", (0.0, 1.0), -math.inf, math.inf)


class Concrete(Law):
    """The sigmoid of a logistic variable: one output of a two-class Gumbel-softmax."""

    def cdf(self, x: Array) -> Array:
        return super().cdf(self._logit(x))

    def sf(self, x: Array) -> Array:
        return super().sf(self._logit(x))

    def quantiles(self, scores: Array) -> Array:
        return _LOGISTIC.cdf(super().quantiles(scores))

    @staticmethod
    def _logit(x: Array) -> Array:
        return _LOGISTIC._functions.ppf(np.clip(x, 0.0, 1.0))


class Counts(Law):
    """A distribution on whole numbers with one mode."""

    whole = True

    def grid(self) -> Array:
        centre, spread = self.standard
        reach = 45 * spread + 20 if self.family == "geom" else 10 * spread + 20
        first, last = max(self.low, centre - reach), min(self.high, centre + reach)
        return np.floor(np.linspace(first, last, GRID_POINTS))


class Integers(Law):
    """Each whole number from low to high alike. Exact over the whole of int64."""

    whole = True

    def cdf(self, x: Array) -> Array:
        return np.where(x < self.low, 0.0, (self._steps(self.low, x) + 1) / self._size)

    def sf(self, x: Array) -> Array:
        return np.where(x < self.low, 1.0, self._steps(x, self.high) / self._size)

    @property
    def _size(self) -> float:
        return float(self.high - self.low + 1)

    def _steps(self, start: Any, stop: Any) -> Array:
        """The distance between two places in the range, which may be more than int64 holds."""
        start, stop = np.asarray(start), np.asarray(stop)
        if "f" in (start.dtype.kind, stop.dtype.kind):
            start, stop = (
                np.floor(x.astype(float)).clip(self.low, self.high) for x in (start, stop)
            )
            return stop - start
        start, stop = (x.astype(np.int64).clip(self.low, self.high) for x in (start, stop))
        return (stop - start).view(np.uint64).astype(float)

    def grid(self) -> Array:
        low, width = int(self.low), int(self.high - self.low)
        ends = [width >> shift for shift in range(11, 64)]
        steps = [width * step // GRID_POINTS for step in range(GRID_POINTS + 1)]
        return np.array([low + step for step in steps + ends] + [low + width - e for e in ends])

    @cached_property
    def standard(self) -> tuple[float, float]:
        spread = math.sqrt(((self.high - self.low + 1) ** 2 - 1) / 12)
        return (self.low + self.high) / 2, spread or 1.0


class Categories(Law):
    """The numbers 0, 1, ... with the probabilities in `arguments`."""

    whole = True

    @property
    def holes(self) -> tuple[int, ...]:
        return tuple(k for k in range(int(self.low), int(self.high)) if not self.arguments[k])

    def cdf(self, x: Array) -> Array:
        return (self.grid() <= x[:, None]) @ np.array(self.arguments)

    def sf(self, x: Array) -> Array:
        return (self.grid() > x[:, None]) @ np.array(self.arguments)

    def grid(self) -> Array:
        return np.arange(len(self.arguments))

    @cached_property
    def standard(self) -> tuple[float, float]:
        mean = float(self.grid() @ np.array(self.arguments))
        return mean, math.sqrt((self.grid() - mean) ** 2 @ np.array(self.arguments)) or 1.0


def normal(mean: float, std: float) -> Law:
    return Law("norm", (mean, std), -math.inf, math.inf, abs(mean))


def truncated_normal(mean: float, std: float, a: float, b: float) -> Law:
    return Law("truncnorm", ((a - mean) / std, (b - mean) / std, mean, std), a, b, abs(mean))


def uniform(low: float, high: float, excludes_high: bool = False) -> Law:
    return Law("uniform", (low, high - low), low, high, abs(low), excludes_high=excludes_high)


def exponential(rate: float) -> Law:
    return Law("expon", (0.0, 1 / rate), 0.0, math.inf)


def gamma(alpha: float) -> Law:
    return Law("gamma", (alpha,), 0.0, math.inf)


def beta(a: float, b: float) -> Law:
    return Law("beta", (a, b), 0.0, 1.0)


def log_normal(mean: float, std: float) -> Law:
    return Law("lognorm", (std, 0.0, math.exp(mean)), 0.0, math.inf, heavy=True)


def cauchy(loc: float, scale: float) -> Law:
    return Law("cauchy", (loc, scale), -math.inf, math.inf, abs(loc), heavy=True)


def concrete(logit: float, temperature: float) -> Law:
    return Concrete("logistic", (logit / temperature, 1 / temperature), 0.0, 1.0, heavy=True)


def poisson(rate: float) -> Law:
    return Counts("poisson", (rate,), 0, math.inf) if rate else integers(0, 1)


def binomial(count: int, p: float) -> Law:
    if p in (0, 1) or not count:
        return integers(count * int(p), count * int(p) + 1)
    return Counts("binom", (count, p), 0, count)


def geometric(p: float) -> Law:
    """The number of trials up to and including the first success."""
    return Counts("geom", (p,), 1, math.inf)


def integers(low: int, high: int) -> Law:
    """Uniform on [low, high)."""
    return Integers("randint", (low, high), low, high - 1)


def categories(weights: list[float]) -> Law:
    possible, total = np.flatnonzero(weights).tolist(), sum(weights)
    shares = tuple(weight / total for weight in weights)
    return Categories("categories", shares, possible[0], possible[-1])


def bernoulli(p: float) -> Law:
    return categories([1 - p, p])


def ordered_pairs(weights: list[float]) -> Law:
    """Two draws i, j without replacement, as the one number i * len(weights) + j."""
    return categories(
        [
            first * second / (sum(weights) - first) * (i != j)
            for i, first in enumerate(weights)
            for j, second in enumerate(weights)
        ]
    )
