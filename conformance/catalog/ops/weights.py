"""Initial weights: paddle.nn.init, orthogonal matrices, and what layers start with."""

import math
from collections.abc import Callable
from dataclasses import replace

from conformance.catalog.dtypes import F32, REAL, WIDE
from conformance.catalog.op import EMPTY, FILLS, Form, Op, Params, Rule
from conformance.catalog.ops.thin import thin
from conformance.catalog.ops.wrappers import ORTHONORMAL
from conformance.stats import laws


def _symmetric(variance: float) -> laws.Law:
    return laws.uniform(-math.sqrt(3 * variance), math.sqrt(3 * variance))


def _centred(variance: float) -> laws.Law:
    return laws.normal(0.0, math.sqrt(variance))


def _init(name: str, kernel: str, arguments: str, law: laws.Law, operand: str = EMPTY) -> Op:
    call = f"into(x, paddle.nn.init.{name}_(x, {arguments}))"
    form = Form(kernel, call, lambda: law, operand, width=1 if operand == EMPTY else 2)
    dtypes = REAL if name in ("normal", "uniform") else (F32,)
    return thin(f"init_{name}", f"nn.init.{name}_", "init", form, dtypes=dtypes, traits=(FILLS,))


# The weight of a convolution with two input channels, and a window of one.
_FAN_OF_TWO = "paddle.empty([*shape, 2, 1], {dtype})"


def _orthogonal(name: str, api: str, call: str, *traits: str) -> Op:
    """`call` gives a matrix of the shape of `x`, times 2."""
    tall = Form(
        kernel="gaussian",
        call=call,
        # An entry of a unit vector of this length is too near a normal to be told from one.
        law=lambda: laws.normal(0.0, 1.0),
        operand="paddle.empty([*shape, 2], {dtype})",
        view="y[:, 1] * (len(y) / 4) ** 0.5",
        rules=(ORTHONORMAL._replace(broken=ORTHONORMAL.broken.replace("y.T @ y", "y.T @ y / 4")),),
    )
    # A QR factor that is not mended has a diagonal of one sign.
    square = replace(
        tall,
        law=lambda: laws.bernoulli(0.5),
        operand="paddle.empty([256, 256], {dtype})",
        view="y.diagonal() > 0",
        view_dtype="bool",
    )
    wide = replace(
        tall,
        law=None,
        operand="paddle.empty([4, 3, 5], {dtype})",
        rules=(
            Rule(
                promise="the rows of the flattened weight are orthogonal",
                broken="~(abs(np.einsum('iab,jab->ij', y, y) - 4 * np.eye(4)) < 1e-2)",
            ),
        ),
        view="y",
    )
    return thin(
        name,
        api,
        "init",
        tall,
        Params("tall", size=2**16),
        Params("square", form=square, only="DIST-HARD", size=2**8),
        Params("wide", form=wide, size=2**4),
        traits=traits,
    )


def _start(
    name: str, kernel: str, weight: str, law: Callable[[float], laws.Law], variance: float
) -> Params:
    """`weight` is source for a parameter of 2^15 elements."""
    form = Form(kernel, f"first(shape, {weight})", lambda: law(variance))
    return Params(name, form=form, size=2**15)


def _layers(name: str, api: str, *sets: Params) -> Op:
    assert sets[0].form
    return thin(name, api, "init", sets[0].form, *sets)


_LINEAR, _XAVIER = "paddle.nn.Linear(128, 256)", 2 / (128 + 256)
_UNIT_VECTOR = Form(
    kernel="gaussian",
    call="paddle.nn.utils.spectral_norm(paddle.nn.Conv1D(1, shape[0], 1)).weight_u",
    law=lambda: laws.normal(0.0, 1.0),
    view="y * (len(y) / (y @ y)) ** 0.5",
)

OPS = [
    _init("normal", "gaussian", "1.0, 2.0", laws.normal(1.0, 2.0)),
    _init("uniform", "uniform", "-1.0, 3.0", laws.uniform(-1.0, 3.0)),
    _init(
        "trunc_normal",
        "truncated_gaussian_random",
        "1.0, 2.0, -0.5, 4.0",
        laws.truncated_normal(1.0, 2.0, -0.5, 4.0),
    ),
    _init("xavier_normal", "gaussian", "3.0, 32, 64", _centred(9 * 2 / 96)),
    _init("xavier_uniform", "uniform", "3.0, 32, 64", _symmetric(9 * 2 / 96)),
    _init("kaiming_normal", "gaussian", "0.5", _centred(2 / 1.25 / 2), _FAN_OF_TWO),
    _init("kaiming_uniform", "uniform", "nonlinearity='tanh'", _symmetric(25 / 9 / 2), _FAN_OF_TWO),
    _orthogonal(
        "init_orthogonal",
        "nn.init.orthogonal_",
        "into(x, paddle.nn.init.orthogonal_(x, 2.0))",
        FILLS,
    ),
    _orthogonal(
        "initializer_orthogonal",
        "nn.initializer.Orthogonal",
        "paddle.create_parameter(x.shape, {dtype}, default_initializer=paddle.nn.initializer.Orthogonal(2.0))",
    ),
    _layers(
        "default_weights",
        "",
        _start("linear", "uniform", f"{_LINEAR}.weight", _symmetric, _XAVIER),
        _start("amp", "uniform", f"under_amp(lambda: {_LINEAR}).weight", _symmetric, _XAVIER),
        _start("embedding", "uniform", "paddle.nn.Embedding(128, 256).weight", _symmetric, _XAVIER),
        _start(
            "convolution", "gaussian", "paddle.nn.Conv2D(32, 64, 4).weight", _centred, 2 / (32 * 16)
        ),
        _start(
            "lstm", "uniform", "paddle.nn.LSTMCell(128, 64).weight_ih", _symmetric, 1 / (3 * 64)
        ),
    ),
    _layers(
        "lazy_guard",
        "LazyGuard",
        _start(
            "linear",
            "uniform",
            f"made_lazily(paddle.LazyGuard(), lambda: {_LINEAR}).weight",
            _symmetric,
            _XAVIER,
        ),
    ),
    _layers(
        "compat_linear",
        "compat.nn.Linear",
        _start(
            "bias", "uniform", "paddle.compat.nn.Linear(2, 2**15).bias", _symmetric, 1 / (3 * 2)
        ),
        _start(
            "weight",
            "uniform",
            "paddle.compat.nn.Linear(128, 256).weight",
            _symmetric,
            1 / (3 * 128),
        ),
    ),
    thin(
        "spectral_norm",
        "nn.SpectralNorm nn.utils.spectral_norm",
        "init",
        replace(_UNIT_VECTOR, call="paddle.nn.SpectralNorm([*shape, 2]).weight_u", view="y"),
        Params("layer", size=2**16),
        Params("hook", form=_UNIT_VECTOR, size=2**16),
        dtypes=WIDE[:1],
    ),
]
