"""Dependence that leaves every two values uncorrelated."""

from conformance.backend.probes import drawing
from conformance.backend.trial import Trial
from conformance.cases.cells import in_main_dtype, widely_tested
from conformance.catalog.op import PERMUTES, Cell
from conformance.checks.statistical import assert_readings
from conformance.runner.matrix import headline, requirement, sampled
from conformance.stats import dependence, permutations, recurrences

# The length of a permutation, and how many are drawn. Kernels switch algorithm with the length.
SHUFFLES = {13: 512, 100: 128, 1025: 64, 2**14 + 1: 8, 2**17 + 3: 4}
LONGEST_SHUFFLE = {2**20 + 1: 3}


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


def shows_its_words(cell: Cell) -> bool:
    """Whether a value's quantile may be one of the generator's words, in the main dtype."""
    even = dependence.has_birthdays(cell.law, cell.value_dtype)
    return (
        in_main_dtype(cell) and not cell.wraps and (even or (cell.headline and not cell.law.whole))
    )


@requirement("INDEP-SERIES", sampled(shows_its_words), check="recurrences", statistical=True)
def test_recurrences(trial: Trial) -> None:
    """In a lagged Fibonacci generator or a shift register, earlier values fix the next one."""
    cell = trial.cell
    trial.reseed()
    drawn = trial.draw(2 * recurrences.REFERENCE, trial.seed * cell.params.op_seeded)
    readings = recurrences.lagged(drawn.value, trial.alpha / 2)
    if dependence.has_birthdays(cell.law, cell.value_dtype):
        readings += recurrences.linear(drawn.value, cell.law, trial.alpha / 2)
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


@requirement("DIST-PERMUTATION", headline(PERMUTES), check="distant-pairs", statistical=True)
def test_distant_pairs(trial: Trial) -> None:
    """A shuffle that works in lanes or blocks must not treat them alike."""
    trial.reseed()
    long = trial.draw(2**17)
    readings = permutations.distant(long.value, trial.alpha)
    assert_readings(trial, readings, "in a long permutation", long)
