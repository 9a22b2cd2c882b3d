"""Judges values that each have a distribution of their own, and says where they are wrong.

Values are counted between the quantiles of their own distribution. Over any region of a sweep, such
a count is a sum of independent trials, so Chernoff's bound holds for it (Hoeffding, 1963).
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from conformance.stats import formats
from conformance.stats.bounds import surprise
from conformance.stats.expectation import SOURCE_STEP, arithmetic_error
from conformance.stats.formats import Array
from conformance.stats.laws import Law

SCORES = np.array([-5, -3.5, -2.5, -1.5, -1, -0.5, 0, 0.5, 1, 1.5, 2.5, 3.5, 5])
# Every run of neighbouring bins, as the indices of its two edges.
FIRST, LAST = np.triu_indices(len(SCORES) + 2, 1)
EVERYWHERE = "in the whole sweep"


class Ruler(NamedTuple):
    """For each edge, from -inf to inf, least <= P(value <= edge) <= most."""

    edges: Array
    least: Array
    most: Array
    # The possible values.
    low: float
    high: float
    whole: bool


class Excess(NamedTuple):
    """A count that is out of its limits: of a region's values in (edges[first], edges[last]]."""

    region: int
    first: int
    last: int
    seen: int
    low: int
    high: int


def ruler(law: Law, dtype: str, ulps: int = 2) -> Ruler:
    """`ulps` is the error allowed in the dtype, beyond that of the usual arithmetic."""
    if law.whole:
        centre, spread = law.standard
        # Each end of the range then has a bin to itself.
        edges = np.floor(centre + spread * SCORES).clip(law.low, law.high - 1)
    else:
        edges = law.quantiles(SCORES)
    ends = np.array([law.low, law.high], float)
    points = np.append(edges, np.where(np.isfinite(ends), ends, 0))
    error = np.zeros(len(points))
    if dtype in formats.FLOATS and law.whole:
        error = np.floor(formats.ulp(np.abs(points) + 1, dtype) / 2) * 2
    elif dtype in formats.FLOATS:
        error = arithmetic_error(law, dtype, points) + ulps * formats.ulp(points, dtype)
    below, above = law.cdf(np.append(edges - error[:-2], edges + error[:-2])).reshape(2, -1)
    return Ruler(
        edges=np.concatenate([[-np.inf], edges, [np.inf]]),
        least=np.concatenate([[0], np.maximum(below - SOURCE_STEP, 0), [1]]),
        most=np.concatenate([[0], np.minimum(above + SOURCE_STEP, 1), [1]]),
        low=float(ends[0] - error[-2]),
        high=float(ends[1] + error[-1]),
        whole=law.whole,
    )


def binned(values: Array, entries: Array, rulers: Sequence[Ruler]) -> Array:
    """The bin of each value on the ruler of its entry."""
    bins = np.zeros(len(values), np.uint8)
    for edges in np.array([each.edges[1:-1] for each in rulers]).T:
        bins += values > (edges[entries] if len(rulers) > 1 else edges[0])
    return bins


class Tally:
    """`counts` has a row of bins for each group of values, and `rulers` that group's ruler."""

    def __init__(self, counts: Array, rulers: Sequence[Ruler]) -> None:
        upto = np.pad(counts.cumsum(1), ((0, 0), (1, 0))).astype(float)
        least, most = np.array([r.least for r in rulers]), np.array([r.most for r in rulers])
        self.n = upto[:, -1:]
        self.inside = upto[:, LAST] - upto[:, FIRST]
        self.least = self.n * (least[:, LAST] - most[:, FIRST]).clip(0, 1)
        self.most = self.n * (most[:, LAST] - least[:, FIRST]).clip(0, 1)

    def surprises(self, regions: Array) -> Array:
        """Chernoff's exponent for each region, which is a mask of groups, and each run of bins."""
        weights = regions.astype(float)
        n = np.maximum(weights @ self.n, 1)
        least, most = ((weights @ sums / n).clip(0, 1) for sums in (self.least, self.most))
        return surprise(weights @ self.inside, n, least, most)

    def excess(self, regions: Array, alpha: float) -> Excess | None:
        """The count that is furthest out, if any is. Correct values give one with chance `alpha`."""
        surprises = self.surprises(regions)
        limit = math.log(2 * surprises.size / alpha)
        region, run = np.unravel_index(surprises.argmax(), surprises.shape)
        if surprises[region, run] <= limit:
            return None
        mask = regions[region]
        n = int(self.n[mask].sum())
        least, most = (min(sums[mask, run].sum() / n, 1) for sums in (self.least, self.most))

        def side(count: int) -> int:
            return int(surprise(count, n, least, most) > limit) * (1 if count > n * most else -1)

        low, past = (bisect_left(range(n + 1), wanted, key=side) for wanted in (0, 1))
        seen = int(self.inside[mask, run].sum())
        return Excess(int(region), int(FIRST[run]), int(LAST[run]), seen, low, past - 1)


def regions_of(
    points: Sequence[Mapping[str, Any]],
    lengths: Sequence[str] = (),
    windows: Callable[[Array], Iterable[tuple[float, float]]] | None = None,
) -> dict[str, Array]:
    """Masks of the points, by their words.

    Numbers give ranges at every scale; `lengths` also give multiples; the rest give each value.
    """
    found = {EVERYWHERE: np.ones(len(points), bool)}
    for name in points[0]:
        column = [point[name] for point in points]
        if all(type(value) in (int, float) for value in column):
            values = np.array(column)
            for step in (2, 4, 8, 16, 32, 64, 256) if name in lengths else ():
                found[f"only when {name} is not a multiple of {step}"] = values % step != 0
                found[f"only when {name} is a multiple of {step}"] = values % step == 0
            for low, high in (windows or _halves)(values):
                span = f"{low:,.6g}" + f" to {high:,.6g}" * bool(low < high)
                found[f"for {name} {span}"] = (low <= values) & (values <= high)
        else:
            words = np.array([repr(value) for value in column])
            found |= {f"only when {name} is {word}": words == word for word in np.unique(words)}
    return {words: mask for words, mask in found.items() if mask.any()}


def _halves(column: Array) -> Iterator[tuple[float, float]]:
    """Halves, quarters and so on, that overlap."""
    values = np.unique(column)
    for count in (4, 8, 16, 32, 256):
        parts = np.array_split(values, count) if count <= len(values) else []
        yield from ((a[0], b[-1]) for a, b in pairwise(parts))
    if len(values) <= 8:
        yield from ((value, value) for value in values)


def locate(
    points: Sequence[Mapping[str, Any]], lengths: Sequence[str], wrong: Array
) -> tuple[str, Array]:
    """The words and the mask of the region that best parts the wrong points from the others."""
    worth = np.where(wrong, 3.0, -1.0)

    def best_range(column: Array) -> list[tuple[float, float]]:
        values, which = np.unique(column, return_inverse=True)
        sums = np.append(0, np.bincount(which, worth).cumsum())
        last = int((sums[1:] - np.minimum.accumulate(sums[:-1])).argmax())
        return [(values[sums[: last + 1].argmin()], values[last])]

    # A range is fitted to the points, so it must be clearly better than a plainer answer.
    costs = {"in": 0, "only": 0.5, "for": 2.5}
    found = regions_of(points, lengths, best_range)
    return max(found.items(), key=lambda item: worth[item[1]].sum() - costs[item[0].split()[0]])
