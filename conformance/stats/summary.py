"""One pass over a sample, in flat memory, that feeds every test of its distribution and order."""

import math

import numpy as np

from conformance.stats import formats, measures
from conformance.stats.expectation import HALF_TYPES, counted_at, expect, support, working_type
from conformance.stats.formats import Array
from conformance.stats.laws import Law

# Near neighbours, and the strides of vectors, warps, blocks and grids. True marks a lag between
# magnitudes, which shows dependence that leaves values uncorrelated.
LAGS = (
    *((lag, False) for lag in (1, 2, 3, 4, 5, 6, 7, *(2**power for power in range(3, 20)))),
    *((lag, True) for lag in (1, 2, 3, 4, 32)),
)


def low_bits(dtype: str) -> int:
    """A mask for the last quarter of a dtype's significand, within its working type."""
    precision = formats.FLOATS[dtype][0]
    return (2 ** (precision // 4) - 1) << (formats.FLOATS[working_type(dtype)][0] - precision)


class Summary:
    """Counts and sums of a sample. A `thorough` one also covers precision and order."""

    def __init__(self, law: Law, dtype: str, thorough: bool = False) -> None:
        self.law, self.dtype, self.thorough = law, dtype, thorough
        self.n = self.finite = self.impossible = 0
        self.smallest, self.largest = math.inf, -math.inf
        self.points = counted_at(law, dtype)
        self.counts = np.zeros(len(self.points), np.int64)
        self.ties = self.commonest = self.echoes = self.fine = 0
        self.chunks = 0
        self.squares = {False: 0.0, True: 0.0}
        self.products = np.zeros(len(LAGS))
        self.pairs = np.zeros(len(LAGS), np.int64)

    @property
    def chunk(self) -> int:
        """Values in each chunk; sample sizes are powers of two, so all chunks are alike."""
        return self.n // self.chunks

    @property
    def at_most(self) -> Array:
        """How many finite values are at most each edge of the distribution."""
        return self.up_to(expect(self.law, self.dtype).edges)

    def up_to(self, edges: Array) -> Array:
        return self.counts[self.points.searchsorted(edges)]

    def add(self, values: Array) -> None:
        for piece in measures.chunks([values]):
            chunk = np.ascontiguousarray(piece, working_type(self.dtype))
            self.n, self.chunks = self.n + len(chunk), self.chunks + 1
            # Each step frees its copy of the chunk before the next makes one. With two alive, the
            # allocator returns them to the system, and page faults cost a fifth of the time.
            self._count(self._finite(_sorted(chunk, self.dtype)))
            if self.thorough:
                self._count_in_sequence(chunk)
                for sizes in (False, True):
                    self._correlate(measures.scores(chunk, *self.law.standard, sizes), sizes)

    @staticmethod
    def _finite(ordered: Array) -> Array:
        if ordered.dtype.kind != "f":
            return ordered
        infinity = ordered.dtype.type(np.inf)
        return ordered[ordered.searchsorted(-infinity, "right") : ordered.searchsorted(infinity)]

    def _count(self, ordered: Array) -> None:
        if not len(ordered):
            return
        law, (low, high) = self.law, support(self.law, self.dtype)
        first, last = ordered[0].item(), ordered[-1].item()
        self.finite += len(ordered)
        self.smallest, self.largest = min(self.smallest, first), max(self.largest, last)
        self.counts += ordered.searchsorted(self.points, "right")
        holes = np.array(law.holes, ordered.dtype)
        if (
            first < low
            or last > high
            or (ordered.searchsorted(holes) < ordered.searchsorted(holes, "right")).any()
            or (law.whole and ordered.dtype.kind == "f" and (ordered != np.rint(ordered)).any())
        ):
            self.impossible += measures.count_impossible([ordered], low, high, law.whole, law.holes)
        if self.thorough:
            self.ties += int(np.count_nonzero(ordered[1:] == ordered[:-1]))
            self.commonest = _longest_run(ordered, self.commonest)

    def _count_in_sequence(self, chunk: Array) -> None:
        self.echoes += measures.count_echoes([chunk])
        if self.law.whole:
            self.fine += measures.count_odd([chunk])
        elif not self.law.lumpy:
            self.fine += measures.count_using_bits([chunk], low_bits(self.dtype))

    def _correlate(self, z: Array, sizes: bool) -> None:
        self.squares[sizes] += float(z @ z)
        for index, (lag, kind) in enumerate(LAGS):
            if kind == sizes and 2 * lag <= len(z):
                self.products[index] += float(z[lag:] @ z[:-lag])
                self.pairs[index] += len(z) - lag


def _sorted(chunk: Array, dtype: str) -> Array:
    """A half type has so few values that counting each is quicker than a sort."""
    if dtype not in HALF_TYPES:
        return np.sort(chunk)
    unused = 24 - formats.FLOATS[dtype][0]
    counts = np.bincount(np.right_shift(chunk.view(np.uint32), unused, dtype=np.intp))
    keys = np.flatnonzero(counts > 0)
    values = (keys << unused).astype(np.uint32).view(np.float32)
    ranks = np.argsort(values)
    return np.repeat(values[ranks], counts[keys[ranks]])


def _longest_run(ordered: Array, known: int) -> int:
    """The longest run of one value in a sorted array, or `known` if that is longer."""
    if known and not (ordered[known:] == ordered[:-known]).any():
        return known
    # A longer run holds two neighbouring multiples of the stride, so only those are looked up.
    for stride in (4096, 64, 1):
        probes = ordered[:: max(stride, known // 2, 1)]
        values = probes[1:][probes[1:] == probes[:-1]]
        runs = ordered.searchsorted(values, "right") - ordered.searchsorted(values)
        known = max(known, int(runs.max(initial=min(len(ordered), 1))))
    return known
