"""The smallest fault that is caught in 9 runs of 10: by each tier, and by two common tests."""

import argparse
import math
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import stats

from benchmarks import sound
from benchmarks.faults import FAULTS, Fault, Rng
from benchmarks.table import show
from conformance.catalog.tiers import TIERS
from conformance.stats import fit, order
from conformance.stats.bounds import ALPHA
from conformance.stats.summary import Summary

POWER = 0.9
LARGEST = 0.5


def caught(summary: Summary) -> bool:
    """Each test at the α that its case gives it."""
    tests = (fit.moments, fit.stuck, fit.law, fit.tails, fit.extremes)
    return sound.rejects(order.lags(summary, ALPHA / 2)) or any(
        sound.rejects(test(summary, ALPHA)) for test in tests
    )


def by_suite(n: int, fault: Fault, rng: Rng, size: float) -> bool:
    return caught(fault.modelled(size, n, rng))


def by_histogram(fault: Fault, rng: Rng, size: float) -> bool:
    """Ten bins of 11,316 draws, each within 0.01 of its exact share."""
    edges = np.linspace(-0.5, 99.5, 11) if fault.law.whole else np.linspace(-2, 2, 11)
    shares = np.histogram(fault.draw(size, 11_316, rng), edges)[0] / 11_316
    return bool(np.abs(shares - np.diff(fault.law.cdf(edges))).max() > 0.01)


def by_kstest(fault: Fault, rng: Rng, size: float) -> bool:
    """10,000 draws at 0.01. Whole numbers are spread out, since kstest needs a continuous CDF."""
    x = fault.draw(size, 10_000, rng)
    u = (x + rng.random(len(x))) / 100 if fault.law.whole else fault.law.cdf(x)
    return bool(stats.kstest(u, lambda u: u).pvalue < 0.01)


def smallest(catches: Callable[[float], bool], runs: int) -> float | None:
    """A staircase that steps up nine times as far as down settles where 9 runs in 10 catch."""
    size, sizes = LARGEST, []
    if sum(catches(size) for _ in range(20)) < 15:
        return None
    while catches(size):
        size /= 1.5
    for run in range(runs):
        step = max(0.03, 5 / (run + 10))
        size = min(LARGEST, size * math.exp(step * (POWER - catches(size))))
        sizes.append(size)
    return float(np.mean(sizes[runs // 4 :]))


def row(fault: Fault, runs: int, rng: Rng) -> list[str]:
    tiers = [smallest(partial(by_suite, tier.draws, fault, rng), runs) for tier in TIERS.values()]
    others = [smallest(partial(test, fault, rng), runs // 2) for test in (by_histogram, by_kstest)]
    assert tiers[0], "the quick tier misses even the largest fault"
    checks = runs // 12
    real = sum(caught(fault.drawn(tiers[0], TIERS["quick"].draws, rng)) for _ in range(checks))
    found = [fault.describe(size) if size else "never" for size in others + tiers]
    return [fault.name, *found, f"{real} of {checks}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1200, help="runs behind each figure")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    show(
        "The smallest fault caught in 9 runs of 10",
        ["Fault", "Histogram", "`kstest`", *TIERS, "Quick figure, on drawn values"],
        (row(fault, options.runs, rng) for fault in FAULTS),
    )


if __name__ == "__main__":
    main()
