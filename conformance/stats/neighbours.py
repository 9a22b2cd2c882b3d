"""Dependence between the outputs of two calls, whose distributions may differ.

Each value is marked or not. Given the marks of each side, the count of marked pairs is
hypergeometric, whatever the distributions. Reproductions print the functions that measure.
"""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from conformance.stats import bounds
from conformance.stats.formats import Array
from conformance.stats.laws import Law
from conformance.stats.reading import Reading

# A centre, and a distance from it or 0.
Rule = tuple[float, float]
# The tails that count as far hold 2^-k of the values.
FAR = (5, 8, 10, 12)


def marks(x: Array, centre: float, distance: float) -> Array:
    """Values above the centre or, with a distance, further than that from it."""
    return (x > centre + distance) | (x < centre - distance) if distance else x > centre


def lined_up(a: Array, b: Array, shift: int, stride: int) -> tuple[Array, Array]:
    """Each a[shift + stride * i] that exists, and its b[i]."""
    skipped = max(-(shift // stride), 0)
    a, b = a[shift + stride * skipped :: stride], b[skipped:]
    return a[: len(b)], b[: len(a)]


def marked_in_line(a: Array, b: Array, shift: int, stride: int, one: Rule, other: Rule) -> int:
    a, b = lined_up(a, b, shift, stride)
    return int(np.count_nonzero(marks(a, *one) & marks(b, *other)))


def marked_in_columns(a: Array, b: Array, i: int, j: int, one: Rule, other: Rule) -> int:
    return int(np.count_nonzero(marks(a[:, i], *one) & marks(b[:, j], *other)))


def marked_with_last(x: Array, width: int, i: int, one: Rule, other: Rule) -> int:
    rows = x.reshape(-1, width)
    return marked_in_columns(rows, rows, i, -1, one, other)


def marked_beyond(a: Array, b: Array, side: int, edge: float, centre: float) -> int:
    return int(np.count_nonzero((a > edge if side > 0 else a < edge) & (b > centre)))


def in_line(
    a: Array, b: Array, laws: tuple[Law, Law], strides: Sequence[int], alpha: float
) -> list[Reading]:
    """b[i] says nothing about a[shift + stride * i], at any shift.

    Strides are for ops that make unequal numbers of values from the same words. A reading's first
    argument is its shift.
    """
    from scipy import fft

    readings = []
    for stride in strides:
        reach = stride * len(b)
        size = fft.next_fast_len(len(a) + reach, real=True)
        shifts = np.arange(stride - reach, len(a))
        overlap = np.minimum(len(a), shifts + reach) - np.maximum(shifts, 0)
        # The floor keeps the noise of short overlaps from being chosen.
        weights = np.maximum(overlap, 256 * stride).astype("float32") ** -0.5
        firsts = {rule: fft.rfft(_scores(a, rule), size) for rule in _rules(laws[0])}
        found = []
        for other in _rules(laws[1]):
            spaced = np.zeros(reach, "float32")
            spaced[::stride] = _scores(b, other)
            second = fft.rfft(spaced, size).conj()
            for one, first in firsts.items():
                sums = np.roll(fft.irfft(first * second, size), reach - stride)[: len(shifts)]
                strength = np.abs(sums) * weights
                at = int(strength.argmax())
                found.append((strength[at], int(shifts[at]), one, other))
        _, shift, one, other = max(found)
        fault = (
            f"value {shift} + {f'{stride} ' * (stride > 1)}i of one depends on value i of the other"
        )
        each = alpha / (len(strides) * len(found) * len(shifts))
        pairs, arguments = lined_up(a, b, shift, stride), (shift, stride, one, other)
        readings.append(_reading(fault, pairs, each, marked_in_line, arguments))
    return readings


def in_columns(a: Array, b: Array, laws: tuple[Law, Law], alpha: float) -> list[Reading]:
    """Over many pairs of short calls, no position of one says anything about any of the other."""
    found = []
    for one, other in itertools.product(*map(_rules, laws)):
        strength = np.abs(_scores(a, one).T @ _scores(b, other))
        i, j = np.unravel_index(strength.argmax(), strength.shape)
        found.append((strength[i, j], int(i), int(j), one, other))
    _, i, j, one, other = max(found)
    fault = f"value {i} of the first depends on value {j} of the second"
    each = alpha / (len(found) * a.shape[1] * b.shape[1])
    return [_reading(fault, (a[:, i], b[:, j]), each, marked_in_columns, (i, j, one, other))]


def after_far_values(a: Array, b: Array, alpha: float) -> list[Reading]:
    """Where a is among its greatest or its least few values, b is as often high as elsewhere."""
    ordered, centre = np.sort(a, axis=None), float(np.median(b))
    high, readings = int(np.count_nonzero(b > centre)), []
    tails = list(itertools.product((1, -1), (a.size >> shift for shift in FAR)))
    for side, count in tails:
        edge = ordered[-1 - count if side > 0 else count].item()
        far = int(np.count_nonzero(a > edge if side > 0 else a < edge))
        limits = bounds.hypergeometric_range(a.size, far, high, alpha / len(tails))
        fault = f"a value {'above' if side > 0 else 'below'} {edge:.6g} tells the next call's value"
        what, arguments = f"high values after {far:,} such", (side, edge, centre)
        seen = marked_beyond(a, b, *arguments)
        readings.append(Reading("correlated", fault, what, seen, *limits, marked_beyond, arguments))
    return readings


def last_in_row(x: Array, width: int, law: Law, alpha: float) -> list[Reading]:
    """A row's last value, which a kernel may treat apart, says nothing about its other values."""
    if not 1 < width <= len(x) // 64:
        return []
    rows = x.reshape(-1, width)
    (found,) = in_columns(rows[:, :-1], rows[:, -1:], (law, law), alpha)
    i, _, *rules = found.arguments
    fault = f"the last value of a row depends on its value {i}"
    return [replace(found, fault=fault, measure=marked_with_last, arguments=(width, i, *rules))]


def _rules(law: Law) -> tuple[Rule, Rule]:
    centre, spread = law.standard
    return (centre, 0.0), (centre, 0.75 * spread)


def _scores(x: Array, rule: Rule) -> Array:
    marked = marks(x, *rule).astype("float32")
    share = marked.mean(axis=0)
    return (marked - share) / np.sqrt(np.maximum(share * (1 - share), np.float32(1e-9)))


def _reading(
    fault: str,
    pairs: tuple[Array, Array],
    alpha: float,
    measure: Callable[..., int],
    arguments: tuple[Any, ...],
) -> Reading:
    one, other = (marks(x, *rule) for x, rule in zip(pairs, arguments[2:], strict=True))
    low, high = bounds.hypergeometric_range(len(one), int(one.sum()), int(other.sum()), alpha)
    kinds = " and ".join("far out" if distance else "high" for _, distance in arguments[2:])
    what, seen = f"pairs that are {kinds}, of {len(one):,}", int(np.count_nonzero(one & other))
    return Reading("correlated", fault, what, seen, low, high, measure, arguments)
