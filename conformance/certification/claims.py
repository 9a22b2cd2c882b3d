"""Finds what a device can claim, and writes it down as a profile."""

import contextlib
import json
from collections.abc import Iterable

from conformance.backend.kernels import require_backward
from conformance.backend.trial import Trial
from conformance.catalog.dtypes import FLOATING
from conformance.catalog.levels import CORE, LEVELS, missing, within_reach
from conformance.catalog.ops import OPS
from conformance.catalog.target import Target
from conformance.runner.plan import Plan
from conformance.runner.supervisor import Supervisor
from conformance.storage import goldens
from conformance.storage.profiles import FORMAT

_TEMPLATE = """\
# What this backend claims. Pass the file as --rng-profile; docs/profiles.md has every key.
format = {format}
device = {device}

# What the backend must have, and is certified for: core, training and inference.
{reach}levels = {levels}

# The folder, relative to this file, for `python -m conformance golden record`.
# Its goldens are used in place of any that the suite ships.
{golden}golden = "golden"
# provenance = "board, driver and firmware: goes into each golden"

# Known defects that this backend has fixed. A run prints this line; their return is then a failure.
# fixed = ["C5"]

# The switches of your backend, by name. A bundle records their values, and `accept` compares them.
# variables = ["VENDOR_RNG_MODE"]

# A claimed op and dtype fails if its forward or backward kernel is missing, or runs on the CPU.
# Any other kernel that the device has is judged too, claimed or not.
[claims]
{claims}
# Versions for a bundle to record: as text, or as a file that `accept` reads again.
# [versions]
# firmware = "1.2"
# sdk = {{ file = "/opt/vendor/version.txt" }}

# A waiver excuses requirements on some ops through a date. A waived MUST takes the op and dtype
# out of the certified scope.
# [[waivers]]
# requirement = "DIST-PRECISION"
# op = "gaussian"
# dtype = ["float64"]  # optional, as is params
# reason = "The card computes in float32."
# expires = {expires}
"""


def claimable(plan: Plan) -> list[tuple[str, str]]:
    """The ops and dtypes whose call, forward and backward, runs on the device with the fallback off."""
    found = []
    with contextlib.closing(Supervisor(plan)) as supervisor:
        for case in plan.cases():
            cell = case.cell
            if case.check != "forward-kernel" or not cell or cell.dtype not in cell.op.dtypes:
                continue
            evidence = supervisor.gather(case, _draw_on_device)
            # A kernel that is there and crashes is claimed all the same, and will fail.
            if not evidence.skipped and all(f.symptom != "missing" for f in evidence.findings):
                found.append((cell.op.name, cell.dtype))
    return found


def profile_text(target: Target, cells: Iterable[tuple[str, str]], records: bool = True) -> str:
    """With `records`, it names a folder for goldens, unless the suite has this device's."""
    chosen = set(cells)
    dtypes = {op.name: [t for t in op.dtypes if (op.name, t) in chosen] for op in OPS.values()}
    shipped = goldens.path_of(target, "gaussian", goldens.PACKAGED).exists()
    levels = [level for level in LEVELS if not missing(level, chosen)] or [CORE]
    return _TEMPLATE.format(
        reach="".join(f"# {line}\n" for line in within_reach(chosen) if records),
        levels=json.dumps(levels),
        format=FORMAT,
        # JSON's escapes are TOML's too, but TOML wants DEL escaped as well.
        device=json.dumps(target.device.kind, ensure_ascii=False).replace("\x7f", "\\u007f"),
        golden="" if records and not shipped else "# ",
        claims="".join(f"{op} = {json.dumps(own)}\n" for op, own in dtypes.items() if own),
        expires=f"{target.today.year + 1}-06-30",
    )


def _draw_on_device(trial: Trial) -> None:
    if trial.cell.dtype in FLOATING:
        require_backward(trial)
    trial.run(trial.calls.draw, [256])
    trial.judged = True
