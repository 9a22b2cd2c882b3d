"""What the cases of several areas ask about a cell."""

from conformance.catalog.devices import MANDATORY
from conformance.catalog.dtypes import BF16, F16, F32, F64, I32, I64
from conformance.catalog.op import ANY_SHAPE, RANDOM, Cell
from conformance.stats import formats


def wraps(cell: Cell) -> bool:
    """Whether the op calls another op's kernel, which that op's cases judge in more depth."""
    return cell.wraps


def own_kernel(cell: Cell) -> bool:
    return cell.headline and not wraps(cell)


def own_random_kernel(cell: Cell) -> bool:
    return own_kernel(cell) and cell.has(RANDOM)


def first_of(cell: Cell, *dtypes: str) -> str | None:
    """The first of these dtypes that the cell's op and parameter set have."""
    return next((d for d in dtypes if d in cell.op.dtypes and d in cell.params.dtypes), None)


def in_main_dtype(cell: Cell) -> bool:
    return cell.dtype == first_of(cell, F32, I64, I32, F64, BF16, F16)


def widely_tested(cell: Cell) -> bool:
    """Whether it gets the wider tests of independence.

    A kernel's headline set does in every dtype, and each other set in its main dtype and a half
    type. A call that only wraps a kernel does in the main dtype alone.
    """
    own = not cell.wraps and (cell.headline or cell.dtype == first_of(cell, BF16, F16))
    return cell.law.low < cell.law.high and (own or in_main_dtype(cell))


def takes_any_shape(cell: Cell) -> bool:
    """A set that calls another kernel, or names a shape of its own, has one rank."""
    form = cell.form
    usual = form.kernel == cell.op.form.kernel and "shape" in f"{form.operand} {form.call}"
    return cell.has(ANY_SHAPE) and usual


def takes_a_batch(cell: Cell) -> bool:
    """Whether the operand is one row of parameters, of which the op takes several too."""
    return (cell.form.operand or "").startswith("tensor({")


def mandatory(cell: Cell) -> bool:
    return cell.headline and (cell.op.name, cell.dtype) in MANDATORY


def item_bytes(cell: Cell) -> int:
    return formats.encode([], cell.form.returns or cell.dtype).itemsize * cell.form.width
