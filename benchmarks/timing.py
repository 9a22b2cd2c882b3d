"""The parts of the speed benchmark that run in a kernel process, as a case would."""

import resource
import sys
import time
from collections import deque
from typing import NamedTuple

from conformance.backend.discovery import open_device
from conformance.backend.probes import drawing
from conformance.backend.sample import sample_of
from conformance.backend.script import Ended
from conformance.backend.tensors import read
from conformance.backend.trial import Job, Trial
from conformance.catalog.case import Case
from conformance.runner import matrix


class Cost(NamedTuple):
    # Seconds inside Paddle, which judging on other threads may slow down, and all the rest.
    drawing: float
    judging: float
    peak_mib: float
    plan: tuple[int, int, int, int]


def use_processor_time() -> None:
    """Have this process's clock, which the suite reads too, stop while others use the core."""
    time.perf_counter = time.process_time


def _warmed_up(job: Job) -> Trial:
    """Imports and the device's first call are paid once a run, not once a sample."""
    open_device(job.target.device)
    trial = Trial(job)
    trial.calls.values(256)
    trial.cell.law.grid()
    return trial


def drawing_alone(job: Job, plan: tuple[int, int, int, int]) -> float:
    """Seconds that the calls of a sample and their copies to the host take, with no judging."""
    trial = _warmed_up(job)
    started = time.perf_counter()
    deque(map(read, drawing.outputs(trial.calls.draw, *plan)), maxlen=0)
    return time.perf_counter() - started


def battery(job: Job, cases: list[Case]) -> Cost:
    """Draw the job's sample once, and put it through every one of `cases`."""
    trial = _warmed_up(job)
    specs, started = [matrix.spec_of(case) for case in cases], time.perf_counter()
    try:
        for spec in specs:
            spec.function(trial, *spec.arguments)
    except Ended:
        raise RuntimeError(trial.findings[-1].message) from None
    judging = time.perf_counter() - started - trial.paddle_seconds
    unit = 2**20 if sys.platform == "darwin" else 2**10
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit
    return Cost(trial.paddle_seconds, judging, peak, sample_of(trial).plan)


def scipy_pair(job: Job) -> float:
    """Seconds that kstest and describe take on as many values, from the same kernel."""
    from scipy import stats

    trial = _warmed_up(job)
    x, law = trial.calls.values(trial.size), trial.cell.law
    started = time.perf_counter()
    stats.kstest(x, getattr(stats, law.family)(*law.arguments).cdf)
    stats.describe(x)
    return time.perf_counter() - started
