"""Tests that permutations are uniform. Reproductions print the counting functions."""

import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from conformance.stats import bounds
from conformance.stats.formats import Array
from conformance.stats.reading import Reading

BANDS = 16


def misplaced(x: Array) -> int:
    """Entries by which the sorted values differ from 0, 1, ..., n - 1."""
    return int(np.count_nonzero(np.sort(x) != np.arange(len(x))))


def order_counts(rows: Array, cell: Any = ...) -> Any:
    every = np.array(list(itertools.permutations(range(rows.shape[1]))))
    return (rows[:, None] == every).all(axis=2).sum(axis=0)[cell]


def position_counts(x: Array, cell: Any = ...) -> Any:
    return band_counts(np.arange(len(x)), x, len(x))[cell]


def pair_counts(x: Array, cell: Any = ...) -> Any:
    return band_counts(x[::2], x[1::2], len(x))[cell]


def rise_counts(x: Array, cell: Any = ...) -> Any:
    return np.array([np.count_nonzero(x[::2] < x[1::2])])[cell]


def ascents(x: Array, inverse: bool) -> int:
    if inverse:
        places = np.zeros(len(x), "int32")
        places[x.astype("int64").clip(0, len(x) - 1)] = np.arange(len(x))
        x = places
    return int(np.count_nonzero(x[:-1] < x[1:]))


def ascents_in_rows(rows: Array) -> int:
    return int(np.count_nonzero(rows[:, :-1] < rows[:, 1:]))


def band_counts(first: Array, second: Array, n: int) -> Array:
    one, other = (np.clip(x.astype("int64") * BANDS // n, 0, BANDS - 1) for x in (first, second))
    return np.bincount(one * BANDS + other, minlength=BANDS**2)


def distant_count(x: Array, lag: int, cell: Any = ...) -> Any:
    blocks = x.reshape(-1, 2, lag)
    return band_counts(blocks[:, 0].ravel(), blocks[:, 1].ravel(), len(x))[cell]


def cycle_counts(rows: Array) -> Array:
    """For each row, the items that are the least of their cycle. Each step looks twice as far."""
    n, counts = rows.shape[1], []
    for part in np.array_split(rows, min(len(rows), 1 + rows.size // 2**17)):
        items = np.arange(part.size, dtype="int32").reshape(part.shape)
        ahead = (part.astype("int32").clip(0, n - 1) + items[:, :1]).ravel()
        least = items.ravel()
        for _ in range(n.bit_length()):
            least, ahead = np.minimum(least, least.take(ahead)), ahead.take(ahead)
        counts.append((least.reshape(part.shape) == items).sum(axis=1))
    return np.concatenate(counts)


def further_cycles(rows: Array) -> int:
    return int(cycle_counts(rows).sum()) - len(rows)


def odd_cycle_counts(rows: Array) -> int:
    return int((cycle_counts(rows) % 2).sum())


def with_fixed_points(rows: Array, least: int) -> int:
    return int(((rows == np.arange(rows.shape[1])).sum(axis=1) >= least).sum())


def cycles(rows: Array, alpha: float) -> list[Reading]:
    """Permutations of one length have the right numbers of cycles and fixed points, and any sign."""
    (times, n), counts, each = rows.shape, cycle_counts(rows), alpha / 6
    # Item i closes a cycle with chance 1 / i, whatever the others do. A binomial count with the
    # mean of those chances has the heavier tails (Hoeffding, 1956).
    mean = float(np.mean(1 / np.arange(2, n + 1)))
    limits = bounds.binomial_range(times * (n - 1), mean, mean, each)
    fault, what = "the number of cycles is wrong", "cycles after the first of each"
    readings = [Reading("cycles", fault, what, int(counts.sum()) - times, *limits, further_cycles)]
    limits = bounds.binomial_range(times, 0.5, 0.5, each)
    fault, what = "one sign is likelier", "permutations with an odd number of cycles"
    readings += [Reading("cycles", fault, what, int((counts % 2).sum()), *limits, odd_cycle_counts)]
    for least in (1, 2, 4, 12):
        # By inclusion and exclusion; later terms are below 1e-30 of the first.
        terms = range(least, min(n, least + 30) + 1)
        chance = sum(
            (-1) ** (k - least) * math.comb(k - 1, least - 1) / math.factorial(k) for k in terms
        )
        limits = bounds.binomial_range(times, chance, chance, each)
        fault, what = "the number of fixed points is wrong", f"permutations with {least} or more"
        seen = with_fixed_points(rows, least)
        readings.append(Reading("cycles", fault, what, seen, *limits, with_fixed_points, (least,)))
    return readings


def distant(x: Array, alpha: float) -> list[Reading]:
    """In a permutation of 2^k items, values that are a power of two apart are unrelated."""
    n, chance, readings = len(x), 1 / BANDS**2, []
    lags = [2**power for power in range(1, n.bit_length() - 1)]
    each = alpha / (len(lags) * BANDS**2)
    limits = bounds.binomial_range(n // 2, chance - 1 / n, chance + 1 / n, each)
    for lag in lags:
        counts = distant_count(x, lag)
        cell = int(np.argmax(np.abs(counts - n // 2 * chance)))
        fault, what = f"values {lag} apart are dependent", f"count in bin {cell} of {len(counts)}"
        seen = int(counts[cell])
        readings.append(Reading("biased", fault, what, seen, *limits, distant_count, (lag, cell)))
    return readings


def orders(rows: Array, alpha: float) -> list[Reading]:
    """Each order of a few items is as likely as any other."""
    chance = 1 / math.factorial(rows.shape[1])
    fault = "some orders are likelier than others"
    return [_flat(order_counts, rows, len(rows), chance, 0.0, alpha, fault)]


def short_ascents(rows: Array, alpha: float) -> Reading:
    """A sort by keys of few bits leaves equal keys in order, which shows most in short rows."""
    what, seen = f"ascents in {len(rows):,} permutations", ascents_in_rows(rows)
    limits = _ascent_limits(len(rows), rows.shape[1], alpha)
    return Reading("biased", "neighbours tend to one order", what, seen, *limits, ascents_in_rows)


def _ascent_limits(times: int, n: int, alpha: float) -> tuple[int, int]:
    """Ascents are a sum of independent trials (their generating function has real roots), with a
    variance of (n + 1) / 12. A sort of random keys gives too many if equal keys keep their order."""
    margin = times * n * bounds.bernstein(times * n, (n + 1) / (12 * n), 1, alpha)
    return math.floor(times * (n - 1) / 2 - margin), math.ceil(times * (n - 1) / 2 + margin)


def mixing(x: Array, alpha: float) -> list[Reading]:
    """In one long permutation, a value depends neither on its position nor on its neighbour.

    Counts drawn without replacement have lighter tails than the binomial ones used here.
    """
    n, chance, each = len(x), 1 / BANDS**2, alpha / 5
    limits = _ascent_limits(1, n, each)
    faults = {False: "neighbours tend to one order", True: "k and k + 1 tend to one order"}
    return [
        _flat(position_counts, x, n, chance, 0.0, each, "values depend on their position"),
        _flat(pair_counts, x, n // 2, chance, 1 / n, each, "values depend on their neighbour"),
        _flat(rise_counts, x, n // 2, 0.5, 0.0, each, faults[False]),
        *(
            Reading("biased", fault, "ascents", ascents(x, inverse), *limits, ascents, (inverse,))
            for inverse, fault in faults.items()
        ),
    ]


def _flat(
    count: Callable[..., Any],
    x: Array,
    n: int,
    chance: float,
    slack: float,
    alpha: float,
    fault: str,
) -> Reading:
    counts = count(x)
    cell = int(np.argmax(np.abs(counts - n * chance)))
    low, high = bounds.binomial_range(n, chance - slack, chance + slack, alpha / len(counts))
    what = f"count in bin {cell} of {len(counts)}"
    return Reading("biased", fault, what, int(counts[cell]), low, high, count, (cell,))
