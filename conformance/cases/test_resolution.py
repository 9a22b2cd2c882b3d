"""Is the source of the values fine enough, and is no value stuck once in a long while?"""

from conformance.backend.probes import drawing
from conformance.backend.trial import Trial
from conformance.cases.cells import own_kernel, widely_tested
from conformance.catalog.dtypes import F32, F64, I64, WIDE
from conformance.catalog.op import Cell
from conformance.catalog.tiers import LARGEST_CALL
from conformance.checks.statistical import assert_readings
from conformance.runner.matrix import requirement, sampled
from conformance.stats import resolution
from conformance.stats.laws import Integers

# Values for each tier and dtype. In float32 a correct value may have a chance of 3 in 10^7, so a
# chance of 1 in 10^6 stands out only in a larger sample.
DRAWS = {"full": {F32: 2**27, F64: 2**25, I64: 2**24}, "deep": {F32: 2**30, F64: 2**28, I64: 2**28}}
# For the sets that stand for a kernel's other algorithms.
OTHER_SETS = 2**24


def continuous(cell: Cell) -> bool:
    return cell.value_dtype in WIDE and not cell.law.whole


@requirement(
    "DIST-PRECISION",
    sampled(lambda cell: widely_tested(cell) and continuous(cell)),
    check="source-bits",
    statistical=True,
)
def test_source_bits(trial: Trial) -> None:
    """Each of a kernel's algorithms starts from uniforms with enough bits."""
    cell = trial.cell
    trial.reseed()
    drawn = trial.draw(2**16, trial.seed * cell.params.op_seeded)
    readings = resolution.coarse(drawn.value, cell.law, trial.alpha / 2)
    if cell.law.family == "norm":
        readings += resolution.polar(drawn.value, cell.law, trial.alpha / 2)
    assert_readings(trial, readings, "in one call", drawn)


def fine_and_cheap(cell: Cell) -> bool:
    """Whether no correct value is likely, and the call draws one element for each."""
    if cell.law.whole:
        wide = isinstance(cell.law, Integers) and cell.law.high - cell.law.low > 2**27
        return wide and cell.dtype == I64 and cell.params.thorough
    own = own_kernel(cell) or (cell.dtype == F32 and not cell.wraps and not cell.params.op_seeded)
    return own and continuous(cell) and cell.dtype in WIDE and cell.form.width == 1


@requirement(
    "DIST-TIES",
    sampled(fine_and_cheap),
    when=lambda target, tier, cell: tier in DRAWS,
    check="seldom-stuck",
    statistical=True,
)
def test_seldom_stuck(trial: Trial) -> None:
    """A value that comes back once in a million draws shows only when all calls are counted."""
    cell, values = trial.cell, trial.calls.values
    draws = DRAWS[trial.job.tier][cell.dtype] if cell.thorough else OTHER_SETS
    if cell.headline and cell.law.family == "truncnorm" and trial.job.tier == "full":
        draws *= 2  # an inverse CDF between bounds makes some correct values likelier still
    size = min(LARGEST_CALL // max(cell.form.bulk, 2), draws // 4)
    calls = draws // size
    counts = trial.run(
        resolution.comebacks, trial.run(drawing.sample, values, trial.seed, size, calls, 0)
    )
    (reading,) = resolution.seldom_stuck(
        counts.value, size, calls, cell.law, cell.dtype, trial.alpha
    )
    trial.judge(reading, counts)
    trial.extra["alpha"] = trial.alpha
