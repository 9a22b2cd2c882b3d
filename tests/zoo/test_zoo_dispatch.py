"""A kernel that Paddle would run on the CPU never passes."""

import pytest
from keeper import plan_on, results_of

INPLACE = "gaussian_inplace"
BACKWARD = ["GRAD-ZERO", "GRAD-BRANCH", "GRAD-VIEW"]


def outcomes(results, **wanted):
    return {r["outcome"] for r in results if wanted.items() <= r.items()}


@pytest.fixture
def claims_fp64(tmp_path):
    profile = tmp_path / "profile.toml"
    profile.write_text(f'format = 1\ndevice = "host_npu"\n[claims]\n{INPLACE} = ["float64"]\n')
    return str(profile)


@pytest.mark.parametrize(
    ("variables", "requirements", "says"),
    [
        ({"ZOO_FAULT": "kernel_misspelt"}, (), "'gaussian_inpalce': misspelt?"),
        ({"CUSTOM_DEVICE_BLACK_LIST": f"abs,{INPLACE}"}, (), "CUSTOM_DEVICE_BLACK_LIST"),
        ({"ZOO_FAULT": "backward_kernel_missing"}, BACKWARD, f"'{INPLACE}_grad'"),
        ({"ZOO_FAULT": "backward_kernel_misspelt"}, BACKWARD, "'gaussian_inpalce_grad'"),
        ({"CUSTOM_DEVICE_BLACK_LIST": f"{INPLACE}_grad"}, BACKWARD, "CUSTOM_DEVICE_BLACK_LIST"),
    ],
    ids=["misspelt", "listed", "backward-missing", "backward-misspelt", "backward-listed"],
)
def test_failed_if_owed_else_unsupported(zoo_plugin, claims_fp64, variables, requirements, says):
    variables = {**zoo_plugin, **variables}
    plan = plan_on(variables, op=[INPLACE], dtype=["fp16", "fp32", "fp64"], profile=claims_fp64)
    results = results_of(plan, variables, requirements)
    results = [result for result in results if result["requirement"] != "DISPATCH-FALLBACK"]
    assert outcomes(results, dtype="float32") == outcomes(results, dtype="float64") == {"failed"}
    assert outcomes(results, dtype="float16") == {"unsupported"}
    assert all(says in result["detail"] for result in results)


def test_a_black_list_may_use_an_old_name(zoo_plugin):
    variables = {**zoo_plugin, "CUSTOM_DEVICE_BLACK_LIST": "gaussian_random"}
    plan = plan_on(variables, op=["gaussian", "initializer_normal", INPLACE], dtype=["fp32"])
    results = results_of(plan, variables, ["SEED-REPEAT", "ALIAS-LAW"])
    assert {(r["op"], r["requirement"]): r["outcome"] for r in results} == {
        ("gaussian", "SEED-REPEAT"): "failed",
        ("initializer_normal", "SEED-REPEAT"): "unsupported",
        (INPLACE, "SEED-REPEAT"): "passed",
        (INPLACE, "ALIAS-LAW"): "unsupported",
    }


def test_what_is_lacking_is_named(host_plugin):
    plan = plan_on(host_plugin, op=[INPLACE, "poisson"], dtype=["fp32"])
    results = results_of(plan, host_plugin, ["ALIAS-OUTSIDE", "DISPATCH-DEVICE"])
    lacking = [r for r in results if r["outcome"] != "passed"]
    assert outcomes(lacking) == {"unsupported"}
    assert {tuple(r["unsupported"].values()) for r in lacking} == {
        ("helper", "contiguous"),
        ("kernel", "poisson"),
    }
    assert all(repr(r["unsupported"]["lacks"]) in r["detail"] for r in lacking)
