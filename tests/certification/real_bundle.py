"""Certifies the example backend. As a script, it replaces the bundle that is kept for the tests.

A kept bundle stands for those in customers' hands: a released one is never replaced.
"""

import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
KEPT = HERE / "kept"
VARIABLES = {
    "CUSTOM_DEVICE_BLACK_LIST": "bernoulli,dropout,multinomial,randint,random,randperm,"
    "top_p_sampling,transpose,uniform",
    "HOST_NPU_MODE": "counted",
    "A_TOKEN": "secret-of-the-vendor",
}
REASON = '<script>alert("x")</script> & \x1b[31m more'
PROFILE = r"""format = 1
device = "host_npu"
golden = "golden"
variables = ["HOST_NPU_MODE", "HOST_NPU_UNSET"]

[versions]
firmware = "<b>1.2</b>"

[claims]
gaussian = ["float32", "float64"]

[[waivers]]
requirement = "DIST-TAILS"
op = "gaussian"
dtype = "float64"
reason = "<script>alert(\"x\")</script> & \u001b[31m more"
expires = 2999-12-31
"""


def certify(folder, package, plugin):
    """Gives the finished command; the bundle is folder/bundle. The black list keeps it short."""
    (folder / "profile.toml").write_text(PROFILE)
    env = {
        **os.environ,
        "PYTHONPATH": str(package),
        "CUSTOM_DEVICE_ROOT": os.path.relpath(plugin, folder),
        **VARIABLES,
        "PYTEST_ADDOPTS": "-k nothing",
    }

    def run(*arguments, check):
        options = ["--rng-device=host_npu", "--rng-profile=profile.toml"]
        command = [sys.executable, "-m", "conformance", *arguments, *options]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.run(command, cwd=folder, env=env, check=check, **pipes)

    run("golden", "record", "--rng-op=gaussian", "--rng-dtype=float32", check=True)
    return run("certify", "--out=bundle", "--workers=2", check=False)


def unpacked(version, folder):
    """The kept bundle of a must-pass list."""
    with tarfile.open(KEPT / f"bundle-{version}.tar.xz") as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            (folder / member.name).parent.mkdir(parents=True, exist_ok=True)
            (folder / member.name).write_bytes(archive.extractfile(member).read())
    return folder / "bundle"


def main():
    sys.path.insert(0, str(ROOT))
    from conformance.certification.mustpass import VERSION
    from tools.released import is_released

    path = KEPT / f"bundle-{VERSION}.tar.xz"
    if is_released(path):
        sys.exit(f"{path} is released, and never changes: see Must-pass lists in CONTRIBUTING.md")
    with tempfile.TemporaryDirectory() as scratch:
        folder, build = Path(scratch), ROOT / "examples/host_backend/build.py"
        subprocess.run([sys.executable, build, "--out", folder / "plugin"], check=True)
        done = certify(folder, ROOT, folder / "plugin")
        if done.returncode:
            sys.exit(done.stdout[-6000:])
        KEPT.mkdir(exist_ok=True)
        draft = path.with_suffix(".tmp")
        with tarfile.open(draft, "w:xz", preset=9) as archive:
            archive.add(folder / "bundle", "bundle")
        draft.replace(path)
    print(f"{path}: {path.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
