"""A report as text for a terminal."""

import datetime
import re
import shlex
from collections import Counter, defaultdict

from conformance.catalog.defects import DEFECTS
from conformance.catalog.dtypes import DTYPES
from conformance.catalog.helpers import HELPER_KERNELS
from conformance.catalog.ops import OPS
from conformance.report import fallbacks, fixes
from conformance.report.causes import Cause, causes
from conformance.report.folder import DEFAULT
from conformance.report.model import Report, Result, lacks_own_kernel, never_reached
from conformance.report.order import CELL_WORDS as CELL_WORDS
from conformance.report.order import in_order as in_order
from conformance.report.table import WORDS, Table, is_general, table
from conformance.report.unjudged import unjudged

# A longer grid has its families folded. Further causes and advisories are only counted.
MOST_ROWS, MOST_CAUSES, MOST_ADVISORIES, MOST_NAMES = 45, 12, 10, 8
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
    return "\n".join([text, *_how_to_reproduce(result, folder)])


def _how_to_reproduce(result: Result, folder: str) -> list[str]:
    report = "" if folder == DEFAULT else f" --rng-report {shlex.quote(folder)}"
    line = f"  reproduce: python -m conformance repro {shlex.quote(result['id'])}{report}"
    return [line] if result["repro"] else []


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
    return f"{variables(report)}pytest --pyargs conformance --rng-case", shlex.join(after)


def variables(report: Report) -> str:
    """The run's environment, as the start of a shell command."""
    given = report["environment"].get("variables", {}).items()
    return "".join(f"{k}={shlex.quote(v)} " for k, v in given if re.fullmatch(r"[A-Za-z_]\w*", k))


def summary(report: Report, folder: str = DEFAULT) -> list[str]:
    """It ends with what matters most: the diagnoses, and the verdicts."""
    results, lines, words = report["results"], list[str](), set[str]()
    # Cards of one kind mostly give one grid, which is then printed once.
    alike = defaultdict(list)
    for device in report["verdict"]["devices"]:
        own = table((r for r in results if r["device"] == device), MOST_ROWS)
        alike[tuple(_grid(own))].append(device)
        words.update(own.words)
    for rows, devices in alike.items():
        lines += [f"{', '.join(devices)}:", *rows, ""]
    lines += [f"{word}: {WORDS[word]}" for word in in_order(words - {"ok"}, WORDS)] + [""]
    if skipped := unjudged(results):
        lines += ["Not judged:", *(f"  {cases(u.total)}: {u.why}. {u.advice}" for u in skipped), ""]
    lines += [*excused(report), *remarks(report), *diagnoses(report, folder), *_verdicts(report)]
    return [printable(line) for line in lines]


def diagnoses(report: Report, folder: str) -> list[str]:
    found, lines = causes(report["results"]), []
    for cause in found[:MOST_CAUSES]:
        lines += [
            f"{cause.subject}: {cause.title[:200]} ({cases(len(cause.results))})",
            *(f"  {line[:300]}" for line in (cause.finding, *reach(cause)) if line),
            *_how_to_reproduce(cause.lead, folder),
        ]
    if rest := found[MOST_CAUSES:]:
        lines.append(f"And {len(rest)} more, in: {some([cause.root for cause in rest], 30)}")
    heading = f"What is wrong: {len(found)} cause{'s' * (len(found) != 1)}. -v lists every case."
    return ["", heading, *lines, ""] if found else []


def reach(cause: Cause) -> list[str]:
    """What else a cause makes fail."""
    lines = [f"fails {some(cause.requirements)}"] * (cause.kind != "missing")
    return lines + [f"also fails, being built on it: {some(cause.folded)}"] * bool(cause.folded)


def some(names: list[str], most: int = MOST_NAMES) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)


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


def _grid(own: Table) -> list[str]:
    rows = [["", *own.columns, "known defects"]]
    for name, cells in own.rows.items():
        defects = fixes.in_id_order({name for cell in cells.values() for name in cell.defects})
        words = (cells[column].word if column in cells else "" for column in own.columns)
        rows.append([name, *words, " ".join(defects)])
    widths = [max(len(row[column]) for row in rows) for column in range(len(rows[0]))]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def known_defects(report: Report) -> list[tuple[str, str, str]]:
    """Each one's id, title and extent. Those that touch every op come first."""
    results = report["results"]
    known = Counter(name for result in results for name in result.get("defects", ()))
    doubtful = {name for result in results for name in result.get("unconfirmed", ())}
    return [
        (
            name,
            DEFECTS[name].title if name in DEFECTS else "",
            f"{'in every op, so not in the grid; ' * is_general(name)}{cases(known[name])}"
            + ", unconfirmed on this build" * (name in doubtful),
        )
        for name in sorted(fixes.in_id_order(known), key=lambda name: not is_general(name))
    ]


def excused(report: Report) -> list[str]:
    known = [f"  {name:4}{title} ({extent})" for name, title, extent in known_defects(report)]
    heading = ["Known defects of Paddle (python -m conformance explain ID):"] * bool(known)
    lines = [*heading, *known, *fixes.advice(report), *_advisories(report), *waivers(report)]
    return [*lines, ""] if lines else []


def _advisories(report: Report) -> list[str]:
    found = causes(report["results"], ("advisory",))
    lines = [
        f"  {some(c.requirements)} {c.subject}: {c.title[:200]} ({cases(len(c.results))})"
        for c in found[:MOST_ADVISORIES]
    ]
    if rest := found[MOST_ADVISORIES:]:
        lines.append(f"  and more in: {some([cause.root for cause in rest], 30)}")
    return ["Advisories:", *lines] if lines else []


def waivers(report: Report) -> list[str]:
    lines = ["Waivers:"] if report["waivers"] else []
    for waiver in report["waivers"]:
        use = cases(waiver["used"]) if waiver["used"] else "UNUSED in this run"
        lines.append(
            f"  {waiver['scope']}, until {waiver['expires']}: {printable(waiver['reason'])} ({use})"
        )
    return lines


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
        *(f"{name}: {verdict_line(own)}" for name, own in devices.items() if len(devices) > 1),
        conclusion(report),
    ]


def printable(line: str) -> str:
    """Someone else's text may not start a line or steer the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in line)


def cases(count: int) -> str:
    return f"{count:,} case{'s' * (count != 1)}"
