"""Declares cases, and multiplies each out over ops, dtypes, parameter sets and devices."""

import importlib
import pkgutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from conformance.catalog.case import Case
from conformance.catalog.defects import DEFECTS
from conformance.catalog.defects.record import Pin
from conformance.catalog.dtypes import FLOATING
from conformance.catalog.needs import HELPERS, NEEDS
from conformance.catalog.op import Cell
from conformance.catalog.ops import OPS, cells
from conformance.catalog.requirements import REQUIREMENTS
from conformance.catalog.scenarios import SCENARIO_OF, SCENARIOS
from conformance.catalog.target import Target
from conformance.files import InputError
from conformance.stats.bounds import ALPHA, TEST_BUDGET

CaseFunction = TypeVar("CaseFunction", bound=Callable[..., None])
# The chance that a correct device fails a run.
DEVICE_BUDGET = ALPHA * TEST_BUDGET
Where = Callable[[Cell], bool]


@dataclass(frozen=True)
class Spec:
    requirement: str
    check: str
    function: Callable[..., None]
    arguments: tuple[Any, ...]
    # None for a case about the device as a whole.
    where: Where | None
    when: Callable[[Target, str, Cell | None], bool]
    # Also run for the dtypes that a core op could have but is not judged in, to show them.
    every_dtype: bool
    uses_sample: bool
    # Whether a correct kernel can fail it by chance, so that it spends the false-alarm budget.
    statistical: bool = False
    # Whether thin ops get it too.
    thin: bool = False


_SPECS: dict[tuple[str, str], Spec] = {}


def requirement(
    name: str,
    where: Where | None,
    variants: Mapping[str, Any] | None = None,
    when: Callable[[Target, str, Cell | None], bool] = lambda target, tier, cell: True,
    every_dtype: bool = False,
    uses_sample: bool = False,
    *,
    check: str = "",
    needs: tuple[str, ...] = (),
    helpers: tuple[str, ...] = (),
    statistical: bool = False,
    scenario: str = "",
    thin: bool = False,
) -> Callable[[CaseFunction], CaseFunction]:
    """Make a function a case of one requirement, for each cell that `where` accepts.

    `check` is the second part of the case's id. Each of `variants` is a check of its own, whose
    value is the function's second argument. `needs` are words of catalog.needs, and `helpers` are
    the other kernels that the check calls. The runner proves both before it calls the function.
    A case with no cell, whose `where` is None, names one of catalog.scenarios. Thin ops
    get only the cases that are marked `thin`.
    """
    assert name in REQUIREMENTS, name
    assert scenario in ("", *SCENARIOS), scenario

    def declare(function: CaseFunction) -> CaseFunction:
        base = check or function.__name__.removeprefix("test_").replace("_", "-")
        checks = {f"{base}-{k}": (v,) for k, v in variants.items()} if variants else {base: ()}
        for own, arguments in checks.items():
            how = (where, when, every_dtype, uses_sample, statistical or uses_sample, thin)
            spec = Spec(name, own, function, arguments, *how)
            if _SPECS.setdefault((name, own), spec).function.__qualname__ != function.__qualname__:
                raise InputError(f"{function.__name__}: another case is already {name}/{own}")
            table: dict[str, Any]
            for table, words in ((NEEDS, needs), (HELPERS, helpers), (SCENARIO_OF, scenario)):
                table |= {f"{name}/{own}": words} if words else {}
        return function

    return declare


def headline(*traits: str) -> Where:
    """The headline parameter set of each op with these traits."""
    return lambda cell: cell.headline and cell.has(*traits)


def sampled(also: Where = lambda cell: True) -> Where:
    """Each ordinary parameter set that has a distribution."""
    return lambda cell: bool(cell.form.law) and not cell.params.only and also(cell)


def reserved_for(name: str) -> Where:
    """The parameter sets that only this requirement judges."""
    return lambda cell: cell.params.only == name


@cache
def specs() -> dict[tuple[str, str], Spec]:
    package = importlib.import_module("conformance.cases")
    for found in pkgutil.iter_modules(package.__path__):
        module = importlib.import_module(f"{package.__name__}.{found.name}")
        declared = {spec.function for spec in _SPECS.values()}
        for name, value in vars(module).items():
            if name.lower().startswith("test") and callable(value) and value not in declared:
                raise InputError(f"{module.__file__}: {name} has no @requirement, so cannot run")
    return _SPECS


def spec_of(case: Case) -> Spec:
    return specs()[case.requirement, case.check]


def pin_of(case: Case) -> Pin | None:
    pins = (d.pin for d in DEFECTS.values() if case.pinned and d.pinned_case(case.device) == case)
    return next(pins, None)


def cases_for(target: Target, tier: str) -> list[Case]:
    """Every case for one device, whether or not the device has the kernel."""
    name = target.device.name
    general = [case for spec in specs().values() for case in _expand(spec, target, tier)]
    known = set(general)
    pinned = [d.pinned_case(name) for d in DEFECTS.values() if d.pin.seed is not None]
    return general + [case for case in pinned if case._replace(params=case.set_name) in known]


def alpha_for(targets: Iterable[Target]) -> float:
    """Each statistical case's share of a device's false-alarm budget.

    It counts the deep tier's cases, whatever is selected, so a case gives the same result alone.
    """
    tests = max(sum(spec_of(c).statistical for c in cases_for(t, "deep")) for t in targets)
    return min(ALPHA, DEVICE_BUDGET / tests)


def _expand(spec: Spec, target: Target, tier: str) -> Iterator[Case]:
    device = target.device.name
    if spec.where is None:
        if spec.when(target, tier, None):
            yield Case(spec.requirement, spec.check, None, None, None, device)
        return
    for cell in cells_where(spec.where, spec.every_dtype, spec.thin):
        if spec.when(target, tier, cell):
            yield Case(
                spec.requirement, spec.check, cell.op.name, cell.dtype, cell.params.name, device
            )


def warm_up() -> None:
    """Does the part of listing cases that is the same for every device."""
    for spec in specs().values():
        if spec.where:
            cells_where(spec.where, spec.every_dtype, spec.thin)


@cache
def cells_where(where: Where, every_dtype: bool, thin: bool) -> list[Cell]:
    return [cell for cell in _cells(every_dtype) if (thin or not cell.op.thin) and where(cell)]


@cache
def _cells(every_dtype: bool) -> list[Cell]:
    return [
        cell
        for op in OPS.values()
        for dtype in dict.fromkeys(op.dtypes + FLOATING * (every_dtype and op.core))
        for cell in cells(op, dtype)
    ]
