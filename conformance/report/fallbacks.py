"""The random ops that Paddle sent to the CPU, and what that breaks."""

from collections import defaultdict
from collections.abc import Iterable

from conformance.report.model import Result, falls_back

# By symptom. Certificates hold these words, so they never change.
_BROKEN = {
    "seed": "paddle.seed",
    "state": "set_rng_state",
    "resume": "resuming",
    "recompute": "recompute (wrong gradients)",
}


def warnings(results: Iterable[Result]) -> list[tuple[str, str]]:
    """What is broken, and the ops and dtypes for which it is."""
    found: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for result in filter(falls_back, results):
        symptoms = dict.fromkeys(finding["symptom"] for finding in result["findings"])
        broken = ", ".join(_BROKEN.get(symptom, f"the call ({symptom})") for symptom in symptoms)
        found[broken][result["op"]].append(result["dtype"])
    return [
        (broken, "; ".join(f"{op} {' '.join(dtypes)}" for op, dtypes in ops.items()))
        for broken, ops in sorted(found.items(), reverse=True)
    ]
