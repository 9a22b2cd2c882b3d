"""Defects that keep a training run from repeating, or a served model from drawing."""

from typing import Any

import numpy as np

from conformance.catalog.defects import stream_predictions as predict
from conformance.catalog.defects.record import Defect, Observed, Pin, Sign, raises
from conformance.catalog.defects.words import ALL
from conformance.catalog.flags import OLD_IR
from conformance.catalog.releases import between
from conformance.stats import laws
from conformance.stats.measures import differences, twins
from conformance.stats.prediction import Prediction, agrees


def _keeps_one_draw(seen: Observed) -> bool:
    """All runs give the same, which is a draw and not a constant."""
    (runs,) = seen.subjects
    return twins(runs) == len(runs) - 1 and len(np.unique(runs[0])) > 1


def _follows_numpy(seen: Observed) -> bool:
    """With NumPy's seed as before, another paddle.seed gives the same."""
    first, _, after_another_paddle_seed = seen.subjects
    return not differences(first, after_another_paddle_seed)


def _keeps_one_mask(seen: Observed) -> bool:
    ((mask, *_),) = seen.subjects
    fair = agrees(Prediction(laws.bernoulli(0.5), "int64"), [1 * (mask != 0)], seen.alpha)
    return fair and _keeps_one_draw(seen)


def _seeds_only_when_traced(seen: Observed) -> bool:
    """The calls are the first three draws after the seed."""
    calls, _, stream = seen.subjects
    return not differences(calls, stream)


def _folded(name: str, title: str, ops: str, example: tuple[str, str], **where: Any) -> Defect:
    """`example` is the pinned op, dtype and set, and a call of that op."""
    return Defect(
        id=name,
        title=title,
        layer=("api",),
        signs=(
            Sign(
                requirements=("GRAPH-SAVED",),
                symptoms=("identical",),
                ops=ops,
                checks=("four-runs-predictor",),
                predicts=_keeps_one_draw,
            ),
        ),
        pin=Pin(f"GRAPH-SAVED/four-runs-predictor/{example[0]}", seed=None),
        snippet=f"""import glob, tempfile
from paddle import inference

class Noisy(paddle.nn.Linear):
    @paddle.jit.not_to_static
    def forward(self, x):
        return x + self.bias + {example[1]}

folder, spec = tempfile.mkdtemp(), [paddle.static.InputSpec([64])]
paddle.jit.save(paddle.jit.to_static(Noisy(64, 64), spec, full_graph=True), f"{{folder}}/model")
(program,) = glob.glob(f"{{folder}}/*.json") + glob.glob(f"{{folder}}/*.pdmodel")
predictor = inference.create_predictor(inference.Config(program, f"{{folder}}/model.pdiparams"))
a, b = (predictor.run([paddle.zeros([64])])[0].tolist() for _ in range(2))
assert a != b""",
        basis="Each run is a new draw. The pass that folds constants does not know these ops to be "
        "random, and runs them once if their input is constant.",
        **where,
    )


_RAND = ("uniform/float32/shifted", "paddle.rand([64])")
DEFECTS = [
    _folded(
        "C41",
        "the inference predictor folds a draw into a constant",
        "bernoulli dirichlet exponential gumbel_softmax multinomial poisson standard_gamma",
        ("bernoulli/float32/ordinary", "paddle.bernoulli(paddle.full([64], 0.5))"),
        releases=ALL,
    ),
    _folded(
        "O10",
        "the inference predictor folds rand, randn, randint and randperm into constants",
        "gaussian randint randperm uniform",
        _RAND,
        releases=between(last="2.6.2"),
    ),
    _folded(
        "F4",
        "with the old IR, the inference predictor folds rand, randn and others into constants",
        "binomial gaussian randint randperm uniform",
        _RAND,
        releases=between("3.0.0"),
        flags=(OLD_IR,),
    ),
    Defect(
        id="C42",
        title="fleet's dropout raises unless it is given rng_name",
        layer=("api",),
        releases=between("3.3.1"),
        signs=(raises("mode argument should be", checks=("fleet-dropout-plain",)),),
        pin=Pin("DIST-LAW/fleet-dropout-plain/-/-/-", seed=None),
        snippet="""paddle.distributed.fleet.layers.mpu.random.dropout(paddle.ones([4]), 0.5)""",
        basis="The doc makes rng_name optional. The function passes its arguments on by position, "
        "and dropout has gained one.",
    ),
    Defect(
        id="C43",
        title="threads that draw at once get the same values",
        layer=("cpu",),
        releases=ALL,
        signs=(Sign(requirements=("SEED-SHARED",), symptoms=("race",), checks=("threads",)),),
        pin=Pin("SEED-SHARED/threads/-/-/-", seed=None),
        snippet="""from concurrent.futures import ThreadPoolExecutor

with ThreadPoolExecutor(4) as pool:
    x = np.concatenate(list(pool.map(lambda _: paddle.rand([10**6], "float64").numpy(), range(16))))
assert len(np.unique(x)) > len(x) - 10""",
        basis="Draws are independent, though Paddle does not promise this for threads (SHOULD). The "
        "kernels use the engine without its lock.",
        strict_on=(),
        seen_on=("cpu",),
        by_chance=True,
    ),
    Defect(
        id="C44",
        title="DataLoader's order, and the draws in its workers, follow NumPy's seed",
        layer=("api",),
        releases=ALL,
        signs=(Sign(requirements=("DATA-SEED",), symptoms=("differs",), predicts=_follows_numpy),),
        pin=Pin("DATA-SEED/paddle-seed-loader/-/-/-", seed=None),
        snippet="""def order():
    paddle.seed(1)
    return list(paddle.io.RandomSampler(range(100)))

assert order() == order()""",
        basis="Users expect paddle.seed to be enough (SHOULD). Call np.random.seed too.",
    ),
    Defect(
        id="C45",
        title="with a program's random_seed, eager dropout always uses one mask",
        layer=("api",),
        releases=ALL,
        signs=(
            Sign(
                requirements=("SEED-PROGRAM",),
                symptoms=("identical",),
                checks=("random-seed",),
                predicts=_keeps_one_mask,
            ),
        ),
        pin=Pin("SEED-PROGRAM/random-seed/-/-/-", seed=None),
        snippet="""paddle.static.default_main_program().random_seed = 7
a, b = (paddle.nn.functional.dropout(paddle.ones([64])).tolist() for _ in range(2))
assert a != b""",
        basis="A seed should start a stream (SHOULD). It is passed to each call as an op seed.",
    ),
    Defect(
        id="C46",
        title="paddle.seed inside a to_static function runs only when the function is traced",
        layer=("api",),
        releases=ALL,
        signs=(
            Sign(
                requirements=("SEED-PROGRAM",),
                symptoms=("differs",),
                checks=("seed-in-to-static",),
                predicts=_seeds_only_when_traced,
            ),
        ),
        pin=Pin("SEED-PROGRAM/seed-in-to-static/-/-/-", seed=None),
        snippet="""def noisy(x):
    paddle.seed(1)
    return x + paddle.randn([8])

compiled = paddle.jit.to_static(paddle.jit.not_to_static(noisy), full_graph=True)
assert compiled(paddle.zeros([8])).tolist() == compiled(paddle.zeros([8])).tolist()""",
        basis="In eager mode, such a function gives one result (SHOULD).",
    ),
    Defect(
        id="C54",
        title="WeightedRandomSampler has no length if its weights are a list",
        layer=("api",),
        releases=ALL,
        signs=(raises("'list' object has no attribute 'shape'", checks=("by-weight-list",)),),
        pin=Pin("DATA-ORDER/by-weight-list/-/-/-", seed=None),
        snippet="""assert len(paddle.io.WeightedRandomSampler([0.25, 0.75], 5)) == 5""",
        basis="The doc's own example has a list. `list()` and a BatchSampler ask for the length.",
    ),
    Defect(
        id="C55",
        title="recompute_sequential raises for several segments and a batch of more than one",
        layer=("api",),
        releases=between("3.1.1"),
        signs=(raises("takes 1 positional argument", checks=("kind-sequential-batch",)),),
        pin=Pin("GRAPH-RECOMPUTE/kind-sequential-batch/-/-/-", seed=None),
        snippet="""x = paddle.to_tensor(np.ones([4, 8], "float32"), stop_gradient=False)
layers = paddle.nn.Sequential(paddle.nn.Dropout(), paddle.nn.Dropout())
paddle.distributed.fleet.recompute.recompute_sequential({"segments": 2}, layers, x)""",
        basis="The doc takes any number of segments. A segment's output is unpacked by rows.",
    ),
    Defect(
        id="P2",
        title="an op that falls back to the CPU escapes saved states, and recompute",
        layer=("plugin",),
        releases=ALL,
        signs=tuple(
            Sign(requirements=("DISPATCH-FALLBACK",), symptoms=(symptom,), predicts=predicts)
            for symptom, predicts in {
                "state": predict.ignores_the_state,
                "resume": predict.keeps_the_seed_zero,
                "recompute": predict.replays_another_draw,
            }.items()
        ),
        pin=Pin("DISPATCH-FALLBACK/repeats/poisson/float32/small", seed=None),
        snippet="""rates = paddle.full([64], 5.0)  # on a plug-in that has no poisson
state, expected = paddle.get_rng_state(), paddle.poisson(rates).tolist()
paddle.set_rng_state(state)
assert paddle.poisson(rates).tolist() == expected""",
        basis="The op draws from the CPU's generator, and get_rng_state saves only the device's. "
        "So recompute replays another mask, and gives wrong gradients (SHOULD).",
        strict_on=(),
        by_chance=True,
    ),
    Defect(
        id="O9",
        title="recompute with use_reentrant=False raises on the CPU",
        layer=("cpu",),
        releases=between(last="2.6.2"),
        signs=(raises("is not support current device: cpu", checks=("kind-hooks",)),),
        pin=Pin("GRAPH-RECOMPUTE/kind-hooks/-/-/-", seed=None),
        snippet="""x = paddle.to_tensor([1.0], stop_gradient=False)
paddle.distributed.fleet.utils.recompute(paddle.nn.Dropout(), x, use_reentrant=False)""",
        basis="The doc offers both kinds, and the other one runs on the CPU.",
    ),
]
