"""How often correct generators are rejected. Exits 1 if any threshold spends too much."""

import argparse
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np
from scipy import stats

from benchmarks import sound, tails
from benchmarks.table import power_of_two, show
from conformance.catalog.dtypes import WIDE
from conformance.catalog.ops import OPS, cells
from conformance.catalog.tiers import TIERS
from conformance.runner import matrix
from conformance.stats import (
    blocks,
    dependence,
    fit,
    laws,
    neighbours,
    order,
    permutations,
    recurrences,
    regions,
    resolution,
)
from conformance.stats.bounds import ALPHA
from conformance.stats.expectation import band, counted_at
from conformance.stats.formats import Array
from conformance.stats.measures import itself
from conformance.stats.reading import Reading

ALPHAS = (0.5, 0.1, 0.01, ALPHA)
SIZES = [tier.draws for tier in TIERS.values()]
DRAWS = 2**14
# A test bound to its sample, with the family and the dtype of that sample's distribution.
Trial = tuple["partial[list[Reading]]", str, str]


def of_one_call(
    law: laws.Law, dtype: str, draw: Callable[[int], Array], rng: np.random.Generator
) -> Iterator["partial[list[Reading]]"]:
    """The tests that every parameter set gets, on values that `draw` gives."""
    x, flat, both = draw(DRAWS), rng.random(DRAWS), (law, laws.uniform(0, 1))
    yield partial(dependence.every_lag, x, law)
    yield partial(blocks.sums_vary, x, law, (4, 32, 256))
    yield partial(neighbours.last_in_row, x, 32, law)
    yield partial(dependence.series, x, law, dtype)
    yield partial(neighbours.in_line, x[:4096], flat[:4096], both, (1, 2, 4))
    yield partial(neighbours.in_columns, x[:2048].reshape(512, 4), flat.reshape(512, 32), both)
    yield partial(neighbours.after_far_values, x, flat)
    if dependence.has_birthdays(law, dtype):
        yield partial(dependence.birthdays, draw(2**18), law, dtype)
        yield partial(recurrences.linear, x, law)
        yield partial(recurrences.reused_bits, x, law, dtype)
    if dtype == "float32" and not law.whole:
        yield partial(recurrences.lagged, draw(2 * recurrences.REFERENCE))
    if dtype in WIDE and not law.whole and law in resolved():
        yield partial(resolution.coarse, x, law)
        yield partial(
            resolution.seldom_stuck,
            resolution.comebacks(x.reshape(4, -1)),
            DRAWS // 4,
            4,
            law,
            dtype,
        )
        if law.family == "norm":
            yield partial(resolution.polar, x, law)


@cache
def resolved() -> set[laws.Law]:
    """The distributions whose resolution the suite judges."""
    where = matrix.specs()["DIST-PRECISION", "source-bits"].where
    assert where
    every = (cell for op in OPS.values() for dtype in op.dtypes for cell in cells(op, dtype))
    return {cell.law for cell in every if where(cell) and not cell.op.thin}


def drawn(rng: np.random.Generator) -> Iterator[Trial]:
    for subject in sound.subjects():
        law, dtype = subject.law, subject.dtype
        for kernel in sound.KERNELS:
            a = sound.draw(law, dtype, DRAWS, rng, kernel)
            summary = sound.summarise(law, dtype, a, subject.thorough)
            tests = [partial(test, summary) for test in subject.tests_for(kernel)]
            if subject.thorough:
                b = sound.draw(law, dtype, DRAWS, rng, kernel)
                tests += [
                    partial(order.correlated, a, b, law),
                    partial(order.shifted, a, b, law),
                    partial(order.shared, a, b),
                    partial(order.repeats, a),
                    partial(order.alike, a.reshape(512, -1), b),
                ]
            if law.low < law.high:
                tests += of_one_call(
                    law, dtype, partial(sound.draw, law, dtype, rng=rng, kernel=kernel), rng
                )
            yield from ((test, law.family, dtype) for test in tests)
    for _ in range(50):
        rows = rng.permuted(np.tile(np.arange(4), (8192, 1)), axis=1)
        yield partial(permutations.orders, rows), "permutation", "int64"
        yield partial(permutations.mixing, rng.permutation(DRAWS)), "permutation", "int64"
        yield partial(permutations.distant, rng.permutation(DRAWS)), "permutation", "int64"
        rows = rng.permuted(np.tile(np.arange(100), (128, 1)), axis=1)
        yield partial(permutations.cycles, rows), "permutation", "int64"
        yield partial(short_ascents, rows[:, :5].argsort()), "permutation", "int64"
        chances = [0.5, 0.0, 0.125, 0.375]
        drawn = rng.choice(len(chances), DRAWS, p=chances)
        yield partial(fit.shares, drawn, chances), "categories", "int64"
    yield from swept(rng)


def short_ascents(rows: Array, alpha: float) -> list[Reading]:
    return [permutations.short_ascents(rows, alpha)]


def by_region(tally: regions.Tally, masks: np.ndarray, alpha: float) -> list[Reading]:
    excess = tally.excess(masks, alpha)
    return [Reading("region", "", "", *excess[3:], itself)] if excess else []


def swept(rng: np.random.Generator) -> Iterator[Trial]:
    """Sweeps of one parameter over 32 points."""
    places = np.geomspace(0.05, 50, 32).tolist()
    masks = np.array(list(regions.regions_of([{"at": place} for place in places]).values()))
    for make in (laws.exponential, laws.gamma, laws.poisson, partial(laws.normal, 1.0)):
        for dtype in ("bfloat16", "float32"):
            rulers = [regions.ruler(make(place), dtype) for place in places]
            for kernel in sound.KERNELS:
                rows = (
                    sound.draw(make(place), dtype, DRAWS // 32, rng, kernel) for place in places
                )
                bins = map(regions.binned, rows, [np.array(0)] * 32, ([r] for r in rulers))
                counts = [np.bincount(own, minlength=len(regions.SCORES) + 1) for own in bins]
                tally = regions.Tally(np.array(counts), rulers)
                yield partial(by_region, tally, masks), make(1.0).family, dtype


def counted(rng: np.random.Generator) -> Iterator[Trial]:
    for subject in sound.subjects():
        law, dtype = subject.law, subject.dtype
        for kernel in sound.KERNELS:
            cdf = sound.exact_cdf(law, dtype, kernel)
            for n in SIZES:
                summary = sound.counted(law, dtype, cdf, n, rng)
                tests = (test for test in subject.tests_for(kernel) if test in sound.OF_COUNTS)
                yield from ((partial(test, summary), law.family, dtype) for test in tests)


def rates(
    title: str, trials: Callable[[np.random.Generator], Iterator[Trial]], rounds: int, seed: int
) -> bool:
    """Whether no test rejects significantly too often, in all or for any family or dtype."""
    rng = np.random.default_rng(seed)
    seen: dict[str, dict[str, list[list[bool]]]] = defaultdict(lambda: defaultdict(list))
    for _ in range(rounds):
        for test, family, dtype in trials(rng):
            # What passes at one level passes at every smaller one.
            rejected = [True]
            for alpha in ALPHAS:
                rejected.append(rejected[-1] and sound.rejects(test(alpha)))
            for group in ("all", family, dtype):
                seen[test.func.__name__][group].append(rejected[1:])
    rows, valid = [], True
    for name, groups in seen.items():
        counts = {group: (np.sum(runs, axis=0), len(runs)) for group, runs in groups.items()}
        valid &= all(stats.binom.sf(k - 1, n, ALPHAS).min() > 1e-5 for k, n in counts.values())
        worst = max(counts, key=lambda group: counts[group][0][1] / counts[group][1])
        (k, n), (most, among) = counts["all"], counts[worst]
        blame = f"{most[1]} of {among} ({worst})" if most[1] else "none"
        rows.append([f"`{name}`", f"{n:,}", *(f"{share:.2g}" for share in k / n), blame])
    levels = [f"α = {alpha:g}" for alpha in ALPHAS]
    show(title, ["Test", "Runs", *levels, "Worst family or dtype at 0.1"], rows)
    return valid


def thresholds(seed: int) -> bool:
    rng, outside = np.random.default_rng(seed), 0.0
    spent: dict[str, dict[int, float]] = defaultdict(dict)

    def note(name: str, n: int, share: float) -> None:
        spent[name][n] = max(share, spent[name].get(n, 0.0))

    for subject in sound.subjects():
        law, dtype = subject.law, subject.dtype
        for kernel in sound.KERNELS:
            cdf, tests = sound.exact_cdf(law, dtype, kernel), subject.tests_for(kernel)
            _, least, most = band(law, dtype, counted_at(law, dtype), fit.rounding in tests)
            outside = max(outside, np.max(least - cdf), np.max(cdf - most))
            for n in SIZES if fit.moments in tests else ():
                summary = sound.counted(law, dtype, cdf, n, rng)
                note("Moments", n, tails.moments(summary, cdf, fit.rounding in tests))
                note("Extremes", n, tails.extremes(summary, kernel))
    shapes = (laws.normal(0, 1), laws.uniform(0, 1), laws.exponential(1), laws.cauchy(0, 1))
    for n in SIZES:
        note("KS", n, tails.ks(n))
        for chance in (*2.0 ** -np.arange(1, 34), 0.3, 1 - 2.0**-13):
            for alpha in (ALPHA, ALPHA / 2**16, ALPHA / 2**31):
                note("Counts", n, tails.count(n, chance, alpha))
        for law in (*shapes, laws.poisson(4.5), laws.bernoulli(0.3)):
            note("Lags", n, tails.lag(law, n))
    show(
        "The greatest chance of a false alarm, as a share of the α allowed",
        ["Threshold", *map(power_of_two, SIZES)],
        [[name, *(f"{row[n]:.4g}" for n in SIZES)] for name, row in spent.items()],
    )
    print(f"\nThe furthest that a correct CDF lies outside its band: {outside:.2g}")
    return outside < 1e-15 and all(share <= 1 for row in spent.values() for share in row.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--rounds", type=int, default=3, help="samples of each distribution and kernel"
    )
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print(f"{len(sound.subjects())} distributions in a dtype, {len(sound.KERNELS)} kernels each")
    valid = [
        rates(f"Rejected, of {DRAWS:,} drawn values", drawn, options.rounds, options.seed),
        rates("Rejected, of counts at each tier's size", counted, options.rounds, options.seed),
        thresholds(options.seed),
    ]
    print("\nEvery threshold holds." if all(valid) else "\nA THRESHOLD DOES NOT HOLD.")
    return int(not all(valid))


if __name__ == "__main__":
    sys.exit(main())
