"""Weight initializers, through paddle.create_parameter as a layer would use them."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from conformance.catalog import ranges
from conformance.catalog.dtypes import F32, REAL, WIDE
from conformance.catalog.op import (
    ANY_SHAPE,
    RANDOM,
    Form,
    Model,
    Older,
    Op,
    Params,
    exact,
    only_from,
    swept,
)
from conformance.catalog.ops.core import PAST_FP32, cut_at_two_std
from conformance.catalog.points import by_name
from conformance.catalog.ranges import Choice, Derived, Span
from conformance.stats import laws


def _form(
    kernel: str, initializer: str, law: Callable[..., laws.Law], shape: str = "shape"
) -> Form:
    made = f"paddle.nn.initializer.{initializer}"
    return Form(
        kernel=kernel,
        call=f"paddle.create_parameter({shape}, {{dtype}}, default_initializer={made})",
        law=law,
        model=Model(kernel, lambda **values: _arguments(kernel, by_name(law, values), values)),
    )


def _arguments(kernel: str, law: laws.Law, values: dict[str, Any]) -> dict[str, Any]:
    """What an initializer hands to its kernel."""
    if kernel == "gaussian":
        return dict(zip(("mean", "std"), law.arguments, strict=True))
    return {"min": law.low, "max": law.high} if kernel == "uniform" else values


def _truncated(arguments: str) -> Form:
    return _form(
        "truncated_gaussian_random", f"TruncatedNormal({arguments})", laws.truncated_normal
    )


def _op(name: str, form: Form, params: tuple[Params, ...], *aliases: str) -> Op:
    return Op(
        name=f"initializer_{name}",
        form=form,
        params=params,
        dtypes=REAL,
        traits=(RANDOM, ANY_SHAPE),
        aliases=(*aliases, f"initializer.{name.replace('_', '')}", "initializer", "initializers"),
        shipped={"cpu": WIDE, "gpu": WIDE},
        family="init",
        apis=(f"paddle.nn.initializer.{name.title().replace('_', '')}",),
    )


def _fans(shape: list[int]) -> dict[str, int]:
    """A linear weight is [fan in, fan out]; a convolution's is [out, in, *window]."""
    window = math.prod(shape[2:])
    sides = (shape[0], shape[-1]) if len(shape) < 3 else (shape[1] * window, shape[0] * window)
    return dict(zip(("fan_in", "fan_out"), sides, strict=True))


def _xavier_variance(
    shape: list[int], fan_in: int | None, fan_out: int | None, gain: float = 1.0
) -> float:
    own = _fans(shape)
    return 2 * gain**2 / ((fan_in or own["fan_in"]) + (fan_out or own["fan_out"]))


def _kaiming_variance(
    shape: list[int], fan_in: int | None, slope: float, nonlinearity: str, mode: str = "fan_in"
) -> float:
    squares = {"relu": 2, "leaky_relu": 2 / (1 + slope**2), "tanh": 25 / 9, "selu": 9 / 16}
    return squares.get(nonlinearity, 1) / (fan_in or _fans(shape)[mode])


_FAN = Span(1, 1e5, whole=True)
_GIVEN = Choice(("", "", "in", "out", "in out"))
_XAVIER_RANGES = {
    "given": _GIVEN,
    "inputs": _FAN,
    "outputs": _FAN,
    "fan_in": Derived(lambda given, inputs: inputs if "in" in given else None),
    "fan_out": Derived(lambda given, outputs: outputs if "out" in given else None),
}
_KAIMING_RANGES = {
    **{name: _XAVIER_RANGES[name] for name in ("given", "inputs", "fan_in")},
    "slope": Span(0.01, 10),
    "nonlinearity": Choice(("leaky_relu",) * 3 + ("relu", "tanh", "selu", "sigmoid", "linear")),
}


class _Swept(NamedTuple):
    """A family's arguments and their ranges; then a further one, and its first release."""

    arguments: str
    values: dict[str, Any]
    variance: Callable[..., float]
    newer: str
    newer_values: dict[str, Any]
    since: str


_SWEPT = {
    "xavier": _Swept(
        arguments="{fan_in}, {fan_out}",
        values=_XAVIER_RANGES,
        variance=_xavier_variance,
        newer="gain",
        newer_values={"gain": Span(0.01, 100)},
        since="3.0.0",
    ),
    "kaiming": _Swept(
        arguments="{fan_in}, {slope}, {nonlinearity}",
        values=_KAIMING_RANGES,
        variance=_kaiming_variance,
        newer="mode",
        newer_values={"given": Choice(("",)), "mode": Choice(("fan_in", "fan_out"))},
        since="3.1.1",
    ),
}


def _scaled(name: str, given: str, variance: float, inferred: dict[str, tuple[str, float]]) -> Op:
    """Xavier or Kaiming: with its fans `given`, then `inferred` from a weight's shape."""
    family, shape = name.split("_")
    kernel = {"normal": "gaussian", "uniform": "uniform"}[shape]
    public = family.title() + shape.title()

    def law(variance: float) -> laws.Law:
        limit = math.sqrt(3 * variance)
        return laws.normal(0.0, variance**0.5) if shape == "normal" else laws.uniform(-limit, limit)

    sets = [
        Params(
            key,
            {"variance": value},
            dtypes=(F32,),
            form=_form(kernel, f"{public}()", law, dims),
            size=2**18,
        )
        for key, (dims, value) in inferred.items()
    ]
    own = _SWEPT[family]
    plain = _form(kernel, f"{public}({own.arguments})", law)
    newer = _form(kernel, f"{public}({own.arguments}, {own.newer}={{{own.newer}}})", law)
    variances = {"variance": Derived(own.variance)}
    sweeps = (
        swept("fans", own.values | variances, plain, (F32,)),
        swept(
            own.newer,
            own.values | own.newer_values | variances,
            only_from(own.since, newer),
            (F32,),
            ranks=(2, 3, 4, 5),
        ),
    )
    headline = Params("given-fans", {"variance": variance})
    return _op(
        name, _form(kernel, f"{public}({given})", law), (headline, *sets, *sweeps), public, family
    )


_LINEAR, _CONVOLUTION = "[256, 1024]", "[256, 64, 4, 4]"
_XAVIER = {"linear": (_LINEAR, 2 / 1280), "convolution": (_CONVOLUTION, 2 / (16 * 320))}
_KAIMING = {"linear": (_LINEAR, 2 / 256), "convolution": (_CONVOLUTION, 2 / (16 * 64))}
_LEAKY = "fan_in=48, negative_slope=1.0, nonlinearity='leaky_relu'"

OPS = [
    _op(
        "normal",
        _form("gaussian", "Normal({mean}, {std})", laws.normal),
        (
            Params("shifted", {"mean": 1.0, "std": 2.0}),
            exact(mean=float(PAST_FP32), std=2.0**-10),
            swept("scalars", ranges.NORMAL, dtypes=(F32,)),
        ),
    ),
    _op(
        "truncated_normal",
        replace(
            _truncated("{mean}, {std}, a={a}, b={b}"),
            older=Older(
                until="3.0.0", serves=cut_at_two_std, call=_truncated("{mean}, {std}").call
            ),
        ),
        (
            Params("two-sigma", {"mean": -0.5, "std": 0.25, "a": -1.0, "b": 0.0}),
            swept(
                "bounds",
                ranges.TRUNCATED,
                only_from("3.0.0", _truncated("{mean}, {std}, a={a}, b={b}")),
                (F32,),
            ),
        ),
    ),
    _op(
        "uniform",
        _form("uniform", "Uniform({low}, {high})", laws.uniform),
        (
            Params("shifted", {"low": -0.5, "high": 1.5}),
            swept(
                "bounds",
                ranges.UNIFORM,
                _form("uniform", "Uniform({min}, {max})", lambda min, max: laws.uniform(min, max)),
                (F32,),
            ),
        ),
    ),
    _scaled("xavier_normal", "fan_in=32, fan_out=64", 2 / 96, _XAVIER),
    _scaled("xavier_uniform", "fan_in=32, fan_out=64", 2 / 96, _XAVIER),
    _scaled("kaiming_normal", "fan_in=96", 2 / 96, _KAIMING),
    _scaled("kaiming_uniform", _LEAKY, 1 / 48, _KAIMING),
]
