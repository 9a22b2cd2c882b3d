"""Is a report a whole run of a must-pass list, and does each outcome follow from its evidence?"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from conformance.catalog.needs import FALLBACK
from conformance.certification.mustpass import Listed, MustPass, Subject
from conformance.certification.unsupported import EARLY, Excuses, has_call, kernels_of
from conformance.report.model import Report, Result, assemble, ids_digest
from conformance.runner.outcome import Decision, decide

_IDENTITY = ("requirement", "op", "dtype", "params", "device", "area", "level")
# The keys of a result that come with its outcome.
_DECIDED = ("defects", "unconfirmed", "defect_absent", "waiver")


def audit(
    report: Report, listed: MustPass, subject: Subject, manifest: dict[str, Any]
) -> Iterator[str]:
    """Everything that is wrong with the report."""
    cases = {case.id: case for case in listed.cases(subject)}
    yield from _run(report, listed, subject, sorted(cases))
    counts = Counter(result["id"] for result in report["results"])
    yield from (f"{name}: has no result" for name in cases if name not in counts)
    yield from (f"{name}: is not on the must-pass list" for name in counts if name not in cases)
    yield from (f"{name}: has {count} results" for name, count in counts.items() if count > 1)
    pairs = [(cases[r["id"]], r) for r in report["results"] if r["id"] in cases]
    excuses, compared = Excuses(subject, pairs, manifest["helpers"]), set(manifest["compared"])
    for case, result in pairs:
        if any(result[key] != getattr(case, key) for key in _IDENTITY):
            yield f"{case.id}: its requirement, level, area or cell is not that of its id"
        elif why := _objection(listed, subject, excuses, case, result, case.id in compared):
            yield f"{case.id}: cannot be {result['outcome']}: {why}"
    again = assemble(report, report["results"])
    for key in ("verdict", "counts", "waivers"):
        if again[key] != report[key]:
            yield f"'{key}' does not follow from the results"
    if again["false_alarms"]["tests"] != report["false_alarms"]["tests"]:
        yield "the number of statistical tests does not follow from the results"


def redecide(
    listed: MustPass, subject: Subject, case: Listed, findings: Sequence[dict[str, Any]]
) -> Decision:
    """The runner's own decision: the subject brings the list's rulebook."""
    return decide(subject, case, findings, strict=False)


def _run(report: Report, listed: MustPass, subject: Subject, ids: list[str]) -> Iterator[str]:
    run, tier = report["run"], listed.rules["tier"]
    sensitivity = {key: tier[key] for key in ("mean_shift", "std_error")}
    if (run["tier"], run["draws"], run["sensitivity"]) != (
        tier["name"],
        tier["draws"],
        sensitivity,
    ):
        yield f"the run is not one of the {tier['name']} tier"
    if run["shard"] or run.get("parts"):
        yield "the run is a shard, or is merged from several"
    if run["strict"]:
        yield "the run is strict, so it does not tell known defects from failures"
    whole = {
        "devices": [subject.device.name],
        "ops": [],
        "dtypes": [],
        "ids": [],
        "filtered": False,
        "cases": len(ids),
        "digest": ids_digest(ids),
    }
    if any(run["selection"][key] != value for key, value in whole.items()):
        yield f"the run is filtered: its selection is not must-pass list {listed.version}"
    waivers = [(w.scope, w.reason, w.expires.isoformat()) for w in subject.profile.waivers]
    if waivers != [(w["scope"], w["reason"], w["expires"]) for w in report["waivers"]]:
        yield "the report's waivers are not the profile's"
    if subject.profile.device != subject.device.kind.lower():
        yield "the profile is for another device"


def _objection(
    listed: MustPass, subject: Subject, excuses: Excuses, case: Listed, result: Result, golden: bool
) -> str | None:
    outcome, findings = result["outcome"], result.get("findings", [])
    extra = {key: result[key] for key in _DECIDED if key in result}
    if outcome == "not-run":
        return "the run is incomplete"
    if outcome == "crashed" and not findings:  # the pytest worker itself died
        return None
    if not findings and (result["repro"] or "picture" in result):
        return "it has a reproduction of a fault, but no findings"
    if outcome in ("unsupported", "no-golden") and (findings or extra):
        return "it has findings"
    if (outcome == "unsupported") != ("unsupported" in result):
        return "a result says what it lacks if, and only if, it is unsupported"
    if outcome == "unsupported":
        cause, lacks = result["unsupported"]["cause"], result["unsupported"].get("lacks", "")
        why = excuses.objection(case, cause, lacks)
        return why and f"{why} (cause: {cause})"
    symptoms = {finding["symptom"] for finding in findings}
    if "missing" in result and "missing" not in symptoms:
        return "it names a missing kernel, but no finding does"
    if not symptoms & EARLY:
        if subject.official and not has_call(case, subject):
            return f"Paddle {subject.paddle} has no such call"
        for kernel, dtype in kernels_of(case, subject):
            if reason := subject.device.why_not(kernel, dtype):
                return reason
    if FALLBACK in case.needs and case.cell and not findings:
        return subject.device.why_not(case.cell.form.kernel, case.cell.kernel_dtype) or (
            None if outcome == "passed" else "it has no findings"
        )
    if outcome == "no-golden":
        if case.area != "golden":
            return "it is not a golden case"
        return "it had a golden to compare with" if golden or "golden" in result else None
    if case.area == "golden" and not findings and not golden:
        return "it had no golden to compare with"
    expired = any(waiver.expires < subject.today for waiver in subject.profile.waivers)
    if case.requirement == "CONTRACT-WAIVERS" and expired and not findings:
        return "a waiver had expired on the day of the run"
    decision = redecide(listed, subject, case, findings)
    if decision.outcome != outcome:
        return f"by its findings, the known defects and the profile it is {decision.outcome}"
    return None if decision.extra == extra else "it cites other defects or waivers than apply"
