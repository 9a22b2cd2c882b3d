"""What the cases of several areas ask about a cell."""

from conformance.catalog.devices import MANDATORY
from conformance.catalog.op import RANDOM, Cell
from conformance.stats import formats


def wraps(cell: Cell) -> bool:
    """Whether the op calls another op's kernel, which that op's cases judge in more depth."""
    return cell.wraps


def own_kernel(cell: Cell) -> bool:
    return cell.headline and not wraps(cell)


def own_random_kernel(cell: Cell) -> bool:
    return own_kernel(cell) and cell.has(RANDOM)


def mandatory(cell: Cell) -> bool:
    return cell.headline and (cell.op.name, cell.dtype) in MANDATORY


def item_bytes(cell: Cell) -> int:
    return formats.encode([], cell.form.returns or cell.dtype).itemsize * cell.form.width
