"""A prediction accepts the samples that it describes, and its distributions are exact."""

import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from benchmarks import sound
from conformance.catalog.defects.values import integers
from conformance.catalog.defects.values.dirichlet import ClampedShare
from conformance.stats import formats, laws
from conformance.stats.bounds import ALPHA, dkw
from conformance.stats.prediction import Prediction, Stray, agrees, objections
from conformance.stats.tables import atoms

seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)
SEEDS = st.integers(0, 2**32)
NORMAL = laws.normal(0.0, 1.0)


@seeded
@given(st.dictionaries(st.integers(-999, 999), st.integers(1, 9), min_size=1, max_size=40), SEEDS)
def test_a_table_accepts_its_own_samples_and_no_other_value(table, seed):
    values, weights = np.array([*table]) / 8, np.array([*table.values()])
    prediction, rng = Prediction(atoms(values, weights), "float64"), np.random.default_rng(seed)
    x = rng.choice(values, 2**12, p=weights / weights.sum())
    assert objections(prediction, [x], ALPHA, thorough=True) == []
    assert len(table) == 1 or not agrees(prediction, [np.full(2**12, values[0])], ALPHA)
    x[seed % len(x)] += 2.0**-30
    assert not agrees(prediction, [x], ALPHA)


@seeded
@given(st.integers(-50, 50), st.integers(1, 300), st.integers(0, 999), st.integers(1, 999))
def test_remainders_are_those_of_every_word(low, count, start, length):
    values = {"low": low, "high": low + count}
    cell = SimpleNamespace(dtype="int64", params=SimpleNamespace(values=values))
    law = integers._remainders(cell, (start, start + length), (2000, 2007)).law
    every = low + np.r_[start : start + length, 2000:2007] % count
    x = np.arange(low - 2, low + count + 2)
    np.testing.assert_allclose(law.cdf(x), (every <= x[:, None]).mean(axis=1), atol=1e-12)
    assert law.peak >= np.bincount(every - low).max() / len(every) - 1e-12


@pytest.mark.parametrize(
    ("dtype", "alphas"), [("float32", (0.01, 0.02, 0.005)), ("float64", (2**-9, 2**-8))]
)
def test_the_clamped_share_is_that_of_clamped_gammas(dtype, alphas):
    tiny, n = float(np.finfo(dtype).tiny), 2**20
    gammas = np.maximum(np.random.default_rng(1).gamma(alphas, size=(n, len(alphas))), tiny)
    x = (gammas[:, 0] / gammas.sum(axis=1)).astype(dtype)
    free = laws.beta(alphas[0], sum(alphas[1:]))
    law = ClampedShare("beta", free.arguments, 0.0, 1.0, others=alphas[1:], tiny=tiny)
    assert objections(Prediction(law, dtype), [x], 0.01) == []
    assert not agrees(Prediction(free, dtype), [x], ALPHA)


@pytest.mark.parametrize(("count", "fits"), [(0, False), (65, True), (200, False)])
def test_strays_are_counted_and_set_aside(count, fits):
    x = np.random.default_rng(2).standard_normal(2**16)
    x[:count] = np.inf
    stray = Stray(math.inf, math.inf, most=1e-3, least=1e-3)
    assert agrees(Prediction(NORMAL, "float64", (stray,)), [x], ALPHA) == fits
    assert agrees(Prediction(NORMAL, "float64"), [x], ALPHA) == (count == 0)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize("mean", [-100.0, 100.0])
def test_a_rounding_mode_is_told_from_the_others(dtype, mean):
    exact = np.random.default_rng(3).normal(mean, 1, 2**18).astype("float32")
    for rounding, mode in ((laws.NEAREST, np.rint), (laws.TOWARD_ZERO, np.trunc)):
        prediction = Prediction(replace(laws.normal(mean, 1.0), rounding=rounding), dtype)
        for other in (np.rint, np.trunc, np.ceil if mean > 0 else np.floor):
            x = formats.round_to(exact, dtype, other)
            assert agrees(prediction, [x], ALPHA) == (other is mode)


def test_a_coarser_dtype_must_hold_the_values_and_no_values_agree_with_nothing():
    x, prediction = np.random.default_rng(4).standard_normal(2**16), Prediction(NORMAL, "float32")
    assert agrees(prediction, [x.astype("float32").astype("float64")], ALPHA, thorough=True)
    assert not agrees(prediction, [x], ALPHA)
    assert not agrees(prediction, [], ALPHA)


def test_right_samples_are_rejected_no_more_often_than_alpha():
    rng, stray = np.random.default_rng(5), Stray(9.0, 9.0, 0.01, 0.01)
    prediction = Prediction(laws.uniform(0.0, 1.0), "float64", (stray,))
    samples = (np.where(rng.random(2**12) < 0.01, 9.0, rng.random(2**12)) for _ in range(200))
    assert sum(not agrees(prediction, [x], 0.2, thorough=True) for x in samples) <= 40


def test_any_family_of_scipy_can_be_a_distribution():
    law = laws.Law("laplace", (1.0, 2.0), -math.inf, math.inf, anchor=1.0)
    x = sound.draw(law, "float32", 2**16, np.random.default_rng(6))
    assert stats.kstest(x, stats.laplace(1, 2).cdf).statistic < dkw(len(x), ALPHA)
    assert agrees(Prediction(law, "float32"), [x], ALPHA, thorough=True)
    assert not agrees(Prediction(law, "float32"), [x * np.float32(1.1)], ALPHA)
