"""Fixtures that run the real suite, on real Paddle, in a subprocess."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from filelock import FileLock

from conformance.backend.child import FAST_SORT

ROOT = Path(__file__).resolve().parent.parent
# For xdist's workers, in which the tests of the statistics sort, and for all that they start.
os.environ.update({**FAST_SORT, "OPENBLAS_NUM_THREADS": "1", **os.environ})
SEARCHED = (ROOT, ROOT / "tests/startup", os.environ.get("PYTHONPATH"))
os.environ["PYTHONPATH"] = os.pathsep.join(map(str, filter(None, SEARCHED)))


@dataclass
class Run:
    status: int
    output: str
    folder: Path | None = None

    @property
    def report(self):
        return json.loads((self.folder / "report.json").read_text())

    @property
    def outcomes(self):
        return {result["id"]: result["outcome"] for result in self.report["results"]}

    def results(self, **wanted):
        return [r for r in self.report["results"] if wanted.items() <= r.items()]


def run_python(*arguments, env=None, cwd=ROOT, folder=None):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        env={**inherited, **(env or {})},
        cwd=cwd,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=900,
    )
    return Run(done.returncode, done.stdout, folder)


@pytest.fixture(scope="session")
def python():
    return run_python


@pytest.fixture(scope="session")
def suite(tmp_path_factory):
    """suite(*options, env=...) runs pytest on the suite, with a report folder of its own."""

    def run(*options, env=None, cwd=ROOT, path="conformance"):
        folder = tmp_path_factory.mktemp("report")
        arguments = ("-m", "pytest", path, "-p", "no:cacheprovider", f"--rng-report={folder}")
        return run_python(*arguments, *options, env=env, cwd=cwd, folder=folder)

    return run


@pytest.fixture(scope="session")
def cli():
    """cli(*arguments, env=...) runs python -m conformance."""
    return lambda *arguments, **keywords: run_python("-m", "conformance", *arguments, **keywords)


def built_once(tmp_path_factory, name, *command):
    """xdist workers share one build."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / name
    with FileLock(f"{folder}.lock"):
        if not list(folder.glob("*.so")):
            build = run_python(*command, "--out", folder)
            assert build.status == 0, build.output
    return {"CUSTOM_DEVICE_ROOT": str(folder)}


@pytest.fixture(scope="session")
def host_plugin(tmp_path_factory):
    return built_once(tmp_path_factory, "host", "examples/host_backend/build.py")


@pytest.fixture(scope="session")
def zoo_plugin(tmp_path_factory):
    return built_once(tmp_path_factory, "zoo", "tests/zoo/plugin/build.py")


@pytest.fixture(scope="session")
def onednn_has_bf16():
    """Whether oneDNN has bf16 code for this processor. F5 shows only if it has none."""
    return "avx512" in Path("/proc/cpuinfo").read_text()
