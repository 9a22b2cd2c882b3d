"""What changed between two reports."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from conformance.report.fixes import by_chance, did_not_show
from conformance.report.groups import Group, grouped
from conformance.report.model import RED, UNJUDGED, Report, Result, same_run
from conformance.report.text import gaps, nights
from conformance.report.upgrade import Upgrade

FAILURES, STREAMS, VANISHED = "New failures", "Changed streams", "Vanished cases"
ADVISORIES, EXCUSED, FIXED = "New advisories", "Newly excused", "Fixed"
DEFECTS, ADDED, STILL = "Known defects that came or went", "New cases", "Still failing"
RETURNED, HOST = "Known defects that came back", "Not judged, because of the host"
SUITE, SUITE_FAILURES = "Changes of the suite", "Failures that only the new suite finds"
REGRESSIONS = (FAILURES, STREAMS, VANISHED, RETURNED)
# Each case of these is listed as fully as those of a regression.
URGENT = (*REGRESSIONS, HOST, SUITE_FAILURES, STILL)
TITLES = (*URGENT, ADVISORIES, EXCUSED, FIXED, DEFECTS, ADDED, SUITE)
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
    def inconclusive(self) -> bool:
        """No regression was seen, but one may be among the cases that were not judged."""
        return not self.regressed and not self.new["verdict"]["complete"]

    @property
    def headline(self) -> str:
        titles = REGRESSIONS if self.regressed else URGENT
        counts = [f"{t.lower()}: {len(self.cases[t]):,}" for t in titles if t in self.cases]
        word = "INCONCLUSIVE: the new run is incomplete" if self.inconclusive else "No regression"
        line = ("REGRESSION" if self.regressed else word) + f" ({', '.join(counts)})" * bool(counts)
        return line + ". WARNING: both reports are of the same run" * same_run(self.old, self.new)

    @property
    def sections(self) -> dict[str, list[Group]]:
        return {
            title: grouped(results, by_requirement=title not in (STREAMS, ADDED, HOST, SUITE))
            for title, results in self.cases.items()
        }


def compare(old: Report, new: Report) -> Changes:
    before, after = ({result["id"]: result for result in r["results"]} for r in (old, new))
    same_options = all(old["run"][key] == new["run"][key] for key in ("seed", "tier"))
    upgrade = Upgrade.between(old, new)
    same_draws = same_options and not upgrade
    found = defaultdict(list)
    for name in sorted(before.keys() | after.keys()):
        was = before.get(name) or {"outcome": "absent"}
        now = after.get(name) or {**was, "outcome": "absent", "detail": ""}
        if title := _title(was, now, same_draws, upgrade):
            earlier = f"(was: {_first_line(was)})" if was.get("detail") else ""
            detail = _first_line(now) or earlier
            if title == RETURNED:
                detail = f"{', '.join(_returned(was, now, same_draws))}: {detail}"
            change = f"{was['outcome']} -> {now['outcome']}{': ' * bool(detail)}{detail}"
            found[title].append({**now, "change": change})
        if name in after and _stream_changed(was, now, same_draws):
            found[STREAMS].append({**now, "change": f"digest {was['digest']} -> {now['digest']}"})
    notes = [*_doubts("old", old), *_doubts("new", new)]
    if not same_options:
        notes.append("The seeds or tiers differ, so streams are compared in golden cases alone.")
    environment = list(_differences("", _setting(old), _setting(new)))
    if upgrade:
        notes.append(upgrade.note)
    if upgrade and upgrade.same_backend:  # the new suite only asks other things about the devices
        environment = [row for row in environment if not row[0].startswith("devices ")]
    cases = {title: found[title] for title in TITLES if title in found}
    return Changes(old=old, new=new, cases=cases, environment=environment, notes=notes)


def _title(was: Result, now: Result, same_draws: bool, upgrade: Upgrade | None) -> str | None:
    if now["outcome"] == "not-run" and "host" in now:
        return HOST
    if _returned(was, now, same_draws):
        return RETURNED
    title = classify(was["outcome"], now["outcome"])
    if title and title != STILL and upgrade and upgrade.explains(was, now):
        return SUITE_FAILURES if title == FAILURES else SUITE
    return title


def _returned(was: Result, now: Result, same_draws: bool) -> list[str]:
    """With other draws or another suite, only a pinned case proves that a defect was gone."""
    if now["outcome"] != "known-defect" or was["outcome"] not in ("passed", "known-defect"):
        return []
    new = [d for d in now.get("defects", ()) if d not in was.get("defects", ())]
    gone = new if same_draws else did_not_show(was)
    return [name for name in new if name in gone and not by_chance(name)]


def _doubts(age: str, report: Report) -> list[str]:
    lines = [] if report["verdict"]["complete"] else [f"The {age} report is incomplete."]
    return lines + [f"In the {age} report: {line}" for line in (*gaps(report), *nights(report))]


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
