"""Does autograd see what the op did?"""

from math import inf, nan

from conformance.backend.calls import Function
from conformance.backend.probes import aliasing, autograd
from conformance.backend.trial import Trial
from conformance.cases.test_aliasing import shape_for, transposing
from conformance.catalog.dtypes import FLOATING
from conformance.catalog.needs import BACKWARD, STRIDED_HELPERS, VIEWS
from conformance.catalog.op import CUTS_GRADIENT, FILLS, SCALES, TRANSPOSES, Cell
from conformance.checks.exact import assert_all_zero, assert_is, assert_values
from conformance.runner.matrix import Where, requirement
from conformance.stats import formats


def differentiable(*traits: str) -> Where:
    return lambda cell: cell.headline and cell.dtype in FLOATING and any(map(cell.has, traits))


def masks_per_element(cell: Cell) -> bool:
    return cell.has(SCALES) and not cell.params.only and cell.dtype in FLOATING


def assert_same_factors(trial: Trial, recomputed: bool, fault: str) -> None:
    """Both factors are read from rounded products, so they may differ by a few ULPs."""
    calls, (precision, _, _) = trial.calls, formats.FLOATS[trial.cell.dtype]
    in_gradient, in_output = trial.run(
        autograd.factors, calls.operand, calls.apply, 1001, recomputed
    )
    assert_values(in_gradient, in_output, fault, max(2.0 ** (3 - precision), 2.0**-20))


@requirement(
    "GRAD-ZERO",
    differentiable(CUTS_GRADIENT),
    check="draw-cuts-the-gradient",
    needs=(BACKWARD,),
    helpers=("assign",),
)
def test_draw_cuts_the_gradient(trial: Trial) -> None:
    """The drawn values do not depend on the old ones, whatever flows back."""
    dtype, upstream = trial.cell.dtype, [1.0, nan, inf, -2.5, -inf]
    for shape in ([3, 7], [70_001]):
        gradient, description = trial.run(
            autograd.gradient_through, trial.calls.apply, dtype, shape, upstream
        )
        assert_all_zero(gradient, "a gradient flows through the draw")
        assert_is(
            description, [shape, dtype, f"Place({trial.device.name})"], "the gradient is misshapen"
        )


@requirement(
    "GRAD-BRANCH",
    differentiable(FILLS),
    {"shared-upstream": False},
    check="other-branch",
    needs=(BACKWARD,),
    helpers=("assign",),
)
@requirement(
    "GRAD-BRANCH",
    differentiable(FILLS),
    {"summed": True},
    check="other-branch",
    needs=(BACKWARD,),
    helpers=("assign", "add", "add_grad"),
)
def test_other_branch(trial: Trial, summed: bool) -> None:
    """The backward kernel works in place on its upstream, which another branch may share."""
    dtype = trial.cell.dtype
    other_gradient, upstream_after = trial.run(
        autograd.gradient_beside, trial.calls.apply, dtype, summed
    )
    upstream = trial.run(aliasing.numbered, [3, 5], dtype)
    assert_values(other_gradient, upstream, "the fill changed the gradient of another branch")
    assert_values(upstream_after, upstream, "the fill changed the caller's upstream gradient")


@requirement(
    "GRAD-VIEW",
    differentiable(FILLS),
    check="fill-of-a-view",
    needs=(BACKWARD, VIEWS),
    helpers=("assign",),
)
def test_fill_of_a_view(trial: Trial) -> None:
    """After a fill of part of a tensor, only the other elements get a gradient."""
    gradient = trial.run(
        autograd.gradient_around_view, trial.calls.apply, trial.cell.dtype, may_refuse=True
    )
    assert_values(gradient, [0, 0, 1, 1], "overwritten elements still get a gradient")


@requirement(
    "GRAD-MISUSE",
    differentiable(FILLS, TRANSPOSES),
    {"leaf": autograd.gradient_of_leaf, "saved-tensor": autograd.gradient_of_saved},
    check="overwriting",
    helpers=("assign", "multiply", "multiply_grad", "add"),
)
def test_overwriting(trial: Trial, probe: Function) -> None:
    """The gradient of x * x needs the old x: it is 2x, or the op or its backward pass raises."""
    trial.reseed()
    gradient = trial.run(probe, trial.calls.apply, trial.cell.dtype, may_refuse=True)
    assert_values(gradient, [[2, 4], [6, 8]], "the gradient was computed from overwritten values")


@requirement(
    "GRAD-TRANSPOSE",
    transposing,
    check="inverse-permutation",
    needs=(BACKWARD,),
    helpers=("assign", *STRIDED_HELPERS),
)
def test_inverse_permutation(trial: Trial) -> None:
    """The gradient of transpose_ is the upstream gradient, transposed back."""
    dtype, perm = trial.cell.dtype, trial.cell.params.values["perm"]
    gradient = trial.run(
        autograd.gradient_of_transpose, trial.calls.apply, dtype, shape_for(perm), perm
    )
    expected = trial.run(aliasing.numbered, shape_for(perm), dtype)
    assert_values(gradient, expected, "the gradient is not the inverse permutation")


@requirement(
    "GRAD-MASK",
    masks_per_element,
    check="same-factors",
    needs=(BACKWARD,),
    helpers=("multiply_grad",),
)
def test_same_factors(trial: Trial) -> None:
    """Each element's gradient is scaled by the factor that scaled its output."""
    trial.reseed()
    assert_same_factors(trial, False, "the gradient uses other factors than the output")
