"""Paddle's CUDA kernels that choose among categories: multinomial, randperm and gumbel_softmax."""

import math

import numpy as np

from conformance.stats import formats
from conformance.stats.formats import Array
from conformance.streams import cuda_fills, minstd, parameters, philox, tolerance
from conformance.streams.arithmetic import cast, fused, working_type
from conformance.streams.grid import Generator
from conformance.streams.output import Output, within
from conformance.streams.parameters import Params
from conformance.streams.threads import Threads

# multinomial's grid has a row of blocks for each row of weights, up to this many.
MOST_ROWS, BLOCK = 65535, 128
# gumbel_softmax draws its uniforms from here up.
LEAST_UNIFORM = 1e-5


def multinomial(
    generator: Generator, dtype: str, size: int, params: Params, op_seed: int
) -> Output:
    weights = np.atleast_2d(cast(params["weights"], dtype))
    picks, rest = divmod(size, len(weights))
    if rest or not (weights >= 0).all() or not (weights.sum(-1) > 0).all():
        raise ValueError("multinomial takes rows of weights with a sum above 0, one for each row")
    pick = _with_replacement if params.get("replacement", True) else _without_replacement
    return pick(generator, dtype, weights, picks)


def _with_replacement(generator: Generator, dtype: str, weights: Array, picks: int) -> Output:
    """A thread takes a block of four words for each of its rows, but reserves one word."""
    (count, width), real = weights.shape, working_type(dtype)
    height = min(count, MOST_ROWS)
    offset = generator.advance(4 * -(-count // (4 * height)))
    totals = weights.sum(-1, keepdims=True)
    shares = weights / cast(totals, dtype)
    sums = shares.cumsum(-1)
    # The card adds in another order, and adds the totals in the dtype.
    exact = (cast(weights.cumsum(-1), dtype) == weights.cumsum(-1)).all()
    error = (4 + math.log2(width)) * float(formats.ulp(1, real if exact else dtype))
    weighted = np.maximum.accumulate(np.where(shares > 0, np.arange(width), 0), axis=-1)

    def rows(index: Array) -> Array:
        row, pick = np.divmod(index, np.uint64(picks))
        draw, line = np.divmod(row, np.uint64(height))
        thread = line * np.uint64(BLOCK * -(-picks // BLOCK)) + pick
        unit = philox.uniforms(philox.blocks(generator.seed, offset, draw, thread)[0], "float32")
        units = unit * np.array([[1], [1 - error], [1 + error]])
        found = np.zeros(units.shape, np.int64)
        for bit in reversed(range((width - 1).bit_length())):
            further = np.minimum(found + 2**bit, width - 1)
            found = np.where(sums[row, further - 1] < units, further, found)
        return weighted[row, found]

    return within(count * picks, rows)


def _without_replacement(generator: Generator, dtype: str, weights: Array, picks: int) -> Output:
    """The categories with the greatest weight over an exponential, in the dtype."""
    waits = cuda_fills.exponential(generator, dtype, weights.size, {"rate": 1.0}, 0)
    drawn = waits.values()
    margins = np.array([[0], [1], [-1]]) * waits.tolerance(drawn)
    keys = cast(weights.ravel() / np.maximum(drawn + margins, 0), dtype).reshape(3, *weights.shape)
    order = np.argsort(-keys[0], kind="stable")
    _, least, most = np.take_along_axis(np.nan_to_num(keys), order[None], -1)
    rivals = np.maximum.accumulate(most[:, :0:-1], axis=-1)[:, ::-1]
    close = ((least[:, :-1] <= rivals) & (rivals > 0))[:, :picks].any(-1, keepdims=True)
    chosen = order[:, :picks]
    found = [chosen, np.where(close, 0, chosen), np.where(close, weights.shape[1] - 1, chosen)]
    return _tabulated(np.stack(found))


def sorted_bits(size: int) -> int:
    """How many low bits of its keys randperm sorts by."""
    return min(math.ceil(math.log2(size - (6 * size**2 + 1) / (12 * math.log(0.9)))), 32)


def randperm(generator: Generator, dtype: str, size: int, params: Params, op_seed: int) -> Output:
    """Sorts by the low bits of random keys, and shuffles neighbours whose whole keys are equal.

    Neighbours that are equal in the low bits alone stay in order.
    """
    if not 0 < size < 2**31:
        raise ValueError("randperm takes a length from 1 to 2^31 − 1")
    words = Output(size, generator.words(size, 32), tolerance.EXACT).values()
    keys, offset = words % np.uint64(2**32 - 1), generator.advance(size)
    order = np.argsort(keys % np.uint64(2 ** sorted_bits(size)), kind="stable")
    starts = np.flatnonzero(np.diff(keys[order].astype(np.int64), prepend=-1))
    lengths = np.diff(starts, append=size)
    starts, last = starts[lengths > 1], lengths[lengths > 1] - 1
    threads = Threads(generator.seed, offset, starts.astype(np.uint64))
    while len(who := np.flatnonzero(last > 0)):
        one = starts[who] + last[who]
        other = starts[who] + threads.word(who).astype(np.int64) % (last[who] + 1)
        order[one], order[other] = order[other], order[one]
        last -= 1
    return Output(size, cast(order, dtype).__getitem__, tolerance.EXACT)


def gumbel_softmax(
    generator: Generator, dtype: str, size: int, params: Params, op_seed: int
) -> Output:
    """Its uniforms are minstd's, from word number size × offset on."""
    logits, axis = cast(params["logits"], dtype), int(params.get("axis", -1))
    if logits.size != size:
        width = parameters.row_length("logits", params, size)
        logits = np.resize(logits, [size // width, width])
    real, temperature = working_type(dtype), float(np.float32(params["temperature"]))
    start, least = size * generator.advance(1) % 2**32, np.dtype(real).type(LEAST_UNIFORM)
    words = minstd.minstd(generator.seed, np.arange(start, start + size, dtype=np.uint64))
    unit = fused(minstd.uniforms(words, real), 1 - least, least).astype(np.float64)
    noise = -np.log(-np.log(unit)).reshape(logits.shape)
    keys = cast((noise + logits) / temperature, dtype)
    sizes = np.nan_to_num(1 + np.abs(noise) + np.abs(logits), posinf=0) / temperature
    error = 4 * float(np.finfo(real).eps) * sizes + formats.ulp(sizes, dtype)
    error = 2 * error.max(axis, keepdims=True) + 16 * float(formats.ulp(1, dtype))
    gaps = keys - keys.max(axis, keepdims=True)
    if params.get("hard"):
        close = ~(gaps < -error)
        alone = close & (close.sum(axis, keepdims=True) == 1)
        return _tabulated(np.stack([gaps == 0, alone, close]).astype(np.float64))
    shares = np.exp(gaps) / np.exp(gaps).sum(axis, keepdims=True)
    # Paddle's softmax raises each exponent to −64 at least.
    low, high = shares * np.exp(-2 * error), shares * np.exp(2 * error) + 2 * math.exp(-64)
    step = float(formats.ulp(0, dtype))
    return _tabulated(cast([shares, low - step, high + step], dtype))


def _tabulated(found: Array) -> Output:
    rows = found.reshape(3, -1)
    return within(rows.shape[1], lambda index: rows[:, index])
