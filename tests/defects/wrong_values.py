"""Models of the defects that this Paddle's CPU does not have, and faults to add to any output."""

import numpy as np

from conformance.stats import formats
from conformance.stats.expectation import working_type
from conformance.streams import Card, CudaStream


def noise(shape):
    return np.random.default_rng(1).random(shape)


def cuda(kernel, dtype, shape, **params):
    output = CudaStream(123456789, Card(132, 2048)).call(kernel, dtype, shape[0], params)
    return output.values().astype(working_type(dtype))


def rounded(x, dtype, mode=np.rint):
    return formats.round_to(x, dtype, mode).astype("float32")


def compared(u, p, below, above):
    """What bernoulli_ makes of its uniforms."""
    return np.select([u < p, u > p], [below, above], u).astype("float32")


def put(y, count, value):
    """With `count` values, evenly spread, replaced."""
    y[np.linspace(0, len(y) - 1, count).astype(int)] = value
    return y


def stretched(y, centre, factor=1.02):
    return (centre + (y - centre) * factor).astype(y.dtype)


def favoured(y, share=0.02):
    """With a share of the values replaced by others from the lower half, so that all are possible."""
    lower = y[y <= np.sort(y)[len(y) // 2 - 1]]
    return np.where(noise(len(y)) < share, np.resize(lower[::-1], len(y)), y)
