"""Defects of the kernels that sample from a vocabulary, a graph or a batch."""

from conformance.catalog.defects.record import Defect, Observed, Pin, Sign
from conformance.catalog.defects.words import ALL, IN_UNDATED_SOURCE
from conformance.catalog.op import PERMUTES
from conformance.stats import laws, measures, order, permutations
from conformance.stats.formats import Array
from conformance.stats.prediction import Prediction, agrees

SIZE = 2**12


def _is_a_sample(seen: Observed, values: Array) -> bool:
    if seen.cell.has(PERMUTES):
        mixed = all(reading.ok for reading in permutations.mixing(values, seen.alpha / 4))
        return mixed and not permutations.misplaced(values)
    return agrees(Prediction(seen.cell.law, seen.cell.value_dtype), [values], seen.alpha / 4)


def _seeds_itself(seen: Observed) -> bool:
    """Two calls after one seed are two independent samples."""
    first, again = (seen.calls(seen.seed, [SIZE])[0] for _ in range(2))
    law = laws.integers(0, SIZE) if seen.cell.has(PERMUTES) else seen.cell.law
    unrelated = all(reading.ok for reading in order.correlated(first, again, law, seen.alpha / 2))
    return unrelated and _is_a_sample(seen, first) and _is_a_sample(seen, again)


def _has_one_seed(seen: Observed) -> bool:
    """Every call, after any seed, is the same sample."""
    first, *others = *seen.calls(seen.seed, [SIZE] * 2), *seen.calls(seen.seed + 1, [SIZE])
    return _is_a_sample(seen, first) and not any(measures.differences(first, y) for y in others)


def _moves_every_row(seen: Observed) -> bool:
    """No fixed point, but each row goes to each other place alike, and there are several cycles."""
    (rows,) = seen.subjects
    size = rows.shape[1]
    shifts = (rows[:, 0].astype("int32") - 1) % size
    even = agrees(Prediction(laws.integers(0, size - 1), "int32"), [shifts], seen.alpha)
    moved = not permutations.with_fixed_points(rows, 1)
    return even and moved and permutations.further_cycles(rows) > 0


DEFECTS = [
    Defect(
        id="C40",
        title="class_center_sample, the graph samplers and shuffle_batch ignore the seed",
        layer=("cpu",),
        releases=ALL,
        signs=(
            Sign(
                requirements=("SEED-RESEED", "SEED-STATE"),
                symptoms=("differs",),
                ops=(
                    "class_center_sample",
                    "graph_khop_sampler",
                    "graph_sample_neighbors",
                    "shuffle_batch",
                    "weighted_sample_neighbors",
                ),
                predicts=_seeds_itself,
            ),
        ),
        pin=Pin("SEED-RESEED/every-reseed/class_center_sample/int64/plain", seed=None),
        snippet="""def centers():
    paddle.seed(1)
    return paddle.nn.functional.class_center_sample(paddle.to_tensor([0]), 1000, 50)[1].tolist()

assert centers() == centers()""",
        basis="paddle.seed is meant to make a run repeat. These kernels seed an engine of their own "
        "from the operating system.",
    ),
    Defect(
        id="C47",
        title="shuffle_batch never leaves a row in its place",
        layer=("cpu",),
        releases=ALL,
        signs=(
            Sign(
                requirements=("DIST-PERMUTATION",),
                symptoms=("cycles",),
                ops=("shuffle_batch",),
                predicts=_moves_every_row,
            ),
        ),
        pin=Pin("DIST-PERMUTATION/shuffles/shuffle_batch/float32/rows", seed=None),
        snippet="""x, seed = paddle.to_tensor([[0.0], [1.0], [2.0]]), paddle.to_tensor([1])
assert any(paddle._C_ops.shuffle_batch(x, seed, 0)[0].numpy()[0] == 0 for _ in range(100))""",
        basis="The doc says that the rows are shuffled randomly. In a fair shuffle, one row stays "
        "on average.",
    ),
    Defect(
        id="G24",
        title="graph_sample_neighbors picks the same neighbours in every call",
        layer=("cuda", "rocm"),
        releases=ALL,
        signs=(
            Sign(
                requirements=("SEED-ADVANCE", "SEED-RESEED", "INDEP-LAG"),
                symptoms=("identical", "correlated", "overlap"),
                ops=("graph_sample_neighbors",),
                predicts=_has_one_seed,
            ),
        ),
        pin=Pin("SEED-ADVANCE/next-call/sample_neighbors/int64/one", seed=None),
        snippet="""row, colptr, nodes = paddle.arange(1000), paddle.to_tensor([0, 1000]), paddle.to_tensor([0])
a, b = (paddle.geometric.sample_neighbors(row, colptr, nodes, 20)[0].tolist() for _ in range(2))
assert a != b""",
        basis="Consecutive calls are independent. The kernel is launched with the seed 0. This was "
        "read, not run.",
        **IN_UNDATED_SOURCE,
    ),
]
