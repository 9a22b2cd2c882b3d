"""Sweeps catch faults in Paddle's Python code, and excuse only what a known defect predicts."""

import numpy as np
import pytest

from conformance.catalog import points
from conformance.catalog.case import Case

pytestmark = pytest.mark.xdist_group("values")
ARGUMENTS, SHAPES = "DIST-SWEEP/arguments", "DIST-SHAPES/sizes-and-ranks"


def replacing(owner, name, source):
    """`source` may call the function that it replaces as `real`."""
    return (
        f"real = {owner}.{name}\nundo.enter_context(mock.patch.object({owner}, {name!r}, {source}))"
    )


def initializer(name, source):
    return replacing("paddle.nn.initializer", name, source)


@pytest.mark.parametrize(
    ("case", "setup", "says"),
    [
        (
            f"{ARGUMENTS}/initializer_xavier_normal/float32/swept-gain",
            initializer("XavierNormal", "lambda *fans, gain=1: real(*fans)"),
            "the distribution is wrong",
        ),
        (
            f"{ARGUMENTS}/initializer_kaiming_uniform/float32/swept-fans",
            initializer(
                "KaimingUniform", "lambda n, a, f: real(n, a, f.replace('tanh', 'linear'))"
            ),
            "only when nonlinearity is 'tanh'",
        ),
        (
            f"{SHAPES}/randperm/int64/swept-length",
            replacing(
                "paddle",
                "randperm",
                "lambda n, t: np.append(real(n, t).numpy()[1:], 0) if n > 5000 else real(n, t)",
            ),
            "each number comes once. Found: outputs that break this for the size",
        ),
        (
            f"{ARGUMENTS}/randint/int32/swept-narrow",
            replacing("paddle", "randint", "lambda a, b, *c: real(a, b - (b - a > 200), *c)"),
            "the distribution is wrong",
        ),
    ],
    ids=["gain", "nonlinearity", "long-permutations", "last-of-a-wide-range"],
)
def test_caught(judge, case, setup, says):
    verdict = judge(case, setup=setup)
    assert verdict.outcome == "failed"
    assert says in verdict.detail


def bernoulli_(values):
    source = f"lambda x, p: (lambda u, first: {values})(rng.random(x.shape), "
    return replacing(
        "paddle.Tensor", "bernoulli_", source + "np.arange(np.prod(x.shape)).reshape(x.shape))"
    )


@pytest.mark.parametrize(
    ("defect", "release", "own", "other"),
    [
        ("C19", "3.3.1", "np.where(first == 4000, p, u < p)", "np.where(first > 4000, p, u < p)"),
        ("O2", "3.0.0", "1.0 * (u > p)", "1.0 * (u > p * p)"),
    ],
)
def test_a_defect_is_known_and_no_other_fault_is(judge, defect, release, own, other):
    case = f"{SHAPES}/bernoulli_inplace/float32/swept-p"
    verdict = judge(case, setup=bernoulli_(own), release=release)
    assert (verdict.outcome, verdict.defects) == ("known-defect", [defect]), verdict.detail
    assert judge(case, setup=bernoulli_(other), release=release).outcome == "failed"


ON_THE_MODEL = """
from conformance.streams import Card, CudaStream
def model(dtype, shape, low, high):
    stream = CudaStream(int(rng.integers(1, 2**30)), Card(132, 2048))
    drawn = stream.call("random", dtype, int(np.prod(shape)), dict(low=low, high=high))
    return drawn.values().reshape(shape)
"""


@pytest.mark.parametrize(
    "cell",
    ["float32/swept-floats", "bfloat16/swept-floats", "int32/swept-narrow", "int64/swept-wide"],
)
def test_the_ranges_of_random_keep_clear_of_the_cuda_defects(judge, cell):
    source = f"lambda x, low, high: model({cell.split('/')[0]!r}, x.shape, low, high)"
    setup = ON_THE_MODEL + replacing("paddle.Tensor", "random_", source)
    verdict = judge(f"{ARGUMENTS}/random/{cell}", setup=setup, layer="cuda")
    assert verdict.outcome == "passed", verdict.detail


CORRECT_GUMBEL = """
def correct(x, temperature, hard=False, axis=-1):
    noise = -paddle.log(-paddle.log(paddle.uniform(x.shape, x.dtype, 1e-6, 1 - 1e-6)))
    soft = paddle.nn.functional.softmax((x + noise) / temperature, axis)
    one_hot = (soft == soft.max(axis, keepdim=True)).astype(x.dtype)
    return (one_hot - soft).detach() + soft if hard else soft
"""


@pytest.mark.parametrize("sample", ["soft", "hard"])
def test_the_promised_gumbel_gradient_is_that_of_autograd(judge, sample):
    setup = CORRECT_GUMBEL + replacing("paddle.nn.functional", "gumbel_softmax", "correct")
    verdict = judge(f"GRAD-VALUE/every-input/gumbel_softmax/float32/swept-{sample}", setup=setup)
    assert verdict.outcome == "passed", verdict.detail


def test_points_follow_the_seed_and_leave_no_gap():
    cell = Case.parse(f"{ARGUMENTS}/poisson/float32/swept-rate/cpu").cell
    assert points.over_parameters(cell, 1) == points.over_parameters(cell, 1)
    assert points.over_parameters(cell, 1) != points.over_parameters(cell, 2)
    for seed in range(20):
        rates = [e["rate"] for p in points.over_parameters(cell, seed) for e in p["entries"]]
        assert np.diff(np.log(sorted([1e-3, *rates, 1e6]))).max() < np.log(1.09)
