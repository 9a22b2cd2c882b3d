"""Does the seed, and nothing else, decide the stream?"""

from conformance.backend.elsewhere import elsewhere
from conformance.backend.probes import drawing, seeding
from conformance.backend.script import Unsupported
from conformance.backend.trial import SMALL, Trial
from conformance.catalog import releases
from conformance.catalog.op import RANDOM, Cell
from conformance.checks.exact import assert_differ, assert_distinct, assert_is, assert_same_bits
from conformance.runner.matrix import headline, requirement

every_op = headline(RANDOM)


def takes_op_seed(cell: Cell) -> bool:
    return cell.headline and bool(cell.form.seeded)


def one_bit_apart(seed: int, bits: range) -> list[int]:
    return [seed, *(seed ^ (1 << bit) for bit in bits)]


@requirement("SEED-REPEAT", every_op)
def test_same_seed(trial: Trial) -> None:
    """Whatever the size, and for the seed 0 too."""
    for seed, size in ((trial.seed, 1001), (trial.seed, 70_001), (0, SMALL)):
        trial.reseed(seed)
        first = trial.draw(size)
        trial.reseed(seed)
        assert_same_bits(first, trial.draw(size), f"the seed {seed} gives two different draws")


@requirement("SEED-PROCESS", every_op)
def test_other_process(trial: Trial) -> None:
    trial.reseed()
    here, there = (
        trial.draw(),
        elsewhere(trial, seeding.seeded, trial.seed, trial.calls.values, SMALL),
    )
    assert_same_bits(here, there, "another process draws something else from the same seed")


@requirement("SEED-RESEED", every_op)
def test_every_reseed(trial: Trial) -> None:
    """Seeds A, B, A, B, with draws of an odd size between them to leave any spare value behind."""
    rows = trial.run(
        seeding.across_seeds, trial.calls.values, [trial.seed, trial.seed + 1] * 2, 257
    )
    assert_differ(rows[0], rows[1], "a new seed gives the old stream")
    assert_same_bits(rows[:2], rows[2:], "going back to a seed does not give its stream")


@requirement("SEED-BITS", every_op)
def test_low_bits(trial: Trial) -> None:
    rows = trial.run(
        seeding.across_seeds, trial.calls.values, one_bit_apart(trial.seed, range(31)), SMALL
    )
    assert_distinct(rows, "some of the seed's low 31 bits are ignored")


@requirement("SEED-BITS", takes_op_seed)
def test_op_seed_bits(trial: Trial) -> None:
    seeds = [seed for seed in one_bit_apart(trial.seed, range(31)) if seed]
    rows = trial.run(seeding.across_op_seeds, trial.calls.values, seeds, SMALL)
    assert_distinct(rows, "some of the op seed's bits are ignored")


@requirement("SEED-HIGH-BITS", every_op)
def test_high_bits(trial: Trial) -> None:
    seeds = one_bit_apart(trial.seed, range(31, 64))
    rows = trial.run(seeding.across_accepted_seeds, trial.calls.values, seeds, SMALL)
    assert_distinct(rows, "some of the seed's bits 31 to 63 are ignored")


@requirement("SEED-ADVANCE", every_op)
def test_calls_advance(trial: Trial) -> None:
    """Even calls that are too short to fill one of the generator's blocks."""
    trial.reseed()
    assert_distinct(trial.run(drawing.repeated, trial.calls.values, SMALL, 16), "a call repeats")
    short = [trial.run(drawing.repeated, trial.calls.values, 3, 48) for _ in range(2)]
    assert_differ(short[0], short[1], "short calls do not advance the generator")


@requirement("SEED-OP", takes_op_seed)
def test_op_seed_repeats(trial: Trial) -> None:
    trial.reseed()
    first = trial.draw(op_seed=trial.seed)
    assert_same_bits(first, trial.draw(op_seed=trial.seed), "an op seed does not repeat")
    trial.reseed(trial.seed + 1)
    assert_same_bits(first, trial.draw(op_seed=trial.seed), "an op seed depends on the global seed")


@requirement("SEED-OP", takes_op_seed)
def test_op_seed_is_private(trial: Trial) -> None:
    trial.reseed()
    _, undisturbed = trial.draw(), trial.draw()
    trial.reseed()
    trial.draw()
    trial.draw(op_seed=trial.seed + 1)
    assert_same_bits(undisturbed, trial.draw(), "a call with an op seed moves the global generator")


@requirement("SEED-STATE", every_op)
def test_state_restored(trial: Trial) -> None:
    """The state is taken mid-stream, and restored both at once and after another seed."""
    trial.reseed()
    trial.draw(257)
    state = trial.run("paddle.get_rng_state")
    expected = trial.draw()
    for _ in range(2):
        trial.run("paddle.set_rng_state", state)
        assert_same_bits(expected, trial.draw(), "a restored state does not resume the stream")
        trial.reseed(trial.seed + 1)
        trial.draw()


@requirement("SEED-CARDS", every_op, when=lambda target, tier, cell: target.device.kind != "cpu")
def test_two_cards(trial: Trial) -> None:
    """The call is too short for the stream to depend on the size of a card."""
    device = trial.device
    if device.cards < 2:
        raise Unsupported("cards", "needs a second card")
    other = f"{device.kind}:{(device.index + 1) % device.cards}"
    pair = trial.run(seeding.on_two_cards, trial.calls.values, trial.seed, SMALL, other)
    assert_same_bits(pair[0], pair[1], f"one seed gives another stream on {other}")


@requirement("SEED-OBJECTS", None)
def test_generator_objects(trial: Trial) -> None:
    if not releases.has_api("paddle.Generator", trial.target.paddle):
        raise Unsupported("release", f"Paddle {trial.target.paddle} has no paddle.Generator")
    assert_is(
        trial.run(seeding.seeds_of_two_generators), [1, 2], "seeding one generator seeds both"
    )
