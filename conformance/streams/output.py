"""What a model predicts for one call."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from conformance.stats.formats import Array
from conformance.streams.tolerance import Tolerance

CHUNK = 2**14  # keeps a generator's temporaries in the processor's cache


@dataclass(frozen=True)
class Output:
    """A flat tensor of `size` elements; `at` computes those at an array of uint64 indices."""

    size: int
    at: Callable[[Array], Array]
    allowed: Tolerance

    def values(self, start: int = 0, stop: int | None = None) -> Array:
        """Elements `start` to `stop`, rounded to the dtype, as float64, complex128 or int64."""
        stop = self.size if stop is None else stop
        if not 0 <= start <= stop <= self.size:
            raise IndexError(f"[{start}, {stop}) is not within {self.size} elements")
        index = np.arange(stop - start, dtype=np.uint64) + np.uint64(start)
        with np.errstate(all="ignore"):  # a kernel's overflows are part of its output
            chunks = np.split(index, range(CHUNK, len(index), CHUNK))
            return np.concatenate([self.at(chunk) for chunk in chunks])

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
        return np.flatnonzero(~agree)
