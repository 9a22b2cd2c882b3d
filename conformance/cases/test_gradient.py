"""Does autograd see what the op did?"""

from math import inf, nan

from conformance.backend.calls import Function
from conformance.backend.kernels import require_backward
from conformance.backend.probes import aliasing, autograd
from conformance.backend.trial import Trial
from conformance.cases.test_aliasing import require_views, shape_for, transposing
from conformance.catalog.dtypes import FLOATING, HALF
from conformance.catalog.op import CUTS_GRADIENT, FILLS, SCALES, TRANSPOSES, Cell
from conformance.checks.exact import assert_all_zero, assert_is, assert_values
from conformance.runner.matrix import Where, requirement


def differentiable(*traits: str) -> Where:
    return lambda cell: cell.headline and cell.dtype in FLOATING and any(map(cell.has, traits))


def masks_per_element(cell: Cell) -> bool:
    return cell.has(SCALES) and not cell.params.only and cell.dtype in FLOATING


@requirement("GRAD-ZERO", differentiable(CUTS_GRADIENT))
def test_draw_cuts_the_gradient(trial: Trial) -> None:
    """The drawn values do not depend on the old ones, whatever flows back."""
    require_backward(trial)
    dtype, upstream = trial.cell.dtype, [1.0, nan, inf, -2.5, -inf]
    for shape in ([3, 7], [70_001]):
        gradient = trial.run(autograd.gradient_through, trial.calls.apply, dtype, shape, upstream)
        assert_all_zero(gradient[0], "a gradient flows through the draw")
        assert_is(
            gradient[1], [shape, dtype, f"Place({trial.device.name})"], "the gradient is misshapen"
        )


@requirement("GRAD-BRANCH", differentiable(FILLS), {"shared-upstream": False, "summed": True})
def test_other_branch(trial: Trial, summed: bool) -> None:
    """The backward kernel works in place on its upstream, which another branch may share."""
    require_backward(trial)
    dtype = trial.cell.dtype
    seen = trial.run(autograd.gradient_beside, trial.calls.apply, dtype, summed)
    upstream = trial.run(aliasing.numbered, [3, 5], dtype)
    assert_values(seen[0], upstream, "the fill changed the gradient of another branch")
    assert_values(seen[1], upstream, "the fill changed the caller's upstream gradient")


@requirement("GRAD-VIEW", differentiable(FILLS))
def test_fill_of_a_view(trial: Trial) -> None:
    require_backward(trial)
    require_views(trial)
    gradient = trial.run(
        autograd.gradient_around_view, trial.calls.apply, trial.cell.dtype, may_refuse=True
    )
    assert_values(gradient, [0, 0, 1, 1], "overwritten elements still get a gradient")


@requirement(
    "GRAD-MISUSE",
    differentiable(FILLS, TRANSPOSES),
    {"leaf": autograd.gradient_of_leaf, "saved-tensor": autograd.gradient_of_saved},
)
def test_overwriting(trial: Trial, probe: Function) -> None:
    """The gradient of x * x needs the old x: it is 2x, or the op or its backward pass raises."""
    gradient = trial.run(probe, trial.calls.apply, trial.cell.dtype, may_refuse=True)
    assert_values(gradient, [[2, 4], [6, 8]], "the gradient was computed from overwritten values")


@requirement("GRAD-TRANSPOSE", transposing)
def test_inverse_permutation(trial: Trial) -> None:
    require_backward(trial)
    dtype, perm = trial.cell.dtype, trial.cell.params.values["perm"]
    gradient = trial.run(
        autograd.gradient_of_transpose, trial.calls.apply, dtype, shape_for(perm), perm
    )
    expected = trial.run(aliasing.numbered, shape_for(perm), dtype)
    assert_values(gradient, expected, "the gradient is not the inverse permutation")


@requirement("GRAD-MASK", masks_per_element)
def test_same_factors(trial: Trial) -> None:
    if trial.cell.form.kernel == trial.cell.op.form.kernel:
        require_backward(trial)
    trial.reseed()
    seen = trial.run(autograd.factors, trial.calls.operand, trial.calls.apply, 1001, False)
    tolerance = 2.0**-5 if trial.cell.dtype in HALF else 2.0**-20
    assert_values(seen[0], seen[1], "the gradient uses other factors than the output", tolerance)
