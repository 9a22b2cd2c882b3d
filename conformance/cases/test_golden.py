"""Does a fixed seed still give the same bits?"""

from conformance.backend.trial import Trial
from conformance.catalog.goldens import SCENARIOS
from conformance.catalog.op import RANDOM
from conformance.checks.golden import assert_golden
from conformance.runner.matrix import headline, requirement


@requirement(
    "GOLD-BITS",
    headline(RANDOM),
    {k: k for k, s in SCENARIOS.items() if not s.op_seed},
    check="bits",
)
@requirement(
    "GOLD-BITS",
    lambda cell: cell.headline and bool(cell.form.seeded),
    {name: name for name, scenario in SCENARIOS.items() if scenario.op_seed},
    check="bits",
)
def test_bits(trial: Trial, scenario: str) -> None:
    """Consecutive calls of odd sizes give what they gave before."""
    assert_golden(trial, scenario)
