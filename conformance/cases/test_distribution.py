"""Do the values follow the op's distribution?"""

import math
from dataclasses import replace

from conformance.backend.probes import drawing, seeding
from conformance.backend.script import Traced
from conformance.backend.trial import Trial
from conformance.cases.cells import mandatory, own_random_kernel
from conformance.catalog.dtypes import HALF
from conformance.catalog.op import ANY_SHAPE, PERMUTES, Cell
from conformance.catalog.tiers import TIERS
from conformance.checks.exact import assert_differ, assert_none, assert_same_bits
from conformance.checks.hazards import draw_promptly
from conformance.checks.statistical import assert_readings, assert_sample
from conformance.runner.matrix import headline, requirement, reserved_for, sampled
from conformance.stats import fit, order, permutations
from conformance.stats.bounds import binomial_range
from conformance.stats.expectation import likeliest
from conformance.stats.measures import itself
from conformance.stats.reading import Reading
from conformance.stats.summary import Summary


def varies(cell: Cell) -> bool:
    return cell.law.low < cell.law.high


def fine_grained(cell: Cell) -> bool:
    """Counts have last bits worth testing only if they spread over many values."""
    wide = cell.params.thorough and cell.law.high - cell.law.low > 1000
    return cell.thorough and (wide or not cell.law.whole)


def rounded_to_half(cell: Cell) -> bool:
    return cell.value_dtype in HALF and not cell.law.whole


def very_large_calls(trial: Trial) -> int:
    """One at the quick tier, and sixteen at the others."""
    return min(TIERS[trial.job.tier].draws // 2**20, 16)


def very_large(trial: Trial) -> Traced:
    calls = very_large_calls(trial)
    return trial.run_once(drawing.very_large, trial.calls.values, trial.seed, calls)


def rounded_up(summary: Summary, alpha: float) -> list[Reading]:
    mean, *_ = fit.moments(summary, alpha, nearest=True)
    return [replace(mean, low=-math.inf)]


@requirement("DIST-LAW", sampled(varies), uses_sample=True, check="law")
def test_law(trial: Trial) -> None:
    """The CDF is right at every rounding boundary, and each bin has its share."""
    assert_sample(trial, fit.law)


@requirement("DIST-LAW", sampled(own_random_kernel), check="every-path", statistical=True)
def test_every_path(trial: Trial) -> None:
    """Kernels have other code for short calls, remainders, higher ranks and op seeds."""
    cell, calls = trial.cell, trial.calls
    size = 2**17 if cell.op.core else 2**14
    trial.reseed()
    usual = trial.draw(size)
    paths = {"short calls": trial.run(drawing.consecutive, calls.values, [255] * (size // 1024))}
    if cell.has(ANY_SHAPE):
        paths["rank 3"] = trial.run(calls.shaped, [size // 1024, 31, 33])
    if cell.form.seeded:
        paths["an op seed"] = trial.draw(size, trial.seed)
    if cell.op.core:
        lengths = [1, 3, 15, 255]
        ends = trial.run(drawing.endings, calls.values, 2047, 256, lengths)
        paths |= {f"the last {length} of a call": ends[i] for i, length in enumerate(lengths)}
    for name, drawn in paths.items():
        readings = order.alike(drawn.value, usual.value, trial.alpha / len(paths))
        assert_readings(trial, readings, f"between {name} and a long call", drawn, usual)


@requirement(
    "DIST-LAW", sampled(lambda cell: cell.headline and cell.op.core), check="each-parameter-counts"
)
def test_each_parameter_counts(trial: Trial) -> None:
    """A kernel that is compiled or cached on first use must not keep the old parameters."""
    cell = trial.cell
    usual = trial.run(seeding.seeded, trial.seed, trial.calls.values, 4097)
    for name, value in cell.params.values.items():
        params = replace(cell.params, values={**cell.params.values, name: value + 1})
        changed = replace(cell, params=params)
        if trial.form_of(changed):
            values = trial.calls_of(changed, f"other_{name}_").values
            other = trial.run(seeding.seeded, trial.seed, values, 4097)
            assert_differ(usual, other, f"{name}={value + 1} gives the values of {name}={value}")
    again = trial.run(seeding.seeded, trial.seed, trial.calls.values, 4097)
    assert_same_bits(usual, again, "one seed gives other values after calls with other parameters")


@requirement("DIST-MOMENTS", sampled(varies), uses_sample=True, check="moments")
def test_moments(trial: Trial) -> None:
    """Moments of the whole sample show shifts that are too fine for the CDF."""
    assert_sample(trial, fit.moments)


@requirement("DIST-TAILS", sampled(varies), uses_sample=True, check="tails")
def test_tails(trial: Trial) -> None:
    """Each tail holds the right share of the values, far past where KS can see."""
    assert_sample(trial, fit.tails)


@requirement("DIST-EXTREMES", sampled(varies), uses_sample=True, check="extremes")
def test_extremes(trial: Trial) -> None:
    """No value lies further out than a sample of this size can reach."""
    assert_sample(trial, fit.extremes)


@requirement(
    "DIST-FINITE",
    sampled(lambda cell: "float" in cell.value_dtype),
    uses_sample=True,
    check="finite",
)
def test_finite(trial: Trial) -> None:
    """No value of the sample is NaN or infinite."""
    assert_sample(trial, fit.finite)


@requirement("DIST-FINITE", mandatory, check="rare-events")
def test_rare_events(trial: Trial) -> None:
    """A 24-bit uniform is 0 once in 2^24 draws, and its logarithm is then infinite."""
    non_finite, _, _ = very_large(trial)
    assert_none(non_finite, "some values are NaN or infinite", "non-finite")


@requirement("DIST-PRECISION", sampled(fine_grained), uses_sample=True, check="precision")
def test_precision(trial: Trial) -> None:
    """Computing in a narrower type shows as repeated values and unused low bits."""
    assert_sample(trial, fit.precision)


@requirement(
    "DIST-TIES", sampled(lambda cell: cell.thorough), uses_sample=True, check="stuck-values"
)
def test_stuck_values(trial: Trial) -> None:
    """No value comes more often than the distribution allows."""
    assert_sample(trial, fit.stuck)


@requirement("DIST-TIES", mandatory, check="rare-zeros", statistical=True)
def test_rare_zeros(trial: Trial) -> None:
    """A lost write, or a guard against a bad value, leaves a zero now and then."""
    _, zeros, _ = very_large(trial)
    n = very_large_calls(trial) * drawing.VERY_LARGE
    _, most = binomial_range(n, 0, likeliest(trial.cell.law, trial.cell.dtype), trial.alpha)
    what = f"zeros among {n:,} values"
    trial.judge(Reading("stuck", "0 keeps coming back", what, zeros.value, 0, most, itself), zeros)


@requirement("DIST-ROUNDING", sampled(rounded_to_half), uses_sample=True, check="rounding")
def test_rounding(trial: Trial) -> None:
    """Rounding down is a fair way to keep a uniform below its upper end; rounding up is not."""
    assert_sample(trial, rounded_up if trial.cell.law.family == "uniform" else fit.rounding)


@requirement(
    "DIST-PARAMETERS", reserved_for("DIST-PARAMETERS"), check="whole-law", statistical=True
)
@requirement("DIST-HARD", reserved_for("DIST-HARD"), check="whole-law", thin=True, statistical=True)
@requirement("DIST-FAR", reserved_for("DIST-FAR"), check="whole-law", statistical=True)
def test_whole_law(trial: Trial) -> None:
    """Unusual parameters give the right distribution too."""
    draw_promptly(trial, may_refuse=trial.case.should)
    assert_sample(trial, fit.law, fit.moments, fit.extremes, fit.finite, fit.possible)


@requirement("DIST-PERMUTATION", headline(PERMUTES), check="all-orders", statistical=True)
def test_all_orders(trial: Trial) -> None:
    """Each of the 24 orders of four items has the same chance."""
    trial.reseed()
    rows = trial.run(drawing.repeated, trial.calls.values, 4, 8192)
    assert_readings(trial, permutations.orders(rows.value, trial.alpha), "among four items", rows)


@requirement("DIST-PERMUTATION", headline(PERMUTES), check="positions-and-pairs", statistical=True)
def test_positions_and_pairs(trial: Trial) -> None:
    """In a long permutation, a value depends neither on its position nor on its neighbour."""
    trial.reseed()
    long = trial.draw(min(trial.size, 2**22))
    assert_readings(
        trial, permutations.mixing(long.value, trial.alpha), "in a long permutation", long
    )
