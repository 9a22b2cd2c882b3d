"""The few cases of a wrapper, a layer or a sampler. Their kernels' own ops get the full battery."""

from typing import Any

import numpy as np

from conformance.backend.probes import aliasing, drawing
from conformance.backend.trial import SMALL, Trial
from conformance.catalog.dtypes import F64
from conformance.catalog.needs import NO_FALLBACK, STRIDED_HELPERS, VIEWS
from conformance.catalog.op import FILLS, PERMUTES, Cell
from conformance.checks.exact import assert_distinct, assert_none, assert_values
from conformance.checks.statistical import assert_readings, assert_sample, assert_unrelated
from conformance.runner.matrix import Where, headline, requirement, sampled
from conformance.stats import dependence, fit, permutations
from conformance.stats.reading import Reading

# Their fp64 values are coarse on a card, which the cases of those kernels report.
COARSE_KERNELS = ("standard_gamma", "dirichlet")


def thin(also: Where = lambda cell: True) -> Where:
    return lambda cell: cell.op.thin and also(cell)


def with_rules(name: str) -> Where:
    return thin(lambda c: not c.params.only and any(r.requirement == name for r in c.form.rules))


def fine_in_fp64(cell: Cell) -> bool:
    own = cell.form.kernel not in COARSE_KERNELS and cell.form.kernel_dtype is None
    return own and cell.thorough and cell.value_dtype == F64 and not cell.law.whole


@requirement("DIST-LAW", thin(sampled()), uses_sample=True, check="whole", thin=True)
def test_whole(trial: Trial) -> None:
    """The values follow the distribution that the API's doc names."""
    assert_sample(trial, fit.law, fit.moments, fit.tails, fit.extremes, fit.finite, fit.possible)


@requirement(
    "DIST-PRECISION", thin(sampled(fine_in_fp64)), uses_sample=True, check="fp64", thin=True
)
def test_fp64(trial: Trial) -> None:
    """Python code that forgets to pass the dtype on draws in float32."""
    assert_sample(trial, fit.precision)


@requirement("RANGE-STRUCTURE", with_rules("RANGE-STRUCTURE"), check="output", thin=True)
@requirement("GRAD-MASK", with_rules("GRAD-MASK"), check="output", thin=True)
def test_output(trial: Trial) -> None:
    """The output keeps the rules of its catalog entry."""
    trial.reseed()
    y = trial.run(drawing.whole, trial.calls.draw, min(trial.size, 2**13))
    for rule, broken in trial.calls.rules.items():
        fault, count = (
            f"Expected: {rule.promise}. Found: outputs that break this",
            drawing.count_marked(broken, y.value),
        )
        if rule.requirement == trial.case.requirement:
            trial.judge(
                Reading("broken", fault, "their number", count, 0, 0, drawing.count_marked),
                broken,
                y,
            )


@requirement(
    "INDEP-LAG",
    thin(sampled(lambda cell: cell.law.low < cell.law.high)),
    check="within-and-between",
    statistical=True,
    thin=True,
)
def test_within_and_between(trial: Trial) -> None:
    """Broadcasting, or a mask that is kept, must not make one draw serve twice."""
    size, op_seeded = min(trial.size, 2**13), trial.cell.params.op_seeded
    trial.reseed()
    first = trial.draw(size, trial.seed * op_seeded)
    readings = dependence.every_lag(first.value, trial.cell.law, trial.alpha / 2)
    assert_readings(trial, readings, "in one call", first)
    if trial.cell.headline:
        assert_unrelated(trial, first, trial.draw(size), "between two calls", trial.alpha / 2)


@requirement(
    "DIST-PERMUTATION", thin(headline(PERMUTES)), check="shuffles", statistical=True, thin=True
)
def test_shuffles(trial: Trial) -> None:
    """Short shuffles have their fixed points and cycles, and a long one is well mixed."""
    trial.reseed()
    rows, long = trial.run(drawing.repeated, trial.calls.values, 13, 256), trial.draw(2**13)
    assert_none(trial.run(permutations.misplaced, long), "the output is not a permutation")
    assert_readings(trial, permutations.cycles(rows.value, trial.alpha / 2), "among 13 items", rows)
    assert_readings(trial, permutations.mixing(long.value, trial.alpha / 2), "in a long one", long)


@requirement("SEED-ADVANCE", thin(headline()), check="next-call", thin=True)
def test_next_call(trial: Trial) -> None:
    """Each call draws new values."""
    trial.reseed()
    assert_distinct(trial.run(drawing.repeated, trial.calls.values, SMALL, 3), "a call repeats")


def fills_rows(cell: Cell) -> bool:
    return cell.op.thin and headline(FILLS)(cell) and not cell.has(PERMUTES)


def fills_a_vector(cell: Cell) -> bool:
    return cell.op.thin and headline(FILLS)(cell) and "[*shape" not in str(cell.form.operand)


@requirement(
    "ALIAS-OUTSIDE",
    fills_rows,
    {"rows": np.s_[2:6]},
    check="into",
    needs=(NO_FALLBACK, VIEWS),
    thin=True,
)
@requirement(
    "ALIAS-OUTSIDE",
    fills_a_vector,
    {"column": np.s_[:, 1]},
    check="into",
    needs=(NO_FALLBACK, VIEWS),
    helpers=STRIDED_HELPERS,
    thin=True,
)
@requirement(
    "ALIAS-OUTSIDE",
    lambda cell: fills_rows(cell) and cell.op.family == "init",
    {"data": None},
    check="into",
    needs=(NO_FALLBACK,),
    thin=True,
)
def test_into(trial: Trial, index: Any) -> None:
    """A fill of a view, or of a parameter's `data`, writes just those elements of the base."""
    expected = np.zeros([8, 4], int)
    expected[index] = 1
    written = trial.run(aliasing.written, trial.calls.apply, trial.cell.dtype, index, trial.seed)
    assert_values(written, expected.tolist(), "other elements of the base were written")
