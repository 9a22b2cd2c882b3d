"""Does an op reuse the generator's words of the call before it, or leave its own to the next?"""

from dataclasses import replace
from typing import NamedTuple

from conformance.backend.calls import Function
from conformance.backend.child import beat
from conformance.backend.kernels import borrow
from conformance.backend.probes import sequences
from conformance.backend.script import Borrowing, Traced, Unsupported
from conformance.backend.trial import Trial
from conformance.cases.cells import (
    first_of,
    in_main_dtype,
    own_random_kernel,
    takes_a_batch,
    takes_any_shape,
    widely_tested,
)
from conformance.catalog.dtypes import F32, F64, I32, I64
from conformance.catalog.needs import UNIFORM
from conformance.catalog.op import PERMUTES, Cell
from conformance.catalog.ops import plain_cell
from conformance.checks.statistical import assert_readings
from conformance.runner.matrix import requirement, sampled
from conformance.stats import laws, neighbours

# A kernel that rounds its number of tiles down reserves too few words only at a ragged size.
SIZE, RAGGED = 2**13, 2**13 - 93
LARGE, LARGE_ON_CPU = 2**20, 2**16
SHORT, SHORT_UNIFORM, ROUNDS = 7, 32, 384
# A grid has at most 65,535 rows of blocks.
TALL_BATCH = [2**17, 1]
# Within one row of any card's grid, so that element i of each op has the same thread.
ONE_ROW = 2**15
STRIDES = (1, 2, 4)
BATCHES = ([8, 1024], [4, 16, 128], [2, 4, 32, 32], [2, 2, 2, 32, 32])


class Call(NamedTuple):
    drawn: Traced
    law: laws.Law


def advances(cell: Cell) -> bool:
    """Whether the cell is widely tested, and its call moves the generator on."""
    if cell.has(PERMUTES):
        return cell.headline
    return sampled(widely_tested)(cell) and not cell.params.op_seeded


def has_short_calls(cell: Cell) -> bool:
    usual = advances(cell) and in_main_dtype(cell) and not cell.wraps
    return usual or cell.params.only == "INDEP-OPS"


def law_of(cell: Cell, size: int) -> laws.Law:
    return laws.integers(0, size) if cell.has(PERMUTES) else cell.law


def call(trial: Trial, cell: Cell, size: int, prefix: str = "") -> Call:
    drawn = trial.run(trial.calls_of(cell, prefix).values, size)
    return Call(drawn[: 2 * size], law_of(cell, size))


def assert_unrelated(trial: Trial, first: Call, second: Call, where: str, alpha: float) -> None:
    every = STRIDES if own_random_kernel(trial.cell) and in_main_dtype(trial.cell) else STRIDES[:1]
    for one, other, strides in ((first, second, every), (second, first, every[1:])):
        values, both = (one.drawn.value, other.drawn.value), (one.law, other.law)
        readings = neighbours.in_line(*values, both, strides, alpha / 2)
        assert_readings(trial, readings, where, one.drawn, other.drawn)


def uniform_values(trial: Trial) -> tuple[Function, laws.Law]:
    cell = plain_cell("uniform", F32)
    return trial.calls_of(cell, "uniform_").values, cell.law


def uniform_moves_on(trial: Trial) -> bool:
    """If uniform repeats its own words, its cases fail, and the op after it is not to blame."""
    values, law = uniform_values(trial)
    first, second = (trial.run(values, SIZE // 4).value for _ in range(2))
    return all(r.ok for r in neighbours.in_line(first, second, (law, law), [1], trial.alpha))


def other_dtype(trial: Trial) -> Cell | None:
    """The same call in another dtype, if the device has a kernel for it that works."""
    cell = trial.cell
    dtype = first_of(cell, *(d for d in (F32, I64, I32, F64) if d != cell.dtype))
    if not dtype or trial.device.why_not(cell.form.kernel, dtype):
        return None
    try:
        borrow(trial, cell.form.kernel, dtype)
    except Unsupported:
        beat(Borrowing(None))
        return None
    return replace(cell, dtype=dtype)


@requirement("INDEP-OPS", advances, check="neighbours", needs=(UNIFORM,), statistical=True)
def test_neighbours(trial: Trial) -> None:
    """A call is independent of the uniform before and after it, of its next call, and of another dtype's."""
    cell, uniform, share = trial.cell, plain_cell("uniform", F32), trial.alpha / 5
    other = other_dtype(trial) if own_random_kernel(cell) else None
    trial.reseed()
    usable = uniform_moves_on(trial)
    before = call(trial, uniform, SIZE, "uniform_")
    first, second = call(trial, cell, SIZE), call(trial, cell, RAGGED)
    after = call(trial, uniform, SIZE, "uniform_")
    if usable:
        assert_unrelated(trial, before, first, "after uniform", share)
    assert_unrelated(trial, second, after, "before uniform", share)
    values, both = (first.drawn.value, second.drawn.value), (first.law, second.law)
    readings = neighbours.in_line(*values, both, [1], share)
    assert_readings(trial, readings, "between two calls", first.drawn, second.drawn)
    if other:
        first = call(trial, cell, SIZE)
        between, second = call(trial, other, SIZE, "other_"), call(trial, cell, SIZE)
        assert_unrelated(trial, first, between, f"before a call in {other.dtype}", share)
        assert_unrelated(trial, between, second, f"after a call in {other.dtype}", share)


@requirement(
    "INDEP-OPS",
    lambda c: advances(c) and takes_any_shape(c) and in_main_dtype(c) and not c.wraps,
    check="batches",
    needs=(UNIFORM,),
    statistical=True,
)
def test_batches(trial: Trial) -> None:
    """A kernel that is launched for each row or sample must reserve the words of them all."""
    cell, uniform = trial.cell, plain_cell("uniform", F32)
    trial.reseed()
    for shape in BATCHES:
        batch, after = trial.run(trial.calls.shaped, shape), call(trial, uniform, SIZE, "uniform_")
        both, share = (cell.law, after.law), trial.alpha / len(BATCHES)
        readings = neighbours.in_line(batch.value, after.drawn.value, both, [1], share)
        assert_readings(trial, readings, f"in shape {shape} before uniform", batch, after.drawn)


@requirement("INDEP-OPS", has_short_calls, check="short-calls", needs=(UNIFORM,), statistical=True)
def test_short_calls(trial: Trial) -> None:
    """An op that takes a varying number of words lines up with its neighbour only at the start."""
    (uniform, flat), law = uniform_values(trial), law_of(trial.cell, SHORT)
    trial.reseed()
    usable = uniform_moves_on(trial)
    sizes = [SHORT, max(SHORT_UNIFORM, SHORT * trial.cell.form.width)]
    own, others = trial.run(sequences.alternating, trial.calls.values, uniform, sizes, ROUNDS)
    pairs = {"before uniform": (own, others, (law, flat))}
    if usable:
        pairs["after uniform"] = (others[:-1], own[1:], (flat, law))
    for where, (first, second, both) in pairs.items():
        readings = neighbours.in_columns(first.value, second.value, both, trial.alpha / 2)
        assert_readings(trial, readings, f"in short calls {where}", first, second)


@requirement(
    "INDEP-OPS",
    lambda cell: own_random_kernel(cell) and (in_main_dtype(cell) or cell.dtype == F64),
    check="large-call",
    needs=(UNIFORM,),
    statistical=True,
)
def test_large_call(trial: Trial) -> None:
    """A call that uses a card's grid several times over must reserve all the words that it takes."""
    cell = trial.cell
    trial.reseed()
    size = LARGE_ON_CPU if trial.on_cpu else LARGE
    large = call(trial, cell, size // cell.form.width)
    # A short call would take only the first word of each thread.
    after = call(trial, plain_cell("uniform", F32), size, "uniform_")
    both = (large.law, after.law)
    readings = neighbours.in_line(large.drawn.value, after.drawn.value, both, [1], trial.alpha)
    assert_readings(trial, readings, "in a large call before uniform", large.drawn, after.drawn)


@requirement(
    "INDEP-OPS",
    lambda cell: advances(cell) and takes_a_batch(cell) and cell.headline and in_main_dtype(cell),
    check="tall-batch",
    needs=(UNIFORM,),
    statistical=True,
)
def test_tall_batch(trial: Trial) -> None:
    """With more rows than a grid has, a thread draws for several, and must reserve for them all."""
    cell, calls, share = trial.cell, trial.calls, trial.alpha / 2
    trial.reseed()
    how = (calls.operand, calls.apply, calls.view, cell.dtype, TALL_BATCH)
    first, second = (trial.run(sequences.in_batch, *how) for _ in range(2))
    after = call(trial, plain_cell("uniform", F32), 2**17, "uniform_")
    readings = neighbours.in_line(first.value, second.value, (cell.law, cell.law), [1], share)
    assert_readings(trial, readings, f"between two calls of {TALL_BATCH[0]:,} rows", first, second)
    # A row has a block of threads to itself.
    every_block = after.drawn[::128]
    readings = neighbours.in_line(
        second.value, every_block.value, (cell.law, after.law), [1], share
    )
    assert_readings(trial, readings, "in such a call before uniform", second, every_block)


@requirement(
    "INDEP-OPS",
    lambda c: sampled(advances)(c) and in_main_dtype(c) and not c.wraps and c.form.width == 1,
    check="far-values",
    needs=(UNIFORM,),
    statistical=True,
)
def test_far_values(trial: Trial) -> None:
    """A sampler that loops takes most words for its rarest values, and must reserve those too."""
    (uniform, _), rounds = uniform_values(trial), 1 if trial.on_cpu else 64
    trial.reseed()
    own, after = trial.run(
        sequences.alternating, trial.calls.values, uniform, [ONE_ROW] * 2, rounds
    )
    readings = neighbours.after_far_values(own.value, after.value, trial.alpha)
    assert_readings(trial, readings, "before uniform", own, after)
