"""Does one value say anything about another?"""

from conformance.backend.probes import drawing, seeding
from conformance.backend.trial import Trial
from conformance.cases.cells import mandatory, own_random_kernel, wraps
from conformance.cases.test_aliasing import has_twin
from conformance.cases.test_distribution import very_large
from conformance.catalog.dtypes import COMPLEX
from conformance.catalog.needs import TWIN
from conformance.catalog.op import ANY_SHAPE, Cell
from conformance.catalog.ops import OPS
from conformance.catalog.tiers import UNEVEN_SIZES
from conformance.checks.statistical import (
    assert_no_lag,
    assert_no_repeated_block,
    assert_readings,
    assert_unrelated,
)
from conformance.runner.matrix import requirement, sampled
from conformance.stats import order

thorough = sampled(lambda cell: cell.thorough)
general = sampled(lambda cell: cell.headline)
by_either_seed = sampled(lambda cell: cell.headline or cell.params.op_seeded)


@requirement("INDEP-LAG", thorough, uses_sample=True, check="lags")
def test_lags(trial: Trial) -> None:
    """Values of one sample are uncorrelated, however far apart."""
    assert_no_lag(trial)


@requirement("INDEP-BLOCKS", thorough, uses_sample=True, check="blocks")
def test_blocks(trial: Trial) -> None:
    """No run of values comes twice in one sample."""
    assert_no_repeated_block(trial)


@requirement(
    "INDEP-BLOCKS",
    sampled(lambda c: own_random_kernel(c) and c.has(ANY_SHAPE)),
    check="rows",
    statistical=True,
)
def test_rows(trial: Trial) -> None:
    """A kernel that works row by row, or batch by batch, must not start each from one place."""
    trial.reseed()
    drawn = trial.run(trial.calls.shaped, [3, 5, 1025])
    assert_readings(trial, order.repeats(drawn.value, trial.alpha), "in a tensor of rank 3", drawn)


@requirement("INDEP-BLOCKS", mandatory, check="very-large-call", statistical=True)
def test_very_large_call(trial: Trial) -> None:
    """Past the largest grid that a kernel launches, values repeat or are left unwritten."""
    _, _, starts = very_large(trial)
    assert_readings(
        trial, order.repeats(starts.value, trial.alpha), "in a call past 2^24 values", starts
    )


@requirement(
    "INDEP-CALLS",
    sampled(lambda cell: has_twin(cell) and not wraps(cell)),
    check="beside-its-twin",
    needs=(TWIN,),
    statistical=True,
)
def test_beside_its_twin(trial: Trial) -> None:
    """The in-place and out-of-place kernels must agree on where the generator stands."""
    cell = trial.cell
    twin = Cell(OPS[cell.op.twin or ""], cell.dtype, cell.params)
    own, other = trial.calls.values, trial.calls_of(twin, "twin_").values
    trial.reseed()
    before, between, after = (trial.run(values, 2**13) for values in (other, own, other))
    assert_unrelated(trial, before, between, f"after {twin.op.name}", trial.alpha / 2)
    assert_unrelated(trial, between, after, f"before {twin.op.name}", trial.alpha / 2)


@requirement(
    "INDEP-CALLS",
    sampled(lambda cell: cell.thorough and not cell.params.op_seeded),
    check="large-calls",
    statistical=True,
)
def test_large_calls(trial: Trial) -> None:
    """Two calls that use a card's grid several times over are independent."""
    cell = trial.cell
    large = not wraps(cell) and (cell.op.core or not trial.on_cpu)
    size = min(trial.size, (2**20 if large else 2**16) // cell.form.width)
    trial.reseed()
    assert_unrelated(trial, trial.draw(size), trial.draw(size), "between two calls")


@requirement("INDEP-CALLS", general, check="uneven-calls", statistical=True)
def test_uneven_calls(trial: Trial) -> None:
    """An offset that is rounded down, or scaled by the call's size, reuses part of the stream."""
    trial.reseed()
    stream = trial.run(drawing.consecutive, trial.calls.values, UNEVEN_SIZES)
    assert_readings(
        trial, order.repeats(stream.value, trial.alpha / 2), "over calls of many sizes", stream
    )
    pairs = 32 if wraps(trial.cell) else 256
    odd_calls, even_calls, all_calls = trial.run(drawing.in_turn, trial.calls.values, 5, pairs)
    readings = order.shared(odd_calls.value, even_calls.value, trial.alpha / 4)
    assert_readings(trial, readings, "between short calls", odd_calls, even_calls)
    readings = order.repeats(all_calls.value, trial.alpha / 4)
    assert_readings(trial, readings, "over short calls", all_calls)


@requirement("INDEP-SEEDS", by_either_seed, check="neighbouring-seeds", statistical=True)
def test_neighbouring_seeds(trial: Trial) -> None:
    """Users number their runs 1, 2, 3, or add a rank to a base seed."""
    across = seeding.across_op_seeds if trial.cell.params.op_seeded else seeding.across_seeds
    for first in (1, trial.seed + 1):
        pair = trial.run(across, trial.calls.values, [first, first + 1], order.HEAD)
        trial.absorb(pair.value)
        one, following = pair
        between = f"between seeds {first} and {first + 1}"
        assert_unrelated(trial, one, following, between, trial.alpha / 2)


@requirement("INDEP-POSITION", by_either_seed, check="positions-across-seeds", statistical=True)
def test_positions_across_seeds(trial: Trial) -> None:
    """Over many small seeds, each position of a short call looks like a sample."""
    across = seeding.across_op_seeds if trial.cell.params.op_seeded else seeding.across_seeds
    first, count = 1 + trial.seed % 256, 128 if wraps(trial.cell) else 512
    rows = trial.run(across, trial.calls.values, range(first, first + count), 35)
    (sample,) = trial.run(across, trial.calls.values, [trial.seed + 1024], order.HEAD)
    where = "between one position over many seeds and a long sample"
    assert_readings(trial, order.alike(rows.value, sample.value, trial.alpha), where, rows, sample)


@requirement(
    "INDEP-PARTS",
    sampled(lambda cell: cell.thorough and cell.dtype in COMPLEX),
    check="real-against-imaginary",
    statistical=True,
)
def test_real_against_imaginary(trial: Trial) -> None:
    """The real and imaginary parts say nothing about each other."""
    trial.reseed()
    # On a card, this is past two rows of the largest grid.
    size = 2**19 if trial.on_cpu else 2**20
    both = trial.draw(size, trial.seed * trial.cell.params.op_seeded)
    real, imaginary = both[0::2], both[1::2]
    assert_unrelated(trial, real, imaginary, "between the real and imaginary parts")
