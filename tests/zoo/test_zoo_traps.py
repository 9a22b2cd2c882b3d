"""A device error that outlives its call is charged to the case that caused it, and to no other."""

import contextlib
import os
from unittest import mock

import pytest
from keeper import plan_on

from conformance.backend.child import Child
from conformance.runner import supervisor

INVALID = "CONTRACT-INVALID/refusal/gaussian/float32/negative-std"
EMPTY = "CONTRACT-SHAPE/shape-zero-size/gaussian/float32/shifted"
ODD = "CONTRACT-SHAPE/shape-odd/gaussian/float32/shifted"
INNOCENT = "CONTRACT-SHAPE/shape-odd/truncated_gaussian_random/float32/"


@pytest.fixture(scope="module")
def plan(zoo_plugin):
    return plan_on(zoo_plugin, dtype=["fp32"])


@pytest.fixture
def runner(plan, zoo_plugin):
    with (
        mock.patch.dict(os.environ, zoo_plugin),
        mock.patch.object(supervisor, "Child", wraps=Child) as starts,
        contextlib.closing(supervisor.Supervisor(plan)) as runner,
    ):
        runner.starts = starts
        yield runner


def case_at(runner, start):
    return next(case for case in runner.plan.cases() if case.id.startswith(start))


def run(runner, start):
    return runner.run(case_at(runner, start))


def symptoms(result):
    return result["outcome"], [finding["symptom"] for finding in result.get("findings", ())]


def status_of(python, result, tmp_path, **variables):
    (tmp_path / "repro.py").write_text(result["repro"])
    return python(tmp_path / "repro.py", env={"PYTHONPATH": "", **variables}, cwd=tmp_path).status


@pytest.mark.parametrize("trap", ["raises copies", "launches", "waits", "raises launches aborts"])
def test_on_invalid_input(runner, python, tmp_path, trap):
    os.environ |= {"ZOO_FAULT": "traps_on_invalid", "ZOO_TRAP": trap}
    guilty = run(runner, INVALID)
    assert symptoms(guilty) == ("advisory", ["crashed"])
    assert run(runner, INNOCENT)["outcome"] == run(runner, ODD)["outcome"] == "passed"
    if "raises" in trap:
        assert status_of(python, guilty, tmp_path) == 1
    if trap == "raises copies":
        assert status_of(python, guilty, tmp_path, ZOO_FAULT="", PYTHONWARNINGS="error") == 0


@pytest.mark.parametrize("fault", ["traps_on_empty", "traps_without_helper"])
def test_on_valid_input(runner, fault):
    os.environ |= {"ZOO_FAULT": fault, "ZOO_TRAP": "launches"}
    assert symptoms(run(runner, EMPTY)) == ("crashed", ["crashed"])
    assert run(runner, INNOCENT)["outcome"] == "passed"


def test_in_a_borrowed_kernel(runner):
    os.environ |= {"ZOO_FAULT": "always_traps", "ZOO_TRAP": "launches"}
    borrower = run(runner, "ALIAS-LAW/one-law/gaussian_inplace")
    assert borrower["unsupported"] == {"cause": "broken", "lacks": "gaussian"}
    assert run(runner, INNOCENT)["outcome"] == "passed"


def test_before_any_kernel_has_worked(runner):
    os.environ |= {"ZOO_FAULT": "always_traps", "ZOO_TRAP": "raises launches"}
    assert run(runner, ODD)["outcome"] in ("failed", "crashed")
    assert run(runner, INNOCENT)["outcome"] == "passed"


def be_the_first_process(trial):
    os.environ["ZOO_FIRST"] = str(os.getpid())
    trial.judged = True


def test_in_the_second_process(runner):
    os.environ |= {"ZOO_FAULT": "traps_in_second_process", "ZOO_TRAP": "launches"}
    runner.gather(case_at(runner, ODD), be_the_first_process)
    cases = {c.op: c for c in runner.plan.cases() if c.requirement == "SEED-PROCESS"}
    assert symptoms(runner.run(cases["gaussian"])) == ("crashed", ["crashed"])
    assert runner.run(cases["truncated_gaussian_random"])["outcome"] == "passed"


@pytest.mark.parametrize("fault", ["always_raises", "claims_no_memory"])
def test_a_kernel_that_only_raises_is_red_and_keeps_its_process(runner, fault):
    os.environ["ZOO_FAULT"] = fault
    for start in (ODD, EMPTY, INNOCENT, ODD, EMPTY):
        expected = ("passed", []) if start == INNOCENT else ("failed", ["raised"])
        assert symptoms(run(runner, start)) == expected
    assert runner.starts.call_count == 1


def test_in_pytests_own_process(suite, zoo_plugin):
    """With warnings as errors too, which must not turn Paddle's import into a crash."""
    run = suite(
        *("--rng-device=host_npu", "--rng-op=gaussian", "--rng-dtype=fp32", "-k", "CONTRACT-"),
        *("-n0", "-W", "error"),
        env={**zoo_plugin, "ZOO_FAULT": "traps_on_invalid", "PYTHONWARNINGS": "error"},
    )
    assert run.status != 0, run.output
    assert run.outcomes.pop(f"{INVALID}/host_npu:0") == "advisory"
    assert run.report["counts"].keys() <= {"advisory", "passed", "not-run"}
    assert run.report["counts"]["advisory"] == 1
    left = run.results(outcome="not-run")
    assert left
    assert f" {len(left)} not run" in run.output
    assert all(INVALID in result["host"] for result in left)
