"""Tests for a generator whose values follow from a few earlier ones by a plain recurrence.

Reproductions print the functions that measure.
"""

import math

import numpy as np

from conformance.stats import bounds
from conformance.stats.dependence import wave_error
from conformance.stats.formats import Array
from conformance.stats.laws import Integers, Law
from conformance.stats.reading import Reading

# The longest lag, the values that are set against their past, and those that give the quantiles.
REACH, ROUNDS, REFERENCE = 640, 512, 2**14
SIZE = REFERENCE + REACH + ROUNDS
# MT19937, XORWOW and xoroshiro128+ are linear too, with longer states. They are not rejected.
BITS, LONGEST_STATE = 256, 64
# The lags at which each bit is set against each other bit.
NEAR = (1, 2, 3, 4)


def phases(x: Array, operation: str) -> Array:
    """Each value's quantile as a point on the unit circle; for "xor", its first bit as ±1."""
    shares = np.sort(x[:REFERENCE]).searchsorted(x[REFERENCE:]) / REFERENCE
    if operation == "xor":
        return np.where(shares < 0.5, 1, -1).astype("float32")
    return np.exp(2j * np.pi * shares).astype("complex64")


def agreements(x: Array, operation: str) -> Array:
    """At [a - 1, b - 1], how well the values a and b before a value give it: from 0 to 1."""
    windows = np.lib.stride_tricks.sliding_window_view(phases(x[:SIZE], operation), REACH + 1)
    now, past = windows[:, -1:], np.ascontiguousarray(windows[:, -2::-1])
    second = past.conj() if operation == "difference" else past
    return np.abs((now.conj() * past).T @ second) / ROUNDS


def agreement(x: Array, operation: str, a: int, b: int) -> float:
    return float(agreements(x, operation)[a - 1, b - 1])


def lagged(x: Array, alpha: float) -> list[Reading]:
    """No value is the sum, difference or xor of two earlier ones, as in a lagged Fibonacci series.

    Less the mean phase, the terms are martingale differences, for which Hoeffding's bound holds.
    """
    readings = []
    for operation in ("sum", "difference", "xor"):
        found, own = agreements(x, operation), phases(x, operation)
        a, b = (int(at) + 1 for at in np.unravel_index(found.argmax(), found.shape))
        mean = float(abs(own.mean())) + wave_error(len(own), alpha / 6)
        limit = mean + wave_error(ROUNDS, alpha / (6 * found.size))
        fault = f"a value follows from the {operation} of the values {a} and {b} before it"
        seen, arguments = float(found.max()), (operation, a, b)
        readings.append(Reading("series", fault, "agreement", seen, 0, limit, agreement, arguments))
    return readings


def linear_complexity(x: Array, middle: float | None) -> int:
    """The shortest shift register that gives the values' first bits or, with no middle, last bits.

    This is the algorithm of Berlekamp and Massey, with polynomials as integers.
    """
    bits = x[:BITS] % 2 == 1 if middle is None else x[:BITS] >= middle
    rule, former, length, changed, history = 1, 1, 0, -1, 0
    for index, bit in enumerate(bits.tolist()):
        history = history << 1 | bit
        if (rule & history).bit_count() % 2:
            rule, old = rule ^ former << index - changed, rule
            if 2 * length <= index:
                former, length, changed = old, index + 1 - length, index
    return length


def linear(x: Array, law: Law, alpha: float) -> list[Reading]:
    """The bits of evenly spread values do not come from a short shift register, as xorshift's do.

    Fewer than 2^(2L + 1) series have a complexity of L or less, and each is as unlikely as its bits.
    """
    whole, readings = isinstance(law, Integers), []
    for middle in (law.standard[0], None)[: 1 + whole]:
        bits = x % 2 == 1 if middle is None else x >= law.standard[0]
        # Bits that are not fair fail other tests. Here they only make the limit lower.
        share = abs(float(bits.mean()) - 0.5) + 0.5 + math.sqrt(math.log(8 / alpha) / (2 * len(x)))
        least = min((math.log2(alpha / 4) - BITS * math.log2(share) + 1) // 2, LONGEST_STATE + 1)
        fault = f"the {'last' if middle is None else 'first'} bits follow a linear recurrence"
        seen, what = linear_complexity(x, middle), f"the linear complexity of {BITS} bits"
        readings.append(
            Reading("series", fault, what, seen, least, BITS, linear_complexity, (middle,))
        )
    return readings


def bits_of(x: Array, low: float, width: float, places: int) -> Array:
    """The first binary places of each value's share of the range, each centred on its mean."""
    shares = np.nan_to_num((x.astype("float64") - low) / width).clip(0, 1)
    bits = (shares * 2.0**places).astype("int64")[:, None] >> np.arange(places)[::-1] & 1
    return (bits - bits.mean(0)).astype("float32")


def bit_covariance(x: Array, span: tuple[float, float, int], lag: int, i: int, j: int) -> float:
    bits = bits_of(x, *span)
    return float(bits[:-lag, i] @ bits[lag:, j]) / (len(x) - lag)


def reused_bits(x: Array, law: Law, dtype: str, alpha: float) -> list[Reading]:
    """No bit of an evenly spread value turns up again, at any place, in one of the next values."""
    whole = isinstance(law, Integers)
    width = float(law.high - law.low + whole)
    places = min(int(math.log2(width)), 52) if whole else {"float32": 24, "float64": 52}[dtype]
    span = (float(law.low), width, places)
    bits = bits_of(x, *span)
    sums = np.abs([bits[:-lag].T @ bits[lag:] for lag in NEAR])
    index, i, j = map(int, np.unravel_index(sums.argmax(), sums.shape))
    limit = bounds.covariance_limit(len(x) - NEAR[-1], len(x), (0.5, 0.5), 1, alpha / sums.size)
    fault = (
        f"bit {i + 1} of a value is correlated with bit {j + 1} of the value {NEAR[index]} later"
    )
    arguments = (span, NEAR[index], i, j)
    seen = bit_covariance(x, *arguments)
    return [Reading("series", fault, "covariance", seen, -limit, limit, bit_covariance, arguments)]
