"""How much each tier draws, how long it waits, and how small a fault it catches."""

from typing import NamedTuple


class Tier(NamedTuple):
    draws: int
    # Seconds that one step of a case may take before it counts as hung.
    patience: int
    # The errors in an fp32 normal's mean (in σ) and std (relative) that are caught 9 times in 10.
    # benchmarks/power.py measures them.
    mean_shift: float
    std_error: float


TIERS = {
    "quick": Tier(2**20, 30, 0.008, 0.0057),
    "full": Tier(2**24, 120, 0.002, 0.0014),
    "deep": Tier(2**30, 900, 0.00025, 0.00019),
}
DEFAULT_SEED = 2026
LARGEST_CALL = 2**24
# Sizes that a case and the prediction of a known defect share: of consecutive calls; and of a
# tensor past 2^31 elements, with the rows that are read.
UNEVEN_SIZES = [4096, 1024, 1001, 1001, 67]
HUGE, HUGE_ROWS = [2049, 2**20], [0, 1023, 1024, 2047, 2048]
