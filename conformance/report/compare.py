"""What changed between two reports."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from conformance.report.groups import Group, grouped
from conformance.report.model import RED, UNJUDGED, Report, Result

FAILURES, STREAMS, VANISHED = "New failures", "Changed streams", "Vanished cases"
ADVISORIES, EXCUSED, FIXED = "New advisories", "Newly excused", "Fixed"
DEFECTS, ADDED, STILL = "Known defects that came or went", "New cases", "Still failing"
REGRESSIONS = (FAILURES, STREAMS, VANISHED)
TITLES = (*REGRESSIONS, ADVISORIES, EXCUSED, FIXED, DEFECTS, ADDED, STILL)
_NOT_DRAWN = ("unsupported", "not-run", "absent")


@dataclass(frozen=True)
class Changes:
    old: Report
    new: Report
    # By title. Each result has a further key, "change", that says what became of it.
    cases: dict[str, list[Result]]
    # What, before and after.
    environment: list[tuple[str, str, str]]
    notes: list[str]

    @property
    def regressed(self) -> bool:
        return any(title in self.cases for title in REGRESSIONS)

    @property
    def headline(self) -> str:
        counts = [f"{t.lower()}: {len(self.cases[t]):,}" for t in REGRESSIONS if t in self.cases]
        return f"REGRESSION ({', '.join(counts)})" if counts else "No regression"

    @property
    def sections(self) -> dict[str, list[Group]]:
        return {
            title: grouped(results, by_requirement=title not in (STREAMS, ADDED))
            for title, results in self.cases.items()
        }


def compare(old: Report, new: Report) -> Changes:
    before, after = ({result["id"]: result for result in r["results"]} for r in (old, new))
    same_draws = all(old["run"][key] == new["run"][key] for key in ("seed", "tier"))
    found = defaultdict(list)
    for name in sorted(before.keys() | after.keys()):
        was = before.get(name) or {"outcome": "absent"}
        now = after.get(name) or {**was, "outcome": "absent", "detail": ""}
        if title := classify(was["outcome"], now["outcome"]):
            earlier = f"(was: {_first_line(was)})" if was.get("detail") else ""
            detail = _first_line(now) or earlier
            change = f"{was['outcome']} -> {now['outcome']}{': ' * bool(detail)}{detail}"
            found[title].append({**now, "change": change})
        if name in after and _stream_changed(was, now, same_draws):
            found[STREAMS].append({**now, "change": f"digest {was['digest']} -> {now['digest']}"})
    notes = [
        f"The {age} report is incomplete."
        for age, report in (("old", old), ("new", new))
        if not report["verdict"]["complete"]
    ]
    if not same_draws:
        notes.append("The seeds or tiers differ, so streams are compared in golden cases alone.")
    cases = {title: found[title] for title in TITLES if title in found}
    return Changes(old, new, cases, list(_differences("", _setting(old), _setting(new))), notes)


def classify(was: str, now: str) -> str | None:
    """The title for a change of outcome, if it is news. A case that a report lacks is "absent"."""
    if now in RED:
        return STILL if was in RED else FAILURES
    if was == now:
        return None
    if now in _NOT_DRAWN:
        return None if was in _NOT_DRAWN else VANISHED
    if now == "no-golden" and was not in _NOT_DRAWN:
        return VANISHED
    if now == "waived" or (was in RED and now != "passed"):
        return EXCUSED
    if now == "advisory":
        return ADVISORIES
    if was in (*UNJUDGED, "absent"):
        return ADDED
    return DEFECTS if "known-defect" in (was, now) else FIXED


def _first_line(result: Result) -> str:
    return result["detail"].partition("\n")[0]


def _stream_changed(was: Result, now: Result, same_draws: bool) -> bool:
    if "digest" not in was or "digest" not in now or was["digest"] == now["digest"]:
        return False
    if now["area"] == "golden":  # these have seeds and sizes of their own
        return True
    # A case that fails may stop drawing early, and a known race draws other values each time.
    alike = was["outcome"] == now["outcome"] and "defects" not in was and "defects" not in now
    return same_draws and alike


def _setting(report: Report) -> dict[str, Any]:
    run = report["run"]
    return {
        **report["environment"],
        "suite": report["suite"],
        **{key: run[key] for key in ("seed", "tier", "strict", "shard")},
        "selection": {key: run["selection"][key] for key in ("ops", "dtypes", "ids", "filtered")},
        "waivers": {waiver["scope"]: f"until {waiver['expires']}" for waiver in report["waivers"]},
    }


def _differences(path: str, old: Any, new: Any) -> Iterator[tuple[str, str, str]]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            yield from _differences(f"{path} {key}".strip(), old.get(key), new.get(key))
    elif _shown(old) != _shown(new):
        yield path, _shown(old), _shown(new)


def _shown(value: Any) -> str:
    if isinstance(value, dict) and value:
        return str(value.get("card") or "present")
    if isinstance(value, list) and value:
        return ", ".join(map(str, value))
    return "none" if value in (None, "", [], {}) else str(value)
