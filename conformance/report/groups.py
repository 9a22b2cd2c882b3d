"""Folds many results into the few lines that a person reads."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from conformance.catalog.dtypes import DTYPES
from conformance.catalog.requirements import REQUIREMENTS
from conformance.report.model import Result
from conformance.report.order import in_order, rank, telling


@dataclass(frozen=True)
class Group:
    """Results of one op on one device, in the dtypes that involve the same requirements."""

    # The most telling first.
    results: list[Result]

    @property
    def lead(self) -> Result:
        return self.results[0]

    @property
    def subject(self) -> str:
        dtypes = ", ".join(in_order((r["dtype"] for r in self.results if r["dtype"]), DTYPES))
        what = f"{self.lead['op'] or 'the device as a whole'} {dtypes}".strip()
        return f"{what} on {self.lead['device']}"

    @property
    def requirements(self) -> list[str]:
        return in_order((result["requirement"] for result in self.results), REQUIREMENTS)


def grouped(results: Iterable[Result], by_requirement: bool = True) -> list[Group]:
    """In the catalog's order, which has the core ops first."""
    cells = defaultdict(list)
    groups: dict[tuple[int, str, str, tuple[str, ...]], list[Result]] = defaultdict(list)
    for result in results:
        cells[result["device"], result["op"] or "", result["dtype"]].append(result)
    for (device, op, _), own in cells.items():
        requirements = sorted({result["requirement"] for result in own if by_requirement})
        groups[rank(op), op, device, tuple(requirements)] += own
    return [Group(sorted(groups[key], key=telling)) for key in sorted(groups)]
