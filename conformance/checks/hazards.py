"""Calls that may never return."""

import time

from conformance.backend.trial import Trial
from conformance.catalog.op import Cell


def draw_promptly(trial: Trial, may_refuse: bool) -> None:
    """Draw a few values under a short limit, so that an endless loop costs little.

    An ordinary call comes first, and sets the limit: a device may be slow, or compile on first use.
    """
    cell = trial.cell
    ordinary = trial.calls_of(Cell(cell.op, cell.dtype, cell.op.params[0]), "ordinary_")
    before, started = trial.transcript, time.perf_counter()
    trial.run(ordinary.values, 16)
    # A host that waits for a card spins, also while the card serves another process or a trap.
    least = 0.6 if trial.on_cpu else 8.0
    limit, trial.transcript = least + 100 * (time.perf_counter() - started), before
    trial.reseed()
    trial.run(trial.calls.values, 16, may_refuse=may_refuse, cpu_seconds=limit)
