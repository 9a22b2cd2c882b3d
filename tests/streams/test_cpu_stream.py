"""The CPU model against Paddle's real kernels."""

import numpy as np
import paddle
import pytest
from paddle import _C_ops

from conformance.stats.formats import decode, ulp
from conformance.streams import CpuStream
from conformance.streams.cpu import KERNELS
from conformance.streams.parameters import NAMES, WITHOUT_OP_SEED

TRUNCATED = "truncated_gaussian_random"
ORDINARY = {"mean": 0.3, "std": 1.7, "a": -2.1, "b": 4.4, "min": -0.7, "max": 2.3}
ORDINARY |= {"low": -37, "high": 211}
CELLS = [(op, dtype) for op, (_, dtypes) in KERNELS.items() for dtype in dtypes]


def kernel(op, dtype, size, params, op_seed=0):
    p, kind, cpu = [params[name] for name in NAMES[op]], getattr(paddle, dtype), paddle.CPUPlace()
    calls = {
        "gaussian": lambda: _C_ops.gaussian([size], *p, op_seed, kind, cpu),
        "gaussian_inplace": lambda: _C_ops.gaussian_inplace_(blank, *p, op_seed),
        TRUNCATED: lambda: _C_ops.truncated_gaussian_random(
            [size], *p[:2], op_seed, *p[2:], kind, cpu
        ),
        "random": lambda: _C_ops.random_(blank, *p),
        "uniform": lambda: _C_ops.uniform([size], kind, *p, op_seed, cpu),
        "uniform_inplace": lambda: _C_ops.uniform_inplace_(blank, *p, op_seed, 0, 0, 1.0),
        "randint": lambda: _C_ops.randint(*p, [size], kind, cpu),
    }
    blank = paddle.empty([size], dtype)
    return decode(calls[op]().numpy(), dtype)


def seeded(seed):
    paddle.seed(seed)
    return CpuStream(seed)


def assert_predicts(stream, *call):
    actual, output = kernel(*call), stream.call(*call)
    assert output.size == len(actual)
    assert output.values(0, 0).dtype == actual.dtype
    assert output.mismatches(actual).tolist()[:5] == [], call
    return actual


@pytest.mark.parametrize("op", KERNELS)
def test_the_model_covers_the_dtypes_that_paddle_registers(op):
    keys = paddle.base.core._get_registered_phi_kernels("all")[op]
    registered = {key.rstrip(")").split(", ")[-1] for key in keys if key.startswith("(CPU")}
    assert set(KERNELS[op][1]) == registered


@pytest.mark.parametrize(("op", "dtype"), CELLS)
def test_consecutive_calls_on_the_global_generator(op, dtype):
    stream = seeded(2021)
    for size in (1, 7, 0, 2**20, 313, 2):
        assert_predicts(stream, op, dtype, size, ORDINARY)


@pytest.mark.parametrize(("op", "dtype"), [c for c in CELLS if c[0] not in WITHOUT_OP_SEED])
def test_an_op_seed_has_its_own_stream_and_leaves_the_generator_alone(op, dtype):
    stream = seeded(5)
    for size, op_seed in ((3, 0), (2**20 + 1, 77), (5, -3), (5, 2**31 - 1), (9, 0)):
        assert_predicts(stream, op, dtype, size, ORDINARY, op_seed)


@pytest.mark.parametrize("seed", [0, 1, 2**32 - 1, 2**32 + 9, 2**63 + 1])
def test_all_ops_share_one_generator(seed):
    stream = seeded(seed)
    for op, dtype in CELLS:
        assert_predicts(stream, op, dtype, 101, ORDINARY)


@pytest.mark.parametrize(
    ("op", "dtype", "values"),
    [
        ("gaussian", "float64", (16777217.0, 1e-3)),
        ("gaussian", "float32", (0.0, 1e-30)),
        ("gaussian", "float16", (0.0, 4e4)),
        ("gaussian", "float16", (0.0, 1e-6)),
        ("gaussian", "complex64", (2.0, 0.0)),
        (TRUNCATED, "float32", (0.0, 1.0, 2.0, np.inf)),
        (TRUNCATED, "float32", (0.0, 1.0, 5.0, 6.0)),
        (TRUNCATED, "float32", (0.0, 1.0, 6.0, 7.0)),
        (TRUNCATED, "float32", (10.0, 1.0, -2.0, 2.0)),
        (TRUNCATED, "float64", (0.0, 1.0, 6.0, 7.0)),
        (TRUNCATED, "float64", (0.0, 0.02, -2.0, 2.0)),
        ("uniform", "float64", (0.1, 16777217.0)),
        ("uniform", "bfloat16", (0.0, 1.0)),
        ("uniform", "float16", (1000.3, 1001.7)),
        ("random", "int32", (0, 2**28 - 1)),
        ("random", "int32", (0, 2**28)),
        ("random", "int32", (0, 2**40)),
        ("random", "int64", (-(2**63), 2**62)),
        ("random", "float16", (0, 100000)),
        ("random", "float16", (2049, 2059)),
        ("random", "float16", (-100000, 5)),
        ("random", "bfloat16", (1025, 2**26 - 3)),
        ("random", "float32", (2**25 + 1, 2**40 - 1)),
        ("random", "float64", (-(2**60) - 200, 2**63 - 1)),
        ("randint", "int32", (4, 5)),
        ("randint", "int32", (-(2**31), 2**31 - 1)),
        ("randint", "int64", (-(2**31), 2**30 + 12345)),
    ],
)
def test_hard_parameters(op, dtype, values):
    assert_predicts(seeded(1), op, dtype, 2**16 + 1, dict(zip(NAMES[op], values, strict=True)))


def test_the_model_predicts_the_truncated_outlier():
    params = {"mean": 0.0, "std": 0.02, "a": -2.0, "b": 2.0}
    output = CpuStream(0).call(TRUNCATED, "float32", 3_098_083, params, op_seed=4)
    assert output.values(3_098_082).tolist() == [-2.0]
    assert output.tolerance([-2.0])[0] < 1e-5


@pytest.mark.parametrize(("op", "dtype"), CELLS)
def test_a_slightly_wrong_kernel_is_outside_the_tolerance(op, dtype):
    output = CpuStream(3).call(op, dtype, 1000, ORDINARY)
    values = output.values()
    if op in WITHOUT_OP_SEED:
        assert not output.tolerance(values).any()
        error = 1
    elif dtype.endswith("float16"):
        error = 3 * ulp(values, dtype)
    else:
        error = 2e-5 if dtype in ("float32", "complex64") else 4e-14
    assert len(output.mismatches(values + error)) == 1000


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (("poisson", "float32", 1, {}), "no CPU model of poisson"),
        (("randint", "int32", 1, ORDINARY, 7), "with an op seed"),
        (("randint", "int64", 1, {"low": 0, "high": 2**31}), "32-bit integers"),
        (("random", "int64", 1, {"low": 5, "high": 5}), "low < high"),
        (("random", "bfloat16", 1, {"low": 1025, "high": 1028}), "no bfloat16 value"),
    ],
)
def test_calls_outside_the_model_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        CpuStream(1).call(*call)
