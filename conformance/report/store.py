"""Reads the reports that people keep."""

import json
from pathlib import Path
from typing import Any

from conformance.files import MIB, InputError, read_json, validate
from conformance.report.folder import PREVIOUS, UNFINISHED, report_file
from conformance.report.model import Report

SIZE_LIMIT = 256 * MIB
SCHEMA = json.loads(Path(__file__).with_name("report.schema.json").read_text("utf-8"))

_HEADING = {**SCHEMA, "properties": {**SCHEMA["properties"], "results": {"type": "array"}}}
_RESULT = {"$defs": SCHEMA["$defs"], "$ref": "#/$defs/result"}
# The keys of a result whose values the schema limits by more than their type.
_WORDS = ("outcome", "level", "kind")


def read_report(path: Path) -> Report:
    """From a report's folder or its file. Raises InputError unless it follows the schema."""
    file = report_file(path)
    kept = [file.with_name(file.name + ending) for ending in (PREVIOUS, UNFINISHED) if file.name]
    if not file.exists() and (earlier := [old.name for old in kept if old.exists()]):
        raise InputError(
            f"{file}: cannot read the report: the last run or merge into this folder ended "
            f"before it wrote one. Earlier results are in {' and '.join(earlier)}"
        )
    report: Report = read_json(file, "report", _HEADING, SIZE_LIMIT)
    run = report["run"]
    run["seed"] = int(run["seed"])  # 42.0 is 42 in JSON
    for part in (run, *run.get("parts", ())):
        part["shard"] = part["shard"] and [int(number) for number in part["shard"]]
    # Validating every result takes ten times as long as validating one of each shape.
    shapes = set()
    for index, result in enumerate(report["results"]):
        if (shape := _shape(result)) not in shapes:
            shapes.add(shape)
            validate(result, _RESULT, f"{file}: not a valid report: in results[{index}]")
    return report


def _shape(value: Any, depth: int = 5) -> object:
    """All that the schema of a result can tell apart."""
    if isinstance(value, dict) and depth:
        return tuple(
            (key, repr(item) if key in _WORDS else _shape(item, depth - 1))
            for key, item in value.items()
        )
    if isinstance(value, list) and depth:
        return frozenset(_shape(item, depth - 1) for item in value)
    return type(value)
