import json
import os
import shutil
import signal
import subprocess
import sys
import time
from functools import partial

import pytest
from real_bundle import PROFILE

from conformance.catalog.tiers import DEFAULT_SEED
from conformance.certification import bundle
from conformance.cli import main


def test_the_example_backend_is_certified(certified, host_plugin):
    status, output, folder = certified
    assert status == 0, output[-5000:]
    assert "\nCERTIFIED: host_npu:0" in output
    assert {path.name for path in folder.iterdir()} == {*bundle.FILES, bundle.SUMS, bundle.GOLDEN}
    assert (folder / bundle.PROFILE).read_text() == PROFILE
    report = json.loads((folder / "report.json").read_text())
    assert (report["run"]["tier"], report["run"]["draws"]) == ("full", 2**24)
    assert report["run"]["seed"] != DEFAULT_SEED
    assert report["verdict"]["conformant"] is report["verdict"]["stream_stable"] is True
    manifest = json.loads((folder / bundle.MANIFEST).read_text())
    library = f"{host_plugin['CUSTOM_DEVICE_ROOT']}/libhost_npu.so"
    digest = subprocess.check_output(["sha256sum", library], text=True).split()[0]
    assert manifest["plugins"] == {"libhost_npu.so": digest}
    assert [name.partition("/")[2] for name in manifest["goldens"]] == ["gaussian.json"]
    assert [path.name for path in folder.glob("golden/*/*")] == ["gaussian.json"]
    assert manifest["installed"] == {
        "libraries": manifest["plugins"],
        "variables": {"HOST_NPU_MODE": "counted", "HOST_NPU_UNSET": None},
        "versions": {"firmware": "<b>1.2</b>"},
    }
    assert not [path for path in folder.glob("*.*") if "secret-of" in path.read_text()]
    subprocess.run(["sha256sum", "--check", "--strict", bundle.SUMS], cwd=folder, check=True)


def test_the_certificate_gives_its_scope_and_keeps_text_as_text(certified):
    _, output, folder = certified
    page = (folder / bundle.CERTIFICATE).read_text()
    rows = dict(row.split("</th>") for row in page.split("<tr><th>")[1:])
    assert "gaussian, gaussian_inplace, truncated_gaussian_random: <i>float32" in rows["Mandatory"]
    assert "gaussian: <i>float64</i>" in rows["Claimed"]
    assert next(iter(rows)) == "Levels"
    assert "core: met" in rows["Levels"]
    assert "recompute (wrong gradients)</b> for dropout " in rows["Falls back to the CPU"]
    assert "recompute (wrong gradients): dropout bfloat16 float16 float32" in output
    assert "dropout" not in rows["Also judged"]
    assert "more than a year" in rows["Waivers"]
    assert "firmware: &lt;b&gt;" in rows["Backend"]
    assert "bernoulli" in rows["Not covered"]
    assert "bernoulli" not in rows["Also judged"]
    assert "CUSTOM_DEVICE_BLACK_LIST=bernoulli" in rows["Backend"]
    assert "the vendor&#39;s own goldens" in rows["Stream-stable"]
    assert "&lt;script&gt;" in rows["Waivers"]
    assert "unused" in rows["Waivers"]
    assert "<script" not in page
    assert "\x1b" not in output.partition("\nCERTIFIED")[2]
    results = json.loads((folder / "report.json").read_text())["results"]
    defects = {name for result in results for name in result.get("defects", ())}
    assert defects
    assert all(f"<b>{name}</b>" in rows["Known defects of Paddle"] for name in defects)


@pytest.mark.parametrize(
    "option",
    [
        "--rng-op=gaussian",
        "--rng-dtype=fp32",
        "--rng-tier=quick",
        "--rng-seed=0",
        "--rng-shard=1/2",
        "--rng-case=x",
        "--rng-timeout=9999",
        "--rng-report=x",
        "--rng-strict",
    ],
)
def test_no_option_changes_the_run(option, tmp_path, capsys):
    assert main(["certify", "--rng-device=cpu", f"--out={tmp_path / 'out'}", option]) == 2
    assert f"does not take {option.partition('=')[0]}: " in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("count", ["0", "-1", "many", "1.5"])
def test_a_bad_worker_limit_is_refused(count, tmp_path, capsys):
    assert main(["certify", "--rng-device=cpu", f"--out={tmp_path}", f"--workers={count}"]) == 2
    assert "--workers takes a whole number" in capsys.readouterr().err


@pytest.mark.parametrize("out", [".", "notes.txt"])
def test_what_is_there_is_left_alone(out, tmp_path, capsys):
    (tmp_path / "notes.txt").write_text("mine")
    assert main(["certify", "--rng-device=cpu", "--rng-tier=FULL", f"--out={tmp_path / out}"]) == 2
    assert str(tmp_path) in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_certificate_is_for_one_device(cli, release, host_plugin, tmp_path):
    out = tmp_path / "out"
    run = cli("certify", "--rng-device=all", "--out", out, env=host_plugin, cwd=release)
    assert (run.status, out.exists()) == (2, False)
    assert "one device, not for cpu, host_npu:0, host_npu:1" in run.output


def test_a_suite_that_has_lost_cases_does_not_certify(cli, release, tmp_path):
    shutil.copytree(release / "conformance", tmp_path / "conformance")
    (tmp_path / "conformance/cases/test_independence.py").unlink()
    run = cli("certify", "--rng-device=cpu", "--out=out", cwd=tmp_path)
    assert run.status == 2
    assert "not those of must-pass list" in run.output


def test_an_interrupted_run_leaves_no_certificate(release, host_plugin, tmp_path, capsys):
    out = tmp_path / "out"
    command = [
        sys.executable,
        "-m",
        "conformance",
        "certify",
        "--rng-device=host_npu",
        "--out",
        out,
    ]
    # A shell's background job inherits an ignored SIGINT.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    env = os.environ | host_plugin
    with subprocess.Popen(command, cwd=release, env=env, preexec_fn=heed) as process:
        while process.poll() is None and not (out / "report.json").exists():
            time.sleep(0.1)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 2
    assert {path.name for path in out.iterdir()} - set(bundle.REPORTS) == {
        "profile.toml",
        "UNFINISHED",
    }
    claims = (out / "profile.toml").read_text().partition("[claims]\n")[2].partition("\n\n")[0]
    assert claims.splitlines() == [
        f'{op} = ["float32"]'
        for op in ("gaussian", "gaussian_inplace", "truncated_gaussian_random")
    ]
    assert main(["verify", str(out)]) == 2
    assert "unfinished" in capsys.readouterr().err
