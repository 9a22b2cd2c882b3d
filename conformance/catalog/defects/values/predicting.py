"""How a defect in values puts its wrong distribution to the test."""

import math
from collections.abc import Callable
from functools import wraps

import numpy as np

from conformance.catalog.defects.record import Observed
from conformance.catalog.dtypes import COMPLEX
from conformance.stats.expectation import SOURCE_STEP
from conformance.stats.formats import Array
from conformance.stats.prediction import Prediction, Stray, agrees
from conformance.stats.tables import Atoms, atoms

# The cases that a wrong distribution fails, and the ways in which it does.
FIT_CASES = ("DIST-LAW", "DIST-MOMENTS", "DIST-TAILS", "DIST-EXTREMES", "RANGE-ENDS")
FIT_SYMPTOMS = ("ks", "cell", "tail", "end", "outlier", "mean", "variance", "skew", "kurtosis")
# The same for values that are too coarse.
FINE_CASES = ("DIST-PRECISION", "DIST-TIES")
FINE_CHECKS = ("precision", "stuck-values")
FINE_SYMPTOMS = ("ties", "low-bits", "stuck", "echo")
SWEEPS = ("DIST-SWEEP", "DIST-SHAPES")


def follows(
    seen: Observed,
    prediction: Prediction,
    view: Callable[[Array], Array] = np.asarray,
    share: float = 1.0,
) -> bool:
    """Whether a view of the cell's sample agrees with a prediction, at a share of the case's α."""
    parts, thorough = range(2 if seen.cell.dtype in COMPLEX else 1), seen.cell.thorough
    alpha = share * seen.alpha / len(parts)
    return seen.once(
        prediction,
        lambda: all(agrees(prediction, map(view, seen.sample(i)), alpha, thorough) for i in parts),
    )


def distribution(predict: Callable[[Observed], Prediction]) -> Callable[[Observed], bool]:
    """Turns a function that names the sample's wrong distribution into a sign's `predicts`."""
    return wraps(predict)(lambda seen: follows(seen, predict(seen)))


def same_as(call: str) -> Callable[[Observed], bool]:
    """For a defect in Python code: the output is that of this wrong call, from the same seed."""

    def predicts(seen: Observed) -> bool:
        own, wrong = seen.beside(call)
        return own.shape == wrong.shape and np.allclose(own, wrong, rtol=0, atol=1e-12)

    return lambda seen: seen.once(call, lambda: predicts(seen))


def with_overflow(
    values: Array, weights: Array, slack: float = 0.0
) -> tuple[Atoms, tuple[Stray, ...]]:
    """The distribution of the finite values, and the chance of +inf if that is among them."""
    finite = values < math.inf
    chance = float(weights[~finite].sum() / weights.sum())
    overflow = Stray(math.inf, math.inf, chance + SOURCE_STEP, max(chance - SOURCE_STEP, 0.0))
    return atoms(values[finite], weights[finite], slack), (overflow,) if chance else ()
