"""Known defects are narrow, layered, and strict only where they are certain."""

import datetime
import os
import signal
import subprocess
import sys
from dataclasses import replace

import pytest

from conformance.catalog.case import Case
from conformance.catalog.defects import DEFECTS
from conformance.catalog.devices import Device
from conformance.catalog.profile import Profile
from conformance.catalog.releases import NEWEST, PLATFORM, RELEASES, held_to
from conformance.catalog.target import Target
from conformance.runner.outcome import decide

STOCK = Target(Device("cpu"), NEWEST, RELEASES[NEWEST], PLATFORM, datetime.date(2026, 1, 1))
PLUGIN = replace(STOCK, device=Device("npu"))
ON_A_CARD = replace(
    STOCK, device=Device("npu", multiprocessors=80, threads_per_multiprocessor=2048)
)
EXTREMES = "DIST-EXTREMES/extremes/truncated_gaussian_random/float32/small"
OUTLIER = {"symptom": "outlier", "message": "", "figures": {}, "agrees_with": ["C1"]}


def outcome(target, case, *findings, strict=False):
    return decide(target, Case.parse(f"{case}/{target.device.name}"), findings, strict).outcome


def test_a_case_must_fail_in_the_recorded_way():
    assert outcome(STOCK, EXTREMES, OUTLIER) == "known-defect"
    assert outcome(STOCK, EXTREMES, OUTLIER, strict=True) == "failed"
    assert outcome(STOCK, EXTREMES.replace("float32", "float64"), OUTLIER) == "failed"
    for others in ([], ["C2"]):
        assert outcome(STOCK, EXTREMES, {**OUTLIER, "agrees_with": others}) == "failed"


def test_a_known_defect_hides_no_other_finding():
    assert outcome(STOCK, EXTREMES, OUTLIER, {**OUTLIER, "symptom": "crashed"}) == "crashed"
    assert outcome(STOCK, EXTREMES, OUTLIER, {**OUTLIER, "agrees_with": []}) == "failed"


def test_a_kernel_defect_excuses_only_those_that_use_the_kernel():
    assert outcome(PLUGIN, EXTREMES, OUTLIER) == "failed"
    profile = Profile("npu", paddle_cuda_kernels=("truncated_gaussian_random",))
    assert outcome(replace(ON_A_CARD, profile=profile), EXTREMES, OUTLIER) == "known-defect"
    rocm = replace(STOCK, device=Device("gpu", rocm=True))
    assert outcome(rocm, EXTREMES, OUTLIER) == "failed"


def test_a_claim_that_cannot_be_proved_excuses_nothing():
    profile = Profile("npu", paddle_cuda_kernels=("truncated_gaussian_random", "uniform"))
    assert outcome(replace(PLUGIN, profile=profile), EXTREMES, OUTLIER) == "failed"
    older = replace(ON_A_CARD, profile=profile, paddle="3.1.1")
    assert outcome(older, EXTREMES, OUTLIER) == "failed"
    engine = replace(ON_A_CARD, profile=profile).engine
    assert [engine("uniform", dtype) for dtype in ("float32", "complex64")] == ["cuda", None]


@pytest.mark.parametrize(
    ("device", "defects"),
    [
        (Device("gpu", rocm=True), {"C6", "C9", "C18", "G1", "G2", "G3", "G23", "G24"}),
        (Device("xpu"), {"C4", "C9", "C18", "C26", "O1", "X1"}),
    ],
    ids=["rocm", "xpu"],
)
def test_layers_that_share_code_share_its_defects(device, defects):
    layer = replace(STOCK, device=device).engine("uniform_inplace")
    assert {d.id for d in DEFECTS.values() if layer in d.layer.split()} == defects


def test_a_known_hang_is_a_hazard_on_any_cuda_card_and_nowhere_else():
    case = DEFECTS["G23"].pinned_case("gpu:0")
    declared = replace(PLUGIN, profile=Profile("npu", paddle_cuda_kernels=("binomial",)))
    for target in (replace(STOCK, device=Device("gpu", rocm=True)), ON_A_CARD, declared):
        assert target.hazard_of(case) == "G23"
        assert target.hazard_of(case._replace(params="above-one")) is None
    assert STOCK.hazard_of(case) is PLUGIN.hazard_of(case) is None


def test_a_defect_in_shared_code_excuses_every_backend():
    finding = {"symptom": "ks", "message": "", "figures": {}, "agrees_with": ["C3"]}
    case = "DIST-PARAMETERS/whole-law/gaussian/float64/needs-fp64"
    assert outcome(PLUGIN, case, finding) == "known-defect"


def test_a_defect_excuses_only_its_releases():
    finding = {"symptom": "differs", "message": "", "figures": {}, "agrees_with": ["O1"]}
    case = "GRAPH-RESUME/resume-pickle/gaussian/float32/shifted"
    assert outcome(replace(STOCK, paddle="2.6.2"), case, finding) == "known-defect"
    assert outcome(STOCK, case, finding) == "failed"


def test_a_pinned_pass_is_stale_only_where_the_defect_was_reproduced():
    case = DEFECTS["C1"].pinned_case("cpu")
    assert decide(STOCK, case, [], False).outcome == "failed"
    for other in (replace(STOCK, paddle="0.0.0"), replace(STOCK, commit="a vendor's fork")):
        decision = decide(other, case, [], False)
        assert (decision.outcome, decision.extra) == ("passed", {"defect_absent": True})


def test_cuda_defects_are_unconfirmed_and_lenient_on_a_gpu_wheel():
    gpu, case = replace(STOCK, device=Device("gpu")), DEFECTS["G1"].pinned_case("gpu:0")
    finding = {"symptom": "overlap", "message": "", "figures": {}, "agrees_with": ["G1"]}
    assert decide(gpu, case, [finding], False).extra["unconfirmed"] == ["G1"]
    assert decide(gpu, case, [], False).outcome == "passed"


def test_a_fixed_defect_excuses_nothing_and_need_not_show():
    fixed = replace(STOCK, profile=Profile("cpu", fixed=("C1", "C4")))
    assert outcome(fixed, EXTREMES, OUTLIER) == "failed"
    assert decide(fixed, DEFECTS["C1"].pinned_case("cpu"), [], False).outcome == "passed"
    should = "SEED-HIGH-BITS/high-bits/gaussian/float32/shifted"
    finding = {"symptom": "identical", "message": "", "figures": {}, "agrees_with": ["C4"]}
    assert [outcome(t, should, finding) for t in (STOCK, fixed)] == ["known-defect", "failed"]


def test_a_missed_should_is_an_advisory_but_a_missing_kernel_is_not():
    case = "DIST-ROUNDING/rounding/gaussian/float16/offset"
    biased = {"symptom": "mean", "message": "", "figures": {}}
    assert outcome(PLUGIN, case, biased) == "advisory"
    assert outcome(PLUGIN, case, biased, strict=True) == "failed"
    assert outcome(PLUGIN, case, {**biased, "symptom": "missing"}) == "failed"


@pytest.mark.parametrize(
    ("version", "releases"),
    [
        ("3.1.1", ("3.1.1",)),
        ("3.2.0", ("3.1.1", "3.2.2")),
        ("3.0.0rc1", ("3.0.0",)),
        ("0.0.0", (NEWEST,)),
        ("9.0.0", (NEWEST,)),
        ("vendor build", (NEWEST,)),
        ("2.5.0", ("2.6.2",)),
    ],
)
def test_versions_are_held_to_known_releases(version, releases):
    assert held_to(version) == releases


@pytest.mark.parametrize(
    "defect",
    [d for d in DEFECTS.values() if NEWEST in d.releases and (d.id in ("C7", "C12") or d.flags)],
    ids=lambda defect: defect.id,
)
def test_pasted_snippet_fails_on_stock_paddle(defect, onednn_has_bf16):
    """These need a process of their own. test_stock_paddle.py runs the others."""
    if defect.id == "F5" and onednn_has_bf16:
        pytest.skip("oneDNN has bf16 code for this processor")
    program = f"import numpy as np, paddle\n{defect.snippet}"
    env = os.environ | dict(flag.split("=") for flag in defect.flags)
    done = subprocess.run([sys.executable, "-c", program], text=True, capture_output=True, env=env)
    own = {"C12": "Timeout (", "F2": "must be Value", "F5": "throwing an instance of"}
    assert done.returncode != 0
    died = done.returncode in (-signal.SIGFPE, -signal.SIGSEGV)
    assert died or own.get(defect.id, "AssertionError") in done.stderr, done.stderr
