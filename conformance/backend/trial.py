"""What a case is handed: one op, dtype and device, a seed, and the means to draw."""

import hashlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from zlib_ng.zlib_ng import crc32

from conformance.backend.apis import lacking_api
from conformance.backend.calls import Calls, SweptCalls, compile_calls, compile_swept
from conformance.backend.program import Transcript
from conformance.backend.script import Script, Traced, Unsupported, call_source
from conformance.catalog.case import Case
from conformance.catalog.defects.record import Pin
from conformance.catalog.op import Cell, Form
from conformance.catalog.requirements import REQUIREMENTS
from conformance.catalog.target import Target
from conformance.catalog.tiers import TIERS
from conformance.stats.bounds import ALPHA

# Enough values that two different streams never agree on all, even for a loaded coin.
SMALL = 256
# A thin op's sample is so many times smaller than a kernel's.
THINNER = 8
_shared: dict[Hashable, Any] = {}
_calls: dict[tuple[object, ...], Calls] = {}


@dataclass(frozen=True)
class Job:
    """Everything that a kernel process needs to run one case."""

    case: Case
    function: Callable[..., None]
    arguments: tuple[Any, ...]
    target: Target
    seed: int
    tier: str
    pin: Pin | None = None
    # Kernels, each with a dtype, that are known to kill the process.
    broken: frozenset[tuple[str, str]] = frozenset()
    # The chance that a statistical case may fail a correct kernel.
    alpha: float = ALPHA
    # Whether the user selected the case by its id.
    named: bool = False


class NoGolden(Exception):
    """Nothing is recorded or modelled for this backend."""


class Trial(Script):
    def __init__(self, job: Job) -> None:
        title = f"{job.case.id}\n{REQUIREMENTS[job.case.requirement].sentence}"
        super().__init__(Transcript(title, job.target.device))
        self.job, self.case, self.target, self.device = job, job.case, job.target, job.target.device
        self.alpha = job.alpha
        # A checksum of what was drawn, and further keys for the result.
        self.digest: int | None = None
        self.extra: dict[str, Any] = {}
        # Whether the case has judged its cell's large sample.
        self.sampled = False

    @cached_property
    def cell(self) -> Cell:
        cell = self.case.cell
        assert cell, "this case is about the device as a whole"
        return cell

    @property
    def on_cpu(self) -> bool:
        """The CPU has no grid of threads, so cases that look for a grid's faults draw less there."""
        return self.device.kind == "cpu"

    @cached_property
    def calls(self) -> Calls:
        return self.calls_of(self.cell)

    def form_of(self, cell: Cell) -> Form | None:
        """The cell's call as this Paddle spells it, or None if it has no such call."""
        forms = (cell.form, cell.form.as_older(cell.params.values))
        return next((form for form in forms if form and not lacking_api(form.call)), None)

    def calls_of(self, cell: Cell, prefix: str = "") -> Calls:
        form = self.form_of(cell)
        if form is None:
            lacking = lacking_api(cell.form.call)
            raise Unsupported("release", f"Paddle {self.target.paddle} has no {lacking}")
        key = (cell.op.name, cell.dtype, repr(cell.params.values), form, prefix)
        if key not in _calls:
            _calls[key] = compile_calls(cell, form, prefix)
        return _calls[key]

    def calls_with(self, call: str, prefix: str) -> Calls:
        """Those of another call, on the cell's operand and with its values."""
        params = replace(self.cell.params, form=replace(self.cell.form, call=call, rules=()))
        return self.calls_of(replace(self.cell, params=params), prefix)

    def swept_calls(self, form: Form) -> SweptCalls:
        return compile_swept(self.cell, form)

    @cached_property
    def seed(self) -> int:
        """A hash of the base seed, op, dtype and parameter set, in [1, 2^30]."""
        if self.job.pin and self.job.pin.seed is not None:
            return self.job.pin.seed
        text = f"{self.job.seed}/{self.case.op}/{self.case.dtype}/{self.case.params}"
        return 1 + int.from_bytes(hashlib.sha256(text.encode()).digest()[:4], "big") % 2**30

    @property
    def size(self) -> int:
        """Values in the sample. Only the headline set grows with the tier."""
        if self.job.pin:
            return self.job.pin.size
        cell = self.cell
        draws = TIERS[self.job.tier if cell.headline else "quick"].draws
        return cell.params.size or draws // (cell.form.width * (THINNER if cell.op.thin else 1))

    def reseed(self, seed: int | None = None) -> None:
        self.run("paddle.seed", self.seed if seed is None else seed)

    def draw(self, size: int = SMALL, op_seed: int = 0) -> Traced:
        """The next `size` values."""
        drawn = self.run(self.calls.values, size, *([op_seed] if op_seed else []))
        self.absorb(drawn.value)
        return drawn

    def run_once(self, function: Callable[..., Any], *arguments: Any, **how: Any) -> Traced:
        """Like `run`, for a step whose small result the cell's other cases share."""
        key = (*self.case[2:], call_source(function, arguments))
        if key in _shared:
            return self.note(function, *arguments, value=_shared[key])
        result = self.run(function, *arguments, **how)
        _shared[key] = result.value
        return result

    def once(self, key: Hashable, compute: Callable[[], Any]) -> Any:
        """A small result that the cases of one sample share."""
        key = (*self.case[2:], self.seed, self.size, key)
        if key not in _shared:
            _shared[key] = compute()
        return _shared[key]

    def absorb(self, values: Any) -> None:
        """Count values towards the digest. They must be the same whenever the case is run."""
        self.digest = crc32(np.ascontiguousarray(values).data, self.digest or 0)
