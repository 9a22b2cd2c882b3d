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


def band_counts(first: Array, second: Array, n: int) -> Array:
    one, other = (np.clip(x.astype("int64") * BANDS // n, 0, BANDS - 1) for x in (first, second))
    return np.bincount(one * BANDS + other, minlength=BANDS**2)


def orders(rows: Array, alpha: float) -> list[Reading]:
    """Each order of a few items is as likely as any other."""
    chance = 1 / math.factorial(rows.shape[1])
    fault = "some orders are likelier than others"
    return [_flat(order_counts, rows, len(rows), chance, 0.0, alpha, fault)]


def mixing(x: Array, alpha: float) -> list[Reading]:
    """In one long permutation, a value depends neither on its position nor on its neighbour.

    Counts drawn without replacement have lighter tails than the binomial ones used here.
    """
    n, chance, each = len(x), 1 / BANDS**2, alpha / 3
    return [
        _flat(position_counts, x, n, chance, 0.0, each, "values depend on their position"),
        _flat(pair_counts, x, n // 2, chance, 1 / n, each, "values depend on their neighbour"),
        _flat(rise_counts, x, n // 2, 0.5, 0.0, each, "neighbours tend to one order"),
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
