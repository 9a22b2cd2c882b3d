"""Does randomness survive compilation, recomputation and checkpoints?"""

from conformance.backend.calls import Function
from conformance.backend.elsewhere import elsewhere
from conformance.backend.helpers import require_helpers
from conformance.backend.probes import graphs, seeding
from conformance.backend.probes.dispatch import unavailable
from conformance.backend.script import Traced, Unsupported
from conformance.backend.trial import SMALL, Trial
from conformance.cases.cells import in_main_dtype
from conformance.cases.test_gradient import assert_same_factors
from conformance.catalog.dtypes import F32, I64
from conformance.catalog.needs import BACKWARD, UNIFORM
from conformance.catalog.op import FILLS, GRAPH, RANDOM, SCALES, Cell
from conformance.catalog.target import Target
from conformance.checks.exact import assert_differ, assert_none, assert_same_bits
from conformance.checks.statistical import assert_readings
from conformance.runner.matrix import headline, requirement, sampled
from conformance.stats import order

compiles = headline(GRAPH)
MODES = {"to-static": graphs.to_static, "executor": graphs.executor}
COMPILERS = (graphs.to_static, graphs.to_static_as_written, graphs.with_cinn)
CINN = {"cinn": graphs.with_cinn}


def has_cinn(target: Target, tier: str, cell: Cell | None) -> bool:
    """Compiling takes seconds, so each op is tried in one dtype."""
    return bool(target.device.cinn and cell and in_main_dtype(cell))


def call(trial: Trial) -> tuple[Function, Function, bool, int]:
    """What a probe needs to put the op in a graph. A fill needs a new input for each call."""
    return trial.calls.operand, trial.calls.apply, trial.cell.has(FILLS), trial.seed


def require_graph_helpers(trial: Trial, builder: Function) -> None:
    """A helper that works in eager mode may still be broken in a graph, or be missing."""
    declared = trial.target.rulebook.helpers_of(trial.case)
    plain = graphs.to_static if builder in COMPILERS else graphs.executor
    cell, device = trial.cell, trial.device
    require_helpers(trial, [*declared, *cell.form.helper_kernels], cell.dtype, plain)
    where = (cell.dtype, device.backends, device.traits.black_list)
    lacking = [name for name in cell.form.helpers if unavailable(name, *where)]
    if lacking and trial.run_once(graphs.follows_to_the_cpu, plain, *call(trial)).value:
        message = (
            f"needs the helper kernel {lacking[0]!r}: without it, a graph runs this op on the CPU"
        )
        raise Unsupported("helper", message, lacking[0])


def runs(trial: Trial, builder: Function) -> Traced:
    """One compilation serves three requirements."""
    require_graph_helpers(trial, builder)
    return trial.run_once(graphs.runs, builder, *call(trial))


@requirement(
    "GRAPH-CALLS",
    lambda cell: compiles(cell) and (cell.op.name, cell.dtype) == ("gaussian", F32),
    {"as-written": graphs.to_static_as_written},
    check="two-calls",
    helpers=("concat",),
)
@requirement("GRAPH-CALLS", compiles, MODES, check="two-calls", helpers=("concat",))
@requirement("GRAPH-CALLS", compiles, CINN, has_cinn, check="two-calls", helpers=("concat",))
def test_two_calls(trial: Trial, builder: Function) -> None:
    """A compiler that takes random ops for pure ones merges the two."""
    require_graph_helpers(trial, builder)
    first_call, second_call = trial.run(graphs.twice_in_one_graph, builder, *call(trial))
    assert_differ(first_call, second_call, "two identical calls give the same values")


@requirement("GRAPH-ADVANCE", compiles, MODES, check="two-runs")
@requirement("GRAPH-ADVANCE", compiles, CINN, has_cinn, check="two-runs")
def test_two_runs(trial: Trial, builder: Function) -> None:
    """The second run of a graph draws new values."""
    first_run, second_run, _, _ = runs(trial, builder)
    assert_differ(first_run, second_run, "a second run repeats the first")


@requirement("GRAPH-RESEED", compiles, MODES, check="reseed")
@requirement("GRAPH-RESEED", compiles, CINN, has_cinn, check="reseed")
@requirement(
    "GRAPH-RESEED",
    lambda cell: compiles(cell) and cell.op.core,
    {"static-mode": graphs.executor_seeded_in_static_mode},
    check="reseed",
)
def test_reseed(trial: Trial, builder: Function) -> None:
    """After the same seed, a graph gives the same values."""
    first_run, _, after_reseed, _ = runs(trial, builder)
    assert_same_bits(first_run, after_reseed, "the same seed gives another result")


@requirement("GRAPH-EAGER", compiles, check="equals-eager")
def test_equals_eager(trial: Trial) -> None:
    """From one seed, to_static and eager mode draw the same values."""
    compiled, _, _, eager = runs(trial, graphs.to_static)
    assert_same_bits(compiled, eager, "to_static and eager mode draw different values")


@requirement("GRAPH-EAGER", sampled(compiles), CINN, has_cinn, check="like-eager", statistical=True)
def test_like_eager(trial: Trial, builder: Function) -> None:
    """A compiler may draw with code of its own, but from the same distribution."""
    require_graph_helpers(trial, builder)
    compiled = trial.run(graphs.many_runs, builder, *call(trial), trial.calls.view)
    eager = trial.draw(2**16)
    readings = order.alike(compiled.value, eager.value, trial.alpha)
    assert_readings(trial, readings, "between a compiled graph and eager mode", compiled, eager)


@requirement(
    "GRAPH-ORDER",
    lambda cell: compiles(cell) and cell.dtype in (F32, I64),
    check="one-result",
    needs=(UNIFORM,),
)
def test_one_result(trial: Trial) -> None:
    """An executor that runs random ops side by side lets them race for the generator."""
    require_graph_helpers(trial, graphs.executor)
    operand, apply, inside, seed = call(trial)
    # An input that is made in the graph provokes more races, but a plug-in may lack its kernel.
    inside, size = inside or not trial.device.family, 2**16 // trial.cell.form.width
    varies = trial.run(graphs.varies_beside_rand, operand, apply, inside, seed, size, 400)
    assert_none(varies, "beside paddle.rand, one seed gives several results", "race")
    if varies.value:
        alone = trial.run(graphs.varies_alone, operand, apply, inside, seed, size)
        assert_none(alone, "even with no other op, one seed gives several results", "differs")


@requirement("GRAPH-RECOMPUTE", headline(SCALES), check="recompute", needs=(BACKWARD,))
def test_recompute(trial: Trial) -> None:
    """The replay in the backward pass draws the factors of the forward pass."""
    trial.reseed()
    trial.draw()  # so that the state to restore is not a fresh seed's
    assert_same_factors(trial, True, "the replay drew other factors than the forward pass")


@requirement(
    "GRAPH-RESUME", headline(RANDOM), {"pickle": False, "paddle-save": True}, check="resume"
)
def test_resume(trial: Trial, with_paddle: bool) -> None:
    """A saved generator state continues the stream in another process."""
    trial.reseed()
    trial.draw(257)
    saved = trial.run(seeding.saved_state, with_paddle)
    here = trial.draw()
    there = elsewhere(trial, seeding.resumed, saved, with_paddle, trial.calls.values, SMALL)
    assert_same_bits(here, there, "a saved state does not resume the stream in another process")
