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
