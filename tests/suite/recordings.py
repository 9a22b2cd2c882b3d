"""Checks the values in a golden file against a model. It runs in a kernel process."""

import math

import numpy as np

from conformance.backend.calls import compile_calls
from conformance.catalog.op import Cell
from conformance.catalog.ops import OPS
from conformance.catalog.releases import NEWEST
from conformance.checks.replay import predicted
from conformance.stats import formats
from conformance.storage import goldens
from conformance.streams import CpuStream, CudaStream


def disagreements(path, card):
    """For each golden of the newest release that the model covers, whether a value differs."""
    op, found = OPS[path.stem], {}
    for golden in (g for g in goldens.read(path)["goldens"] if NEWEST in g["releases"]):
        cell, op_seed = Cell(op, golden["dtype"], op.params[0]), golden["op_seed"]
        stream = CudaStream(golden["seed"], card) if card else CpuStream(golden["seed"])
        if not (cell.form.model and stream.covers(cell.form.model.op, cell.dtype, op_seed)):
            continue
        operand, key = compile_calls(cell, cell.form).operand, (cell.dtype, golden["scenario"])
        found[key] = False
        for call in golden["calls"]:
            x, size = operand([call["size"]]), call["size"] * math.prod(cell.form.trailing)
            output = predicted(stream, cell, cell.params.values, x, size, op_seed)
            found[key] |= bool(len(output.mismatches(recorded(call, cell))))
    return found


def recorded(call, cell):
    dtype = formats.part_of(cell.form.returns or cell.dtype)
    raw = formats.encode([], dtype)
    words = np.array([int(word, 16) for word in call["bits"].split()], formats.words(raw).dtype)
    values = formats.decode(words.view(raw.dtype), dtype)
    return values.astype("float64").view("complex128") if "complex" in cell.dtype else values
