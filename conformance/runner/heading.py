"""Starts the report of a run."""

from typing import Any

from packaging.version import InvalidVersion, Version

from conformance import __version__
from conformance.catalog import flags
from conformance.catalog.releases import NEWEST
from conformance.catalog.tiers import TIERS
from conformance.report.model import FORMAT, Report, ids_digest, suite_digest
from conformance.runner.plan import Plan
from conformance.storage import goldens


def heading(plan: Plan) -> Report:
    """Everything in the report but its results and what follows from them."""
    tier, whole = TIERS[plan.tier], [case.id for case in plan.unsharded()]
    run: dict[str, Any] = {
        "started": plan.started.isoformat(timespec="seconds"),
        "seed": plan.seed,
        "tier": plan.tier,
        "strict": plan.strict,
        "alpha": plan.alpha,
        "draws": tier.draws,
        "sensitivity": {"mean_shift": tier.mean_shift, "std_error": tier.std_error},
        "selection": {
            "devices": list(plan.targets),
            "ops": list(plan.ops),
            "dtypes": list(plan.dtypes),
            "ids": list(plan.ids),
            # Of all shards together, before pytest's own filters.
            "cases": len(whole),
            "digest": ids_digest(whole),
            # Whether -k, a file's name or the like left some of those out.
            "filtered": False,
        },
        "shard": plan.shard and list(plan.shard),
        "notes": notes(plan),
        "fixed": {plan.profile.device: list(plan.profile.fixed)} if plan.profile.fixed else {},
    }
    return {
        "format": FORMAT,
        "suite": {"version": __version__, "digest": suite_digest()},
        "run": run,
        "environment": plan.machine.environment([t.device for t in plan.targets.values()]),
        "waivers": [
            {"scope": w.scope, "reason": w.reason, "expires": w.expires.isoformat()}
            for w in plan.profile.waivers
        ],
    }


def notes(plan: Plan) -> list[str]:
    """What a reader must know before trusting the verdicts."""
    chosen = dict.fromkeys(flag for t in plan.targets.values() for flag in t.device.flags)
    version = plan.machine.facts["paddle"]
    return [*_version_notes(version), *map(flags.described, chosen), *_golden_notes(plan)]


def _version_notes(version: str) -> list[str]:
    try:
        Version(version)
    except InvalidVersion:
        return [f"Paddle's version {version!r} cannot be parsed: it is judged as {NEWEST}"]
    return []


def _golden_notes(plan: Plan) -> list[str]:
    """Says so where the goldens are missing, or are of another release."""
    folder, found = plan.profile.golden, []
    if folder and not folder.is_dir():
        found.append(
            f"WARNING: the profile's folder of goldens, {folder}, does not exist: correct its key "
            "`golden`, or run `python -m conformance golden record`"
        )
    for target in plan.targets.values():
        own = goldens.path_of(target, "gaussian").parent
        if target.profile.golden and own.parent.is_dir() and not own.is_dir():
            found.append(f"WARNING: {own} does not exist, so {target.device.name} has no goldens")
        recorded = list(goldens.read(goldens.path_of(target, "gaussian"))["provenance"])
        held = goldens.held_to(recorded, target.paddle)
        if held != [target.paddle]:
            found.append(
                f"Paddle {target.paddle} has no goldens of its own on {target.device.name}: "
                f"it is held to those of {' and '.join(held)}"
            )
    return found
