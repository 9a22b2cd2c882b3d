"""Stopping pytest, or one of its workers, leaves a readable report and no process behind."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

ROOT = Path(__file__).resolve().parents[2]
TRUNCATED = "truncated_gaussian_random"


def wait_for(condition):
    """The limit only keeps a broken suite from hanging these tests."""
    deadline = time.monotonic() + 300
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return value


def alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class StuckRun:
    """A run whose gaussian case has passed, and whose truncated case hangs."""

    def __init__(self, plugin, folder, workers):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
        self.folder, self.family = folder, []
        self.pytest = psutil.Popen(
            [
                *(sys.executable, "-m", "pytest", "conformance/cases/test_seeding.py"),
                *("-p", "no:cacheprovider", "-k", "test_same_seed", f"--rng-report={folder}"),
                *("--rng-device=host_npu", f"--rng-op=gaussian,{TRUNCATED},uniform"),
                *("--rng-dtype=fp32", "--rng-timeout=3000", *workers),
            ],
            env={**inherited, **plugin, "ZOO_FAULT": "hangs", "ZOO_HUNG": str(folder / "hung")},
            cwd=ROOT,
            stdout=subprocess.DEVNULL,
            start_new_session=True,
            # A shell starts background jobs with Ctrl-C ignored.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def wait_until_stuck(self):
        marker = self.folder / "hung"
        self.kernel = psutil.Process(int(wait_for(lambda: marker.exists() and marker.read_text())))
        self.family = self.pytest.children(recursive=True)
        assert self.kernel in self.family

    @property
    def report(self):
        return json.loads((self.folder / "report.json").read_text())

    @property
    def outcomes(self):
        return {result["op"]: result["outcome"] for result in self.report["results"]}

    def end(self):
        status = self.pytest.wait(300)
        wait_for(lambda: not any(map(alive, self.family)))
        return status

    def close(self):
        for process in filter(alive, [self.pytest, *self.family]):
            process.kill()


@pytest.mark.parametrize("workers", [[], ["-n2"]], ids=["alone", "workers"])
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_stopped_during_a_hang(zoo_plugin, tmp_path, name, workers):
    with contextlib.closing(StuckRun(zoo_plugin, tmp_path, workers)) as run:
        run.wait_until_stuck()
        wait_for(lambda: run.outcomes["gaussian"] == "passed")
        # A terminal sends Ctrl-C to the whole group; a kill goes to one process.
        (os.killpg if name == "SIGINT" else os.kill)(run.pytest.pid, signal.Signals[name])
        assert run.end() == (-signal.SIGKILL if name == "SIGKILL" else pytest.ExitCode.INTERRUPTED)
    assert (run.outcomes["gaussian"], run.outcomes[TRUNCATED]) == ("passed", "not-run")
    assert run.report["verdict"]["complete"] is run.report["verdict"]["conformant"] is False


def test_a_killed_worker_costs_one_case(zoo_plugin, tmp_path):
    with contextlib.closing(StuckRun(zoo_plugin, tmp_path, ["-n2"])) as run:
        run.wait_until_stuck()
        run.kernel.parent().kill()
        assert run.end() == 1
    assert run.outcomes == {"gaussian": "passed", TRUNCATED: "crashed", "uniform": "passed"}
    assert run.report["verdict"]["complete"] is True
