"""The commands as a shell uses them: in pipes, short of room, and in the nightly workflow."""

import os
import re
import subprocess
import sys
import textwrap
import tracemalloc

import pytest
from report_samples import KEPT, LAW, kept, saved

from conformance.cli import main
from conformance.plugin import PACKAGE
from conformance.report.store import read_report

DIFF = [sys.executable, "-m", "conformance", "diff", KEPT, KEPT]
WORKFLOW = (PACKAGE.parent / "examples/nightly/rng-nightly.yml").read_text()


def diff_into(output):
    done = subprocess.run(DIFF, stdout=output, stderr=subprocess.PIPE, cwd=PACKAGE.parent)
    return done.returncode, done.stderr.decode()


def test_a_closed_pipe_changes_no_answer():
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as pipe:
        assert diff_into(pipe) == (0, "")


def test_a_full_disk_is_no_regression():
    with open("/dev/full", "w") as full:  # noqa: PTH123
        assert diff_into(full) == (2, "error: cannot write the output: No space left on device\n")


def test_a_small_report_takes_little_memory():
    read_report(KEPT)  # imports
    tracemalloc.start()
    read_report(KEPT)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 8 * 2**20


@pytest.mark.parametrize(
    ("error", "said"), [(MemoryError, "out of memory"), (KeyError, "KeyError")]
)
def test_a_commands_own_trouble_is_no_regression(error, said, monkeypatch, capsys):
    def fail(old, new):
        raise error

    monkeypatch.setattr("conformance.cli.diff.compare", fail)
    assert main(["diff", str(KEPT), str(KEPT)]) == 2
    assert said in capsys.readouterr().err


def step(name, folder):
    """Runs a step's script as GitHub does, and gives its status."""
    text = next(part for part in WORKFLOW.split("      - name: ") if part.startswith(name))
    assert "if: ${{ !cancelled()" in text  # so it also runs after a red step
    script = textwrap.dedent(re.search(r"run: \|\n((?: {10}.*\n)+)", text)[1])
    script = script.replace(".tox/nightly/bin/python", sys.executable)
    variables = {"GITHUB_STEP_SUMMARY": "summary.md", "PYTHONPATH": str(PACKAGE.parent)}
    command = ["bash", "-eo", "pipefail", "-c", script]
    return subprocess.run(command, cwd=folder, env=os.environ | variables).returncode


def test_a_red_night_becomes_the_baseline_and_an_incomplete_one_does_not(tmp_path):
    latest = tmp_path / "reports/latest"
    saved(latest, kept())
    assert step("Make this report the baseline", tmp_path) == 0
    saved(latest, kept({LAW: {"outcome": "not-run"}}))
    assert step("Make this report the baseline", tmp_path) == 1
    assert read_report(tmp_path / "reports/baseline") == kept()
    saved(latest, kept(started="2027-01-01T00:00:00+00:00"))
    assert step("Compare", tmp_path) == 0
    assert (tmp_path / "summary.md").read_text().startswith("## No regression (still failing: ")
