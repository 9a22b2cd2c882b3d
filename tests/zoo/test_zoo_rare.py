"""Faults that are too rare for the quick tier are caught at the full tier or the deep one."""

import pytest
from faults import RARE_FAULTS
from keeper import plan_on, results_of


@pytest.mark.parametrize("fault", RARE_FAULTS, ids=lambda fault: fault.name)
def test_caught_at_its_tier(zoo_plugin, fault):
    tier = "deep" if fault.name == "uniform_hardly_ever_stuck" else "full"
    params = {"uniform": "shifted", "exponential": "fast", "randint": "past-fp32"}[fault.op]
    params = "tiny-rate" if fault.name == "exponential_stuck_when_slow" else params
    case = f"{fault.requirements}/seldom-stuck/{fault.op}/{fault.dtype}/{params}/host_npu:0"
    plan = plan_on(zoo_plugin, tier=tier, case=[case])
    (result,) = results_of(plan, {**zoo_plugin, "ZOO_FAULT": fault.name})
    assert result["outcome"] == "failed"
    assert result["detail"].startswith(("2.5 keeps", "2 keeps"))
