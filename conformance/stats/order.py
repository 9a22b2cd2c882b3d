"""Tests of independence. They hold for any distribution, so a wrong one does not fail them too."""

import math

import numpy as np

from conformance.stats import bounds, formats, measures
from conformance.stats.formats import Array
from conformance.stats.laws import Law
from conformance.stats.reading import Reading
from conformance.stats.summary import LAGS, Summary

SCORE_WIDTH = 4.0
# Values that the search over every shift looks at.
HEAD = 2**15
# Values that are hashed at a time, so that they stay in the cache.
BLOCK = 2**15


def lag_limits(summary: Summary, alpha: float) -> list[tuple[int, bool, float, float]]:
    """For each lag that the sample is long enough for: lag, kind, covariance and limit."""
    rows = []
    for (lag, sizes), total, pairs in zip(LAGS, summary.products, summary.pairs, strict=True):
        if pairs:
            std = math.sqrt(summary.squares[sizes] / summary.n)
            limit = bounds.covariance_limit(
                int(pairs), summary.chunk, (std, std), SCORE_WIDTH, alpha / len(LAGS)
            )
            rows.append((lag, sizes, float(total / pairs), limit))
    return rows


def lags(summary: Summary, alpha: float) -> list[Reading]:
    lag, sizes, seen, limit = max(lag_limits(summary, alpha), key=lambda r: abs(r[2]) / r[3])
    fault = f"{'magnitudes' if sizes else 'values'} {lag} apart are correlated"
    arguments = (lag, *summary.law.standard, sizes)
    what = "covariance of their scores"
    return [Reading("lag", fault, what, seen, -limit, limit, measures.lag_covariance, arguments)]


def correlated(a: Array, b: Array, law: Law, alpha: float) -> list[Reading]:
    """Two arrays of one length are uncorrelated element by element, in value and in magnitude."""
    readings = []
    for sizes in (False, True):
        za, zb = (measures.scores(x, *law.standard, sizes) for x in (a, b))
        limit = _limit(za, zb, len(a), alpha / 2)
        readings.append(_covariance(float(za @ zb) / len(a), limit, 0, law, sizes))
    return readings


def shifted(a: Array, b: Array, law: Law, alpha: float) -> list[Reading]:
    """Two arrays of one length are uncorrelated at every shift up to half of it, but zero."""
    n = len(a)
    za, zb = (measures.scores(x, *law.standard) for x in (a, b))
    sums = np.fft.irfft(np.fft.rfft(za, 2 * n) * np.fft.rfft(zb, 2 * n).conj())
    shifts = np.delete(np.arange(-(n // 2), n // 2 + 1), n // 2)
    shift = int(shifts[np.argmax(np.abs(sums[shifts]) / np.sqrt(n - np.abs(shifts)))])
    pairs = n - abs(shift)
    limit = _limit(za, zb, pairs, alpha / len(shifts))
    seen = measures.covariance(a, b, shift, *law.standard, False)
    return [_covariance(seen, limit, shift, law, False)]


def repeats(x: Array, alpha: float) -> list[Reading]:
    """No run of values comes twice, where a run is long enough never to do so by chance."""
    head = x[: 2 * HEAD]
    share = np.unique(head, return_counts=True)[1].max() / len(head)
    # The commonest value's true chance is below this (Okamoto's bound, over all values at once).
    chance = (math.sqrt(share) + math.sqrt(2 * math.log(4 * len(head) / alpha) / len(head))) ** 2
    chance = min(chance, share + 2 * bounds.dkw(len(head), alpha / 4))
    length = 2
    while len(x) ** 2 * min(chance, 1.0) ** length > alpha and 4 * length <= len(x):
        length *= 2
    seen = measures.repeated_runs(x, length) if _may_repeat(x, length) else 0
    fault, what = "part of the stream comes twice", f"repeated runs of {length} values"
    return [Reading("overlap", fault, what, seen, 0, 0, measures.repeated_runs, (length,))]


def shared(a: Array, b: Array, alpha: float) -> list[Reading]:
    """Two arrays of one length share no more values than two halves of one sample do."""
    # Hoeffding's bound for values dealt by coin; the root pays for the halves being equal.
    limit = math.sqrt(math.log(2 * math.sqrt(math.pi * len(a)) / alpha) / 2)
    seen, fault = measures.excess_shared(a, b), "the same values turn up in both"
    what = "excess of shared values, scaled"
    return [Reading("overlap", fault, what, seen, -math.inf, limit, measures.excess_shared)]


def alike(columns: Array, reference: Array, alpha: float) -> list[Reading]:
    """Each column follows the same distribution as the reference."""
    width = columns.size // len(columns)
    limit = bounds.dkw(len(columns), alpha / (2 * width)) + bounds.dkw(len(reference), alpha / 2)
    seen, fault = measures.cdf_distance(columns, reference), "the distributions differ"
    return [Reading("unlike", fault, "KS distance", seen, 0, limit, measures.cdf_distance)]


def _may_repeat(x: Array, length: int) -> bool:
    """False only if no run comes twice. Screens by 32-bit digests, which sort twice as fast."""
    words = formats.words(x)
    digests = np.empty(len(x) - length + 1, np.uint32)
    for start in range(0, len(digests), BLOCK):
        digests[start : start + BLOCK] = _digests(words[start : start + BLOCK + length - 1], length)
    ordered = np.sort(digests)
    twice = ordered[1:][ordered[1:] == ordered[:-1]]
    if 2 * len(twice) * length > len(x):
        return True
    marked = np.zeros(2**16, bool)
    marked[twice >> 16] = True
    starts = np.concatenate(
        [
            start + np.flatnonzero(marked.take(digests[start : start + BLOCK] >> 16))
            for start in range(0, len(digests), BLOCK)
        ]
    )
    runs = [words[at : at + length] for at in starts[np.isin(digests[starts], twice)].tolist()]
    return measures.twins(runs) > 0


def _digests(words: Array, length: int) -> Array:
    if words.itemsize == 8:
        words = words * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)
    digest, span = words.astype(np.uint32, copy=False), 1
    while span < length:
        mixed = digest[:-span] >> np.uint32(15)
        mixed ^= digest[:-span]
        mixed *= np.uint32(pow(0x9E3779B1, span, 2**32))
        mixed += digest[span:]
        digest, span = mixed, 2 * span
    return digest


def _limit(za: Array, zb: Array, pairs: int, alpha: float) -> float:
    stds = math.sqrt(za @ za / len(za)), math.sqrt(zb @ zb / len(zb))
    return bounds.covariance_limit(pairs, pairs, stds, SCORE_WIDTH, alpha)


def _covariance(seen: float, limit: float, shift: int, law: Law, sizes: bool) -> Reading:
    fault = f"{'magnitudes' if sizes else 'values'} are correlated"
    fault += f" at a shift of {shift}" if shift else ""
    arguments = (shift, *law.standard, sizes)
    what = "covariance of their scores"
    return Reading("correlated", fault, what, seen, -limit, limit, measures.covariance, arguments)
