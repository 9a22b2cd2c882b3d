"""One real bundle a session, made by a copy of the suite whose must-pass list is up to date."""

import json
import os
import shutil
from pathlib import Path

import pytest
import real_bundle
from filelock import FileLock

from conformance.certification import mustpass


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    return base.parent if "PYTEST_XDIST_WORKER" in os.environ else base


@pytest.fixture(scope="session")
def release(shared, python):
    """The folder that holds that copy."""
    folder = shared / "release"
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            shutil.copytree(real_bundle.ROOT / "conformance", folder / "conformance")
            frozen = python("-m", "conformance.certification.freeze", cwd=folder)
            assert frozen.status == 0, frozen.output
    return folder


@pytest.fixture(scope="session")
def certified(shared, release, host_plugin):
    """The status and output of `certify`, and its bundle."""
    folder = shared / "certified"
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            folder.mkdir()
            done = real_bundle.certify(folder, release, Path(host_plugin["CUSTOM_DEVICE_ROOT"]))
            (folder / "done.json").write_text(json.dumps([done.returncode, done.stdout]))
    return *json.loads((folder / "done.json").read_text()), folder / "bundle"


@pytest.fixture
def copy(certified, release, tmp_path, monkeypatch):
    """A copy of the real bundle, to be verified in this process."""
    monkeypatch.setattr(mustpass, "FOLDER", release / "conformance/certification/lists")
    return shutil.copytree(certified[2], tmp_path / "bundle")
