"""Shapes, sizes, invalid input and the kernel registry."""

import contextlib
import fnmatch

import numpy as np
import psutil

from conformance.backend.helpers import judge_helper, require_helpers
from conformance.backend.probes import dispatch, drawing, graphs, scanning
from conformance.backend.script import Unsupported
from conformance.backend.trial import Trial
from conformance.cases.cells import item_bytes
from conformance.catalog import apis
from conformance.catalog.dtypes import FLOATING
from conformance.catalog.helpers import HELPER_KERNELS
from conformance.catalog.needs import BACKWARD
from conformance.catalog.op import ANY_SHAPE, PERMUTES, RANDOM, TRANSPOSES
from conformance.catalog.ops import KERNELS, LEFT_OUT, NOT_RANDOM, RANDOM_NAME
from conformance.catalog.tiers import HUGE, HUGE_ROWS
from conformance.checks.exact import assert_is, assert_none
from conformance.checks.hazards import draw_promptly
from conformance.checks.statistical import assert_readings
from conformance.runner.matrix import headline, requirement, reserved_for, sampled
from conformance.stats import measures, order

SHAPES: dict[str, list[list[int]]] = {
    "odd": [[1], [7], [3, 5], [1, 1, 9]],
    "high-rank": [[3, 1, 2, 2, 3], [2, 1, 3, 1, 2, 2], [1, 2, 1, 2, 1, 2, 1, 2]],
    "zero-d": [[]],
    "zero-size": [[0], [3, 0, 2]],
}


def assert_shape(trial: Trial, shape: list[int], expected: list[int]) -> None:
    """Paddle's helper ops stop at rank 6, so a higher one may be refused."""
    seen = trial.run(drawing.description, trial.calls.draw, shape, may_refuse=len(expected) > 6)
    dtype = trial.cell.form.returns or trial.cell.dtype
    place = None if 0 in shape else f"Place({trial.device.name})"
    assert_is(seen, [expected, dtype, place], "the output is misshapen")


@requirement("CONTRACT-SHAPE", headline(ANY_SHAPE), SHAPES, check="shape")
@requirement(
    "CONTRACT-SHAPE",
    lambda cell: cell.op.thin and headline(ANY_SHAPE)(cell),
    {"small": SHAPES["odd"] + SHAPES["zero-d"]},
    check="shape",
    thin=True,
)
def test_shape(trial: Trial, shapes: list[list[int]]) -> None:
    """The output has the shape, dtype and place asked for, at any rank."""
    for shape in shapes:
        assert_shape(trial, shape, [*shape, *trial.cell.form.trailing])


@requirement(
    "CONTRACT-SHAPE",
    lambda c: c.headline and c.has(RANDOM) and not c.has(ANY_SHAPE),
    check="length",
)
def test_length(trial: Trial) -> None:
    """An op that takes a length gives that many values."""
    for length in (1, 7, 1001):
        assert_shape(trial, [length], [length])


@requirement("CONTRACT-SHAPE", headline(TRANSPOSES), {"odd": 7, "zero-size": 0}, check="swapped")
def test_swapped(trial: Trial, length: int) -> None:
    """transpose_ swaps the lengths of the axes, even if one is 0."""
    assert_shape(trial, [length], [2, length])


@requirement(
    "CONTRACT-WRITTEN",
    lambda c: c.headline and c.has(RANDOM) and not c.has(PERMUTES),
    check="every-element",
)
def test_every_element(trial: Trial) -> None:
    """An element that a kernel skips keeps what the allocator left there, call after call."""
    sizes = [1, 2, 3, 5, 33, 1023, 1025, 4099, 65_537, *trial.device.boundaries]
    shapes = [[size] for size in sizes]
    if trial.cell.has(ANY_SHAPE):
        shapes += [[], [33, 7], [2, 3, 2, 5]]
    trial.reseed()
    stuck = trial.run(drawing.never_changing, trial.calls.shaped, shapes, item_bytes(trial.cell))
    assert_is(stuck, [], "an element is never drawn: [shape, index]")


@requirement(
    "CONTRACT-HUGE",
    sampled(lambda cell: cell.headline and cell.op.core),
    when=lambda target, tier, cell: tier == "deep",
    check="past-int32",
    statistical=True,
)
def test_past_int32(trial: Trial) -> None:
    """Where a 32-bit index or offset wraps, rows are left unwritten or repeat earlier ones."""
    needed = 1.25 * np.prod(HUGE) * item_bytes(trial.cell)
    # A card's tensor may be staged through the host.
    free = min(psutil.virtual_memory().available, trial.device.memory or np.inf)
    if needed > free:
        raise Unsupported("memory", f"needs {needed / 2**30:.0f} GiB, has {free / 2**30:.0f} GiB")
    trial.reseed()
    calls, rows = trial.calls, HUGE_ROWS
    first, second = (
        trial.run(drawing.rows_of_huge, calls.draw, calls.view, HUGE, rows) for _ in "12"
    )
    row_zero, *later_rows = first
    for number, row in zip(rows[1:], later_rows, strict=True):
        readings = order.alike(row.value, row_zero.value, trial.alpha / 8)
        assert_readings(trial, readings, f"between rows {number} and 0", row, row_zero)
    both = trial.run(measures.joined, *first, *second)
    assert_readings(trial, order.repeats(both.value, trial.alpha / 2), "over two huge calls", both)


@requirement("CONTRACT-INVALID", reserved_for("CONTRACT-INVALID"), check="refusal")
def test_refusal(trial: Trial) -> None:
    """A call with invalid parameters raises an exception."""
    draw_promptly(trial, may_refuse=True)
    values = ", ".join(f"{name}={value}" for name, value in trial.cell.params.values.items())
    trial.fail("accepted", f"invalid parameters are accepted: {values}")


@requirement(
    "CONTRACT-REGISTERED",
    lambda c: c.headline and not (c.op.thin and c.wraps),
    every_dtype=True,
    check="forward-kernel",
    thin=True,
)
def test_forward_kernel(trial: Trial) -> None:
    """The kernel is registered under its exact name; near misses are named."""
    assert_registered(trial, trial.cell.form.kernel)


@requirement(
    "CONTRACT-REGISTERED",
    lambda c: c.headline and bool(c.op.backward) and c.dtype in FLOATING,
    check="backward-kernel",
    needs=(BACKWARD,),
)
def test_backward_kernel(trial: Trial) -> None:
    """The backward kernel is registered under its exact name."""
    assert_registered(trial, trial.cell.op.backward or "")


def assert_registered(trial: Trial, kernel: str) -> None:
    device = trial.device
    missing = trial.run(dispatch.unavailable, kernel, trial.cell.dtype, device.backends, None)
    assert_none(missing, f"{kernel!r} is not in this process's registry", "missing")


@requirement(
    "CONTRACT-HELPER",
    None,
    {name: name for name in HELPER_KERNELS},
    check="helper",
    scenario="helpers",
)
def test_helper(trial: Trial, name: str) -> None:
    """A helper kernel gives NumPy's answer in each dtype, and in graphs if cases use it there."""
    helper, start = HELPER_KERNELS[name], trial.transcript
    for builder in (None, *[graphs.to_static, graphs.executor] * helper.in_graphs):
        for dtype in helper.dtypes:
            # With a broken helper in its own call, this one cannot be blamed.
            with contextlib.suppress(Unsupported):
                require_helpers(trial, helper.needs, dtype, builder)
                trial.transcript = start
                judge_helper(trial, name, dtype, builder)
            if trial.findings:
                return
    trial.judged = True


@requirement("CONTRACT-COVERAGE", None, check="catalog-is-complete", scenario="coverage")
def test_catalog_is_complete(trial: Trial) -> None:
    """Every random kernel in the registry is in the catalog, or is left out on purpose."""
    names = trial.run(dispatch.kernels_like, RANDOM_NAME.pattern, trial.device.backends)
    others = {name.removesuffix("_grad") for name in names.value} - set(KERNELS)
    others = {name for name in others if not NOT_RANDOM.fullmatch(name)}
    for reason, pattern in LEFT_OUT.items():
        if left := sorted(filter(pattern.fullmatch, others)):
            trial.notes.append(f"not judged ({reason}): {', '.join(left)}")
            others -= set(left)
    new = sorted(name for name in names.value if name.removesuffix("_grad") in others)
    found = trial.run(dispatch.count_among, names, new)
    assert_none(found, f"the catalog does not cover {', '.join(new)}", "uncovered")


@requirement("CONTRACT-COVERAGE", None, check="every-api", scenario="coverage")
def test_every_api(trial: Trial) -> None:
    """Every public API whose code draws is called by a case, or is left out on purpose."""
    found = trial.run(scanning.drawing_apis, apis.DRAWS.pattern)
    known = {name.replace(".Tensor.", ".") for name in apis.covered()}
    others = [names for names in found.value if known.isdisjoint(names)]
    for reason, names in apis.LEFT_OUT_APIS.items():
        others = [own for own in others if not any(fnmatch.filter(own, name) for name in names)]
        trial.notes.append(f"not judged ({reason}): {', '.join(names)}")
    new = trial.run(
        dispatch.count_among, trial.run(scanning.first_names, found), [n[0] for n in others]
    )
    assert_none(new, f"no case calls {', '.join(names[0] for names in others)}", "uncovered")


@requirement(
    "CONTRACT-WAIVERS",
    None,
    when=lambda target, tier, cell: bool(target.profile.waivers),
    check="waivers-in-date",
)
def test_waivers_in_date(trial: Trial) -> None:
    """Each waiver of the profile is still valid on the day of the run."""
    trial.judged = True
    for waiver in trial.target.profile.waivers:
        if waiver.expires < trial.target.today:
            trial.fail("expired", f"the waiver of {waiver.scope} expired on {waiver.expires}")
