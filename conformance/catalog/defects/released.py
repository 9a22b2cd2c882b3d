"""What the modules current, older and cuda gave when they were released."""

import importlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from conformance.catalog.defects.record import LAW_SYMPTOMS, Sign, off_by
from conformance.catalog.defects.words import TRUNCATED
from conformance.moved import moved_to

# Where the constants went that are still in use.
_HOMES = {
    **dict.fromkeys(("ALL", "IN_PADDLES_KERNEL", "IN_THE_EXAMPLE", "ON_CUDA_TOO"), "words"),
    "BERNOULLI_": "values.counts",
    "FAR_IN_FP32": "values.truncated",
    "OP_SEEDED": "streams",
}


def narrowed(ks: float, ops: str) -> Sign:
    sign = off_by(ks, ops, params="needs-fp64", cases="DIST-PARAMETERS")
    return replace(sign, symptoms=f"{LAW_SYMPTOMS} outlier impossible")


def far(ks: float, dtypes: str, params: str) -> Sign:
    sign = off_by(ks, TRUNCATED, dtypes, params, "DIST-FAR")
    return replace(sign, symptoms=f"{LAW_SYMPTOMS} outlier")


def by_letters(letters: str) -> Callable[[str], Any]:
    def find(name: str) -> Any:
        if name in _HOMES:
            return moved_to(f"{__package__}.{_HOMES[name]}")(name)
        if name != "DEFECTS":
            return moved_to(__name__, "narrowed", "far", "TRUNCATED")(name)
        every = importlib.import_module(__package__).DEFECTS
        return [defect for defect in every.values() if defect.id[0] in letters]

    return find
