"""How a thin op is written: a wrapper, a layer or a sampler that gets a few cases."""

import re
from typing import Any

from conformance.catalog.dtypes import F32
from conformance.catalog.op import RANDOM, Form, Op, Params, Rule
from conformance.stats import laws

# The ops whose API the oldest release lacks, by the first release that has it.
_ADDED = {
    "3.0.0": "distribution_(binomial|chi2|continuous_bernoulli|exponential|gamma|lkj_cholesky"
    "|multivariate_normal|poisson|student_t)|feature_alpha_dropout|flash(_attn.*|mask_attention)"
    "|fractional_max_pool.d|shuffle_batch|svd_lowrank",
    "3.1.1": "randn_like",
    "3.2.2": "dropout1d|init_.*|rand_like|(randn|uniform)_out",
    "3.3.1": "compat_.*|(normal|rand|randperm)_out",
}


def thin(
    name: str,
    api: str,
    family: str,
    form: Form,
    *params: Params,
    dtypes: tuple[str, ...] = (F32,),
    traits: tuple[str, ...] = (),
    **more: Any,
) -> Op:
    """`api` has its public names without "paddle.", split by spaces. Its calls must spell them."""
    apis = tuple(f"paddle.{word}" for word in api.split())
    sets = params or (Params("plain"),)
    more["since"] = next((r for r, names in _ADDED.items() if re.fullmatch(names, name)), None)
    return Op(
        name, form, sets, dtypes, (RANDOM, *traits), thin=True, family=family, apis=apis, **more
    )


def snake(name: str) -> str:
    """FusedDropoutAdd as fused_dropout_add."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


def scaled_by(factor: str) -> Rule:
    """For an input of ones."""
    return Rule(
        promise="kept values are the input times the mode's factor",
        broken=f"(y != 0) & ~np.isclose(y, {factor}, rtol={{eps}}, atol=0)",
    )


def masking(kernel: str, call: str, **more: Any) -> Form:
    """A call whose output is 1 / (1 − p) with chance 1 − p, and otherwise 0."""
    own: dict[str, Any] = {
        "view": "y != 0",
        "view_dtype": "bool",
        "rules": (scaled_by("1 / (1 - {p})"),),
    }
    return Form(kernel, call, lambda p, **_: laws.bernoulli(1 - p), **own | more)


def always(name: str, form: Form, call: str, value: str = "1", **values: Any) -> Params:
    """A call that draws nothing, such as a layer's in eval mode."""
    rule = Rule(
        promise=f"with nothing to draw, each value is {value.format(**values)}",
        broken=f"~np.isclose(y, {value}, rtol={{eps}}, atol=0)",
    )
    fixed = Form(
        form.kernel, call, None, form.operand, rules=(rule,), kernel_dtype=form.kernel_dtype
    )
    return Params(name, values, form=fixed, size=2**10)


SAME_MASK = Rule(
    promise="the gradient is 0 just where the output is",
    broken="(abs(y[..., 0]) > 1e-6) != (abs(y[..., 1]) > 1e-6)",
    requirement="GRAD-MASK",
)
