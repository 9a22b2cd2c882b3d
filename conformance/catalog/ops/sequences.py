"""Dropout inside RNN, attention and Transformer layers, plain and fused."""

from dataclasses import replace

from conformance.catalog.dtypes import BF16, F16, F32, HALF
from conformance.catalog.op import Form, Op, Params, Rule
from conformance.catalog.ops.discrete import ORDINARY_P
from conformance.catalog.ops.thin import SAME_MASK, always, masking, scaled_by, snake, thin
from conformance.stats import laws

_P = {"p": ORDINARY_P}
_NN, _FUSED = "paddle.nn", "paddle.incubate.nn"


def _gradient(form: Form, **values: float) -> Params:
    """The same set-up, which also gives the gradient."""
    call = f"{form.call[:-1]}, gradient=True)"
    return Params(
        "gradient", values, form=Form(form.kernel, call, None, rules=(SAME_MASK,)), size=2**12
    )


def _rnn(name: str, arguments: str = "", *rules: Rule) -> Op:
    layer = f"{_NN}.{name}(FEATURES, FEATURES, {{layers}}, dropout={{p}}{arguments})"
    form = Form(
        kernel="rnn",
        call=f"through_rnn({layer}, shape)",
        # Dropout comes between the layers.
        law=lambda p, layers: laws.bernoulli((1 - p) ** (layers - 1)),
        view="abs(y) > 1e-6",
        view_dtype="bool",
        rules=rules,
        width=4,
    )
    unmasked = f"abs(through_rnn(evaluating({layer}), shape)) > 1e-6"
    return thin(
        name.lower().replace("simple", "simple_"),
        f"nn.{name}",
        "rnn",
        form,
        Params("two-layers", {**_P, "layers": 2}),
        Params("three-layers", {"p": 0.5, "layers": 3}, size=2**14),
        always("eval", form, unmasked, p=0.5, layers=2),
        _gradient(form, p=0.5, layers=2),
        own_kernel=name == "LSTM",
        shipped={"cpu": (F32,), "gpu": (F32,)},
    )


def _attention(
    name: str, api: str, kernel: str, call: str, *more: Params, **keywords: object
) -> Op:
    """`call` is on q, k and v, with {p} and {training}."""
    form = _attending(kernel, call)
    sets = [
        Params("ordinary", {**_P, "training": True}),
        Params("rare", {"p": 1 / 64, "training": True}),
    ]
    if "{training}" in call:
        sets.append(always("inference", form, form.call, p=0.5, training=False))
    return thin(name, api, "attention", form, *sets, *more, **keywords)  # type: ignore[arg-type]


def _attending(kernel: str, call: str) -> Form:
    return masking(kernel, f"attended(lambda q, k, v: {call}, shape, {{dtype}})", width=4)


_SDPA = (
    f"{_NN}.functional.scaled_dot_product_attention(q, k, v, None, {{p}}, training={{training}})"
)
_FLASH_MASK = (
    f"{_NN}.functional.flashmask_attention(q, k, v, %s, dropout={{p}}, training={{training}})"
)
# No row is masked: a band from the last row on.
_NO_BAND = "tensor(np.resize([TOKENS, 0], [len(q), 1, TOKENS, 2]), 'int32')"
_STARTS = "tensor(TOKENS * np.arange(len(q) + 1), 'int32')"
_VARLEN = (
    f"{_NN}.functional.flash_attn_varlen_qkvpacked(packed(q, k, v).flatten(0, 1), {_STARTS}, {_STARTS}, "
    "TOKENS, TOKENS, 1.0, {p}, varlen_padded=False, training={training})[0]"
)

# In a layer on one token, the attention branch gives 1 and the feed-forward branch 2 if both of
# their masks keep them. So the output tells the two apart.
_RATES = {**_P, "attention": 0.125, "activation": 0.5}
_KEPT = "(1 - {p}) * (1 - {attention})", "2 * (1 - {p}) * (1 - {activation})"
_WHOLE = Rule(
    promise="each kept branch is scaled by the factors of its two masks",
    broken="~np.isclose(y, np.rint(y), rtol=0, atol=2**-7)",
)


def _branches(kernel: str, call: str, attends: bool = True, feeds: bool = True) -> Form:
    def law(p: float, attention: float, activation: float, training: bool) -> laws.Law:
        one, two = attends * (1 - p) * (1 - attention), feeds * (1 - p) * (1 - activation)
        return laws.categories([a * b for b in (1 - two, two) for a in (1 - one, one)])

    return Form(
        kernel, f"one_token({call}, shape)", law, view="np.rint(y)", rules=(_WHOLE,), width=8
    )


_EYE = "np.eye(FEATURES)"
_SIZES = "FEATURES, {p}, 'relu', {attention}, {activation}, True"


def _layer(api: str, family: str, form: Form) -> Op:
    """With {training} false, no branch is dropped or scaled."""
    total = " + ".join(kept for kept in _KEPT if kept in form.call)
    sets = [Params("rates", {**_RATES, "training": True})]
    sets.append(always("eval", form, form.call, total, **_RATES, training=False))
    return thin(snake(api.rpartition(".")[2]), api, family, form, *sets)


def _transformer(name: str, made: str, branch: str, inputs: str) -> Op:
    weights = f"{branch}_v_proj_bias={_KEPT[0]}, out_proj_weight={_EYE}"
    weights += f", linear1_bias={_KEPT[1]}, linear2_weight={_EYE}"
    call = f"lambda x: weighted({made}, {{training}}, {weights})({inputs})"
    return _layer(f"nn.{name}", "attention", _branches("dropout", call))


def _multi_head(name: str, api: str, arguments: str, weights: str, result: str = "") -> Op:
    made = f"paddle.{api}(FEATURES, FEATURES, {{p}}{arguments})"
    call = f"weighted({made}, {{training}}, {weights}, out_proj_weight={_EYE})(x, x, x){result}"
    form = masking("dropout", f"one_token(lambda x: {call}, shape)", width=8)
    sets = [Params("ordinary", {**_P, "training": True})]
    sets.append(always("eval", form, form.call, p=0.5, training=False))
    return thin(name, api, "attention", form, *sets)


def _ones(*shape: object, value: str = "1") -> str:
    return f"tensor(np.resize({value}, [{', '.join(map(str, shape))}]), 'float32')"


_SQUARE = _ones("FEATURES", "FEATURES", value=_EYE)
_ATTENDS = f"qkv_bias={_KEPT[0]}, linear_weight={_EYE}"
_FEEDS = f"linear1_bias={_KEPT[1]}, linear2_weight={_EYE}"
_FUSED_BRANCHES = {
    "FusedMultiHeadAttention": _branches(
        "fused_attention",
        f"lambda x: weighted({_FUSED}.FusedMultiHeadAttention(FEATURES, FEATURES, {{p}}, "
        f"{{attention}}, normalize_before=True), {{training}}, {_ATTENDS})(x)",
        feeds=False,
    ),
    "FusedFeedForward": _branches(
        "fused_feedforward",
        f"lambda x: weighted({_FUSED}.FusedFeedForward(FEATURES, FEATURES, {{p}}, "
        f"act_dropout_rate={{activation}}, normalize_before=True), {{training}}, {_FEEDS})(x)",
        attends=False,
    ),
    "FusedTransformerEncoderLayer": replace(
        _branches(
            "fused_attention",
            f"lambda x: weighted({_FUSED}.FusedTransformerEncoderLayer(FEATURES, FEATURES, "
            f"{_SIZES}), {{training}}, {_ATTENDS}, {_FEEDS})(x)",
        ),
        more_kernels=("fused_feedforward",),
    ),
}
_FUSED_FUNCTIONS = {
    "fused_multi_head_attention": _branches(
        "fused_attention",
        f"lambda x: {_FUSED}.functional.fused_multi_head_attention(x, "
        f"{_ones(3, 'FEATURES', 1, 'FEATURES', value='0')}, {_SQUARE}, True, "
        f"qkv_bias={_ones(3, 'FEATURES', 1, value=_KEPT[0])}, dropout_rate={{p}}, "
        "attn_dropout_rate={attention}, training={training})",
        feeds=False,
    ),
    "fused_feedforward": _branches(
        "fused_feedforward",
        f"lambda x: {_FUSED}.functional.fused_feedforward(x, "
        f"{_ones('FEATURES', 'FEATURES', value='0')}, {_SQUARE}, "
        f"{_ones('FEATURES', value=_KEPT[1])}, dropout1_rate={{activation}}, dropout2_rate={{p}}, "
        "pre_layer_norm=True, training={training})",
        attends=False,
    ),
}

# Rows of 256 ones, with no residual. After the norm, kept values are above 0 and dropped ones below.
_NORMED = Form(
    kernel="fused_bias_dropout_residual_layer_norm",
    call="",
    law=lambda p: laws.bernoulli(1 - p),
    operand="[tensor(np.full([1, -(-shape[0] // 256), 256], v), {dtype}) for v in (1, 0)]",
    view="y > 0",
    view_dtype="bool",
)
_ADDED = masking(
    "dropout", "", operand="[tensor(np.full(shape, v), {dtype}) for v in (1, 2)]", view="y != 2"
)
_ADDED = replace(
    _ADDED,
    rules=(
        Rule(
            promise="each value is the addend, with or without the scaled input",
            broken="(y != 2) & ~np.isclose(y, 2 + 1 / (1 - {p}), rtol={eps}, atol=0)",
        ),
    ),
)
_DROPPED = masking(
    "dropout", f"{_FUSED}.FusedDropout({{p}})(x)", operand="tensor(np.ones(shape), {dtype})"
)

OPS = [
    _rnn("LSTM"),
    _rnn("GRU"),
    _rnn("SimpleRNN", ", activation='relu'", scaled_by("(1 - {p}) ** (1 - {layers})")),
    _attention(
        "scaled_dot_product_attention",
        "nn.functional.scaled_dot_product_attention",
        "dropout",
        _SDPA,
        _gradient(_attending("dropout", _SDPA), p=0.5, training=True),
        dtypes=(*HALF, F32),
    ),
    _attention(
        "compat_scaled_dot_product_attention",
        "compat.nn.functional.scaled_dot_product_attention",
        "dropout",
        "heads_first(paddle.compat.nn.functional.scaled_dot_product_attention("
        "*map(heads_first, (q, k, v)), None, {p}))",
    ),
    # Off a GPU and an XPU, these two compute in plain ops. Only recent GPUs have bfloat16, and
    # only those have flash attention.
    _attention(
        "flash_attention",
        "nn.functional.flash_attention.flash_attention",
        "dropout",
        f"{_NN}.functional.flash_attention.flash_attention(q, k, v, {{p}}, training={{training}})[0]",
        dtypes=(BF16, F32),
    ),
    _attention(
        "flash_attn_qkvpacked",
        "nn.functional.flash_attn_qkvpacked",
        "dropout",
        f"{_NN}.functional.flash_attn_qkvpacked(packed(q, k, v), {{p}}, training={{training}})[0]",
        dtypes=(BF16, F32),
    ),
    # With no indices, flashmask_attention calls flash_attn on any device.
    _attention(
        "flash_attn",
        "nn.functional.flashmask_attention",
        "flash_attn",
        _FLASH_MASK % None,
        dtypes=(F16, BF16),
    ),
    _attention(
        "flashmask_attention",
        "nn.functional.flashmask_attention",
        "flashmask_attention",
        _FLASH_MASK % _NO_BAND,
        dtypes=(F16, BF16),
    ),
    _attention(
        "flash_attn_varlen_qkvpacked",
        "nn.functional.flash_attn_varlen_qkvpacked",
        "flash_attn_varlen_qkvpacked",
        _VARLEN,
        dtypes=(F16, BF16),
    ),
    _multi_head("multi_head_attention", "nn.MultiHeadAttention", "", "v_proj_bias=1"),
    _multi_head(
        "compat_multihead_attention",
        "compat.nn.MultiheadAttention",
        ", batch_first=True",
        "in_proj_bias=1",
        "[0]",
    ),
    _transformer(
        "TransformerEncoderLayer",
        f"{_NN}.TransformerEncoderLayer(FEATURES, FEATURES, {_SIZES})",
        "self_attn",
        "x",
    ),
    _transformer(
        "TransformerDecoderLayer",
        f"{_NN}.TransformerDecoderLayer(FEATURES, FEATURES, {_SIZES})",
        "cross_attn",
        "x, x",
    ),
    _transformer(
        "Transformer",
        f"without_last_norm({_NN}.Transformer(FEATURES, FEATURES, 1, 1, {_SIZES}))",
        "self_attn",
        "x, x",
    ),
    *(_layer(f"incubate.nn.{name}", "fused", form) for name, form in _FUSED_BRANCHES.items()),
    *(
        replace(_layer(f"incubate.nn.functional.{name}", "fused", form), name=form.kernel)
        for name, form in _FUSED_FUNCTIONS.items()
    ),
    thin(
        _NORMED.kernel,
        f"incubate.nn.functional.{_NORMED.kernel}",
        "fused",
        replace(
            _NORMED,
            call=f"first(shape, {_FUSED}.functional.{_NORMED.kernel}(*x, dropout_rate={{p}}))",
        ),
        Params("ordinary", _P),
        dtypes=(F16, F32),
    ),
    thin(
        f"{_NORMED.kernel}_layer",
        "incubate.nn.FusedBiasDropoutResidualLayerNorm",
        "fused",
        replace(
            _NORMED,
            call=f"first(shape, {_FUSED}.FusedBiasDropoutResidualLayerNorm(256, {{p}})(*x))",
        ),
        Params("ordinary", _P),
    ),
    thin(
        "fused_dropout_add",
        "incubate.nn.functional.fused_dropout_add incubate.nn.FusedDropoutAdd",
        "fused",
        replace(_ADDED, call=f"{_FUSED}.functional.fused_dropout_add(*x, {{p}})"),
        Params("ordinary", _P),
        Params("layer", _P, form=replace(_ADDED, call=f"{_FUSED}.FusedDropoutAdd({{p}})(*x)")),
        always("eval", _ADDED, f"evaluating({_FUSED}.FusedDropoutAdd(0.5))(*x)", "3"),
    ),
    thin(
        "fused_dropout",
        "incubate.nn.FusedDropout",
        "fused",
        _DROPPED,
        Params("ordinary", _P),
        Params("axis", _P, form=replace(_DROPPED, call=f"{_FUSED}.FusedDropout({{p}}, 0)(x)")),
        always("eval", _DROPPED, f"evaluating({_FUSED}.FusedDropout(0.5))(x)"),
        always(
            "downscale",
            _DROPPED,
            f"evaluating({_FUSED}.FusedDropout(0.25, mode='downscale_in_infer'))(x[None])",
            "0.75",
        ),
    ),
]
