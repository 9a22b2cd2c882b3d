"""Does a training run repeat: twice, after a checkpoint, over ranks, in threads and when served?"""

from conformance.backend.calls import Function
from conformance.backend.elsewhere import elsewhere
from conformance.backend.probes import data, fleet, graphs, saved, states, training
from conformance.backend.ranks import in_ranks
from conformance.backend.script import Traced
from conformance.backend.trial import Trial
from conformance.cases.cells import in_main_dtype
from conformance.cases.test_graph import require_graph_helpers
from conformance.catalog.dtypes import F64
from conformance.catalog.needs import RANKS, on_device
from conformance.catalog.op import GRAPH, SCALES, Cell
from conformance.checks.exact import assert_differ, assert_distinct, assert_none, assert_same_bits
from conformance.checks.statistical import assert_counts
from conformance.runner.matrix import headline, requirement
from conformance.stats import measures

GAUSSIAN, DROPOUT = on_device("gaussian"), on_device("dropout")
TRAINS = (DROPOUT, on_device("dropout_grad"))


@requirement(
    "SEED-REPEAT",
    None,
    {"seed": states.by_manual_seed},
    check="manual",
    scenario="state",
    needs=(GAUSSIAN, "paddle.manual_seed"),
)
@requirement(
    "SEED-STATE",
    None,
    {"cuda-state": states.by_cuda_state},
    check="by",
    scenario="state",
    needs=(GAUSSIAN,),
)
@requirement(
    "SEED-STATE",
    None,
    {"incubate": states.by_incubate, "index": states.by_index},
    check="by",
    scenario="state",
    needs=(GAUSSIAN, "paddle.incubate.register_rng_state_as_index"),
)
def test_other_spellings(trial: Trial, way: Function) -> None:
    """Each other way to seed, or to save and restore, does what the usual one does."""
    expected, drawn = trial.run(way, trial.seed)
    assert_same_bits(expected, drawn, "the stream is not where it should be")


@requirement("SEED-PROGRAM", None, check="random-seed", scenario="program_seed", needs=(DROPOUT,))
def test_random_seed(trial: Trial) -> None:
    """Old training scripts set the program's random_seed. Eager dropout must still draw anew."""
    assert_distinct(
        trial.run(states.masks_under_a_program_seed, trial.seed), "dropout repeats its mask"
    )


@requirement(
    "SEED-PROGRAM",
    None,
    check="seed-in-to-static",
    scenario="program_seed",
    needs=(GAUSSIAN,),
    helpers=("assign",),
)
def test_seed_in_to_static(trial: Trial) -> None:
    """A function that seeds itself gives one result, compiled as in eager mode."""
    calls, stream = trial.run(states.seeded_inside, trial.seed)
    assert_same_bits(
        calls, trial.run(measures.copies, stream[0], 3), "the seed is not set at each call"
    )
    trial.attach(lambda: stream.value)


@requirement(
    "SEED-SHARED", None, check="threads", scenario="threads", needs=(on_device("uniform", F64),)
)
def test_threads(trial: Trial) -> None:
    """Among 2^20 doubles, a tie has a chance of 1 in 16,000, and four ties of under 1e-17."""
    ties = trial.run(data.repeats_among, trial.run(states.in_threads, trial.seed, 2**16))
    assert_none(trial.run(measures.beyond, ties, 3), "threads draw the same values", "race")


@requirement(
    "SEED-SHARED",
    None,
    when=lambda target, tier, cell: target.device.kind == "cpu",
    check="fork",
    scenario="threads",
)
def test_fork(trial: Trial) -> None:
    """A forked child goes on with its parent's stream, until it sets a seed of its own."""
    child, parent = trial.run(states.in_a_fork, trial.seed)
    assert_same_bits(child, parent, "a forked child draws something else than its parent would")


@requirement(
    "GRAPH-CAPTURE",
    None,
    {"dropout": states.dropped},
    when=lambda target, tier, cell: target.device.kind == "gpu",
    check="replays",
    scenario="cuda_graph",
    needs=(DROPOUT,),
)
def test_replays(trial: Trial, draw: Function) -> None:
    """Each replay of a captured call draws new values."""
    assert_distinct(trial.run(states.replays, draw, trial.seed), "a replay repeats the one before")


@requirement("TRAIN-REPEAT", None, check="twice", scenario="training_run", needs=TRAINS)
def test_twice(trial: Trial) -> None:
    """The same seeds give the same losses, and other seeds give others."""
    first, other, again = (trial.run(training.losses_after, trial.seed + k) for k in (0, 1, 0))
    assert_same_bits(first, again, "the same seeds give other losses")
    assert_differ(first, other, "other seeds give the same losses")


@requirement("TRAIN-RESUME", None, check="checkpoint", scenario="training_run", needs=TRAINS)
def test_checkpoint(trial: Trial) -> None:
    """A run that is resumed in a new process has the losses of one that was never stopped."""
    checkpoint, unbroken = trial.run(training.stopped_and_continued, trial.seed)
    resumed = elsewhere(trial, training.resumed_training, checkpoint)
    assert_same_bits(unbroken, resumed, "the resumed run has other losses")
    trial.attach(lambda: training.resumed_training(checkpoint.value, trial.seed))


@requirement("TRAIN-RANKS", None, check="tracker", scenario="tracker", needs=(DROPOUT,))
def test_tracker(trial: Trial) -> None:
    """A named generator and the global one each go on as if the other were not there."""
    in_turn, alone = trial.run(fleet.beside_a_tracker, trial.seed)
    assert_same_bits(in_turn, alone, "the two generators disturb each other")


def two_ranks(trial: Trial) -> Traced:
    return in_ranks(trial, 2, fleet.in_model_parallel, trial.seed)


@requirement("TRAIN-RANKS", None, check="two-ranks", scenario="tracker", needs=(*TRAINS, RANKS))
def test_two_ranks(trial: Trial) -> None:
    """Ranks draw the same where weights are replicated, and differently where they are split."""
    one, other = two_ranks(trial)
    assert_same_bits(one["replicated"], other["replicated"], "the ranks' global streams differ")
    assert_differ(one["split"], other["split"], "the ranks' own streams are the same")
    assert_differ(one["split"], one["replicated"], "a rank's own stream is the global one")


@requirement(
    "GRAPH-RECOMPUTE",
    None,
    {
        "reentrant": fleet.recompute_reentrant,
        "hooks": fleet.recompute_by_hooks,
        "sequential": fleet.recompute_sequential,
        "sequential-batch": fleet.recompute_sequential_batch,
    },
    check="kind",
    scenario="recompute",
    needs=TRAINS,
)
def test_kind(trial: Trial, recomputed: Function) -> None:
    """The replay draws the masks of the forward pass, and leaves the generator where it was."""
    trial.reseed()
    assert_replayed(trial.run(fleet.output_and_gradient, recomputed))


@requirement(
    "GRAPH-RECOMPUTE",
    None,
    {"hybrid": "hybrid"},
    when=lambda target, tier, cell: target.device.kind != "cpu",  # where Paddle refuses it
    check="in-ranks",
    scenario="recompute",
    needs=(*TRAINS, RANKS),
)
@requirement(
    "GRAPH-RECOMPUTE",
    None,
    {"plain": "plain"},
    check="in-ranks",
    scenario="recompute",
    needs=(*TRAINS, RANKS),
)
def test_in_ranks(trial: Trial, kind: str) -> None:
    """Over two ranks, the replay restores the named generator as well as the global one."""
    for rank in two_ranks(trial):
        assert_replayed(rank[kind])


def assert_replayed(both: Traced) -> None:
    forward, backward = both
    assert_same_bits(forward, backward, "the replay drew other masks, or moved the generator")


@requirement(
    "DIST-LAW",
    None,
    {"plain": None, "named": "local_seed"},
    check="fleet-dropout",
    statistical=True,
    scenario="fleet_dropout",
    needs=(DROPOUT,),
)
def test_fleet_dropout(trial: Trial, name: str | None) -> None:
    """It drops half and doubles the rest, anew in each call."""
    first, second = trial.run(fleet.fleet_dropout, trial.seed, name)
    assert_counts(trial, first, [0.5, 0.0, 0.5], "in one call")
    assert_differ(first, second, "a call repeats")


def draws_in_inference(cell: Cell) -> bool:
    """A saved model is in inference, where dropout and rrelu draw nothing."""
    return headline(GRAPH)(cell) and in_main_dtype(cell) and not (cell.wraps or cell.has(SCALES))


@requirement(
    "GRAPH-SAVED",
    draws_in_inference,
    {"loaded": 0, "predictor": 1},
    check="four-runs",
    helpers=("assign", "cast", "add"),
)
def test_four_runs(trial: Trial, way: int) -> None:
    """A pass that folds constants must not take a draw for one."""
    require_graph_helpers(trial, graphs.executor)
    runs = trial.run_once(
        saved.loaded_and_served, trial.calls.operand, trial.calls.apply, trial.seed
    )
    assert_distinct(runs[way], "a saved model repeats its draw")
