"""A kernel that kills or hangs its process costs its own cases, and not the run."""

import pytest

TRUNCATED = "truncated_gaussian_random"
CHEAP = ("--rng-device=host_npu", "-k", "test_same_seed or test_every_reseed or test_one_law")


def outcomes(run, **wanted):
    return {result["outcome"] for result in run.results(**wanted)}


def assert_complete_and_red(run):
    assert run.status == 1, run.output
    assert run.report["verdict"]["complete"] is True
    assert run.report["verdict"]["conformant"] is False


@pytest.mark.parametrize(
    ("fault", "workers", "op", "outcome", "says"),
    [
        ("aborts", [], TRUNCATED, "crashed", "SIGABRT"),
        ("throws", ["-n2"], "gaussian_inplace", "crashed", "the zoo's kernel threw"),
        ("exits_zero", [], "random", "crashed", "exited with status 0"),
        ("exits_zero", ["-n2"], "random", "crashed", "exited with status 0"),
        ("hangs", ["-n2", "--rng-timeout=8"], TRUNCATED, "timed-out", "still running after"),
    ],
)
def test_each_way_to_die(suite, zoo_plugin, fault, workers, op, outcome, says):
    selection = (f"--rng-op=gaussian,{op},uniform", "--rng-dtype=fp32")
    run = suite(*CHEAP, *selection, *workers, env={**zoo_plugin, "ZOO_FAULT": fault})
    assert_complete_and_red(run)
    ours = [r for r in run.results(op=op) if r["outcome"] != "unsupported"]
    assert {r["outcome"] for r in ours} == {outcome}
    assert all(says in result["detail"] for result in ours)
    assert outcomes(run, op="gaussian") == outcomes(run, op="uniform") == {"passed"}


@pytest.mark.parametrize(
    ("fault", "options", "outcome"),
    [("segfault", ["-n2"], "crashed"), ("gaussian_hangs", ["--rng-timeout=8"], "timed-out")],
)
def test_a_gaussian_that_always_dies(suite, zoo_plugin, fault, options, outcome):
    selection = ("--rng-device=host_npu", "--rng-op=gaussian,gaussian_inplace", "--rng-dtype=fp32")
    cheap = ("-k", "not process and not resume and not rare and not very-large")
    run = suite(*selection, *cheap, *options, env={**zoo_plugin, "ZOO_FAULT": fault})
    assert_complete_and_red(run)
    results = run.results(op="gaussian")
    assert len(results) > 50
    assert outcomes(run, op="gaussian") == {outcome}
    assert sum("not tried again" not in result["detail"] for result in results) == 1

    assert "passed" in outcomes(run, op="gaussian_inplace")
    assert not outcomes(run, op="gaussian_inplace") & {"crashed", "timed-out", "failed", "advisory"}
    (comparison,) = run.results(requirement="ALIAS-LAW")
    assert comparison["unsupported"] == {"cause": "broken", "lacks": "gaussian"}


def test_a_crash_is_not_charged_to_its_neighbours(suite, zoo_plugin):
    selection = (
        "--rng-device=host_npu",
        "--rng-op=gaussian",
        "--rng-dtype=fp32",
        "-k",
        "CONTRACT-",
    )
    run = suite(*selection, env={**zoo_plugin, "ZOO_FAULT": "crashes_on_empty"})
    assert_complete_and_red(run)
    assert len(run.outcomes) > 5
    assert {name: o for name, o in run.outcomes.items() if o != "passed"} == {
        "CONTRACT-SHAPE/shape-zero-size/gaussian/float32/shifted/host_npu:0": "crashed"
    }


@pytest.mark.parametrize(
    ("fault", "op", "dtype"),
    [("exits_zero", "random", "int64"), ("exits_at_once", "gaussian", "fp32")],
)
def test_exit_in_pytests_own_process_is_no_success(suite, zoo_plugin, fault, op, dtype):
    selection = (f"--rng-op={op}", f"--rng-dtype={dtype}", "-n0")
    run = suite(*CHEAP, *selection, env={**zoo_plugin, "ZOO_FAULT": fault})
    assert run.status == 1, run.output
    assert "the process ended with status 0 in the case " in run.output
    assert run.report["verdict"]["complete"] is False


def test_known_hangs_and_crashes_do_not_end_a_run_without_kernel_processes(suite):
    selection = ("--rng-op=poisson,random", "--rng-dtype=fp64,int64")
    run = suite(*selection, "-k", "past-int32 or empty-range", "-n", "0", "-W", "error")
    assert run.status == 0, run.output
    assert {d for r in run.results(outcome="known-defect") for d in r["defects"]} >= {"C7", "C12"}
