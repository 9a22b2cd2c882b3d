"""Samplers that give each element a Philox subsequence, and draw from it until they accept.

A card's logarithms and sines differ from NumPy's in their last bits, and that can turn a close
comparison. So each attempt also says what the card may find, and an element gets the least and
the greatest value that it may have. For nearly every element the two are the same.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from conformance.stats.formats import Array
from conformance.streams import philox

MOST_ATTEMPTS = 256


class Threads:
    """The words of some subsequences. A method takes the places of the threads that draw."""

    def __init__(self, seed: int, offset: int, subsequences: Array) -> None:
        self._seed, self._subsequences = seed, subsequences
        self._position = np.full(len(subsequences), offset, np.uint64)
        self._block = philox.philox(seed, self._position >> np.uint64(2), subsequences)
        self._spare = np.full(len(subsequences), np.nan, np.float32)

    def __len__(self) -> int:
        return len(self._subsequences)

    def word(self, who: Array) -> Array:
        lane = self._position[who] & np.uint64(3)
        words, spent = self._block[lane, who], who[lane == 3]
        self._position[who] += np.uint64(1)
        following = self._position[spent] >> np.uint64(2)
        self._block[:, spent] = philox.philox(self._seed, following, self._subsequences[spent])
        return words

    def uniform(self, who: Array) -> Array:
        return philox.uniforms(self.word(who), "float32")

    def normal(self, who: Array) -> Array:
        """Two words give two normals, of which the second is kept for the next time."""
        normals = self._spare[who]
        fresh = np.isnan(normals)
        self._spare[who] = np.nan
        words = np.stack([self.word(who[fresh]), self.word(who[fresh])])
        normals[fresh], self._spare[who[fresh]] = philox.normals(words, "float32")
        return normals


class Attempt(NamedTuple):
    """A candidate for each thread, and the range that a card's may lie in."""

    value: Array
    low: Array
    high: Array
    # It is accepted if the score is 0 or more. A card's score may be off by the doubt.
    score: Array
    doubt: Array | float


def until_accepted(threads: Threads, who: Array, attempt: Callable[[Array], Attempt]) -> Array:
    """Three rows, with a column for each thread: the value, and the least and greatest possible."""
    found = np.repeat([[np.nan], [np.inf], [-np.inf]], len(threads), axis=1)
    for _ in range(MOST_ATTEMPTS):
        if not len(who):
            break
        value, low, high, score, doubt = attempt(who)
        first, may = (score >= 0) & np.isnan(found[0, who]), ~(score < -doubt)
        found[0, who[first]] = value[first]
        found[1, who[may]] = np.minimum(found[1, who[may]], low[may])
        found[2, who[may]] = np.maximum(found[2, who[may]], high[may])
        who = who[~(score >= doubt)]
    return found
