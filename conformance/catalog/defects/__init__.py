"""Paddle's known defects. Each module here that has a list DEFECTS holds those of one subject."""

import importlib
import pkgutil

from conformance.catalog.defects.record import Defect

# An id's letter: current, plug-in, older releases, GPU, XPU, registry, flags.
_LETTERS = "CPOGXRF"
_MODULES = [importlib.import_module(f"{__name__}.{m.name}") for m in pkgutil.iter_modules(__path__)]

_EVERY = [defect for module in _MODULES for defect in vars(module).get("DEFECTS", ())]

DEFECTS: dict[str, Defect] = {
    defect.id: defect
    for defect in sorted(_EVERY, key=lambda d: (_LETTERS.index(d.id[0]), int(d.id[1:])))
}
if _TWICE := [defect.id for defect in _EVERY if DEFECTS[defect.id] is not defect]:
    raise ValueError(f"two known defects have the id {_TWICE[0]}")
