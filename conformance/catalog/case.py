"""The identity of a case."""

from typing import NamedTuple

from conformance.catalog.op import Cell
from conformance.catalog.ops import OPS
from conformance.catalog.requirements import REQUIREMENTS, SHOULD

PINNED = "pinned-"


class Case(NamedTuple):
    """Op, dtype and parameter set are None for a case about the device as a whole."""

    requirement: str
    check: str
    op: str | None
    dtype: str | None
    # The name of a parameter set; for a defect's pinned case, "pinned-<defect>.<name>".
    params: str | None
    device: str

    @property
    def id(self) -> str:
        return "/".join(part or "-" for part in self)

    @classmethod
    def parse(cls, text: str) -> "Case | None":
        parts = text.split("/")
        if len(parts) != len(cls._fields) or parts[0] not in REQUIREMENTS:
            return None
        op, dtype, params = (None if part == "-" else part for part in parts[2:5])
        return cls(parts[0], parts[1], op, dtype, params, parts[5])

    @property
    def set_name(self) -> str | None:
        return self.params and self.params.rpartition(".")[2]

    @property
    def pinned(self) -> bool:
        return self.params != self.set_name

    @property
    def should(self) -> bool:
        return REQUIREMENTS[self.requirement].level == SHOULD

    @property
    def cell(self) -> Cell | None:
        if self.op is None or self.dtype is None:
            return None
        op, dtype, name = OPS[self.op], self.dtype, self.set_name
        return Cell(op, dtype, next(p for p in op.params if p.name == name and dtype in p.dtypes))
