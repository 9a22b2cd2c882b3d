"""Python code round a kernel: *_like, out=, tensor arguments, and the noise layers."""

import math
from dataclasses import replace
from typing import Any

from conformance.catalog.dtypes import F32, F64, I32, I64, REAL, WIDE
from conformance.catalog.op import (
    ANY_SHAPE,
    EMPTY,
    FILLS,
    PERMUTES,
    Form,
    Op,
    Params,
    Rule,
    only_from,
)
from conformance.catalog.ops.discrete import ORDINARY_P
from conformance.catalog.ops.thin import always, masking, scaled_by, thin
from conformance.stats import laws

_P = {"p": ORDINARY_P}
_F = "paddle.nn.functional"
_STANDARD = Form("gaussian", "", lambda: laws.normal(0.0, 1.0), EMPTY)
_UNIT = Form("uniform", "", lambda: laws.uniform(0.0, 1.0), EMPTY)
_DIGITS = Form("randint", "", lambda: laws.integers(-3, 7), EMPTY, kernel_dtype=I64)


def _wrapper(name: str, api: str, form: Form, *params: Params, **more: Any) -> Op:
    return thin(name, api, "wrappers", form, *params, **more)


def _like(name: str, form: Form, arguments: str, dtypes: tuple[str, ...]) -> Op:
    """It takes the shape of its operand, and its dtype unless it is given one."""
    other = replace(
        form,
        call=f"paddle.{name}(x{arguments}, dtype={{dtype}})",
        operand="paddle.empty(shape, 'uint8')",
    )
    promise = Rule(promise="the output has the dtype asked for", broken="y.dtype != {dtype}")
    return _wrapper(
        name,
        name,
        replace(form, call=f"paddle.{name}(x{arguments})"),
        Params("plain"),
        Params("given-dtype", {}, (F64,), replace(other, rules=(promise,)), size=2**14),
        dtypes=dtypes,
        traits=(ANY_SHAPE,),
    )


def _out(name: str, form: Form, arguments: str, dtype: str = F32, *traits: str) -> Op:
    call = f"into(x, paddle.{name}({arguments}, out=x))"
    own = replace(form, call=call, operand=EMPTY, kernel_dtype=None)
    sets = Params("plain", size=2**14)
    return _wrapper(f"{name}_out", "", own, sets, dtypes=(dtype,), traits=(FILLS, *traits))


def _given(
    name: str, form: Form, call: str, columns: int = 0, dtypes: tuple[str, ...] = WIDE
) -> Params:
    """A set whose arguments are tensors. With `columns`, they are broadcast to so many."""
    shaped = Rule(promise="the arguments are broadcast", broken=f"y.shape[1:] != ({columns},)")
    rules = (shaped,) if columns else ()
    return Params(name, {}, dtypes, replace(form, call=call, operand=None, rules=rules), size=2**14)


_SHIFTED = Form("gaussian", "", lambda: laws.normal(1.0, 2.0))
_TENSOR_ARGUMENTS = (
    _given("shape-tensor", _UNIT, "paddle.rand(tensor(shape, 'int64'), {dtype})"),
    _given(
        "shape-of-tensors", _STANDARD, "paddle.randn([tensor(shape[0], 'int32'), 2], {dtype})", 2
    ),
    _given(
        "bounds", _UNIT, "paddle.uniform(shape, {dtype}, tensor(0, {dtype}), tensor(1, {dtype}))"
    ),
    _given("mean", _SHIFTED, "paddle.normal(tensor(np.ones([*shape, 2]), {dtype}), 2.0)", 2),
    _given("std", _SHIFTED, "paddle.normal(1.0, tensor(np.full([*shape, 2], 2), {dtype}))", 2),
    _given(
        "count",
        only_from("3.0.0", Form("binomial", "", lambda: laws.binomial(9, 0.25), returns=I64)),
        "paddle.binomial(tensor([9, 9], 'int32'), tensor(np.full([*shape, 1], 0.25), {dtype}))",
        2,
    ),
    _given(
        "picks",
        Form("multinomial", "", lambda: laws.categories([1, 3]), returns=I64),
        "paddle.multinomial(tensor([1, 3], {dtype}), tensor(shape[0], 'int32'), True)",
    ),
)

_ONES = "tensor(np.ones(shape), {dtype})"
_DROPOUT = masking("dropout", "paddle.nn.Dropout({p})(x)", operand=_ONES)


def _channels(call: str, rank: int, channels_last: bool = False) -> Form:
    """Samples of four channels, with two values on each further axis."""
    inner = "2, " * (rank - 2)
    layout = f"{inner}4" if channels_last else f"4, {inner}"
    spatial = tuple(range(1, rank - 1) if channels_last else range(2, rank))
    whole = Rule(
        promise="one mask value covers each whole channel",
        broken=f"(y != 0).any({spatial}) != (y != 0).all({spatial})",
    )
    return masking(
        "uniform",
        call,
        operand=f"tensor(np.ones([-(-shape[0] // 4), {layout}]), {{dtype}})",
        view=f"(y != 0).any({spatial})",
        rules=(scaled_by("1 / (1 - {p})"), whole),
        helpers=("scale", "greater_equal", "cast", "multiply"),
        width=2**rank // 2,
    )


def _channel_dropout(rank: int, last: str) -> Op:
    name = f"dropout{rank - 2}d"
    function, layer = f"{_F}.{name}(x, {{p}}%s)", f"paddle.nn.Dropout{rank - 2}D({{p}}%s)"
    form = _channels(function % "", rank)
    sets = [Params("ordinary", _P), always("inference", form, function % ", False", p=0.5)]
    if last:
        sets += [
            Params(
                "channels-last",
                _P,
                form=_channels(function % f", True, {last!r}", rank, True),
                size=2**12,
            ),
            Params("layer", _P, form=_channels(f"{layer % ''}(x)", rank), size=2**12),
            Params(
                "layer-channels-last",
                _P,
                form=_channels(f"{layer % f', {last!r}'}(x)", rank, True),
                size=2**12,
            ),
            always("eval", form, f"evaluating({layer % ''})(x)", p=0.5),
        ]
    apis = f"nn.functional.{name}" + f" nn.Dropout{rank - 2}D" * bool(last)
    return _wrapper(name, apis, form, *sets)


# A dropped value becomes SELU's lowest, and the result is then scaled and shifted.
_LOWEST = -1.7580993408473766
_GAIN = f"((1 - {{p}}) * (1 + {{p}} * {_LOWEST**2})) ** -0.5"
_ALPHA_VALUES = Rule(
    promise="the output keeps a mean of 0 and a variance of 1",
    broken=f"~np.isclose(y, {_GAIN} * (np.where(y > 0, 1, {_LOWEST}) - {{p}} * {_LOWEST}), rtol=4 * {{eps}})",
)


def _alpha(name: str, layer: str, form: Form) -> Op:
    """`form` is that of a dropout of the same shape, whose zeros are negative here."""
    rules = [
        rule._replace(broken=rule.broken.replace("y != 0", "y > 0")) for rule in form.rules[1:]
    ]
    form = replace(
        form,
        kernel="uniform",
        call=f"{_F}.{name}(x, {{p}})",
        view=form.view.replace("y != 0", "y > 0"),
        rules=(_ALPHA_VALUES, *rules),
    )
    return _wrapper(
        name,
        f"nn.functional.{name} nn.{layer}",
        form,
        Params("ordinary", _P),
        Params(
            "layer",
            {"p": 0.75},
            form=replace(form, call=f"paddle.nn.{layer}({{p}})(x)"),
            size=2**12,
        ),
        always("eval", form, f"evaluating(paddle.nn.{layer}(0.5))(x)"),
    )


_SLOPES = Form(
    kernel="rrelu",
    call="paddle.nn.RReLU(0.125, 0.375)(x)",
    law=lambda: laws.uniform(-0.375, -0.125),
    operand="tensor(np.full(shape, -1), {dtype})",
)


def _fractional(rank: int, sizes: tuple[int, ...], windows: tuple[int, ...]) -> Op:
    """One number is drawn for a call. It decides where the windows end."""
    name, x = f"fractional_max_pool{rank}d", f"ramp(1, 1, *{sizes})"
    step = sizes[-1] / windows[-1]
    lengths = f"np.diff(y % {sizes[-1]})"
    form = Form(
        kernel=name,
        call=f"repeatedly(lambda: {_F}.{name}({x}, {windows}), 8)",
        law=None,
        rules=(
            Rule(
                promise="a window is as long as the mean length, rounded down or up",
                broken=f"({lengths} < {math.floor(step)}) | ({lengths} > {math.ceil(step)})",
            ),
        ),
    )
    layer = f"repeatedly(lambda: paddle.nn.FractionalMaxPool{rank}D({windows})({x}), 8)"
    sets = Params("function", size=2**4), Params("layer", form=replace(form, call=layer), size=2**4)
    return _wrapper(name, f"nn.functional.{name} nn.FractionalMaxPool{rank}D", form, *sets)


def _low_rank(name: str) -> Op:
    """With no iteration, the first factor spans a random projection of the input."""
    form = Form(
        kernel="gaussian",
        call=f"paddle.linalg.{name}(x, q=4, niter=0)[0]",
        law=None,
        operand="tensor(np.diag(np.linspace(1, 2, 24)), {dtype})",
        rules=(ORTHONORMAL,),
    )
    return _wrapper(name, f"linalg.{name}", form, Params("plain", size=2**4))


ORTHONORMAL = Rule(
    promise="the columns are orthonormal", broken="~(abs(y.T @ y - np.eye(y.shape[1])) < 1e-2)"
)

OPS = [
    _wrapper(
        "standard_normal_api",  # the shorter name means gaussian
        "standard_normal",
        replace(_STANDARD, call="paddle.standard_normal(shape, {dtype})", operand=None),
        dtypes=WIDE,
        traits=(ANY_SHAPE,),
    ),
    _like("rand_like", _UNIT, "", REAL),
    _like("randn_like", _STANDARD, "", REAL),
    _like("randint_like", _DIGITS, ", -3, 7", (F32, F64, I32)),
    _out("rand", _UNIT, "x.shape"),
    _out("randn", _STANDARD, "x.shape"),
    _out("normal", _SHIFTED, "1.0, 2.0, x.shape"),
    _out("uniform", _UNIT, "x.shape, min=0.0, max=1.0"),
    _out("randperm", Form("randperm", "", None), "x.shape[0], {dtype}", I64, PERMUTES),
    _wrapper(
        "tensor_arguments", "", _TENSOR_ARGUMENTS[0].form or _UNIT, *_TENSOR_ARGUMENTS, dtypes=WIDE
    ),
    _wrapper(
        "dropout_layer",
        "nn.Dropout",
        _DROPOUT,
        Params("ordinary", _P),
        Params(
            "downscale",
            _P,
            form=replace(
                _DROPOUT,
                call="paddle.nn.Dropout({p}, mode='downscale_in_infer')(x)",
                rules=(scaled_by("1"),),
            ),
            size=2**14,
        ),
        Params("axis", _P, form=_channels("paddle.nn.Dropout({p}, axis=[0, 1])(x)", 3), size=2**12),
        # AMP may compute in a half type.
        Params(
            "amp",
            _P,
            form=replace(_DROPOUT, call=f"under_amp(lambda: {_DROPOUT.call})", rules=()),
            size=2**14,
        ),
        always("eval", _DROPOUT, "evaluating(paddle.nn.Dropout(0.5))(x)"),
        traits=(ANY_SHAPE,),
    ),
    _channel_dropout(3, ""),
    _channel_dropout(4, "NHWC"),
    _channel_dropout(5, "NDHWC"),
    _alpha("alpha_dropout", "AlphaDropout", _DROPOUT),
    _alpha("feature_alpha_dropout", "FeatureAlphaDropout", _channels("", 4)),
    _wrapper(
        "rrelu_layer",
        "nn.RReLU",
        _SLOPES,
        Params("slopes"),
        always("eval", _SLOPES, "evaluating(paddle.nn.RReLU(0.125, 0.375))(x)", "-0.25"),
    ),
    _fractional(2, (97, 89), (23, 37)),
    _fractional(3, (11, 29, 89), (3, 7, 37)),
    _low_rank("svd_lowrank"),
    _low_rank("pca_lowrank"),
]
