"""With no fault, a backend with a generator of its own is blamed for nothing."""

import contextlib
import os
from dataclasses import replace
from unittest import mock

from faults import NORM
from keeper import plan_on, results_of

from conformance.catalog.devices import MANDATORY
from conformance.catalog.ops import OPS
from conformance.catalog.requirements import AREAS, REQUIREMENTS
from conformance.runner.supervisor import Supervisor

BLAMELESS = {"passed", "unsupported", "no-golden", "known-defect"}
CORE = [op for op, _ in MANDATORY]


def blamed(results):
    return {r["id"]: r["detail"] for r in results if r["outcome"] not in BLAMELESS}


def test_the_zoo_is_green_and_judged_in_every_area(zoo_plugin):
    """Its kernels are the example's, and some more."""
    # The example's certificate covers the core, and the ops that are built on it.
    ops = [name for name, op in OPS.items() if not op.wraps and name not in CORE]
    results = results_of(plan_on(zoo_plugin, op=ops, dtype=["fp32", "int64"]), zoo_plugin)
    others = ["helpers", "recompute", "tracker", "attention"]
    results += results_of(plan_on(zoo_plugin, op=others), zoo_plugin)
    judged = {r["op"] for r in results if r["outcome"] == "passed"}
    assert judged >= {"flash_attn", "flash_attn_varlen_qkvpacked", "top_p_sampling", NORM}
    assert not blamed(results)
    assert {r["area"] for r in results if r["outcome"] == "passed"} == set(AREAS) - {"golden"}
    # A kernel that a graph sends to the CPU would draw the CPU's stream there.
    in_graphs = {r["op"]: r["outcome"] for r in results if r["requirement"] == "GRAPH-EAGER"}
    assert in_graphs["bernoulli"] == in_graphs["dropout"] == "passed"


def test_the_example_is_green_for_other_seeds(host_plugin):
    plan = plan_on(host_plugin, op=CORE, dtype=["fp32"])
    areas = ("distribution", "independence", "range")
    cases = [case for case in plan.cases() if REQUIREMENTS[case.requirement].area in areas]
    with mock.patch.dict(os.environ, host_plugin), contextlib.closing(Supervisor(plan)) as runner:
        for seed in (0, 2**40):
            runner.plan = replace(plan, seed=seed)
            # C33 is in Paddle's Python code, so every backend has it.
            others = [r for r in map(runner.run, cases) if r.get("defects") != ["C33"]]
            assert {result["outcome"] for result in others} == {"passed"}, seed
