"""A mistake is named from its own values, and a correct sample or another fault gets no name."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from conformance.stats import laws, mistakes

N = 2**17
seeded = settings(max_examples=15, deadline=None, derandomize=True)
seeds = st.integers(0, 2**32)


def named(x, law):
    tests = (mistakes.misplaced, mistakes.too_coarse, mistakes.clipped)
    return [found.kind for test in tests if (found := test(x.astype("float32"), law, "float32"))]


@seeded
@given(seeds, st.floats(-50, 50), st.floats(0.1, 100))
def test_a_normal(seed, mean, std):
    rng, law = np.random.default_rng(seed), laws.normal(mean, std)
    z = rng.standard_normal(N)
    assert named(mean + std * z, law) == []
    assert named(mean + std * z * 1.05, law)[0] == "scale"
    assert named(mean + std * (z - 0.1), law)[0] == "shift"
    assert named(mean + std * z.clip(-3.2, 3.2), law) == ["clipped-tail"]
    # Each has a wrong std, and is no scaled normal.
    assert named(mean + std * rng.laplace(size=N), law) == []
    assert named(mean + std * np.where(rng.random(N) < 1e-3, 13, z), law) == []


@seeded
@given(seeds, st.integers(2**29, 2**31))
def test_modulo_bias(seed, size):
    rng, law = np.random.default_rng(seed), laws.integers(-7, size - 7)
    assert mistakes.modulo_bias(rng.integers(-7, size - 7, N), law) is None
    assert mistakes.modulo_bias(np.int64(size * rng.random(N) ** 2) - 7, law) is None
    if 0.3 < 2**32 % size / size < 0.7:
        assert "32-bit" in mistakes.modulo_bias(rng.integers(2**32, size=N) % size - 7, law).finding


@seeded
@given(seeds, st.integers(2, 3000))
def test_a_period(seed, period):
    x = np.random.default_rng(seed).random(8192)
    assert mistakes.first_repeat(x, x) is None
    x = np.resize(x[:period], 8192)
    assert mistakes.first_repeat(x, x) == period
