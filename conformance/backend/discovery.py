"""Learns from a child process which Paddle, devices and kernels there are."""

import contextlib
import difflib
import hashlib
import os
import platform
import sys
from collections import defaultdict
from dataclasses import asdict, dataclass, replace
from importlib import metadata
from pathlib import Path
from typing import Any

from conformance.backend.child import Child, Died, Raised
from conformance.backend.host import HostTrouble
from conformance.backend.lazy import paddle
from conformance.backend.probes.dispatch import black_listed
from conformance.catalog import flags
from conformance.catalog.devices import KINDS, Device, threads_per_multiprocessor
from conformance.catalog.dtypes import BF16, DTYPE_NAMES
from conformance.catalog.needs import STRIDED_HELPERS as STRIDED_HELPERS
from conformance.catalog.ops import KERNELS, RANDOM_NAME, REACHABLE
from conformance.files import InputError

INSTALL = "pip install paddlepaddle setuptools, or install your vendor's build"
_VARIABLES = ("FLAGS_", "CUSTOM_DEVICE_", "XPU_", "CUDA_VISIBLE_DEVICES")
# Before Paddle is imported, which sets some flags itself.
_GIVEN = dict(os.environ)
_DRIVER = Path("/sys/module/nvidia/version")


@dataclass(frozen=True)
class Machine:
    # Versions, platform and variables, as they go into the report.
    facts: dict[str, Any]
    devices: list[Device]
    # Card 0 of each kind that Paddle has kernels for, but of which the host has none.
    absent: list[Device]

    def environment(self, devices: list[Device]) -> dict[str, Any]:
        return {**self.facts, "devices": {device.name: asdict(device) for device in devices}}


def discover(lent: Child | None = None) -> Machine:
    """In a process of its own, or in one that is left open. Raises InputError if Paddle is broken."""
    with contextlib.nullcontext(lent) if lent else contextlib.closing(Child()) as child:
        try:
            facts, kinds = child.call(_survey)
        except HostTrouble as trouble:
            raise HostTrouble(f"Paddle cannot start: {trouble}", trouble.detail) from None
        except Died as death:
            raise InputError(f"Paddle cannot start: {death}\n{death.output}".strip()) from None
        except Raised as error:
            cause = str(error).strip().rpartition("\n    ")[2].partition("\n")[2].strip()[:600]
            if "No module named 'paddle'" in cause:
                raise InputError(
                    f"Paddle is not installed for {sys.executable}: {INSTALL}"
                ) from None
            raise InputError(f"Paddle is broken: {cause}\nTo reinstall: {INSTALL}") from None
        devices = [replace(kind, index=index) for kind in kinds for index in range(kind.cards)]
        devices = _described(devices, child)
    facts["variables"] = {k: v for k, v in sorted(os.environ.items()) if k.startswith(_VARIABLES)}
    return Machine(facts, devices, [kind for kind in kinds if not kind.cards])


def _described(devices: list[Device], child: Child) -> list[Device]:
    """A plug-in need not describe its cards, and may fail in any way when asked to.

    An op list is different: without it, kernels that run on the CPU would pass for the card's.
    """
    described = []
    with contextlib.ExitStack() as children:
        for device in devices:
            if not child.usable:
                child = children.enter_context(contextlib.closing(Child()))
            try:
                described.append(child.call(_describe, device, patience=120))
            except (Died, Raised) as error:
                if device.traits.op_list:
                    cause = str(error).strip().splitlines()[-1]
                    raise InputError(
                        f"cannot read the op list of {device.name}, which says what runs on the "
                        f"card and what on the CPU: {cause}"
                    ) from None
                described.append(device)
    return described


def open_device(device: Device) -> None:
    os.environ.setdefault(*flags.PORTABLE_MKL)  # read at MKL's first call
    paddle.set_device(device.name)
    paddle.set_flags({name: value for name, (value, _) in flags.OVERRIDDEN.items()})


def _flags_set() -> list[str]:
    """As Paddle read them. A few are read from the environment by its Python code alone."""
    known, found = paddle.base.core.globals(), []
    for name in sorted({*filter(flags.RELEVANT.fullmatch, _GIVEN), *flags.USUAL}):
        value = known[name] if name in known.keys() else _GIVEN.get(name, flags.USUAL.get(name))  # noqa: SIM118
        value = str(int(value) if isinstance(value, bool) else value)
        if name in _GIVEN or value != flags.USUAL[name]:
            found.append(f"{name}={value}")
    return found


def _survey() -> tuple[dict[str, Any], list[Device]]:
    core = paddle.base.core
    registry: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for kernel, keys in core._get_registered_phi_kernels("all").items():
        for key in keys:
            backend, *_, dtype = (part.strip() for part in key.strip("()").split(","))
            registry[backend][kernel].add(dtype)
    built = [kind for kind, traits in KINDS.items() if traits.backends[0] in registry]
    plugins = paddle.device.get_all_custom_device_type() or []
    return _facts(), [_first_card(Device(kind), registry) for kind in [*built, *plugins]]


def _first_card(device: Device, registry: dict[str, dict[str, set[str]]]) -> Device:
    kernels: dict[str, set[str]] = defaultdict(set)
    for backend in device.backends:
        for kernel, dtypes in registry[backend].items():
            kernels[kernel] |= dtypes
    strangers = sorted(set(kernels) - set(registry["CPU"]) - set(KERNELS))
    near = {
        kernel: sorted(
            {*difflib.get_close_matches(kernel, strangers, cutoff=0.8)}
            | {
                name
                for name in strangers
                if name in (f"{kernel}_random", f"{kernel}_", kernel.upper())
            }
        )
        for kernel in KERNELS
    }
    wanted = (*KERNELS, *STRIDED_HELPERS)
    rocm = device.kind == "gpu" and paddle.is_compiled_with_rocm()
    return replace(
        device,
        cards=eval(device.source(device.traits.count), {"paddle": paddle}),
        kernels={
            k: sorted(kernels[k]) for k in sorted(kernels) if k in wanted or RANDOM_NAME.search(k)
        },
        near_misses={kernel: names for kernel, names in near.items() if names},
        black_listed=black_listed(device.traits.black_list),
        flags=_flags_set(),
        rocm=rocm,
        uncallable=[k for k, test in REACHABLE.items() if not eval(test, {"paddle": paddle})],
        fixed_grid=_fixed_grid() if device.kind == "gpu" or device.family else 0,
        cinn=device.kind == "gpu" and not rocm and paddle.is_compiled_with_cinn(),
    )


def _fixed_grid() -> int:
    """Releases up to 3.3.1 do not have this flag, and ignore its variable."""
    known, flag = paddle.base.core.globals(), "FLAGS_deterministic_rng"
    return int(known[f"{flag}_grid"]) if flag in known.keys() and known[flag] else 0  # noqa: SIM118


def _with_op_list(device: Device) -> Device:
    core, traits = paddle.base.core, device.traits
    generation = eval(device.source(traits.generation or ""), {"paddle": paddle})
    dtypes_of = eval(traits.op_list or "", {"paddle": paddle})
    listed: dict[str, set[str]] = defaultdict(set)
    for name in {*core.get_all_op_names(), *KERNELS}:  # the list uses ops' old names
        if (kernel := core._get_phi_kernel_name(name)) in KERNELS:
            for dtype in dtypes_of(name, generation):
                listed[kernel].update(DTYPE_NAMES.get(str(dtype).rpartition(".")[2].lower(), ()))
    # A transpose only changes strides, and Paddle picks that kernel before it reads the list.
    kernels = [kernel for kernel in KERNELS if not kernel.startswith("transpose")]
    unlisted = {k: sorted(set(device.kernels.get(k, ())) - listed[k]) for k in kernels}
    return replace(device, card=str(generation).rpartition(".")[2], unlisted=unlisted)


def _describe(device: Device) -> Device:
    if device.traits.op_list:
        return _with_op_list(device)
    if not device.traits.properties:
        return device
    card = eval(device.source(device.traits.properties), {"paddle": paddle})
    device = replace(device, card=card.name, memory=card.total_memory)
    if device.rocm or not card.major:
        return device
    return replace(
        device,
        multiprocessors=card.multi_processor_count,
        threads_per_multiprocessor=threads_per_multiprocessor(card.major, card.minor),
        lacks=[BF16] if device.kind == "gpu" and card.major < 8 else [],
    )


def _facts() -> dict[str, Any]:
    maps = Path("/proc/self/maps")
    loaded = maps.read_text(errors="replace") if maps.exists() else "libc++"
    library = "libstdc++" if "libstdc++" in loaded else "libc++"
    root = os.environ.get("CUSTOM_DEVICE_ROOT")
    return {
        "paddle": paddle.__version__,
        "commit": paddle.version.commit,
        "platform": f"{sys.platform}-{platform.machine()}-{library}",
        "libc": " ".join(platform.libc_ver()),
        "python": platform.python_version(),
        **{name: metadata.version(name) for name in ("numpy", "scipy", "pytest")},
        "cuda": str(paddle.version.cuda()) if paddle.is_compiled_with_cuda() else "",
        "driver": _DRIVER.read_text().strip() if _DRIVER.exists() else "",
        "plugins": {
            path.name: hashlib.sha256(path.read_bytes()).hexdigest()
            for path in (sorted(Path(root).glob("*.so")) if root else [])
        },
    }
