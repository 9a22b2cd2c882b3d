"""The figures that reports state, and the benchmarks that measure them."""

import datetime
from functools import partial

import numpy as np
import pytest
from scipy import stats

from benchmarks import power, sound, tails
from benchmarks.faults import FAULTS, NORMAL
from conformance.catalog.devices import Device
from conformance.catalog.target import Target
from conformance.catalog.tiers import TIERS
from conformance.runner import matrix
from conformance.stats import bounds


@pytest.mark.parametrize("copies", [1, 3, 40])
@pytest.mark.parametrize("kind", ["cpu", "some_npu"])
def test_a_device_stays_within_the_budget_for_any_number_of_tests(kind, copies, monkeypatch):
    target = Target(Device(kind, cards=2), "3.3.1", "", "", datetime.date(2026, 1, 1))
    cases = matrix.cases_for(target, "deep") * copies
    monkeypatch.setattr(matrix, "cases_for", lambda *_: cases)
    tests, alpha = sum(matrix.spec_of(c).statistical for c in cases), matrix.alpha_for([target])
    assert 1000 < tests < len(cases)
    assert tests * alpha <= 1.000001e-5
    assert alpha == pytest.approx(min(1e-9, 1e-5 / tests), rel=1e-9, abs=0)


@pytest.mark.parametrize("tier", TIERS.values(), ids=TIERS)
def test_each_tier_is_as_sensitive_as_it_says(tier):
    rng = np.random.default_rng(1)
    for fault, size in zip(FAULTS[:2], (tier.mean_shift, tier.std_error), strict=True):
        catches = partial(power.by_suite, tier.draws, fault, rng)
        assert sum(catches(size) for _ in range(200)) >= 170
        assert sum(catches(0.8 * size) for _ in range(50)) < 35


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.name)
def test_modelled_faults_match_drawn_ones(fault):
    rng, n = np.random.default_rng(2), 2**20
    drawn, modelled = (make(0.05, n, rng) for make in (fault.drawn, fault.modelled))
    assert np.abs(drawn.at_most - modelled.at_most).max() / n < 2 * bounds.dkw(n, 1e-3)
    assert drawn.products[0] / n == pytest.approx(modelled.products[0] / n, abs=0.006)
    if fault.atoms(0.05):
        assert drawn.commonest == pytest.approx(modelled.commonest, rel=0.04)
    assert power.caught(drawn) and power.caught(modelled)
    assert not power.caught(fault.modelled(1e-12, n, rng))


def test_the_search_finds_where_nine_runs_in_ten_catch():
    rng = np.random.default_rng(3)
    found = power.smallest(lambda size: rng.normal(1000 * size) > 6, 1200)
    assert found == pytest.approx((6 + stats.norm.ppf(0.9)) / 1000, rel=0.03)
    assert power.smallest(lambda size: False, 10) is None


def test_the_tail_computations_notice_a_limit_that_is_too_tight(monkeypatch):
    cdf, n = sound.exact_cdf(NORMAL, "float32", sound.KERNELS[0]), 2**20
    summary = sound.counted(NORMAL, "float32", cdf, n, np.random.default_rng(4))
    dkw, bernstein = bounds.dkw, bounds.bernstein
    monkeypatch.setattr(bounds, "dkw", lambda *given: 0.95 * dkw(*given))
    monkeypatch.setattr(bounds, "bernstein", lambda *given: 0.75 * bernstein(*given))
    assert min(tails.ks(n), tails.moments(summary, cdf), tails.lag(NORMAL, n)) > 1


def test_the_speed_benchmark_runs_on_paddle(python):
    run = python("-m", "benchmarks.speed", "--rng-op=uniform", "--rng-dtype=fp32", "--powers", 16)
    assert run.status == 0, run.output
    assert "| uniform float32 on cpu | 2^16 |" in run.output


def test_the_speed_benchmark_adds_up_a_report(python, suite):
    done = suite("-n0", "--rng-case=DIST-LAW/law/gaussian/float32/shifted/cpu")
    (result,) = done.results(requirement="DIST-LAW")
    run = python("-m", "benchmarks.speed", "--report", done.folder)
    assert f"| {result['seconds'] / result['paddle_seconds']:.2f}× |" in run.output
    run = python("-m", "benchmarks.speed", "--report", done.folder / "absent")
    assert run.status == 2 and "Traceback" not in run.output


def test_the_survey_enlarges_samples_and_names_the_defect(python):
    """At its own size and this seed, the sample does not show the defect."""
    run = python(
        "-m", "benchmarks.lurking", "--rng-op=bernoulli_", "--rng-dtype=fp32", "--rng-seed=1"
    )
    assert run.status == 0, run.output
    assert "| C19 |" in run.output
