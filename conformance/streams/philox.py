"""Philox4x32-10, and cuRAND's ways of turning its words into numbers.

A *block* is an array of shape (4, n): four 32-bit words, held as uint64, for each of n draws. Each
conversion gives one row a *lane*: four 32-bit numbers or two 64-bit numbers a draw.
"""

import numpy as np

from conformance.stats.formats import Array
from conformance.streams.arithmetic import fused

U64 = np.uint64
HALF, LOW = U64(32), U64(2**32 - 1)


def philox(key: int, position: Array, subsequence: Array) -> Array:
    """The blocks whose 128-bit counters have `position` below and `subsequence` above."""
    a, b, c, d = position & LOW, position >> HALF, subsequence & LOW, subsequence >> HALF
    for turn in range(10):
        low_key = U64((key + turn * 0x9E3779B9) % 2**32)
        high_key = U64(((key >> 32) + turn * 0xBB67AE85) % 2**32)
        left, right = a * U64(0xD2511F53), c * U64(0xCD9E8D57)
        a, c = (right >> HALF) ^ b ^ low_key, (left >> HALF) ^ d ^ high_key
        b, d = right & LOW, left & LOW
    return np.stack([a, b, c, d])


def blocks(key: int, offset: int, draw: Array, subsequence: Array) -> Array:
    """Each subsequence's `draw`-th four words after the first `offset`, which may split a block."""
    whole, skipped = divmod(offset, 4)
    position = draw + U64(whole)
    block = philox(key, position, subsequence)
    if skipped:
        following = philox(key, position + U64(1), subsequence)
        return np.concatenate([block[skipped:], following[:skipped]])
    return block


def integers(block: Array, bits: int) -> Array:
    """Words of 32 or 64 bits."""
    return block if bits == 32 else (block[::2] << HALF) | block[1::2]


def uniforms(block: Array, real: str) -> Array:
    """Uniform numbers on (0, 1]."""
    if real == "float32":
        return block.astype(real) * np.float32(2.0**-32) + np.float32(2.0**-33)
    return (block[::2] ^ (block[1::2] << U64(21))).astype(real) * 2.0**-53 + 2.0**-54


def normals(block: Array, real: str) -> Array:
    """Standard normal numbers by the Box-Muller method, sine first."""
    unit = uniforms(block, real).astype(np.float64)
    if real == "float32":
        step = np.float32(2 * np.pi * 2.0**-32)
        angle = fused(block[1::2].astype(real), step, step / 2).astype(np.float64)
    else:
        angle = 2 * np.pi * unit[1::2]
    radius = np.sqrt(-2 * np.log(unit[::2]))
    pairs = np.stack([radius * np.sin(angle), radius * np.cos(angle)], axis=1)
    return pairs.reshape(len(unit), -1).astype(real)
