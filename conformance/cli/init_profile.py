"""Write a profile that claims the kernels which a device really has."""

import argparse
import os
import sys
from dataclasses import replace
from pathlib import Path

from conformance.catalog.levels import CORE, LEVELS, missing, within_reach
from conformance.certification.claims import claimable, profile_text
from conformance.files import InputError, write_text
from conformance.runner.options import OPTIONS
from conformance.runner.planning import make_plan


def add_arguments(parser: argparse.ArgumentParser) -> None:
    help = "cpu, gpu, xpu:0 or a plug-in's name (default: the one kind beside the CPU, else it)"
    parser.add_argument("--rng-device", **{**OPTIONS["device"], "help": help})
    parser.add_argument("--out", type=Path, metavar="FILE", help="default: standard output")


def run(args: argparse.Namespace) -> int:
    if args.out and os.path.lexists(args.out):
        raise InputError(f"{args.out} exists: remove it, or name another file")
    plan = make_plan(args)
    if not args.rng_device and len(plan.targets) > 1:
        plan = replace(plan, targets={n: t for n, t in plan.targets.items() if n != "cpu"})
    if len(plan.targets) != 1:
        raise InputError(f"pass --rng-device with one of {', '.join(plan.targets)}")
    (target,), cells = plan.targets.values(), claimable(plan)
    text = profile_text(target, cells)
    if args.out:
        write_text(args.out, text)
        print(f"{args.out}: claims {len(cells)} pairs of op and dtype for {target.device.kind}")
    else:
        print(text, end="")
    print(*within_reach(set(cells)), sep="\n", file=sys.stdout if args.out else sys.stderr)
    if all(missing(level, set(cells)) for level in LEVELS):
        for name in missing(CORE, set(cells)):
            print(f"warning: {name} is mandatory, but not on the device", file=sys.stderr)
    return 0
