"""Stopping pytest, or one of its workers, leaves a readable report and no process behind."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import psutil
import pytest

from conformance.runner.signals import stopping_gently

ROOT = Path(__file__).resolve().parents[2]
FROM_A_TERMINAL = (signal.SIGINT, signal.SIGHUP)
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
                f"--junitxml={folder / 'ci/out.xml'}",
            ],
            env={**inherited, **plugin, "ZOO_FAULT": "hangs", "ZOO_HUNG": str(folder / "hung")},
            cwd=ROOT,
            stdout=subprocess.DEVNULL,
            start_new_session=True,
            # A shell starts background jobs with Ctrl-C ignored, and nohup with SIGHUP.
            preexec_fn=lambda: [signal.signal(s, signal.SIG_DFL) for s in FROM_A_TERMINAL],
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

    @property
    def junit_failure(self):
        suite = ElementTree.parse(self.folder / "ci/out.xml").find("testsuite")
        assert int(suite.get("failures")) > 0
        return suite.find("testcase[@name='run_is_complete']/failure").get("message")

    def end(self):
        status = self.pytest.wait(300)
        wait_for(lambda: not any(map(alive, self.family)))
        return status

    def close(self):
        for process in filter(alive, [self.pytest, *self.family]):
            process.kill()


@pytest.mark.parametrize(
    ("name", "workers"),
    [(name, workers) for name in ("SIGINT", "SIGTERM", "SIGKILL") for workers in ([], ["-n2"])]
    + [("SIGHUP", ["-n2"])],
    ids=str,
)
def test_stopped_during_a_hang(zoo_plugin, tmp_path, name, workers):
    with contextlib.closing(StuckRun(zoo_plugin, tmp_path, workers)) as run:
        run.wait_until_stuck()
        wait_for(lambda: run.outcomes["gaussian"] == "passed")
        # A terminal signals the whole group; a kill goes to one process.
        number = signal.Signals[name]
        (os.killpg if number in FROM_A_TERMINAL else os.kill)(run.pytest.pid, number)
        assert run.end() == (-signal.SIGKILL if name == "SIGKILL" else pytest.ExitCode.INTERRUPTED)
    assert (run.outcomes["gaussian"], run.outcomes[TRUNCATED]) == ("passed", "not-run")
    assert run.report["verdict"]["complete"] is run.report["verdict"]["conformant"] is False
    assert "incomplete" in run.junit_failure


def test_a_killed_worker_costs_one_case(zoo_plugin, tmp_path):
    with contextlib.closing(StuckRun(zoo_plugin, tmp_path, ["-n2"])) as run:
        run.wait_until_stuck()
        run.kernel.parent().kill()
        assert run.end() == 1
    assert run.outcomes == {"gaussian": "passed", TRUNCATED: "not-run", "uniform": "passed"}
    assert (run.report["verdict"]["complete"], run.report["verdict"]["conformant"]) == (False, None)
    assert "a pytest worker died (1 case)" in run.junit_failure


def test_cases_left_when_no_worker_is_replaced_are_not_the_kernels_either(zoo_plugin, tmp_path):
    workers = ["-n1", "--max-worker-restart=0"]
    with contextlib.closing(StuckRun(zoo_plugin, tmp_path, workers)) as run:
        run.wait_until_stuck()
        run.kernel.parent().kill()
        assert run.end() == 1
    assert (run.outcomes["uniform"], run.report["verdict"]["conformant"]) == ("not-run", None)
    assert "too many pytest workers died" in run.junit_failure


def test_stopped_while_looking_for_devices(tmp_path):
    """A `paddle` whose import hangs, as it does on a wedged driver."""
    marker = tmp_path / "importing"
    (tmp_path / "paddle.py").write_text(f"open({str(marker)!r}, 'w'); import time; time.sleep(300)")
    (tmp_path / "report.json").write_text('{"verdict": {"complete": true}}')
    command = [sys.executable, "-m", "pytest", "conformance", f"--rng-report={tmp_path}"]
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
    environment = {**inherited, "PYTHONPATH": str(tmp_path)}
    with psutil.Popen(command, env=environment, cwd=ROOT, stderr=subprocess.PIPE, text=True) as run:
        wait_for(marker.exists)
        family = run.children(recursive=True)
        run.terminate()
        assert (run.communicate()[1], run.returncode) == ("interrupted before the first case\n", 2)
    wait_for(lambda: not any(map(alive, family)))
    assert [path.name for path in tmp_path.glob("report.*")] == ["report.json.previous"]


def test_only_the_first_signal_interrupts_and_nohup_is_respected():
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        with stopping_gently():
            signal.raise_signal(signal.SIGHUP)
            with pytest.raises(KeyboardInterrupt):
                signal.raise_signal(signal.SIGTERM)
            signal.raise_signal(signal.SIGTERM)
    finally:
        signal.signal(signal.SIGHUP, before)
