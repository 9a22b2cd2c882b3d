"""Starts the report of a run."""

from typing import Any

from conformance import __version__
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
    """Says so where Paddle is not a release that the goldens were recorded on."""
    found = []
    for target in plan.targets.values():
        recorded = list(goldens.read(goldens.path_of(target, "gaussian"))["provenance"])
        held = goldens.held_to(recorded, target.paddle)
        if held != [target.paddle]:
            found.append(
                f"Paddle {target.paddle} has no goldens of its own on {target.device.name}: "
                f"it is held to those of {' and '.join(held)}"
            )
    return found
