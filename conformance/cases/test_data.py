"""Do DataLoader and its samplers shuffle fairly, and can a run repeat their order?"""

from conformance.backend.calls import Function
from conformance.backend.probes import data
from conformance.backend.trial import Trial
from conformance.checks.exact import assert_differ, assert_none, assert_same_bits
from conformance.checks.statistical import assert_counts, assert_readings
from conformance.runner.matrix import requirement
from conformance.stats import permutations

SIZE = 2**11
WEIGHTS = [1.0, 4.0, 0.0, 2.0, 0.5, 8.0]
# By scenario and variant.
ORDERS = {
    "data_loader": {"loader": data.loader_order, "workers": data.workers_order},
    "batch_sampler": {"batches": data.batch_order},
    "distributed_batch_sampler": {"ranks": data.distributed_order},
    "random_sampler": {"sampler": data.sampler_order},
    "subset_random_sampler": {"subset": data.subset_order},
    "weighted_random_sampler": {"weighted": data.weighted_order},
    "random_split": {"split": data.split_order},
}


def test_epochs(trial: Trial, order: Function) -> None:
    """Each epoch has every item once, well mixed, and in a new order."""
    first, second = trial.run(data.after_seeds, order, SIZE, trial.seed, trial.seed)
    for epoch in (first, second):
        assert_none(
            trial.run(permutations.misplaced, epoch), "an epoch lacks items or repeats them"
        )
        readings = permutations.mixing(epoch.value, trial.alpha / 2)
        assert_readings(trial, readings, "in one epoch", epoch)
    assert_differ(first, second, "two epochs have one order")


def test_all_seeds(trial: Trial, draw: Function) -> None:
    """Once Paddle, NumPy and Python are all seeded, two runs read the same."""
    size = 8 if draw is data.workers_noise else SIZE
    first, again = (trial.run(data.after_seeds, draw, size, trial.seed, trial.seed) for _ in "12")
    assert_same_bits(first, again, "the same seeds give other data")


def test_paddle_seed(trial: Trial, draw: Function) -> None:
    """paddle.seed alone is enough for that."""
    size = 8 if draw is data.workers_noise else SIZE
    first, again = (trial.run(data.after_seeds, draw, size, trial.seed, other) for other in (1, 2))
    assert_same_bits(first, again, "the same paddle.seed gives other data")
    trial.attach(lambda: data.after_seeds(draw, size, trial.seed + 1, 1))


for scenario, orders in ORDERS.items():
    draws = orders | ({"workers": data.workers_noise} if scenario == "data_loader" else {})
    requirement("DATA-ORDER", None, orders, check="epochs", statistical=True, scenario=scenario)(
        test_epochs
    )
    requirement("DATA-REPEAT", None, draws, check="all-seeds", scenario=scenario)(test_all_seeds)
    requirement("DATA-SEED", None, draws, check="paddle-seed", scenario=scenario)(test_paddle_seed)


@requirement(
    "DATA-ORDER", None, check="with-replacement", statistical=True, scenario="random_sampler"
)
def test_with_replacement(trial: Trial) -> None:
    """Every index is as likely as any other."""
    trial.run(data.seed_all, trial.seed)
    drawn = trial.run(data.with_replacement, WEIGHTS, 2**16)
    assert_counts(trial, drawn, [1 / len(WEIGHTS)] * len(WEIGHTS), "with replacement")


@requirement(
    "DATA-ORDER",
    None,
    {"array": data.by_weight, "list": data.by_weights_in_a_list},
    check="by-weight",
    statistical=True,
    scenario="weighted_random_sampler",
)
def test_by_weight(trial: Trial, draw: Function) -> None:
    """Each index gets its share of the weight."""
    trial.run(data.seed_all, trial.seed)
    drawn = trial.run(draw, WEIGHTS, 2**16)
    assert_counts(trial, drawn, [weight / sum(WEIGHTS) for weight in WEIGHTS], "by weight")


@requirement("DATA-WORKERS", None, check="own-streams", scenario="data_loader")
def test_own_streams(trial: Trial) -> None:
    """A forked worker starts with its parent's generators, and must get seeds of its own."""
    drawn = trial.run(data.after_seeds, data.workers_noise, 8, trial.seed, trial.seed)
    assert_none(
        trial.run(data.repeats_among, drawn), "workers or epochs repeat values", "identical"
    )
