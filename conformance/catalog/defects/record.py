"""What a known defect is, and when a finding is one."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from conformance.catalog.case import PINNED, Case
from conformance.catalog.devices import Device
from conformance.catalog.op import Cell
from conformance.stats.formats import Array

if TYPE_CHECKING:
    from conformance.catalog.target import Target

# Where a defect lives, which decides whom it excuses.
LAYERS = {
    "api": "code that every backend passes through",
    "cpu": "Paddle's CPU kernels and engine",
    "cuda": "Paddle's CUDA kernels",
    "rocm": "Paddle's CUDA kernels as a ROCm build compiles them",
    "xpu": "Paddle's XPU kernels",
    "xpu-host": "Paddle's XPU kernels that draw on the host",
    "plugin": "Paddle's handling of plug-in devices",
}
EXAMPLE_CUDA = "cuda_plugin"
# Records take a tuple of words. They keep it joined by spaces, as must-pass lists do.
Words = tuple[str, ...] | str


class Observed(Protocol):
    """What a prediction may look at: one finding, and the kernel that gave it."""

    paddle: str
    device: Device
    seed: int
    alpha: float
    symptom: str
    figures: Mapping[str, float]
    # The values that the failed assertion judged.
    subjects: tuple[Any, ...]

    @property
    def cell(self) -> Cell: ...

    def sample(self, part: int = 0) -> Iterator[Array]:
        """The cell's large sample again; for a complex one, its real or imaginary part."""

    def outputs(self) -> Iterator[Array]:
        """The same sample as whole outputs, before the cell's view picks its values."""

    def calls(self, seed: int, sizes: Sequence[int]) -> list[Array]:
        """The values of calls of these sizes after a seed: the op seed, in a set that uses one."""

    def operand(self, size: int) -> Array:
        """The input of the cell's call."""

    def beside(self, call: str) -> tuple[Array, Array]:
        """The whole output of the cell's call, and that of this source, each after the seed."""

    def view(self, output: Array) -> Array:
        """The flat values that the cell picks from an output of its call."""

    def is_cuda_stream(self) -> bool:
        """Whether each call that led to the finding gives the values of the CUDA model."""

    def once(self, key: Hashable, compute: Callable[[], bool]) -> bool:
        """One answer for all the cases that share this sample."""


@dataclass(frozen=True)
class Sign:
    """One way in which a defect shows. An empty list of words allows any."""

    requirements: Words
    symptoms: Words
    # Names of ops, or of the kernels that they call.
    ops: Words = ""
    dtypes: Words = ""
    params: Words = ""
    # The closed range that each of the finding's figures must lie in.
    figures: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    # A phrase that the finding's message must hold.
    says: str = ""
    checks: Words = ""
    # Whether the output is the wrong output that the defect gives. It runs beside the kernel, and
    # its answer goes into the finding, as `agrees_with`.
    predicts: Callable[[Observed], bool] | None = None

    def __post_init__(self) -> None:
        _join(self, "requirements", "symptoms", "ops", "dtypes", "params", "checks")

    def matches(self, case: Case, finding: Mapping[str, Any]) -> bool:
        """In all but its prediction."""
        figures = finding["figures"]
        return (
            _allows(self.requirements, case.requirement)
            and _allows(self.symptoms, finding["symptom"])
            and _allows(self.ops, case.op, cell.form.kernel if (cell := case.cell) else None)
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
    # Keys of LAYERS. The same mistake may be in several kernels.
    layer: Words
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
    # Rare, racy, or tied to a processor or a NumPy: a run that does not show it proves nothing.
    by_chance: bool = False
    # If it shows only under a flag: the flags of catalog.flags, any one of which brings it out.
    flags: tuple[str, ...] = ()
    # It rests on source code that is not known to be any release's.
    undated: bool = False
    # It shows only at parameters or sizes that a model seldom has.
    extreme: bool = False

    def __post_init__(self) -> None:
        _join(self, "layer")

    @property
    def general(self) -> bool:
        """Whether it touches every op that its requirements apply to."""
        case = self.pinned_case("-")
        named = any(sign.ops or sign.dtypes or sign.params for sign in self.signs)
        return bool(case.op) and not (
            named or self.flags or case.requirement == "DISPATCH-FALLBACK"
        )

    def row(self) -> dict[str, Any]:
        """As a rulebook's table holds it: without prose, and without the code of predictions."""
        row = asdict(replace(self, signs=()))
        signs = [{**vars(sign), "predicts": bool(sign.predicts)} for sign in self.signs]
        row["signs"] = [{key: value for key, value in sign.items() if value} for sign in signs]
        row["pin"] = self.pinned_case("-").id.removesuffix("/-")
        prose = ("snippet", "basis", "upstream", "by_chance", "undated", "extreme")
        return {key: value for key, value in row.items() if key not in prose}

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> "Defect":
        """Such a defect can only decide: a sign's `predicts` says no more than that it has one."""
        own: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in row.items()}
        own |= {
            "signs": tuple(Sign(**{"requirements": "", **sign}) for sign in row["signs"]),
            "pin": Pin(row["pin"], None),
        }
        return cls(**own, snippet="", basis="")

    def pinned_case(self, device: str) -> Case:
        requirement, check, op, dtype, params = (
            None if part == "-" else part for part in self.pin.case.split("/")
        )
        params = params if self.pin.seed is None else f"{PINNED}{self.id}.{params}"
        return Case(requirement or "", check or "", op, dtype, params, device)

    def pinned_by(self, case: Case) -> bool:
        return self.pin.case.startswith(case.requirement) and self.pinned_case(case.device) == case

    def explains(self, target: "Target", case: Case, finding: Mapping[str, Any]) -> bool:
        predicted = self.id in finding.get("agrees_with", ())
        signs = (sign for sign in self.signs if predicted or not sign.predicts)
        return any(sign.matches(case, finding) for sign in signs) and self.excuses(target, case)

    def ends_process(self, target: "Target", case: Case) -> bool:
        """Whether it may make this case crash or hang."""
        return any(
            sign.matches(case, {"symptom": symptom, "message": sign.says, "figures": {}})
            for sign in self.signs
            for symptom in ("crashed", "timed-out")
        ) and self.excuses(target, case)

    def hangs_card(self, case: Case) -> bool:
        """Whether it is a loop on a card that never ends in this case. No time limit stops one."""
        finding = {"symptom": "timed-out", "message": "", "figures": {}}
        return "cuda" in str(self.layer).split() and any(
            "timed-out" in sign.symptoms and sign.matches(case, finding) for sign in self.signs
        )

    def excuses(self, target: "Target", case: Case) -> bool:
        """Whether the case runs code of a layer and a release that has this defect."""
        cell = case.cell
        engine = target.engine(cell.form.kernel, cell.kernel_dtype) if cell else target.engine("")
        layers = ("api", engine, target.device.family)
        return (
            _allows(self.layer, *layers)
            and bool(set(self.releases) & set(target.releases))
            and _allows(" ".join(self.flags), *target.device.flags)
        )

    def confirmed(self, target: "Target") -> bool:
        shared = self.layer in ("api", "plugin")
        return target.official and (shared or target.device.kind in self.strict_on + self.seen_on)

    def must_show(self, target: "Target", case: Case) -> bool:
        """Only where it was reproduced: a flag that it does not need may hide it."""
        device = target.device
        strict = target.official and device.kind in self.strict_on
        strict = strict and set(device.flags) <= set(self.flags)
        return strict and self.id not in target.profile.fixed and self.excuses(target, case)


def _join(record: object, *names: str) -> None:
    for name in names:
        if not isinstance(words := getattr(record, name), str):
            object.__setattr__(record, name, " ".join(words))


def _allows(words: Words, *names: str | None) -> bool:
    return not words or not set(names).isdisjoint(str(words).split())


# The cases that a wrong distribution upsets, and the ways in which it does.
LAW_CASES = "DIST-LAW DIST-MOMENTS DIST-TAILS RANGE-ENDS"
LAW_SYMPTOMS = "ks cell tail end mean variance skew kurtosis"


def off_by(ks: float, ops: str, dtypes: str = "", params: str = "", cases: str = LAW_CASES) -> Sign:
    """A sign of any distribution at this KS distance. It predicts nothing: prefer `predicts`."""
    return Sign(cases, LAW_SYMPTOMS, ops, dtypes, params, {"ks": (ks - 0.0065, ks + 0.0065)})


def raises(says: str, **where: Any) -> Sign:
    """A valid call raises an exception with these words."""
    return Sign(requirements=(), symptoms=("raised",), says=says, **where)


def accepts(ops: Words, params: Words) -> Sign:
    """The call returns, where it should raise."""
    return Sign(requirements=("CONTRACT-INVALID",), symptoms=("accepted",), ops=ops, params=params)
