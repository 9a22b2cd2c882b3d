"""One pass over a sample, in flat memory, that feeds every test of its distribution and order."""

import math

import numpy as np

from conformance.stats import formats, measures
from conformance.stats.expectation import counted_at, expect, support, working_type
from conformance.stats.formats import Array
from conformance.stats.laws import Law
from conformance.stats.tally import tally

# Near neighbours, and the strides of vectors, warps, blocks and grids. True marks a lag between
# magnitudes, which shows dependence that leaves values uncorrelated.
LAGS = (
    *((lag, False) for lag in (1, 2, 3, 4, 5, 6, 7, *(2**power for power in range(3, 20)))),
    *((lag, True) for lag in (1, 2, 3, 4, 32)),
)
CACHE_LINE = 64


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
            self.merge(self.of_chunk(piece))

    def of_chunk(self, piece: Array) -> "Summary":
        """What one chunk adds to this summary, which is left as it is. Any thread may call it.

        NumPy calls are few and large, since threads queue for the GIL between them.
        """
        chunk = np.ascontiguousarray(piece, working_type(self.dtype))
        part = Summary(self.law, self.dtype, self.thorough)
        part.n, part.chunks = len(chunk), 1
        if counted := tally(chunk):
            part._count_tally(*counted)
        else:
            part._count_sorted(_finite(np.sort(chunk)))
        if self.thorough:
            part._count_in_sequence(chunk)
            part._correlate(chunk)
        return part

    def merge(self, part: "Summary") -> None:
        """Add the result of `of_chunk`. In the chunks' order, every sum is the same to the bit."""
        self.n += part.n
        self.chunks += part.chunks
        self.finite += part.finite
        self.impossible += part.impossible
        self.smallest = min(self.smallest, part.smallest)
        self.largest = max(self.largest, part.largest)
        self.counts += part.counts
        self.ties += part.ties
        self.commonest = max(self.commonest, part.commonest)
        self.echoes += part.echoes
        self.fine += part.fine
        self.squares = {sizes: total + part.squares[sizes] for sizes, total in self.squares.items()}
        self.products += part.products
        self.pairs += part.pairs

    def _count_tally(self, values: Array, copies: Array) -> None:
        if not len(values):
            return
        below = np.concatenate([[0], copies.cumsum()])
        self.finite, self.counts = int(below[-1]), below[values.searchsorted(self.points, "right")]
        self.smallest, self.largest = values[0].item(), values[-1].item()
        if self._count_impossible(values):
            self.impossible = self._count_impossible(np.repeat(values, copies))
        if self.thorough:
            self.ties, self.commonest = self.finite - len(values), int(copies.max())

    def _count_sorted(self, ordered: Array) -> None:
        if not len(ordered):
            return
        self.finite, self.counts = len(ordered), ordered.searchsorted(self.points, "right")
        self.smallest, self.largest = ordered[0].item(), ordered[-1].item()
        self.impossible = self._count_impossible(ordered)
        if self.thorough:
            tied = np.flatnonzero(ordered[1:] == ordered[:-1])
            self.ties, self.commonest = len(tied), 1 + _longest_stretch(tied)

    def _count_impossible(self, ordered: Array) -> int:
        law, (low, high) = self.law, support(self.law, self.dtype)
        holes = np.array(law.holes, ordered.dtype)
        if (
            self.smallest < low
            or self.largest > high
            or (ordered.searchsorted(holes) < ordered.searchsorted(holes, "right")).any()
            or (law.whole and ordered.dtype.kind == "f" and (ordered != np.rint(ordered)).any())
        ):
            return measures.count_impossible([ordered], low, high, law.whole, law.holes)
        return 0

    def _count_in_sequence(self, chunk: Array) -> None:
        self.echoes = measures.count_echoes([chunk])
        if self.law.whole:
            self.fine = measures.count_odd([chunk])
        elif not self.law.lumpy:
            self.fine = measures.count_using_bits([chunk], low_bits(self.dtype))

    def _correlate(self, chunk: Array) -> None:
        """The sums of `measures.lag_covariance`, with both kinds of score from one clipping."""
        (centre, spread), z = self.law.standard, _aligned(len(chunk))
        with np.errstate(over="ignore", invalid="ignore"):
            np.subtract(chunk, centre, out=z, dtype=np.float32)
            z *= np.float32(1 / spread)
        z.clip(-2, 2, out=z)
        if self.finite < self.n:
            np.nan_to_num(z, copy=False)
        magnitudes = np.abs(z, out=_aligned(len(z)))
        # The magnitudes are not doubled, so their products count four times.
        for kind, scores, weight in ((False, z, 1), (True, magnitudes, 4)):
            scores -= scores.mean()
            own = [i for i, (lag, sizes) in enumerate(LAGS) if sizes == kind and 2 * lag <= len(z)]
            lags = [LAGS[index][0] for index in own]
            sums = [weight * total for total in measures.lagged_sums(scores, [0, *lags])]
            self.squares[kind], self.products[own] = sums[0], sums[1:]
            self.pairs[own] = [len(z) - lag for lag in lags]


def _aligned(size: int) -> Array:
    """Empty float32 values from the start of a cache line, which makes their products faster."""
    room = np.empty(size + CACHE_LINE, np.float32)
    return room[-room.ctypes.data % CACHE_LINE // room.itemsize :][:size]


def _finite(ordered: Array) -> Array:
    if ordered.dtype.kind != "f":
        return ordered
    infinity = ordered.dtype.type(np.inf)
    return ordered[ordered.searchsorted(-infinity, "right") : ordered.searchsorted(infinity)]


def _longest_stretch(places: Array) -> int:
    """The most places that follow each other with no gap."""
    ends = np.flatnonzero(places[1:] - places[:-1] != 1)
    return int(np.diff(ends, prepend=-1, append=len(places) - 1).max())
