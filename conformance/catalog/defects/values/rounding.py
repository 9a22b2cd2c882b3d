"""Defects that round a parameter or a value to the wrong type, or in the wrong way."""

import math
from dataclasses import replace

import numpy as np

from conformance.catalog.defects.record import Defect, Observed, Pin, Sign
from conformance.catalog.defects.values.predicting import (
    FINE_CASES,
    FINE_CHECKS,
    FINE_SYMPTOMS,
    FIT_SYMPTOMS,
    distribution,
)
from conformance.catalog.defects.words import ALL, ON_CUDA_TOO, TRUNCATED
from conformance.catalog.dtypes import BF16, C64, F16, F32, F64, HALF
from conformance.catalog.releases import between, form_in
from conformance.stats import formats, laws
from conformance.stats.expectation import SOURCE_STEP
from conformance.stats.prediction import Prediction, Stray


@distribution
def fp32_parameters(seen: Observed) -> Prediction:
    """The distribution whose parameters are those given, rounded to fp32."""
    cell = seen.cell
    values = {name: float(np.float32(value)) for name, value in cell.params.values.items()}
    form = form_in(cell, seen.paddle)
    if "a" in values and form and "{a}" not in form.call:  # this release cuts at mean ± 2 std
        values |= {"a": values["mean"] - 2 * values["std"], "b": values["mean"] + 2 * values["std"]}
    return Prediction(replace(cell, params=replace(cell.params, values=values)).law, F64)


@distribution
def rounded_to_nearest(seen: Observed) -> Prediction:
    """The right distribution rounded to nearest, which gives max the last half step."""
    law, dtype = seen.cell.law, seen.cell.value_dtype
    if dtype in HALF:
        return Prediction(replace(law, rounding=laws.NEAREST), dtype)
    half_step = float(formats.ulp(np.nextafter(law.high, law.low), dtype)) / 2
    chance = half_step / (law.high - law.low) + SOURCE_STEP
    return Prediction(law, dtype, (Stray(law.high, law.high, chance),))


@distribution
def rounded_toward_zero(seen: Observed) -> Prediction:
    """The right distribution, rounded toward zero."""
    return Prediction(replace(seen.cell.law, rounding=laws.TOWARD_ZERO), seen.cell.value_dtype)


@distribution
def infinite_width(seen: Observed) -> Prediction:
    """Every value is +inf, but for those that CUDA sets to min when its source rounds to 1."""
    low = seen.cell.law.low
    return Prediction(None, F32, (Stray(math.inf, math.inf, 1.0), Stray(low, low, 2.0**-25)))


@distribution
def fp32_values(seen: Observed) -> Prediction:
    """The right distribution, in fp32 numbers."""
    return Prediction(seen.cell.law, F32)


def _narrowed(*ops: str) -> Sign:
    return Sign(
        requirements=("DIST-PARAMETERS",),
        symptoms=(*FIT_SYMPTOMS, "impossible"),
        ops=ops,
        params=("needs-fp64",),
        predicts=fp32_parameters,
    )


def _toward_zero(dtype: str) -> tuple[Sign, ...]:
    return (
        Sign(
            requirements=("DIST-ROUNDING",),
            symptoms=FIT_SYMPTOMS,
            dtypes=(dtype,),
            predicts=rounded_toward_zero,
        ),
        Sign(
            requirements=("RANGE-OPEN",),
            symptoms=("closed",),
            ops=("uniform",),
            dtypes=(dtype,),
            predicts=rounded_toward_zero,
        ),
    )


DEFECTS = [
    Defect(
        id="C3",
        title="fp64 ops round their parameters to fp32",
        layer=("api",),
        extreme=True,
        releases=ALL,
        signs=(_narrowed("gaussian", "gaussian_inplace", TRUNCATED, "uniform_inplace"),),
        pin=Pin("DIST-PARAMETERS/whole-law/gaussian/float64/needs-fp64"),
        snippet="""x = paddle.empty([8], "float64").normal_(16777217.0, 1e-3)
assert abs(x.numpy().mean() - 16777217) < 0.1""",
        basis="The doc promises the mean given. The ops' signatures declare it a float, and "
        "cauchy_ makes an fp32 tensor of it.",
    ),
    Defect(
        id="C9",
        title="uniform can give its excluded upper bound",
        layer=("cpu", "cuda", "rocm", "xpu-host"),
        releases=ALL,
        signs=(
            Sign(
                requirements=("RANGE-OPEN",),
                symptoms=("closed",),
                ops=("uniform", "uniform_inplace"),
                dtypes=(F16, BF16, F32, C64),
                predicts=rounded_to_nearest,
            ),
        ),
        pin=Pin("RANGE-OPEN/open-end/uniform/float32/negative", size=2**24),
        snippet="""paddle.seed(1)
assert paddle.uniform([2**24], min=-104.0, max=-96.0).numpy().max() < -96""",
        basis="The doc says [min, max). Rounding to nearest reaches max, in bf16 once in 500 "
        "values of rand; the doc does not speak of rounding (SHOULD).",
        seen_on=ON_CUDA_TOO,
        by_chance=True,
        upstream="https://github.com/PaddlePaddle/Paddle/pull/79130",
    ),
    Defect(
        id="C17",
        title="the uniform kernel rounds fp64 bounds to fp32",
        layer=("cpu", "cuda"),
        extreme=True,
        releases=ALL,
        signs=(_narrowed("uniform"),),
        pin=Pin("DIST-PARAMETERS/whole-law/uniform/float64/needs-fp64"),
        snippet="""x = paddle.uniform([1000], "float64", 16777217.0, 16777219.0)
assert x.numpy().min() >= 16777217""",
        basis="The doc promises [min, max). The op passes the bounds on whole, and the kernel "
        "narrows them.",
        seen_on=ON_CUDA_TOO,
    ),
    Defect(
        id="C18",
        title="uniform gives inf when max − min overflows",
        layer=("cpu", "cuda", "rocm", "xpu-host"),
        extreme=True,
        releases=ALL,
        signs=(
            Sign(
                requirements=("RANGE-DTYPE",),
                symptoms=("non-finite",),
                ops=("uniform", "uniform_inplace"),
                dtypes=(F32,),
                params=("width-overflows",),
                predicts=infinite_width,
            ),
        ),
        pin=Pin("RANGE-DTYPE/possible-or-refused/uniform/float32/width-overflows", size=2**16),
        snippet="""assert np.isfinite(paddle.uniform([8], min=-3e38, max=3e38).numpy()).all()""",
        basis="The doc promises [min, max), and both bounds are finite.",
        seen_on=ON_CUDA_TOO,
    ),
    Defect(
        id="C25",
        title="rrelu draws fp64 slopes with fp32 precision",
        layer=("cpu",),
        releases=ALL,
        signs=(
            Sign(
                requirements=FINE_CASES,
                checks=FINE_CHECKS,
                symptoms=FINE_SYMPTOMS,
                ops=("rrelu",),
                dtypes=(F64,),
                predicts=fp32_values,
            ),
        ),
        pin=Pin("DIST-PRECISION/precision/rrelu/float64/slopes"),
        snippet="""y = paddle.nn.functional.rrelu(-paddle.ones([100], "float64")).numpy()
assert (y != y.astype("float32")).any()""",
        basis="The doc offers fp64 and a uniform slope.",
    ),
    Defect(
        id="O3",
        title="the CPU rounds to fp16 toward zero",
        layer=("cpu",),
        releases=between("3.0.0", "3.1.1"),
        signs=_toward_zero(F16),
        pin=Pin("DIST-ROUNDING/rounding/gaussian/float16/offset"),
        snippet="""x = paddle.tensor.random.gaussian([2**20], 100.0, 1.0, dtype="float16")
assert abs(x.numpy().astype("float64").mean() - 100) < 0.01""",
        basis="Half a ULP of bias in every value; the docs leave the mode open (SHOULD).",
        upstream="https://github.com/PaddlePaddle/Paddle/pull/74044",
    ),
    Defect(
        id="O4",
        title="the CPU rounds to bf16 toward zero",
        layer=("cpu",),
        releases=between(last="2.6.2"),
        signs=_toward_zero(BF16),
        pin=Pin("DIST-ROUNDING/rounding/uniform/bfloat16/negative"),
        snippet="""x = paddle.uniform([2**20], "bfloat16", -104.0, -96.0).astype("float32")
assert abs(x.numpy().astype("float64").mean() + 100) < 0.1""",
        basis="Half a ULP of bias in every value; the docs leave the mode open (SHOULD).",
    ),
]
