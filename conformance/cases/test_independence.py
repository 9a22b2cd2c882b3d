"""Does one value say anything about another?"""

from conformance.backend.probes import drawing, seeding
from conformance.backend.trial import Trial
from conformance.catalog.dtypes import COMPLEX
from conformance.checks.statistical import (
    assert_no_lag,
    assert_no_repeated_block,
    assert_readings,
    assert_unrelated,
)
from conformance.runner.matrix import requirement, sampled
from conformance.stats import order
from conformance.stats.bounds import ALPHA

thorough = sampled(lambda cell: cell.thorough)
general = sampled(lambda cell: cell.headline)
by_either_seed = sampled(lambda cell: cell.headline or cell.params.op_seeded)


@requirement("INDEP-LAG", thorough, uses_sample=True)
def test_lags(trial: Trial) -> None:
    assert_no_lag(trial)


@requirement("INDEP-BLOCKS", thorough, uses_sample=True)
def test_blocks(trial: Trial) -> None:
    assert_no_repeated_block(trial)


@requirement("INDEP-CALLS", sampled(lambda cell: cell.thorough and not cell.params.op_seeded))
def test_large_calls(trial: Trial) -> None:
    """Large enough that a card's grid is used several times over, where offsets go wrong."""
    size = min(trial.size, 2**20 // trial.cell.form.width)
    trial.reseed()
    assert_unrelated(trial, trial.draw(size), trial.draw(size), "between two calls")


@requirement("INDEP-CALLS", general)
def test_uneven_calls(trial: Trial) -> None:
    """An offset that is rounded down, or scaled by the call's own size, reuses part of the stream."""
    trial.reseed()
    stream = trial.run(drawing.consecutive, trial.calls.values, [4096, 1024, 1001, 1001, 67])
    assert_readings(
        trial, order.repeats(stream.value, ALPHA / 2), "over calls of many sizes", stream
    )
    both = trial.run(drawing.in_turn, trial.calls.values, 5, 256)
    readings = order.shared(both.value[0], both.value[1], ALPHA / 2)
    assert_readings(trial, readings, "between short calls", both[0], both[1])


@requirement("INDEP-SEEDS", by_either_seed)
def test_neighbouring_seeds(trial: Trial) -> None:
    """Users number their runs 1, 2, 3, or add a rank to a base seed."""
    across = seeding.across_op_seeds if trial.cell.params.op_seeded else seeding.across_seeds
    for first in (1, trial.seed + 1):
        pair = trial.run(across, trial.calls.values, [first, first + 1], order.HEAD)
        trial.absorb(pair.value)
        assert_unrelated(
            trial, pair[0], pair[1], f"between seeds {first} and {first + 1}", ALPHA / 2
        )


@requirement("INDEP-POSITION", by_either_seed)
def test_positions_across_seeds(trial: Trial) -> None:
    """Over 512 small seeds, each of the first and last positions of an odd size looks like a sample."""
    across = seeding.across_op_seeds if trial.cell.params.op_seeded else seeding.across_seeds
    first = 1 + trial.seed % 256
    rows = trial.run(across, trial.calls.values, range(first, first + 512), 35)
    sample = trial.run(across, trial.calls.values, [trial.seed + 1024], order.HEAD)[0]
    where = "between one position over many seeds and a long sample"
    assert_readings(trial, order.alike(rows.value, sample.value, ALPHA), where, rows, sample)


@requirement("INDEP-PARTS", sampled(lambda cell: cell.thorough and cell.dtype in COMPLEX))
def test_real_against_imaginary(trial: Trial) -> None:
    trial.reseed()
    both = trial.draw(2**19, trial.seed * trial.cell.params.op_seeded)
    assert_unrelated(trial, both[0::2], both[1::2], "between the real and imaginary parts")
