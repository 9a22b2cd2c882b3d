"""Layers that draw while they transform their input."""

import math
from dataclasses import replace

from conformance.catalog.dtypes import F16, F32, I64, REAL, WIDE
from conformance.catalog.op import (
    ANY_SHAPE,
    GRAPH,
    RANDOM,
    SCALES,
    Form,
    Gradient,
    Model,
    Op,
    Params,
    Rule,
    invalid,
    swept,
)
from conformance.catalog.ops.continuous import SUMS_TO_ONE, sums_to_one
from conformance.catalog.ops.discrete import LONG_ROWS, ORDER, ORDINARY_P
from conformance.catalog.ranges import CHANCE, Chance, Choice, Derived, Length, Span
from conformance.stats import inputs, laws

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
    model=Model("dropout", lambda p, x, mode: {"p": p, "x": x, "upscale": "up" in mode}),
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
        model=None,
    )
    base = _drop(f"rank-{rank}-axis-{'-'.join(map(str, axes))}", 0.25, upscale=upscale)
    values = {**base.values, "axis": axes[0] if len(axes) == 1 else axes}
    return replace(base, values=values, form=form, size=2**14, dtypes=REAL if rank == 2 else (F32,))


def _gumbel(**fixed: object) -> Model:
    return Model(
        "gumbel_softmax",
        lambda x, temperature, axis=-1: (
            {"logits": x, "temperature": temperature, "axis": axis} | fixed
        ),
    )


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
    model=_gumbel(),
)
_HARD = replace(
    _SOFT,
    call="paddle.nn.functional.gumbel_softmax(x, {temperature}, hard=True)",
    law=lambda logits, temperature: laws.categories([math.exp(v - max(logits)) for v in logits]),
    view="y.argmax(-1)",
    view_dtype=I64,
    rules=(SUMS_TO_ONE, Rule(promise="each row is one-hot", broken="(y != 0) & (y != 1)")),
    width=4,
    model=_gumbel(hard=True),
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
    model=_gumbel(hard=True, axis=0),
)
_RRELU = Form(
    kernel="rrelu",
    call="paddle.nn.functional.rrelu(x, {lower}, {upper})",
    law=lambda lower, upper: laws.uniform(-upper, -lower),
    operand="paddle.full(shape, -1.0, {dtype})",
    bulk=4,
    model=Model("rrelu", lambda lower, upper, x: {"lower": lower, "upper": upper, "x": x}),
)
_SLOPES = {"lower": 0.125, "upper": 0.375}


def _fixed(name: str, call: str, given: float, gives: int) -> Params:
    operand = f"paddle.full(shape, {given}, {{dtype}})"
    form = Form(
        kernel="rrelu", call=call, law=lambda **_: laws.integers(gives, gives + 1), operand=operand
    )
    return Params(name, _SLOPES, form=form, size=2**12)


_WAVY = "tensor(wavy(shape, rng), {dtype})"
_SAME_FACTOR = (Gradient("g * y / read(x)"),)
_MODE = Choice(("upscale_in_train", "downscale_in_infer"))
_MASKED = Form(
    kernel="dropout",
    call="paddle.nn.functional.dropout("
    "x, tensor([{p}], 'float32') if {p_is_tensor} else {p}, mode={mode})",
    law=lambda p: laws.bernoulli(1 - p),
    operand=_WAVY,
    view="y != 0",
    view_dtype="bool",
    rules=(
        Rule(
            promise="kept values are their own input times the mode's factor",
            broken="(y != 0) & (abs(y / read(x) * (1 - {p} * ('up' in {mode})) - 1) > {eps})",
        ),
    ),
    gradients=_SAME_FACTOR,
)
_MASKED_ALONG = replace(
    _MASKED,
    kernel="uniform",
    call="paddle.nn.functional.dropout(x, {p}, axis={axis}, mode={mode})",
    helpers=("scale", "greater_equal", "cast", "multiply"),
    view="(y != 0).any({others})",
    rules=(
        *_MASKED.rules,
        Rule(
            promise="one mask value covers each whole slice",
            broken="(y != 0).any({others}) != (y != 0).all({others})",
        ),
    ),
)
_AXES = {
    "p": Chance(0.01, 100),
    "mode": _MODE,
    "pattern": Choice(tuple(range(1, 16))),
    "axis": Derived(
        lambda shape, pattern: [i for i in range(len(shape)) if pattern >> i & 1] or [0]
    ),
    "others": Derived(lambda shape, axis: tuple(i for i in range(len(shape)) if i not in axis)),
}


def _inference(kernel: str, call: str, factor: str) -> Form:
    rule = Rule(
        promise="in inference, each value is its own input times a fixed factor",
        broken=f"~np.isclose(y, read(x) * ({factor}), rtol={{eps}}, atol=0)",
    )
    return Form(
        kernel=kernel, call=call, law=None, operand=_WAVY, rules=(rule,), gradients=_SAME_FACTOR
    )


_UNMASKED = _inference(
    "dropout",
    "paddle.nn.functional.dropout(x, {p}, training=False, mode={mode})",
    "1 - {p} * ('down' in {mode})",
)
_MEAN_SLOPE = _inference(
    "rrelu",
    "paddle.nn.functional.rrelu(x, {lower}, {upper}, False)",
    "np.where(read(x) < 0, ({lower} + {upper}) / 2, 1)",
)
_SLOPE_RANGES = {
    "upper": Chance(0.01, 100),
    "ratio": Chance(0.01, 8),
    "lower": Derived(lambda upper, ratio: upper * ratio),
}
_SLOPED = replace(
    _RRELU,
    law=lambda given, lower, upper: (
        laws.uniform(given * upper, given * lower) if given < 0 else laws.integers(1, 2)
    ),
    operand="tensor({given}, {dtype})",
    view="np.where({given} < 0, y, y == {given})",
    gradients=_SAME_FACTOR,
)


def _log_odds(spread: float, categories: int, temperature: float, judged: str) -> laws.Law:
    """Of one category against the second."""
    logits = inputs.uneven(spread, categories)
    gap = float(logits[inputs.component(logits, judged)[0]] - logits[1])
    arguments = (gap / temperature, 1 / temperature)
    return laws.Law("logistic", arguments, -math.inf, math.inf, slack=1e-5 * (1 + arguments[1]))


_ROWS_OF_Y = "np.moveaxis(y, {axis}, -1)"
_ROWS_OF_X = "np.moveaxis(read(x), {axis}, -1)"
# The gradient of a softmax by its own input, which is the logits over the temperature.
SOFTMAX_GRADIENT = Gradient(
    "y * (g - (g * y).sum({axis}, keepdims=True))",
    terms="y * (abs(g) + abs(g * y).sum({axis}, keepdims=True))",
)
_SOFT_ROWS = Form(
    kernel="gumbel_softmax",
    call="paddle.nn.functional.gumbel_softmax(x, {temperature}, axis={axis})",
    law=_log_odds,
    operand="tensor(np.moveaxis(uneven({spread}, {categories}), -1, {axis}).copy(), {dtype})",
    view=f"np.log(picked({_ROWS_OF_Y}, component({_ROWS_OF_X}, {{judged}}))[..., 0]"
    f" / {_ROWS_OF_Y}[..., 1].astype('float64'))",
    rules=(sums_to_one("{axis}", long=True),),
    gradients=(Gradient(*(f"{part} / {{temperature}}" for part in SOFTMAX_GRADIENT)),),
    model=_gumbel(),
)
# The doc: a hard sample has the gradient of the soft one.
_HARD_ROWS = replace(
    _SOFT_ROWS,
    call="paddle.nn.functional.gumbel_softmax(x, {temperature}, hard=True, axis={axis})",
    smooth=_SOFT_ROWS.call,
    law=lambda: laws.uniform(0.0, 1.0),
    view=f"shares(np.exp({_ROWS_OF_X}), {_ROWS_OF_Y}.argmax(-1)[..., None], {{order}}, rng)[..., 0]",
    view_dtype=F32,
    rules=(
        Rule(
            promise="each row is one-hot",
            broken="((y == 1).sum({axis}) != 1) | ((y != 0).sum({axis}) != 1)",
        ),
    ),
    model=_gumbel(hard=True),
)
_LOGITS = {
    "categories": Length(2, 300),
    "spread": Span(0.3, 1.5, each=True),
    "axis": Choice((-1, -1, 0, 1, -2)),
}
# Colder samples underflow, so that their odds cannot be read.
_SOFT_RANGES = {
    **_LOGITS,
    "temperature": Span(0.5, 100),
    "end": Choice(("first", "last")),
    "judged": Derived(lambda categories, end: end if categories > 2 else "first"),
}
_COLD_RANGES = {"logit": Span(0.01, 5, signed=True, each=True), "temperature": Span(0.01, 1)}
_COLD_PAIRS = replace(
    _SOFT,
    # The slack allows for a kernel that clips its exponents.
    law=lambda logit, temperature: replace(laws.concrete(logit, temperature), slack=1e-20),
    operand="tensor(np.stack([{logit}, 0 * {logit}], -1), {dtype})",
)
_HARD_RANGES = {**_LOGITS, "temperature": Span(0.02, 20), "order": ORDER}
_ONLY_CLASS = Form(
    kernel="gumbel_softmax",
    call="paddle.nn.functional.gumbel_softmax(x, hard={hard})",
    law=None,
    operand="tensor(64 * spiked(shape, {categories}, rng), {dtype})",
    rules=(
        Rule(
            promise="a logit far above the others takes the whole row",
            broken="~(abs(y - read(x) / 64) < 1e-3)",
        ),
    ),
    model=Model("gumbel_softmax", lambda x, hard: {"logits": x, "temperature": 1, "hard": hard}),
)

OPS = [
    Op(
        name="dropout",
        apis=("paddle.nn.functional.dropout",),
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
            swept(
                "training",
                {"p": CHANCE, "mode": _MODE, "p_is_tensor": Choice((False, True))},
                _MASKED,
            ),
            # For vectors, see C23.
            swept("inference", {"p": CHANCE, "mode": _MODE}, _UNMASKED, (F32,), ranks=(2, 3, 4)),
            swept("axes", _AXES, _MASKED_ALONG, (F32,), ranks=(2, 3, 4)),
        ),
        dtypes=REAL,
        traits=(RANDOM, ANY_SHAPE, GRAPH, SCALES),
        shipped={"cpu": REAL, "gpu": REAL},
        backward="dropout_grad",
    ),
    Op(
        name="gumbel_softmax",
        apis=("paddle.nn.functional.gumbel_softmax",),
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
            swept("soft", _SOFT_RANGES, _SOFT_ROWS, WIDE, ranks=(1, 2, 3)),
            swept(
                "one-logit",
                {"categories": LONG_ROWS, "hard": Choice((True, False))},
                _ONLY_CLASS,
                (F32,),
                ranks=(1, 2),
            ),
            swept(
                "soft-long",
                {**_LOGITS, "categories": Length(300, 4000), "temperature": Span(0.5, 100)},
                replace(_SOFT_ROWS, law=None, view="y"),
                (F32,),
                ranks=(1, 2),
            ),
            swept("cold", _COLD_RANGES, _COLD_PAIRS, (F16, F32)),
            swept("hard", _HARD_RANGES, _HARD_ROWS, (F32,), ranks=(1, 2, 3)),
        ),
        dtypes=(F16, *WIDE),
        traits=(RANDOM, ANY_SHAPE, GRAPH),
        shipped={"cpu": WIDE, "gpu": (F16, *WIDE)},
        backward="gumbel_softmax_grad",
    ),
    Op(
        name="rrelu",
        apis=("paddle.nn.functional.rrelu",),
        form=_RRELU,
        params=(
            Params("slopes", _SLOPES),
            _fixed("positive-input", _RRELU.call, 3.0, 3),
            _fixed("inference", "paddle.nn.functional.rrelu(x, {lower}, {upper}, False)", -8.0, -2),
            invalid("crossed-bounds", lower=0.5, upper=0.25),
            swept(
                "training",
                {**_SLOPE_RANGES, "given": Span(0.01, 1000, signed=True, each=True)},
                _SLOPED,
            ),
            swept("inference", _SLOPE_RANGES, _MEAN_SLOPE, (F32,)),
        ),
        dtypes=REAL,
        traits=(RANDOM, ANY_SHAPE, GRAPH, SCALES),
        shipped={"cpu": (F16, *WIDE), "gpu": REAL},
        backward="rrelu_grad",
    ),
]
