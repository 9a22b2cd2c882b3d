"""Is every value one that the op may give?"""

import math

from conformance.backend.trial import Trial
from conformance.catalog.op import PERMUTES, Cell
from conformance.checks.exact import assert_none
from conformance.checks.hazards import draw_promptly
from conformance.checks.statistical import assert_rules, assert_sample
from conformance.runner.matrix import headline, requirement, sampled
from conformance.stats import fit, permutations


def bounded(cell: Cell) -> bool:
    return math.isfinite(cell.law.low) or math.isfinite(cell.law.high)


def has_two_ends(cell: Cell) -> bool:
    return -math.inf < cell.law.low < cell.law.high < math.inf


def has_rule(cell: Cell, name: str) -> bool:
    return any(rule.requirement == name for rule in cell.form.rules)


@requirement("RANGE-SUPPORT", sampled(bounded), uses_sample=True, check="support")
def test_support(trial: Trial) -> None:
    """Every value lies within the bounds of the distribution."""
    assert_sample(trial, fit.possible)


@requirement(
    "RANGE-PILEUP",
    sampled(lambda c: bounded(c) and not c.law.whole),
    uses_sample=True,
    check="bounds",
)
@requirement(
    "RANGE-ENDS",
    sampled(lambda c: has_two_ends(c) and c.law.whole),
    uses_sample=True,
    check="bounds",
)
def test_bounds(trial: Trial) -> None:
    """Clamping piles values on a bound; an off-by-one leaves it bare."""
    assert_sample(trial, fit.ends)


@requirement(
    "RANGE-OPEN", sampled(lambda cell: cell.law.excludes_high), uses_sample=True, check="open-end"
)
def test_open_end(trial: Trial) -> None:
    """The upper bound of [min, max) is never drawn."""
    assert_sample(trial, fit.open_end)


@requirement(
    "RANGE-STRUCTURE",
    sampled(lambda c: has_rule(c, "RANGE-STRUCTURE")),
    uses_sample=True,
    check="promises",
)
@requirement(
    "RANGE-WHOLE",
    sampled(lambda cell: has_rule(cell, "RANGE-WHOLE")),
    uses_sample=True,
    check="promises",
)
def test_promises(trial: Trial) -> None:
    """Every output keeps the rules of its catalog entry, such as rows that sum to 1."""
    assert_rules(trial, trial.case.requirement)


@requirement(
    "RANGE-DTYPE",
    lambda cell: cell.params.only == "RANGE-DTYPE" and bool(cell.form.law),
    check="possible-or-refused",
    statistical=True,
)
def test_possible_or_refused(trial: Trial) -> None:
    """A range that the dtype cannot hold must not be wrapped, rounded out of or overflowed."""
    draw_promptly(trial, may_refuse=True)
    assert_sample(trial, fit.finite, fit.possible)


@requirement("RANGE-STRUCTURE", headline(PERMUTES), check="each-number-once")
def test_each_number_once(trial: Trial) -> None:
    """The output holds each number from 0 to n - 1 once."""
    trial.reseed()
    for size in (1, 2, 1001, 2**18 + 1):
        wrong = trial.run(permutations.misplaced, trial.draw(size))
        assert_none(wrong, f"the output of size {size} is not a permutation")


@requirement(
    "RANGE-DTYPE",
    lambda cell: cell.params.only == "RANGE-DTYPE" and cell.has(PERMUTES),
    check="permutation-or-refused",
)
def test_permutation_or_refused(trial: Trial) -> None:
    """A length that the dtype cannot count to is refused, or still gives a permutation."""
    trial.reseed()
    drawn = trial.run(trial.calls.values, trial.size, may_refuse=True)
    assert_none(trial.run(permutations.misplaced, drawn), "the output is not a permutation")
