"""Keeps a broken helper kernel from being blamed on the random op that uses it."""

import contextlib
from collections.abc import Iterable
from functools import cache

from conformance.backend.calls import Function
from conformance.backend.child import beat
from conformance.backend.probes.dispatch import unavailable
from conformance.backend.probes.helpers import helper_output, refused_in_graph
from conformance.backend.script import Borrowing, Ended, Script, Unsupported
from conformance.backend.trial import Trial
from conformance.catalog.dtypes import HALF
from conformance.catalog.helpers import HELPER_KERNELS
from conformance.stats import formats, measures
from conformance.stats.reading import Reading

_works: dict[tuple[str, str, str, Function | None], bool] = {}
_refused = cache(refused_in_graph)


def judge_helper(script: Script, name: str, dtype: str, builder: Function | None) -> None:
    """One that Paddle lacks in this dtype is not broken: the case that calls it finds that out."""
    helper, device = HELPER_KERNELS[name], script.transcript.device
    if builder and unavailable(name, dtype, device.backends, device.traits.black_list):
        return  # where a graph runs a kernel that falls back depends on the ops round it
    with contextlib.suppress(Unsupported):
        seen, right = script.run(
            helper_output, helper.call, helper.expected or helper.call, dtype, builder
        )
        # Only gross faults are looked for: a chip may approximate exp, log and tan.
        precision, _, _ = formats.FLOATS.get(formats.part_of(dtype), (64, 0, 0))
        tolerance = max(2.0 ** (3 - precision), 2.0**-10)
        wrong = measures.mismatches(seen.value, right.value, tolerance)
        where = f" in a graph ({builder.__name__})" if builder else ""
        fault = f"the helper kernel {name!r} gives wrong {dtype} values{where}"
        what = f"elements of {seen.value.tolist()} that differ from {right.value.tolist()}"
        reading = Reading("wrong", fault, what, wrong, 0, 0, measures.mismatches, (tolerance,))
        script.judge(reading, seen, right)


def require_helpers(
    trial: Trial, names: Iterable[str], dtype: str, builder: Function | None = None
) -> None:
    """End the case as unsupported if one of these is broken. CONTRACT-HELPER is the one to fail."""
    for name in names:
        helper = HELPER_KERNELS.get(name)
        if helper is None or dtype not in helper.dtypes or (builder and not helper.in_graphs):
            continue
        require_helpers(trial, helper.needs, dtype, builder)
        key = (trial.device.name, name, dtype, builder)
        if key not in _works and (name, dtype) not in trial.job.broken:
            script = Script(trial.transcript)
            beat(Borrowing((name, dtype)))
            with contextlib.suppress(Ended):
                judge_helper(script, name, dtype, builder)
            beat(Borrowing(None))
            _works[key] = not script.findings
        if not _works.get(key):
            message = f"needs the {dtype} helper kernel {name!r}, which is broken: see its own case"
            raise Unsupported("broken", f"{message}, CONTRACT-HELPER/helper-{name}", name)
        if builder and dtype in HALF and _refused(helper.call, dtype):
            message = (
                f"needs the helper kernel {name!r}, which Paddle refuses in a graph in {dtype}"
            )
            raise Unsupported("graph-dtype", message, name)
