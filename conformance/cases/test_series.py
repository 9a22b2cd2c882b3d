"""Dependence that leaves every two values uncorrelated."""

from conformance.backend.probes import drawing
from conformance.backend.trial import Trial
from conformance.cases.cells import in_main_dtype, widely_tested
from conformance.catalog.op import PERMUTES, Cell
from conformance.checks.statistical import assert_readings
from conformance.runner.matrix import headline, requirement, sampled
from conformance.stats import blocks, dependence, measures, permutations, recurrences

# The length of a permutation, and how many are drawn. Kernels switch algorithm with the length.
SHUFFLES = {13: 512, 100: 128, 1025: 64, 2**14 + 1: 8, 2**17 + 3: 4}
LONGEST_SHUFFLE = {2**20 + 1: 3}
# The same for short ones, in steps of STEP calls. The CPU's quick tier takes one step of each.
SHORT_SHUFFLES, STEP = {2: 24, 5: 8}, 2**12


@requirement(
    "INDEP-SERIES",
    sampled(widely_tested),
    check="tuples",
    statistical=True,
)
def test_tuples(trial: Trial) -> None:
    """A weak generator puts triples on a few planes, or gives last bits with a short period."""
    cell = trial.cell
    size = 2**18 if cell.headline and not cell.wraps else 2**16
    trial.reseed()
    drawn = trial.draw(size // cell.form.width, trial.seed * cell.params.op_seeded)
    readings = dependence.series(drawn.value, cell.law, cell.value_dtype, trial.alpha)
    assert_readings(trial, readings, "in one call", drawn)


@requirement(
    "INDEP-SERIES",
    sampled(
        lambda c: (
            widely_tested(c) and not c.wraps and dependence.has_birthdays(c.law, c.value_dtype)
        )
    ),
    check="birthday-spacings",
    statistical=True,
)
def test_birthday_spacings(trial: Trial) -> None:
    """A linear generator with one word of state puts pairs of values on a lattice."""
    cell = trial.cell
    trial.reseed()
    drawn = trial.draw(2**19, trial.seed * cell.params.op_seeded)
    readings = dependence.birthdays(drawn.value, cell.law, cell.value_dtype, trial.alpha)
    assert_readings(trial, readings, "in one call", drawn)


@requirement(
    "INDEP-SERIES",
    sampled(lambda c: widely_tested(c) and in_main_dtype(c) and not c.wraps),
    check="block-sums",
    statistical=True,
)
def test_block_sums(trial: Trial) -> None:
    """A kernel must not even out the count, the mean or the energy of a block, a row or a call."""
    cell, share = trial.cell, trial.alpha / 2
    trial.reseed()
    size = (2**20 if cell.headline else 2**16) // cell.form.width
    drawn = trial.draw(size, trial.seed * cell.params.op_seeded)
    readings = blocks.sums_vary(drawn.value, cell.law, [2**k for k in range(2, 15)], share)
    assert_readings(trial, readings, "in one call", drawn)
    if cell.headline:
        calls = trial.run(drawing.consecutive, trial.calls.values, [250] * 256)
        readings = blocks.sums_vary(calls.value, cell.law, [250], share)
        assert_readings(trial, readings, "in calls of 250 values", calls)


def shows_its_words(cell: Cell) -> bool:
    """Whether a value's quantile may be one of the generator's words."""
    even = dependence.has_birthdays(cell.law, cell.value_dtype)
    return not cell.wraps and (
        even or (cell.headline and in_main_dtype(cell) and not cell.law.whole)
    )


@requirement("INDEP-SERIES", sampled(shows_its_words), check="recurrences", statistical=True)
def test_recurrences(trial: Trial) -> None:
    """Earlier values fix the next one in a plain recurrence, or where two share a word."""
    cell = trial.cell
    trial.reseed()
    drawn = trial.draw(2 * recurrences.REFERENCE, trial.seed * cell.params.op_seeded)
    x, share = drawn.value, trial.alpha / 3
    readings = recurrences.lagged(x, share) if in_main_dtype(cell) else []
    if dependence.has_birthdays(cell.law, cell.value_dtype):
        readings += recurrences.linear(x, cell.law, share)
        readings += recurrences.reused_bits(x, cell.law, cell.value_dtype, share)
    assert_readings(trial, readings, "in one call", drawn)


@requirement("DIST-PERMUTATION", headline(PERMUTES), check="cycles", statistical=True)
def test_cycles(trial: Trial) -> None:
    """Permutations of each length have the right numbers of fixed points and of cycles."""
    shuffles = SHUFFLES | (LONGEST_SHUFFLE if in_main_dtype(trial.cell) else {})
    trial.reseed()
    for length, times in shuffles.items():
        rows = trial.run(drawing.repeated, trial.calls.values, length, times)
        readings = permutations.cycles(rows.value, trial.alpha / len(shuffles))
        assert_readings(trial, readings, f"in permutations of {length:,} items", rows)


@requirement(
    "DIST-PERMUTATION",
    lambda cell: headline(PERMUTES)(cell) and in_main_dtype(cell),
    check="short",
    statistical=True,
)
def test_short(trial: Trial) -> None:
    """Two items come in order half of the time, and five have no leaning either."""
    brief = trial.on_cpu and trial.job.tier == "quick"
    trial.reseed()
    for length, steps in SHORT_SHUFFLES.items():
        how = (drawing.repeated, trial.calls.values, length, STEP)
        parts = [trial.run(*how) for _ in range(1 if brief else steps)]
        rows = trial.run(measures.joined, *parts)
        reading = permutations.short_ascents(rows.value, trial.alpha / len(SHORT_SHUFFLES))
        assert_readings(trial, [reading], f"in permutations of {length} items", rows)


@requirement("DIST-PERMUTATION", headline(PERMUTES), check="distant-pairs", statistical=True)
def test_distant_pairs(trial: Trial) -> None:
    """A shuffle that works in lanes or blocks must not treat them alike."""
    trial.reseed()
    long = trial.draw(2**17)
    readings = permutations.distant(long.value, trial.alpha)
    assert_readings(trial, readings, "in a long permutation", long)
