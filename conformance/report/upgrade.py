"""Tells the suite's own changes from the backend's, when two reports are of different suites."""

from dataclasses import dataclass

from conformance.report.model import EXCUSED, RED, Report, Result

_BACKEND = ("paddle", "commit", "platform", "libc", "cuda", "driver", "plugins", "variables")
_CHOICES = ("ops", "dtypes", "ids", "filtered")


@dataclass(frozen=True)
class Upgrade:
    # Whether the reports name one build of Paddle and the plug-ins, on the same cards.
    same_backend: bool
    # The devices on which the new run would have had every case of the old, but for the upgrade.
    covered: frozenset[str]

    @classmethod
    def between(cls, old: Report, new: Report) -> "Upgrade | None":
        if old["suite"]["digest"] == new["suite"]["digest"]:
            return None
        run = new["run"]
        devices = frozenset(run["selection"]["devices"]) - run.get("missing", {}).keys()
        return cls(
            same_backend=_backend(old) == _backend(new),
            covered=devices if _selection(old) == _selection(new) else frozenset(),
        )

    def explains(self, was: Result, now: Result) -> bool:
        """Whether a change of outcome is the suite's. In doubt, it is the backend's."""
        before, after = was["outcome"], now["outcome"]
        if "absent" in (before, after):
            return before == "absent" or now["device"] in self.covered
        if now["area"] == "golden" and after in (*RED, "no-golden"):
            return False
        if "not-run" in (before, after) or "waived" in (before, after):
            return False
        if after in RED and (after != "failed" or before not in (*EXCUSED, "unsupported")):
            return False
        same_values = "digest" in was and was["digest"] == now.get("digest")
        return self.same_backend or same_values

    @property
    def note(self) -> str:
        note = "The suites differ, so streams are compared in golden cases alone."
        return note + (not self.same_backend) * (
            " The backend changed too, and a change that either may have caused counts as the "
            "backend's. To tell them apart, run the new suite on the old backend."
        )


def _backend(report: Report) -> object:
    environment = report["environment"]
    cards = {name: device.get("card") for name, device in environment["devices"].items()}
    return cards, [environment.get(key) for key in _BACKEND]


def _selection(report: Report) -> object:
    run = report["run"]
    return run["tier"], run["shard"], [run["selection"][key] for key in _CHOICES]
