"""Results and reports, as the plain dictionaries that report.json holds, and their verdicts."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from conformance.catalog.case import Case
from conformance.catalog.requirements import REQUIREMENTS
from conformance.files import InputError, write_text
from conformance.stats.bounds import ALPHA, TEST_BUDGET

FORMAT = 1
MEANINGS = {
    "passed": "The case found nothing wrong.",
    "failed": "A MUST is missed, or a required kernel is missing. The run is red.",
    "advisory": "A SHOULD is missed. The run stays green, except under --rng-strict.",
    "known-defect": "The output is the wrong output that a known defect of Paddle predicts. "
    "The run stays green, except under --rng-strict.",
    "waived": "The case fails, and the profile excuses it. A waived MUST takes its op and dtype "
    "out of the certified scope.",
    "unsupported": "The case was not judged, since the backend lacks something that it needs.",
    "no-golden": "Nothing is recorded for this backend, so its stream was not compared.",
    "crashed": "The kernel killed its process, or left the device broken. The run is red.",
    "timed-out": "A call did not return in time. The run is red.",
    "not-run": "The run ended first, or the host was in trouble. The run is incomplete.",
}
OUTCOMES = tuple(MEANINGS)
RED = ("failed", "crashed", "timed-out")
EXCUSED = ("known-defect", "waived", "advisory")
UNJUDGED = ("unsupported", "no-golden", "not-run")

Result = dict[str, Any]
Report = dict[str, Any]


def blank_result(case: Case) -> Result:
    requirement = REQUIREMENTS[case.requirement]
    return {
        "id": case.id,
        "requirement": case.requirement,
        "level": requirement.level,
        "area": requirement.area,
        "op": case.op,
        "dtype": case.dtype,
        "device": case.device,
        "params": case.params,
        "outcome": "not-run",
        "detail": "",
        "repro": "",
    }


def never_reached(result: Result) -> bool:
    """The run ended first. A case that trouble on the host kept from being judged is not such."""
    return result["outcome"] == "not-run" and "host" not in result


def verdict(results: list[Result], whole: bool = True) -> dict[str, bool | None]:
    """`whole` is False where cases are known to be missing from `results`."""
    intact = whole and len({r["id"] for r in results}) == len(results) > 0
    complete = intact and all(r["outcome"] != "not-run" for r in results)
    judged = [r for r in results if r["outcome"] not in UNJUDGED]
    judged = [r for r in judged if r["outcome"] in RED or not falls_back(r)]
    golden = [r["outcome"] for r in judged if r["area"] == "golden" and "missing" not in r]
    others = [r for r in judged if r["area"] != "golden"]
    conformant: bool | None = True if complete and any(r["op"] for r in others) else None
    if not intact or any(map(never_reached, results)) or any(r["outcome"] in RED for r in others):
        conformant = False
    stable = all(outcome == "passed" for outcome in golden) if golden else None
    return {"conformant": conformant, "stream_stable": stable, "complete": complete}


def assemble(heading: Report, results: Iterable[Result], whole: bool = True) -> Report:
    """A report: `heading`, the results in the order of their ids, and what follows from them."""
    short = heading["run"].get("missing", {})
    ordered = sorted(results, key=lambda result: result["id"])
    by_device = {
        device: [r for r in ordered if r["device"] == device]
        for device in heading["run"]["selection"]["devices"]
    }
    uses = Counter(r.get("waiver") for r in ordered if r["outcome"] == "waived")
    alpha = heading["run"].get("alpha", ALPHA)
    tests = {device: sum("alpha" in r for r in own) for device, own in by_device.items()}
    counts = Counter(r["outcome"] for r in ordered)
    return {
        **{key: value for key, value in heading.items() if key != "results"},
        "verdict": {
            **verdict(ordered, whole and not short),
            "devices": {
                device: verdict(own, whole and device not in short)
                for device, own in by_device.items()
                if own or device in short
            },
        },
        "counts": {outcome: counts[outcome] for outcome in OUTCOMES if counts[outcome]},
        "false_alarms": {
            "alpha": alpha,
            "budget": round(TEST_BUDGET * ALPHA / alpha),
            "tests": tests,
        },
        "waivers": [{**w, "used": uses[index]} for index, w in enumerate(heading["waivers"])],
        "results": ordered,
    }


def lacks_own_kernel(result: Result) -> bool:
    """Such an op and dtype is not judged, even if other kernels serve some of its forms."""
    return result.get("unsupported") == {"cause": "kernel", "lacks": result["op"]}


def falls_back(result: Result) -> bool:
    """The CPU drew in place of the device, and something that a model relies on broke."""
    return result["requirement"] == "DISPATCH-FALLBACK" and bool(result.get("findings"))


def is_green(report: Report) -> bool:
    return report["verdict"]["complete"] and not any(r["outcome"] in RED for r in report["results"])


def same_run(one: Report, other: Report) -> bool:
    return one["run"]["started"] == other["run"]["started"] and one["results"] == other["results"]


def ids_digest(ids: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(sorted(ids)).encode(errors="replace")).hexdigest()


def report_text(report: Report) -> str:
    """One result a line, so that the file can be searched and compared with ordinary tools."""
    head = json.dumps({k: v for k, v in report.items() if k != "results"}, indent=1)
    lines = ",\n".join(map(json.dumps, report["results"]))
    return f'{head[:-2]},\n "results": [\n{lines}\n]}}\n'


def write_report(folder: Path, report: Report) -> None:
    """Replaces report.json, and removes the page, which shows another report."""
    remove_page(folder)
    write_text(folder / "report.json", report_text(report))
    remove_page(folder)  # another run may have written its own meanwhile


def remove_page(folder: Path) -> None:
    try:
        (folder / "report.html").unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None


def suite_digest() -> str:
    """Of the suite's code and data, wherever and however it is installed."""
    root, digest = Path(__file__).resolve().parent.parent, hashlib.sha256()
    for path in sorted(p for p in root.rglob("*") if p.suffix in (".py", ".json", ".txt")):
        digest.update(
            f"{path.relative_to(root).as_posix()}\0{path.read_text('utf-8', 'replace')}\0".encode()
        )
    return digest.hexdigest()
