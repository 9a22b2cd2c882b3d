"""Shapes, sizes, invalid input and the kernel registry."""

import numpy as np
import psutil

from conformance.backend.kernels import require_backward
from conformance.backend.probes import dispatch, drawing
from conformance.backend.script import Unsupported
from conformance.backend.trial import Trial
from conformance.cases.cells import item_bytes
from conformance.catalog.dtypes import FLOATING
from conformance.catalog.op import ANY_SHAPE, PERMUTES, RANDOM, TRANSPOSES
from conformance.catalog.ops import KERNELS, LEFT_OUT, NOT_RANDOM, RANDOM_NAME
from conformance.checks.exact import assert_is, assert_none
from conformance.checks.hazards import draw_promptly
from conformance.checks.statistical import assert_readings
from conformance.runner.matrix import headline, requirement, reserved_for, sampled
from conformance.stats import measures, order
from conformance.stats.bounds import ALPHA

SHAPES = {
    "odd": [[1], [7], [3, 5], [1, 1, 9]],
    "high-rank": [[3, 1, 2, 2, 3], [2, 1, 3, 1, 2, 2], [1, 2, 1, 2, 1, 2, 1, 2]],
    "zero-d": [[]],
    "zero-size": [[0], [3, 0, 2]],
}
HUGE = [2049, 2**20]


def assert_shape(trial: Trial, shape: list[int], expected: list[int]) -> None:
    """Paddle's helper ops stop at rank 6, so a higher one may be refused."""
    seen = trial.run(drawing.description, trial.calls.draw, shape, may_refuse=len(expected) > 6)
    dtype = trial.cell.form.returns or trial.cell.dtype
    place = None if 0 in shape else f"Place({trial.device.name})"
    assert_is(seen, [expected, dtype, place], "the output is misshapen")


@requirement("CONTRACT-SHAPE", headline(ANY_SHAPE), SHAPES)
def test_shape(trial: Trial, shapes: list[list[int]]) -> None:
    for shape in shapes:
        assert_shape(trial, shape, [*shape, *trial.cell.form.trailing])


@requirement("CONTRACT-SHAPE", lambda c: c.headline and c.has(RANDOM) and not c.has(ANY_SHAPE))
def test_length(trial: Trial) -> None:
    for length in (1, 7, 1001):
        assert_shape(trial, [length], [length])


@requirement("CONTRACT-SHAPE", headline(TRANSPOSES), {"odd": 7, "zero-size": 0})
def test_swapped(trial: Trial, length: int) -> None:
    assert_shape(trial, [length], [2, length])


@requirement("CONTRACT-WRITTEN", lambda c: c.headline and c.has(RANDOM) and not c.has(PERMUTES))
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
)
def test_past_int32(trial: Trial) -> None:
    """Where a 32-bit index or offset wraps, rows are left unwritten or repeat earlier ones."""
    needed = 1.25 * np.prod(HUGE) * item_bytes(trial.cell)
    # A card's tensor may be staged through the host.
    free = min(psutil.virtual_memory().available, trial.device.memory or np.inf)
    if needed > free:
        raise Unsupported("memory", f"needs {needed / 2**30:.0f} GiB, has {free / 2**30:.0f} GiB")
    trial.reseed()
    calls, rows = trial.calls, [0, 1023, 1024, 2047, 2048]
    first, second = (
        trial.run(drawing.rows_of_huge, calls.draw, calls.view, HUGE, rows) for _ in "12"
    )
    for index, row in enumerate(rows[1:], 1):
        readings = order.alike(first.value[index], first.value[0], ALPHA / 8)
        assert_readings(trial, readings, f"between rows {row} and 0", first[index], first[0])
    both = trial.run(
        measures.joined, *(call[i] for call in (first, second) for i in range(len(rows)))
    )
    assert_readings(trial, order.repeats(both.value, ALPHA / 2), "over two huge calls", both)


@requirement("CONTRACT-INVALID", reserved_for("CONTRACT-INVALID"))
def test_refusal(trial: Trial) -> None:
    draw_promptly(trial, may_refuse=True)
    values = ", ".join(f"{name}={value}" for name, value in trial.cell.params.values.items())
    trial.fail("accepted", f"invalid parameters are accepted: {values}")


@requirement("CONTRACT-REGISTERED", headline(), every_dtype=True)
def test_forward_kernel(trial: Trial) -> None:
    """Like every case, this one ends early if its kernel is missing, and names near misses."""
    assert_registered(trial, trial.cell.form.kernel)


@requirement(
    "CONTRACT-REGISTERED", lambda c: c.headline and bool(c.op.backward) and c.dtype in FLOATING
)
def test_backward_kernel(trial: Trial) -> None:
    require_backward(trial)
    assert_registered(trial, trial.cell.op.backward or "")


def assert_registered(trial: Trial, kernel: str) -> None:
    device = trial.device
    missing = trial.run(dispatch.unavailable, kernel, trial.cell.dtype, device.backends, None)
    assert_none(missing, f"{kernel!r} is not in this process's registry", "missing")


@requirement("CONTRACT-COVERAGE", None)
def test_catalog_is_complete(trial: Trial) -> None:
    """A new random op cannot go unnoticed. Those left out on purpose are listed in the result."""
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


@requirement("CONTRACT-WAIVERS", None, when=lambda target, tier, cell: bool(target.profile.waivers))
def test_waivers_in_date(trial: Trial) -> None:
    trial.judged = True
    for waiver in trial.target.profile.waivers:
        if waiver.expires < trial.target.today:
            trial.fail("expired", f"the waiver of {waiver.scope} expired on {waiver.expires}")
