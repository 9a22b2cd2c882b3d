"""Recognises the common mistakes of a kernel in its values.

Each function names a mistake only if the values are what that mistake would give. A fault that
only resembles it gets no name.
"""

import math
from typing import NamedTuple

import numpy as np

from conformance.stats import bounds, formats
from conformance.stats.formats import Array
from conformance.stats.laws import Integers, Law

ALPHA = 1e-9
# The normal score of ALPHA, for both tails.
SCORE = 6.1
# Equal values in a row that cannot be chance, even for a loaded coin.
RUN = 128


class Mistake(NamedTuple):
    kind: str
    title: str
    # The most telling figure, in the user's units; and that figure with its limits.
    finding: str
    gauge: tuple[float, float, float] | None = None


def first_repeat(x: Array, of: Array) -> int | None:
    """The first index after 0 from which `x` goes on as `of` begins, to the end of either."""
    if len(np.unique(of[:RUN])) < 2:
        return None
    starts = np.arange(1, len(x) - RUN + 1)
    for offset in range(RUN):
        starts = starts[x[starts + offset] == of[offset]]
    return next((int(i) for i in starts[:4] if np.array_equal(x[i:], of[: len(x) - i])), None)


def misplaced(x: Array, law: Law, dtype: str) -> Mistake | None:
    """The distribution has the right form, but is scaled or shifted."""
    (centre, spread), n = law.standard, len(x)
    mean, std = float(x.mean(dtype="float64")), float(x.std(dtype="float64"))
    if law.whole or law.heavy or not 0 < std < math.inf:
        return None
    if dtype in ("float32", "float64") and np.isin(x, [x.min(), x.max()]).sum() > RUN:
        return None  # values that pile up at an end change the std too
    fourth = float(np.mean(((x - mean) / std) ** 4, dtype="float64"))
    # A half type may be rounded in any direction.
    rounding = 2.0 ** (1 - formats.FLOATS[dtype][0]) * (abs(centre) + spread)
    mean_limit = SCORE * std / math.sqrt(n) + rounding
    std_limit = SCORE * spread * math.sqrt((fourth - 1) / (4 * n)) + rounding
    scaled, factor = abs(std - spread) > std_limit, std / spread
    if not (scaled or abs(mean - centre) > mean_limit):
        return None
    if not _follows((x - mean) / factor + centre, law, dtype, extremes=True):
        return None
    of_mean, of_std = _off("mean", mean, centre, mean_limit), _off("std", std, spread, std_limit)
    if not scaled:
        return Mistake("shift", f"the mean is too {'high' if mean > centre else 'low'}", *of_mean)
    title = f"the spread is too {'wide' if factor > 1 else 'narrow'}"
    moved = f"; {of_mean[0]}" * (abs(mean - centre) > mean_limit)
    return Mistake("scale", title, of_std[0] + moved, of_std[1])


def clipped(x: Array, law: Law, dtype: str) -> Mistake | None:
    """The distribution is right up to the sample's ends, and has weight beyond them."""
    if law.whole or not np.isfinite(x).all():
        return None
    ends = np.array([x.min(), x.max()], "float64")
    outward = ends + formats.ulp(ends, dtype) * [-1, 1]
    beyond = (
        len(x) * np.array([law.cdf(outward)[0], law.sf(outward)[1]]) * np.isinf([law.low, law.high])
    )
    if beyond.sum() < -math.log(ALPHA) or not _follows(x, law, dtype, within=ends):
        return None
    sides = [f"{word} {end:.4g}" for word, end in zip(("below", "above"), ends, strict=True)]
    words = " or ".join(side for side, count in zip(sides, beyond, strict=True) if count > 3)
    chance = float(beyond.sum()) / len(x)
    low, high = bounds.binomial_range(len(x), chance, chance, 2 * ALPHA)
    finding = f"no value {words}, expected about {beyond.sum():,.0f}"
    return Mistake("clipped-tail", "the tail is cut off", finding, (0, max(low, 1), high))


def too_coarse(x: Array, law: Law, dtype: str) -> Mistake | None:
    """The values are those of a narrower type, or come from a source of few bits."""
    if law.whole or dtype not in ("float32", "float64") or not _follows(x, law, "bfloat16"):
        return None
    title, head = f"the values are coarser than {dtype}", x[: 2**14].astype("float64")
    for narrow in ("bfloat16", "float16", "float32")[: 2 + (dtype == "float64")]:
        if np.array_equal(formats.round_to(head, narrow, np.rint), head):
            return Mistake("precision", title, f"every value is a {narrow} number")
    # A source of few bits gives most of its values in both halves, and in no fixed order.
    first, second = np.array_split(x, 2)
    count = len(np.unique(x))
    if count < len(x) / 8 and np.isin(first, second).mean() > 0.9 and not first_repeat(x, x):
        finding = f"only {count:,} different values come: a source of {math.log2(count):.0f} bits"
        return Mistake("precision", title, finding)
    return None


def modulo_bias(x: Array, law: Law) -> Mistake | None:
    """A word modulo the range gives each value below the remainder one chance more."""
    if not isinstance(law, Integers) or x.dtype.kind != "i":
        return None
    size, n = int(law.high) - int(law.low) + 1, len(x)
    shares = (x - np.int64(law.low)).astype("int64").view("uint64") / size
    for bits in (8, 15, 16, 24, 31, 32, 53, 63, 64):
        whole, rest = divmod(2**bits, size)
        fair, biased = rest / size, rest * (whole + 1) / 2**bits
        seen, (low, high) = int((shares < fair).sum()), bounds.binomial_range(n, fair, fair, ALPHA)
        marks = np.arange(64) * size // 64 / size if size < 2**56 else np.arange(64) / 64
        expected = np.interp(marks, [0, fair, 1], [0, biased, 1])
        if (
            whole
            and seen > high
            and _near(np.sort(shares).searchsorted(marks), n, expected, expected)
        ):
            finding = (
                f"{seen / n:.2%} of the values are below {int(law.low) + rest:,}, expected {fair:.2%}, "
                f"as a {bits}-bit word modulo the range gives"
            )
            return Mistake(
                "modulo-bias", "low values are favoured: modulo bias", finding, (seen, low, high)
            )
    return None


def _off(
    name: str, seen: float, right: float, limit: float
) -> tuple[str, tuple[float, float, float]]:
    digits = max(0, -math.floor(math.log10(limit)))
    text = f"{name} {seen:.{digits}f}, expected {right:.{digits}f} ± {limit:.{digits}f}"
    return text, (seen, right - limit, right + limit)


def _follows(
    x: Array, law: Law, dtype: str, extremes: bool = False, within: Array | None = None
) -> bool:
    """At the quantiles of 2σ and less, and further out if asked."""
    reach = 3.0 if extremes or within is not None else 2.0
    edges = law.quantiles(np.linspace(-reach, reach, 25))
    if within is not None:
        edges = edges[(edges > within[0]) & (edges < within[1])]
    ordered, error = (
        np.sort(x).astype("float64"),
        2 * formats.ulp(np.abs(edges) + law.anchor, dtype),
    )
    if extremes:  # `x` was moved by its own mean and std, which have errors too
        error = (
            error + 2 * SCORE * (np.abs(edges - law.standard[0]) + law.standard[1]) / len(x) ** 0.5
        )
        ends = ordered[[0, -1]] + np.array([1, -1]) * law.standard[1] / 16
        if not min(law.cdf(ends)[0], law.sf(ends)[1]) > ALPHA / len(x):
            return False
    counts = ordered.searchsorted(edges, "right")
    return len(edges) > 0 and _near(counts, len(x), law.cdf(edges - error), law.cdf(edges + error))


def _near(counts: Array, n: int, least: Array, most: Array) -> bool:
    return bool(np.all(bounds.surprise(counts, n, least, most) <= -math.log(ALPHA)))
