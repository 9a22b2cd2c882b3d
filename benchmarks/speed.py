"""Time and peak memory of judging a sample, against drawing it and against SciPy."""

import argparse
import contextlib
import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from benchmarks import timing
from benchmarks.table import power_of_two, show
from conformance.backend.child import Child
from conformance.backend.trial import Job
from conformance.catalog.case import Case
from conformance.catalog.defects.record import Pin
from conformance.catalog.tiers import TIERS
from conformance.files import InputError
from conformance.report.store import read_report
from conformance.runner import matrix
from conformance.runner.options import add_options
from conformance.runner.plan import Plan
from conformance.runner.planning import make_plan

COMPARED = TIERS["full"].draws
# The cases of the sample that SciPy is timed on.
YARDSTICK = ("gaussian", "float32")
REPEATS = 3


def afresh(busy: bool, function: Callable[..., Any], *arguments: Any) -> Any:
    """In a process of its own, so that its peak memory is its own."""
    with contextlib.closing(Child()) as child:
        if busy:
            child.call(timing.use_processor_time)
        return child.call(function, *arguments, patience=TIERS["deep"].patience)


def samples(plan: Plan) -> Iterator[list[Case]]:
    """For each selected kernel, the cases that share its headline sample."""
    groups = defaultdict(list)
    for case in plan.cases():
        cell, device = case.cell, plan.targets[case.device].device
        shares = not case.pinned and matrix.spec_of(case).uses_sample
        if (
            shares
            and cell
            and cell.headline
            and not device.why_not(cell.form.kernel, cell.kernel_dtype)
        ):
            groups[case[2:]].append(case)
    yield from groups.values()


def job_of(plan: Plan, case: Case, draws: int) -> Job:
    assert case.cell
    pin, spec = Pin(case.id, None, draws // case.cell.form.width), matrix.spec_of(case)
    return Job(case, spec.function, (), plan.targets[case.device], plan.seed, plan.tier, pin)


def costs(plan: Plan, sizes: list[int], busy: bool) -> Iterator[list[str]]:
    for cases in samples(plan):
        case = cases[0]
        for n in sizes:
            job = job_of(plan, case, n)
            cost = afresh(busy, timing.battery, job, cases)
            alone = afresh(busy, timing.drawing_alone, job, cost.plan)
            total = cost.drawing + cost.judging
            yield [
                f"{case.op} {case.dtype} on {case.device}",
                power_of_two(n),
                f"{alone:.3f} s",
                f"{cost.drawing:.3f} s",
                f"{total:.3f} s",
                f"{total / alone:.2f}×",
                f"{cost.peak_mib:.0f} MiB",
            ]


def against_scipy(plan: Plan, cases: list[Case], busy: bool) -> list[str]:
    job = job_of(plan, cases[0], COMPARED)
    # In turn, so that a shared machine's slow spells fall on both alike.
    turns = [
        (afresh(busy, timing.battery, job, cases).judging, afresh(busy, timing.scipy_pair, job))
        for _ in range(REPEATS)
    ]
    ours, theirs = map(min, zip(*turns, strict=True))
    return [cases[0].device, f"{ours:.3f} s", f"{theirs:.2f} s", f"{theirs / ours:.1f}×"]


def whole_run(path: Path) -> None:
    """Time in cases against time inside Paddle, in all and where the difference goes."""
    report, spent = read_report(path), defaultdict[str, list[float]](lambda: [0.0, 0.0])
    title = f"A {report['run']['tier']} run of {len(report['results']):,} cases"
    for result in report["results"]:
        for part in ("all", result["area"]):
            spent[part][0] += result.get("seconds", 0.0)
            spent[part][1] += result.get("paddle_seconds", 0.0)
    rows = [
        [part, f"{total:.1f} s", f"{inside:.1f} s", f"{total / inside:.2f}×" if inside else "-"]
        for part, (total, inside) in sorted(spent.items(), key=lambda item: -item[1][0])
    ]
    show(title, ["Area", "In cases", "Inside Paddle", "Ratio"], rows)


def measure(options: argparse.Namespace) -> None:
    options.rng_dtype = options.rng_dtype or ([] if options.rng_op else [YARDSTICK[1]])
    options.rng_op = options.rng_op or [YARDSTICK[0]]
    plan = make_plan(options)
    if not any(samples(plan)):
        raise InputError("no selected device has a kernel with a sample to judge")
    print(f"Paddle {plan.machine.facts['paddle']}, {os.cpu_count()} host cores")
    show(
        "Drawing and copying one sample, and the total with every case that shares it",
        ["Sample", "Draws", "Alone", "Beside judging", "Total", "Total ÷ alone", "Peak memory"],
        costs(plan, [2**power for power in options.powers], options.busy),
    )
    if compared := [cases for cases in samples(plan) if cases[0][2:4] == YARDSTICK]:
        show(
            f"Judging {power_of_two(COMPARED)} float32 normals, best of {REPEATS}",
            ["Device", "The suite", "`kstest` and `describe`", "Faster by"],
            (against_scipy(plan, cases, options.busy) for cases in compared),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser.add_argument, "device", "op", "dtype")
    parser.add_argument(
        "--powers",
        type=int,
        nargs="+",
        choices=range(16, 33),
        default=[20, 24, 28],
        metavar="P",
        help="draw 2^P values (default: 20 24 28)",
    )
    parser.add_argument(
        "--busy", action="store_true", help="count processor time, for a CPU that is shared"
    )
    parser.add_argument("--report", type=Path, help="only add up the times in this report.json")
    options = parser.parse_args()
    try:
        whole_run(options.report) if options.report else measure(options)
    except InputError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
