"""The order in which a reader should meet outcomes, names and results."""

from collections.abc import Iterable

from conformance.catalog.ops import OPS
from conformance.catalog.requirements import REQUIREMENTS
from conformance.report.model import Result

# The outcomes from the worst to the most harmless, each with its word in a grid.
CELL_WORDS = {
    "crashed": "CRASHED",
    "timed-out": "TIMED-OUT",
    "failed": "FAILED",
    "not-run": "NOT-RUN",
    "waived": "waived",
    "advisory": "advisory",
    "known-defect": "known",
    "passed": "ok",
    "no-golden": "no-golden",
    "unsupported": "n/a",
}
_RANKS = {
    name: rank for table in (CELL_WORDS, REQUIREMENTS, OPS) for rank, name in enumerate(table)
}


def rank(name: str) -> int:
    return _RANKS.get(name, len(_RANKS))


def in_order(names: Iterable[str], catalog: Iterable[str]) -> list[str]:
    """Each once. Those that another release wrote, and this one does not know, come last."""
    present = set(names)
    known = [name for name in catalog if name in present]
    return known + sorted(present.difference(known))


def telling(result: Result) -> tuple[object, ...]:
    """The worst outcome; then a broken promise before changed bits, and the plainest case."""
    op = OPS.get(result["op"] or "")
    return (
        rank(result["outcome"]),
        result["area"] == "golden",
        result["requirement"] != "DIST-LAW",
        rank(result["requirement"]),
        result["dtype"] != "float32",
        bool(op and op.params[0].name != result.get("params")),
        result["id"],
    )
