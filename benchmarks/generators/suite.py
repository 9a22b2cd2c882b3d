"""Runs the full tier on a plug-in that draws from one generator, until a case fails."""

import contextlib
import os
import runpy
from argparse import Namespace
from pathlib import Path

import psutil

from benchmarks.generators import Verdict
from conformance.runner import matrix
from conformance.runner.planning import make_plan
from conformance.runner.supervisor import Supervisor

HERE = Path(__file__).parent
# The starts of the ids of the cases that are about the generator itself, the cheapest first.
FIRST = (
    "INDEP-SERIES/tuples/uniform/float32/shifted",
    "DIST-PRECISION/source-bits/uniform/float32/shifted",
    "INDEP-SERIES",
    "INDEP-LAG",
)
SELECTION = Namespace(
    rng_device=["host_npu"],
    rng_op=["uniform", "randint"],
    rng_dtype=["float32", "float64", "int32"],
    rng_tier="full",
)


def build(folder: Path) -> None:
    example = runpy.run_path(str(HERE.parents[1] / "examples/host_backend/build.py"))
    built = example["build"](folder / "plugin", [example["RUNTIME"], HERE / "plugin.cc"])
    os.environ["CUSTOM_DEVICE_ROOT"] = str(built)


def verdict(generator: str) -> Verdict:
    """The statistical cases, those of FIRST before the rest. The time to start is not counted."""
    os.environ["GENERATOR"] = generator
    plan = make_plan(SELECTION)
    cases = [case for case in plan.cases() if matrix.spec_of(case).statistical]
    cases.sort(key=lambda case: [not case.id.startswith(start) for start in FIRST])
    with contextlib.closing(Supervisor(plan)) as runner:
        runner.run(next(case for case in plan.cases() if case.requirement == "DISPATCH-DEVICE"))
        started = _processor_time()
        results = map(runner.run, cases)
        failed = next((result["id"] for result in results if result["outcome"] == "failed"), "")
        return Verdict(failed.rpartition("/")[0], _processor_time() - started)


def _processor_time() -> float:
    """Of this process and the kernel process."""
    own = psutil.Process()
    return float(sum(sum(process.cpu_times()[:2]) for process in (own, *own.children())))
