"""Paddle's CUDA gamma and dirichlet. In every dtype they draw float32 normals and uniforms."""

from collections.abc import Callable

import numpy as np

from conformance.stats import formats
from conformance.stats.formats import Array
from conformance.streams import parameters
from conformance.streams.arithmetic import cast, working_type
from conformance.streams.grid import Generator
from conformance.streams.output import Output, within
from conformance.streams.parameters import Params
from conformance.streams.threads import Attempt, Threads, until_accepted

# Words that a call reserves, however many its elements take.
RESERVED = 10
# Of a float32 normal, which comes from a fast sine.
NORMAL_ERROR = 2.0**-17


def gamma(generator: Generator, dtype: str, size: int, params: Params, op_seed: int) -> Output:
    return within(size, _gammas(generator, dtype, params["alpha"]))


def dirichlet(generator: Generator, dtype: str, size: int, params: Params, op_seed: int) -> Output:
    """A row of gammas over its sum, which may be added up in any order."""
    width = parameters.row_length("alpha", params, size)
    gammas, eps = _gammas(generator, dtype, params["alpha"]), float(formats.ulp(1, dtype))
    error = np.array([[0], [-1], [1]]) * (2 + np.log2(width)) * eps

    def rows(index: Array) -> Array:
        row, place = np.divmod(index, np.uint64(width))
        distinct, row = np.unique(row, return_inverse=True)
        every = distinct[:, None] * np.uint64(width) + np.arange(width, dtype=np.uint64)
        drawn = gammas(every.ravel()).reshape(3, -1, width)
        sums = cast(drawn.sum(-1), dtype)[[0, 2, 1]]
        return cast(drawn[:, row, place] / sums[:, row] * (1 + error), dtype)

    return within(size, rows)


def _gammas(generator: Generator, dtype: str, alpha: Array) -> Callable[[Array], Array]:
    """Marsaglia and Tsang's method. Its random numbers are first rounded to the dtype."""
    alphas, offset = parameters.by_element(alpha, dtype), generator.advance(RESERVED)
    real, least = working_type(dtype), 2.0 ** formats.FLOATS[dtype][1]
    eps = float(np.finfo(real).eps)

    def rows(index: Array) -> Array:
        threads, alpha = Threads(generator.seed, offset, index), alphas(index)
        small, scale = np.flatnonzero(alpha < 1), np.ones(len(index))
        base = cast(1 - cast(threads.uniform(small), dtype), real)
        scale[small] = base ** cast(1 / alpha[small], real)
        middles = cast(cast(alpha + (alpha < 1), real) - float(np.float32(1 / 3)), real)

        def attempt(who: Array) -> Attempt:
            d = middles[who]
            normals = threads.normal(who) + np.array([[0], [-NORMAL_ERROR], [NORMAL_ERROR]])
            x = cast(normals, dtype)
            roots = 1 + x / np.sqrt(9 * d)
            usable, level = roots[0] > 0, np.ones(len(who))
            level[usable] = cast(1 - cast(threads.uniform(who[usable]), dtype), real)
            cubes = (roots + np.array([[0], [-2 * eps], [2 * eps]])) ** 3
            squeezed = (level < 1 - 0.0331 * x**4 - 2.0**-20).all(0) & usable
            scores = x**2 / 2 + d * (1 - roots**3 + 3 * np.log(roots)) - np.log(level)
            score = np.where(squeezed | (level == 0), np.inf, np.where(usable, scores[0], -np.inf))
            doubt = np.nan_to_num(np.ptp(scores, axis=0)) + eps * (16 * d + 64)
            value, low, high = scale[who] * d * cubes * (1 + np.array([[0], [-8], [8]]) * eps)
            # If the card's root has the other sign, its later words are not the model's.
            lost = (roots[1] <= 0) & (roots[2] > 0)
            low[lost], high[lost], doubt[lost] = 0, np.inf, np.inf
            return Attempt(value, low, high, score, doubt)

        found = until_accepted(threads, np.arange(len(index)), attempt)
        return np.maximum(cast(found, dtype), least)

    return rows
