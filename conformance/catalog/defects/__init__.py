"""Paddle's known defects."""

from conformance.catalog.defects import cuda, current, older
from conformance.catalog.defects.record import Defect

DEFECTS: dict[str, Defect] = {d.id: d for module in (current, older, cuda) for d in module.DEFECTS}
