"""What the page's script lists, filters and draws the cases from."""

import math
import re
from typing import Any

from conformance.catalog.apis import subject_names
from conformance.catalog.case import Case
from conformance.catalog.defects import DEFECTS
from conformance.catalog.dtypes import DTYPE_NAMES
from conformance.catalog.names import NAMESPACE
from conformance.catalog.requirements import REQUIREMENTS
from conformance.catalog.rulebook import live
from conformance.report import text
from conformance.report.causes import Cause
from conformance.report.model import Report, Result
from conformance.report.order import rank

MOST_GAUGES = 4
_NUMBER = r"-?(?:inf|[\d,.]+(?:e[-+]\d+)?)"
_READING = re.compile(rf"(.*): ({_NUMBER}), expected ({_NUMBER})(?: to ({_NUMBER}))?")


def page_data(report: Report, causes: list[Cause]) -> dict[str, Any]:
    """Messages and programs share most of their text, so each piece is kept once."""
    texts: dict[str, int] = {}
    cause_of = {r["id"]: index + 1 for index, cause in enumerate(causes) for r in cause.results}
    rows = []
    for result in sorted(report["results"], key=lambda r: rank(r["outcome"])):
        pieces = result["repro"].split("\n\n") if result["repro"] else []
        case, picture = None if result["op"] else Case.parse(result["id"]), result.get("picture")
        more = {
            "repro": [texts.setdefault(piece, len(texts)) for piece in pieces],
            "scenario": case and live().scenario_of(case),
            "defects": result.get("defects"),
            "cause": cause_of.get(result["id"]),
            "reason": result.get("unsupported", {}).get("cause"),
            "gauges": gauges(result),
            "picture": picture,
            "digest": result.get("digest"),
        }
        words = [texts.setdefault(result[key], len(texts)) for key in ("outcome", "area", "detail")]
        rows.append([result["id"], *words, {key: value for key, value in more.items() if value}])
    return {
        "rows": rows,
        "texts": list(texts),
        "requirements": {
            r.id: f"{r.level}: {r.sentence} ({r.basis})" for r in REQUIREMENTS.values()
        },
        "defects": {d.id: [d.title, d.upstream] for d in DEFECTS.values()},
        "names": subject_names() | DTYPE_NAMES,
        "namespace": NAMESPACE.pattern,
        "variables": text.variables(report),
        "rerun": {d: text.rerun_on(report, d) for d in report["verdict"]["devices"]},
    }


def gauges(result: Result) -> list[list[Any]]:
    """Each statistic that failed: what it is, its value, and its limits, which may be None."""
    found = []
    if len(gauge := result.get("diagnosis", {}).get("gauge", ())) == 3:
        found.append([result["diagnosis"]["finding"], *gauge])
    for finding in result.get("findings", ()):
        fault, _, line = finding["message"].partition("\n")
        if not (said := _READING.fullmatch(line)):
            continue
        # Older reports have the limits in the message alone.
        stated = zip(("seen", "low", "high"), (said[2], said[3], said[4] or said[3]), strict=True)
        numbers = [finding["figures"].get(key, _number(own)) for key, own in stated]
        found.append([f"{fault}. {line}", *numbers])
    return [gauge for gauge in found if _is_outside(*gauge[1:])][:MOST_GAUGES]


def _number(digits: str) -> float | None:
    plain = digits.replace(",", "")
    number = float(plain) if re.fullmatch(r"-?\d+(\.\d+)?(e[-+]\d+)?", plain) else math.inf
    return number if math.isfinite(number) else None


def _is_outside(seen: Any, low: Any, high: Any) -> bool:
    if not all(isinstance(x, int | float) for x in (seen, low or 0, high or 0)):
        return False
    return (low is not None and seen < low) or (high is not None and seen > high)
