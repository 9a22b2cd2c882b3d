"""Record a backend's goldens, or check it against them."""

import argparse
import contextlib
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from conformance import __version__
from conformance.catalog.target import Target
from conformance.checks.golden import record
from conformance.files import InputError
from conformance.report import folder
from conformance.report.store import read_report
from conformance.runner import matrix
from conformance.runner.launch import launch
from conformance.runner.options import add_options, as_arguments
from conformance.runner.outcome import decide
from conformance.runner.plan import Plan
from conformance.runner.planning import make_plan
from conformance.runner.supervisor import Supervisor
from conformance.storage import goldens
from conformance.storage.profiles import read_profile

# By device and op.
Recordings = dict[tuple[str, str], list[goldens.Golden]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=("record", "check"))
    parser.add_argument("--replace", action="store_true", help="record over goldens that differ")
    add_options(parser.add_argument)


def begin(args: argparse.Namespace) -> None:
    if args.action == "check":
        folder.set_aside(Path(args.rng_report or folder.DEFAULT))


def run(args: argparse.Namespace) -> int:
    return _record(args) if args.action == "record" else _check(args)


def _check(args: argparse.Namespace) -> int:
    status = launch(as_arguments(args), area="golden")
    if status:
        return 1 if status == 1 else 2
    verdicts = read_report(Path(args.rng_report or folder.DEFAULT))["verdict"]["devices"]
    faults = [
        f"Nothing was compared on {device}."
        for device, verdict in verdicts.items()
        if verdict["stream_stable"] is None
    ]
    # A card may have been compared with the model, but not with the goldens that were meant.
    named = args.rng_profile and read_profile(Path(args.rng_profile)).golden
    if named and not named.is_dir():
        faults.append(f"The profile's folder of goldens, {named}, does not exist.")
    if faults:
        print(*faults, "To record goldens: python -m conformance golden record", sep="\n")
    return int(bool(faults))


def _record(args: argparse.Namespace) -> int:
    plan = make_plan(args)
    targets = _destinations(plan)
    fresh, faults = draw(replace(plan, targets=targets))
    if not fresh and not faults:
        raise InputError("nothing to record: no selected op has a random kernel on these devices")
    stored = store(plan, fresh, args.replace)
    for fault in faults:
        print(fault)
    if not stored:
        print("`golden check` shows the differences. If they are meant, record with --replace.")
    return int(not stored or bool(faults))


def store(plan: Plan, fresh: Recordings, overwrite: bool, quiet: bool = False) -> bool:
    """False if a file was left alone because it differs. `quiet` names no file that is current."""
    refused = False
    for (device, op), recordings in fresh.items():
        target = plan.targets[device]
        path = goldens.path_of(target, op)
        data, replaced, added = goldens.merged(
            path, target.paddle, _provenance(plan, target), recordings
        )
        if replaced and not overwrite:
            refused = True
            print(f"{path}: left as it is; these differ: {'; '.join(replaced)}")
            continue
        if replaced or added:
            goldens.write(path, data)
        same = len(recordings) - added - len(replaced)
        if replaced or added or not quiet:
            print(f"{path}: {added} new, {len(replaced)} replaced, {same} unchanged")
    return not refused


def _destinations(plan: Plan) -> dict[str, Target]:
    """The devices to record. A profile limits them to its own, and names the folder."""
    if plan.profile.device:
        if not plan.profile.golden:
            raise InputError('the profile names no folder for goldens: add golden = "golden"')
        return {name: target for name, target in plan.targets.items() if target.profile.golden}
    in_checkout = (goldens.PACKAGED.parents[1] / "pyproject.toml").exists()
    if not in_checkout or any(target.device.family for target in plan.targets.values()):
        raise InputError(
            "goldens go into a folder of your own, never into the package: pass --rng-profile "
            "with a profile that names one (python -m conformance init-profile writes it)"
        )
    return plan.targets


def draw(plan: Plan, excuse_known: bool = False) -> tuple[Recordings, list[str]]:
    """What the devices give now, and why some cases gave nothing."""
    fresh, faults = defaultdict(list), []
    with contextlib.closing(Supervisor(plan)) as supervisor:
        for case in (case for case in plan.cases() if case.requirement == "GOLD-BITS"):
            evidence = supervisor.gather(case, record, *matrix.spec_of(case).arguments)
            if evidence.findings:
                findings = [finding.record() for finding in evidence.findings]
                decision = decide(plan.targets[case.device], case, findings, strict=False)
                if excuse_known and decision.outcome == "known-defect":
                    continue
                faults.append(f"{case.id}: not recorded: {evidence.findings[0].message}")
            elif not evidence.skipped:
                fresh[case.device, case.op or ""].append(evidence.extra["recording"])
    return fresh, faults


def _provenance(plan: Plan, target: Target) -> dict[str, str]:
    facts, device = plan.machine.facts, target.device
    plugins = ", ".join(f"{name} sha256 {digest}" for name, digest in facts["plugins"].items())
    provenance = {
        "paddle": target.paddle,
        "commit": target.commit,
        "device": device.name,
        "card": device.card,
        "platform": target.platform,
        "cxx_library": target.platform.rpartition("-")[2],
        "libc": facts["libc"],
        "cuda": facts["cuda"],
        "driver": facts["driver"] if device.multiprocessors else "",
        "plugins": plugins if device.family else "",
        "date": target.today.isoformat(),
        "suite": __version__,
        "note": target.profile.provenance,
    }
    return {key: value for key, value in provenance.items() if value}
