"""Check that the backend on this machine is the one that a bundle certifies.

It verifies the bundle, compares what is installed and set, and replays the bundle's streams and
seeding cases. Exit 0: it is. 1: it is not, or the bundle does not certify it. 2: bad input.
"""

import argparse

from conformance.certification import acceptance, bundle
from conformance.certification.summary import describe, print_lines, reject, shortened
from conformance.cli import verify
from conformance.runner.options import OPTIONS
from conformance.runner.planning import NoDevice, make_plan


def add_arguments(parser: argparse.ArgumentParser) -> None:
    verify.add_arguments(parser)
    help = "another card of the bundle's kind, such as npu:3 (default: the bundle's device)"
    parser.add_argument("--rng-device", **{**OPTIONS["device"], "action": "store", "help": help})


def run(args: argparse.Namespace) -> int:
    contents, problems = bundle.verify(args.bundle)
    if contents is None:
        return reject(args.bundle, problems)
    certified, _ = describe(args.bundle, contents, args.require)
    refusal, checked = "the bundle does not certify what is required", ""
    if certified:
        try:
            problems, checked = _compare(args, contents)
            refusal = "this is not the certified backend" * bool(problems)
        except NoDevice as error:
            refusal, problems = "the bundle's device is not loaded here", [str(error)]
    _, about = describe(args.bundle, contents, args.require, bool(refusal))
    waived = ", with its WAIVED FAILURES" * contents.scope().waives_a_must
    accepted = f"ACCEPTED: this is the certified backend{waived}"
    print_lines(
        f"{f'NOT ACCEPTED: {refusal}' if refusal else accepted}.{checked}",
        *(f"  {line}" for line in shortened(problems)),
        *(f"  not checked: {line}" for line in acceptance.unchecked(contents)),
        "",
        *about,
    )
    return int(bool(refusal))


def _compare(args: argparse.Namespace, contents: bundle.Contents) -> tuple[list[str], str]:
    device, run = contents.subject.device, contents.report["run"]
    given = {
        "device": [args.rng_device or device.name],
        "seed": str(run["seed"]),
        "tier": run["tier"],
    }
    plan = make_plan(argparse.Namespace(**{f"rng_{k}": v for k, v in given.items()}))
    if [target.device.kind for target in plan.targets.values()] != [device.kind]:
        return [f"the bundle is about one {device.kind} card, not {', '.join(plan.targets)}"], ""
    plan, target = acceptance.on_this_machine(contents, args.bundle, plan)
    found = list(acceptance.differences(contents, plan, target))
    count, faults = acceptance.replay(contents, plan, target)
    return found + faults, f" {count:,} cases were replayed on {target.device.name}."
