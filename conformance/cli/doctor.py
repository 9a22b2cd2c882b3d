"""Say what is installed, which devices and kernels Paddle sees, and what to fix."""

import argparse
import datetime
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path

from conformance import __version__
from conformance.backend.discovery import discover
from conformance.catalog import flags, levels, releases
from conformance.catalog.dtypes import DTYPES, FLOATING
from conformance.catalog.op import Cell
from conformance.catalog.ops import KERNELS, OPS
from conformance.catalog.profile import Profile
from conformance.catalog.target import Target
from conformance.files import InputError
from conformance.runner.options import add_options
from conformance.runner.planning import choose_devices, target_of
from conformance.storage import goldens
from conformance.storage.profiles import read_profile


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_options(parser.add_argument, "device", "profile")


def run(args: argparse.Namespace) -> int:
    profile = read_profile(Path(args.rng_profile)) if args.rng_profile else Profile()
    print(f"paddle-rng-conformance {__version__}, on {sys.executable}")
    try:
        machine = discover()
    except InputError as error:
        print(f"\nTo fix:\n  {error}")
        return 1
    facts, problems = machine.facts, []
    print(f"Paddle {facts['paddle']} ({facts['commit'][:10]}), {facts['platform']}")
    print(", ".join(f"{name} {facts[name]}" for name in ("python", "numpy", "scipy", "pytest")))
    if facts["paddle"] not in releases.RELEASES:
        print(f"This build is judged as {' and '.join(releases.held_to(facts['paddle']))}.")
    for name, value in facts["variables"].items():
        print(f"{name}={value}")
    if args.rng_device:
        devices = choose_devices(machine, args.rng_device)
    else:
        devices = [*machine.devices, *machine.absent]
        try:
            choose_devices(machine, [])
        except InputError as error:
            problems.append(str(error))
    for device in devices:
        target = target_of(device, facts, profile, datetime.date.today())
        print("", *_describe(target), sep="\n")
        problems += _problems(target)
    chosen = dict.fromkeys(flag for device in devices for flag in device.flags)
    if chosen:
        print("\nFlags:", *map(flags.described, chosen), sep="\n  ")
    if problems:
        print("\nTo fix:", *dict.fromkeys(problems), sep="\n  ")
    elif limiting := [flag.partition("=")[0] for flag in chosen if flags.gaps_of(flag)]:
        print(f"\nThe suite can run. To judge every case, unset {' and '.join(limiting)}.")
    else:
        print("\nNothing to fix.")
    return int(bool(problems))


def _describe(target: Target) -> Iterator[str]:
    device = target.device
    if not device.cards:
        yield f"{device.kind}: no card found, though this Paddle has kernels for one"
    else:
        grid = f", {device.multiprocessors} multiprocessors" if device.multiprocessors else ""
        yield f"{device.name} {device.card}{grid}".strip()
        folder = goldens.path_of(target, "gaussian").parent
        yield f"  goldens: {folder if folder.is_dir() else 'none recorded'}"
    if device.index == 0:
        has = {k: [t for t in DTYPES if not device.why_not(k, t)] for k in KERNELS}
        yield from (f"  {kernel:27} {' '.join(dtypes)}" for kernel, dtypes in has.items() if dtypes)
        lacking = f"not on the device: {', '.join(k for k in KERNELS if not has[k])}"
        yield from textwrap.wrap(lacking, 100, initial_indent="  ", subsequent_indent="    ")
        present = {
            cell for cells in levels.LEVELS.values() for cell in cells if _has(target, *cell)
        }
        yield from (f"  {line}" for line in levels.within_reach(present))


def _has(target: Target, name: str, dtype: str) -> bool:
    op, device = OPS[name], target.device
    excused = dtype not in FLOATING or f"{op.backward} {dtype}" in target.own_rules["no_backward"]
    kernels = filter(None, (op.form.kernel, None if excused else op.backward))
    return not any(device.why_not(kernel, dtype) for kernel in kernels)


def _problems(target: Target) -> Iterator[str]:
    """Kernels that the device must have and lacks, misspelt ones, and goldens that cannot be read."""
    device = target.device
    for op in OPS.values():
        for kernel in filter(None, (op.form.kernel, op.backward)):
            lacking = [
                dtype
                for dtype in op.dtypes
                if (kernel != op.backward or dtype in FLOATING)
                and device.why_not(kernel, dtype)
                and (
                    target.owes(Cell(op, dtype, op.params[0]), kernel) or _misspelt(target, kernel)
                )
            ]
            if lacking and not op.wraps and releases.has_api(op.name, target.paddle):
                reason = device.why_not(kernel, lacking[0]) or ""
                needed = (op.name, lacking[0]) in target.level_cells
                hint = ". Add it, or name other `levels` in a profile" * needed
                yield reason.replace(lacking[0], "/".join(lacking), 1) + hint
        try:
            goldens.read(goldens.path_of(target, op.name))
        except InputError as error:
            yield str(error)


def _misspelt(target: Target, kernel: str) -> bool:
    return kernel in target.device.near_misses and kernel not in target.device.kernels
