"""Layers that draw while they transform their input."""

import math
from dataclasses import replace

from conformance.catalog.dtypes import F16, F32, I64, REAL, WIDE
from conformance.catalog.op import ANY_SHAPE, GRAPH, RANDOM, SCALES, Form, Op, Params, Rule, invalid
from conformance.catalog.ops.continuous import SUMS_TO_ONE
from conformance.catalog.ops.discrete import ORDINARY_P
from conformance.stats import laws

_DROPOUT = Form(
    kernel="dropout",
    call="paddle.nn.functional.dropout(x, {p}, axis={axis}, training={training}, mode={mode})",
    law=lambda p, training, **_: laws.bernoulli(1 - p if training else 1.0),
    operand="paddle.full(shape, 1.5, {dtype})",
    view="y != 0",
    view_dtype="bool",
    rules=(
        Rule(
            promise="kept values are the input times the mode's factor",
            broken="(y != 0) & ~np.isclose(y, 1.5 * {factor}, rtol={eps}, atol=0)",
        ),
    ),
    bulk=2,
)


def _drop(name: str, p: float, training: bool = True, upscale: bool = True) -> Params:
    factor = {(True, True): 1 / ((1 - p) or 1), (False, False): 1 - p}.get((training, upscale), 1.0)
    mode = "upscale_in_train" if upscale else "downscale_in_infer"
    values = {"p": p, "axis": None, "training": training, "mode": mode, "factor": factor}
    return Params(name, values, size=None if training and p else 2**16)


def _infer(rank: int, upscale: bool) -> Params:
    name = f"{'upscale' if upscale else 'downscale'}-inference-rank-{rank}"
    form = replace(_DROPOUT, operand=f"paddle.full([*shape{', 2' * (rank - 1)}], 1.5, {{dtype}})")
    return replace(_drop(name, 0.25, training=False, upscale=upscale), form=form, size=2**10)


def _drop_along(rank: int, axes: list[int], upscale: bool = True) -> Params:
    """One mask value for each index on `axes`, the last of which is long; Paddle uses uniform."""
    sizes = ", ".join("*shape" if axis == axes[-1] else "2" for axis in range(rank))
    others = tuple(axis for axis in range(rank) if axis not in axes)
    whole_slices = Rule(
        promise="one mask value covers each whole slice",
        broken=f"(y != 0).any({others}) != (y != 0).all({others})",
    )
    form = replace(
        _DROPOUT,
        kernel="uniform",
        helpers=("scale", "greater_equal", "cast", "multiply"),
        kernel_dtype=F32,
        operand=f"paddle.full([{sizes}], 1.5, {{dtype}})",
        view=f"(y != 0).any({others})",
        rules=(*_DROPOUT.rules, whole_slices),
    )
    base = _drop(f"rank-{rank}-axis-{'-'.join(map(str, axes))}", 0.25, upscale=upscale)
    values = {**base.values, "axis": axes[0] if len(axes) == 1 else axes}
    return replace(base, values=values, form=form, size=2**14, dtypes=REAL if rank == 2 else (F32,))


_SOFT = Form(
    kernel="gumbel_softmax",
    call="paddle.nn.functional.gumbel_softmax(x, {temperature})",
    law=lambda logits, temperature: laws.concrete(logits[0] - logits[1], temperature),
    operand="rows({logits}, shape, {dtype})",
    view="y[..., 0]",
    rules=(SUMS_TO_ONE,),
    trailing=(2,),
    width=2,
    bulk=8,
)
_HARD = replace(
    _SOFT,
    call="paddle.nn.functional.gumbel_softmax(x, {temperature}, hard=True)",
    law=lambda logits, temperature: laws.categories([math.exp(v - max(logits)) for v in logits]),
    view="y.argmax(-1)",
    view_dtype=I64,
    rules=(SUMS_TO_ONE, Rule(promise="each row is one-hot", broken="(y != 0) & (y != 1)")),
    width=4,
)
_DOWN_COLUMNS = replace(
    _HARD,
    call="paddle.nn.functional.gumbel_softmax(x, {temperature}, hard=True, axis=0)",
    operand="tensor(np.add.outer({logits}, np.zeros(shape)), {dtype})",
    view="y.argmax(0)",
    rules=(
        Rule(
            promise="each column is one-hot",
            broken="((y == 1).sum(0) != 1) | ((y != 0).sum(0) != 1)",
        ),
    ),
    width=16,
)
_RRELU = Form(
    kernel="rrelu",
    call="paddle.nn.functional.rrelu(x, {lower}, {upper})",
    law=lambda lower, upper: laws.uniform(-upper, -lower),
    operand="paddle.full(shape, -1.0, {dtype})",
    bulk=4,
)
_SLOPES = {"lower": 0.125, "upper": 0.375}


def _fixed(name: str, call: str, given: float, gives: int) -> Params:
    operand = f"paddle.full(shape, {given}, {{dtype}})"
    form = Form(
        kernel="rrelu", call=call, law=lambda **_: laws.integers(gives, gives + 1), operand=operand
    )
    return Params(name, _SLOPES, form=form, size=2**12)


OPS = [
    Op(
        name="dropout",
        form=_DROPOUT,
        params=(
            _drop("upscale", ORDINARY_P),
            _drop("downscale", 0.75, upscale=False),
            _infer(2, upscale=True),
            *(_infer(rank, upscale=False) for rank in (1, 2, 5)),
            _drop("keep-all", 0.0),
            _drop("drop-all", 1.0),
            _drop("rare", 5 * 2.0**-14),
            replace(_drop("nearly-all", 1 - 2.0**-13), dtypes=WIDE),
            _drop_along(1, [0]),
            _drop_along(2, [1]),
            _drop_along(3, [0], upscale=False),
            _drop_along(4, [0, 1]),
            _drop_along(5, [1, 4]),
            _drop_along(6, [3]),
            replace(_drop("above-one", 1.5), only="CONTRACT-INVALID"),
        ),
        dtypes=REAL,
        traits=(RANDOM, ANY_SHAPE, GRAPH, SCALES),
        shipped={"cpu": REAL, "gpu": REAL},
        backward="dropout_grad",
    ),
    Op(
        name="gumbel_softmax",
        form=_SOFT,
        params=(
            Params("soft", {"logits": [0.5, -0.25], "temperature": 1.0}),
            Params("cold", {"logits": [0.0, 1.0], "temperature": 0.25}, dtypes=WIDE),
            Params("hard", {"logits": [0.0, 1.0, -2.0, 0.5], "temperature": 0.5}, form=_HARD),
            Params(
                "first-axis", {"logits": [0.0, 1.0, -1.0], "temperature": 1.0}, form=_DOWN_COLUMNS
            ),
            Params(
                "hard-masked",
                {"logits": [-math.inf, 1000.0, 1001.0, -1000.0], "temperature": 2.0**-6},
                dtypes=WIDE,
                form=_HARD,
            ),
            invalid("negative-temperature", logits=[0.0, 1.0], temperature=-1.0),
        ),
        dtypes=(F16, *WIDE),
        traits=(RANDOM, ANY_SHAPE, GRAPH),
        shipped={"cpu": WIDE, "gpu": (F16, *WIDE)},
    ),
    Op(
        name="rrelu",
        form=_RRELU,
        params=(
            Params("slopes", _SLOPES),
            _fixed("positive-input", _RRELU.call, 3.0, 3),
            _fixed("inference", "paddle.nn.functional.rrelu(x, {lower}, {upper}, False)", -8.0, -2),
            invalid("crossed-bounds", lower=0.5, upper=0.25),
        ),
        dtypes=REAL,
        traits=(RANDOM, ANY_SHAPE, GRAPH, SCALES),
        shipped={"cpu": (F16, *WIDE), "gpu": REAL},
        backward="rrelu_grad",
    ),
]
