"""A card's generator, and how Paddle's launches share its words among threads."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from conformance.stats.formats import Array
from conformance.streams import philox

BLOCK = 256  # threads in a block of Paddle's launch

Elements = Callable[[Array], Array]


@dataclass(frozen=True)
class Card:
    """The properties of a card that its stream depends on."""

    multiprocessors: int
    threads_per_multiprocessor: int
    # With FLAGS_deterministic_rng, the most blocks in a launch. The stream then depends on this alone.
    fixed_grid: int = 0

    def __post_init__(self) -> None:
        if self.multiprocessors < 1 or self.threads_per_multiprocessor < BLOCK:
            raise ValueError(f"{self} cannot run a block of {BLOCK} threads")

    def threads(self, size: int) -> int:
        """How many threads Paddle launches for `size` elements."""
        resident = self.multiprocessors * (self.threads_per_multiprocessor // BLOCK)
        return BLOCK * min(max(-(-size // BLOCK), 1), self.fixed_grid or resident)

    def reserved(self, size: int, lanes: int) -> int:
        """The words that such a call reserves, if four words give `lanes` values.

        With two lanes it is too few, with or without a fixed grid, so large calls overlap.
        """
        step = lanes if self.fixed_grid else 4
        return step * -(-size // (step * self.threads(size)))

    def dropout_threads(self, size: int) -> int:
        """Each takes four elements at a time. Blocks grow with the size, up to 512 threads."""
        if self.fixed_grid:
            return self.threads(size)
        shares = (size // 4 // (waves * self.multiprocessors) for waves in (2, 4))
        share = next((share for share in shares if share < 512), 512)
        block = 1 << max(share - 1, 63).bit_length()
        resident = self.multiprocessors * self.threads_per_multiprocessor // block
        return block * max(min(-(-size // (4 * block)), resident), 1)


class Generator:
    """Philox under one key, and an offset in words that each call moves on."""

    def __init__(self, seed: int, card: Card) -> None:
        self.seed, self.card, self._offset = int(seed) % 2**64, card, 0

    def advance(self, increment: int) -> int:
        """Reserves words in every subsequence, and gives the offset of the first."""
        offset, self._offset = self._offset, (self._offset + increment) % 2**64
        return offset

    def reals(self, size: int, real: str, convert: Callable[[Array, str], Array]) -> Elements:
        return self._rows(size, 4 if real == "float32" else 2, lambda block: convert(block, real))

    def words(self, size: int, bits: int) -> Elements:
        return self._rows(size, 128 // bits, lambda block: philox.integers(block, bits))

    def uniforms_in_fours(self, threads: int, increment: int) -> Elements:
        """Float32 uniforms, of which a thread's draw fills four neighbouring elements."""
        offset = self.advance(increment)

        def at(index: Array) -> Array:
            group, lane = np.divmod(index, np.uint64(4))
            block = philox.blocks(self.seed, offset, *np.divmod(group, np.uint64(threads)))
            return philox.uniforms(block[lane, np.arange(len(index))], "float32")

        return at

    def _rows(self, size: int, lanes: int, convert: Callable[[Array], Array]) -> Elements:
        """Lay draws out in rows of one element a thread; a thread's draw fills `lanes` rows."""
        threads, offset = self.card.threads(size), self.advance(self.card.reserved(size, lanes))

        def at(index: Array) -> Array:
            row, thread = np.divmod(index, np.uint64(threads))
            draw, lane = np.divmod(row, np.uint64(lanes))
            numbers = convert(philox.blocks(self.seed, offset, draw, thread))
            return numbers[lane, np.arange(len(index))]

        return at
