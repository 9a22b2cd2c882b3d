"""Correct generators for every distribution in the catalog, on NumPy and scipy.stats alone."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy import special, stats

from conformance.catalog.op import Cell
from conformance.catalog.ops import OPS, cells
from conformance.runner import matrix
from conformance.stats import fit, formats, laws, measures, order
from conformance.stats.expectation import counted_at, working_type
from conformance.stats.formats import Array
from conformance.stats.reading import Reading
from conformance.stats.summary import Summary

Test = Callable[[Summary, float], list[Reading]]
# The tests of a summary behind each case that has any.
CHECKS: dict[str, tuple[Test, ...]] = {
    "law": (fit.law,),
    "moments": (fit.moments,),
    "tails": (fit.tails,),
    "extremes": (fit.extremes,),
    "finite": (fit.finite,),
    "precision": (fit.precision,),
    "stuck-values": (fit.stuck,),
    "rounding": (fit.rounding,),
    "whole-law": (fit.law, fit.moments, fit.extremes, fit.finite, fit.possible),
    "support": (fit.possible,),
    "bounds": (fit.ends,),
    "lags": (order.lags,),
}
# Those that read nothing but the counts at the edges.
OF_COUNTS = (fit.law, fit.moments, fit.tails, fit.extremes, fit.rounding, fit.ends)


class Kernel(NamedTuple):
    """One of the ways in which a kernel may be correct."""

    name: str
    rounding: Any
    # Bits in its source uniforms, below float64; and whether it flushes subnormals to zero.
    bits: int
    flushes: bool


KERNELS = (
    Kernel("nearest", np.rint, 52, False),
    Kernel("toward zero, 24-bit source", np.trunc, 24, False),
    Kernel("nearest, 23-bit source, flush to zero", np.rint, 23, True),
)


class Subject(NamedTuple):
    """A distribution in a dtype, and the tests that the suite puts to it."""

    name: str
    law: laws.Law
    dtype: str
    tests: tuple[Test, ...]

    @property
    def thorough(self) -> bool:
        return order.lags in self.tests

    def tests_for(self, kernel: Kernel) -> list[Test]:
        """Only the first kernel rounds every value to nearest, as `fit.rounding` asks."""
        return [test for test in self.tests if test is not fit.rounding or kernel is KERNELS[0]]


@cache
def subjects() -> list[Subject]:
    found: dict[tuple[laws.Law, str], Subject] = {}
    for cell in (c for op in OPS.values() for dtype in op.dtypes for c in cells(op, dtype)):
        if tests := _tests(cell):
            name = f"{cell.op.name}/{cell.dtype}/{cell.params.name}"
            key = cell.law, cell.value_dtype
            known = found.get(key, Subject(name, *key, ()))
            found[key] = known._replace(tests=tuple(dict.fromkeys([*known.tests, *tests])))
    return list(found.values())


def _tests(cell: Cell) -> list[Test]:
    specs = (s for s in matrix.specs().values() if s.check in CHECKS and s.where and s.where(cell))
    return [test for spec in specs for test in CHECKS[spec.check]]


@cache
def reference(law: laws.Law) -> Any:
    """The distribution in scipy.stats; for a Concrete distribution, that of its logit."""
    if isinstance(law, laws.Categories):
        return stats.rv_discrete(values=(range(len(law.arguments)), law.arguments))
    return getattr(stats, law.family)(*law.arguments)


def draw(
    law: laws.Law, dtype: str, n: int, rng: np.random.Generator, kernel: Kernel = KERNELS[0]
) -> Array:
    """Values as the suite reads them from a tensor."""
    if isinstance(law, laws.Integers):
        exact = rng.integers(int(law.low), int(law.high), n, endpoint=True)
    elif isinstance(law, laws.Categories):
        exact = np.cumsum(law.arguments).searchsorted(_source(law, dtype, n, rng, kernel), "right")
    elif law.whole or _bits(dtype, kernel) == 52:
        exact = reference(law).rvs(n, random_state=rng)
    else:
        exact = reference(law).ppf(_source(law, dtype, n, rng, kernel))
    if isinstance(law, laws.Concrete):
        exact = special.expit(exact)
    if dtype in formats.FLOATS:
        exact = formats.round_to(exact, dtype, kernel.rounding)
        exact[kernel.flushes & (np.abs(exact) < 2.0 ** formats.FLOATS[dtype][1])] = 0
    return exact.astype(working_type(dtype))


@lru_cache(maxsize=4)
def exact_cdf(law: laws.Law, dtype: str, kernel: Kernel, upper: bool = False) -> Array:
    """The chance that the kernel gives at most each point that a summary counts at or, if `upper`, more than it."""
    cuts = counted_at(law, dtype)
    if dtype in formats.FLOATS:
        edges, tiny = cuts.astype(np.float64), 2.0 ** formats.FLOATS[dtype][1]
        following = formats.round_to(np.nextafter(edges, np.inf), dtype, np.ceil)
        if law.whole:
            edges = np.floor(edges)
            following = np.maximum(following, edges + 1)
        if kernel.rounding is np.rint:
            cuts = (edges + following) / 2
        else:
            cuts = np.where(edges < 0, edges, following - law.whole)
        if kernel.flushes and not law.whole:
            cuts = np.where(np.abs(edges) < tiny, np.where(edges < 0, -tiny, tiny), cuts)
    if isinstance(law, laws.Integers):
        return law.sf(cuts) if upper else law.cdf(cuts)
    if isinstance(law, laws.Concrete):
        cuts = special.logit(cuts.clip(0, 1))
    cuts, steps = np.floor(cuts) if law.whole else cuts, 2.0 ** _bits(dtype, kernel)
    if steps == 2.0**52 and upper and not isinstance(law, laws.Categories):
        return reference(law).sf(cuts)
    cdf = np.maximum.accumulate(reference(law).cdf(cuts)).clip(0, 1)
    if law.whole:
        cdf[cuts >= law.high] = 1
    cdf = cdf if steps == 2.0**52 else np.ceil(cdf * steps - _offset(law)) / steps
    return 1 - cdf if upper else cdf


def summarise(law: laws.Law, dtype: str, values: Array, thorough: bool = True) -> Summary:
    summary = Summary(law, dtype, thorough)
    summary.add(values)
    return summary


def counted(law: laws.Law, dtype: str, cdf: Array, n: int, rng: np.random.Generator) -> Summary:
    """A summary of n values whose counts are multinomial, with no value drawn."""
    summary, shares = Summary(law, dtype), np.diff(cdf, prepend=0, append=1)
    summary.n = summary.finite = n
    summary.chunks = max(n // measures.CHUNK, 1)
    # NumPy gives the last bin whatever rounding leaves over, so the likeliest goes last.
    ranks, counts = np.argsort(shares), np.zeros(len(shares), np.int64)
    counts[ranks] = rng.multinomial(n, shares[ranks])
    summary.counts = counts.cumsum()[:-1]
    return summary


def rejects(readings: list[Reading]) -> bool:
    return not all(reading.ok for reading in readings)


def _bits(dtype: str, kernel: Kernel) -> int:
    return 52 if dtype == "float64" else kernel.bits


@cache
def _offset(law: laws.Law) -> float:
    """A source uniform may be exactly 0 where there is weight next to the lower bound."""
    if law.whole or law.low == -np.inf or isinstance(law, laws.Concrete):
        return 0.5
    return 0.0 if reference(law).pdf(law.low) * law.standard[1] > 0.01 else 0.5


def _source(law: laws.Law, dtype: str, n: int, rng: np.random.Generator, kernel: Kernel) -> Array:
    steps = 2 ** _bits(dtype, kernel)
    return (rng.integers(steps, size=n) + _offset(law)) / steps
