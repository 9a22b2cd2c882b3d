"""A real format-1 report, and edited copies of it."""

import copy
import json
from pathlib import Path

from conformance.report.model import assemble, write_report

# Written by release 0.1.0 on Paddle 3.3.1, with the zoo's lag_one fault. Never regenerate it:
# it stands for the reports that people keep.
KEPT = Path(__file__).with_name("format-1.json")
LAW = "DIST-LAW/law/gaussian/float32/shifted/cpu"
GOLD = "GOLD-BITS/bits-global-seed/gaussian/float32/shifted/cpu"
KNOWN = "DIST-LAW/law/random/int64/below-switch/cpu"
LAG = "INDEP-LAG/lags/gaussian/float32/shifted/host_npu:0"
WAIVED = "INDEP-LAG/lags/gaussian/float32/op-seed/host_npu:0"
BITS = "GOLD-BITS/bits-global-seed/gaussian/float32/shifted/host_npu:0"


def kept(edits=None, **run):
    """`edits` maps an id to the keys to change, or to None to drop the case."""
    report, edits = json.loads(KEPT.read_text()), edits or {}
    report["run"] |= run
    results = [r | edits.get(r["id"], {}) for r in report["results"] if edits.get(r["id"], True)]
    return assemble(report, results)


def case(report, name):
    return next(result for result in report["results"] if result["id"] == name)


def copies(name, count, **keys):
    """A report of `count` cases like the named one."""
    report = kept()
    model = case(report, name) | keys
    head, _, device = name.rsplit("/", 2)
    made = [{**model, "id": f"{head}/set{n}/{device}", "params": f"set{n}"} for n in range(count)]
    return assemble(report, copy.deepcopy(made) if count < 100 else made)


def saved(folder, report):
    write_report(folder, report)
    return str(folder)
