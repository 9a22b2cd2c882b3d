"""A report as text for a terminal."""

import shlex
from collections import Counter, defaultdict

from conformance.catalog.defects import DEFECTS
from conformance.catalog.dtypes import DTYPES
from conformance.catalog.ops import OPS
from conformance.report.model import Report, Result

# What a cell of the grid shows: its first outcome in this order.
CELL_WORDS = {
    "crashed": "CRASHED",
    "timed-out": "TIMED-OUT",
    "failed": "FAILED",
    "not-run": "NOT-RUN",
    "waived": "waived",
    "advisory": "advisory",
    "known-defect": "known",
    "passed": "ok",
    "no-golden": "no-golden",
    "unsupported": "n/a",
}
_ANSWERS = {True: "yes", False: "NO", None: "not judged"}


def cell_outcome(results: list[Result]) -> str:
    outcomes = {result["outcome"] for result in results}
    return next(outcome for outcome in CELL_WORDS if outcome in outcomes)


def failure(result: Result, folder: str) -> str:
    """What went wrong in one case, and how to see it again."""
    subject = " ".join(filter(None, (result["requirement"], result["op"], result["dtype"])))
    where = f" ({result['params']})" if result["params"] else ""
    detail = result["detail"].replace("\n", "\n  ")
    text = f"{subject}{where} on {result['device']}: {detail}"
    if not result["repro"]:
        return text
    report = "" if folder == "reports/latest" else f" --rng-report {shlex.quote(folder)}"
    return f"{text}\n  reproduce: python -m conformance repro {shlex.quote(result['id'])}{report}"


def summary(report: Report) -> list[str]:
    results, lines = report["results"], list[str]()
    for device in report["verdict"]["devices"]:
        lines += [*_grid(device, [r for r in results if r["device"] == device]), ""]
    lines += ["n/a: unsupported. known: fails only by known defects of Paddle.", ""]
    return [*lines, *_excused(report), *_verdicts(report)]


def _grid(device: str, results: list[Result]) -> list[str]:
    cells = defaultdict(list)
    for result in results:
        cells[result["op"], result["dtype"]].append(result)
    ops = [op for op in OPS if any((op, dtype) in cells for dtype in DTYPES)]
    dtypes = [dtype for dtype in DTYPES if any((op, dtype) in cells for op in ops)]
    rows = [[device, *dtypes]] + [
        [op, *(CELL_WORDS[cell_outcome(cells[op, t])] if (op, t) in cells else "" for t in dtypes)]
        for op in ops
    ]
    widths = [max(len(row[column]) for row in rows) for column in range(len(rows[0]))]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _excused(report: Report) -> list[str]:
    results, lines = report["results"], []
    known = Counter(name for result in results for name in result.get("defects", ()))
    doubtful = {name for result in results for name in result.get("unconfirmed", ())}
    if known:
        lines.append("Known defects of Paddle:")
    for name in sorted(known, key=lambda name: (name[0], len(name), name)):
        title = DEFECTS[name].title if name in DEFECTS else ""
        doubt = ", unconfirmed on this build" * (name in doubtful)
        lines.append(f"  {name:4}{title} ({_cases(known[name])}{doubt})")
    advisories = defaultdict(list)
    for result in results:
        if result["outcome"] == "advisory":
            advisories[result["requirement"], result["op"], result["device"]].append(result)
    if advisories:
        lines.append("Advisories:")
    for (requirement, op, device), own in advisories.items():
        first, subject = own[0]["detail"].partition("\n")[0], f"{requirement} {op or ''}".strip()
        lines.append(f"  {subject} on {device}: {first} ({_cases(len(own))})")
    if report["waivers"]:
        lines.append("Waivers:")
    for waiver in report["waivers"]:
        use = _cases(waiver["used"]) if waiver["used"] else "UNUSED in this run"
        lines.append(f"  {waiver['scope']}, until {waiver['expires']}: {waiver['reason']} ({use})")
    return [*lines, ""] if lines else []


def _verdicts(report: Report) -> list[str]:
    run, verdict, alarms = report["run"], report["verdict"], report["false_alarms"]
    tests, sensitivity = sum(alarms["tests"].values()), run["sensitivity"]
    lines = [
        ", ".join(f"{count:,} {outcome}" for outcome, count in report["counts"].items()),
        f"{tests:,} statistical tests at α = {alarms['alpha']:g} each. The {run['tier']} tier catches "
        f"an fp32 normal whose mean is off by {sensitivity['mean_shift']:g}σ, or its std by "
        f"{100 * sensitivity['std_error']:g}%.",
        *run["notes"],
    ]
    named = list(verdict["devices"].items()) if len(verdict["devices"]) > 1 else []
    for name, own in [*named, ("", verdict)]:
        stable = "no golden" if own["stream_stable"] is None else _ANSWERS[own["stream_stable"]]
        lines.append(
            f"{name + ': ' if name else ''}conformant: {_ANSWERS[own['conformant']]}, "
            f"stream-stable: {stable}, complete: {_ANSWERS[own['complete']]}"
        )
    return lines


def _cases(count: int) -> str:
    return f"{count:,} case{'s' * (count != 1)}"
