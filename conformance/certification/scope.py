"""What a bundle certifies: which ops and dtypes, and so which levels."""

import datetime
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from conformance.catalog.dtypes import DTYPE_NAMES, FLOATING
from conformance.catalog.names import resolve_names
from conformance.certification.mustpass import MustPass, Subject
from conformance.files import InputError, not_among
from conformance.report.model import RED, UNJUDGED, Report, Result, is_green, lacks_own_kernel

# Cases that pass without judging a value of the device's.
FORMALITIES = ("CONTRACT-REGISTERED", "DISPATCH-DEVICE", "DISPATCH-FALLBACK")
LONG_WAIVER = datetime.timedelta(days=366)


def is_certified(report: Report) -> bool:
    return is_green(report) and report["verdict"]["conformant"] is True


@dataclass(frozen=True)
class Waived:
    """A waiver, and what it hides."""

    scope: str
    reason: str
    expires: str
    used: int
    # It runs for more than a year after the day of the run.
    long: bool
    # For each requirement, the first finding.
    observed: list[str]


class Scope:
    def __init__(self, report: Report, listed: MustPass, subject: Subject) -> None:
        self._report, self._listed, self._subject = report, listed, subject
        self._cells: dict[tuple[str, str], list[Result]] = defaultdict(list)
        for result in report["results"]:
            self._cells[result["op"], result["dtype"]].append(result)
        self.certified = is_certified(report)
        self.waives_a_must = any(map(_waived_must, report["results"]))

    def objection(self, op: str, dtype: str) -> str | None:
        """Why this op and dtype is outside the scope, if it is."""
        results = self._cells.get((op, dtype), [])
        judged = [r for r in results if r["outcome"] not in UNJUDGED]
        lacking = {r["unsupported"].get("lacks") for r in results if "unsupported" in r}
        missing = [r for r in judged if "missing" in {f["symptom"] for f in r.get("findings", ())}]
        if missing or any(map(lacks_own_kernel, results)):
            return "its kernel is not on the device"
        if failed := _requirements(r for r in judged if r["outcome"] in RED):
            return f"failed {failed}"
        if waived := _requirements(filter(_waived_must, judged)):
            return f"{waived} waived"
        if all(result["requirement"] in FORMALITIES for result in judged):
            names = ", ".join(sorted(filter(None, lacking)))
            return "not judged" + f", for lack of {names}" * bool(names)
        backward = self._listed.ops[op].backward
        shipped = f"{backward} {dtype}" not in self._subject.own_rules["no_backward"]
        if backward and backward in lacking and dtype in FLOATING and shipped:
            return "its backward kernel is not on the device"
        return None

    def unmet(self, cells: Sequence[tuple[str, str]]) -> list[str]:
        reasons = [f"{op} {t}: {why}" for op, t in cells if (why := self.objection(op, t))]
        return reasons or ["the run has failures"] * (not self.certified)

    def levels(self) -> dict[str, list[str]]:
        """The profile's levels, and for each what keeps it from being met."""
        return {
            name: self.unmet(self._listed.levels[name]) for name in self._subject.profile.levels
        }

    def unmet_need(self, need: str) -> list[str]:
        """A need is a level, an op, or op:dtype. An op alone asks for its usual dtype."""
        name, colon, dtype = (part.strip().lower() for part in need.partition(":"))
        levels, names = self._listed.levels, self._listed.vocabulary.spellings
        if name in levels and not colon:
            return self.unmet(levels[name])
        try:
            ops = resolve_names("op", [name], names)
        except InputError:
            nearest = not_among("level or op", name, [*levels, *names])
            hint = f"Give a level ({', '.join(levels)}), an op, or op:dtype."
            raise InputError(f"--require: {nearest} {hint}") from None
        if colon:
            dtypes = resolve_names("dtype", [dtype], DTYPE_NAMES)
            return self.unmet([(op, own) for op in ops for own in dtypes])
        cells = [(op, own) for op in ops for own in self._listed.ops[op].dtypes]
        waived = [cell for cell in cells if any(map(_waived_must, self._cells.get(cell, ())))]
        return self.unmet(list(dict.fromkeys([*map(self._usual, ops), *waived])))

    def _usual(self, op: str) -> tuple[str, str]:
        """As the levels have it; else float32, or the op's last dtype."""
        dtypes = self._listed.ops[op].dtypes
        in_levels = (t for cells in self._listed.levels.values() for o, t in cells if o == op)
        return op, max(in_levels, default="float32" if "float32" in dtypes else dtypes[-1])

    def waivers(self) -> list[Waived]:
        observed: dict[int, dict[str, str]] = defaultdict(dict)
        for r in self._report["results"]:
            if r["outcome"] == "waived":
                subject = " ".join(filter(None, (r["requirement"], r["op"], r["dtype"])))
                message = "; ".join(r["findings"][0]["message"].splitlines()[:2])
                observed[r["waiver"]].setdefault(r["requirement"], f"{subject}: {message}"[:400])
        return [
            Waived(
                **{key: row[key] for key in ("scope", "reason", "expires", "used")},
                long=own.expires - self._subject.today > LONG_WAIVER,
                observed=list(observed[index].values()),
            )
            for index, (row, own) in enumerate(
                zip(self._report["waivers"], self._subject.profile.waivers, strict=True)
            )
        ]

    def headline(self) -> str:
        """Only a run that meets its levels with no waived MUST is a plain CERTIFIED."""
        if not self.certified:
            return "NOT CERTIFIED"
        if self.waives_a_must:
            return "PARTLY CERTIFIED, WITH WAIVED FAILURES"
        return "PARTLY CERTIFIED" if any(self.levels().values()) else "CERTIFIED"


def _waived_must(result: Result) -> bool:
    return (result["outcome"], result["level"]) == ("waived", "MUST")


def _requirements(results: Iterable[Result]) -> str:
    return ", ".join(sorted({result["requirement"] for result in results}))
