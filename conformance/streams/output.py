"""What a model predicts for one call."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from conformance.stats.formats import Array
from conformance.streams.tolerance import RANGED, Tolerance

CHUNK = 2**14  # keeps a generator's temporaries in the processor's cache


@dataclass(frozen=True)
class Output:
    """A flat tensor of `size` elements; `at` computes those at an array of uint64 indices."""

    size: int
    at: Callable[[Array], Array]
    allowed: Tolerance
    # For a kernel that compares or rounds numbers whose last bits depend on the card: the least
    # and the greatest value that each element may have.
    ranges: Callable[[Array], Array] | None = None

    def values(self, start: int = 0, stop: int | None = None) -> Array:
        """Elements `start` to `stop`, rounded to the dtype, as float64, complex128 or int64."""
        stop = self.size if stop is None else stop
        if not 0 <= start <= stop <= self.size:
            raise IndexError(f"[{start}, {stop}) is not within {self.size} elements")
        return _in_chunks(self.at, np.arange(stop - start, dtype=np.uint64) + np.uint64(start))

    def limits(self, index: ArrayLike) -> Array:
        """Two rows: the least and the greatest real value that a correct kernel may give."""
        index = np.asarray(index, np.uint64)
        if self.ranges:
            return _in_chunks(self.ranges, index)
        values = _in_chunks(self.at, index)
        margin = 0 if values.dtype.kind == "i" else self.tolerance(values)
        return np.stack([values - margin, values + margin])

    def tolerance(self, values: ArrayLike) -> Array:
        """How far a correct kernel may be from each predicted value; a modulus, if complex."""
        values = np.asarray(values)
        if np.iscomplexobj(values):
            return np.hypot(self.tolerance(values.real), self.tolerance(values.imag))
        with np.errstate(all="ignore"):
            return np.where(np.isfinite(values), self.allowed.of(values), 0.0)

    @property
    def tolerance_text(self) -> str:
        return self.allowed.text

    def mismatches(self, actual: Array, start: int = 0) -> Array:
        """The positions in `actual`, a kernel's flat values from `start` on, that are wrong."""
        expected = self.values(start, start + len(actual))
        agree = (actual == expected) | (np.isnan(actual) & np.isnan(expected))
        if expected.dtype.kind != "i":
            with np.errstate(invalid="ignore"):
                agree |= np.abs(actual - expected) <= self.tolerance(expected)
        wrong = np.flatnonzero(~agree)
        if self.ranges and len(wrong):
            low, high = self.limits(wrong + start)
            wrong = wrong[~((low <= actual[wrong]) & (actual[wrong] <= high))]
        return wrong


def within(size: int, rows: Callable[[Array], Array]) -> Output:
    """`rows` gives three for some indices: the values, and the least and greatest possible."""
    return Output(size, lambda index: rows(index)[0], RANGED, lambda index: rows(index)[1:])


def _in_chunks(compute: Callable[[Array], Array], index: Array) -> Array:
    with np.errstate(all="ignore"):  # a kernel's overflows are part of its output
        chunks = np.split(index, range(CHUNK, len(index), CHUNK))
        return np.concatenate([compute(chunk) for chunk in chunks], axis=-1)
