"""From findings to an outcome. A pure function of data in the report, so `verify` can repeat it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from conformance.catalog.case import Case
from conformance.catalog.defects.record import Defect
from conformance.catalog.requirements import SHOULD
from conformance.catalog.target import Target

# Neither a SHOULD nor a waiver softens these.
_ALWAYS_RED = ("missing", "error")
_DEATHS = ("crashed", "timed-out")


@dataclass
class Decision:
    outcome: str
    # The finding to show first.
    lead: int = 0
    notes: list[str] = field(default_factory=list)
    extra: dict[str, Any] = field(default_factory=dict)
    # The known defects of this backend that this case is pinned for, and that did not show.
    absent: list[str] = field(default_factory=list)


def decide(
    target: Target, case: Case, findings: Sequence[Mapping[str, Any]], strict: bool
) -> Decision:
    """By the target's rulebook: today's for the runner, and a must-pass list's for `verify`."""
    pinned = [d for d in target.rulebook.defects.values() if d.pinned_by(case)]
    relevant = target.rulebook.defects.values() if findings else pinned
    defects = [defect for defect in relevant if defect.excuses(target, case)]
    defects.sort(key=lambda defect: defect.id in target.profile.fixed)
    causes = [next((d for d in defects if d.explains(target, case, f)), None) for f in findings]
    known = list({defect.id: defect for defect in causes if defect}.values())
    if returned := [defect for defect in known if defect.id in target.profile.fixed]:
        notes = [f"the profile calls {d.id} fixed, but it is back: {d.title}" for d in returned]
        return Decision("failed", causes.index(returned[0]), notes)
    if None in causes:
        return _unexplained(target, case, findings, causes, strict)
    absent = [defect for defect in pinned if defect in defects and defect not in known]
    for defect in absent:
        if defect.must_show(target, case):
            note = f"known defect {defect.id} is stale: its pinned case no longer shows it"
            return Decision("failed", notes=[note])
    gone = [defect.id for defect in absent]
    if not known:
        return Decision("passed", extra={"defect_absent": True} if pinned else {}, absent=gone)
    unconfirmed = [defect.id for defect in known if not defect.confirmed(target)]
    notes = [
        f"known defect {d.id}{' (unconfirmed on this build)' * (d.id in unconfirmed)}: {d.title}"
        for d in known
    ]
    extra: dict[str, Any] = {"defects": [defect.id for defect in known]}
    if unconfirmed:
        extra["unconfirmed"] = unconfirmed
    return Decision("failed" if strict else "known-defect", 0, notes, extra, gone)


def _unexplained(
    target: Target,
    case: Case,
    findings: Sequence[Mapping[str, Any]],
    causes: list[Defect | None],
    strict: bool,
) -> Decision:
    symptoms = [f["symptom"] for f, cause in zip(findings, causes, strict=True) if not cause]
    lead = causes.index(None)
    if any(symptom in _ALWAYS_RED for symptom in symptoms):
        return Decision("failed", lead)
    outcome = next((death for death in _DEATHS if death in symptoms), "failed")
    # Dying of invalid input misses a SHOULD and no more, unless the kernel dies of any input.
    tolerable = case.requirement == "CONTRACT-INVALID" and not findings[lead]["figures"].get(
        "always"
    )
    if target.rulebook.level_of(case) == SHOULD and (outcome == "failed" or tolerable):
        outcome = "failed" if strict else "advisory"
    scenario = target.rulebook.scenario_of(case)
    waivers = [waiver for waiver in target.profile.waivers if waiver.covers(case, scenario)]
    for waiver in waivers:
        if target.today <= waiver.expires:
            note = f"waived until {waiver.expires}: {waiver.reason}"
            return Decision(
                "waived", lead, [note], {"waiver": target.profile.waivers.index(waiver)}
            )
    if waivers:
        return Decision("failed", lead, [f"its waiver expired on {waivers[0].expires}"])
    return Decision(outcome, lead)
