"""What is required of a backend. A MUST rests on Paddle's docs, its source or mathematics."""

from typing import NamedTuple

AREAS = (
    "golden",
    "distribution",
    "independence",
    "range",
    "seeding",
    "gradient",
    "aliasing",
    "contract",
    "graph",
    "dispatch",
    "training",
)
MUST, SHOULD = "MUST", "SHOULD"


class Requirement(NamedTuple):
    id: str
    area: str
    level: str
    sentence: str
    basis: str


_DOC = "The op's API doc names the distribution."
_IID = "Mathematics: a sample from a distribution is a sequence of independent draws."
_SEED = "The doc of paddle.seed: the seed sets the global generator."
_IN_PLACE = "The op's doc and YAML (inplace: x -> out)."
_CHAIN = "Mathematics: the chain rule."
_EXPECTED = "What users expect; Paddle's docs are silent."

_TABLE = {
    "golden": [
        ("GOLD-BITS", MUST, "A fixed seed gives the recorded bits, or on a CUDA card without a "
         "recording, the model's values.", "A recording of this backend, or the stream model."),
    ],
    "distribution": [
        ("DIST-LAW", MUST, "The sample follows the op's distribution, rounded to the dtype.", _DOC),
        ("DIST-MOMENTS", MUST, "Mean, variance, skew and kurtosis are the distribution's.", _DOC),
        ("DIST-TAILS", MUST, "Each tail has the distribution's weight.", _DOC),
        ("DIST-EXTREMES", MUST, "No value lies beyond what the distribution allows at the sample's size.",
         _DOC),
        ("DIST-FINITE", MUST, "No value is NaN or infinite.", _DOC),
        ("DIST-PRECISION", MUST, "Values use the dtype's precision; counts are random down to the "
         "last bit.", "The op's doc offers the dtype, so the distribution is rounded to that dtype."),
        ("DIST-TIES", MUST, "No value is stuck.", _DOC),
        ("DIST-PARAMETERS", MUST, "Parameters that the dtype can hold are kept exactly.", _DOC),
        ("DIST-HARD", MUST, "Extreme but valid parameters still give the distribution, in good time.", _DOC),
        ("DIST-SWEEP", MUST, "Over the range of every argument, each value follows the "
         "distribution of its own element's inputs.", _DOC),
        ("DIST-SHAPES", MUST, "The distribution and the op's promises hold at every size and rank.",
         _DOC),
        ("DIST-PERMUTATION", MUST, "Every permutation is as likely as any other.", _DOC),
        ("DIST-DECLARED", MUST, "A distribution's log_prob, mean, variance and shapes describe its "
         "samples.", "The class's API doc: one object is one distribution."),
        ("DIST-ROUNDING", SHOULD, "Half types are rounded to nearest.",
         "Other modes bias the distribution; Paddle's docs leave the mode open."),
        ("DIST-FAR", SHOULD, "Bounds far from the mean still give the truncated distribution.",
         "The doc of TruncatedNormal disclaims bounds over 2σ from the mean."),
    ],
    "independence": [
        ("INDEP-LAG", MUST, "Values within a call are uncorrelated at every lag.", _IID),
        ("INDEP-BLOCKS", MUST, "No block of a sample repeats.", _IID),
        ("INDEP-AXES", MUST, "Values are independent along every axis, and between rows of a batch.",
         _IID),
        ("INDEP-SERIES", MUST, "Several values together are independent, down to their last bits.",
         _IID),
        ("INDEP-OPS", MUST, "A call is independent of other ops' calls before and after it.", _IID),
        ("INDEP-CALLS", MUST, "Consecutive calls neither overlap nor correlate.", _IID),
        ("INDEP-SEEDS", MUST, "Neighbouring seeds give streams that neither overlap nor correlate.",
         "Mathematics: runs under different seeds stand for independent samples."),
        ("INDEP-POSITION", MUST, "Across seeds, each position follows the distribution.", _DOC),
        ("INDEP-PARTS", MUST, "Real and imaginary parts are independent.",
         "Mathematics: the complex distribution is that of two independent parts."),
    ],
    "range": [
        ("RANGE-SUPPORT", MUST, "Every value is one that the distribution can give: within its bounds, and "
         "whole where it counts.", _DOC),
        ("RANGE-PILEUP", MUST, "Values do not pile up on a bound.", _DOC),
        ("RANGE-ENDS", MUST, "Both ends of a range of whole numbers get their share.", _DOC),
        ("RANGE-STRUCTURE", MUST, "The output has the structure that the op promises.",
         "The op's API doc."),
        ("RANGE-DTYPE", MUST, "Parameters at the edge of the dtype or of the distribution give possible "
         "values, or are refused.", "The op's API doc gives the range."),
        ("RANGE-OPEN", SHOULD, "The upper end of [min, max) is never drawn.",
         "The doc excludes it, but rounding to nearest can reach it."),
        ("RANGE-WHOLE", SHOULD, "An op named after a distribution on whole numbers gives whole numbers.",
         "The distribution's definition; the doc's own example shows fractions."),
    ],
    "seeding": [
        ("SEED-REPEAT", MUST, "The same seed gives the same bits.", _SEED),
        ("SEED-PROCESS", MUST, "The same seed gives the same bits in another process.", _SEED),
        ("SEED-RESEED", MUST, "Every reseed takes effect.", _SEED),
        ("SEED-BITS", MUST, "Seeds below 2^31 that differ in one bit give different streams.",
         _SEED),
        ("SEED-HIGH-BITS", SHOULD, "Bits 31 to 63 of a seed count too, or the seed is refused.",
         "The doc of paddle.seed advises a large seed, and sets no width."),
        ("SEED-ADVANCE", MUST, "Each call advances the generator.", _IID),
        ("SEED-OP", MUST, "An op seed repeats, and leaves the global generator alone.",
         "The doc of paddle.uniform, and the kernels' source: a seed other than 0 stands in for "
         "the global generator."),
        ("SEED-STATE", MUST, "A restored state resumes the stream.",
         "The docs of paddle.get_rng_state and set_rng_state."),
        ("SEED-CARDS", SHOULD, "One seed gives each card the same stream, and a card's draws leave "
         "the others alone.", "The source of paddle.seed, which gives every card the same seed."),
        ("SEED-PROGRAM", SHOULD, "A program's random_seed, and a seed inside to_static, work as "
         "paddle.seed does in eager mode.", _EXPECTED),
        ("SEED-SHARED", SHOULD, "Threads that draw at once get different values, and a forked child "
         "can draw and seed.", _EXPECTED),
        ("SEED-OBJECTS", SHOULD, "Two paddle.Generator objects have separate state.", _EXPECTED),
    ],
    "gradient": [
        ("GRAD-ZERO", MUST, "No gradient flows through a draw, whatever comes from upstream.",
         "Mathematics and the backward YAML: the new values do not depend on the old."),
        ("GRAD-BRANCH", MUST, "A fill leaves the gradients of other branches alone.", _CHAIN),
        ("GRAD-VIEW", MUST, "Filling a view cuts the gradient of just those elements, or is "
         "refused.", _CHAIN),
        ("GRAD-MISUSE", MUST, "An in-place op that autograd cannot follow is refused, never "
         "silently wrong.", _CHAIN),
        ("GRAD-TRANSPOSE", MUST, "The gradient of transpose_ is the inverse permutation.", _CHAIN),
        ("GRAD-VALUE", MUST, "Each input's gradient is the derivative of the output under a fixed "
         "seed, or what the op's doc promises.", _CHAIN),
        ("GRAD-MASK", MUST, "The gradient uses the same random factors as the output.", _CHAIN),
    ],
    "aliasing": [
        ("ALIAS-SAME", MUST, "An in-place op returns its own tensor, on the same memory.",
         _IN_PLACE),
        ("ALIAS-VIEW", MUST, "Views see a fill of their base.", _IN_PLACE),
        ("ALIAS-OUTSIDE", MUST, "Filling a view writes all of it into its base, and nothing else.",
         _IN_PLACE),
        ("ALIAS-OVERWRITE", MUST, "A fill overwrites every element, whatever was there.",
         _IN_PLACE),
        ("ALIAS-LAW", MUST, "The in-place and out-of-place forms follow one distribution.",
         "The doc calls one the in-place version of the other."),
        ("ALIAS-TRANSPOSE", MUST, "transpose_ keeps the values.", _IN_PLACE),
        ("ALIAS-FRESH", MUST, "An out-of-place op changes neither its input nor an earlier result.",
         "The op's YAML declares no in-place output."),
    ],
    "contract": [
        ("CONTRACT-SHAPE", MUST, "The output has the shape, dtype and place asked for.",
         "The op's API doc."),
        ("CONTRACT-WRITTEN", MUST, "Every element is drawn, at any size.", "The op's API doc."),
        ("CONTRACT-HUGE", MUST, "A tensor of over 2^31 elements is correct up to its last element.",
         "Shapes are 64-bit."),
        ("CONTRACT-REGISTERED", MUST, "Each expected kernel is registered under its exact name.",
         "The op's YAML names the kernel."),
        ("CONTRACT-HELPER", MUST, "Each helper kernel that cases use, such as concat, works by "
         "itself.", "The helper's API doc. Cases that need a broken one cannot be judged."),
        ("CONTRACT-WAIVERS", MUST, "No waiver has expired.", "The profile's own dates."),
        ("CONTRACT-INVALID", SHOULD, "Invalid parameters raise an exception.", _EXPECTED),
        ("CONTRACT-COVERAGE", SHOULD, "The catalog knows every random kernel in the registry, and every "
         "public API that draws.",
         "An op that the suite does not know goes unjudged."),
    ],
    "graph": [
        ("GRAPH-CALLS", MUST, "Two identical calls in one graph are separate draws.", _IID),
        ("GRAPH-ADVANCE", MUST, "Each run of a graph advances the generator.", _IID),
        ("GRAPH-RESEED", MUST, "A reseed makes a graph repeat.", _SEED),
        ("GRAPH-EAGER", MUST, "A function gives the same draw under to_static as in eager mode; "
         "with CINN, the same distribution.",
         "The doc of to_static: the converted function does what the original does."),
        ("GRAPH-ORDER", SHOULD, "A program with two random ops gives one result for one seed.",
         "What users expect; the executor promises no order."),
        ("GRAPH-RECOMPUTE", MUST, "Recompute replays the same random factors.",
         "The doc of recompute: preserve_rng_state restores the generator."),
        ("GRAPH-SAVED", MUST, "A saved model draws anew in each run, loaded or served.", _IID),
        ("GRAPH-CAPTURE", SHOULD, "Each replay of a CUDA graph draws anew.", _EXPECTED),
        ("GRAPH-RESUME", MUST, "A state saved by pickle or paddle.save resumes in another process.",
         "The doc of paddle.get_rng_state, and the state's own pickle support."),
    ],
    "training": [
        ("DATA-ORDER", MUST, "A sampler gives each index its share, and a shuffle is a new, fair "
         "permutation in each epoch.", "The API docs of paddle.io."),
        ("DATA-REPEAT", SHOULD, "With Paddle, NumPy and Python all seeded, the data repeats.",
         _EXPECTED),
        ("DATA-SEED", SHOULD, "paddle.seed alone makes the data repeat.", _EXPECTED),
        ("DATA-WORKERS", SHOULD, "Each worker, in each epoch, draws values of its own.", _EXPECTED),
        ("TRAIN-REPEAT", SHOULD, "With all generators seeded, a model has the same losses twice.",
         "What users expect; Paddle does not promise that every kernel adds in one order."),
        ("TRAIN-RESUME", SHOULD, "A run that is resumed in a new process has the losses of an "
         "unbroken one.", "What users expect; as for TRAIN-REPEAT."),
        ("TRAIN-RANKS", MUST, "fleet's named generators are apart from the global one. Ranks share "
         "the global stream, and not their own.", "The source of model_parallel_random_seed."),
    ],
    "dispatch": [
        ("DISPATCH-DEVICE", MUST, "The kernel under test runs on the device, not on the CPU.",
         "A result from the CPU says nothing about the device."),
        ("DISPATCH-FALLBACK", SHOULD, "An op that falls back to the CPU still repeats: after a seed, "
         "a restored state and a resume, and under recompute.",
         "What users expect: the result still names the device."),
        ("DISPATCH-ENGINE", MUST, "A kernel that a profile calls Paddle's CUDA or CPU code gives "
         "that code's stream.", "Only that code is excused its known defects."),
    ],
}  # fmt: skip

REQUIREMENTS = {
    name: Requirement(name, area, *rest) for area, rows in _TABLE.items() for name, *rest in rows
}
