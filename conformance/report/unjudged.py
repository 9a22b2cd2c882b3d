"""What a run could not judge, by reason, and what to do about it."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from conformance.report.model import Result

# For each cause of `unsupported`: what it means, and what to do.
REASONS = {
    "kernel": (
        "the device has no such kernel",
        "Register it to have it judged; `doctor` lists what is there.",
    ),
    "fallback": ("the op is not on the device", "Register its kernel."),
    "helper": (
        "a helper kernel is missing",
        "Register it, unless the case says that Paddle sent it to the CPU.",
    ),
    "broken": ("another kernel that they need is broken", "Mend that one first."),
    "release": ("this release of Paddle has no such call", "Use a newer one."),
    "flag": ("a flag stops them", "Unset it."),
    "views": ("slices are copies here", "Turn stride kernels on."),
    "cards": ("they need a second card", "Run on a host that has two."),
    "ranks": ("two ranks could not meet", "The case's message says why."),
    "memory": ("they need more memory", "Free some, or use a larger host."),
    "hazard": ("a known defect may hang the card", "To run one, name it with --rng-case."),
    "unproven": ("no model can prove the profile's claim", "Take the kernel out of that list."),
    "graph-dtype": ("Paddle refuses a helper's dtype in a graph", "Nothing is needed."),
    "no-golden": ("no golden is recorded", "Run `python -m conformance golden record`."),
}
MOST_NAMES = 6


class Unjudged(NamedTuple):
    cause: str
    total: int
    why: str
    advice: str


def unjudged(results: Iterable[Result]) -> list[Unjudged]:
    """The commonest first."""
    lacking = defaultdict(list)
    for result in results:
        if result["outcome"] in ("unsupported", "no-golden"):
            why = result.get("unsupported", {"cause": result["outcome"]})
            lacking[why["cause"]].append(str(why.get("lacks", "")))
    found = []
    for cause, lacks in sorted(lacking.items(), key=lambda item: -len(item[1])):
        meaning, advice = REASONS.get(cause, (cause, "The cases' messages say why."))
        names = sorted(set(filter(None, lacks)), key=lambda name: (-lacks.count(name), name))
        more = f" and {len(names) - MOST_NAMES} more" * (len(names) > MOST_NAMES)
        named = f" ({', '.join(names[:MOST_NAMES])}{more})" * bool(names)
        found.append(Unjudged(cause, len(lacks), meaning + named, advice))
    return found
