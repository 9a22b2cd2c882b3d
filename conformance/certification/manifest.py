"""What `certify` records beside the report, on the machine that ran it."""

import contextlib
from pathlib import Path
from typing import Any

from conformance.backend.child import Child, Died
from conformance.backend.installed import installed
from conformance.backend.probes.dispatch import registry
from conformance.catalog.ops import OPS
from conformance.catalog.target import Target
from conformance.certification import bundle
from conformance.certification.mustpass import MustPass
from conformance.files import InputError, read_text, write_text
from conformance.report.model import UNJUDGED, Report
from conformance.storage import goldens


def carry_goldens(target: Target, folder: Path) -> None:
    """Copies those that the run compares with into the bundle."""
    for op in OPS:
        if (path := goldens.path_of(target, op)).exists():
            copy = goldens.path_of(target, op, folder / bundle.GOLDEN)
            write_text(copy, read_text(path, "golden file", goldens.LIMIT).replace("\r\n", "\n"))


def manifest_of(
    report: Report, listed: MustPass, target: Target, folder: Path | None = None
) -> dict[str, Any]:
    """`folder` is the bundle's, which carries the goldens."""
    paths = [goldens.path_of(target, op, folder and folder / bundle.GOLDEN) for op in OPS]
    results = report["results"]
    excuses = [result["unsupported"] for result in results if "unsupported" in result]
    return {
        "format": bundle.FORMAT,
        "must_pass": {"version": listed.version, "digest": listed.digest},
        "suite": report["suite"],
        "plugins": report["environment"]["plugins"],
        "goldens": {f"{p.parent.name}/{p.name}": bundle.sha256(p) for p in paths if p.exists()},
        "compared": [r["id"] for r in results if "golden" in r and r["outcome"] not in UNJUDGED],
        "installed": installed(target),
        "helpers": _helpers(target, {e["lacks"] for e in excuses if e["cause"] == "helper"}),
    }


def _helpers(target: Target, names: set[str]) -> dict[str, dict[str, list[str]]]:
    """The dtypes in which the device and the CPU have each of these kernels."""
    with contextlib.closing(Child()) as child:
        try:
            keys = child.call(registry)
        except (Died, RuntimeError) as error:
            raise InputError(f"Paddle cannot start: {error}") from None

    def dtypes(name: str, backends: list[str]) -> list[str]:
        fields = [[part.strip() for part in k.strip("()").split(",")] for k in keys.get(name, [])]
        return sorted({key[-1] for key in fields if key[0] in backends})

    device = target.device
    return {
        name: {
            "device": [] if name in device.black_listed else dtypes(name, device.backends),
            "cpu": dtypes(name, ["CPU"]),
        }
        for name in sorted(names)
    }
