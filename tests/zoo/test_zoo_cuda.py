"""A real trap on a real card costs its own case alone. Needs nvcc and an NVIDIA card."""

import importlib.util
import runpy
import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
EXAMPLE = HERE.parents[1] / "examples" / "cuda_backend"
SELECTION = (
    *("--rng-device=cuda_plugin", "--rng-op=bernoulli,gaussian,uniform", "--rng-dtype=fp32"),
    f"--rng-profile={EXAMPLE / 'profile.toml'}",
)

pytestmark = pytest.mark.skipif(
    not (shutil.which("nvcc") and shutil.which("nvidia-smi"))
    or subprocess.run(["nvidia-smi"], capture_output=True).returncode != 0,
    reason="needs nvcc and an NVIDIA card",
)


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    example, out = runpy.run_path(str(EXAMPLE / "build.py")), tmp_path_factory.mktemp("cuda")
    paddle = Path(importlib.util.find_spec("paddle").origin).parent
    others = [source for source in example["SOURCES"] if source.name != "counts.cu"]
    example["build"](paddle, [*others, HERE / "cuda" / "trapping.cu"], out, "native")
    return {"CUSTOM_DEVICE_ROOT": str(out)}


@pytest.mark.parametrize("workers", [[], ["-n", "auto"]], ids=["serial", "workers"])
@pytest.mark.parametrize("trap", ["raises", "returns"])
def test_a_trap_costs_its_own_case(suite, python, plugin, tmp_path, trap, workers):
    variables = {**plugin, "ZOO_TRAP": trap}
    run = suite(*SELECTION, *workers, env=variables)
    assert run.status == 0, run.output
    guilty = run.results(op="bernoulli", requirement="CONTRACT-INVALID")
    assert guilty == [r for r in run.results() if "stopped working" in r["detail"]]
    assert {(r["outcome"], r["findings"][0]["symptom"]) for r in guilty} == {
        ("advisory", "crashed")
    }
    assert len(run.results(outcome="passed")) > 100

    (tmp_path / "repro.py").write_text(guilty[0]["repro"])
    assert python(tmp_path / "repro.py", env=variables).status == 1
