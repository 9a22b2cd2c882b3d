"""Run the must-pass list on one device, and write a bundle that `verify` can check.

The run is at the full tier, with a fresh seed. Exit 0: certified. 1: not certified. 2: bad input.
"""

import argparse
import secrets
from pathlib import Path

from conformance.backend.installed import versions
from conformance.catalog.devices import MANDATORY
from conformance.certification import bundle
from conformance.certification.claims import profile_text
from conformance.certification.freeze import TIER, freeze
from conformance.certification.manifest import carry_goldens, manifest_of
from conformance.certification.mustpass import MustPass
from conformance.certification.summary import announce, reject
from conformance.files import InputError, write_text
from conformance.report.store import read_report
from conformance.runner.launch import launch
from conformance.runner.options import OPTIONS, add_options
from conformance.runner.planning import make_plan

# An empty file that holds the folder until the run has ended.
UNFINISHED = "UNFINISHED"
_WHY_NOT = {
    "tier": f"a certificate needs the {TIER} tier",
    "seed": "the seed is drawn afresh, so that it cannot be chosen",
    "report": "the report goes into the bundle: use --out",
    "strict": "a certificate lists known defects and advisories apart from failures",
    "timeout": "every backend has the same time limit",
}
_OTHERS = [name for name in OPTIONS if name not in ("device", "profile")]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    help = "cpu, gpu, gpu:1, xpu:0 or a plug-in's name"
    parser.add_argument("--rng-device", **{**OPTIONS["device"], "help": help}, required=True)
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="a new or empty folder"
    )
    add_options(parser.add_argument, "profile")
    parser.add_argument(
        "-n",
        "--workers",
        default="auto",
        metavar="N",
        help="the most workers to run at once (default: as many as the host and the card take)",
    )
    for name in _OTHERS:
        parser.add_argument(f"--rng-{name}", **{**OPTIONS[name], "help": argparse.SUPPRESS})


def run(args: argparse.Namespace) -> int:
    _refuse_options(args)
    limit = [] if args.workers == "auto" else [f"--maxprocesses={_workers(args.workers)}"]
    _refuse_used(args.out)
    listed = MustPass.load()
    if listed.text != freeze():
        raise InputError(
            f"this suite's cases are not those of must-pass list {listed.version}: install a "
            "release, or as a maintainer run python -m conformance.certification.freeze"
        )
    plan = make_plan(args)
    if len(plan.targets) != 1:
        raise InputError(f"a certificate is for one device, not for {', '.join(plan.targets)}")
    (target,), out = plan.targets.values(), args.out
    if unread := [name for name, text in versions(target.profile).items() if text is None]:
        raise InputError(
            f"{args.rng_profile}: the file of the version {unread[0]!r} cannot be read"
        )
    try:
        out.mkdir(parents=True, exist_ok=True)
        (out / UNFINISHED).touch(exist_ok=False)  # of two runs, only one gets past this
    except OSError as error:
        raise InputError(f"cannot create {out / UNFINISHED}: {error.strerror}") from None
    write_text(out / bundle.PROFILE, plan.profile.text or profile_text(target, MANDATORY, False))
    carry_goldens(target, out)
    options = {
        "device": target.device.name,
        # The original, since it names its goldens relative to itself.
        "profile": args.rng_profile or out / bundle.PROFILE,
        "tier": TIER,
        "seed": secrets.randbits(48),
        "report": out,
    }
    status = launch(["-q", "-n", "auto", *limit, *(f"--rng-{k}={v}" for k, v in options.items())])
    if status not in (0, 1):
        raise InputError(f"the run did not finish (status {status}): {out} holds no certificate")
    manifest = manifest_of(read_report(out), listed, target, out)
    (out / UNFINISHED).unlink()
    print()
    problems = bundle.seal(out, manifest)
    return reject(out, problems) if problems else announce(out)


def _workers(text: str) -> int:
    if not (text.isascii() and text.isdigit() and 0 < len(text.lstrip("0")) < 6):
        raise InputError(f"--workers takes a whole number from 1 up, not {text!r}")
    return int(text)


def _refuse_options(args: argparse.Namespace) -> None:
    for name in _OTHERS:
        value = getattr(args, f"rng_{name}")
        if value not in (None, False) and not (name == "tier" and value.strip().lower() == TIER):
            why = _WHY_NOT.get(name, "a certificate needs the whole must-pass list")
            raise InputError(f"certify does not take --rng-{name}: {why}")


def _refuse_used(out: Path) -> None:
    try:
        if out.exists() and any(out.iterdir()):
            raise InputError(f"{out} is not empty: name a new folder, or remove this one")
    except OSError as error:
        raise InputError(f"{out} cannot hold a bundle: {error.strerror}") from None
