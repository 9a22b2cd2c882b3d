"""Which known defects did not show in a run, and the profile's line that locks their fixes in."""

import json
from collections import defaultdict
from collections.abc import Iterable

from conformance.catalog.defects import DEFECTS
from conformance.report.model import RED, Report, Result


def by_chance(name: str) -> bool:
    return name in DEFECTS and DEFECTS[name].by_chance


def did_not_show(result: Result) -> list[str]:
    """The defects that this pinned case looked for in vain. Older reports do not list them."""
    if "absent" in result or not result.get("defect_absent"):
        return result.get("absent", [])
    return [d.id for d in DEFECTS.values() if d.pinned_case(result["device"]).id == result["id"]]


def in_id_order(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: (name[:1], len(name), name))


def advice(report: Report) -> list[str]:
    """A profile speaks for a kind of device, so a defect must be absent from all of its cards."""
    absent, shown = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    for result in report["results"]:
        kind = result["device"].partition(":")[0].lower()
        shown[kind].update(result.get("defects", ()))
        (shown if result["outcome"] in RED else absent)[kind].update(result.get("absent", ()))
    lines = []
    for kind, names in absent.items():
        listed = set(report["run"].get("fixed", {}).get(kind, ()))
        news = in_id_order(names - shown[kind] - listed)
        if gone := [name for name in news if not by_chance(name)]:
            lines += [
                f"Known defects that did not show on {kind}: {', '.join(gone)}.",
                "  To make their return a failure, put this in its profile, above any [table]:",
                f"  fixed = {json.dumps(in_id_order({*listed, *gone}))}",
            ]
        if rare := [name for name in news if by_chance(name)]:
            lines.append(
                f"Known defects that show by chance, and did not on {kind}: {', '.join(rare)}. "
                "That proves no fix."
            )
    return lines
