"""Defects of the classes of paddle.distribution."""

import math
from collections.abc import Callable

import numpy as np

from conformance.catalog.defects.record import EXAMPLE_CUDA, Defect, Observed, Pin, Sign, raises
from conformance.catalog.defects.values.predicting import (
    FINE_SYMPTOMS,
    FIT_SYMPTOMS,
    distribution,
    same_as,
)
from conformance.catalog.defects.words import ALL
from conformance.catalog.dtypes import F32, F64, I64
from conformance.catalog.releases import between
from conformance.stats import laws
from conformance.stats.prediction import Prediction, Stray, agrees

_NORMALS = ("distribution_normal", "distribution_log_normal")
_BROADCAST = ("broadcast", "rsample-broadcast")


def _follows_the_softmax(seen: Observed) -> bool:
    (drawn,) = seen.subjects
    chances = np.exp(seen.cell.params.values["logits"]).tolist()
    return agrees(Prediction(laws.categories(chances), I64), [drawn], seen.alpha)


def _has_no_gradient(seen: Observed) -> bool:
    """The probe gives NaN for a gradient that is None."""
    gradient, *_ = seen.subjects
    return bool(np.isnan(gradient).all())


def _loses_a_last_axis_of_one(seen: Observed) -> bool:
    (shape, *rest), (asked, *right) = seen.subjects
    return asked[-1:] == [1] and (shape, rest) == (asked[:-1], right)


def _declares_its_first_argument(seen: Observed) -> bool:
    """That has no axis. The sample is right."""
    drawn, declared, *_ = seen.subjects
    return (drawn, declared) == ([3, 2], [3])


def _in_fp32(op: str, params: str, call: str) -> Sign:
    return Sign(
        requirements=("DIST-PRECISION",),
        symptoms=FINE_SYMPTOMS,
        ops=(f"distribution_{op}",),
        dtypes=(F64,),
        params=(params,),
        predicts=same_as(call),
    )


def _takes_other_lengths(seen: Observed) -> bool:
    """The squares of row i, but for the last, add up to a beta with i − 1/2, and not i / 2."""
    factors, betas = seen.beside(
        "paddle.distribution.Beta(tensor([0.5, 0.5, 1.5, 2.5], {dtype}), "
        "tensor({eta} + np.array([1, 1, 0.5, 0]), {dtype})).sample(shape)"
    )
    return np.allclose((np.tril(factors, -1) ** 2).sum(-1)[:, 1:], betas[:, 1:], atol=1e-5)


def _mixes_the_places(seen: Observed) -> bool:
    """Each matrix has the right six partial correlations, in some order."""
    conc = "tensor({eta} + np.array([1, 1, 0.5, 1, 0.5, 0]), {dtype})"
    factors, betas = seen.beside(f"paddle.distribution.Beta({conc}, {conc}).sample(shape)")
    left = (factors.astype(F64) ** 2)[..., ::-1].cumsum(-1)[..., ::-1]
    rows, columns = np.tril_indices(4, -1)
    partial = factors[:, rows, columns] / np.sqrt(left[:, rows, columns])
    return np.allclose(np.sort(partial), np.sort(2 * betas - 1), atol=1e-2)


# What each class makes of a source uniform of 0, which it raises to the least normal number.
_LOG_OF_TINY = math.log(2.0**-126)
_FROM_ZERO: dict[str, Callable[..., float]] = {
    "distribution_exponential": lambda rate: -_LOG_OF_TINY / rate,
    "distribution_geometric": lambda probs: math.floor(_LOG_OF_TINY / math.log1p(-probs)) + 1,
    "distribution_gumbel": lambda loc, scale: loc - scale * math.log(-_LOG_OF_TINY),
    "distribution_bernoulli": lambda probs: -math.inf,
}


@distribution
def _strays_from_zero(seen: Observed) -> Prediction:
    """The right distribution, but for one value that is as rare as a 24-bit uniform's 0."""
    value = _FROM_ZERO[seen.cell.op.name](**seen.cell.params.values)
    low, high = sorted(value * (1 + error) for error in (-(2.0**-20), 2.0**-20))
    return Prediction(seen.cell.law, F32, (Stray(low, high, 2.0**-24),))


_NOISE = "x[0] + paddle.randn(shape, 'float32') * x[1]"

DEFECTS = [
    Defect(
        id="C37",
        title="Categorical draws from the softmax of its logits, but describes them as weights",
        layer=("api",),
        releases=ALL,
        signs=(
            Sign(
                requirements=("DIST-DECLARED",),
                symptoms=("cell",),
                ops=("distribution_categorical",),
                checks=("own-chances",),
                predicts=_follows_the_softmax,
            ),
        ),
        pin=Pin("DIST-DECLARED/own-chances/distribution_categorical/float32/uneven", seed=None),
        snippet="""made = paddle.distribution.Categorical(paddle.to_tensor([3.0, 1.0, 0.0]))
share = (made.sample([10_000]).numpy() == 0).mean()
assert abs(share - made.probs(paddle.to_tensor([0])).item()) < 0.03""",
        basis="One object is one distribution. `probs` and `log_prob` divide the logits by their sum.",
        upstream="https://github.com/PaddlePaddle/Paddle/issues/54733",
    ),
    Defect(
        id="C38",
        title="rsample of Gamma and Chi2 has no gradient by the concentration",
        layer=("api",),
        releases=between("3.0.0"),
        signs=tuple(
            Sign(
                requirements=("GRAD-VALUE",),
                symptoms=("wrong",),
                ops=(f"distribution_{op}",),
                says=f"the gradient by {name} is wrong",
                predicts=_has_no_gradient,
            )
            for op, name in (("gamma", "concentration"), ("chi2", "df"))
        ),
        pin=Pin("GRAD-VALUE/rsample/distribution_gamma/float32/rsample", seed=None),
        snippet="""alpha = paddle.to_tensor(2.0, stop_gradient=False)
paddle.distribution.Gamma(alpha, paddle.to_tensor(1.0)).rsample([1000]).mean().backward()
assert alpha.grad is not None""",
        basis="The doc calls the sample reparameterized. standard_gamma has no backward op.",
        upstream="https://github.com/PaddlePaddle/Paddle/pull/62202",
    ),
    Defect(
        id="C50",
        title="Beta.sample drops a last axis of length 1",
        layer=("api",),
        releases=ALL,
        signs=(
            Sign(
                requirements=("CONTRACT-SHAPE",),
                symptoms=("wrong",),
                ops=("distribution_beta",),
                predicts=_loses_a_last_axis_of_one,
            ),
        ),
        pin=Pin("CONTRACT-SHAPE/shape-small/distribution_beta/float32/plain", seed=None),
        snippet="""assert paddle.distribution.Beta(2.0, 3.0).sample([4, 1]).shape == [4, 1]""",
        basis="The doc gives the shape asked for, then batch_shape and event_shape.",
    ),
    Defect(
        id="C51",
        title="in fp64, Normal.rsample and MultivariateNormal draw fp32 noise",
        layer=("api",),
        releases=ALL,
        signs=(
            _in_fp32("normal", "rsample", _NOISE),
            _in_fp32("log_normal", "rsample", f"paddle.exp({_NOISE})"),
            _in_fp32("transformed_distribution", "rsample", _NOISE),
            _in_fp32(
                "multivariate_normal",
                "first",
                "read(x[0]) + read(paddle.randn([*shape, 3], 'float32')) "
                "@ np.linalg.cholesky(read(x[1])).T",
            ),
        ),
        pin=Pin("DIST-PRECISION/fp64/distribution_normal/float64/rsample", seed=None),
        snippet="""y = paddle.distribution.Normal(*paddle.to_tensor([[0.0], [1.0]], "float64")).rsample([8]).numpy()
assert (y != y.astype("float32")).any()""",
        basis="The classes offer fp64, and Normal.sample has it. These calls draw in the default "
        "dtype.",
    ),
    Defect(
        id="C52",
        title="Normal, LogNormal, Uniform and Gamma take batch_shape from one argument",
        layer=("api",),
        releases=ALL,
        signs=(
            Sign(
                requirements=("DIST-DECLARED",),
                symptoms=("wrong",),
                ops=(*_NORMALS, "distribution_uniform"),
                checks=("shapes",),
                predicts=_declares_its_first_argument,
            ),
            raises("Broadcast dimension mismatch", ops=_NORMALS, params=("rsample-broadcast",)),
            # Gamma asks `expand` for an impossible shape, and each backend refuses in its own words.
            raises("expand", ops=("distribution_gamma",), params=_BROADCAST),
        ),
        pin=Pin("DIST-DECLARED/shapes/distribution_normal/float32/broadcast", seed=None),
        snippet="""paddle.distribution.Normal(paddle.zeros([]), paddle.ones([2])).rsample([3])""",
        basis="The docs broadcast the arguments. Normal.rsample and Gamma.sample then raise.",
    ),
    Defect(
        id="C53",
        title="Categorical has no batch_shape, and a batch refuses a tuple for its sample's shape",
        layer=("api",),
        releases=ALL,
        signs=(
            raises(
                "attribute '_batch_shape'", ops=("distribution_categorical",), checks=("shapes",)
            ),
            raises("concatenate tuple", ops=("distribution_categorical",), params=("broadcast",)),
        ),
        pin=Pin("DIST-DECLARED/shapes/distribution_categorical/float32/equal", seed=None),
        snippet="""assert paddle.distribution.Categorical(paddle.ones([2, 5])).batch_shape == (2,)""",
        basis="Every Distribution has batch_shape, and the doc of `sample` takes any sequence.",
    ),
    Defect(
        id="C57",
        title="LKJCholesky's onion method gives too large correlations from the third row on",
        layer=("api",),
        releases=between("3.0.0"),
        signs=(
            Sign(
                requirements=("DIST-LAW",),
                symptoms=FIT_SYMPTOMS,
                ops=("distribution_lkj_cholesky",),
                params=("onion-3-2",),
                predicts=_takes_other_lengths,
            ),
        ),
        pin=Pin("DIST-LAW/whole/distribution_lkj_cholesky/float32/onion-3-2", seed=None),
        snippet="""y = paddle.distribution.LKJCholesky(4, 1.0, "onion").sample([20_000]).numpy()
assert abs(y[:, 3, 0].var() - 1 / 5) < 0.01""",
        basis="Under LKJ, every correlation has the variance 1 / (2η + dim − 1). The squared length "
        "of row i is a beta whose first parameter is i / 2; the code has i − 1/2.",
    ),
    Defect(
        id="C58",
        title="LKJCholesky's cvine method puts its partial correlations in the wrong places",
        layer=("api",),
        releases=between("3.0.0"),
        signs=(
            Sign(
                requirements=("DIST-LAW",),
                symptoms=FIT_SYMPTOMS,
                ops=("distribution_lkj_cholesky",),
                params=("cvine-1-0", "cvine-3-2"),
                predicts=_mixes_the_places,
            ),
        ),
        pin=Pin("DIST-LAW/whole/distribution_lkj_cholesky/float32/cvine-1-0", seed=None),
        snippet="""y = paddle.distribution.LKJCholesky(4, 1.0, "cvine").sample([20_000]).numpy()
assert abs(y[:, 1, 0].var() - 1 / 5) < 0.01""",
        basis="As for C57. Each place has a beta of its own, and the code orders the places with a "
        "sort that is not stable.",
    ),
    Defect(
        id="C59",
        title="where an fp32 uniform can be 0, four classes now and then give an absurd value",
        layer=("api",),
        releases=ALL,
        signs=(
            Sign(
                requirements=("DIST-LAW",),
                symptoms=("outlier", "non-finite"),
                ops=tuple(_FROM_ZERO),
                dtypes=(F32,),
                predicts=_strays_from_zero,
            ),
        ),
        pin=Pin("DIST-LAW/whole/distribution_exponential/float32/plain", seed=5929, size=2**14),
        snippet="""# On a CUDA card. The CPU's uniform has more bits.
assert paddle.distribution.Exponential(1.0).sample([2**28]).numpy().max() < 40""",
        basis="Exponential, Geometric, Gumbel and Bernoulli.rsample take the logarithm of a uniform "
        "on [0, 1), which may be 0. The distribution gives no such value at any practical size.",
        strict_on=(EXAMPLE_CUDA,),
        by_chance=True,
    ),
    Defect(
        id="O8",
        title="Uniform and Gumbel refuse a tuple for a sample's shape",
        layer=("api",),
        releases=between(last="2.6.2"),
        signs=(
            raises(
                "concatenate tuple",
                ops=("distribution_uniform", "distribution_gumbel"),
                params=("broadcast",),
            ),
        ),
        pin=Pin("DIST-LAW/whole/distribution_gumbel/float32/broadcast", seed=None),
        snippet="""paddle.distribution.Gumbel(0.0, 1.0).sample((3,))""",
        basis="Gumbel's doc takes any sequence, and its own default is a tuple.",
    ),
]
