"""Distributions, limits and number formats, against SciPy and NumPy."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

from benchmarks import sound, tails
from conformance.stats import bounds, formats, laws
from conformance.stats.bounds import ALPHA
from conformance.stats.expectation import HALF_TYPES, expect, likeliest, support

seeded = settings(derandomize=True, deadline=None, max_examples=100, database=None)
LAWS = {subject.law: subject.name for subject in sound.subjects()}
FROM_SCIPY = [law for law in LAWS if not isinstance(law, laws.Integers)]
INT64 = st.integers(-(2**63), 2**63 - 1)


@pytest.mark.parametrize("law", FROM_SCIPY, ids=LAWS.get)
def test_each_law_of_the_catalog_agrees_with_scipy(law):
    reference = sound.reference(law)
    x = np.concatenate([law.grid()[::16], law.grid()[:1] - 1, law.grid()[-1:] + 1])
    at = special.logit(x.clip(0, 1)) if isinstance(law, laws.Concrete) else x
    # SciPy takes some tails by subtraction.
    slack = 1e-13 if law.family in ("categories", "truncnorm") else 1e-300
    np.testing.assert_allclose(law.cdf(x), reference.cdf(at), rtol=1e-6, atol=slack)
    np.testing.assert_allclose(law.sf(x), reference.sf(at), rtol=1e-6, atol=slack)
    if not law.heavy:
        expected = reference.mean(), reference.std() or 1.0
        assert law.standard == pytest.approx(expected, rel=1e-7, abs=1e-12)
    if not law.whole and not isinstance(law, laws.Concrete):
        scores = np.array([-3.0, -0.5, 0.0, 1.0, 3.0])
        expected = reference.ppf(stats.norm.cdf(scores))
        np.testing.assert_allclose(law.quantiles(scores), expected, rtol=1e-7, atol=1e-12)


@seeded
@given(INT64, INT64, INT64)
def test_integer_laws_are_exact_over_all_of_int64(one, other, x):
    low, high = sorted((one, other))
    share = Fraction(min(max(x, low - 1), high) - low + 1, high - low + 1)
    law, at = laws.integers(low, high + 1), np.array([x])
    assert law.cdf(at)[0] == pytest.approx(float(share), rel=1e-14, abs=0)
    assert law.sf(at)[0] == pytest.approx(float(1 - share), rel=1e-14, abs=0)


def test_ordered_pairs_are_draws_without_replacement():
    law = laws.ordered_pairs([1.0, 3.0, 0.0])
    assert law.arguments == pytest.approx((0, 0.25, 0, 0.75, 0, 0, 0, 0, 0))
    assert (law.low, law.high, law.holes) == (1, 3, (2,))


@seeded
@given(st.integers(1, 2**30), st.floats(1e-9, 1 - 1e-9), st.sampled_from([0.05, 1e-9, 1e-18]))
def test_binomial_range_is_the_narrowest_that_holds(n, chance, alpha):
    low, high = bounds.binomial_range(n, chance, chance, alpha)
    law, side = stats.binom(n, chance), alpha / 2
    assert law.sf(high) <= side * 1.001 and law.sf(high - 1) > side * 0.999
    assert law.cdf(low - 1) <= side * 1.001 and law.cdf(low) > side * 0.999


@pytest.mark.parametrize("n", [2**20, 2**24, 2**30])
def test_limits_hold_at_alpha_by_exact_tails(n):
    assert 0.9 < tails.ks(n) <= 1
    assert tails.lag(laws.normal(0, 1), n) <= 1
    for chance in (0.5, 2.0**-12, 2.0**-23):
        assert tails.count(n, chance, ALPHA) <= 1
        margin = bounds.bernstein(n, chance * (1 - chance), 1, ALPHA)
        low, high = bounds.binomial_range(n, chance, chance, ALPHA)
        assert n * (chance - margin) - 1 <= low <= high <= n * (chance + margin) + 1


@pytest.mark.parametrize("kernel", sound.KERNELS, ids=lambda kernel: kernel.name)
def test_no_half_value_is_likelier_than_its_bound(kernel):
    chosen = [s for s in sound.subjects() if s.thorough and s.dtype in HALF_TYPES]
    assert chosen
    for name, law, dtype, _ in chosen:
        shares = np.diff(sound.exact_cdf(law, dtype, kernel), prepend=0)
        assert shares.max() <= likeliest(law, dtype) + 1e-15, name


def test_every_half_value_has_an_edge():
    edges = expect(laws.uniform(1.0, 2.0), "float16").edges
    assert edges[(edges >= 1) & (edges <= 2)].tolist() == [1 + k / 1024 for k in range(1025)]


def test_real_bounds_round_outward_and_counts_inward():
    assert support(laws.uniform(257.0, 259.0), "bfloat16") == (256, 260)
    assert support(laws.integers(257, 262), "bfloat16") == (258, 260)
    assert support(laws.integers(0, 2**40), "int32") == (0, 2**31 - 1)


@seeded
@given(st.floats(-1e39, 1e39) | st.floats(-7e4, 7e4), st.sampled_from(["float16", "float32"]))
def test_rounding_agrees_with_numpy(x, dtype):
    with np.errstate(over="ignore"):
        assert formats.round_to(x, dtype) == np.float64(x).astype(dtype)


@seeded
@given(st.floats(-6e4, 6e4), st.sampled_from(list(formats.FLOATS)))
def test_directed_rounding_gives_the_two_neighbours(x, dtype):
    down, up = (float(formats.round_to(x, dtype, mode)) for mode in (np.floor, np.ceil))
    assert down <= x <= up
    assert formats.ulp_distance(down, up, dtype) == (down != up)
    assert abs(formats.round_to(x, dtype) - x) <= formats.ulp(x, dtype) / 2


@pytest.mark.parametrize("dtype", HALF_TYPES)
def test_every_half_value_survives_decoding(dtype):
    raw = np.arange(2**16, dtype=np.uint16).view("uint16" if dtype == "bfloat16" else dtype)
    values = formats.decode(raw, dtype)
    finite = np.isfinite(values)
    assert formats.encode(values[finite], dtype).tobytes() == raw[finite].tobytes()
    assert values[finite].max() == formats.largest(dtype)


def test_bfloat16_rounds_once_and_ties_to_even():
    values = [1 + 2**-8, 1 + 3 * 2**-8, 1 + 2**-8 + 2**-40, -math.inf]
    assert formats.encode(values, "bfloat16").tolist() == [0x3F80, 0x3F82, 0x3F81, 0xFF80]


def test_a_complex_value_is_two_words():
    assert formats.words(np.array([1 - 2j], "complex64")).tolist() == [0x3F800000, 0xC0000000]
