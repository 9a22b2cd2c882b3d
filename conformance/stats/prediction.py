"""A wrong distribution, stated so exactly that a sample can be tested against it."""

from typing import NamedTuple

import numpy as np

from conformance.stats import bounds, fit, formats, measures
from conformance.stats.expectation import working_type
from conformance.stats.laws import Law
from conformance.stats.summary import Summary
from conformance.stats.tables import Atoms


class Stray(NamedTuple):
    """Values in [low, high], which may be infinite, and the range of their chance."""

    low: float
    high: float
    most: float
    least: float = 0.0


class Prediction(NamedTuple):
    """But for the strays, the values are numbers of `dtype` that follow `law`.

    `dtype` may be coarser than the tensor's. With no distribution, all values are strays.
    """

    law: Law | None
    dtype: str
    strays: tuple[Stray, ...] = ()


def objections(
    prediction: Prediction, sample: measures.Sample, alpha: float, thorough: bool = False
) -> list[str]:
    """The ways in which a sample disagrees. One that was drawn as predicted has any with chance at
    most `alpha`. A `thorough` test also covers precision and stuck values."""
    law, dtype, strays = prediction
    summary = Summary(law, dtype, thorough) if law else None
    n, counts = 0, [0] * len(strays)
    for x in measures.chunks(sample):
        n += len(x)
        for index, stray in enumerate(strays):
            marked = (x >= np.float64(stray.low)) & (x <= np.float64(stray.high))
            counts[index] += int(np.count_nonzero(marked))
            x = x[~marked]
        if len(x) and not (summary and _can_be(x, summary.law, dtype)):
            return ["some values are not among those predicted"]
        if summary:
            summary.add(x)
    tests = [fit.law, fit.moments, fit.tails, fit.extremes, fit.possible]
    tests += [fit.ends] * bool(law and np.isfinite([float(law.low), float(law.high)]).any())
    tests += [fit.precision, fit.stuck] * thorough
    share, found = alpha / (len(tests) + len(strays)), []
    for stray, count in zip(strays, counts, strict=True):
        low, high = bounds.binomial_range(n, stray.least, stray.most, share)
        if not low <= count <= high:
            found.append(f"{count} values in [{stray.low}, {stray.high}], not {low} to {high}")
    if summary and summary.n:
        readings = (reading for test in tests for reading in test(summary, share))
        found += [f"{r.fault}: {r.what}" for r in readings if not r.ok]
    return found if n else ["there are no values"]


def agrees(
    prediction: Prediction, sample: measures.Sample, alpha: float, thorough: bool = False
) -> bool:
    return not objections(prediction, sample, alpha, thorough)


def _can_be(x: formats.Array, law: Law, dtype: str) -> bool:
    """Whether all values are finite numbers of the dtype and, if there is a table, are in it."""
    with np.errstate(all="ignore"):
        if not (np.isfinite(x).all() and (x.astype(working_type(dtype)) == x).all()):
            return False
    if not isinstance(law, Atoms):
        return True
    distinct = np.unique(x).astype(np.float64)
    rounding = formats.ulp(distinct, dtype) / 2 if law.slack else 0
    return bool((law.distance(distinct) <= law.slack + rounding).all())
