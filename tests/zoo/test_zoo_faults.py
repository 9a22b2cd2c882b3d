"""Each fault of the zoo is caught by the requirement that names it, on real Paddle."""

import contextlib
from dataclasses import replace

import pytest
from faults import FAULTS, MISTAKES
from in_python import BROKEN
from keeper import BY_NAME, DEATHS, IN_THE_REGISTRY, Keeper, plan_on, results_of, with_device

from conformance.catalog.defects import DEFECTS
from conformance.catalog.requirements import REQUIREMENTS
from conformance.report.causes import IN_THE_STREAM, IN_THE_VALUES, causes

# Where the fault is in a profile or a recording, the test in this folder that has it.
NOT_IN_A_KERNEL = {"CONTRACT-WAIVERS", "DISPATCH-ENGINE", "GOLD-BITS"}
# test_zoo_helpers.py has the faults of this one.
IN_A_HELPER = {"CONTRACT-HELPER"}
# Paddle's own code decides these, or they need gigabytes. Its known defects fail them.
IN_PADDLE = {
    "CONTRACT-HUGE",
    "DISPATCH-FALLBACK",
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


@pytest.mark.parametrize(
    "fault",
    [
        pytest.param(fault, id=fault.name, marks=pytest.mark.xdist_group(f"zoo-{fault.op}"))
        for fault in sorted(FAULTS, key=sharing_processes)
    ],
)
def test_caught_and_diagnosed(keeper, fault):
    results = [keeper.catch(fault, requirement) for requirement in fault.requirements.split()]
    for result in results:
        symptoms = {finding["symptom"] for finding in result["findings"]}
        assert "error" not in symptoms, result["detail"]
        assert "a valid call raised" not in result["detail"]
        compile(result["repro"], result["id"], "exec")
    if keeper.op:  # its process is alive
        results += keeper.beside(fault, "DIST-LAW", "DIST-TAILS", "DIST-PRECISION")
    kind = next((kind for kind, names in MISTAKES.items() if fault.name in names.split()), "")
    found = causes(results)
    said = [(cause.kind, cause.title, cause.finding) for cause in found]
    assert [cause.kind for cause in found] == [kind] * bool(found), said


def test_every_kind_of_mistake_is_in_the_zoo():
    assert set(MISTAKES) >= {*IN_THE_STREAM, *IN_THE_VALUES}
    assert {name for names in MISTAKES.values() for name in names.split()} <= set(BY_NAME)


def test_every_requirement_can_fail():
    in_the_zoo = {name for fault in FAULTS for name in fault.requirements.split()}
    in_python = {name.partition("/")[0] for name, _ in BROKEN}
    others = NOT_IN_A_KERNEL | IN_A_HELPER | IN_PADDLE
    assert set(REQUIREMENTS) - in_the_zoo - in_python == others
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
    outcomes = {result["requirement"]: result["outcome"] for result in results}
    assert (outcomes["CONTRACT-WAIVERS"], outcomes["DISPATCH-ENGINE"]) == ("failed", "unsupported")
    assert any("cannot be proved" in result["detail"] for result in results)

    card = with_device(plan, multiprocessors=132, threads_per_multiprocessor=2048)
    (result,) = results_of(card, zoo_plugin, ["DISPATCH-ENGINE"])
    assert result["outcome"] == "failed"


def test_a_known_hang_is_launched_on_a_card_only_by_its_id(zoo_plugin):
    """The zoo's binomial returns, so it can stand for a card's."""
    variables = {**zoo_plugin, "ZOO_FAULT": "binomial_first_count"}
    plan = plan_on(variables, op=["binomial"], dtype=["fp32"])
    plan = with_device(plan, multiprocessors=132, threads_per_multiprocessor=2048)
    name = "CONTRACT-INVALID/refusal/binomial/float32/not-a-number/host_npu:0"
    results = {r["id"]: r for r in results_of(plan, variables, ["CONTRACT-INVALID"])}
    assert results.pop(name)["unsupported"] == {"cause": "hazard", "lacks": "G23"}
    assert "unsupported" not in {result["outcome"] for result in results.values()}
    (asked,) = results_of(replace(plan, ids=(name,)), variables)
    assert asked["outcome"] != "unsupported"


def test_the_cases_for_cinn_can_pass_and_fail(zoo_plugin):
    """This build has no CINN, so to_static ignores the request. Only the cases' code is tried."""
    plan = with_device(plan_on(zoo_plugin, op=["gaussian"], dtype=["fp32"]), cinn=True)
    plan = replace(plan, ids=tuple(case.id for case in plan.cases() if "cinn" in case.check))
    assert [r["outcome"] for r in results_of(plan, zoo_plugin)] == ["passed"] * 4
    stuck = results_of(plan, {**zoo_plugin, "ZOO_FAULT": "never_advances"})
    failed = {result["requirement"] for result in stuck if result["outcome"] == "failed"}
    assert failed == {"GRAPH-CALLS", "GRAPH-ADVANCE"}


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
