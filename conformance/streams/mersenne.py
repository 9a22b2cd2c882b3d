"""The 64-bit Mersenne Twister and the seed sequence of the C++ standard."""

from collections.abc import Sequence

import numpy as np

from conformance.stats.formats import Array

DEGREE, MIDDLE = 312, 156
U64 = np.uint64
LOWER, UPPER, TWIST = U64(2**31 - 1), U64(2**64 - 2**31), U64(0xB5026F5AA96619E9)


def seed_sequence(seeds: Sequence[int], count: int) -> list[int]:
    """The `count` 32-bit words that ``std::seed_seq`` generates from `seeds`."""
    out = [0x8B8B8B8B] * count
    spreads = ((623, 11), (68, 7), (39, 5), (7, 3), (0, (count - 1) // 2))
    spread = next(spread for least, spread in spreads if count >= least)
    entropy = [len(seeds), *seeds]
    rounds = max(len(entropy), count)
    for step in range(rounds + count):
        here = step % count
        near = (step + (count - spread) // 2) % count
        far = (near + spread) % count
        if step < rounds:
            mixed = _scramble(out[here] ^ out[near] ^ out[here - 1], 1664525)
            fed = (mixed + here + (entropy[step] if step < len(entropy) else 0)) % 2**32
            out[near] = (out[near] + mixed) % 2**32
            out[far] = (out[far] + fed) % 2**32
        else:
            mixed = _scramble((out[here] + out[near] + out[here - 1]) % 2**32, 1566083941)
            fed = (mixed - here) % 2**32
            out[near] ^= mixed
            out[far] ^= fed
        out[here] = fed
    return out


def _scramble(word: int, multiplier: int) -> int:
    return (word ^ (word >> 27)) * multiplier % 2**32


class MersenneTwister:
    """``std::mt19937_64``. Its state is the last 312 words, before tempering."""

    def __init__(self, state: Sequence[int]) -> None:
        self._state = np.array(state, U64)

    @classmethod
    def from_integer(cls, seed: int) -> "MersenneTwister":
        state = [seed % 2**64]
        for index in range(1, DEGREE):
            state.append((6364136223846793005 * (state[-1] ^ (state[-1] >> 62)) + index) % 2**64)
        return cls(state)

    @classmethod
    def from_sequence(cls, seeds: Sequence[int]) -> "MersenneTwister":
        halves = seed_sequence(seeds, 2 * DEGREE)
        return cls([low | high << 32 for low, high in zip(halves[::2], halves[1::2], strict=True)])

    def words(self, count: int) -> Array:
        """The next `count` outputs."""
        line = np.concatenate([self._state, np.empty(count, U64)])
        one = U64(1)
        # A word needs none of the 155 before it, so 156 are made at a time.
        for start in range(0, count, MIDDLE):
            stop = min(start + MIDDLE, count)
            joined = (line[start:stop] & UPPER) | (line[start + 1 : stop + 1] & LOWER)
            line[start + DEGREE : stop + DEGREE] = (
                line[start + MIDDLE : stop + MIDDLE] ^ (joined >> one) ^ ((joined & one) * TWIST)
            )
        self._state = line[-DEGREE:].copy()
        out = line[DEGREE:]
        out ^= (out >> U64(29)) & U64(0x5555555555555555)
        out ^= (out << U64(17)) & U64(0x71D67FFFEDA60000)
        out ^= (out << U64(37)) & U64(0xFFF7EEE000000000)
        out ^= out >> U64(43)
        return out
