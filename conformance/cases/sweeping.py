"""Which cells get the wider tests of independence."""

from conformance.catalog.dtypes import BF16, F16, F32, F64, I32, I64
from conformance.catalog.op import Cell


def first_of(cell: Cell, *dtypes: str) -> str | None:
    """The first of these dtypes that the cell's op and parameter set have."""
    return next((d for d in dtypes if d in cell.op.dtypes and d in cell.params.dtypes), None)


def in_main_dtype(cell: Cell) -> bool:
    return cell.dtype == first_of(cell, F32, I64, I32, F64, BF16, F16)


def swept(cell: Cell) -> bool:
    """A kernel's headline set in every dtype, and each other set in its main dtype and a half type.

    A call that only wraps a kernel gets the main dtype alone.
    """
    own = not cell.wraps and (cell.headline or cell.dtype == first_of(cell, BF16, F16))
    return cell.law.low < cell.law.high and (own or in_main_dtype(cell))
