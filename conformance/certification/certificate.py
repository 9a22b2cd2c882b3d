"""The one-page certificate. The verifier renders it again, so a released template never changes."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import jinja2

from conformance.certification.mustpass import MustPass, Subject
from conformance.certification.scope import FORMALITIES, Scope
from conformance.certification.scope import is_certified as is_certified
from conformance.report import fallbacks
from conformance.report.model import RED, UNJUDGED, Report, Result, lacks_own_kernel


def render(report: Report, listed: MustPass, subject: Subject, manifest: dict[str, Any]) -> str:
    results, scope = report["results"], Scope(report, listed, subject)
    mandatory = subject.level_cells
    claimed = subject.profile.claims - mandatory
    judged = {
        (r["op"], r["dtype"])
        for r in results
        if r["op"] and r["outcome"] not in UNJUDGED and r["requirement"] not in FORMALITIES
    } - {(r["op"], r["dtype"]) for r in results if lacks_own_kernel(r)}
    covered = mandatory | claimed | judged
    defects = Counter(name for r in results for name in r.get("defects", ()))
    unconfirmed = {name for r in results for name in r.get("unconfirmed", ())}
    gaps = Counter(
        r["unsupported"].get("lacks") or r["unsupported"]["cause"]
        for r in results
        if r["outcome"] == "unsupported" and (r["op"], r["dtype"]) in covered
    )
    # List 1's certificate names what was asked for, and later ones only what is certified.
    outside = {cell for cell in covered if listed.version > 1 and scope.objection(*cell)}
    waived = {(r["op"], r["dtype"]) for r in results if r["outcome"] == "waived"} & outside
    source = Path(__file__).with_name(f"certificate-{min(listed.version, 2)}.html.jinja")
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return environment.from_string(source.read_text("utf-8")).render(
        certified=is_certified(report),
        report=report,
        manifest=manifest,
        subject=subject,
        certifies=scope,
        required={level: _cells(listed, cells) for level, cells in listed.levels.items()},
        scope={
            "Mandatory": _cells(listed, mandatory - outside),
            "Claimed": _cells(listed, claimed - outside),
            "Also judged": _cells(listed, judged - claimed - mandatory - outside),
        },
        waived=_cells(listed, waived),
        fallbacks=fallbacks.warnings(results),
        uncovered=[
            name
            for name, op in listed.ops.items()
            if name not in {own for own, _ in covered} and not (op.thin and op.wraps)
        ],
        gaps=sorted(gaps.items()),
        defects=[
            (name, defect.title, defects[name], name in unconfirmed)
            for name, defect in listed.defects.items()
            if name in defects
        ],
        failures=_by_requirement(r for r in results if r["outcome"] in RED),
        advisories=_by_requirement(r for r in results if r["outcome"] == "advisory"),
    )


def _cells(listed: MustPass, cells: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """Ops that have the same dtypes, and those dtypes."""
    chosen, ops = set(cells), defaultdict(list)
    for op in listed.ops.values():
        if dtypes := [dtype for dtype in op.dtypes if (op.name, dtype) in chosen]:
            ops[" ".join(dtypes)].append(op.name)
    return [(", ".join(names), dtypes) for dtypes, names in ops.items()]


def _by_requirement(results: Iterable[Result]) -> list[tuple[str, str, int]]:
    ops = defaultdict(list)
    for result in results:
        ops[result["requirement"]].append(result["op"] or "the device")
    return [(name, ", ".join(sorted(set(own))), len(own)) for name, own in sorted(ops.items())]
