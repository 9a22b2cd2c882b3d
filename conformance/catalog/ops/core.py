"""The core: the normal distributions, Tensor.random_ and in-place transpose."""

import math
from dataclasses import replace

from conformance.catalog import ranges
from conformance.catalog.dtypes import (
    BF16,
    C64,
    DTYPES,
    F16,
    F32,
    F64,
    FLOATING,
    HALF,
    I32,
    I64,
    INTEGER,
    REAL,
    WIDE,
)
from conformance.catalog.op import (
    ANY_SHAPE,
    CUTS_GRADIENT,
    EMPTY,
    FILLS,
    GRAPH,
    RANDOM,
    TRANSPOSES,
    Form,
    Gradient,
    Model,
    Older,
    Op,
    Params,
    edge,
    exact,
    invalid,
    only_from,
    swept,
)
from conformance.catalog.ranges import Derived, Span
from conformance.stats import laws

PAST_FP32 = 2**24 + 1


def _complex_part(mean: float, std: float) -> laws.Law:
    return laws.normal(mean, std / math.sqrt(2))


_NORMAL_SETS = (
    Params("shifted", {"mean": 1.0, "std": 2.0}),
    # So coarse in the half types that their rounding mode shows.
    Params("offset", {"mean": 100.0, "std": 1.0}),
    Params("small", {"mean": 0.0, "std": 5 / 256}),
    Params("wide", {"mean": -384.0, "std": 1024.0}, dtypes=(F16, F32)),
    Params("op-seed", {"mean": -1.0, "std": 0.5}, thorough=True, op_seeded=True),
    exact(mean=float(PAST_FP32), std=2**-10),
    invalid("negative-std", mean=0.0, std=-1.0),
    swept("scalars", ranges.NORMAL, dtypes=(*REAL, C64)),
)
_GAUSSIAN = Form(
    kernel="gaussian",
    call="paddle.tensor.random.gaussian(shape, {mean}, {std}, dtype={dtype})",
    law=laws.normal,
    seeded="paddle.tensor.random.gaussian(shape, {mean}, {std}, seed, {dtype})",
    part_law=_complex_part,
    model=Model("gaussian"),
)
_OF_TENSORS = Form(
    kernel="gaussian",
    call="paddle.normal(*x)",
    helpers=("multiply", "add", "add_grad"),
    law=laws.normal,
    operand="[tensor({mean}, {dtype}), tensor({std}, {dtype})]",
    gradients=(
        Gradient("g"),
        Gradient("g * (y - {mean}) / {std}", terms="abs(g) * (abs(y) + abs({mean})) / {std}"),
    ),
)
_OF_ONE_TENSOR = replace(
    _OF_TENSORS,
    call="paddle.normal({mean}, x)",
    operand="tensor({std}, {dtype})",
    gradients=_OF_TENSORS.gradients[1:],
)
_EACH_NORMAL = {"std": Span(1e-4, 1e4, each=True), "mean": Span(1e-3, 10, signed=True, each=True)}
_NORMAL_ = Form(
    kernel="gaussian_inplace",
    call="x.normal_({mean}, {std})",
    law=laws.normal,
    operand=EMPTY,
    seeded="paddle.tensor.random.gaussian_(x, {mean}, {std}, seed)",
    part_law=_complex_part,
    model=Model("gaussian_inplace"),
)


def sweeps_of_tensors(values: dict[str, Span], form: Form) -> tuple[Params, ...]:
    """For a call that takes two tensors. Vectors are a set of their own, since C33 ends it."""
    return (
        swept("tensors", values, form, (F32,), ranks=(2, 3, 4)),
        swept("vectors", values, form, (F32,), ranks=(1,)),
    )


def _no_spread(form: Form) -> Params:
    form = replace(form, law=lambda mean, std: laws.integers(mean, mean + 1))
    return replace(edge("zero-std", REAL, mean=3.0, std=0.0), form=form)


def cut_at_two_std(mean: float, std: float, a: float, b: float) -> bool:
    """Before 3.0.0 a truncated normal had no bounds of its own."""
    return (a, b) == (mean - 2 * abs(std), mean + 2 * abs(std))


_TRUNCATED = Form(
    kernel="truncated_gaussian_random",
    call="initialized(paddle.nn.initializer.TruncatedNormal("
    "{mean}, {std}, a={a}, b={b}), shape, {dtype})",
    law=laws.truncated_normal,
    seeded="initialized(paddle.nn.initializer.TruncatedNormalInitializer("
    "{mean}, {std}, seed, a={a}, b={b}), shape, {dtype})",
    older=Older(
        until="3.0.0",
        serves=cut_at_two_std,
        call="initialized(paddle.nn.initializer.TruncatedNormal({mean}, {std}), shape, {dtype})",
        seeded="initialized(paddle.nn.initializer.TruncatedNormalInitializer("
        "{mean}, {std}, seed), shape, {dtype})",
    ),
    model=Model("truncated_gaussian_random"),
)


def _cut(name: str, mean: float, std: float, a: float, b: float, only: str | None = None) -> Params:
    return Params(name, {"mean": mean, "std": std, "a": a, "b": b}, only=only)


_RANDOM = Form(
    kernel="random",
    call="x.random_({low}, {high})",
    law=laws.integers,
    operand=EMPTY,
    model=Model("random"),
)
_WHOLE_FP64 = (I32, I64, F64)


def _span(name: str, low: int, high: int, dtypes: tuple[str, ...] = DTYPES) -> Params:
    return Params(name, {"low": low, "high": high}, dtypes=dtypes, thorough=high - low > 2**20)


def whole_range(reach: float, narrowest: float, widest: float) -> dict[str, Span | Derived]:
    return {
        "low": Span(0.3, reach, signed=True, whole=True),
        "width": Span(narrowest, widest, whole=True),
        "high": Derived(lambda low, width: low + width),
    }


# G2 upsets an even width in a float tensor. The sets with round numbers judge that.
_ODD_RANGE = {**whole_range(100, 2, 150), "high": Derived(lambda low, width: low + (width | 1))}

OPS = [
    Op(
        name="gaussian",
        apis=("paddle.randn", "paddle.normal"),
        form=_GAUSSIAN,
        params=(
            *_NORMAL_SETS,
            _no_spread(_GAUSSIAN),
            Params(
                "randn",
                {"mean": 0.0, "std": 1.0},
                form=replace(_GAUSSIAN, call="paddle.randn(shape, {dtype})"),
            ),
            Params(
                "normal",
                {"mean": -3.0, "std": 0.25},
                dtypes=(F32,),
                form=replace(_GAUSSIAN, call="paddle.normal({mean}, {std}, shape)"),
            ),
            *sweeps_of_tensors(_EACH_NORMAL, _OF_TENSORS),
            swept("std-tensor", {**_EACH_NORMAL, "mean": ranges.OFFSET}, _OF_ONE_TENSOR, (F32,)),
        ),
        dtypes=FLOATING,
        traits=(RANDOM, ANY_SHAPE, GRAPH),
        aliases=("randn", "normal", "standard_normal", "gaussian_random"),
        shipped={"cpu": FLOATING, "gpu": REAL, "xpu": (*HALF, F32)},
        core=True,
    ),
    Op(
        name="gaussian_inplace",
        apis=("paddle.Tensor.normal_",),
        form=_NORMAL_,
        params=(*_NORMAL_SETS, _no_spread(_NORMAL_)),
        dtypes=FLOATING,
        traits=(RANDOM, ANY_SHAPE, FILLS, CUTS_GRADIENT),
        aliases=("normal_", "gaussian_"),
        shipped={"cpu": FLOATING[2:], "gpu": REAL},
        backward="gaussian_inplace_grad",
        twin="gaussian",
        core=True,
    ),
    Op(
        name="truncated_gaussian_random",
        apis=("paddle.nn.initializer.TruncatedNormal",),
        form=_TRUNCATED,
        params=(
            _cut("two-sigma", 1.0, 2.0, -3.0, 5.0),
            _cut("lopsided", 0.0, 1.0, -0.5, 3.0),
            _cut("left-of-mean", -3.0, 0.5, -4.5, -3.25),
            _cut("narrow", 0.0, 1.0, -0.0625, 0.125),
            _cut("offset", 100.0, 1.0, 98.0, 102.0),
            # What BERT-style models ask for: the default bounds are then 100σ away.
            _cut("small", 0.0, 0.02, -2.0, 2.0),
            _cut("one-sided", 0.0, 1.0, 2.0, math.inf),
            replace(_cut("op-seed", 0.0, 1.0, -2.0, 2.0), thorough=True, op_seeded=True),
            _cut("right-of-mean", 0.0, 1.0, 0.25, 4.0, "DIST-FAR"),
            _cut("three-to-four", 0.0, 1.0, 3.0, 4.0, "DIST-FAR"),
            _cut("five-to-six", 0.0, 1.0, 5.0, 6.0, "DIST-FAR"),
            _cut("six-to-seven", 0.0, 1.0, 6.0, 7.0, "DIST-FAR"),
            _cut("nine-to-ten", 0.0, 1.0, 9.0, 10.0, "DIST-FAR"),
            _cut("mean-outside", 10.0, 1.0, -2.0, 2.0, "DIST-FAR"),
            exact(mean=float(PAST_FP32), std=2.0, a=PAST_FP32 - 4.0, b=PAST_FP32 + 4.0),
            invalid("negative-std", mean=0.0, std=-1.0, a=-2.0, b=2.0),
            invalid("crossed-bounds", mean=0.0, std=1.0, a=2.0, b=-2.0),
            swept("bounds", ranges.TRUNCATED, only_from("3.0.0", _TRUNCATED)),
        ),
        dtypes=REAL,
        traits=(RANDOM, ANY_SHAPE, GRAPH),
        aliases=("truncated", "TruncatedNormal", "truncated_normal", "trunc_normal_"),
        shipped={"cpu": (BF16, *WIDE), "gpu": (BF16, *WIDE), "xpu": (F32,)},
        core=True,
    ),
    Op(
        name="random",
        apis=("paddle.Tensor.random_",),
        since="3.3.1",
        form=_RANDOM,
        params=(
            _span("hundred", -37, 63),
            _span("coin", 0, 2),
            _span("sixteen", 0, 16),
            _span("negative", -210, -200),
            replace(_span("single", 5, 6), size=2**16),
            # Kernels switch from 32-bit to 64-bit words at a range of 2^28.
            _span("below-switch", 0, 3 * 2**26, _WHOLE_FP64),
            _span("above-switch", -(2**28), 2**27, _WHOLE_FP64),
            _span("all-of-int32", -(2**31), 2**31, (I32,)),
            _span("forty-bits", 0, 2**40, (I64, F64)),
            _span("most-of-int64", -(2**63), 2**62, (I64,)),
            *(
                replace(
                    _span("default", 0, high, (dtype,)), form=replace(_RANDOM, call="x.random_()")
                )
                for dtype, high in {
                    F16: 2**11,
                    BF16: 2**8,
                    F32: 2**24,
                    F64: 2**53,
                    I32: 2**31 - 1,
                    I64: 2**63 - 1,
                }.items()
            ),
            edge("overflow", (I32,), low=0, high=2**40),
            edge("overflow", (F16,), low=0, high=100_000),
            *(
                edge("between-floats", (dtype,), low=2**bits + 1, high=2**bits + 11)
                for dtype, bits in {F16: 11, BF16: 8, F32: 24}.items()
            ),
            # Between these widths, C5 and G3 bias the values. The sets above judge them.
            swept("narrow", whole_range(2**30, 2, 2**21), dtypes=INTEGER),
            swept("wide", whole_range(2**50, 2**32, 2**48), dtypes=(I64,)),
            swept("floats", _ODD_RANGE, dtypes=(BF16, F32, F64)),
            invalid("crossed-bounds", low=5, high=2),
            # The public method refuses this; the op underneath should too.
            invalid(
                "empty-range",
                replace(_RANDOM, call="paddle._C_ops.random_(x, {low}, {high})"),
                low=5,
                high=5,
            ),
        ),
        dtypes=REAL + INTEGER,
        traits=(RANDOM, ANY_SHAPE, FILLS, CUTS_GRADIENT),
        aliases=("random_",),
        shipped={"cpu": REAL + INTEGER, "gpu": REAL + INTEGER},
        backward="random_grad",
        twin="randint",
        core=True,
    ),
    Op(
        name="transpose",
        form=Form(
            kernel="transpose",
            call="x.transpose_({perm})",
            law=None,
            operand="paddle.empty([*shape, 2], {dtype})",
        ),
        params=(
            Params("matrix", {"perm": [1, 0]}),
            Params("rotate", {"perm": [1, 2, 0]}),
            Params("scalar", {"perm": []}),
            Params("identity", {"perm": [0, 1, 2]}),
            Params("negative-axes", {"perm": [-1, 0, -2]}),
            Params("rank-six", {"perm": [3, 5, 0, 4, 2, 1]}),
            invalid("repeated-axis", perm=[0, 0]),
            invalid("no-such-axis", perm=[0, 2]),
        ),
        dtypes=FLOATING,
        traits=(TRANSPOSES,),
        aliases=("transpose_",),
        shipped={"cpu": FLOATING, "gpu": FLOATING, "xpu": (F32,)},
        backward="transpose_grad",
        core=True,
    ),
]
