"""A broken helper kernel is reported once, under its own name, and no random op is blamed."""

import pytest
from keeper import plan_on, results_of

RED = ("failed", "crashed", "timed-out", "advisory")


@pytest.mark.parametrize(
    ("fault", "helper", "outcome", "requirements"),
    [
        ("concat_raises", "concat", "failed", ["GRAPH-CALLS"]),
        ("concat_repeats_first", "concat", "failed", ["GRAPH-CALLS"]),
        ("concat_segfaults", "concat", "crashed", ["GRAPH-CALLS"]),
        ("multiply_raises", "multiply", "failed", ["GRAD-MISUSE"]),
        ("full_wrong_value", "full", "failed", ["DIST-MOMENTS", "ALIAS-FRESH"]),
    ],
)
def test_only_the_helper_is_blamed(zoo_plugin, fault, helper, outcome, requirements):
    variables = {**zoo_plugin, "ZOO_FAULT": fault}
    plan = plan_on(variables, op=["bernoulli,gaussian_inplace,gaussian"], dtype=["fp32"])
    results = results_of(plan, variables, requirements)
    assert [r["id"] for r in results if r["outcome"] in RED] == []
    stopped = [r for r in results if r["outcome"] == "unsupported"]
    assert stopped
    assert all(r["unsupported"] == {"cause": "broken", "lacks": helper} for r in stopped)

    names = (helper, "multiply_grad", "masked_fill")
    own = [f"CONTRACT-HELPER/helper-{name}/-/-/-/host_npu:0" for name in names]
    results = results_of(plan_on(variables, case=own), variables)
    red = {r["id"]: r["outcome"] for r in results if r["outcome"] in RED}
    assert red == {own[0]: outcome}


def test_the_summary_names_it_once_and_its_program_shows_it(suite, zoo_plugin, python, tmp_path):
    variables = {**zoo_plugin, "ZOO_FAULT": "concat_repeats_first"}
    selection = ("--rng-device=host_npu", "--rng-op=uniform,helpers")
    run = suite(*selection, "-k", "(GRAPH-CALLS and float32) or helper-concat", env=variables)
    assert run.status == 1
    assert run.output.count("The helper kernel 'concat' is broken on host_npu:0, so 2 cases") == 1
    (tmp_path / "repro.py").write_text(run.results(outcome="failed")[0]["repro"])
    assert python(tmp_path / "repro.py", env=variables).status == 1
    assert python(tmp_path / "repro.py", env=zoo_plugin).status == 0


def test_a_helper_that_graphs_refuse_in_a_dtype_is_seen(python):
    program = """
from conformance.backend.probes.helpers import refused_in_graph
from conformance.catalog.helpers import HELPER_KERNELS
call = HELPER_KERNELS["broadcast_tensors"].call
print([refused_in_graph(call, dtype) for dtype in ("bfloat16", "float16")])
"""
    assert "[True, False]" in python("-c", program).output


@pytest.mark.parametrize("op", ["binomial", "dirichlet"])
def test_an_op_that_follows_its_helper_to_the_cpu_is_not_blamed(zoo_plugin, op):
    """These faults leave a call with equal parameters sound. The zoo has no cast and no expand."""
    fault = {"binomial": "binomial_first_count", "dirichlet": "dirichlet_first_row"}[op]
    variables = {**zoo_plugin, "ZOO_FAULT": fault}
    plan = plan_on(variables, op=[op], dtype=["fp32"])
    results = results_of(plan, variables, ["GRAPH-CALLS", "GRAPH-EAGER"])
    assert {result["outcome"] for result in results} == {"unsupported"}
    assert all("a graph runs this op on the CPU" in result["detail"] for result in results)
