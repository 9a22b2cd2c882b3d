"""Counts each value of an array by its bit pattern, which beats a sort where patterns are few."""

import numpy as np

from conformance.stats.formats import Array

# Enough for every float16, as float32 holds it.
PATTERNS = 2**19
# Values that show, at next to no cost, that most fine-grained arrays have too many patterns.
GLANCE = 64


def tally(x: Array) -> tuple[Array, Array] | None:
    """The different finite values in order, and the copies of each; None if a sort is quicker."""
    words = x.view(f"u{x.itemsize}") if x.dtype.kind == "f" else x
    most = min(PATTERNS, 2 * len(x))
    if not _layout(words[:GLANCE], most) or not (layout := _layout(words, most)):
        return None
    least, unused = layout
    keys = words >> words.dtype.type(unused) if unused else words
    counts = np.bincount(np.subtract(keys, least, dtype=np.int64, casting="unsafe"))
    found = np.flatnonzero(counts != 0)
    values = ((found + least).astype(words.dtype) << words.dtype.type(unused)).view(x.dtype)
    finite = np.isfinite(values)
    # The two zeros have two patterns, and are one value.
    values, places = np.unique(values[finite], return_inverse=True)
    return values, np.bincount(places, counts[found[finite]]).astype(np.int64)


def _layout(words: Array, most: int) -> tuple[int, int] | None:
    """The least pattern and the low bits that none uses, if at most `most` patterns span all."""
    used = int(np.bitwise_or.reduce(words))
    unused = max((used & -used).bit_length() - 1, 0)
    least, greatest = int(words.min()) >> unused, int(words.max()) >> unused
    return (least, unused) if greatest - least < most and greatest < 2**63 else None
