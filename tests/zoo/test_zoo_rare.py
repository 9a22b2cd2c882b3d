"""Faults that are too rare for the quick tier are caught at the full tier."""

import pytest
from faults import RARE_FAULTS
from keeper import plan_on, results_of


@pytest.mark.parametrize("fault", RARE_FAULTS, ids=lambda fault: fault.name)
def test_caught_at_the_full_tier(zoo_plugin, fault):
    params = {"uniform": "shifted", "exponential": "fast"}[fault.op]
    case = f"{fault.requirements}/seldom-stuck/{fault.op}/{fault.dtype}/{params}/host_npu:0"
    plan = plan_on(zoo_plugin, tier="full", case=[case])
    (result,) = results_of(plan, {**zoo_plugin, "ZOO_FAULT": fault.name})
    assert result["outcome"] == "failed"
    assert result["detail"].startswith("0.3")
