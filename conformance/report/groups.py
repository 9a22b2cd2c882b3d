"""Folds many results into the few lines that a person reads."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from conformance.catalog.dtypes import DTYPES
from conformance.catalog.ops import OPS
from conformance.catalog.requirements import REQUIREMENTS
from conformance.report.model import Result
from conformance.report.text import CELL_WORDS, in_order

_RANKS = {
    name: rank for table in (CELL_WORDS, REQUIREMENTS, OPS) for rank, name in enumerate(table)
}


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
        groups[_rank(op), op, device, tuple(requirements)] += own
    return [Group(sorted(groups[key], key=_telling)) for key in sorted(groups)]


def _telling(result: Result) -> tuple[object, ...]:
    """The worst outcome; then a broken promise before changed bits, and the plainest case."""
    return (
        _rank(result["outcome"]),
        result["area"] == "golden",
        result["requirement"] != "DIST-LAW",
        _rank(result["requirement"]),
        result["dtype"] != "float32",
        result["id"],
    )


def _rank(name: str) -> int:
    return _RANKS.get(name, len(_RANKS))
