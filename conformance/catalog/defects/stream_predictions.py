"""The exact streams, and overlaps of streams, that known defects give."""

import itertools
import math
from collections import Counter
from typing import Any

import numpy as np

from conformance.catalog.defects.record import Observed, Sign, Words
from conformance.catalog.dtypes import COMPLEX
from conformance.catalog.ops import plain_cell
from conformance.catalog.tiers import HUGE, HUGE_ROWS, UNEVEN_SIZES
from conformance.stats import bounds, formats, measures, neighbours, order
from conformance.stats.formats import Array
from conformance.streams import cuda_picks, minstd
from conformance.streams.grid import BLOCK

# How far the CDF of a value may be from its source uniform, which float32 functions invert.
_INVERSION_ERROR = 2.0**-18


def as_modelled(requirements: Words, symptoms: Words, **where: Any) -> Sign:
    """A sign whose prediction is the model of Paddle's CUDA stream."""
    return Sign(requirements, symptoms, **where, predicts=lambda seen: seen.is_cuda_stream())


def high_bits(*ops: str) -> Sign:
    return Sign(("SEED-HIGH-BITS",), ("identical",), ops=ops, predicts=keeps_32_bits)


def keeps_32_bits(seen: Observed) -> bool:
    """Bit 31 of the seed changes the stream, and no higher bit does."""
    ((usual, with_bit_31, *with_higher_bits),) = seen.subjects
    return not _same(usual, with_bit_31) and all(_same(usual, y) for y in with_higher_bits)


def merges_into_one_draw(seen: Observed) -> bool:
    """Both outputs are the first of two different eager draws."""
    (outputs,) = seen.subjects
    first, second = seen.calls(seen.seed, [256, 256])
    return not _same(first, second) and all(_same(seen.view(y), first) for y in outputs)


def goes_on_unseeded(seen: Observed) -> bool:
    """The graph's runs go on with the stream of the last eager seed."""
    first_run, after_reseed = map(seen.view, seen.subjects)
    _, second_draw, _, fourth_draw = seen.calls(seen.seed + 1, [256] * 4)
    return _same(first_run, second_draw) and _same(after_reseed, fourth_draw)


def starts_again(seen: Observed) -> bool:
    """The restored state gives the seed's first values."""
    _, resumed = seen.subjects
    (from_the_start,) = seen.calls(seen.seed, [256])
    return _same(resumed, from_the_start)


def trains_from_the_seed(seen: Observed) -> bool:
    _, resumed, after_the_seed = seen.subjects
    return _same(resumed, after_the_seed)


def ignores_the_state(seen: Observed) -> bool:
    """The stream goes on from where it stood: after the expected draw, or after the other seed's."""
    _, resumed = seen.subjects
    *_, following = seen.calls(seen.seed, [257, 256, 256])
    _, after_reseed = seen.calls(seen.seed + 1, [256, 256])
    return _same(resumed, following) or _same(resumed, after_reseed)


def replays_another_draw(seen: Observed) -> bool:
    """The gradient has the factors of the third call after the seed, and the output the first's."""
    in_output, in_gradient = seen.subjects
    (first, _, third), x = seen.calls(seen.seed, [len(in_output)] * 3), seen.operand(len(in_output))
    pairs = ((in_output, first), (in_gradient, third))
    return all(np.allclose(seen.view(factors * x), y, rtol=2**-5) for factors, y in pairs)


def keeps_the_seed_zero(seen: Observed) -> bool:
    """The second process draws from the seed that it had before the state was restored."""
    _, resumed = seen.subjects
    return _same(resumed, *seen.calls(0, [256]))


def repeats_its_later_rows(seen: Observed) -> bool:
    """The second call starts with the rows that the first did not reserve, and has no other repeat."""
    (both,) = seen.subjects
    first, second = np.split(both, 2)
    _, reserved = _rows(seen, len(first), int(np.argmax(first == second[0])))
    repeated = first[reserved:]
    rest = np.concatenate([first, second[len(repeated) :]])
    alone = all(reading.ok for reading in order.repeats(rest, seen.alpha))
    return len(repeated) > 0 and _same(second[: len(repeated)], repeated) and alone


def leaves_its_later_rows(seen: Observed) -> bool:
    """Each thread of the next op has the words of its rows that were not reserved, and no others."""
    large, after = seen.subjects
    both = (seen.cell.law, plain_cell("uniform", "float32").law)
    threads, reserved = _rows(seen, len(large))
    (whole,), (earlier,) = (
        neighbours.in_line(x, after, both, [1], seen.alpha) for x in (large, large[:reserved])
    )
    return earlier.ok and whole.arguments[0] % threads == 0


def _rows(seen: Observed, size: int, found: int = 0) -> tuple[int, int]:
    """The threads of a call of 64-bit values, and how many of its values have reserved words.

    A ROCm card does not tell its grid. On any grid, whole blocks reserve half the call or more.
    """
    if not (card := seen.device.geometry):
        return BLOCK, max(found // BLOCK * BLOCK, size // 2)
    threads = card.threads(size)
    return threads, threads * card.reserved(size, 2) // 2  # four words fill two rows


def is_minstd(seen: Observed) -> bool:
    """The first call after the seed is minstd's stream, with all the dependence that it has."""
    (values,) = seen.subjects
    parts = 2 if seen.cell.dtype in COMPLEX else 1
    return _inverts_minstd(seen, values, seen.seed, np.arange(len(values)) // parts)


def offsets_by_own_size(seen: Observed) -> bool:
    """Call number k, of n values, starts at word k × n of minstd."""
    (stream,) = seen.subjects
    index = [number * size + np.arange(size) for number, size in enumerate(UNEVEN_SIZES)]
    return _inverts_minstd(seen, stream, seen.seed, np.concatenate(index))


def sorts_by_few_bits(seen: Observed) -> bool:
    """After a stable sort by keys of B values, an order with d descents has the chance
    C(B + n − 1 − d, n) / B^n. Each order of the n items must come that often."""
    (rows,) = seen.subjects
    times, n = rows.shape
    keys, orders = 2 ** cuda_picks.sorted_bits(n), list(itertools.permutations(range(n)))
    counts = Counter(map(tuple, rows.astype(int).tolist()))
    for items in orders:
        chance = math.comb(keys + n - 1 - int((np.diff(items) < 0).sum()), n) / keys**n
        low, high = bounds.binomial_range(times, chance, chance, seen.alpha / len(orders))
        if not low <= counts.pop(items, 0) <= high:
            return False
    return not counts


def wraps_at_32_bits(seen: Observed) -> bool:
    """As above, in two huge calls: the index wraps at 2^32, and minstd at its period."""
    (rows,) = seen.subjects
    height, width = HUGE
    starts = [(number * height + row) * width for number in (0, 1) for row in HUGE_ROWS]
    return all(
        _inverts_minstd(seen, row, seen.seed, start + np.arange(width))
        for start, row in zip(starts, rows.reshape(-1, width), strict=True)
    )


def small_seeds_start_minstd(seen: Observed) -> bool:
    """Each small seed is minstd's first state, so the first values are multiples of the seed."""
    return seen.once("small seeds", lambda: all(_starts(seen, s, 35) for s in range(1, 769)))


def seeds_1_and_2_start_minstd(seen: Observed) -> bool:
    """The words from seed 2 are then twice those from seed 1."""
    return seen.once("seeds 1, 2", lambda: all(_starts(seen, s, order.HEAD) for s in (1, 2)))


def _starts(seen: Observed, seed: int, size: int) -> bool:
    (values,) = seen.calls(seed, [size])
    return _inverts_minstd(seen, values, seed, np.repeat(np.arange(size), len(values) // size))


def _inverts_minstd(seen: Observed, values: Array, seed: int, index: Array) -> bool:
    """Each value is the distribution's quantile at minstd's uniform of that index."""
    unit = minstd.uniforms(minstd.minstd(seed, index.astype(np.uint64)), "float64")
    exact, cdf = values.astype(np.float64), seen.cell.law.cdf
    step = formats.ulp(exact, seen.cell.value_dtype)
    least, most = cdf(exact - step) - _INVERSION_ERROR, cdf(exact + step) + _INVERSION_ERROR
    return bool(np.all((least <= unit) & (unit <= most)))


def _same(a: Array, b: Array) -> bool:
    return not measures.differences(a, b)
