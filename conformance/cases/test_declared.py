"""Does a class of paddle.distribution say the truth about its own samples?"""

from dataclasses import replace
from typing import Any

import numpy as np

from conformance.backend.calls import Function
from conformance.backend.probes import distributions
from conformance.backend.trial import Trial
from conformance.catalog.dtypes import F64
from conformance.catalog.op import Cell
from conformance.checks.exact import assert_values
from conformance.checks.statistical import assert_counts
from conformance.runner.matrix import requirement, reserved_for
from conformance.stats import laws

# Only gross faults are looked for: a chip may approximate log and lgamma.
TOLERANCE = 2.0**-10


def maker(trial: Trial) -> Function:
    """A function that gives the cell's distribution."""
    return trial.calls_with(trial.cell.form.distribution, "distribution_").draw


def reference_of(cell: Cell) -> Any:
    from scipy import stats

    source = cell.form.reference.format(**cell.params.values)
    return eval(f"stats.{source}", {"stats": stats, "np": np})


def described(cell: Cell) -> bool:
    return cell.headline and bool(cell.form.reference)


def reparameterised(cell: Cell) -> bool:
    return ".rsample(" in cell.form.call and not cell.form.rules


@requirement("DIST-DECLARED", described, check="log-prob", thin=True)
def test_log_prob(trial: Trial) -> None:
    """log_prob is that of the distribution that the samples follow."""
    reference, cell = reference_of(trial.cell), trial.cell
    points = np.float32(reference.rvs(size=6, random_state=1)).tolist()
    right = (getattr(reference, "logpmf", None) or reference.logpdf)(points)
    seen = trial.run(distributions.log_probs, maker(trial), points, cell.form.returns or cell.dtype)
    assert_values(seen, right.tolist(), f"log_prob of {points} is wrong", TOLERANCE)


@requirement("DIST-DECLARED", described, check="mean-and-variance", thin=True)
def test_mean_and_variance(trial: Trial) -> None:
    """mean and variance are those of the samples, where the class and the distribution have them."""
    reference, trial.judged = reference_of(trial.cell), True
    for name, held in (
        ("mean", "mean"),
        ("variance", "cov" if trial.cell.form.trailing else "var"),
    ):
        right = getattr(reference, held)
        right = right() if callable(right) else right
        right = np.ravel(np.diag(right) if held == "cov" else right)
        if np.isfinite(right).all():
            seen = trial.run(distributions.moment, maker(trial), name)
            if len(seen.value):
                assert_values(seen, right.tolist(), f"{name} is wrong", TOLERANCE)


@requirement(
    "DIST-DECLARED",
    lambda cell: (
        bool(cell.form.distribution) and (cell.headline or cell.params.name == "broadcast")
    ),
    check="shapes",
    thin=True,
)
def test_shapes(trial: Trial) -> None:
    """A sample's shape is the one asked for, then batch_shape, then event_shape."""
    drawn, declared = trial.run(distributions.shapes, maker(trial))
    assert_values(drawn, declared, "a sample's shape is not the one that the class declares")


@requirement(
    "DIST-DECLARED", reserved_for("DIST-DECLARED"), check="own-chances", statistical=True, thin=True
)
def test_own_chances(trial: Trial) -> None:
    """Whatever the arguments mean, each category comes as often as log_prob says."""
    (logits,) = trial.cell.params.values.values()
    said = trial.run(distributions.log_probs, maker(trial), list(range(len(logits))), "int64")
    trial.reseed()
    assert_counts(trial, trial.draw(2**14), np.exp(said.value).tolist(), "by its own log_prob")


@requirement(
    "GRAD-VALUE", lambda c: reparameterised(c) and not c.form.trailing, check="rsample", thin=True
)
def test_rsample(trial: Trial) -> None:
    """A sample keeps its quantile as an argument moves. That fixes its gradient, for any sampler."""
    from scipy.special import ndtri

    cell, calls = trial.cell, trial.calls
    y, *flows = trial.run(distributions.with_gradients, calls.operand, calls.apply, trial.seed, 8)
    scores = ndtri(cell.law.cdf(y.value.astype(F64)))
    for flow, (name, value) in zip(flows, cell.params.values.items(), strict=True):
        above, below = (_quantiles(cell, name, value + step, scores) for step in (1e-5, -1e-5))
        right = ((above - below) / 2e-5).tolist()
        assert_values(flow, right, f"the gradient by {name} is wrong", 8 * TOLERANCE)


@requirement(
    "GRAD-VALUE",
    lambda c: reparameterised(c) and bool(c.form.trailing),
    check="rsample-vector",
    thin=True,
)
def test_rsample_vector(trial: Trial) -> None:
    """Under a fixed seed, a vector's gradient agrees with a small step of each argument."""
    calls = trial.calls
    by_gradient, by_step = trial.run(distributions.slopes, calls.operand, calls.apply, trial.seed)
    assert_values(by_gradient, by_step, "the gradient is wrong", 8 * TOLERANCE)


def _quantiles(cell: Cell, name: str, value: float, scores: Any) -> Any:
    law: laws.Law = replace(
        cell, params=replace(cell.params, values={**cell.params.values, name: value})
    ).law
    return np.concatenate([law.quantiles(np.array([score])) for score in scores])
