"""Each fault of the zoo is caught by the requirement that names it, on real Paddle."""

import contextlib

import pytest
from faults import FAULTS
from keeper import BY_NAME, DEATHS, IN_THE_REGISTRY, Keeper, plan_on, results_of

from conformance.catalog.defects import DEFECTS
from conformance.catalog.requirements import REQUIREMENTS

# Where the fault is in a profile or a recording, the test in this folder that has it.
NOT_IN_A_KERNEL = {"CONTRACT-WAIVERS", "DISPATCH-ENGINE", "GOLD-BITS"}
# test_zoo_helpers.py has the faults of this one.
IN_A_HELPER = {"CONTRACT-HELPER"}
# Paddle's own code decides these, or they need gigabytes. Its known defects fail them.
IN_PADDLE = {
    "CONTRACT-HUGE",
    "GRAD-MISUSE",
    "GRAD-VIEW",
    "GRAPH-ORDER",
    "RANGE-WHOLE",
    "SEED-OBJECTS",
}


def sharing_processes(fault):
    return fault.op, fault.outcome in DEATHS or fault.requirements in IN_THE_REGISTRY


@pytest.fixture(scope="module")
def keeper(zoo_plugin):
    with contextlib.closing(Keeper(zoo_plugin)) as keeper:
        yield keeper


@pytest.mark.parametrize("fault", sorted(FAULTS, key=sharing_processes), ids=lambda f: f.name)
def test_caught(keeper, fault):
    for requirement in fault.requirements.split():
        result = keeper.catch(fault, requirement)
        symptoms = {finding["symptom"] for finding in result["findings"]}
        assert "error" not in symptoms, result["detail"]
        assert "a valid call raised" not in result["detail"]
        compile(result["repro"], result["id"], "exec")


def test_every_requirement_can_fail():
    in_the_zoo = {name for fault in FAULTS for name in fault.requirements.split()}
    assert set(REQUIREMENTS) - in_the_zoo == NOT_IN_A_KERNEL | IN_A_HELPER | IN_PADDLE
    assert in_the_zoo <= set(REQUIREMENTS)
    assert {defect.pin.case.partition("/")[0] for defect in DEFECTS.values()} >= IN_PADDLE


@pytest.mark.parametrize("name", ["std_cached", "crashes_on_empty"])
def test_reproduction_stands_alone(keeper, zoo_plugin, python, tmp_path, name):
    fault = BY_NAME[name]
    program = tmp_path / "repro.py"
    program.write_text(keeper.catch(fault, fault.requirements)["repro"])
    backends = {1: {**zoo_plugin, "ZOO_FAULT": name}, 0: zoo_plugin, 2: {}}
    for status, variables in backends.items():
        run = python(program, env={**variables, "PYTHONPATH": ""}, cwd=tmp_path)
        assert run.status == status, run.output


@pytest.mark.parametrize(
    ("name", "status", "conformant"), [("std_too_wide", 1, False), ("half_toward_zero", 0, True)]
)
def test_verdict_of_a_whole_run(suite, zoo_plugin, name, status, conformant):
    fault = BY_NAME[name]
    options = ("--rng-device=host_npu", f"--rng-op={fault.op}", f"--rng-dtype={fault.dtype}")
    run = suite(*options, "-k", "not process and not resume", env={**zoo_plugin, "ZOO_FAULT": name})
    assert run.status == status, run.output
    assert run.report["verdict"]["conformant"] is conformant
    assert run.results(requirement=fault.requirements, outcome=fault.outcome)


def test_faults_of_a_profile(zoo_plugin, tmp_path):
    profile = tmp_path / "profile.toml"
    profile.write_text(
        'format = 1\ndevice = "host_npu"\npaddle_cuda_kernels = ["gaussian"]\n'
        '[[waivers]]\nrequirement = "DIST-LAW"\nop = "uniform"\n'
        'reason = "old"\nexpires = 2020-01-01\n'
    )
    plan = plan_on(zoo_plugin, op=["gaussian"], dtype=["fp32"], profile=str(profile))
    results = results_of(plan, zoo_plugin, NOT_IN_A_KERNEL)
    failed = {result["requirement"] for result in results if result["outcome"] == "failed"}
    assert failed >= {"CONTRACT-WAIVERS", "DISPATCH-ENGINE"}


def test_a_sound_stream_that_changed(cli, zoo_plugin, tmp_path):
    profile = tmp_path / "profile.toml"
    profile.write_text('format = 1\ndevice = "host_npu"\ngolden = "golden"\n')
    options = {"device": "host_npu", "op": "gaussian_inplace", "dtype": "fp32", "profile": profile}
    recorded = cli(
        "golden", "record", *(f"--rng-{k}={v}" for k, v in options.items()), env=zoo_plugin
    )
    assert recorded.status == 0, recorded.output
    plan = plan_on(zoo_plugin, op=["gaussian_inplace"], dtype=["fp32"], profile=str(profile))
    results = results_of(plan, {**zoo_plugin, "ZOO_FAULT": "counts_before_drawing"}, ["GOLD-BITS"])
    # The fault leaves op seeds alone.
    assert {result["outcome"] for result in results} == {"failed", "passed"}
