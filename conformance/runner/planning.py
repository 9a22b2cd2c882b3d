"""Makes a plan from the --rng-* options, checked against the machine."""

import datetime
import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from conformance.backend.child import Child
from conformance.backend.discovery import Machine, discover
from conformance.catalog.apis import subject_names
from conformance.catalog.case import Case
from conformance.catalog.devices import Device
from conformance.catalog.dtypes import DTYPE_NAMES, F32
from conformance.catalog.names import resolve_names
from conformance.catalog.ops import OPS
from conformance.catalog.profile import Profile
from conformance.catalog.target import Target
from conformance.catalog.tiers import DEFAULT_SEED, TIERS
from conformance.files import InputError, unknown
from conformance.report import folder
from conformance.runner import matrix
from conformance.runner.options import refuse_windows
from conformance.runner.plan import Plan
from conformance.storage import goldens
from conformance.storage.profiles import read_profile

MAX_SHARDS = 10_000


class NoDevice(InputError):
    """This machine has no device of that name."""


def make_plan(options: Any, child: Child | None = None) -> Plan:
    """From a namespace of --rng-* options, any of which may be absent. Raises InputError.

    The devices are learnt in `child`, if one is given.
    """

    def given(name: str) -> Any:
        return getattr(options, f"rng_{name}", None)

    refuse_windows()
    tier = "quick" if given("tier") is None else given("tier").strip().lower()
    if tier not in TIERS:
        raise InputError(f"--rng-tier: {unknown('tier', tier, TIERS)}")
    ops = resolve_names("op", given("op") or [], subject_names())
    dtypes = resolve_names("dtype", given("dtype") or [], DTYPE_NAMES)
    named = [_case(text) for text in given("case") or []]
    if tier == "deep" and not named:
        dtypes = dtypes or (
            (F32,) if all(op in OPS and F32 in OPS[op].dtypes for op in ops) else ()
        )
        ops = ops or tuple(name for name, op in OPS.items() if op.core)
    seed = _whole("--rng-seed", given("seed"), DEFAULT_SEED, 0)
    patience = _whole("--rng-timeout", given("timeout"), TIERS[tier].patience, 1)
    shard = None if given("shard") is None else _shard(given("shard"))
    profile = Profile() if given("profile") is None else read_profile(Path(given("profile")))

    with ThreadPoolExecutor(1) as beside:  # while Paddle is imported
        warm = beside.submit(matrix.warm_up)
        machine, started = discover(child), datetime.datetime.now(datetime.timezone.utc)
    warm.result()
    machine.facts["variables"] |= {k: os.environ[k] for k in profile.variables if k in os.environ}
    devices = choose_devices(machine, given("device") or [case.device for case in named])
    if profile.device and profile.device not in (device.kind.lower() for device in devices):
        kinds = dict.fromkeys(device.kind for device in devices)
        raise InputError(
            f"{given('profile')}: at device: {unknown('device', profile.device, kinds)}"
        )
    targets = {d.name: target_of(d, machine.facts, profile, started.date()) for d in devices}
    plan = Plan(
        machine=machine,
        targets=targets,
        profile=profile,
        started=started,
        tier=tier,
        seed=seed,
        strict=bool(given("strict")),
        patience=patience,
        report=Path(given("report") or folder.DEFAULT).absolute(),
        ops=ops,
        dtypes=dtypes,
        ids=tuple(case.id for case in named),
        shard=shard,
    )
    _check_selection(plan)
    return plan


def target_of(
    device: Device, facts: dict[str, Any], profile: Profile, day: datetime.date
) -> Target:
    plain = Target(device, facts["paddle"], facts["commit"], facts["platform"], day)
    return plain.under(profile) if profile.device == device.kind.lower() else plain


def choose_devices(machine: Machine, words: list[str]) -> list[Device]:
    by_name = {device.name: device for device in machine.devices}
    first = [device for device in machine.devices if device.index == 0]
    root = os.environ.get("CUSTOM_DEVICE_ROOT")
    no_plugin = root and not any(device.family for device in machine.devices)
    lost = f"CUSTOM_DEVICE_ROOT is {root}, but Paddle found no plug-in with a card there"
    if no_plugin and (not words or "all" in ",".join(words).lower().split(",")):
        raise InputError(f"{lost}. Correct it, unset it, or pass --rng-device cpu.")
    names: dict[str, tuple[str, ...]] = {
        **{device.kind.lower(): (device.name,) for device in first},
        **{name.lower(): (name,) for name in by_name},
        "all": tuple(by_name),
    }
    try:
        return [by_name[name] for name in resolve_names("device", words, names)] or first
    except InputError:
        asked = [part.strip() for word in words for part in word.split(",")]
        absent = next(
            part for part in asked if part.lower() not in names and (part or not any(asked))
        )
        kind = absent.lower().partition(":")[0]
        why = f" ({lost})" if no_plugin else ""
        if not root and kind not in names:
            why = " (for a plug-in, set CUSTOM_DEVICE_ROOT to the folder of its library)"
        if any(device.kind.lower() == kind for device in machine.absent):
            why = f" (this Paddle is built for {kind}, but sees no such card)"
        elif kind in ("gpu", "xpu") and kind not in names:
            why = f" (Paddle {machine.facts['paddle']} is not built for {kind})"
        raise NoDevice(f"no device {absent!r} here{why}. Valid: {', '.join(names)}") from None


def _check_selection(plan: Plan) -> None:
    cases = [c for c in plan.unsharded() if c.requirement != "CONTRACT-WAIVERS" or c.id in plan.ids]
    if missing := set(plan.ids) - {case.id for case in cases}:
        raise InputError(f"no case has the id {min(missing)} with these options")
    if not cases:
        dtypes = {op: ", ".join(OPS[op].dtypes) if op in OPS else "no dtype" for op in plan.ops}
        held = "; ".join(f"{op} has {own}" for op, own in dtypes.items())
        raise InputError(f"the selection matches no case: {held}")
    if not plan.cases():
        raise InputError("this shard has no case: the selection is too small for so many shards")
    for device, op in {(case.device, case.op) for case in cases if case.op}:
        goldens.read(goldens.path_of(plan.targets[device], op))


def _case(text: str) -> Case:
    case = Case.parse(text.strip())
    if case is None:
        raise InputError(f"{text!r} is not a case id: requirement/check/op/dtype/parameters/device")
    return case


def _whole(option: str, text: str | None, default: int, least: int) -> int:
    if text is None:
        return default
    if not re.fullmatch(r"\s*-?[0-9]{1,30}\s*", text) or int(text) < least:
        raise InputError(f"{option} takes a whole number from {least} up, not {text!r}")
    return int(text)


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*([0-9]{1,9})\s*/\s*([0-9]{1,9})\s*", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]) <= MAX_SHARDS:
        raise InputError(f"--rng-shard takes I/N with 1 <= I <= N <= {MAX_SHARDS}, not {text!r}")
    return int(match[1]), int(match[2])
