"""Tests that sums over blocks vary as much as they should, and no more.

A kernel that fixes a block's count, mean or energy spreads its fault over every lag in the block,
so that no one lag shows it. Reproductions print the functions that measure.
"""

from collections.abc import Iterable

import numpy as np

from conformance.stats import bounds
from conformance.stats.formats import Array
from conformance.stats.laws import Law
from conformance.stats.reading import Reading

FEWEST_BLOCKS = 32


def halves(x: Array, centre: float, spread: float) -> Array:
    """The scores of the first half as they are, and those of the second in a scrambled order."""
    with np.errstate(all="ignore"):
        z = np.subtract(x, centre, dtype="float32") * np.float32(1 / spread)
    z, half = np.nan_to_num(z.clip(-4, 4)), len(x) // 2
    return np.stack([z[:half], np.random.default_rng(0).permutation(z[half : 2 * half])])


def far_out(scores: Array, length: int) -> Array:
    """For the blocks of each half, whether the sum is further from the middle than most."""
    sums = scores[:, : scores.shape[1] // length * length].reshape(2, -1, length) @ np.ones(
        length, "float32"
    )
    distances = np.abs(sums - sums.mean())
    return distances > np.median(distances)


def far_out_blocks(x: Array, length: int, centre: float, spread: float, power: int) -> int:
    return int(far_out(halves(x, centre, spread) ** power, length)[0].sum())


def sums_vary(x: Array, law: Law, lengths: Iterable[int], alpha: float) -> list[Reading]:
    """Real blocks and scrambled ones are alike, so the count of real ones is hypergeometric."""
    usable = [length for length in lengths if 1 < length <= len(x) // (2 * FEWEST_BLOCKS)]
    if not usable:
        return []
    scores, readings = halves(x, *law.standard), []
    for power, name in ((1, "values"), (2, "squares")):
        powers = scores**power
        for length in usable:
            marks = far_out(powers, length)
            seen, each = int(marks[0].sum()), alpha / (2 * len(usable))
            low, high = bounds.hypergeometric_range(
                marks.size, int(marks.sum()), len(marks[0]), each
            )
            fault = f"the sums of {length} {name} in a row vary too {'much' if seen > high else 'little'}"
            what, arguments = f"far sums, of {len(marks[0]):,}", (length, *law.standard, power)
            readings.append(
                Reading("blocks", fault, what, seen, low, high, far_out_blocks, arguments)
            )
    # Blocks of several lengths fail together, and one of them says it all.
    return [next((reading for reading in readings if not reading.ok), readings[0])]
