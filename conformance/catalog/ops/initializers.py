"""Weight initializers, through paddle.create_parameter as a layer would use them."""

import math
from collections.abc import Callable
from dataclasses import replace

from conformance.catalog.dtypes import F32, REAL, WIDE
from conformance.catalog.op import ANY_SHAPE, RANDOM, Form, Older, Op, Params, exact
from conformance.catalog.ops.core import PAST_FP32, cut_at_two_std
from conformance.stats import laws


def _form(
    kernel: str, initializer: str, law: Callable[..., laws.Law], shape: str = "shape"
) -> Form:
    made = f"paddle.nn.initializer.{initializer}"
    return Form(
        kernel=kernel,
        call=f"paddle.create_parameter({shape}, {{dtype}}, default_initializer={made})",
        law=law,
    )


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
    )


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
    headline = Params("given-fans", {"variance": variance})
    return _op(name, _form(kernel, f"{public}({given})", law), (headline, *sets), public, family)


# A linear weight is [fan in, fan out]; a convolution's is [out, in, *window].
_LINEAR, _CONVOLUTION = "[256, 1024]", "[256, 64, 4, 4]"
_XAVIER = {"linear": (_LINEAR, 2 / 1280), "convolution": (_CONVOLUTION, 2 / (16 * 320))}
_KAIMING = {"linear": (_LINEAR, 2 / 256), "convolution": (_CONVOLUTION, 2 / (16 * 64))}
_LEAKY = "fan_in=48, negative_slope=1.0, nonlinearity='leaky_relu'"

OPS = [
    _op(
        "normal",
        _form("gaussian", "Normal({mean}, {std})", laws.normal),
        (Params("shifted", {"mean": 1.0, "std": 2.0}), exact(mean=float(PAST_FP32), std=2.0**-10)),
    ),
    _op(
        "truncated_normal",
        replace(
            _truncated("{mean}, {std}, a={a}, b={b}"),
            older=Older(
                until="3.0.0", serves=cut_at_two_std, call=_truncated("{mean}, {std}").call
            ),
        ),
        (Params("two-sigma", {"mean": -0.5, "std": 0.25, "a": -1.0, "b": 0.0}),),
    ),
    _op(
        "uniform",
        _form("uniform", "Uniform({low}, {high})", laws.uniform),
        (Params("shifted", {"low": -0.5, "high": 1.5}),),
    ),
    _scaled("xavier_normal", "fan_in=32, fan_out=64", 2 / 96, _XAVIER),
    _scaled("xavier_uniform", "fan_in=32, fan_out=64", 2 / 96, _XAVIER),
    _scaled("kaiming_normal", "fan_in=96", 2 / 96, _KAIMING),
    _scaled("kaiming_uniform", _LEAKY, 1 / 48, _KAIMING),
]
