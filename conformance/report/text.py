"""A report as text for a terminal."""

import datetime
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable

from conformance.catalog.defects import DEFECTS
from conformance.catalog.dtypes import DTYPES
from conformance.catalog.helpers import HELPER_KERNELS
from conformance.catalog.ops import OPS
from conformance.report import fallbacks, fixes
from conformance.report.folder import DEFAULT
from conformance.report.model import Report, Result, lacks_own_kernel, never_reached

# What the grid shows for an op and dtype: its first outcome in this order.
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
# Merged runs that started further apart than this are of different nights.
ONE_NIGHT = datetime.timedelta(hours=12)
MOST_REASONS = 5
_ANSWERS = {True: "yes", False: "NO", None: "not judged"}


def cell_outcome(results: list[Result]) -> str:
    outcomes = {result["outcome"] for result in results}
    if any(map(lacks_own_kernel, results)):
        outcomes -= {"passed", "known-defect", "no-golden"}
    return next((outcome for outcome in CELL_WORDS if outcome in outcomes), "unsupported")


def failure(result: Result, folder: str) -> str:
    """What went wrong in one case, and how to see it again."""
    subject = " ".join(filter(None, (result["requirement"], result["op"], result["dtype"])))
    where = f" ({result['params']})" if result.get("params") else ""
    detail = result["detail"].replace("\n", "\n  ")
    text = f"{subject}{where} on {result['device']}: {detail}"
    if not result["repro"]:
        return text
    report = "" if folder == DEFAULT else f" --rng-report {shlex.quote(folder)}"
    return f"{text}\n  reproduce: python -m conformance repro {shlex.quote(result['id'])}{report}"


def rerun(report: Report, case_id: str) -> str:
    """The command that runs one case again as the report's run did."""
    before, after = rerun_on(report, case_id.rpartition("/")[2])
    return f"{before} {shlex.quote(case_id)} {after}"


def rerun_on(report: Report, device: str) -> tuple[str, str]:
    """That command for a device: what comes before the case's id, and what comes after it."""
    run = report["run"]
    own = (part for part in run.get("parts", [run]) if device in part["selection"]["devices"])
    profile = next((part["profile"] for part in own if part.get("profile")), None)
    after = [
        *("--rng-seed", str(run["seed"]), "--rng-tier", run["tier"]),
        *(["--rng-profile", profile] if profile else []),
        *(["--rng-strict"] if run["strict"] else []),
        *("--rng-report", "reports/rerun"),
    ]
    return "pytest --pyargs conformance --rng-case", shlex.join(after)


def summary(report: Report) -> list[str]:
    results, lines = report["results"], list[str]()
    for device in report["verdict"]["devices"]:
        lines += [*_grid(device, [r for r in results if r["device"] == device]), ""]
    lines += ["n/a: unsupported. known: fails only by known defects of Paddle.", ""]
    return [*lines, *excused(report), *_verdicts(report)]


def grid(results: list[Result]) -> tuple[list[str], dict[str, list[str | None]]]:
    """The dtypes, and for each op the outcome that stands for each of them."""
    cells = defaultdict(list)
    for result in results:
        if result["op"] and result["dtype"]:
            cells[result["op"], result["dtype"]].append(result)
    ops = in_order((op for op, _ in cells), OPS)
    dtypes = in_order((dtype for _, dtype in cells), DTYPES)
    return dtypes, {
        op: [cell_outcome(cells[op, t]) if (op, t) in cells else None for t in dtypes] for op in ops
    }


def in_order(names: Iterable[str], catalog: Iterable[str]) -> list[str]:
    """Each once. Those that another release wrote, and this one does not know, come last."""
    present = set(names)
    known = [name for name in catalog if name in present]
    return known + sorted(present.difference(known))


def _grid(device: str, results: list[Result]) -> list[str]:
    dtypes, cells = grid(results)
    rows = [[device, *dtypes]]
    rows += [[op, *(CELL_WORDS[o] if o else "" for o in row)] for op, row in cells.items()]
    widths = [max(len(row[column]) for row in rows) for column in range(len(rows[0]))]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def excused(report: Report) -> list[str]:
    results, lines = report["results"], []
    known = Counter(name for result in results for name in result.get("defects", ()))
    doubtful = {name for result in results for name in result.get("unconfirmed", ())}
    if known:
        lines.append("Known defects of Paddle:")
    for name in fixes.in_id_order(known):
        title = DEFECTS[name].title if name in DEFECTS else ""
        doubt = ", unconfirmed on this build" * (name in doubtful)
        lines.append(f"  {name:4}{title} ({cases(known[name])}{doubt})")
    lines += fixes.advice(report)
    advisories = defaultdict(list)
    for result in results:
        if result["outcome"] == "advisory":
            advisories[result["requirement"], result["op"], result["device"]].append(result)
    if advisories:
        lines.append("Advisories:")
    for (requirement, op, device), own in advisories.items():
        first, subject = own[0]["detail"].partition("\n")[0], f"{requirement} {op or ''}".strip()
        lines.append(f"  {subject} on {device}: {first} ({cases(len(own))})")
    if report["waivers"]:
        lines.append("Waivers:")
    for waiver in report["waivers"]:
        use = cases(waiver["used"]) if waiver["used"] else "UNUSED in this run"
        lines.append(
            f"  {waiver['scope']}, until {waiver['expires']}: {printable(waiver['reason'])} ({use})"
        )
    return [*lines, ""] if lines else []


def remarks(report: Report) -> list[str]:
    """What the run could have caught, and what to bear in mind about it."""
    run, alarms = report["run"], report["false_alarms"]
    tests, sensitivity = sum(alarms["tests"].values()), run["sensitivity"]
    power = (
        f"{tests:,} statistical tests at α = {alarms['alpha']:g} each. The {run['tier']} tier "
        f"catches an fp32 normal whose mean is off by {sensitivity['mean_shift']:g}σ, or its std "
        f"by {100 * sensitivity['std_error']:g}%."
    )
    return [
        *([power] if tests else []),
        *run["notes"],
        *(
            f"WARNING: on {device}, these fall back to the CPU, which breaks {broken}: {cells}"
            for device in report["verdict"]["devices"]
            for broken, cells in fallbacks.warnings(
                r for r in report["results"] if r["device"] == device
            )
        ),
        *broken_helpers(report),
        *nights(report),
        *gaps(report),
    ]


def broken_helpers(report: Report) -> list[str]:
    """Each once, even where the selection leaves out the helper's own case."""
    causes = ((r["device"], r.get("unsupported", {})) for r in report["results"])
    broken = Counter((d, why.get("lacks")) for d, why in causes if why.get("cause") == "broken")
    return [
        f"The helper kernel {name!r} is broken on {device}, so {cases(count)} could not be judged. "
        "To see why, run with --rng-op helpers."
        for (device, name), count in broken.items()
        if name in HELPER_KERNELS
    ]


def gaps(report: Report) -> list[str]:
    """Why a report is incomplete."""
    results, missing = report["results"], report["run"].get("missing", {})
    lines = [f"{device} is incomplete: {why}" for device, why in missing.items()]
    if left := sum(map(never_reached, results)):
        lines.append(f"Not run, because the run ended first: {cases(left)}.")
    troubles = Counter(r["host"] for r in results if "host" in r).most_common()
    if rest := troubles[MOST_REASONS:]:
        troubles[MOST_REASONS:] = [("other reasons", sum(count for _, count in rest))]
    return lines + [
        f"Not judged, because of the host and not the backend: {printable(why)} ({cases(count)})."
        for why, count in troubles
    ]


def nights(report: Report) -> list[str]:
    """A warning, if the report was merged from runs of different nights."""
    parts = report["run"].get("parts", ())
    try:
        starts = sorted(datetime.datetime.fromisoformat(p["started"]) for p in parts)
    except (KeyError, TypeError, ValueError):  # older merges do not say
        return []
    if not starts or starts[-1] - starts[0] <= ONE_NIGHT:
        return []
    return [
        f"WARNING: the merged runs are of different nights: the first started at "
        f"{starts[0].isoformat()}, the last at {starts[-1].isoformat()}. Is one left over?"
    ]


def answers(verdict: dict[str, bool | None]) -> dict[str, str]:
    stable = verdict["stream_stable"]
    return {
        "conformant": _ANSWERS[verdict["conformant"]],
        "stream-stable": "no golden" if stable is None else _ANSWERS[stable],
        "complete": _ANSWERS[verdict["complete"]],
    }


def verdict_line(verdict: dict[str, bool | None]) -> str:
    return ", ".join(f"{question}: {answer}" for question, answer in answers(verdict).items())


def conclusion(report: Report) -> str:
    """The verdict line of the whole run, which says if pytest's own selection dropped cases."""
    return ", ".join(filter(None, (verdict_line(report["verdict"]), filtered(report))))


def filtered(report: Report) -> str:
    selection, kept = report["run"]["selection"], len(report["results"])
    planned = selection.get("planned", selection["cases"]) if selection["filtered"] else kept
    return f"filtered: {kept:,} of {cases(planned)}" if kept < planned else ""


def _verdicts(report: Report) -> list[str]:
    devices = report["verdict"]["devices"]
    return [
        ", ".join(f"{count:,} {outcome}" for outcome, count in report["counts"].items()),
        *remarks(report),
        *(f"{name}: {verdict_line(own)}" for name, own in devices.items() if len(devices) > 1),
        conclusion(report),
    ]


def printable(line: str) -> str:
    """Someone else's text may not start a line or steer the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in line)


def cases(count: int) -> str:
    return f"{count:,} case{'s' * (count != 1)}"
