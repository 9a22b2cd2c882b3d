"""The part of a case that runs in the kernel process."""

import traceback
from dataclasses import dataclass, field
from typing import Any

from conformance.backend import elsewhere
from conformance.backend.kernels import require_forward, require_needs
from conformance.backend.lazy import paddle
from conformance.backend.script import Ended, Finding, Unsupported
from conformance.backend.trial import Job, NoGolden, Trial
from conformance.catalog.op import Cell
from conformance.catalog.ops import OPS
from conformance.catalog.target import Target
from conformance.checks.predictions import check_predictions
from conformance.runner.matrix import spec_of, specs
from conformance.runner.plan import group


@dataclass
class Evidence:
    """What a case showed, before known defects, levels and waivers are applied."""

    findings: list[Finding] = field(default_factory=list)
    # "unsupported" or "no-golden", if the case was not judged.
    skipped: str | None = None
    notes: list[str] = field(default_factory=list)
    extra: dict[str, Any] = field(default_factory=dict)


def prepare(target: Target) -> None:
    """Import the cases, outside the first one's time limit. A worker may be on another host."""
    if (paddle.__version__, paddle.version.commit) != (target.paddle, target.commit):
        raise RuntimeError(f"this host has Paddle {paddle.__version__}, not the controller's build")
    specs()


def execute(job: Job, debug: bool = False) -> Evidence:
    if not group(job.case).endswith("/process"):
        elsewhere.dismiss()
    trial, skipped = Trial(job), None
    try:
        if job.case.op:
            require_forward(trial)
        if job.function is spec_of(job.case).function:
            require_needs(trial)
        job.function(trial, *job.arguments)
        assert trial.judged, "the case checked nothing"
        if synchronize := trial.device.traits.synchronize:
            trial.run(synchronize)  # so that a late fault is charged to this case
    except Ended:
        pass
    except Unsupported as reason:
        skipped = "unsupported"
        trial.notes.append(str(reason))
        trial.extra["unsupported"] = {"cause": reason.cause, "lacks": reason.lacks}
    except NoGolden as reason:
        skipped = "no-golden"
        trial.notes.append(str(reason))
    except Exception:
        if debug:
            raise
        text = f"the output could not be judged\n{traceback.format_exc(limit=-3).strip()}"
        trial.findings.append(Finding("error", text, ""))
    check_predictions(trial)
    if trial.digest is not None:
        trial.extra["digest"] = f"{trial.digest:08x}"
    trial.extra["paddle_seconds"] = round(trial.paddle_seconds, 4)
    return Evidence(trial.findings, None if trial.findings else skipped, trial.notes, trial.extra)


def plain_call(trial: Trial) -> None:
    """The most ordinary use of the case's kernel. One that dies here dies in every case."""
    op = OPS[trial.cell.form.kernel]
    calls = trial.calls_of(Cell(op, trial.cell.kernel_dtype, op.params[0]))
    trial.run(calls.values, 256)
    trial.judged = True
