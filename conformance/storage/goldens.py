"""The golden files: one for each stream and op, holding each distinct output once."""

import json
import re
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from conformance.catalog import releases
from conformance.catalog.dtypes import DTYPES
from conformance.catalog.ops import OPS
from conformance.catalog.target import Target
from conformance.files import MIB, InputError, read_json, write_text
from conformance.schemas import COUNT, TEXT, record

FORMAT = 1
LIMIT = 16 * MIB
PACKAGED = Path(__file__).resolve().parent.parent / "golden"
# Each digest covers the values from one of these indices to the next.
SEGMENTS = (0, 64, 4096, 65536)
KEY = ("dtype", "params", "scenario")
Golden = dict[str, Any]


class Scenario(NamedTuple):
    seed: int
    op_seed: int
    # Of consecutive calls. None stands for the sizes around the device's block and grid.
    sizes: tuple[int, ...] | None


SCENARIOS = {
    "global-seed": Scenario(42, 0, (7, 1, 5)),
    "op-seed": Scenario(42, 1234, (7, 3)),
    # Longer than one row of an H100's grid, and followed by a call that shows where it ended.
    "long-run": Scenario(2**31 - 1, 0, (300_007, 3)),
    "boundaries": Scenario(7, 0, None),
}


_CALL = record(
    size=COUNT,
    values=TEXT,
    bits={**TEXT, "pattern": "^[0-9a-fA-F]{4,16}( [0-9a-fA-F]{4,16})*$"},
    sha256=TEXT,
)
_SCHEMA = record(
    format={"const": FORMAT},
    provenance={
        "type": "object",
        "additionalProperties": record(commit=TEXT, device=TEXT, platform=TEXT),
    },
    goldens={
        "type": "array",
        "items": record(
            dtype={"enum": list(DTYPES)},
            params={"enum": sorted({op.params[0].name for op in OPS.values()})},
            scenario={"enum": list(SCENARIOS)},
            releases={"type": "array", "items": TEXT, "minItems": 1},
            seed=COUNT,
            op_seed=COUNT,
            calls={"type": "array", "items": _CALL, "minItems": 1},
        ),
    },
)


def stream_name(target: Target) -> str:
    """Everything that a stream may depend on, but for Paddle's version."""
    device = target.device
    grid = f"{device.multiprocessors}sm" if device.multiprocessors else ""
    grid += f" {device.fixed_grid}blocks" if device.fixed_grid else ""
    words = re.findall(r"[\w+]+", f"{device.kind} {device.card} {grid} {target.platform}".lower())
    return "-".join(words)


def path_of(target: Target, op: str, folder: Path | None = None) -> Path:
    return (folder or target.profile.golden or PACKAGED) / stream_name(target) / f"{op}.json"


@cache
def read(path: Path) -> dict[str, Any]:
    """A golden file; an empty one where there is none."""
    if not path.exists():
        return {"format": FORMAT, "provenance": {}, "goldens": []}
    data = read_json(path, "golden file", _SCHEMA, LIMIT)
    seen = set()
    for golden in data["goldens"]:
        golden |= {name: int(golden[name]) for name in ("seed", "op_seed")}  # 42.0 is 42 in JSON
        for call in golden["calls"]:
            call["size"] = int(call["size"])
        for release in golden["releases"]:
            key = (*(golden[name] for name in KEY), release)
            if key in seen or release not in data["provenance"]:
                fault = "comes twice" if key in seen else "has no provenance"
                raise InputError(f"{path}: damaged golden file: {' '.join(key)} {fault}")
            seen.add(key)
    return data


def held_to(recorded: list[str], version: str) -> list[str]:
    """The recorded releases whose goldens a version must match. None binds one older than all."""
    if all(releases.rank(version) < releases.rank(name) for name in recorded):
        return [version]
    return list(releases.held_to(version, recorded))


def find(target: Target, op: str, key: tuple[str, str, str]) -> tuple[Golden | None, list[str]]:
    """The golden for a dtype, parameter set and scenario, and the releases that it is taken from."""
    data = read(path_of(target, op))
    wanted = held_to(list(data["provenance"]), target.paddle)
    for golden in data["goldens"]:
        if _key(golden) == key and set(wanted) <= set(golden["releases"]):
            return golden, wanted
    return None, wanted


def merged(
    path: Path, release: str, provenance: dict[str, str], fresh: list[Golden]
) -> tuple[dict[str, Any], list[str], int]:
    """The file with `fresh` recorded for `release`; what that replaces; how many goldens are new."""
    data = json.loads(json.dumps(read(path)))
    replaced, added = [], 0
    for new in fresh:
        variants = [golden for golden in data["goldens"] if _key(golden) == _key(new)]
        same = next((g for g in variants if {**new, "releases": g["releases"]} == g), None)
        old = next((g for g in variants if release in g["releases"]), None)
        if old is not None and old is same:
            continue
        if old is not None:
            replaced.append(" ".join(_key(new)))
            old["releases"].remove(release)
        else:
            added += 1
        if same is None:
            same = {**new, "releases": []}
            data["goldens"].append(same)
        same["releases"] = sorted([*same["releases"], release], key=releases.rank)
    kept = [golden for golden in data["goldens"] if golden["releases"]]
    data["goldens"] = sorted(
        kept, key=lambda golden: (_key(golden), releases.rank(golden["releases"][0]))
    )
    if replaced or added:
        data["provenance"][release] = provenance
    return data, replaced, added


def write(path: Path, data: dict[str, Any]) -> None:
    """Indented, but with each call and each list of releases on one line."""
    text = json.dumps(data, indent=1)
    text = re.sub(r'\{\s+"size"[^{}]*\}|(?<="releases": )\[[^][]*\]', _one_line, text)
    write_text(path, text + "\n")
    read.cache_clear()


def _one_line(match: re.Match[str]) -> str:
    return json.dumps(json.loads(match[0]))


def _key(golden: Golden) -> tuple[str, ...]:
    return tuple(golden[name] for name in KEY)
