"""The backend under test: one device of one Paddle build, and what it owes."""

import datetime
from dataclasses import dataclass

from conformance.catalog import releases
from conformance.catalog.devices import KINDS, MANDATORY, Device
from conformance.catalog.op import Cell
from conformance.catalog.profile import Profile


@dataclass(frozen=True)
class Target:
    device: Device
    paddle: str
    commit: str
    platform: str
    # The day of the run, on which waivers are judged.
    today: datetime.date
    profile: Profile = Profile()  # noqa: RUF009 (frozen)

    @property
    def releases(self) -> tuple[str, ...]:
        return releases.held_to(self.paddle)

    @property
    def official(self) -> bool:
        """Whether this is a build that the known defects were reproduced on."""
        known = releases.RELEASES.get(self.paddle)
        return known == self.commit and self.platform == releases.PLATFORM

    def engine(self, kernel: str) -> str | None:
        """Which of Paddle's own implementations a kernel is, if any."""
        if self.device.rocm:
            return None
        if self.device.kind not in KINDS and kernel in self.profile.paddle_cuda_kernels:
            return "cuda"
        engines = self.device.traits.engines
        return engines.get(kernel, engines.get(None))

    def owes(self, cell: Cell, kernel: str) -> bool:
        """Whether the lack of `kernel` fails this cell, rather than leaving it unsupported."""
        op, dtype, device = cell.op, cell.dtype, self.device
        if kernel not in (op.form.kernel, op.backward):
            return False
        if f"{kernel} {dtype}" in device.traits.no_backward:
            return False
        if (op.name, dtype) in self.profile.claims:
            return True
        if dtype in device.lacks or not releases.has_kernel(
            device.kind, op.form.kernel, dtype, self.paddle
        ):
            return False
        listed = dtype not in device.unlisted.get(kernel, ())
        return (op.name, dtype) in MANDATORY or (
            listed and dtype in op.shipped.get(device.kind, ())
        )
