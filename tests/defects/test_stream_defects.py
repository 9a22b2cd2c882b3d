"""Defects in streams, gradients and calls: each excuses its own output, and no other in its cell."""

import datetime
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from conformance.catalog.case import Case
from conformance.catalog.defects import DEFECTS
from conformance.catalog.devices import Device
from conformance.catalog.target import Target
from conformance.catalog.tiers import HUGE, HUGE_ROWS
from conformance.runner.outcome import decide
from conformance.streams import Card, CudaStream

TRUNCATED = "truncated_gaussian_random"


def seeding(change):
    """Source that passes each seed `s` through `change`, and remembers the last."""
    return f"""
real_seed, last = paddle.seed, [0]
def seed_with(s):
    last[0] = s
    return real_seed({change})
undo.enter_context(mock.patch.object(paddle, "seed", seed_with))
"""


def cuda(op, params, change="y"):
    """The model of Paddle's CUDA kernel stands in for the call; `change` alters its values."""
    setup = f"""
from conformance.streams import Card, CudaStream
state = dict(calls=0)
def seed_model(s):
    state.update(stream=CudaStream(s, Card(132, 2048)), calls=0)
undo.enter_context(mock.patch.object(paddle, "seed", seed_model))
seed_model(0)
def model(dtype, size, seed):
    y = state["stream"].call({op!r}, dtype, size, {params!r}, seed).values().astype(dtype)
    state["calls"] += 1
    return {change}
"""
    return {"layer": "cuda", "setup": setup, "call": "model({dtype}, shape[0], seed)"}


def before_uniform(change="y"):
    """A card's large call of uniform, whose float32 neighbour comes from the model too."""
    own = cuda("uniform", {"min": -1.0, "max": 3.0}, change)
    own["setup"] += """
from conformance.cases import test_neighbours
undo.enter_context(mock.patch.object(test_neighbours, "LARGE_ON_CPU", test_neighbours.LARGE))
neighbour = lambda shape, dtype, *_: model(dtype, shape[0], 0)
undo.enter_context(mock.patch.object(paddle, "uniform", neighbour))
"""
    return own


def ignoring_static_seed(instead):
    return f"""
real_seed = paddle.seed
undo.enter_context(mock.patch.object(
    paddle, "seed", lambda s: real_seed(s) if paddle.in_dynamic_mode() else {instead}))
"""


def resuming(how):
    """The second process is left out: the state is restored here, in the way given."""
    return f"""
from conformance.backend.script import Traced
from conformance.cases import test_graph
def here(trial, function, saved, with_paddle, values, size):
    {how}
    return Traced(trial, "there", values(size))
undo.enter_context(mock.patch.object(test_graph, "elsewhere", here))
"""


def restoring(instead):
    return f'undo.enter_context(mock.patch.object(paddle, "set_rng_state", lambda _: {instead}))'


def generators(seeds):
    return f"""
made = iter({seeds})
fake = lambda: mock.Mock(initial_seed=mock.Mock(return_value=next(made)))
undo.enter_context(mock.patch.object(paddle, "Generator", fake))
"""


def gradient(change):
    return f"""
from conformance.backend.probes import autograd
real_read = autograd.read
undo.enter_context(mock.patch.object(autograd, "read", lambda x: (lambda g: {change})(real_read(x))))
"""


def repeating(share):
    """In a share of multinomial's rows, the last pick repeats the first."""
    return f"""
real = paddle.multinomial
def again(*arguments, **keywords):
    y = real(*arguments, **keywords).numpy()
    y[:, -1] = np.where(rng.random(len(y)) < {share}, y[:, 0], y[:, -1])
    return y
undo.enter_context(mock.patch.object(paddle, "multinomial", again))
"""


def raising(message):
    return {"setup": f"def refuse(): raise ValueError({message!r})", "call": "refuse()"}


NORMAL, CUT = {"mean": 1.0, "std": 2.0}, {"mean": 1.0, "std": 2.0, "a": -3.0, "b": 5.0}
UNIT_CUT, TWO = {"mean": 0.0, "std": 1.0, "a": -2.0, "b": 2.0}, {"min": 0.0, "max": 2.0}
REPEATS_ITS_START = "np.concatenate([y[:-500], y[:500]]) if size > 1000 else y"
SAME_FOR_ANY_SEED = "np.random.default_rng(0).uniform(0, 2, size).astype(dtype)"
PASSES_UPSTREAM = """
real = paddle.nn.functional.gumbel_softmax
def leaky(x, *arguments, **keywords):
    return real(x, *arguments, **keywords) + (x - x.detach()) / 64
undo.enter_context(mock.patch.object(paddle.nn.functional, "gumbel_softmax", leaky))
"""
MIRRORED = "np.triu(y) + np.triu(y, 1).T"

# Defect, case, how the defect is brought out, and other faults in the same cell.
ROWS = [
    (
        "C4",
        "SEED-HIGH-BITS/high-bits/gaussian/float32/shifted",
        {},
        # As many streams repeat, but other bits are lost.
        [{"setup": seeding("s % 2**31 + (s >> 40 & 1) * 2**31")}],
    ),
    (
        "C8",
        "GRAD-VIEW/fill-of-a-view/gaussian_inplace/float32/shifted",
        {},
        [{"setup": gradient("g * [1, 5, 1, 1]")}],
    ),
    (
        "C10",
        "GRAPH-CALLS/two-calls-to-static/bernoulli/float32/ordinary",
        {},
        [
            {"call": "paddle.zeros_like(x)"},
            {"call": "paddle.bernoulli(x) * paddle.in_dynamic_mode()"},
        ],
    ),
    (
        "C15",
        "SEED-OBJECTS/generator-objects/-/-/-",
        {},
        [{"setup": generators([0, 0])}],
    ),
    (
        "C23",
        "RANGE-STRUCTURE/promises/dropout/float32/downscale-inference-rank-1",
        {},
        [raising("no such mode"), {"call": "x"}],
    ),
    (
        "C24",
        "GRAD-MISUSE/overwriting-saved-tensor/exponential/float32/fast",
        {},
        [{"setup": gradient("g * 0")}, {"setup": gradient("g / 2")}],
    ),
    *(
        (
            defect,
            f"GRAD-VALUE/every-input/gumbel_softmax/float32/swept-{sample}",
            {},
            [{"setup": PASSES_UPSTREAM}],
        )
        for defect, sample in {"C30": "hard", "C31": "soft"}.items()
    ),
    (
        "C32",
        "DIST-SWEEP/arguments/multinomial/float32/swept-skewed",
        {},
        [{"setup": repeating(share)} for share in (1.0, 0.001)],
    ),
    (
        "C28",
        "CONTRACT-SHAPE/shape-zero-size/initializer_uniform/float32/shifted",
        {},
        [raising("out of range"), {"call": "paddle.zeros([1])"}],
    ),
    (
        "P1",
        "GRAPH-RESEED/reseed-static-mode/gaussian/float32/shifted",
        {"layer": "plugin", "setup": ignoring_static_seed("None")},
        [{"layer": "plugin", "setup": ignoring_static_seed("real_seed(int(rng.integers(999)))")}],
    ),
    (
        "O1",
        "GRAPH-RESUME/resume-pickle/gaussian/float32/shifted",
        {"release": "2.6.2", "setup": resuming("paddle.seed(trial.seed)")},
        [{"release": "2.6.2", "setup": resuming("paddle.seed(0)")}],
    ),
    (
        "O6",
        "CONTRACT-SHAPE/shape-zero-size/dirichlet/float32/mixed",
        {"release": "3.0.0", **raising("The tensor that need be reduced must not empty")},
        [{"release": "3.0.0", **raising("out of range")}],
    ),
    (
        "G1",
        "INDEP-CALLS/large-calls/gaussian/float64/shifted",
        cuda("gaussian", NORMAL),
        # The defect and a further repeat; and as large an overlap in another place.
        [cuda("gaussian", NORMAL, REPEATS_ITS_START), cuda("gaussian", NORMAL, "y[::-1].copy()")],
    ),
    (
        "G1",
        "INDEP-CALLS/large-calls/random/int64/forty-bits",
        cuda("random", {"low": 0, "high": 2**40}),
        [cuda("random", {"low": 0, "high": 2**40}, REPEATS_ITS_START)],
    ),
    (
        "G1",
        "INDEP-OPS/large-call/uniform/float64/shifted",
        before_uniform(),
        # The defect, and the same words in an earlier row; and the same words in another place.
        [
            before_uniform(
                "np.concatenate([y[540672:][:9000], y[9000:]]) if dtype == 'float64' else y"
            ),
            before_uniform("np.roll(y, 77) if dtype == 'float64' else y"),
        ],
    ),
    (
        "G9",
        "INDEP-SERIES/birthday-spacings/uniform/float32/op-seed",
        cuda("uniform", TWO),
        [cuda("uniform", TWO, "y[::-1].copy()")],
    ),
    (
        "G4",
        f"INDEP-CALLS/uneven-calls/{TRUNCATED}/float32/two-sigma",
        cuda(TRUNCATED, CUT),
        [cuda(TRUNCATED, CUT, REPEATS_ITS_START)],
    ),
    (
        "G5",
        f"INDEP-POSITION/positions-across-seeds/{TRUNCATED}/float32/two-sigma",
        cuda(TRUNCATED, CUT),
        [cuda(TRUNCATED, CUT, "np.concatenate([[5], y[1:]]).astype(dtype)")],
    ),
    (
        "G5",
        f"SEED-HIGH-BITS/high-bits/{TRUNCATED}/float32/two-sigma",
        cuda(TRUNCATED, CUT),
        [cuda(TRUNCATED, CUT, "abs(y) * 0")],
    ),
    (
        "G6",
        f"INDEP-SEEDS/neighbouring-seeds/{TRUNCATED}/float32/op-seed",
        cuda(TRUNCATED, UNIT_CUT),
        [cuda(TRUNCATED, UNIT_CUT, f"{SAME_FOR_ANY_SEED} if seed < 3 else y")],
    ),
    (
        "G9",
        "INDEP-SEEDS/neighbouring-seeds/uniform/float32/op-seed",
        cuda("uniform", TWO),
        [cuda("uniform", TWO, f"{SAME_FOR_ANY_SEED} if seed < 3 else y")],
    ),
    (
        "G9",
        "INDEP-POSITION/positions-across-seeds/gaussian/float64/op-seed",
        cuda("gaussian", {"mean": -1.0, "std": 0.5}),
        [cuda("gaussian", {"mean": -1.0, "std": 0.5}, "np.concatenate([[9], y[1:]])")],
    ),
    (
        "X1",
        "SEED-STATE/state-restored/uniform_inplace/float32/shifted",
        {"layer": "xpu-host", "setup": restoring("None")},
        [{"layer": "xpu-host", "setup": restoring("paddle.seed(3)")}],
    ),
    (
        "X1",
        "GRAPH-RESUME/resume-pickle/uniform_inplace/float32/shifted",
        {"layer": "xpu-host", "setup": resuming("paddle.seed(0)")},
        [{"layer": "xpu-host", "setup": resuming("paddle.seed(trial.seed)")}],
    ),
    (
        "F3",
        "ALIAS-TRANSPOSE/square/transpose/float32/matrix",
        {
            "release": "2.6.2",
            "flags": ["FLAGS_use_stride_kernel=0"],
            "call": f"x.set_value((lambda y: {MIRRORED})(x.numpy().T))",
        },
        [{"release": "2.6.2", "flags": ["FLAGS_use_stride_kernel=0"], "call": "x"}],
    ),
]

# These end the process, or need a race or another build, so their findings are written out.
# Defect, case, target, its finding, and the findings of other faults.
GPU = {"device": Device("gpu"), "paddle": "2.6.2"}
ONEDNN = {"device": Device("cpu", flags=["FLAGS_use_onednn=1"])}
OLD_IR = {"device": Device("cpu", flags=["FLAGS_enable_pir_api=0"])}
ENDINGS = [
    ("C7", {}, ("crashed", "killed by SIGFPE"), [("crashed", "killed by SIGSEGV")]),
    ("C11", {}, ("race", ""), [("differs", "even with no other op"), ("raised", "")]),
    (
        "C12",
        {},
        ("timed-out", "still running after 1 s of processor time"),
        [("timed-out", "still running after 30 s"), ("ks", ""), ("crashed", "SIGSEGV")],
    ),
    ("C14", {}, ("accepted", ""), [("crashed", "SIGABRT"), ("timed-out", "")]),
    ("C27", {}, ("accepted", ""), [("crashed", "SIGABRT"), ("timed-out", "")]),
    (
        "C33",
        {},
        ("raised", "<built-in function reshape> returned a result with an exception set"),
        [("raised", "the shapes differ"), ("region", "")],
    ),
    ("G23", {"device": Device("gpu")}, ("timed-out", ""), [("crashed", "SIGABRT")]),
    ("R1", GPU, ("missing", "has 'gaussian_inpalce'"), [("missing", "no such kernel")]),
    (
        "F1",
        ONEDNN,
        ("crashed", "SIGSEGV in run_program_ad_func"),
        [("crashed", "SIGSEGV in GaussianKernel"), ("identical", "")],
    ),
    (
        "F5",
        ONEDNN,
        ("crashed", "SIGABRT after throwing an instance of 'std::exception'"),
        [
            ("crashed", "SIGSEGV"),
            ("crashed", "throwing an instance of 'std::bad_alloc'"),
            ("wrong", ""),
        ],
    ),
    (
        "F2",
        OLD_IR,
        ("raised", "must be Value, but got Variable"),
        [("raised", "no"), ("wrong", "")],
    ),
]


def red(name):
    """A missed SHOULD is an advisory."""
    return "advisory" if Case.parse(f"{name}/cpu").should else "failed"


@pytest.mark.parametrize(("defect", "name", "own", "others"), ROWS, ids=[row[0] for row in ROWS])
def test_different_fault_same_cell(judge, defect, name, own, others):
    verdict = judge(name, **own)
    assert (verdict.outcome, verdict.defects) == ("known-defect", [defect]), verdict.detail
    for other in others:
        verdict = judge(name, **other)
        assert verdict.outcome == red(name), verdict.detail
        assert "could not be judged" not in verdict.detail


@pytest.mark.parametrize(("defect", "where", "own", "others"), ENDINGS, ids=[e[0] for e in ENDINGS])
def test_different_ending_same_cell(defect, where, own, others):
    target = replace(Target(Device("cpu"), "3.3.1", "", "", datetime.date(2026, 1, 1)), **where)
    case = DEFECTS[defect].pinned_case(target.device.name)

    def outcome(symptom, message, target=target):
        finding = {"symptom": symptom, "message": message, "figures": {}}
        return decide(target, case, [finding], False).outcome

    assert outcome(*own) == "known-defect"
    assert all(outcome(*o) in ("failed", "crashed", "timed-out", "advisory") for o in others)
    if DEFECTS[defect].flags:
        assert outcome(*own, replace(target, device=Device("cpu"))) != "known-defect"


def test_an_op_that_does_not_repeat_alone_is_no_race(judge):
    name = "GRAPH-ORDER/one-result/rrelu/float32/slopes"
    verdict = judge(name, setup=seeding("int(rng.integers(2**30))"))
    assert verdict.outcome == "advisory"
    assert "even with no other op" in verdict.detail


def test_g10_is_the_wrap_of_minstd_and_no_other_repeat():
    """The rows come from the model: a real tensor of this size needs 8 GiB."""
    (sign,), cell = DEFECTS["G10"].signs, DEFECTS["G10"].pinned_case("gpu:0").cell
    stream, width = CudaStream(5, Card(132, 2048)), HUGE[1]
    calls = [stream.call(TRUNCATED, "float32", HUGE[0] * width, CUT) for _ in range(2)]
    rows = np.array([c.values(r * width, (r + 1) * width) for c in calls for r in HUGE_ROWS])
    seen = SimpleNamespace(cell=cell, seed=5, subjects=(rows.ravel(),))
    assert sign.predicts(seen)
    rows[1] = rows[0]
    assert not sign.predicts(seen)
