"""Paddle's known defects. Each module here that has a list DEFECTS holds those of one subject."""

import importlib
import pkgutil

from conformance.catalog.defects.record import Defect

# An id's letter: current, plug-in, older releases, GPU, XPU, registry, flags.
_LETTERS = "CPOGXRF"
_MODULES = [importlib.import_module(f"{__name__}.{m.name}") for m in pkgutil.iter_modules(__path__)]

DEFECTS: dict[str, Defect] = {
    defect.id: defect
    for defect in sorted(
        (defect for module in _MODULES for defect in vars(module).get("DEFECTS", ())),
        key=lambda defect: (_LETTERS.index(defect.id[0]), int(defect.id[1:])),
    )
}
