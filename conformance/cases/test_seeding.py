"""Does the seed, and nothing else, decide the stream?"""

from conformance.backend.elsewhere import elsewhere
from conformance.backend.probes import drawing, seeding
from conformance.backend.trial import SMALL, Trial
from conformance.catalog.needs import GENERATOR, SECOND_CARD
from conformance.catalog.op import RANDOM, Cell
from conformance.checks.exact import assert_differ, assert_distinct, assert_is, assert_same_bits
from conformance.runner.matrix import headline, requirement

every_op = headline(RANDOM)


def takes_op_seed(cell: Cell) -> bool:
    return cell.headline and bool(cell.form.seeded)


def one_bit_apart(seed: int, bits: range) -> list[int]:
    return [seed, *(seed ^ (1 << bit) for bit in bits)]


@requirement("SEED-REPEAT", every_op, check="same-seed")
def test_same_seed(trial: Trial) -> None:
    """The same seed gives the same bits, at any size and for the seed 0 too."""
    for seed, size in ((trial.seed, 1001), (trial.seed, 70_001), (0, SMALL)):
        trial.reseed(seed)
        first = trial.draw(size)
        trial.reseed(seed)
        assert_same_bits(first, trial.draw(size), f"the seed {seed} gives two different draws")


@requirement("SEED-PROCESS", every_op, check="other-process")
def test_other_process(trial: Trial) -> None:
    """Another process draws the same bits from the same seed."""
    trial.reseed()
    here, there = (
        trial.draw(),
        elsewhere(trial, seeding.seeded, trial.seed, trial.calls.values, SMALL),
    )
    assert_same_bits(here, there, "another process draws something else from the same seed")


@requirement("SEED-RESEED", every_op, check="every-reseed", thin=True)
def test_every_reseed(trial: Trial) -> None:
    """Seeds A, B, A, B, with draws of an odd size between them to leave any spare value behind."""
    seeds = [trial.seed, trial.seed + 1] * 2
    streams = trial.run(seeding.across_seeds, trial.calls.values, seeds, 257)
    first_time, second_time = streams[:2], streams[2:]
    from_a, from_b = first_time
    assert_differ(from_a, from_b, "a new seed gives the old stream")
    assert_same_bits(first_time, second_time, "going back to a seed does not give its stream")


@requirement("SEED-BITS", every_op, check="low-bits")
def test_low_bits(trial: Trial) -> None:
    """Changing any one of a seed's low 31 bits changes the stream."""
    rows = trial.run(
        seeding.across_seeds, trial.calls.values, one_bit_apart(trial.seed, range(31)), SMALL
    )
    assert_distinct(rows, "some of the seed's low 31 bits are ignored")


@requirement("SEED-BITS", takes_op_seed, check="op-seed-bits", thin=True)
def test_op_seed_bits(trial: Trial) -> None:
    """Changing any one bit of an op seed changes the stream."""
    seeds = [seed for seed in one_bit_apart(trial.seed, range(31)) if seed]
    rows = trial.run(seeding.across_op_seeds, trial.calls.values, seeds, SMALL)
    assert_distinct(rows, "some of the op seed's bits are ignored")


@requirement("SEED-HIGH-BITS", every_op, check="high-bits")
def test_high_bits(trial: Trial) -> None:
    """Changing any one of a seed's bits 31 to 63 changes the stream, or is refused."""
    seeds = one_bit_apart(trial.seed, range(31, 64))
    rows = trial.run(seeding.across_accepted_seeds, trial.calls.values, seeds, SMALL)
    assert_distinct(rows, "some of the seed's bits 31 to 63 are ignored")


@requirement("SEED-ADVANCE", every_op, check="calls-advance")
def test_calls_advance(trial: Trial) -> None:
    """Each call draws new values, even one too short to fill a block of the generator."""
    trial.reseed()
    assert_distinct(trial.run(drawing.repeated, trial.calls.values, SMALL, 16), "a call repeats")
    earlier, later = (trial.run(drawing.repeated, trial.calls.values, 3, 48) for _ in range(2))
    assert_differ(earlier, later, "short calls do not advance the generator")


@requirement("SEED-OP", takes_op_seed, check="op-seed-repeats", thin=True)
def test_op_seed_repeats(trial: Trial) -> None:
    """An op seed gives the same bits each time, whatever the global seed."""
    trial.reseed()
    first = trial.draw(op_seed=trial.seed)
    assert_same_bits(first, trial.draw(op_seed=trial.seed), "an op seed does not repeat")
    trial.reseed(trial.seed + 1)
    assert_same_bits(first, trial.draw(op_seed=trial.seed), "an op seed depends on the global seed")


@requirement("SEED-OP", takes_op_seed, check="op-seed-is-private", thin=True)
def test_op_seed_is_private(trial: Trial) -> None:
    """A call with an op seed does not move the global generator."""
    trial.reseed()
    _, undisturbed = trial.draw(), trial.draw()
    trial.reseed()
    trial.draw()
    trial.draw(op_seed=trial.seed + 1)
    assert_same_bits(undisturbed, trial.draw(), "a call with an op seed moves the global generator")


@requirement("SEED-STATE", every_op, check="state-restored", thin=True)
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


@requirement(
    "SEED-CARDS",
    every_op,
    when=lambda target, tier, cell: target.device.kind != "cpu",
    check="two-cards",
    needs=(SECOND_CARD,),
)
def test_two_cards(trial: Trial) -> None:
    """One seed gives two cards the same short call, whatever their sizes."""
    device = trial.device
    other = f"{device.kind}:{(device.index + 1) % device.cards}"
    there, here = trial.run(seeding.on_two_cards, trial.calls.values, trial.seed, SMALL, other)
    assert_same_bits(there, here, f"one seed gives another stream on {other}")


@requirement(
    "SEED-OBJECTS", None, check="generator-objects", scenario="generator", needs=(GENERATOR,)
)
def test_generator_objects(trial: Trial) -> None:
    """Seeding one paddle.Generator does not seed another."""
    assert_is(
        trial.run(seeding.seeds_of_two_generators), [1, 2], "seeding one generator seeds both"
    )
