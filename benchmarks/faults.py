"""Faults of any size, each as a change to drawn values and to their distribution."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.stats import norm

from benchmarks import sound
from conformance.stats import laws
from conformance.stats.expectation import counted_at
from conformance.stats.formats import Array
from conformance.stats.measures import CHUNK
from conformance.stats.summary import LAGS, Summary

Rng = np.random.Generator
NORMAL, HUNDRED = laws.normal(0.0, 1.0), laws.integers(0, 100)


class Fault(NamedTuple):
    name: str
    draw: Callable[[float, int, Rng], Array]
    cdf: Callable[[float, Array], Array]
    describe: Callable[[float], str]
    law: laws.Law = NORMAL
    # By size: the single values that it favours, with their chances; its correlation at lag 1.
    atoms: Callable[[float], dict[float, float]] = lambda size: {}
    correlation: Callable[[float], float] = lambda size: 0.0

    def drawn(self, size: float, n: int, rng: Rng) -> Summary:
        return sound.summarise(self.law, "float32", self.draw(size, n, rng).astype(np.float32))

    def modelled(self, size: float, n: int, rng: Rng) -> Summary:
        """What `drawn` gives, from the distributions of its counts and sums, with no values."""
        edges = counted_at(self.law, "float32").astype(np.float64)
        cdf, atoms, chunks = self.cdf(size, edges), self.atoms(size), n // CHUNK
        past, chances = edges[:, None] >= [*atoms], np.array([*atoms.values()])
        copies = rng.multinomial(CHUNK, [*chances, 1 - chances.sum()], chunks)[:, :-1]
        rest = np.maximum.accumulate((cdf - past @ chances) / (1 - chances.sum())).clip(0, 1)
        summary = sound.counted(self.law, "float32", rest, n - int(copies.sum()), rng)
        summary.counts += past @ copies.sum(axis=0)
        summary.n = summary.finite = n
        summary.chunks, summary.commonest = chunks, int(copies.max(initial=0))
        # Clipping a normal at 2 leaves this variance, and this share of a small correlation.
        slope = 2 * norm.cdf(2) - 1
        variance = slope - 4 * norm.pdf(2) + 8 * norm.sf(2)
        first = LAGS.index((1, False))
        summary.squares[False], summary.pairs[first] = n * variance, n - summary.chunks
        mean = n * self.correlation(size) * slope**2
        summary.products[first] = rng.normal(mean, math.sqrt(n) * variance)
        return summary


def _clipped(mass: float, n: int, rng: Rng) -> Array:
    return rng.standard_normal(n).clip(norm.ppf(mass / 2), norm.isf(mass / 2))


def _clipped_cdf(mass: float, x: Array) -> Array:
    return np.select([x < norm.ppf(mass / 2), x >= norm.isf(mass / 2)], [0, 1], norm.cdf(x))


def _correlated(rho: float, n: int, rng: Rng) -> Array:
    z, angle = rng.standard_normal(n + 1), math.asin(2 * rho) / 2
    return math.cos(angle) * z[1:] + math.sin(angle) * z[:-1]


def _biased(excess: float, n: int, rng: Rng) -> Array:
    return rng.integers(50, size=n) + 50 * (rng.random(n) < 1 / (2 + excess))


def _biased_cdf(excess: float, x: Array) -> Array:
    x = np.floor(x)
    return ((x + 1).clip(0, 100) + excess * (x + 1).clip(0, 50)) / (100 + 50 * excess)


def _percent(size: float) -> str:
    return f"{100 * size:.3g}%"


FAULTS = (
    Fault(
        "Mean shift",
        lambda size, n, rng: rng.normal(size, 1, n),
        lambda size, x: norm.cdf(x - size),
        lambda size: f"{size:.3g}σ",
    ),
    Fault(
        "Std error",
        lambda size, n, rng: rng.normal(0, 1 + size, n),
        lambda size, x: norm.cdf(x / (1 + size)),
        _percent,
    ),
    Fault(
        "Tails clipped at",
        _clipped,
        _clipped_cdf,
        lambda mass: f"{norm.isf(mass / 2):.2f}σ",
        atoms=lambda mass: dict.fromkeys(norm.ppf(mass / 2) * np.array([1, -1]), mass / 2),
    ),
    Fault(
        "Lag correlation",
        _correlated,
        lambda size, x: norm.cdf(x),
        lambda size: f"{size:.2g}",
        correlation=lambda size: size,
    ),
    Fault("Modulo bias", _biased, _biased_cdf, _percent, HUNDRED),
    Fault(
        "Stuck values",
        lambda rate, n, rng: rng.standard_normal(n) * (rng.random(n) >= rate),
        lambda rate, x: (1 - rate) * norm.cdf(x) + rate * (x >= 0),
        lambda rate: f"1 in {float(f'{1 / rate:.2g}'):,.0f}",
        atoms=lambda rate: {0.0: rate},
    ),
)
