"""What a backend depends on beside Paddle: its libraries, variables and versions."""

import contextlib
import hashlib
import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from conformance.backend.calls import compile_calls
from conformance.backend.child import Child, Died, Raised
from conformance.backend.discovery import open_device
from conformance.catalog.devices import Device
from conformance.catalog.ops import OPS, plain_cell
from conformance.catalog.profile import Profile
from conformance.catalog.target import Target
from conformance.files import InputError, read_text

VERSION_FILE_LIMIT = 2**14


def installed(target: Target) -> dict[str, Any]:
    """Only the variables that the profile names: the whole environment holds secrets."""
    profile = target.profile
    return {
        "libraries": libraries(target.device),
        "variables": {name: os.environ.get(name) for name in profile.variables},
        "versions": versions(profile),
    }


def versions(profile: Profile) -> dict[str, str | None]:
    """None for a file that is absent, or is no short text."""
    return {
        name: _version(source) if isinstance(source, Path) else source
        for name, source in profile.versions
    }


def libraries(device: Device) -> dict[str, str]:
    """The hash of each library that the device's calls load, and the same calls on the CPU do not."""
    if device.kind == "cpu":
        return {}
    kernels = [op.form.kernel for op in OPS.values() if not (op.wraps or op.thin)]
    calls = [(k, t) for k in kernels for t in ("float32", "int64") if not device.why_not(k, t)]
    with ThreadPoolExecutor(1) as beside:
        usual = beside.submit(_loaded_by, Device("cpu"), calls, {"CUSTOM_DEVICE_ROOT": ""})
        own = _loaded_by(device, calls, {}) - usual.result()
    return {path.name: _sha256(path) for path in sorted(own)}


def _loaded_by(
    device: Device, calls: list[tuple[str, str]], variables: dict[str, str]
) -> set[Path]:
    loaded: set[Path] = set()
    with contextlib.closing(Child(variables)) as child, contextlib.suppress(Died, Raised):
        child.call(open_device, device)
        loaded = child.call(_mapped)
        # A library may be loaded at a kernel's first call. A kernel that dies has its own cases.
        loaded = child.call(_mapped, calls, patience=60)
    return loaded


def _mapped(calls: Any = ()) -> set[Path]:
    for kernel, dtype in calls:
        cell = plain_cell(kernel, dtype)
        with contextlib.suppress(Exception):
            compile_calls(cell, cell.form).values(8)
    lines = Path("/proc/self/maps").read_text(errors="surrogateescape").splitlines()
    fields = (line.split(maxsplit=5) for line in lines)
    return {Path(f[5]) for f in fields if len(f) == 6 and "x" in f[1] and Path(f[5]).is_file()}


def _sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        for piece in iter(partial(file.read, 2**20), b""):
            digest.update(piece)
    return digest.hexdigest()


def _version(path: Path) -> str | None:
    with contextlib.suppress(InputError):
        if path.is_file():
            return " ".join(read_text(path, "version file", VERSION_FILE_LIMIT).split())
    return None
