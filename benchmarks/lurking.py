"""Judges every sample at many times its size. Exits 1 if no known defect explains a failure.

A fault that fails its case on one seed in thousands fails it at 16 times the size on nearly all.
"""

import argparse
import contextlib
import importlib
import sys
from collections import defaultdict
from dataclasses import replace

from benchmarks.table import show
from conformance.backend.trial import Trial
from conformance.catalog.case import Case
from conformance.catalog.defects.record import Pin
from conformance.catalog.dtypes import COMPLEX
from conformance.catalog.tiers import LARGEST_CALL
from conformance.files import InputError
from conformance.runner import matrix
from conformance.runner.options import add_options
from conformance.runner.outcome import decide
from conformance.runner.plan import Plan, make_plan
from conformance.runner.supervisor import Supervisor

TIMES, TIMES_IF_LARGE = 16, 4


def enlarged(trial: Trial) -> None:
    """The case itself, with a larger sample."""
    cell = trial.cell
    size = trial.size * (TIMES if trial.size < LARGEST_CALL else TIMES_IF_LARGE)
    if cell.params.op_seeded:  # a second call would repeat the first
        size = min(size, LARGEST_CALL // (cell.form.bulk * (1 + (cell.dtype in COMPLEX))))
    trial.job = replace(trial.job, pin=Pin(trial.case.id, None, size))
    matrix.spec_of(trial.case).function(trial)


def judges_a_sample(case: Case) -> bool:
    alone = case.check in ("whole-law", "possible-or-refused")
    return not case.pinned and (alone or matrix.spec_of(case).uses_sample)


def survey(plan: Plan) -> bool:
    judged, failing = set(), defaultdict(set)
    # By its module's name, which a kernel process can import even when this is __main__.
    body = importlib.import_module("benchmarks.lurking").enlarged
    with contextlib.closing(Supervisor(plan)) as supervisor:
        for case in sorted(filter(judges_a_sample, plan.cases()), key=lambda case: case[2:]):
            evidence, name = supervisor.gather(case, body), "/".join(case[2:])
            if not evidence.skipped:
                judged.add(name)
                findings = [finding.record() for finding in evidence.findings]
                decision = decide(plan.targets[case.device], case, findings, strict=False)
                if findings:
                    for cause in decision.extra.get("defects", ["none"]):
                        failing[cause].add(
                            f"{name} ({case.requirement})" if cause == "none" else name
                        )
    rows = [
        [cause, len(names), ", ".join(sorted(names))] for cause, names in sorted(failing.items())
    ]
    show(f"Failures among {len(judged)} samples", ["Known defect", "Number", "Samples"], rows)
    return "none" not in failing


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser.add_argument, "device", "op", "dtype", "seed")
    try:
        return int(not survey(make_plan(parser.parse_args())))
    except InputError as error:
        parser.error(str(error))


if __name__ == "__main__":
    sys.exit(main())
