"""Does an op write where it should, and nowhere else?"""

from math import inf, nan
from typing import Any

import numpy as np

from conformance.backend.kernels import borrow, require_kernel
from conformance.backend.probes import aliasing, dispatch
from conformance.backend.script import Unsupported
from conformance.backend.trial import Trial
from conformance.cases.cells import item_bytes, own_random_kernel, wraps
from conformance.catalog.dtypes import COMPLEX, INTEGER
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
from conformance.stats.bounds import ALPHA

fills = headline(FILLS)


def transposing(cell: Cell) -> bool:
    return cell.has(TRANSPOSES) and not cell.params.only


def shape_for(perm: list[int]) -> list[int]:
    return [2, 3, 4, 2, 1, 3][: len(perm)]


def has_twin(cell: Cell) -> bool:
    return cell.headline and cell.op.twin is not None and cell.dtype in OPS[cell.op.twin].dtypes


def require_in_place_helpers(trial: Trial) -> None:
    """Some fills are a chain of in-place ops. One that falls back to the CPU moves the tensor."""
    if wraps(trial.cell):
        trial.run(dispatch.without_fallback, trial.calls.draw, [8])


def require_views(trial: Trial) -> None:
    if not trial.run(aliasing.has_views, trial.cell.dtype).value:
        raise Unsupported("views", "slices are copies here")


@requirement("ALIAS-SAME", lambda cell: cell.headline and (cell.has(FILLS) or cell.has(TRANSPOSES)))
def test_same_tensor(trial: Trial) -> None:
    require_in_place_helpers(trial)
    kept = trial.run(aliasing.identity_kept, trial.calls.operand, trial.calls.apply)
    assert_is(kept[0], True, "the result is another tensor")
    assert_is(kept[1], True, "the tensor moved to other memory")
    assert_is(kept[2], True, "the tensor changed its dtype or place")


@requirement("ALIAS-VIEW", fills)
def test_views_see_the_fill(trial: Trial) -> None:
    require_views(trial)
    require_in_place_helpers(trial)
    trial.reseed()
    stale = trial.run(aliasing.stale_in_views, trial.calls.apply, trial.cell.dtype)
    assert_none(stale, "views taken before the fill do not show it")


@requirement(
    "ALIAS-OUTSIDE",
    fills,
    {"rows": np.s_[2:5], "strided": np.s_[1::2, 3::4], "column": np.s_[:, 5]},
)
def test_fill_of(trial: Trial, index: Any) -> None:
    """The same seed over two different backgrounds shows which elements were written."""
    require_views(trial)
    require_in_place_helpers(trial)
    one, other = (
        trial.run(aliasing.fill_view, trial.calls.apply, trial.cell.dtype, index, old, trial.seed)
        for old in (7, -9)
    )
    assert_all_zero(one[2], "the fill wrote outside its view")
    assert_same_bits(one[0], one[1], "the base does not hold what the view does")
    assert_same_bits(one[0], other[0], "the fill left part of its view as it was")


@requirement("ALIAS-OVERWRITE", fills)
def test_old_values_vanish(trial: Trial) -> None:
    dtype = trial.cell.dtype
    olds: list[complex] = [-1, 99] if dtype in INTEGER else [nan, inf, 99]
    for size in (1, 1023, 70_001):
        over_zeros = trial.run(aliasing.fill_over, trial.calls.apply, dtype, 0, size, trial.seed)
        for old in olds + [3 + 4j] * (dtype in COMPLEX):
            over = trial.run(aliasing.fill_over, trial.calls.apply, dtype, old, size, trial.seed)
            assert_same_bits(over_zeros, over, f"a fill of {size} depends on the old value {old}")


@requirement("ALIAS-LAW", has_twin)
def test_one_law(trial: Trial) -> None:
    cell = trial.cell
    twin = Cell(OPS[cell.op.twin or ""], cell.dtype, cell.params)
    borrow(trial, twin.form.kernel, cell.dtype)
    require_kernel(trial, twin.form.kernel, cell.dtype, owed=False)
    trial.reseed()
    filled, fresh = trial.draw(2**17), trial.run(trial.calls_of(twin, "twin_").values, 2**17)
    readings = order.alike(filled.value, fresh.value, ALPHA)
    assert_readings(trial, readings, f"between this op and {twin.op.name}", filled, fresh)


@requirement("ALIAS-TRANSPOSE", transposing)
def test_values_kept(trial: Trial) -> None:
    dtype, perm = trial.cell.dtype, trial.cell.params.values["perm"]
    seen = trial.run(aliasing.transposed, trial.calls.apply, dtype, shape_for(perm))
    expected = trial.run(aliasing.numbered_transposed, shape_for(perm), dtype, perm)
    assert_values(seen, expected, "the values are not the transposed ones")


@requirement("ALIAS-FRESH", lambda cell: cell.headline and cell.has(RANDOM) and not cell.has(FILLS))
def test_nothing_else_changes(trial: Trial) -> None:
    calls = trial.calls
    trial.reseed()
    assert_none(
        trial.run(aliasing.changed_by_second_call, calls.draw), "a call changed the last result"
    )
    if trial.cell.form.operand:
        changed = trial.run(aliasing.changed_in_operand, calls.operand, calls.apply)
        assert_none(changed, "the call changed its input")


@requirement("ALIAS-FRESH", lambda cell: own_random_kernel(cell) and not cell.has(FILLS))
def test_neighbours_in_memory(trial: Trial) -> None:
    """A kernel that writes whole tiles runs past the end of its result."""
    for size in (1, 1089):
        changed = trial.run(
            aliasing.changed_in_neighbours, trial.calls.draw, size, item_bytes(trial.cell)
        )
        assert_none(changed, f"a draw of {size} changed other tensors")
