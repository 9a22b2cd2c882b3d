"""Does randomness survive compilation, recomputation and checkpoints?"""

from conformance.backend.calls import Function
from conformance.backend.elsewhere import elsewhere
from conformance.backend.kernels import borrow, require_backward
from conformance.backend.probes import autograd, graphs, seeding
from conformance.backend.script import Traced
from conformance.backend.trial import SMALL, Trial
from conformance.catalog.dtypes import F32, HALF, I64
from conformance.catalog.op import FILLS, GRAPH, RANDOM, SCALES
from conformance.checks.exact import assert_differ, assert_none, assert_same_bits, assert_values
from conformance.runner.matrix import headline, requirement

compiles = headline(GRAPH)
MODES = {"to-static": graphs.to_static, "executor": graphs.executor}


def call(trial: Trial) -> tuple[Function, Function, bool, int]:
    """What a probe needs to put the op in a graph. A fill needs a new input for each call."""
    return trial.calls.operand, trial.calls.apply, trial.cell.has(FILLS), trial.seed


def runs(trial: Trial, builder: Function) -> Traced:
    """One compilation serves three requirements."""
    return trial.run_once(graphs.runs, builder, *call(trial))


@requirement("GRAPH-CALLS", compiles, MODES)
def test_two_calls(trial: Trial, builder: Function) -> None:
    """A compiler that takes random ops for pure ones merges the two."""
    pair = trial.run(graphs.twice_in_one_graph, builder, *call(trial))
    assert_differ(pair[0], pair[1], "two identical calls give the same values")


@requirement("GRAPH-ADVANCE", compiles, MODES)
def test_two_runs(trial: Trial, builder: Function) -> None:
    results = runs(trial, builder)
    assert_differ(results[0], results[1], "a second run repeats the first")


@requirement("GRAPH-RESEED", compiles, MODES)
@requirement(
    "GRAPH-RESEED",
    lambda cell: compiles(cell) and cell.op.core,
    {"static-mode": graphs.executor_seeded_in_static_mode},
)
def test_reseed(trial: Trial, builder: Function) -> None:
    results = runs(trial, builder)
    assert_same_bits(results[0], results[2], "the same seed gives another result")


@requirement("GRAPH-EAGER", compiles)
def test_equals_eager(trial: Trial) -> None:
    results = runs(trial, graphs.to_static)
    assert_same_bits(results[0], results[3], "to_static and eager mode draw different values")


@requirement("GRAPH-ORDER", lambda cell: compiles(cell) and cell.dtype in (F32, I64))
def test_one_result(trial: Trial) -> None:
    """An executor that runs random ops side by side lets them race for the generator."""
    borrow(trial, "uniform", F32)
    operand, apply, inside, seed = call(trial)
    # An input that is made in the graph provokes more races, but a plug-in may lack its kernel.
    inside, size = inside or not trial.device.family, 2**16 // trial.cell.form.width
    varies = trial.run(graphs.varies_beside_rand, operand, apply, inside, seed, size, 400)
    assert_none(varies, "beside paddle.rand, one seed gives several results", "race")


@requirement("GRAPH-RECOMPUTE", headline(SCALES))
def test_recompute(trial: Trial) -> None:
    require_backward(trial)
    trial.reseed()
    trial.draw()  # so that the state to restore is not a fresh seed's
    seen = trial.run(autograd.factors, trial.calls.operand, trial.calls.apply, 1001, True)
    tolerance = 2.0**-5 if trial.cell.dtype in HALF else 2.0**-20
    assert_values(
        seen[0], seen[1], "the replay drew other factors than the forward pass", tolerance
    )


@requirement("GRAPH-RESUME", headline(RANDOM), {"pickle": False, "paddle-save": True})
def test_resume(trial: Trial, with_paddle: bool) -> None:
    trial.reseed()
    trial.draw(257)
    saved = trial.run(seeding.saved_state, with_paddle)
    here = trial.draw()
    there = elsewhere(trial, seeding.resumed, saved, with_paddle, trial.calls.values, SMALL)
    assert_same_bits(here, there, "a saved state does not resume the stream in another process")
