"""Is the op right over the whole range of its arguments, and in every shape?"""

from conformance.backend.trial import Trial
from conformance.catalog import points
from conformance.catalog.needs import BACKWARD
from conformance.checks.sweeps import assert_gradients, assert_sweep
from conformance.runner.matrix import requirement, reserved_for

has_ranges = reserved_for("DIST-SWEEP")


@requirement("DIST-SWEEP", has_ranges, check="arguments", thin=True, statistical=True)
def test_arguments(trial: Trial) -> None:
    """Kernels switch algorithm by their arguments, and each element has its own input."""
    assert_sweep(trial, points.over_parameters(trial.cell, trial.seed))


@requirement("DIST-SHAPES", has_ranges, check="sizes-and-ranks", statistical=True)
def test_sizes_and_ranks(trial: Trial) -> None:
    """Kernels switch code by size, by rank and by the length of a row."""
    assert_sweep(trial, points.over_shapes(trial.cell, trial.seed))


@requirement(
    "GRAD-VALUE",
    lambda cell: has_ranges(cell) and bool(cell.form.gradients),
    check="every-input",
    needs=(BACKWARD,),
    helpers=("multiply_grad",),
)
def test_every_input(trial: Trial) -> None:
    """Under a fixed seed the op is a plain function, whose derivative follows from its output."""
    assert_gradients(trial, points.for_gradients(trial.cell, trial.seed))
