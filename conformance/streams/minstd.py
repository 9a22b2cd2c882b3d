"""The minstd_rand generator, and Thrust's ways of turning its words into numbers."""

import numpy as np

from conformance.stats.formats import Array
from conformance.streams.arithmetic import fused

MULTIPLIER, MODULUS = 48271, 2**31 - 1
SPAN = MODULUS - 2  # the greatest output less the least


def minstd(seed: int, index: Array) -> Array:
    """The outputs at each `index`, from 0. Paddle keeps seed and index in 32 bits, so both wrap."""
    steps = (index % np.uint64(2**32)).astype(np.int64) + 1
    state = np.full(index.shape, seed % 2**32 % MODULUS or 1, np.int64)
    for bit in range(int(steps.max(initial=0)).bit_length()):
        jumped = state * pow(MULTIPLIER, 2**bit, MODULUS) % MODULUS
        state = np.where((steps >> bit) & 1, jumped, state)
    return state


def uniforms(words: Array, real: str) -> Array:
    """Uniform numbers on [0, 1); in float32 they can round to 1."""
    return (words - 1).astype(real) / np.dtype(real).type(SPAN + 1)


def normals(words: Array, real: str) -> Array:
    """Standard normal numbers, by the inverse CDF of the nearer tail."""
    from scipy.special import erfcinv

    upper = words - 1 > SPAN // 2
    step = np.dtype(real).type(1 / SPAN)
    tail = fused(np.where(upper, SPAN - (words - 1), words - 1).astype(real), step, step / 2)
    distance = np.sqrt(2) * erfcinv(2 * tail.astype(np.float64))
    return np.where(upper, distance, -distance).astype(real)
