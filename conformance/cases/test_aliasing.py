"""Does an op write where it should, and nowhere else?"""

from math import inf, nan
from typing import Any

import numpy as np

from conformance.backend.kernels import require_in_place_helpers as require_in_place_helpers
from conformance.backend.kernels import require_views as require_views
from conformance.backend.probes import aliasing
from conformance.backend.trial import Trial
from conformance.cases.cells import item_bytes, own_random_kernel
from conformance.catalog.dtypes import COMPLEX, INTEGER
from conformance.catalog.needs import NO_FALLBACK, STRIDED_HELPERS, TWIN, VIEWS
from conformance.catalog.op import FILLS, RANDOM, TRANSPOSES, Cell
from conformance.catalog.ops import OPS
from conformance.checks.exact import (
    assert_all_zero,
    assert_is,
    assert_none,
    assert_same_bits,
    assert_values,
)
from conformance.checks.statistical import assert_readings
from conformance.runner.matrix import headline, requirement
from conformance.stats import order

fills = headline(FILLS)


def transposing(cell: Cell) -> bool:
    return cell.has(TRANSPOSES) and not cell.params.only


def shape_for(perm: list[int]) -> list[int]:
    return [2, 3, 4, 2, 1, 3][: len(perm)]


def has_twin(cell: Cell) -> bool:
    return cell.headline and cell.op.twin is not None and cell.dtype in OPS[cell.op.twin].dtypes


@requirement(
    "ALIAS-SAME",
    lambda cell: cell.headline and (cell.has(FILLS) or cell.has(TRANSPOSES)),
    check="same-tensor",
    needs=(NO_FALLBACK,),
)
def test_same_tensor(trial: Trial) -> None:
    """An in-place op returns its operand, on the same memory."""
    calls = trial.calls
    same_tensor, same_memory, same_type = trial.run(
        aliasing.identity_kept, calls.operand, calls.apply
    )
    assert_is(same_tensor, True, "the result is another tensor")
    assert_is(same_memory, True, "the tensor moved to other memory")
    assert_is(same_type, True, "the tensor changed its dtype or place")


@requirement("ALIAS-VIEW", fills, check="views-see-the-fill", needs=(NO_FALLBACK,))
def test_views_see_the_fill(trial: Trial) -> None:
    """Views that were taken before a fill show the new values."""
    trial.reseed()
    stale = trial.run(aliasing.stale_in_views, trial.calls.apply, trial.cell.dtype)
    assert_none(stale, "views taken before the fill do not show it")


@requirement(
    "ALIAS-OUTSIDE", fills, {"rows": np.s_[2:5]}, check="fill-of", needs=(NO_FALLBACK, VIEWS)
)
@requirement(
    "ALIAS-OUTSIDE",
    fills,
    {"strided": np.s_[1::2, 3::4], "column": np.s_[:, 5]},
    check="fill-of",
    needs=(NO_FALLBACK, VIEWS),
    helpers=STRIDED_HELPERS,
)
def test_fill_of(trial: Trial, index: Any) -> None:
    """A fill of a view writes all of the view into the base, and nothing else."""
    apply, dtype = trial.calls.apply, trial.cell.dtype
    inside, view, outside = trial.run(aliasing.fill_view, apply, dtype, index, 7, trial.seed)
    # The same seed over other old values shows which elements were written.
    inside_again, _, _ = trial.run(aliasing.fill_view, apply, dtype, index, -9, trial.seed)
    assert_all_zero(outside, "the fill wrote outside its view")
    assert_same_bits(inside, view, "the base does not hold what the view does")
    assert_same_bits(inside, inside_again, "the fill left part of its view as it was")


@requirement("ALIAS-OVERWRITE", fills, check="old-values-vanish")
def test_old_values_vanish(trial: Trial) -> None:
    """A fill gives the same values whatever the tensor held, NaN and inf included."""
    dtype = trial.cell.dtype
    olds: list[complex] = [-1, 99] if dtype in INTEGER else [nan, inf, 99]
    for size in (1, 1023, 70_001):
        over_zeros = trial.run(aliasing.fill_over, trial.calls.apply, dtype, 0, size, trial.seed)
        for old in olds + [3 + 4j] * (dtype in COMPLEX):
            over = trial.run(aliasing.fill_over, trial.calls.apply, dtype, old, size, trial.seed)
            assert_same_bits(over_zeros, over, f"a fill of {size} depends on the old value {old}")


@requirement("ALIAS-LAW", has_twin, check="one-law", needs=(TWIN,), statistical=True)
def test_one_law(trial: Trial) -> None:
    """The in-place form and the out-of-place form draw from one distribution."""
    cell = trial.cell
    twin = Cell(OPS[cell.op.twin or ""], cell.dtype, cell.params)
    trial.reseed()
    filled, fresh = trial.draw(2**17), trial.run(trial.calls_of(twin, "twin_").values, 2**17)
    readings = order.alike(filled.value, fresh.value, trial.alpha)
    assert_readings(trial, readings, f"between this op and {twin.op.name}", filled, fresh)


@requirement("ALIAS-TRANSPOSE", transposing, check="values-kept")
def test_values_kept(trial: Trial) -> None:
    """After transpose_, each value is where NumPy's transpose puts it."""
    assert_transposes(trial, shape_for(trial.cell.params.values["perm"]))


@requirement("ALIAS-TRANSPOSE", headline(TRANSPOSES), check="square")
def test_square(trial: Trial) -> None:
    """A square keeps its shape, so only its values show whether it was transposed."""
    assert_transposes(trial, [3, 3])


def assert_transposes(trial: Trial, shape: list[int]) -> None:
    dtype, perm = trial.cell.dtype, trial.cell.params.values["perm"]
    seen = trial.run(aliasing.transposed, trial.calls.apply, dtype, shape)
    expected = trial.run(aliasing.numbered_transposed, shape, dtype, perm)
    assert_values(seen, expected, "the values are not the transposed ones")


@requirement(
    "ALIAS-FRESH",
    lambda cell: cell.headline and cell.has(RANDOM) and not cell.has(FILLS),
    check="nothing-else-changes",
)
def test_nothing_else_changes(trial: Trial) -> None:
    """A call changes neither its input nor the result of the call before."""
    calls = trial.calls
    trial.reseed()
    assert_none(
        trial.run(aliasing.changed_by_second_call, calls.draw), "a call changed the last result"
    )
    if trial.cell.form.operand:
        changed = trial.run(aliasing.changed_in_operand, calls.operand, calls.apply)
        assert_none(changed, "the call changed its input")


@requirement(
    "ALIAS-FRESH",
    lambda cell: own_random_kernel(cell) and not cell.has(FILLS),
    check="neighbours-in-memory",
)
def test_neighbours_in_memory(trial: Trial) -> None:
    """A kernel that writes whole tiles runs past the end of its result."""
    for size in (1, 1089):
        changed = trial.run(
            aliasing.changed_in_neighbours, trial.calls.draw, size, item_bytes(trial.cell)
        )
        assert_none(changed, f"a draw of {size} changed other tensors")
