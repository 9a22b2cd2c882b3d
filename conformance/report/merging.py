"""Joins the reports of shards and of devices into one."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from conformance.files import InputError
from conformance.report.model import Report, Result, assemble, ids_digest, never_reached, same_run

# A report, and what to call it in errors.
Named = tuple[str, Report]
# The selection, shard and profile of one run, how many results it had, and whether that was all.
Part = dict[str, Any]

_FILTERS = ("ops", "dtypes", "ids")
_SHARED: dict[str, Callable[[Report], object]] = {
    "seeds": lambda r: r["run"]["seed"],
    "tiers": lambda r: r["run"]["tier"],
    "strictness": lambda r: "strict" if r["run"]["strict"] else "not strict",
    "suites": lambda r: f"{r['suite']['version']} ({r['suite']['digest']})",
    "Paddle builds": lambda r: f"{r['environment']['paddle']} ({r['environment']['commit']})",
}


def merge(named: Sequence[Named]) -> Report:
    """Raises InputError unless the reports are disjoint parts of what could be one run."""
    for what, read in _SHARED.items():
        _agree(what, [(name, read(report)) for name, report in named])
    reports = [report for _, report in named]
    runs = [report["run"] for report in reports]
    parts = [part for report in reports for part in _parts(report)]
    environment, differences = _environment(named)
    waivers, results = _results(named)
    run = {
        **runs[0],
        "started": min(run["started"] for run in runs),
        "seconds": round(sum(run.get("seconds", 0) for run in runs), 1),
        "selection": _selection(parts, results),
        "shard": None,
        "notes": list(dict.fromkeys([*(n for run in runs for n in run["notes"]), *differences])),
        "profile": next((run["profile"] for run in runs if run.get("profile")), None),
        "fixed": _fixed(runs),
        "parts": parts,
        "missing": _missing(parts),
    }
    heading = {key: reports[0][key] for key in ("format", "suite")}
    return assemble(
        {**heading, "run": run, "environment": environment, "waivers": waivers}, results
    )


def _agree(what: str, values: list[tuple[str, object]]) -> None:
    for name, value in values:
        if value != values[0][1]:
            first = f"{values[0][0]} has {values[0][1]}"
            raise InputError(f"cannot merge different {what}: {first}, but {name} has {value}")


def _parts(report: Report) -> list[Part]:
    run, results = report["run"], report["results"]
    own = {key: run.get(key) for key in ("selection", "shard", "profile", "started")}
    own |= {"results": len(results), "complete": report["verdict"]["complete"]}
    if any("host" in result for result in results) and not any(map(never_reached, results)):
        own["host"] = True
    return [{"started": run["started"], **part} for part in run.get("parts") or [own]]


def _fixed(runs: list[dict[str, Any]]) -> dict[str, list[str]]:
    joined: dict[str, list[str]] = {}
    for run in runs:
        for kind, ids in run.get("fixed", {}).items():
            joined[kind] = list(dict.fromkeys([*joined.get(kind, ()), *ids]))
    return joined


def _environment(named: Sequence[Named]) -> tuple[dict[str, Any], list[str]]:
    """All that the hosts had, and notes on where they differed harmlessly."""
    hosts = [(name, report["environment"]) for name, report in named]
    joined: dict[str, Any] = {}
    for table in ("devices", "plugins", "variables"):
        joined[table] = {k: v for _, host in hosts[::-1] for k, v in host.get(table, {}).items()}
    for device in joined["devices"]:
        cards = [(n, h["devices"][device].get("card")) for n, h in hosts if device in h["devices"]]
        _agree(f"cards as {device}", cards)
    for plugin in joined["plugins"]:
        builds = [(n, h["plugins"][plugin]) for n, h in hosts if plugin in h.get("plugins", {})]
        _agree(f"builds of {plugin}", builds)
    notes = []
    for fact in (key for key in hosts[0][1] if key not in joined):
        if len(values := sorted({str(host.get(fact) or "none") for _, host in hosts})) > 1:
            notes.append(f"The merged runs differ in {fact}: {'; '.join(values)}")
    return {**hosts[0][1], **joined}, notes


def _results(named: Sequence[Named]) -> tuple[list[dict[str, Any]], list[Result]]:
    """Each waiver once, and the results, which point to waivers by index."""
    waivers: list[dict[str, Any]] = []
    results, sources = [], dict[str, Named]()
    for name, report in named:
        own = dict(enumerate({**waiver, "used": 0} for waiver in report["waivers"]))
        waivers += [waiver for waiver in own.values() if waiver not in waivers]
        for result in report["results"]:
            if (case := result["id"]) in sources:
                first, other = sources[case]
                twice = ": they are the same run" * same_run(other, report)
                raise InputError(f"cannot merge: {first} and {name} both hold {case}{twice}")
            sources[case] = name, report
            if result["outcome"] == "waived":
                if result.get("waiver") not in own:
                    raise InputError(f"{name}: {case} is waived, but by none of its waivers")
                result = {**result, "waiver": waivers.index(own[result["waiver"]])}
            results.append(result)
    return waivers, results


def _missing(parts: list[Part]) -> dict[str, str]:
    """Each device that lacks results, and why."""
    splits, reasons = defaultdict(list), defaultdict(list)
    for part in parts:
        for device in part["selection"]["devices"]:
            splits[device, _filters(part)].append(part)
    for (device, _), own in splits.items():
        shards = [part["shard"] or (1, 1) for part in own]
        _agree(f"splits of {device}", [(f"shard {i}/{n}", f"{n} parts") for i, n in shards])
        count, present = shards[0][1], {index for index, _ in shards}
        if absent := [f"{i}/{count}" for i in range(1, count + 1) if i not in present]:
            reasons[device].append(f"missing shard{'s' * (len(absent) > 1)} {', '.join(absent)}")
        for part, (index, _) in zip(own, shards, strict=True):
            if not part["complete"] and not part.get("host"):  # its results say why
                which = f"shard {index}/{count}" if count > 1 else "its run"
                reasons[device].append(f"{which} did not finish")
        # Hosts with different devices chose different cases, so their counts do not add up.
        chosen, held = [p["selection"] for p in own], sum(p["results"] for p in own)
        countable = all(s["digest"] == chosen[0]["digest"] and not s["filtered"] for s in chosen)
        if countable and not absent and held != chosen[0]["cases"]:
            reasons[device].append(f"the reports hold {held:,} of {chosen[0]['cases']:,} cases")
    return {device: "; ".join(why) for device, why in reasons.items()}


def _filters(part: Part) -> tuple[tuple[str, ...], ...]:
    return tuple(tuple(sorted(part["selection"][key])) for key in _FILTERS)


def _selection(parts: list[Part], results: list[Result]) -> dict[str, Any]:
    """The smallest that covers every part. It counts as filtered if the parts chose otherwise."""
    chosen = [part["selection"] for part in parts]

    def union(key: str) -> list[str]:
        everything = not all(selection[key] for selection in chosen)
        return [] if everything else list(dict.fromkeys(w for s in chosen for w in s[key]))

    same = len({selection["digest"] for selection in chosen}) == 1
    selection = {
        **{key: union(key) for key in ("devices", *_FILTERS)},
        "cases": chosen[0]["cases"] if same else len(results),
        "digest": chosen[0]["digest"] if same else ids_digest(r["id"] for r in results),
        "filtered": any(s["filtered"] for s in chosen) or len(set(map(_filters, parts))) > 1,
    }
    if selection["filtered"]:
        # Runs with different -k share out the same planned cases.
        planned = {(p["selection"]["digest"], str(p["shard"])): _planned(p) for p in parts}
        if None not in planned.values():
            selection["planned"] = sum(filter(None, planned.values()))
    return selection


def _planned(part: Part) -> int | None:
    """How many cases it had before pytest's own filters. An older report's shard does not say."""
    selection = part["selection"]
    if not selection["filtered"]:
        return part["results"]
    return selection.get("planned", None if part["shard"] else selection["cases"])
