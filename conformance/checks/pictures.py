"""The few numbers from a summary that the HTML report draws a fault from."""

import math
from typing import Any

import numpy as np

from conformance.stats import bounds, order
from conformance.stats.expectation import expect
from conformance.stats.formats import Array
from conformance.stats.summary import Summary

BINS = 60


def law(summary: Summary, alpha: float, nearest: bool = False) -> dict[str, Any]:
    """At some edges: the counts up to each, seen and expected, and the band for their difference.

    Edges are offsets from the distribution's centre, in units of its spread.
    """
    expected, (centre, spread) = expect(summary.law, summary.dtype, nearest), summary.law.standard
    z = (expected.edges.astype(np.float64) - centre) / spread
    marks = np.linspace(max(z[0], -6), min(z[-1], 6), BINS + 1)
    chosen = np.unique(np.searchsorted(z, marks).clip(0, len(z) - 1))
    least, most = expected.least[chosen], expected.most[chosen]
    return {
        "kind": "law",
        "n": summary.n,
        "finite": summary.finite,
        "centre": centre,
        "spread": spread,
        "edges": _short(z[chosen]),
        "seen": summary.at_most[chosen].tolist(),
        "expected": np.round(summary.n * (least + most) / 2, 2).tolist(),
        "band": _short((most - least) / 2 + bounds.dkw(summary.n, alpha / 2)),
    }


def lags(summary: Summary, alpha: float) -> dict[str, Any]:
    lag, sizes, seen, limit = zip(*order.lag_limits(summary, alpha), strict=True)
    return {
        "kind": "lags",
        "lags": list(lag),
        "magnitudes": list(sizes),
        "seen": _short(np.array(seen)),
        "limit": _short(np.array(limit)),
    }


def _short(numbers: Array) -> list[float]:
    return [float(f"{x:.5g}") if math.isfinite(x) else 0.0 for x in numbers.tolist()]
