"""Do the values follow the op's law?"""

import math
from dataclasses import replace

from conformance.backend.probes import drawing
from conformance.backend.trial import Trial
from conformance.catalog.dtypes import HALF
from conformance.catalog.op import PERMUTES, Cell
from conformance.checks.hazards import draw_promptly
from conformance.checks.statistical import assert_readings, assert_sample
from conformance.runner.matrix import headline, requirement, reserved_for, sampled
from conformance.stats import fit, permutations
from conformance.stats.bounds import ALPHA
from conformance.stats.reading import Reading
from conformance.stats.summary import Summary


def varies(cell: Cell) -> bool:
    return cell.law.low < cell.law.high


def fine_grained(cell: Cell) -> bool:
    """Counts have last bits worth testing only if they spread over many values."""
    return cell.thorough and (not cell.law.whole or cell.params.thorough)


def rounded_to_half(cell: Cell) -> bool:
    return cell.value_dtype in HALF and not cell.law.whole


def rounded_up(summary: Summary, alpha: float) -> list[Reading]:
    mean = fit.moments(summary, alpha, nearest=True)[0]
    return [replace(mean, low=-math.inf)]


@requirement("DIST-LAW", sampled(varies), uses_sample=True)
def test_law(trial: Trial) -> None:
    """The CDF is the law's at every rounding boundary, and each range has its share."""
    assert_sample(trial, fit.law)


@requirement("DIST-MOMENTS", sampled(varies), uses_sample=True)
def test_moments(trial: Trial) -> None:
    """Moments of the whole sample show shifts that are too fine for the CDF."""
    assert_sample(trial, fit.moments)


@requirement("DIST-TAILS", sampled(varies), uses_sample=True)
def test_tails(trial: Trial) -> None:
    assert_sample(trial, fit.tails)


@requirement("DIST-EXTREMES", sampled(varies), uses_sample=True)
def test_extremes(trial: Trial) -> None:
    assert_sample(trial, fit.extremes)


@requirement("DIST-FINITE", sampled(lambda cell: "float" in cell.value_dtype), uses_sample=True)
def test_finite(trial: Trial) -> None:
    assert_sample(trial, fit.finite)


@requirement("DIST-PRECISION", sampled(fine_grained), uses_sample=True)
def test_precision(trial: Trial) -> None:
    """Computing in a narrower type shows as repeated values and unused low bits."""
    assert_sample(trial, fit.precision)


@requirement("DIST-TIES", sampled(lambda cell: cell.thorough), uses_sample=True)
def test_stuck_values(trial: Trial) -> None:
    assert_sample(trial, fit.stuck)


@requirement("DIST-ROUNDING", sampled(rounded_to_half), uses_sample=True)
def test_rounding(trial: Trial) -> None:
    """Rounding down is a fair way to keep a uniform below its upper end; rounding up is not."""
    assert_sample(trial, rounded_up if trial.cell.law.family == "uniform" else fit.rounding)


@requirement("DIST-PARAMETERS", reserved_for("DIST-PARAMETERS"))
@requirement("DIST-HARD", reserved_for("DIST-HARD"))
@requirement("DIST-FAR", reserved_for("DIST-FAR"))
def test_whole_law(trial: Trial) -> None:
    """Unusual parameters give the law too."""
    draw_promptly(trial, may_refuse=trial.case.should)
    assert_sample(trial, fit.law, fit.moments, fit.extremes, fit.finite, fit.possible)


@requirement("DIST-PERMUTATION", headline(PERMUTES))
def test_all_orders(trial: Trial) -> None:
    """Each of the 24 orders of four items has the same chance."""
    trial.reseed()
    rows = trial.run(drawing.repeated, trial.calls.values, 4, 8192)
    assert_readings(trial, permutations.orders(rows.value, ALPHA), "among four items", rows)


@requirement("DIST-PERMUTATION", headline(PERMUTES))
def test_positions_and_pairs(trial: Trial) -> None:
    trial.reseed()
    long = trial.draw(min(trial.size, 2**22))
    assert_readings(trial, permutations.mixing(long.value, ALPHA), "in a long permutation", long)
