"""Are values independent along every axis, and between the rows of a batch?"""

from dataclasses import replace

import numpy as np

from conformance.backend.probes import sequences, sweeping
from conformance.backend.script import Traced
from conformance.backend.trial import Trial
from conformance.cases.cells import (
    in_main_dtype,
    own_kernel,
    takes_a_batch,
    takes_any_shape,
    widely_tested,
)
from conformance.catalog import points
from conformance.catalog.op import ANY_SHAPE, Cell
from conformance.catalog.ranges import Length
from conformance.checks.statistical import assert_readings
from conformance.runner.matrix import requirement, sampled
from conformance.stats import blocks, dependence, laws, neighbours, order

# About 2^15 values each: few long rows and many short ones, aligned and odd. A kernel gets all
# in its headline set and its main dtype; other cells get a batch of vectors and a batch of images.
SHAPES = (
    [8, 4096],
    [1031, 33],
    [4, 64, 128],
    [7, 16, 15, 20],
    [2, 3, 5, 33, 32],
    [127, 259],
)
BATCHES = ([8, 4096], [1031, 33], [2**15, 1])


def enlarged(cell: Cell, shape: list[int]) -> list[int]:
    """Rare values need a larger tensor to turn up in."""
    factor = 16 if dependence.is_rare(cell.law) else 1
    return [length * factor if length == max(shape) else length for length in shape]


def assert_independent(trial: Trial, drawn: Traced, shape: list[int], alpha: float) -> None:
    """A step along any axis is a lag of the flat values, so every lag is tried."""
    x, where = drawn.value, f"in a tensor of shape {shape}"
    trial.absorb(x)
    readings = dependence.every_lag(x, trial.cell.law, alpha / 4)
    for index, reading in enumerate(readings):
        steps = np.unravel_index(reading.arguments[0] * int(np.prod(shape)) // len(x), shape)
        if len(shape) > 1 and len(axes := np.flatnonzero(steps)) == 1:
            readings[index] = replace(reading, fault=f"along axis {axes[0]}, {reading.fault}")
    # Where nearly all values are equal, runs repeat by chance.
    if np.unique(x[:4096], return_counts=True)[1].max() < 0.9 * 4096:
        readings += order.repeats(x, alpha / 4)
    readings += blocks.sums_vary(x, trial.cell.law, shape[-1:], alpha / 4)
    readings += neighbours.last_in_row(x, shape[-1], trial.cell.law, alpha / 4)
    assert_readings(trial, readings, where, drawn)


@requirement(
    "INDEP-AXES",
    sampled(lambda c: widely_tested(c) and takes_any_shape(c)),
    check="axes",
    statistical=True,
)
def test_axes(trial: Trial) -> None:
    """A kernel that loops over samples, channels or rows must draw afresh for each."""
    cell, calls = trial.cell, trial.calls
    shapes = SHAPES if (cell.headline or in_main_dtype(cell)) and not cell.wraps else SHAPES[::3]
    trial.reseed()
    for shape in (enlarged(cell, shape) for shape in shapes):
        op_seed = trial.seed * cell.params.op_seeded
        drawn = trial.run(sequences.in_shape, calls.draw, calls.view, shape, op_seed)
        assert_independent(trial, drawn, shape, trial.alpha / len(shapes))


@requirement(
    "INDEP-AXES",
    sampled(lambda c: widely_tested(c) and takes_a_batch(c)),
    check="batch",
    statistical=True,
)
def test_batch(trial: Trial) -> None:
    """Equal rows of parameters give independent rows of values."""
    cell, calls = trial.cell, trial.calls
    trial.reseed()
    for shape in (enlarged(cell, shape) for shape in BATCHES):
        how = (calls.operand, calls.apply, calls.view, cell.dtype, shape)
        drawn = trial.run(sequences.in_batch, *how)
        # An op that takes a shape puts it before the axes of its operand.
        laid_out = shape[::-1] if cell.has(ANY_SHAPE) else shape
        assert_independent(trial, drawn, laid_out, trial.alpha / len(BATCHES))


def gives_rows(cell: Cell) -> bool:
    lengths = any(isinstance(span, Length) for span in cell.params.values.values())
    return lengths and bool(cell.form.law) and in_main_dtype(cell)


@requirement("INDEP-AXES", gives_rows, check="rows", statistical=True)
def test_rows(trial: Trial) -> None:
    """No place of a row, such as its last category, says anything about any place of the next."""
    calls, flat = trial.swept_calls(trial.cell.form), laws.uniform(0.0, 1.0)
    chosen = points.for_rows(trial.cell, trial.seed)
    for point in chosen:
        even, odd, next_even = trial.run(sweeping.ranked_rows, calls.operand, calls.call, point)
        where = f"between neighbouring rows of {even.value.shape[1]} values"
        for first, second in ((even, odd), (odd, next_even)):
            share = trial.alpha / (2 * len(chosen))
            readings = neighbours.in_columns(first.value, second.value, (flat, flat), share)
            assert_readings(trial, readings, where, first, second)


def long_call(trial: Trial) -> int:
    """A kernel's plainest call gets the quick tier's sample; a core op's, more at the others."""
    cell = trial.cell
    if own_kernel(cell) and in_main_dtype(cell):
        return min(trial.size, (2**22 if cell.op.core else 2**20) // cell.form.width)
    return 2**19 if dependence.is_rare(cell.law) else 2**17 // cell.form.width


@requirement("INDEP-LAG", sampled(widely_tested), check="every-lag", statistical=True)
def test_every_lag(trial: Trial) -> None:
    """In each of a kernel's algorithms, the values of one long call are uncorrelated at any lag."""
    trial.reseed()
    drawn = trial.draw(long_call(trial), trial.seed * trial.cell.params.op_seeded)
    readings = dependence.every_lag(drawn.value, trial.cell.law, trial.alpha)
    assert_readings(trial, readings, "in one long call", drawn)
