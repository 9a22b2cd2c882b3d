"""Trouble of the host is never charged to a kernel."""

import os
import re
import resource
import time
from dataclasses import replace
from pathlib import Path

import pytest
from test_zoo_traps import EMPTY, ODD, case_at, plan, run, runner  # noqa: F401 (fixtures)

from conformance.files import InputError
from conformance.runner import matrix

# ruff: noqa: F811
LAW = "DIST-LAW/law/gaussian/float32/shifted"


def test_a_kill_from_outside_costs_one_case(runner):
    os.environ["ZOO_FAULT"] = "killed_from_outside"
    result = run(runner, EMPTY)
    assert result["outcome"] == "not-run"
    assert "SIGKILL" in result["host"] and "memory" in result["host"]
    assert runner.starts.call_count == 1

    os.environ["ZOO_SIGNAL"] = "TERM"
    assert run(runner, ODD)["outcome"] == "passed"
    case = case_at(runner, EMPTY)
    spec = matrix.spec_of(case)
    with pytest.raises(InputError, match=f"{EMPTY}.* could not be run.*SIGTERM"):
        runner.gather(case, spec.function, *spec.arguments)


def test_a_full_card(runner):
    os.environ["ZOO_FAULT"] = "card_is_full"
    result = run(runner, LAW)
    assert result["outcome"] == "not-run"
    assert "host_npu:0 is short of memory" in result["host"]


def leave_little_memory(trial):
    used = int(re.search(r"VmSize:\s+(\d+)", Path("/proc/self/status").read_text())[1])
    resource.setrlimit(resource.RLIMIT_AS, (1024 * used + 2**20, resource.RLIM_INFINITY))
    trial.judged = True


def draw_much(trial):
    trial.draw(2**26)


def hang(trial):
    time.sleep(600)


def test_little_memory_under_ulimit(runner):
    case, patient = case_at(runner, ODD), runner.plan
    for body in (draw_much, hang):
        runner.plan = patient
        runner.gather(case, leave_little_memory)
        runner.plan = replace(patient, patience=2 if body is hang else 120)
        with pytest.raises(InputError, match="short of memory"):
            runner.gather(case, body)
    runner.plan = patient
    assert runner.run(case)["outcome"] == "passed"


def test_discovery_under_ulimit(python):
    program = (
        "import resource; from conformance.backend.discovery import discover\n"
        "resource.setrlimit(resource.RLIMIT_AS, (400 * 2**20,) * 2); discover()"
    )
    output = python("-c", program, env={"OPENBLAS_NUM_THREADS": "1"}).output
    assert "Paddle cannot start: the host is short of memory" in output


def test_a_case_after_an_interrupted_one_gets_its_own_result(runner):
    runner.on_progress = lambda case, progress: pytest.fail("as pytest-timeout does")
    with pytest.raises(pytest.fail.Exception):
        run(runner, LAW)
    assert run(runner, "CONTRACT-SHAPE/shape-odd/rrelu/")["outcome"] == "unsupported"
    assert run(runner, ODD)["outcome"] == "passed"
