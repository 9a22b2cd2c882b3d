"""Is the backend on this machine the one that a bundle certifies? A bundle is only read as data."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from conformance.backend.installed import installed
from conformance.catalog.case import Case
from conformance.catalog.target import Target
from conformance.certification import bundle
from conformance.files import InputError
from conformance.report.model import RED, Result
from conformance.runner.plan import Plan, group
from conformance.runner.supervisor import Supervisor

# These choose cards, memory and logs, and no value depends on them.
_HARMLESS = re.compile(
    r"CUSTOM_DEVICE_ROOT|\w+_VISIBLE_DEVICES"
    r"|FLAGS_(selected_\w+|allocator_strategy|\w*memory\w*|call_stack_level|log\w+|v|vmodule)"
)
_BUILD = {"paddle": "Paddle's version", "commit": "Paddle's commit", "platform": "the platform"}


def differences(contents: bundle.Contents, plan: Plan, target: Target) -> Iterator[str]:
    """In what is installed and set."""
    then, now = contents.report["environment"], plan.machine.facts
    for key, what in _BUILD.items():
        yield from _compared(what, {"": then[key]}, {"": now[key]})
    yield from _compared("the card", {"": contents.subject.device.card}, {"": target.device.card})
    yield from _compared("the plug-in", then["plugins"], now["plugins"], digests=True)
    named = contents.subject.profile.variables  # compared below
    flags = [
        {
            name: value
            for name, value in facts["variables"].items()
            if not (name in named or _HARMLESS.fullmatch(name))
        }
        for facts in (then, now)
    ]
    yield from _compared("the variable", flags[0], flags[1])
    if recorded := contents.manifest.get("installed"):
        here = installed(target)
        libraries = [
            {name: digest for name, digest in own["libraries"].items() if name not in plugins}
            for own, plugins in ((recorded, then["plugins"]), (here, now["plugins"]))
        ]
        yield from _compared("the library", libraries[0], libraries[1], digests=True)
        # The bundle chooses which to read, so what they hold here is not printed.
        yield from _compared("the variable", recorded["variables"], here["variables"], private=True)
        yield from _compared("the version of", recorded["versions"], here["versions"], private=True)


def unchecked(contents: bundle.Contents) -> Iterator[str]:
    """What the customer must compare."""
    if "installed" not in contents.manifest:
        yield "the bundle is too old to record the plug-in's libraries or the vendor's variables"
    for name, source in contents.subject.profile.versions:
        if not isinstance(source, Path):
            yield f"the vendor states that {name} was {source}"


def _compared(
    what: str,
    then: Mapping[str, Any],
    now: Mapping[str, Any],
    digests: bool = False,
    private: bool = False,
) -> Iterator[str]:
    def shown(value: str | None) -> str:
        return "absent" if value is None else f"sha256 {value[:16]}" if digests else repr(value)

    for name in sorted({*then, *now}):
        if (old := then.get(name)) != (new := now.get(name)):
            here = "something else" if private and new is not None else shown(new)
            yield f"{f'{what} {name}'.strip()} was {shown(old)}, and is {here} here"


def replay(contents: bundle.Contents, plan: Plan, target: Target) -> tuple[int, list[str]]:
    """Runs the bundle's golden cases, and its kernels' seeding cases. Their number, and the faults."""
    recorded = {r["id"].rpartition("/")[0]: r for r in contents.report["results"]}
    pairs = [
        (case, then)
        for case in plan.cases()
        if (then := recorded.get(case.id.rpartition("/")[0])) and _is_replayed(case, then)
    ]
    pairs.sort(key=lambda pair: group(pair[0]))  # so that a second process is started once
    faults: dict[tuple[str, str], list[Case]] = defaultdict(list)
    with contextlib.closing(Supervisor(plan)) as supervisor:
        for case, then in pairs:
            if fault := _fault(then, supervisor.run(case)):
                faults[fault, case.op or ""].append(case)
    lines = [
        f"{op} {' '.join(dict.fromkeys(case.dtype or '' for case in cases))}: {fault}"
        for (fault, op), cases in faults.items()
    ]
    return len(pairs), sorted(lines, key=lambda line: "stream" in line)


def _is_replayed(case: Case, then: Result) -> bool:
    """A wrapper's seeding is that of its kernel."""
    cell = case.cell
    seeding = then["area"] == "seeding" and then["level"] == "MUST" and cell and not cell.wraps
    return then["outcome"] != "unsupported" and bool(then["area"] == "golden" or seeding)


def _fault(then: Result, now: Result) -> str | None:
    cause = now["detail"].partition("\n")[0]
    if now["outcome"] == "not-run":
        raise InputError(f"{now['id']} could not be run: {cause}")
    if now["outcome"] == "unsupported":
        return f"cannot be judged here: {cause}"
    if now["area"] == "golden":
        # A digest is of all that the case drew, so it serves where there is no golden.
        same = now.get("digest") == then.get("digest") and now["outcome"] not in RED
        return None if same else "the stream is not the certified one"
    worse = now["outcome"] in (*RED, "waived") and then["outcome"] != "waived"
    return f"{now['requirement']} fails here: {cause}" if worse else None


def on_this_machine(contents: bundle.Contents, folder: Path, plan: Plan) -> tuple[Plan, Target]:
    """The plan, under the bundle's profile. Its goldens are the bundle's own, wherever it points."""
    profile = replace(contents.subject.profile, golden=folder / bundle.GOLDEN, waivers=())
    (found,) = plan.targets.values()
    target = found.under(profile)
    return replace(plan, profile=profile, targets={target.device.name: target}), target
