"""Subjects of cases that have no op. `--rng-op` and a waiver's `op` take these names too."""

from typing import NamedTuple


class Scenario(NamedTuple):
    about: str
    family: str = ""
    # The public APIs that its cases call, without "paddle.", split by spaces.
    calls: str = ""

    @property
    def apis(self) -> tuple[str, ...]:
        return tuple(f"paddle.{name}" for name in self.calls.split())


_FLEET = "distributed.fleet"
BY_NAME = {
    "coverage": Scenario("whether the catalog knows every random kernel and API"),
    "generator": Scenario("paddle.Generator objects", calls="Generator"),
    "helpers": Scenario("the kernels that cases use on the way, such as concat"),
    "state": Scenario(
        "each way to seed, save and restore",
        calls="seed manual_seed get_rng_state set_rng_state get_cuda_rng_state set_cuda_rng_state "
        "incubate.get_rng_state incubate.set_rng_state incubate.register_rng_state_as_index",
    ),
    "program_seed": Scenario("a program's random_seed, and a seed inside to_static", "training"),
    "threads": Scenario("threads that draw at once, and a forked child", "training"),
    "cuda_graph": Scenario("replays of a CUDA graph", "training"),
    "training_run": Scenario("a small model that is trained twice, and resumed", "training"),
    "data_loader": Scenario("shuffling, with and without workers", "io", "io.DataLoader"),
    "batch_sampler": Scenario("shuffled batches", "io", "io.BatchSampler"),
    "distributed_batch_sampler": Scenario(
        "batches for two ranks", "io", "io.DistributedBatchSampler"
    ),
    "random_sampler": Scenario("indices with and without replacement", "io", "io.RandomSampler"),
    "subset_random_sampler": Scenario("a shuffled subset", "io", "io.SubsetRandomSampler"),
    "weighted_random_sampler": Scenario("indices by weight", "io", "io.WeightedRandomSampler"),
    "random_split": Scenario("parts of a dataset", "io", "io.random_split"),
    "tracker": Scenario(
        "fleet's named generators, in one process and in two ranks",
        "fleet",
        f"{_FLEET}.meta_parallel.RNGStatesTracker {_FLEET}.meta_parallel.get_rng_state_tracker "
        f"{_FLEET}.meta_parallel.model_parallel_random_seed",
    ),
    "fleet_dropout": Scenario("fleet's dropout", "fleet", f"{_FLEET}.layers.mpu.random.dropout"),
    "recompute": Scenario(
        "each kind of recompute",
        "fleet",
        f"{_FLEET}.utils.recompute {_FLEET}.recompute.recompute_sequential "
        f"{_FLEET}.recompute.recompute_hybrid",
    ),
}
SCENARIOS = {name: scenario.about for name, scenario in BY_NAME.items()}
# The scenario of each "requirement/check". Each case's declaration adds its own.
SCENARIO_OF: dict[str, str] = {}
