"""What a backend can be certified for. Each level names the ops and dtypes that it requires.

Beyond the core, these are the dtypes that the vendors of PaddleCustomDevice ship. Each has dropout
in float16 and float32, and none of the four that were read has it in bfloat16.
"""

from conformance.catalog.devices import MANDATORY
from conformance.catalog.dtypes import F16, F32, I64

CORE = "core"
LEVELS = {
    CORE: MANDATORY,
    "training": (
        *((op, F32) for op in ("gaussian", "uniform", "truncated_gaussian_random", "bernoulli")),
        *(("dropout", dtype) for dtype in (F16, F32)),
        *((op, I64) for op in ("randint", "randperm")),
    ),
    "inference": tuple((op, F32) for op in ("uniform", "multinomial", "top_p_sampling")),
}
USES = {
    CORE: "the normal kernels",
    "training": "what initialising and training a transformer draws",
    "inference": "what token sampling draws",
}


def missing(level: str, present: set[tuple[str, str]]) -> list[str]:
    return [f"{op} {dtype}" for op, dtype in LEVELS[level] if (op, dtype) not in present]


def within_reach(present: set[tuple[str, str]]) -> list[str]:
    """A line for each level, from the ops and dtypes that a device has."""
    lacking = {level: ", ".join(missing(level, present)) for level in LEVELS}
    return [
        f"level {level}: {f'out of reach; it lacks {names}' if names else 'within reach'}"
        for level, names in lacking.items()
    ]
