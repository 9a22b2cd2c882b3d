"""Groups failures by their root cause: one fault, one diagnosis."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from conformance.catalog.case import Case
from conformance.catalog.dtypes import DTYPES
from conformance.catalog.op import Op
from conformance.catalog.ops import OPS
from conformance.catalog.requirements import REQUIREMENTS
from conformance.catalog.rulebook import live
from conformance.report.model import RED, Result
from conformance.report.order import in_order, telling

# The kinds of mistake that checks.diagnosis names, the most basic first. One of each list may be
# true of a kernel at once.
IN_THE_STREAM = ("not-advanced", "seed-ignored", "unwritten-tail", "period", "overlap")
IN_THE_VALUES = ("std-as-variance", "scale", "shift", "modulo-bias", "precision", "clipped-tail")
_ENDINGS = {"crashed": "the kernel kills its process", "timed-out": "a call does not return"}
# The requirement whose case shows each kind most plainly.
_SHOWN_BY = {
    "missing": "DISPATCH-DEVICE",
    "not-advanced": "SEED-ADVANCE",
    "seed-ignored": "SEED-RESEED",
    "unwritten-tail": "CONTRACT-WRITTEN",
    "period": "INDEP-BLOCKS",
    "overlap": "INDEP-CALLS",
    "precision": "DIST-PRECISION",
    "clipped-tail": "DIST-TAILS",
    **dict.fromkeys(("std-as-variance", "scale", "shift"), "DIST-MOMENTS"),
}
_KINDS = ("missing", *_ENDINGS, *IN_THE_STREAM, *IN_THE_VALUES, "")


@dataclass(frozen=True)
class Cause:
    # A kernel, an op or a scenario.
    root: str
    # One of _KINDS. Empty if the evidence names no common mistake.
    kind: str
    # The most telling first.
    results: list[Result]

    @cached_property
    def lead(self) -> Result:
        first = self.results[0]
        alike = (r for r in self.results if r["op"] == first["op"] and _kind(r) == self.kind)
        return next((r for r in alike if r["requirement"] == _SHOWN_BY.get(self.kind)), first)

    @cached_property
    def _words(self) -> tuple[str, str]:
        first, _, rest = self.lead["detail"].partition("\n")
        if self.kind == "missing":
            return "the kernel is missing", first.partition("missing: ")[2] or first
        if self.kind in _ENDINGS:
            return _ENDINGS[self.kind], first
        if self.kind:
            return self.lead["diagnosis"]["title"], self.lead["diagnosis"]["finding"]
        return first, rest.partition("\n")[0]

    @property
    def title(self) -> str:
        return self._words[0]

    @property
    def finding(self) -> str:
        return self._words[1]

    @property
    def subject(self) -> str:
        own = [r for r in self.results if r["op"] == self.lead["op"]]
        dtypes = " ".join(in_order((r["dtype"] for r in own if r["dtype"]), DTYPES))
        name = self.root if self.kind == "missing" else self.lead["op"] or self.root
        devices = ", ".join(sorted({r["device"] for r in self.results}))
        return f"{f'{name} {dtypes}'.strip()} on {devices}"

    @property
    def requirements(self) -> list[str]:
        return in_order((result["requirement"] for result in self.results), REQUIREMENTS)

    @property
    def folded(self) -> list[str]:
        """The other ops and scenarios, which are built on the broken kernel."""
        names = {_subject(result) for result in self.results} - {_subject(self.lead)}
        return in_order(names, OPS)


def causes(results: Iterable[Result], outcomes: tuple[str, ...] = RED) -> list[Cause]:
    """Missing kernels come last: they are plain, and must not bury a wrong value."""
    chosen = sorted((r for r in results if r["outcome"] in outcomes), key=telling)
    broken = {(r["device"], r["op"]) for r in chosen if _is_own(r)}
    by_root = defaultdict(list)
    for result in chosen:
        by_root[_root(result, broken)].append(result)
    found = [cause for root, own in by_root.items() for cause in _causes_in(root, own)]
    ranks = {name: rank for rank, name in enumerate(OPS)}
    return sorted(found, key=lambda c: (c.kind == "missing", ranks.get(c.root, len(ranks))))


def _causes_in(root: str, results: list[Result]) -> list[Cause]:
    missing = [result for result in results if _kind(result) == "missing"]
    others = [result for result in results if _kind(result) != "missing"]
    found = [Cause(root, "missing", sorted(missing, key=lambda r: not _is_own(r)))] * bool(missing)
    # What an op that is built on the kernel shows is only an echo.
    own = [result for result in others if result["op"] == root] or others
    votes = Counter(map(_kind, own))
    kinds = [
        next((k for k in family if votes[k]), None) for family in (IN_THE_STREAM, IN_THE_VALUES)
    ]
    named = [kind for kind in (*_ENDINGS, *kinds) if kind and votes[kind]] or [""] * bool(own)
    groups: dict[str, list[Result]] = {kind: [] for kind in named}
    for result in sorted(others, key=lambda r: (r["op"] != root, _kind(r) not in named)):
        kind = _kind(result)
        like = kinds[1] if kind in IN_THE_VALUES else None
        groups[kind if kind in groups else like or named[0]].append(result)
    return [Cause(root, kind, own) for kind, own in groups.items()] + found


def _kind(result: Result) -> str:
    if any(finding["symptom"] == "missing" for finding in result.get("findings", ())):
        return "missing"
    kind = result.get("diagnosis", {}).get("kind", "")
    return result["outcome"] if result["outcome"] in _ENDINGS else kind if kind in _KINDS else ""


def _subject(result: Result) -> str:
    case = Case.parse(result["id"])
    return result["op"] or (case and live().scenario_of(case)) or "the device"


def _kernels(result: Result) -> tuple[list[str], list[str]]:
    """Those that the case is about, and those that it borrows. None for another release's case."""
    case, rules = Case.parse(result["id"]), live()
    op = OPS.get(result["op"] or "")
    if not case or (result["op"] and not (op and _has(op, case))):
        return [], []
    return [k for k, _ in rules.kernels_of(case)], [k for k, _ in rules.borrowed_by(case)]


def _has(op: Op, case: Case) -> bool:
    return any(p.name == case.set_name and case.dtype in p.dtypes for p in op.params)


def _is_own(result: Result) -> bool:
    """Whether it shows a fault of the kernel that its op is named after, with no other's help."""
    about, borrowed = _kernels(result)
    return not borrowed and about[:1] == [result["op"]]


def _root(result: Result, broken: set[tuple[str, str]]) -> str:
    if "missing" in result:
        return result["missing"]
    about, borrowed = _kernels(result)
    return next((k for k in about + borrowed if (result["device"], k) in broken), _subject(result))
