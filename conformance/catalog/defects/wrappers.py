"""Defects of layers, initializers and other Python code round a kernel."""

import numpy as np

from conformance.catalog.defects.record import Defect, Observed, Pin, Sign, raises
from conformance.catalog.defects.values.predicting import FIT_SYMPTOMS, distribution, same_as
from conformance.catalog.defects.words import ALL
from conformance.catalog.dtypes import F32, I32
from conformance.catalog.ops import OPS
from conformance.catalog.releases import between
from conformance.stats import laws
from conformance.stats.prediction import Prediction, agrees


@distribution
def _one_mask(seen: Observed) -> Prediction:
    return Prediction(laws.bernoulli(1 - seen.cell.params.values["p"]), I32)


def _writes_nothing(seen: Observed) -> bool:
    written, *_ = seen.subjects
    return not written.any()


def _writes_in_a_row(seen: Observed) -> bool:
    """As many elements as the column has, one after the other from its first."""
    written, *_ = seen.subjects
    return np.flatnonzero(written).tolist() == list(range(1, len(written) + 1))


@distribution
def _by_the_fan_out(seen: Observed) -> Prediction:
    return Prediction(laws.uniform(-(256**-0.5), 256**-0.5), F32)


def _drops_as_in_training(seen: Observed) -> bool:
    _, y = seen.subjects
    return agrees(Prediction(laws.categories([1, 0, 1]), F32), [y.round(1)], seen.alpha)


def _fills(ending: str = "", start: str = "") -> tuple[str, ...]:
    return tuple(name for name in OPS if name.startswith(start) and name.endswith(ending))


DEFECTS = [
    Defect(
        id="C34",
        title="a stacked RNN uses one dropout mask for all its layers",
        layer=("cpu",),
        releases=ALL,
        signs=(
            Sign(
                requirements=("DIST-LAW",),
                symptoms=FIT_SYMPTOMS,
                ops=("rnn",),
                params=("three-layers",),
                predicts=_one_mask,
            ),
        ),
        pin=Pin("DIST-LAW/whole/simple_rnn/float32/three-layers", seed=None),
        snippet="""rnn = paddle.nn.SimpleRNN(8, 8, num_layers=3, dropout=0.5, activation="relu")
for name, weight in rnn.named_parameters():
    weight.set_value(np.eye(8, dtype="float32") if "weight_ih" in name else weight * 0)
assert (rnn(paddle.ones([1000, 1, 8]))[0].numpy() != 0).mean() < 0.3, "half survive, not a quarter\"""",
        basis="The doc applies dropout to the input of each layer but the first. With one mask, a "
        "unit that is kept once is kept in every layer.",
    ),
    Defect(
        id="C35",
        title="paddle.nn.init writes nothing into a view, or into a parameter's data",
        layer=("api",),
        releases=between("3.2.2"),
        signs=(
            Sign(
                requirements=("ALIAS-OUTSIDE",),
                symptoms=("wrong",),
                ops=_fills(start="init_"),
                predicts=_writes_nothing,
            ),
        ),
        pin=Pin("ALIAS-OUTSIDE/into-data/init_normal/float32/plain", seed=None),
        snippet="""layer = paddle.nn.Linear(4, 4)
paddle.nn.init.normal_(layer.bias.data)
assert layer.bias.numpy().any()""",
        basis="The doc says that the tensor is modified in place. The functions give the Python "
        "object new memory, and its base keeps the old values.",
    ),
    Defect(
        id="C36",
        title="out= ignores the strides of a view, and writes outside it",
        layer=("api",),
        releases=between("3.2.2"),
        signs=(
            Sign(
                requirements=("ALIAS-OUTSIDE",),
                symptoms=("wrong",),
                ops=_fills("_out"),
                checks=("into-column",),
                predicts=_writes_in_a_row,
            ),
        ),
        pin=Pin("ALIAS-OUTSIDE/into-column/rand_out/float32/plain", seed=None),
        snippet="""base = paddle.zeros([4, 4])
paddle.rand([4], out=base[:, 1])
assert np.flatnonzero(base.numpy()).tolist() == [1, 5, 9, 13]""",
        basis="The doc calls `out` the output tensor. Other elements of its base are overwritten.",
    ),
    Defect(
        id="C48",
        title="dropout1d drops the same channels in every sample of a batch",
        layer=("api",),
        releases=between("3.2.2"),
        signs=(
            Sign(
                requirements=("DIST-LAW", "INDEP-LAG"),
                symptoms=(*FIT_SYMPTOMS, "correlated", "lag", "overlap"),
                ops=("dropout1d",),
                predicts=same_as("paddle.nn.functional.dropout(x, {p}, axis=1)"),
            ),
            Sign(
                requirements=("SEED-ADVANCE", "SEED-RESEED"),
                symptoms=("identical",),
                ops=("dropout1d",),
                predicts=same_as("paddle.nn.functional.dropout(x, {p}, axis=1)"),
            ),
        ),
        pin=Pin("INDEP-LAG/within-and-between/dropout1d/float32/ordinary", seed=None),
        snippet="""y = paddle.nn.functional.dropout1d(paddle.ones([64, 8, 2])).numpy()
assert (y != y[0]).any()""",
        basis="The doc says that each channel of each sample is dropped independently, as in "
        "dropout2d. The mask has no batch axis.",
    ),
    Defect(
        id="C49",
        title="compat.nn.Linear scales its first weights by out_features",
        layer=("api",),
        releases=between("3.3.1"),
        signs=(
            Sign(
                requirements=("DIST-LAW",),
                symptoms=FIT_SYMPTOMS,
                ops=("compat_linear",),
                params=("weight",),
                predicts=_by_the_fan_out,
            ),
        ),
        pin=Pin("DIST-LAW/whole/compat_linear/float32/weight", seed=None),
        snippet="""assert paddle.compat.nn.Linear(4, 400).weight.numpy().max() > 0.4""",
        basis="The doc gives the bound 1 / sqrt(in_features). The weight is stored transposed, and "
        "the initializer reads its fans the usual way round.",
        upstream="https://github.com/PaddlePaddle/Paddle/pull/78829",
    ),
    Defect(
        id="C56",
        title="FusedDropout raises with an axis, and under downscale_in_infer",
        layer=("api",),
        releases=ALL,
        signs=(
            raises("has no attribute 'dropout_nd'", ops=("fused_dropout",), params=("axis",)),
            raises("mode argument should be", ops=("fused_dropout",), params=("downscale",)),
        ),
        pin=Pin("RANGE-STRUCTURE/output/fused_dropout/float32/downscale", seed=None),
        snippet="""paddle.incubate.nn.FusedDropout(mode="downscale_in_infer")""",
        basis="The doc offers both. The layer renames the mode before it checks the name, and calls "
        "an op that newer builds do not have.",
    ),
    Defect(
        id="O7",
        title="scaled_dot_product_attention drops weights in inference too",
        layer=("api",),
        releases=between(last="3.2.2"),
        signs=(
            Sign(
                requirements=("RANGE-STRUCTURE",),
                symptoms=("broken",),
                ops=("scaled_dot_product_attention",),
                params=("inference",),
                predicts=_drops_as_in_training,
            ),
        ),
        pin=Pin("RANGE-STRUCTURE/output/scaled_dot_product_attention/float32/inference", seed=None),
        snippet="""x = paddle.ones([1, 8, 1, 8])
y = paddle.nn.functional.scaled_dot_product_attention(x, x, x, None, 0.5, training=False)
assert np.allclose(y.numpy(), 1)""",
        basis="The doc applies dropout in training only. With no mask, `training` is not passed on.",
    ),
]
