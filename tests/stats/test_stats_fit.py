"""Each test of a summary passes correct samples, fails its own fault, and can be measured again."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

from benchmarks import sound, tails
from conformance.backend.program import definitions_of
from conformance.checks import pictures
from conformance.stats import fit, formats, laws, measures, order
from conformance.stats.bounds import ALPHA
from conformance.stats.expectation import counted_at, expect, support, working_type

N = 2**20
NORMAL, UNIT = laws.normal(0.0, 1.0), laws.uniform(0.0, 1.0, excludes_high=True)
CUT, HUNDRED = laws.truncated_normal(0.0, 1.0, -2.0, 2.0), laws.integers(0, 100)
WIDE = laws.integers(0, 2**40)


def assert_measured_again(readings, values):
    """By each measure as a reproduction prints it."""
    for reading in readings:
        namespace = {"np": np, "inf": np.inf}
        exec("\n".join(definitions_of(reading.measure)), namespace)
        again = eval(f"{reading.measure.__name__}", namespace)(
            [values], *eval(repr(reading.arguments), namespace)
        )
        if isinstance(reading.seen, int):
            assert again == reading.seen, reading
        else:  # sums are taken in another order
            assert again == pytest.approx(reading.seen, rel=1e-9, abs=1e-9), reading


def put(x, every, value):
    x[::every] = value
    return x


@pytest.mark.parametrize("subject", sound.subjects(), ids=lambda subject: subject.name)
def test_correct_kernels_pass(subject):
    rng, (_, law, dtype, _) = np.random.default_rng(1), subject
    for kernel in sound.KERNELS:
        values = sound.draw(law, dtype, 2**12, rng, kernel)
        summary = sound.summarise(law, dtype, values, subject.thorough)
        readings = [r for test in subject.tests_for(kernel) for r in test(summary, ALPHA)]
        assert [r for r in readings if not r.ok] == []
        if fit.moments in subject.tests:
            cdf = sound.exact_cdf(law, dtype, kernel)
            deep = sound.counted(law, dtype, cdf, 2**30, rng)
            for test in set(subject.tests_for(kernel)) & set(sound.OF_COUNTS):
                assert not sound.rejects(test(deep, ALPHA)), (test, kernel)
            assert tails.moments(deep, cdf) <= 1 and tails.extremes(deep, kernel) <= 1
    assert_measured_again(readings, values)


@pytest.mark.parametrize("subject", sound.subjects(), ids=lambda subject: subject.name)
def test_every_case_of_the_catalog_can_fail(subject):
    _, law, dtype, tests = subject
    edges, (low, high) = expect(law, dtype).edges, support(law, dtype)
    stuck = [*edges[[0, len(edges) // 2, -1]], *([np.nan] if dtype in formats.FLOATS else [])]
    stuck += [] if dtype in formats.FLOATS else [np.iinfo(working_type(dtype)).max]
    stuck += [x for x in (low, high, high + (low == high)) if np.isfinite(float(x))]
    samples = [np.full(2**16, value, working_type(dtype)) for value in stuck]
    samples += [np.repeat(sound.draw(law, dtype, 2**10, np.random.default_rng(1)), 64)]
    summaries = [sound.summarise(law, dtype, x, subject.thorough) for x in samples]
    blind = {test for test in tests if not any(sound.rejects(test(s, ALPHA)) for s in summaries)}
    if (low, high) == (-(2**31), 2**31 - 1):  # the distribution allows all that the dtype holds
        blind -= {fit.possible, fit.extremes}
    if fit.tails not in tests:  # these share one case with fit.law
        blind -= {fit.moments} if low == high else {fit.possible} if low == -np.inf else set()
    assert blind <= ({fit.finite} if dtype not in formats.FLOATS else set())


def _t(x, rng):
    return rng.standard_t(40, N) / np.sqrt(40 / 38)


FAULTS = {
    "wrong distribution": (
        fit.law,
        "ks",
        NORMAL,
        "float32",
        lambda x, rng: rng.logistic(0, 0.55, N),
    ),
    "gap": (fit.law, "cell", NORMAL, "float32", lambda x, rng: x + 0.02 * (abs(x - 3) < 0.01)),
    "modulo": (fit.law, "ks", HUNDRED, "int64", lambda x, rng: rng.integers(1024, size=N) % 100),
    "mean": (fit.moments, "mean", NORMAL, "float32", lambda x, rng: x + 0.011),
    "std": (fit.moments, "variance", NORMAL, "float64", lambda x, rng: x * 1.008),
    "half std": (fit.moments, "variance", NORMAL, "bfloat16", lambda x, rng: x * 1.03),
    "skew": (fit.moments, "skew", NORMAL, "float32", lambda x, rng: x + 0.01 * (x * x - 1)),
    "kurtosis": (fit.moments, "kurtosis", NORMAL, "float32", _t),
    "clipped": (fit.tails, "tail", NORMAL, "float32", lambda x, rng: x.clip(-3.7, 3.7)),
    "outlier": (fit.extremes, "outlier", NORMAL, "float32", lambda x, rng: put(x, N, -9)),
    "far outside": (fit.extremes, "outlier", UNIT, "float32", lambda x, rng: put(x, N, 2)),
    "count outside": (fit.extremes, "outlier", HUNDRED, "float32", lambda x, rng: put(x, N, 100)),
    "nan": (fit.finite, "non-finite", NORMAL, "float16", lambda x, rng: put(x, N, np.nan)),
    "inf": (fit.finite, "non-finite", NORMAL, "float32", lambda x, rng: put(x, 999, -np.inf)),
    "past bound": (fit.possible, "impossible", CUT, "float32", lambda x, rng: put(x, N, 2.000001)),
    "fraction": (fit.possible, "impossible", HUNDRED, "float32", lambda x, rng: put(x, N, 0.5)),
    "hole": (
        fit.possible,
        "impossible",
        laws.categories([1.0, 0.0, 1.0]),
        "int64",
        lambda x, rng: put(x, N, 1),
    ),
    "clamped": (fit.ends, "end", CUT, "float32", lambda x, rng: put(x, 2**15, 2)),
    "off by one": (fit.ends, "end", HUNDRED, "int32", lambda x, rng: rng.integers(99, size=N)),
    "closed": (fit.open_end, "closed", UNIT, "float32", lambda x, rng: put(x, N, 1)),
    "narrowed": (fit.precision, "ties", NORMAL, "float64", lambda x, rng: x.astype("float32")),
    "coarse half": (
        fit.precision,
        "low-bits",
        NORMAL,
        "float16",
        lambda x, rng: formats.round_to(x, "bfloat16"),
    ),
    "even": (fit.precision, "low-bits", WIDE, "int64", lambda x, rng: x & ~1),
    "stuck": (fit.stuck, "stuck", NORMAL, "float32", lambda x, rng: put(x, 2**15, 0.25)),
    "echo": (fit.stuck, "echo", NORMAL, "float32", lambda x, rng: put(x, 2**15, x[1 :: 2**15])),
    "truncating": (
        fit.rounding,
        "ks",
        laws.normal(100.0, 1.0),
        "bfloat16",
        lambda x, rng: formats.round_to(rng.normal(100, 1, N), "bfloat16", np.trunc),
    ),
    "lag": (order.lags, "lag", NORMAL, "float32", lambda x, rng: x + 0.015 * np.roll(x, 1024)),
    "sizes": (
        order.lags,
        "lag",
        NORMAL,
        "float32",
        lambda x, rng: put(x, 8, np.copysign(x[1::8], x[::8])),
    ),
}


@pytest.mark.parametrize("name", FAULTS)
def test_each_test_fails_on_its_fault_alone(name):
    test, symptom, law, dtype, spoil = FAULTS[name]
    rng = np.random.default_rng(2)
    values = sound.draw(law, dtype, N, rng)
    assert not sound.rejects(test(sound.summarise(law, dtype, values), ALPHA))
    values = spoil(values, rng)
    values = formats.round_to(values, dtype) if dtype == "bfloat16" else values
    values = values.astype(working_type(dtype))
    summary = sound.summarise(law, dtype, values)
    assert symptom in [reading.symptom for reading in test(summary, ALPHA) if not reading.ok]
    others = (fit.law, fit.moments, fit.precision, fit.stuck, fit.possible)
    assert_measured_again([r for t in (test, *others) for r in t(summary, ALPHA)], values)


def test_a_correct_bfloat16_sample_fails_plain_ks_but_not_ours():
    law = laws.normal(100.0, 1.0)
    values = sound.draw(law, "bfloat16", 2**16, np.random.default_rng(3))
    assert stats.kstest(values, "norm", (100, 1)).pvalue < ALPHA
    assert not sound.rejects(fit.rounding(sound.summarise(law, "bfloat16", values), 0.01))


def test_distance_moments_and_lags_agree_with_scipy():
    x = np.random.default_rng(4).normal(0.02, 1.01, 2**18)
    summary = sound.summarise(NORMAL, "float64", x)
    distance = np.abs(fit.cdf_errors(summary)).max()
    assert distance == pytest.approx(stats.kstest(x, "norm").statistic, abs=2e-4)
    m1, m2, m3, m4 = (np.mean(x**k) for k in (1, 2, 3, 4))
    seen = [reading.seen for reading in fit.moments(summary, ALPHA)]
    assert seen == pytest.approx([m1, m2 - 1, m3 - 3 * m1, m4 - 6 * m2 + 3], abs=3e-4)
    z = x.clip(-2, 2)
    lag, _, covariance, _ = order.lag_limits(summary, ALPHA)[0]
    expected = stats.pearsonr(z[lag:], z[:-lag]).statistic
    assert covariance / z.var() == pytest.approx(expected, abs=1e-5)


def test_a_sample_is_the_same_in_one_call_or_several():
    x = np.random.default_rng(5).standard_normal(2 * N, "float32")
    whole, parts = (sound.summarise(NORMAL, "float32", values) for values in (x, x[:N]))
    parts.add(x[N:])
    np.testing.assert_equal(vars(whole), vars(parts))
    assert_measured_again([*fit.stuck(whole, ALPHA), *order.lags(whole, ALPHA)], x)


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(arrays("uint16", st.integers(1, 300)), st.sampled_from(list(formats.FLOATS)))
def test_a_summary_counts_any_bits_as_numpy_does(bits, dtype):
    half = "bfloat16" if dtype == "bfloat16" else "float16"
    raw = bits if half == "bfloat16" else bits.view(half)
    x = formats.decode(raw, half).astype(working_type(dtype))
    summary, finite = sound.summarise(CUT, dtype, x), x[np.isfinite(x)]
    assert (summary.n, summary.finite) == (len(x), len(finite))
    assert (summary.at_most == (finite <= expect(CUT, dtype).edges[:, None]).sum(1)).all()
    assert summary.impossible == np.count_nonzero(np.abs(finite) > 2)
    assert summary.ties == len(finite) - len(set(finite.tolist()))
    assert summary.commonest == measures.commonest([x])


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(st.sampled_from(sound.subjects()), st.integers(0, 2**32), st.sampled_from([0, 0.1, 1, 50]))
def test_every_figure_is_that_of_the_values(subject, seed, noise):
    """Of values on and beside the edges, where a summary could go wrong, and of any others."""
    (_, law, dtype, tests), rng = subject, np.random.default_rng(seed)
    x = rng.choice(counted_at(law, dtype), 512)
    if dtype in formats.FLOATS:
        x = x + formats.ulp(x, dtype) * rng.integers(-1, 2, 512)
        x = formats.round_to(x + noise * law.standard[1] * rng.standard_normal(512), dtype)
        x[:2] = np.nan, np.inf
    else:  # past 2^53 a measure, which works in float64, cannot tell an edge from its neighbours
        x = np.where(np.abs(x) < 2**53, x, x // 3) + rng.integers(-1 - noise, 2 + noise, 512)
    x = x.astype(working_type(dtype))
    summary = sound.summarise(law, dtype, x)
    assert_measured_again([r for test in tests for r in test(summary, ALPHA)], x)


@pytest.mark.parametrize("law", [laws.beta(2**-8, 3 * 2**-8), laws.gamma(2**-7), NORMAL], ids=repr)
def test_the_reported_mean_is_the_samples_even_where_the_density_is_low(law):
    x = sound.draw(law, "float32", 2**16, np.random.default_rng(7))
    x[::4] = 0.25  # what Paddle's dirichlet does
    centre, spread = law.standard
    mean = fit.moments(sound.summarise(law, "float32", x), ALPHA)[0]
    assert mean.seen == pytest.approx(((x - centre) / spread).clip(-6, 6).mean(), abs=3e-4)


def test_pictures_show_the_fault_and_survive_json():
    x = np.random.default_rng(6).standard_normal(2**16, "float32")
    summary = sound.summarise(NORMAL, "float32", x + np.roll(x, 3) + 1)
    law, lags = (
        json.loads(json.dumps(draw(summary, ALPHA), allow_nan=False))
        for draw in (pictures.law, pictures.lags)
    )
    assert (np.abs(np.subtract(law["seen"], law["expected"])) / law["n"] > law["band"]).any()
    assert lags["lags"][np.argmax(np.abs(lags["seen"]) / lags["limit"])] == 3
