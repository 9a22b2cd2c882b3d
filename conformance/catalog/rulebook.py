"""The rules that outcomes follow: levels, releases, required kernels, needs and known defects.

A rulebook is read from a table of plain data. The runner's table is made from the catalog, and
the verifier's is a must-pass list, which is the same table as it was frozen.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from conformance.catalog import needs, releases
from conformance.catalog.case import Case
from conformance.catalog.defects import DEFECTS
from conformance.catalog.defects.record import Defect
from conformance.catalog.devices import KINDS, MANDATORY, Device
from conformance.catalog.flags import GAPS, Gap
from conformance.catalog.levels import CORE, LEVELS
from conformance.catalog.op import Cell, Form, Op, Params
from conformance.catalog.ops import KERNELS, OPS, op_names
from conformance.catalog.requirements import REQUIREMENTS
from conformance.catalog.scenarios import SCENARIO_OF
from conformance.streams import cpu, cuda

PLUGIN = "plugin"
Table = dict[str, Any]


class Rulebook:
    def __init__(self, table: Table) -> None:
        self.table = table
        self.mandatory = [(op, dtype) for op, dtype in table["mandatory"]]
        # A list that is older than a level is held to today's.
        levels = LEVELS | {CORE: self.mandatory} | table.get("levels", {})
        self.levels = {name: [(op, t) for op, t in cells] for name, cells in levels.items()}
        # These ops cannot be called: they hold only their kernels, dtypes and parameter sets.
        self.ops = {name: _op_from(name, row) for name, row in table["ops"].items()}
        self.defects = {row["id"]: Defect.from_row(row) for row in table["defects"]}
        self.gaps = [Gap(**row) for row in table.get("gaps", ())]

    def kind_of(self, device: Device) -> str:
        return device.kind if device.kind in self.table["kinds"] else PLUGIN

    def level_of(self, case: Case) -> str:
        _, level = self.table["requirements"][case.requirement]
        return level

    def needs_of(self, case: Case) -> list[str]:
        return list(self.table["needs"].get(f"{case.requirement}/{case.check}", ()))

    def helpers_of(self, case: Case) -> list[str]:
        return list(self.table["helpers"].get(f"{case.requirement}/{case.check}", ()))

    def scenario_of(self, case: Case) -> str | None:
        return self.table.get("scenarios", {}).get(f"{case.requirement}/{case.check}")

    def kernels_of(self, case: Case) -> list[tuple[str, str]]:
        """The kernels, each with its dtype, that must run on the device to judge the case."""
        cell, wanted = case.cell, self.needs_of(case)
        if needs.FALLBACK in wanted:
            return []
        if cell is None:
            words = (need.split() for need in wanted if need.startswith("kernel "))
            return [(kernel, dtype) for _, kernel, dtype in words]
        op, kernels = cell.op, [(kernel, cell.kernel_dtype) for kernel in cell.form.kernels]
        if needs.BACKWARD in wanted and op.backward and cell.form.kernel == op.form.kernel:
            kernels.append((op.backward, cell.dtype))
        if needs.TWIN in wanted and op.twin:
            kernels.append((self.ops[op.twin].form.kernel, cell.dtype))
        return kernels

    def borrowed_by(self, case: Case) -> list[tuple[str, str]]:
        """The random kernels of other ops that the case draws from, each with its dtype."""
        cell, wanted = case.cell, self.needs_of(case)
        if cell and needs.TWIN in wanted and cell.op.twin:
            return [(self.ops[cell.op.twin].form.kernel, cell.dtype)]
        return [("uniform", "float32")] if needs.UNIFORM in wanted else []


@cache
def live() -> Rulebook:
    """The rulebook of today's catalog."""
    return Rulebook(
        {
            "mandatory": MANDATORY,
            "levels": LEVELS,
            "releases": releases.RELEASES,
            "platform": releases.PLATFORM,
            "apis": releases.API_SINCE,
            "requirements": {name: [r.area, r.level] for name, r in REQUIREMENTS.items()},
            "kernels": KERNELS,
            "op_names": {word: " ".join(ops) for word, ops in sorted(op_names().items())},
            "ops": {name: _op_row(op) for name, op in OPS.items()},
            "kinds": {kind: _kind_row(kind) for kind in (*KINDS, PLUGIN)},
            "modelled": {
                kernel: [" ".join(dtypes), _since(releases.cuda_model_holds, kernel, 0)]
                for kernel, (_, dtypes) in cuda.KERNELS.items()
                if kernel in KERNELS
            },
            "modelled_on_cpu": {
                kernel: [" ".join(dtypes), releases.CPU_MODEL_SINCE]
                for kernel, (_, dtypes) in cpu.KERNELS.items()
            },
            "needs": needs.NEEDS,
            "helpers": needs.HELPERS,
            "scenarios": SCENARIO_OF,
            "gaps": [gap._asdict() for gap in GAPS],
            "defects": [defect.row() for defect in DEFECTS.values()],
        }
    )


def _since(holds: Callable[..., object], *arguments: Any) -> str | None:
    """The first release for which holds(*arguments, release)."""
    return next((release for release in releases.RELEASES if holds(*arguments, release)), None)


def _op_row(op: Op) -> Table:
    cells = [Cell(op, op.dtypes[0], params) for params in op.params]
    since = {cell.params.name: _since(releases.form_in, cell) for cell in cells}
    plain = (op.form.operand or "paddle.empty").startswith("paddle.empty")
    return {
        "kernel": op.form.kernel,
        "backward": op.backward,
        "twin": op.twin,
        "own_kernel": op.own_kernel,
        "thin": op.thin,
        # Whether Python builds the call or its operand from further kernels.
        "composite": op.wraps or not plain,
        "helpers": op.form.helpers,
        "dtypes": " ".join(op.dtypes),
        "sets": " ".join(since),
        "since": {name: first for name, first in since.items() if first != releases.OLDEST},
        "kernels": {
            cell.params.name: [cell.form.kernel, cell.form.kernel_dtype, *cell.form.more_kernels]
            for cell in cells
            if cell.form.kernel != op.form.kernel
            or cell.form.kernel_dtype
            or cell.form.more_kernels
        },
    }


def _op_from(name: str, row: Table) -> Op:
    def form(kernel: str, dtype: str | None = None, *more: str) -> Form:
        helpers = tuple(row.get("helpers", ()))
        return Form(kernel, "", None, kernel_dtype=dtype, helpers=helpers, more_kernels=more)

    own = [row["kernel"]]
    params = tuple(Params(s, form=form(*row["kernels"].get(s, own))) for s in row["sets"].split())
    dtypes = tuple(row["dtypes"].split())
    others = {key: row[key] for key in ("backward", "twin", "own_kernel", "thin") if key in row}
    return Op(name, form(*own), params, dtypes, (), **others)


def _kind_row(kind: str) -> Table:
    """Its key "owes" has the ops and dtypes that Paddle ships for it, each with its first release."""
    required: dict[str, dict[str, str | None]] = {}
    for op in OPS.values():
        for dtype in op.dtypes:
            since = _since(releases.has_kernel, kind, op.form.kernel, dtype)
            if dtype in op.shipped.get(kind, ()) or not since:  # None excuses it from a level
                required.setdefault(op.name, {})[dtype] = since
    traits = Device(kind).traits
    engines = {kernel or "": engine for kernel, engine in traits.engines.items()}
    return {"engines": engines, "no_backward": traits.no_backward, "owes": required}
