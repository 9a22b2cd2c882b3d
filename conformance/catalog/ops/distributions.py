"""The classes of paddle.distribution. Each names its reference in scipy.stats."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from conformance.catalog.dtypes import F32, F64, I64, WIDE
from conformance.catalog.op import ANY_SHAPE, Form, Op, Params, Rule, swept
from conformance.catalog.ops.thin import snake, thin
from conformance.catalog.ranges import Chance, Span
from conformance.stats import laws

_D = "paddle.distribution"
_LOC, _SCALE = Span(0.01, 10, signed=True, each=True), Span(0.05, 100, each=True)
_CHANCE, _SHAPE = Chance(0.01, 100, each=True), Span(0.4, 100, each=True)
_TWO_COLUMNS = Rule(promise="the arguments are broadcast", broken="y.shape[1:] != (2,)")
SMALL = 2**14


def _op(name: str, form: Form, *sets: Params, dtypes: tuple[str, ...] = WIDE) -> Op:
    own = f"distribution_{snake(name)}", f"distribution.{name}", "distribution"
    return thin(*own, form, *sets, dtypes=dtypes, traits=(ANY_SHAPE,))


def _form(kernel: str, made: str, law: Callable[..., laws.Law] | None, **more: Any) -> Form:
    return Form(kernel, f"{made}.sample(shape)", law, distribution=made, **more)


def _tensors(*sources: str) -> str:
    return f"[{', '.join(f'tensor({source}, {{dtype}})' for source in sources)}]"


def _single(
    name: str,
    kernel: str,
    law: Callable[..., laws.Law],
    reference: str,
    arguments: dict[str, tuple[float, Span]],
    rsample: bool = True,
    made: str = "",
    numbers: bool = True,
    **more: Any,
) -> Op:
    """A distribution of one number. `arguments` has a value and a range for each of the class's.

    With `numbers`, its doc takes Python numbers as well as tensors.
    """
    values, fields = {k: v for k, (v, _) in arguments.items()}, [f"{{{k}}}" for k in arguments]
    made = made or f"{_D}.{name}(*x)"
    form = _form(kernel, made, law, operand=_tensors(*fields), reference=reference, **more)

    def variant(title: str, method: str, dtypes: tuple[str, ...], **changes: Any) -> Params:
        own = replace(form, call=f"{made}.{method}", **changes)
        return Params(title, values, dtypes, own, size=SMALL, thorough=dtypes == WIDE)

    # The last argument is a vector, and the others have no axis.
    vector = {"operand": _tensors(*fields[:-1], f"[{fields[-1]}] * 2"), "rules": (_TWO_COLUMNS,)}
    sets = [
        Params("plain", values),
        variant("broadcast", "sample(tuple(shape))", (F32,), **vector),
    ]
    if numbers:
        sets.append(variant("numbers", "sample(shape)", (F32,), operand=f"[{', '.join(fields)}]"))
    if rsample:
        sets += [
            variant("rsample", "rsample(shape)", WIDE),
            variant("rsample-broadcast", "rsample(shape)", (F32,), **vector),
        ]
    ranges = {k: span for k, (_, span) in arguments.items()}
    each = replace(form, call=f"{made}.sample([]).reshape(shape)", ulps=32)
    return _op(name, form, *sets, swept("arguments", ranges, each, (F32,), ranks=(1, 2)))


def _scipy(family: str, low: float = -math.inf, heavy: bool = False) -> Callable[..., laws.Law]:
    """A family whose last two arguments are a location and a scale."""
    return lambda *given: laws.Law(family, given, low, math.inf, abs(given[-2]), heavy)


def _gamma(concentration: float, rate: float) -> laws.Law:
    return _scipy("gamma", 0.0)(concentration, 0.0, 1 / rate)


def _continuous_bernoulli(probs: float) -> laws.Law:
    """For a chance below one half: an exponential that is cut at 1."""
    rate = math.log((1 - probs) / probs)
    return laws.Law("truncexpon", (rate, 0.0, 1 / rate), 0.0, 1.0, slack=2.0**-18)


_LOCATED = {"loc": (1.0, _LOC), "scale": (2.0, _SCALE)}
_AFFINE = f"{_D}.AffineTransform(x[0], x[1])"
_STANDARD = (
    "[tensor(np.full(np.broadcast_shapes(*(t.shape for t in x)), k), {dtype}) for k in (0, 1)]"
)

_LOGITS = _form(
    "multinomial",
    f"{_D}.Categorical(x)",
    lambda logits: laws.integers(0, 5),
    operand="tensor({logits}, {dtype})",
    returns=I64,
    reference="randint(0, 5)",
)
_COUNTS = _form(
    "multinomial",
    f"{_D}.Multinomial({{count}}, x)",
    lambda count, probs, k: laws.binomial(count, probs[k]),
    operand="tensor({probs}, {dtype})",
    view="y[..., {k}]",
    rules=(Rule(promise="the counts add up to the total", broken="y.sum(-1) != {count}"),),
    trailing=(3,),
    width=8,
    reference="multinomial({count}, {probs})",
)
_TRIALS = {"count": 6, "probs": [0.25, 0.625, 0.125], "k": 0}

_MEAN = [1.0, -2.0, 0.5]
_FACTOR = np.array([[2.0, 0.0, 0.0], [1.0, 0.5, 0.0], [-1.5, 1.0, 0.25]])
_COVARIANCE = _FACTOR @ _FACTOR.T
_MATRICES = {
    "covariance_matrix": _COVARIANCE,
    "scale_tril": _FACTOR,
    "precision_matrix": np.linalg.inv(_COVARIANCE),
}


def _projected(name: str, keyword: str, along: list[float], method: str = "sample") -> Params:
    """A vector is normal if each of its projections is."""
    made = f"{_D}.MultivariateNormal(x[0], {keyword}=x[1])"
    spread = math.sqrt(along @ _COVARIANCE @ along)
    form = _form(
        "gaussian",
        made,
        lambda matrix: replace(laws.normal(np.dot(along, _MEAN), spread), slack=2.0**-16),
        operand=_tensors(str(_MEAN), "{matrix}"),
        view=f"y @ np.array({along}, y.dtype)",
        trailing=(3,),
        width=4,
        reference=f"multivariate_normal({_MEAN}, {_COVARIANCE.tolist()})",
    )
    form = replace(form, call=f"{made}.{method}(shape)")
    return Params(name, {"matrix": _MATRICES[keyword].tolist()}, form=form, size=SMALL)


_PROJECTIONS = (
    _projected("first", "covariance_matrix", [1.0, 0.0, 0.0]),
    _projected("mixed", "covariance_matrix", [1.0, -1.0, 1.0]),
    _projected("by-factor", "scale_tril", [0.5, -1.0, 0.5]),
    _projected("by-precision", "precision_matrix", [1.0, 1.0, 2.0]),
    _projected("rsample", "scale_tril", [0.0, 1.0, 1.0], "rsample"),
)


def _correlation(method: str, row: int, column: int) -> Params:
    """Under LKJ, every correlation is a stretched beta with concentration − 1 + dim / 2."""
    form = _form(
        "dirichlet",
        f"{_D}.LKJCholesky(4, x, {method!r})",
        lambda eta: replace(laws.beta(eta + 1, eta + 1), slack=2.0**-18),
        operand="tensor({eta}, {dtype})",
        view=f"((y[..., {row}, :] * y[..., {column}, :]).sum(-1) + 1) / 2",
        rules=(
            Rule(
                promise="each matrix is the Cholesky factor of a correlation matrix",
                broken="(np.triu(y, 1) != 0).any(-1) | ~(abs((y * y).sum(-1) - 1) < 1e-4)",
            ),
        ),
        trailing=(4, 4),
        width=16,
        more_kernels=("gaussian",) * (method == "onion"),
    )
    return Params(f"{method}-{row}-{column}", {"eta": 1.5}, form=form, size=SMALL)


_CORRELATIONS = tuple(
    _correlation(m, *place) for m in ("onion", "cvine") for place in ((1, 0), (3, 2))
)
_INDEPENDENT = _form(
    "gaussian",
    f"{_D}.Independent({_D}.Normal(*x), 1)",
    lambda: laws.normal(1.0, 2.0),
    operand=_tensors("[1, 1]", "[2, 2]"),
    trailing=(2,),
    width=2,
    reference="multivariate_normal([1, 1], 4)",
)
_RELAXED = Form(
    kernel="uniform",
    call=f"{_D}.Bernoulli(*x).rsample(shape, 0.5)",
    # The doc: the logit of a relaxed sample.
    law=lambda probs: _scipy("logistic")(2 * math.log(probs / (1 - probs)), 2.0),
    operand=_tensors("{probs}"),
)
_BERNOULLI = _single(
    "Bernoulli",
    "bernoulli",
    lambda probs: laws.bernoulli(probs),
    "bernoulli({probs})",
    {"probs": (0.3125, _CHANCE)},
    rsample=False,
)

OPS = [
    _single(
        "Normal",
        "gaussian",
        lambda loc, scale: laws.normal(loc, scale),
        "norm({loc}, {scale})",
        _LOCATED,
    ),
    _single(
        "Uniform",
        "uniform",
        lambda low, high: laws.uniform(low, high),
        "uniform({low}, {high} - {low})",
        {
            "low": (-1.0, Span(0.01, 1, signed=True, each=True)),
            "high": (3.0, Span(1.5, 100, each=True)),
        },
        rsample=False,
    ),
    _single(
        "LogNormal",
        "gaussian",
        lambda loc, scale: laws.log_normal(loc, scale),
        "lognorm({scale}, 0, np.exp({loc}))",
        {"loc": (0.5, _LOC), "scale": (0.75, Span(0.05, 3, each=True))},
    ),
    _single(
        "Cauchy",
        "uniform",
        lambda loc, scale: laws.cauchy(loc, scale),
        "cauchy({loc}, {scale})",
        _LOCATED,
    ),
    _single(
        "Laplace",
        "uniform",
        lambda loc, scale: _scipy("laplace")(loc, scale),
        "laplace({loc}, {scale})",
        _LOCATED,
    ),
    _single(
        "Gumbel",
        "uniform",
        lambda loc, scale: _scipy("gumbel_r")(loc, scale),
        "gumbel_r({loc}, {scale})",
        _LOCATED,
    ),
    _single(
        "Exponential", "uniform", laws.exponential, "expon(0, 1 / {rate})", {"rate": (2.5, _SCALE)}
    ),
    _single(
        "Gamma",
        "standard_gamma",
        _gamma,
        "gamma({concentration}, 0, 1 / {rate})",
        {"concentration": (2.5, _SHAPE), "rate": (0.5, _SCALE)},
    ),
    _single(
        "Chi2",
        "standard_gamma",
        lambda df: _gamma(df / 2, 0.5),
        "chi2({df})",
        {"df": (5.0, Span(0.8, 200, each=True))},
    ),
    _single(
        "Beta",
        "dirichlet",
        lambda alpha, beta: laws.beta(alpha, beta),
        "beta({alpha}, {beta})",
        {"alpha": (2.0, _SHAPE), "beta": (4.5, _SHAPE)},
        rsample=False,
    ),
    _single(
        "StudentT",
        "standard_gamma",
        lambda df, loc, scale: _scipy("t", heavy=True)(df, loc, scale),
        "t({df}, {loc}, {scale})",
        {"df": (5.0, Span(1, 100, each=True)), **_LOCATED},
        rsample=False,
        more_kernels=("gaussian",),
    ),
    _single(
        "ContinuousBernoulli",
        "uniform",
        _continuous_bernoulli,
        "truncexpon(np.log(1 / {probs} - 1), 0, 1 / np.log(1 / {probs} - 1))",
        {"probs": (0.25, Chance(0.01, 0.8, each=True))},
    ),
    _single(
        "TransformedDistribution",
        "gaussian",
        lambda loc, scale: laws.normal(loc, scale),
        "norm({loc}, {scale})",
        _LOCATED,
        made=f"{_D}.TransformedDistribution({_D}.Normal(*{_STANDARD}), [{_AFFINE}])",
        numbers=False,
    ),
    replace(
        _BERNOULLI,
        params=(
            *_BERNOULLI.params,
            Params("relaxed", {"probs": 0.3125}, (F32,), _RELAXED, size=SMALL),
        ),
    ),
    _single(
        "Geometric",
        "uniform",
        lambda probs: laws.geometric(probs),
        "geom({probs}, -1)",
        {"probs": (0.3125, _CHANCE)},
        rsample=False,
        # It counts the failures.
        view="y + 1",
    ),
    _single(
        "Poisson",
        "poisson",
        laws.poisson,
        "poisson({rate})",
        {"rate": (2.5, Span(0.01, 50, each=True))},
        rsample=False,
    ),
    _single(
        "Binomial",
        "binomial",
        lambda count, probs: laws.binomial(count, probs),
        "binom({count}, {probs})",
        {"count": (8, Span(1, 1000, whole=True, each=True)), "probs": (0.3125, _CHANCE)},
        rsample=False,
    ),
    _op(
        "Categorical",
        _LOGITS,
        # Equal logits mean the same, whether they are weights or their logarithms.
        Params("equal", {"logits": [2.0] * 5}),
        Params("uneven", {"logits": [3.0, 1.0, 0.5]}, (F32,), only="DIST-DECLARED"),
        *(
            Params(
                name,
                {"logits": [[2.0] * 5, [0.5] * 5]},
                (F32,),
                replace(
                    _LOGITS, call=f"{_D}.Categorical(x).sample({shape})", rules=(_TWO_COLUMNS,)
                ),
                size=SMALL,
            )
            for name, shape in {"batch": "shape", "broadcast": "tuple(shape)"}.items()
        ),
    ),
    _op(
        "Multinomial",
        _COUNTS,
        Params("first", _TRIALS),
        Params("last", {**_TRIALS, "k": 2}, size=SMALL),
        dtypes=(F32,),
    ),
    _op("MultivariateNormal", _PROJECTIONS[0].form or _COUNTS, *_PROJECTIONS),
    _op("LKJCholesky", _CORRELATIONS[0].form or _COUNTS, *_CORRELATIONS, dtypes=(F32,)),
    _op("Independent", _INDEPENDENT, Params("normals"), dtypes=(F64,)),
]
