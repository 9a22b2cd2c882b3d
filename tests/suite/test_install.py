"""The suite works from a wheel, outside the checkout, and leaves Paddle alone."""

import email
import shutil
import zipfile

from packaging.requirements import Requirement


def test_wheel_runs_from_an_empty_folder(python, tmp_path, request):
    source, site, empty = (tmp_path / name for name in ("source", "site", "empty"))
    shutil.copytree(request.config.rootpath / "conformance", source / "conformance")
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(request.config.rootpath / name, source)
    assert python("-m", "pip", "wheel", "--no-deps", "-w", tmp_path, source).status == 0
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)

    metadata = email.message_from_string(next(site.glob("*.dist-info/METADATA")).read_text())
    needs = [Requirement(line) for line in metadata.get_all("Requires-Dist")]
    assert all("extra" in str(need.marker) for need in needs if "paddle" in need.name)

    empty.mkdir()
    env = {"PYTHONPATH": str(site)}
    options = ("--pyargs", "conformance", "-n2", "--rng-op=randint", "--rng-dtype=int32")
    run = python("-m", "pytest", *options, env=env, cwd=empty, folder=empty / "reports/latest")
    assert run.status == 0, run.output
    assert run.report["verdict"]["stream_stable"] is True
    assert (run.folder / "report.html").exists()
    assert python("-m", "conformance", "golden", "record", env=env, cwd=empty).status == 2
