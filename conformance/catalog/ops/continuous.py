"""Other continuous distributions."""

from dataclasses import replace

import numpy as np

from conformance.catalog import ranges
from conformance.catalog.dtypes import F16, F32, FLOATING, REAL, WIDE
from conformance.catalog.op import (
    ANY_SHAPE,
    CUTS_GRADIENT,
    EMPTY,
    FILLS,
    GRAPH,
    RANDOM,
    Form,
    Gradient,
    Model,
    Op,
    Params,
    Rule,
    edge,
    exact,
    invalid,
    swept,
)
from conformance.catalog.ops.core import PAST_FP32, sweeps_of_tensors
from conformance.catalog.ranges import Choice, Derived, Length, Span
from conformance.stats import inputs, laws


def sums_to_one(axis: str = "-1", long: bool = False) -> Rule:
    """A `long` sum has a larger rounding error."""
    error = "{eps}" + f" + y.shape[{axis}] * 2.0**-24" * long
    near = f"np.isclose(y.sum({axis}, 'float64'), 1, rtol={error}, atol=0)"
    return Rule(
        promise="each row is non-negative and sums to 1", broken=f"~{near} | (y < 0).any({axis})"
    )


SUMS_TO_ONE = sums_to_one()


def _half_open(min: float, max: float) -> laws.Law:
    return laws.uniform(min, max, excludes_high=True)


_UNIFORM = Form(
    kernel="uniform",
    call="paddle.uniform(shape, {dtype}, {min}, {max})",
    law=_half_open,
    seeded="paddle.uniform(shape, {dtype}, {min}, {max}, seed)",
    model=Model("uniform"),
)
_UNIFORM_SETS = (
    Params("shifted", {"min": -1.0, "max": 3.0}),
    Params("negative", {"min": -104.0, "max": -96.0}),
    Params("op-seed", {"min": 0.0, "max": 2.0}, thorough=True, op_seeded=True),
    exact(min=float(PAST_FP32), max=PAST_FP32 + 2.0),
    edge("width-overflows", (F32,), min=-1.5 * 2.0**127, max=1.5 * 2.0**127),
    edge("width-overflows", (F16,), min=-49152.0, max=49152.0),
    Params(
        "width-fits",
        {"min": -(2.0**126), "max": 1.25 * 2.0**127},
        dtypes=(F32,),
        only="DIST-HARD",
        size=2**18,
    ),
    invalid("crossed-bounds", min=1.0, max=-1.0),
    swept("bounds", ranges.UNIFORM, dtypes=REAL),
)
_GAMMA = Form(
    kernel="standard_gamma",
    call="paddle.standard_gamma(x)",
    law=laws.gamma,
    operand="paddle.full(shape, {alpha}, {dtype})",
    bulk=2,
    model=Model("standard_gamma", lambda x: {"alpha": x}),
)
_DIRICHLET = Form(
    kernel="dirichlet",
    call="paddle.distribution.Dirichlet(x).sample(shape)",
    helpers=("expand",),
    law=lambda alphas, k: laws.beta(alphas[k], sum(alphas) - alphas[k]),
    operand="tensor({alphas}, {dtype})",
    view="y[..., {k}]",
    rules=(SUMS_TO_ONE,),
    trailing=(4,),
    width=4,
    bulk=8,
    model=Model("dirichlet", lambda x: {"alpha": x}),
)
_LOG_NORMAL = Form(
    kernel="gaussian",
    call="paddle.log_normal(x, {std})",
    helpers=("scale", "add", "exp"),
    law=laws.log_normal,
    operand="paddle.full(shape, {mean}, {dtype})",
    bulk=4,
    model=Model("log_normal"),
)
_LOG_NORMAL_ = Form(
    kernel="gaussian_inplace",
    call="x.log_normal_({mean}, {std})",
    helpers=("exp",),
    law=laws.log_normal,
    operand=EMPTY,
    ulps=32,
)
_LOG_NORMAL_OF_TENSORS = replace(
    _LOG_NORMAL,
    call="paddle.log_normal(*x)",
    helpers=("multiply", "add", "add_grad", "exp"),
    operand="[tensor({mean}, {dtype}), tensor({std}, {dtype})]",
    gradients=(
        Gradient("g * y"),
        Gradient(
            "g * y * (np.log(y) - {mean}) / {std}", terms="abs(g) * y * (1 + abs({mean})) / {std}"
        ),
    ),
    ulps=32,
    model=None,
)
_LOG_NORMAL_RANGES = {
    "mean": Span(0.01, 10, signed=True, each=True),
    "std": Span(0.01, 4, each=True),
}


def _marginal(spread: float, categories: int, scale: float, judged: str) -> laws.Law:
    """The slack allows for gamma draws that underflow."""
    alphas = inputs.uneven(spread, categories, scale)
    own = float(alphas[inputs.component(alphas, judged)[0]])
    return replace(laws.beta(own, float(alphas.sum()) - own), slack=1e-20)


_DIRICHLET_ROWS = Form(
    kernel="dirichlet",
    call="paddle.distribution.Dirichlet(x).sample([])",
    helpers=("expand",),
    law=_marginal,
    operand="tensor(uneven({spread}, {categories}, {scale}), {dtype})",
    view="picked(y, component(read(x), {judged}))[..., 0]",
    rules=(sums_to_one(long=True),),
    ulps=16,
    model=_DIRICHLET.model,
)


def _first_half(spread: float, categories: int, scale: float) -> laws.Law:
    """The slack allows for the rounding error of a long sum."""
    first, rest = np.split(inputs.uneven(spread, categories, scale), [categories // 2])
    return replace(laws.beta(float(first.sum()), float(rest.sum())), slack=categories * 2.0**-24)


_DIRICHLET_HALVES = replace(
    _DIRICHLET_ROWS, law=_first_half, view="y[..., : {categories} // 2].sum(-1, 'float64')"
)
_LONG_CONCENTRATIONS = {
    "categories": Length(8, 2000),
    "scale": Span(0.4, 10, each=True),
    "spread": Span(0.3, 1.2, each=True),
}
_CONCENTRATIONS = {
    "categories": Length(2, 300),
    "scale": Span(0.4, 1000, each=True),
    "spread": Span(0.3, 1.2, each=True),
    "judged": Choice(("first", "middle", "last", "largest")),
}

OPS = [
    Op(
        name="uniform",
        apis=("paddle.rand", "paddle.uniform"),
        form=_UNIFORM,
        params=(
            *_UNIFORM_SETS,
            Params(
                "rand",
                {"min": 0.0, "max": 1.0},
                form=replace(_UNIFORM, call="paddle.rand(shape, {dtype})"),
            ),
        ),
        dtypes=FLOATING,
        traits=(RANDOM, ANY_SHAPE, GRAPH),
        aliases=("rand", "uniform_random"),
        shipped={"cpu": FLOATING, "gpu": REAL},
    ),
    Op(
        name="uniform_inplace",
        apis=("paddle.Tensor.uniform_",),
        form=Form(
            kernel="uniform_inplace",
            call="x.uniform_({min}, {max})",
            law=_half_open,
            operand=EMPTY,
            seeded="x.uniform_({min}, {max}, seed)",
            model=Model("uniform_inplace"),
        ),
        params=_UNIFORM_SETS,
        dtypes=REAL,
        traits=(RANDOM, ANY_SHAPE, FILLS, CUTS_GRADIENT),
        aliases=("uniform_",),
        shipped={"cpu": WIDE, "gpu": REAL},
        backward="uniform_inplace_grad",
        twin="uniform",
    ),
    Op(
        name="exponential",
        apis=("paddle.Tensor.exponential_",),
        form=Form(
            kernel="exponential",
            call="x.exponential_({rate})",
            law=laws.exponential,
            operand=EMPTY,
            model=Model("exponential"),
        ),
        params=(
            Params("fast", {"rate": 2.5}),
            Params("tiny-rate", {"rate": 2.0**-40}, dtypes=WIDE),
            Params("huge-rate", {"rate": 2.0**40}, dtypes=WIDE),
            invalid("negative-rate", rate=-1.0),
            swept("rate", {"rate": ranges.SPREAD}),
        ),
        dtypes=REAL,
        traits=(RANDOM, ANY_SHAPE, FILLS, CUTS_GRADIENT, GRAPH),
        aliases=("exponential_",),
        shipped={"cpu": WIDE, "gpu": REAL},
    ),
    Op(
        name="standard_gamma",
        apis=("paddle.standard_gamma",),
        since="3.0.0",
        form=_GAMMA,
        params=(
            Params("moderate", {"alpha": 2.5}),
            # Kernels switch algorithm at 1.
            Params("below-one", {"alpha": 0.9375}),
            Params("one", {"alpha": 1.0}),
            Params("tiny", {"alpha": 2.0**-7}, dtypes=WIDE),
            Params("huge", {"alpha": 2.0**20}, dtypes=WIDE),
            # Without its test of acceptance, the usual sampler's variance is too high by only 1/9.
            Params("past-four", {"alpha": 4.3}, dtypes=(F32,), only="DIST-HARD", size=2**20),
            Params("past-ten", {"alpha": 10.3}, dtypes=(F32,), only="DIST-HARD", size=2**21),
            # A normal differs from this only by a skew of 0.028.
            Params("skew", {"alpha": 5000.5}, dtypes=(F32,), only="DIST-HARD", size=2**21),
            Params(
                "per-element",
                {"alpha": 0.5},
                form=replace(
                    _GAMMA,
                    operand="rows([9.0, {alpha}], shape, {dtype})",
                    view="y[..., 1]",
                    width=4,
                ),
            ),
            invalid("negative", alpha=-1.0),
            swept(
                "alpha",
                {"alpha": Span(0.02, 1e5, each=True)},
                replace(_GAMMA, operand="tensor({alpha}, {dtype})"),
            ),
        ),
        dtypes=REAL,
        traits=(RANDOM, ANY_SHAPE, GRAPH),
        aliases=("gamma",),
        shipped={"cpu": WIDE, "gpu": WIDE},
    ),
    Op(
        name="dirichlet",
        apis=("paddle.distribution.Dirichlet",),
        family="distribution",
        form=_DIRICHLET,
        params=(
            Params("mixed", {"alphas": [2.0, 0.5, 1.0, 4.5], "k": 0}),
            Params("last", {"alphas": [3.0, 1.0, 0.25, 0.75], "k": 3}),
            Params("tiny", {"alphas": [2.0**-8] * 4, "k": 1}, dtypes=WIDE),
            # Small, but no gamma draw is likely to underflow in fp32.
            Params("small", {"alphas": [0.25] * 4, "k": 1}, dtypes=WIDE, only="DIST-HARD"),
            Params("huge", {"alphas": [2.0**14] * 4, "k": 2}, dtypes=WIDE),
            invalid("negative", alphas=[1.0, -1.0, 1.0, 1.0], k=0),
            swept("rows", _CONCENTRATIONS, _DIRICHLET_ROWS, WIDE, ranks=(1, 1, 2, 3)),
            swept("halves", _LONG_CONCENTRATIONS, _DIRICHLET_HALVES, (F32,), ranks=(1,)),
        ),
        dtypes=REAL,
        traits=(RANDOM, ANY_SHAPE, GRAPH),
        aliases=("Dirichlet.sample",),
        shipped={"cpu": WIDE, "gpu": REAL},
    ),
    Op(
        name="log_normal",
        apis=("paddle.log_normal", "paddle.Tensor.log_normal_"),
        since="3.0.0",
        form=_LOG_NORMAL,
        params=(
            Params("moderate", {"mean": 0.5, "std": 0.75}),
            Params("heavy", {"mean": -2.0, "std": 4.0}),
            Params(
                "scalars",
                {"mean": 1.0, "std": 2.0},
                dtypes=(F32,),
                form=replace(
                    _LOG_NORMAL, call="paddle.log_normal({mean}, {std}, shape)", operand=None
                ),
            ),
            Params(
                "in-place",
                {"mean": 1.0, "std": 0.5},
                form=_LOG_NORMAL_,
            ),
            invalid("negative-std", mean=0.0, std=-1.0),
            swept(
                "in-place",
                {name: replace(span, each=False) for name, span in _LOG_NORMAL_RANGES.items()},
                _LOG_NORMAL_,
                (F32,),
            ),
            *sweeps_of_tensors(_LOG_NORMAL_RANGES, _LOG_NORMAL_OF_TENSORS),
        ),
        dtypes=WIDE,
        traits=(RANDOM, ANY_SHAPE, GRAPH),
        aliases=("log_normal_", "lognormal"),
        shipped={"cpu": WIDE, "gpu": WIDE},
    ),
    Op(
        name="cauchy",
        apis=("paddle.Tensor.cauchy_",),
        form=Form(
            kernel="gaussian_inplace",
            call="x.cauchy_({loc}, {scale})",
            helpers=("cast", "subtract", "scale", "tan", "add"),
            law=laws.cauchy,
            operand=EMPTY,
            bulk=2,
            model=Model("cauchy"),
        ),
        params=(
            Params("shifted", {"loc": 1.0, "scale": 2.0}),
            Params("sharp", {"loc": 0.0, "scale": 2.0**-20}),
            exact(loc=float(PAST_FP32), scale=2.0**-4),
            invalid("negative-scale", loc=0.0, scale=-1.0),
            swept(
                "scalars",
                {
                    "scale": ranges.SPREAD,
                    "offset": ranges.OFFSET,
                    "loc": Derived(lambda offset, scale: offset * scale),
                },
                dtypes=(F32,),
            ),
        ),
        dtypes=WIDE,
        traits=(RANDOM, ANY_SHAPE, FILLS, CUTS_GRADIENT),
        aliases=("cauchy_",),
        shipped={"cpu": WIDE, "gpu": WIDE},
        backward="gaussian_inplace_grad",
    ),
]
