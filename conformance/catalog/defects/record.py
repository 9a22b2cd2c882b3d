"""What a known defect is, and when a finding is one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from conformance.catalog.case import PINNED, Case
from conformance.catalog.target import Target

# Where a defect lives, which decides whom it excuses.
LAYERS = {
    "api": "code that every backend passes through",
    "cpu": "Paddle's CPU kernels and engine",
    "cuda": "Paddle's CUDA kernels",
    "xpu": "Paddle's XPU kernels",
    "plugin": "Paddle's handling of plug-in devices",
}
EXAMPLE_CUDA = "cuda_plugin"


@dataclass(frozen=True)
class Sign:
    """One recorded way to fail. Fields list words, split by spaces; an empty one allows any."""

    requirements: str
    symptoms: str
    # Names of ops, or of the kernels that they call.
    ops: str = ""
    dtypes: str = ""
    params: str = ""
    # The closed range that each of the finding's figures must lie in.
    figures: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    # A phrase that the finding's message must hold.
    says: str = ""
    checks: str = ""

    def matches(self, case: Case, finding: Mapping[str, Any]) -> bool:
        cell, figures = case.cell, finding["figures"]
        return (
            case.requirement in self.requirements.split()
            and finding["symptom"] in self.symptoms.split()
            and _allows(self.ops, case.op, cell.form.kernel if cell else None)
            and _allows(self.checks, case.check)
            and _allows(self.dtypes, case.dtype)
            and _allows(self.params, case.set_name)
            and self.says in finding["message"]
            and all(
                name in figures and low <= figures[name] <= high
                for name, (low, high) in self.figures.items()
            )
        )


class Pin(NamedTuple):
    """The case that must show a defect, as requirement/check/op/dtype/params.

    With a seed, it is run as a case of its own, whatever the run's seed and tier. Without, the
    general case is the pin: it shows the defect for every seed.
    """

    case: str
    seed: int | None = 1
    size: int = 2**20


@dataclass(frozen=True)
class Defect:
    id: str
    title: str
    # Keys of LAYERS, split by spaces. The same mistake may be in several kernels.
    layer: str
    # The releases that it excuses.
    releases: tuple[str, ...]
    signs: tuple[Sign, ...]
    pin: Pin
    # A program to paste after `import numpy as np, paddle`. It fails while the defect is there.
    snippet: str
    # Why this is wrong.
    basis: str
    # The kinds of device on which the pinned case must show it, in an official build.
    strict_on: tuple[str, ...] = ("cpu",)
    # The kinds on which it was seen, if those are more. On any other it is unconfirmed.
    seen_on: tuple[str, ...] = ()
    upstream: str = ""

    def pinned_case(self, device: str) -> Case:
        requirement, check, op, dtype, params = self.pin.case.split("/")
        params = params if self.pin.seed is None else f"{PINNED}{self.id}.{params}"
        case = Case.parse("/".join([requirement, check, op, dtype, params, device]))
        assert case, self.pin
        return case

    def explains(self, target: Target, case: Case, finding: Mapping[str, Any]) -> bool:
        return self.excuses(target, case) and any(s.matches(case, finding) for s in self.signs)

    def excuses(self, target: Target, case: Case) -> bool:
        cell = case.cell
        layers = ("api", target.engine(cell.form.kernel if cell else ""), target.device.family)
        return _allows(self.layer, *layers) and bool(set(self.releases) & set(target.releases))

    def confirmed(self, target: Target) -> bool:
        shared = self.layer in ("api", "plugin")
        return target.official and (shared or target.device.kind in self.strict_on + self.seen_on)

    def must_show(self, target: Target, case: Case) -> bool:
        strict = target.official and target.device.kind in self.strict_on
        return strict and self.excuses(target, case)


def _allows(words: str, *names: str | None) -> bool:
    return not words or bool(set(words.split()) & set(names))


# The cases that a wrong law upsets, and the ways in which it does.
LAW_CASES = "DIST-LAW DIST-MOMENTS DIST-TAILS RANGE-ENDS"
LAW_SYMPTOMS = "ks cell tail end mean variance skew kurtosis"


def off_by(ks: float, ops: str, dtypes: str = "", params: str = "", cases: str = LAW_CASES) -> Sign:
    """A wrong law, recognised by its KS distance from the right one.

    The margin is what a sample of 2^18 values strays by once in 10^9 times.
    """
    return Sign(cases, LAW_SYMPTOMS, ops, dtypes, params, {"ks": (ks - 0.0065, ks + 0.0065)})


def accepts(ops: str, params: str) -> Sign:
    return Sign("CONTRACT-INVALID", "accepted", ops, params=params)
