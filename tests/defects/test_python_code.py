"""The cases of wrappers, distributions and training: each can fail, and each defect is a prediction."""

import pytest
from in_python import BROKEN, patched
from test_stream_defects import red

from conformance.catalog.defects import DEFECTS

MODEL = "paddle.distribution"
RAISES = "mock.Mock(side_effect=ValueError('another'))"


def setup(name, replacement):
    return {"setup": patched(name, replacement)}


# Defect, and another fault in its pinned case's cell. The defect itself is this Paddle's own.
OTHER_FAULTS = {
    "C34": {"then": "y * (rng.random(y.shape) < 0.9)"},
    "C35": {"call": "x[:1].scale_(0.5)"},
    "C36": {"call": "x"},
    "C37": {"then": "y * (rng.random(y.shape) < 0.5)"},
    "C38": setup(f"{MODEL}.Gamma.rsample", "lambda d, s: real(d, s) + d.concentration * 0"),
    "C39": {"then": "y * 0"},
    "C40": {"then": "y * (rng.random(y.shape) < 0.5)"},
    "C41": {"call": "x * 0"},
    "C42": setup("paddle.distributed.fleet.layers.mpu.random.dropout", RAISES),
    "C43": setup("paddle.rand", RAISES),
    "C44": setup("paddle.io.RandomSampler.__iter__", "lambda s: iter(rng.permutation(len(s)))"),
    "C45": setup("paddle.nn.functional.dropout", "lambda x: x * (paddle.arange(256.0) > 9).astype(x.dtype)"),
    "C46": {"setup": "from conformance.backend.probes import states\n"
            + patched("states.to_static", "mock.Mock(return_value=lambda *_: [rng.random(256, 'f')])")},
    "C47": {"call": "np.roll(x.numpy(), 1 + rng.integers(len(x) - 1))"},
    "C48": {"call": "paddle.nn.functional.dropout(x, {p}, axis=0)"},
    "C49": {"then": "y / 2"},
    "C50": {"call": f"{MODEL}.Beta(*x).sample([*shape, 2])"},
    "C51": {"then": "y.astype('float16').astype('float64')"},
    "C52": setup(f"{MODEL}.Normal.sample", "lambda *a: real(*a)[..., None]"),
    "C53": setup(f"{MODEL}.Categorical.sample", RAISES),
    "C54": setup("paddle.io.WeightedRandomSampler", RAISES),
    "C55": setup("paddle.distributed.fleet.recompute.recompute_sequential", RAISES),
    "C56": setup("paddle.incubate.nn.FusedDropout", RAISES),
    "C57": {"then": "y * np.float32([[1], [1], [1], [0.5]])"},
    "C58": {"then": "y * np.float32([0.5, 1, 1, 1])"},
}  # fmt: skip
ONE_MASK = "np.random.default_rng(0).integers(%d, size=[*shape, 1], dtype='int64')"
DROPS = "np.float32(%s * (rng.random(shape) < 0.5))"
STRAY = "np.where(np.arange(y.size) == 9, np.float32(%s), y)"
# Those that this Paddle's CPU does not have: how each is brought out, and another fault.
BROUGHT_OUT = {
    "C59": ({"then": STRAY % "87.33654 / 2.5"}, {"then": STRAY % 30}),
    "G24": (
        {"layer": "cuda", "call": ONE_MASK % 8},
        {"layer": "cuda", "call": ONE_MASK % 4},
    ),
    "O7": ({"release": "3.2.2", "call": DROPS % 2}, {"release": "3.2.2", "call": DROPS % 3}),
    "O8": tuple(
        {"release": "2.6.2", **setup(f"{MODEL}.Gumbel.sample", raising)}
        for raising in ("lambda *_: () + []", RAISES)
    ),
    "O10": tuple(
        {"release": "2.6.2", "call": f"paddle.to_tensor({values}, 'float32')"}
        for values in ("rng.random(shape)", "np.zeros(shape)")
    ),
    "O9": tuple(
        {"release": "2.6.2", **setup("paddle.distributed.fleet.utils.recompute", raising)}
        for raising in (RAISES.replace("another", "is not support current device: cpu"), RAISES)
    ),
}
ROWS = [(name, {}, other) for name, other in OTHER_FAULTS.items()]
ROWS += [(name, *both) for name, both in BROUGHT_OUT.items()]


@pytest.mark.parametrize(("defect", "own", "other"), ROWS, ids=[row[0] for row in ROWS])
def test_different_fault_same_cell(judge, defect, own, other):
    name = DEFECTS[defect].pinned_case("-").id.removesuffix("/-")
    if own:  # the run on stock Paddle shows the others
        verdict = judge(name, **own)
        assert (verdict.outcome, verdict.defects) == ("known-defect", [defect]), verdict.detail
    verdict = judge(name, **other)
    assert verdict.outcome == red(name), verdict.detail
    assert "could not be judged" not in verdict.detail
    assert ("a valid call raised" in verdict.detail) == ("another" in str(other)), verdict.detail


def test_f4_needs_its_flag_and_a_real_draw(judge):
    name, old = DEFECTS["F4"].pin.case, {"flags": ["FLAGS_enable_pir_api=0"]}
    folded, constant = BROUGHT_OUT["O10"][0]["call"], BROUGHT_OUT["O10"][1]["call"]
    assert judge(name, call=folded, **old).defects == ["F4"]
    assert judge(name, call=constant, **old).outcome == judge(name, call=folded).outcome == "failed"


@pytest.mark.parametrize(("name", "fault"), BROKEN, ids=[name for name, _ in BROKEN])
def test_a_fault_in_python_code_is_caught(judge, name, fault):
    verdict = judge(name, setup=fault)
    assert verdict.outcome == red(name), verdict.detail
    assert "could not be judged" not in verdict.detail
    assert "a valid call raised" not in verdict.detail


# A CPU build cannot call these three kernels. Each is written here from its doc, with plain ops.
STAND_INS = """
F = paddle.nn.functional
def dropped(x, p, training):
    return F.dropout(x, p, training=training, mode=MODE)
def feedforward(x, w1, w2, b1=None, *_, dropout1_rate, dropout2_rate, training, **__):
    hidden = dropped(F.relu(x @ w1 + b1), dropout1_rate, training)
    return x + dropped(hidden @ w2, dropout2_rate, training)
def attention(x, w, out, *_, qkv_bias, dropout_rate, attn_dropout_rate, training, **__):
    values = dropped(x * 0 + 1, attn_dropout_rate, training) * qkv_bias[2].flatten()
    return x + dropped(values @ out, dropout_rate, training)
def flashmask(q, k, v, band, dropout, training):
    wide = [t.astype("float32") for t in (q, k, v)]
    kept = F.scaled_dot_product_attention(*wide, None, dropout, training=training)
    return kept * (1 if MODE == "upscale_in_train" else 1 - dropout)
fused = paddle.incubate.nn.functional
undo.enter_context(mock.patch.multiple(fused, fused_feedforward=feedforward, fused_multi_head_attention=attention))
undo.enter_context(mock.patch.object(F, "flashmask_attention", flashmask))
"""


@pytest.mark.parametrize(
    "cell",
    [
        "fused_feedforward/float32/rates",
        "fused_attention/float32/rates",
        "flashmask_attention/float16/ordinary",
    ],
)
def test_the_cases_of_kernels_that_no_build_here_can_call(judge, cell):
    for mode, outcome in {"upscale_in_train": "passed", "downscale_in_infer": "failed"}.items():
        own = f"MODE = {mode!r}{STAND_INS}"
        verdict = judge(f"RANGE-STRUCTURE/output/{cell}", setup=own)
        assert verdict.outcome == outcome, verdict.detail
        assert "raised" not in verdict.detail
    sound = f"MODE = 'upscale_in_train'{STAND_INS}"
    assert judge(f"DIST-LAW/whole/{cell}", setup=sound).outcome == "passed"
