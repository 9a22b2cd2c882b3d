"""Faults in Paddle's Python code, as source for swap.judge. No kernel of the zoo can have these."""


def patched(name, replacement):
    """`replacement` is source for what stands in for `name`. It may use `real`."""
    owner, _, attribute = name.rpartition(".")
    return f"real = {name}\nundo.enter_context(mock.patch.object({owner}, {attribute!r}, {replacement}))\n"


FLEET = "paddle.distributed.fleet"
NORMAL = "distribution_normal/float32/plain"
UNSEEDED = "np.random.default_rng()"
# A CUDA graph that replays the values of its capture. No build here has the real one.
FROZEN_GRAPH = """
import sys
undo.enter_context(mock.patch.dict(sys.modules, {"paddle.device.cuda.graphs": mock.Mock()}))
"""
# The second process is left out, and Paddle's generator is not restored.
LOSES_ITS_STATE = """
from conformance.backend.script import Traced
from conformance.cases import test_training
here = lambda trial, function, given: Traced(trial, "there", function(given.value))
undo.enter_context(mock.patch.object(test_training, "elsewhere", here))
undo.enter_context(mock.patch.object(paddle, "set_rng_state", lambda _: paddle.seed(5)))
"""


def in_ranks(results):
    """The launcher is left out. `results` is source for what each rank gives."""
    return f"""
from conformance.backend.script import Traced
from conformance.cases import test_training
a, b, c = rng.random([3, 8])
undo.enter_context(mock.patch.object(
    test_training, "two_ranks", lambda trial: Traced(trial, "ranks", {results})))
"""


def sampler(order):
    return patched("paddle.io.RandomSampler.__iter__", f"lambda self: iter({order})")


def declares(name, replacement):
    return patched(f"paddle.distribution.Normal.{name}", replacement)


# Case, and the fault that it must catch.
BROKEN = [
    (f"DIST-DECLARED/log-prob/{NORMAL}", declares("log_prob", "lambda *a: real(*a) + 0.01")),
    (
        f"DIST-DECLARED/mean-and-variance/{NORMAL}",
        declares("variance", "property(lambda d: d.scale)"),
    ),
    (f"DIST-DECLARED/shapes/{NORMAL}", declares("sample", "lambda *a: real(*a)[:, None]")),
    (
        "GRAD-VALUE/rsample/distribution_normal/float32/rsample",
        declares("rsample", "lambda d, shape: real(d, shape) + d.loc - d.loc.detach()"),
    ),
    (
        "GRAD-VALUE/rsample-vector/distribution_multivariate_normal/float32/rsample",
        patched(
            "paddle.distribution.MultivariateNormal.rsample",
            "lambda d, shape: real(d, shape) + d.loc - d.loc.detach()",
        ),
    ),
    (
        "GRAD-MASK/output/scaled_dot_product_attention/float32/gradient",
        patched(
            "paddle.nn.functional.scaled_dot_product_attention",
            "lambda *a, **k: (lambda y: y + (real(*a, **k) - y).detach())(real(*a, **k))",
        ),
    ),
    ("DATA-ORDER/epochs-sampler/-/-/-", sampler("np.roll(np.arange(len(self)), rng.integers(99))")),
    ("DATA-ORDER/epochs-sampler/-/-/-", sampler("np.random.default_rng(1).permutation(len(self))")),
    ("DATA-ORDER/epochs-sampler/-/-/-", sampler("rng.integers(len(self), size=len(self))")),
    ("DATA-ORDER/with-replacement/-/-/-", sampler("rng.integers(5, size=len(self))")),
    (
        "DATA-ORDER/by-weight-array/-/-/-",
        patched("paddle.io.WeightedRandomSampler", "lambda w, count: real(w**2, count)"),
    ),
    ("DATA-REPEAT/all-seeds-sampler/-/-/-", sampler(f"{UNSEEDED}.permutation(len(self))")),
    ("DATA-SEED/paddle-seed-sampler/-/-/-", sampler(f"{UNSEEDED}.permutation(len(self))")),
    (
        "DATA-WORKERS/own-streams/-/-/-",
        "import random\n"
        + patched("random.seed", "lambda _: None")
        + patched("random.random", "lambda: 0.5"),
    ),
    ("SEED-REPEAT/manual-seed/-/-/-", patched("paddle.manual_seed", "lambda _: None")),
    ("SEED-STATE/by-incubate/-/-/-", patched("paddle.incubate.set_rng_state", "lambda _: None")),
    (
        "SEED-STATE/by-cuda-state/-/-/-",
        patched("paddle.set_cuda_rng_state", "lambda _: paddle.seed(1)"),
    ),
    ("SEED-PROGRAM/random-seed/-/-/-", patched("paddle.nn.functional.dropout", "lambda x: x")),
    (
        "SEED-SHARED/fork/-/-/-",
        "import os\n" + patched("os.fork", "lambda: real() or paddle.seed(1) and 0"),
    ),
    ("GRAPH-CAPTURE/replays-dropout/-/-/-", FROZEN_GRAPH),
    (
        "GRAPH-RECOMPUTE/kind-reentrant/-/-/-",
        patched(f"{FLEET}.utils.recompute", "lambda *a: real(*a, preserve_rng_state=False)"),
    ),
    ("GRAPH-RECOMPUTE/in-ranks-plain/-/-/-", in_ranks("[{'plain': [a, a]}, {'plain': [a, b]}]")),
    ("TRAIN-REPEAT/twice/-/-/-", sampler(f"{UNSEEDED}.permutation(len(self)).tolist()")),
    ("TRAIN-RESUME/checkpoint/-/-/-", LOSES_ITS_STATE),
    (
        "TRAIN-RANKS/tracker/-/-/-",
        "import contextlib\n"
        + patched(
            f"{FLEET}.meta_parallel.RNGStatesTracker.rng_state",
            "lambda *_: contextlib.nullcontext()",
        ),
    ),
    ("TRAIN-RANKS/two-ranks/-/-/-", in_ranks("[dict(replicated=a, split=b)] * 2")),
    ("TRAIN-RANKS/two-ranks/-/-/-", in_ranks("[dict(replicated=x, split=x) for x in (a, b)]")),
    (
        "CONTRACT-COVERAGE/every-api/-/-/-",
        "import sys, types\nnew = types.ModuleType('paddle.jitter')\nnew.__all__ = ['jitter']\n"
        "new.jitter = lambda x: x + paddle.randn(x.shape)\n"
        "undo.enter_context(mock.patch.dict(sys.modules, {'paddle.jitter': new}))",
    ),
]
