"""The part of a case that runs in the kernel process."""

import contextlib
import importlib
import re
import traceback
from dataclasses import dataclass, field
from typing import Any

from conformance.backend import elsewhere
from conformance.backend.child import overheard
from conformance.backend.health import DeviceLost, Watch
from conformance.backend.host import HostTrouble
from conformance.backend.kernels import clear_wrapper, require_forward, require_needs
from conformance.backend.lazy import paddle
from conformance.backend.script import Ended, Finding, Unsupported
from conformance.backend.trial import Job, NoGolden, Trial
from conformance.catalog.needs import FALLBACK
from conformance.catalog.ops import plain_cell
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
    # The device does not work in this process any more.
    trapped: bool = False
    # The findings may be due to an earlier case's trap. Only a new process can tell.
    doubtful: bool = False
    # The case judged its cell's large sample.
    sampled: bool = False


def prepare(target: Target) -> None:
    """Import what cases use, outside the first one's time limit. A worker may be on another host."""
    if (paddle.__version__, paddle.version.commit) != (target.paddle, target.commit):
        raise RuntimeError(f"this host has Paddle {paddle.__version__}, not the controller's build")
    import_cases()


def import_cases() -> None:
    specs()
    importlib.import_module("scipy.special")


def execute(job: Job, debug: bool = False) -> Evidence:
    """Raises HostTrouble."""
    if not group(job.case).endswith("/process"):
        elsewhere.dismiss()
    trial = Trial(job)
    if group(job.case).endswith("/huge"):
        bits = int(re.sub(r"\D", "", trial.cell.dtype))
        trial.needed_bytes += 2**31 * bits / 8
    watch = Watch(trial)
    with overheard(watch.hear):
        try:
            evidence = _judge(trial, watch, debug)
            evidence.doubtful = watch.follows_suspect()
            watch.prove(last_raised=bool(evidence.skipped))
        except DeviceLost as loss:
            if trouble := trial.host_trouble(str(loss), may_refuse=True):
                raise trouble from loss
            return _trap(trial, watch, loss)
    return evidence


def _trap(trial: Trial, watch: Watch, loss: DeviceLost) -> Evidence:
    if watch.borrowed:
        kernel, dtype = watch.borrowed
        note = f"needs the {dtype} kernel {kernel!r}, which is broken"
        extra = {"unsupported": {"cause": "broken", "lacks": kernel}}
        return Evidence(skipped="unsupported", notes=[note], extra=extra, trapped=True)
    before = [*(finding.message for finding in trial.findings), *trial.notes]
    message = "\n".join([str(loss), *(f"before that: {line}" for line in before)])
    repro = (watch.steps or trial.transcript).survival_program(3600)
    return Evidence([Finding("crashed", message, repro)], trapped=True)


def _judge(trial: Trial, watch: Watch, debug: bool) -> Evidence:
    job, skipped = trial.job, None
    try:
        if job.case.op and FALLBACK not in job.target.rulebook.needs_of(job.case):
            require_forward(trial)
            watch.find_witness()
        if job.function is spec_of(job.case).function:
            require_needs(trial)
        with contextlib.suppress(Ended):
            job.function(trial, *job.arguments)
            assert trial.judged, "the case checked nothing"
        clear_wrapper(trial)
    except Ended:
        pass
    except Unsupported as reason:
        skipped = "unsupported"
        trial.notes.append(str(reason))
        trial.extra["unsupported"] = {"cause": reason.cause, "lacks": reason.lacks}
    except NoGolden as reason:
        skipped = "no-golden"
        trial.notes.append(str(reason))
    except (DeviceLost, HostTrouble):
        raise
    except Exception as error:
        if trouble := trial.host_trouble(f"{type(error).__name__}: {error}"):
            raise trouble from error
        if debug:
            raise
        text = f"the output could not be judged\n{traceback.format_exc(limit=-3).strip()}"
        trial.findings.append(Finding("error", text, ""))
    check_predictions(trial)
    if trial.digest is not None:
        trial.extra["digest"] = f"{trial.digest:08x}"
    trial.extra["paddle_seconds"] = round(trial.paddle_seconds, 4)
    skipped = None if trial.findings else skipped
    return Evidence(trial.findings, skipped, trial.notes, trial.extra, sampled=trial.sampled)


def plain_call(trial: Trial) -> None:
    """The most ordinary use of the case's kernel. One that dies here dies in every case."""
    calls = trial.calls_of(plain_cell(trial.cell.form.kernel, trial.cell.kernel_dtype))
    trial.run(calls.values, 256)
    trial.judged = True
