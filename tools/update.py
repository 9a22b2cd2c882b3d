"""Brings up to date all that is made from the catalog: goldens, docs, the list and its bundle.

Exit 0 if all is current, 1 if a golden differs or cannot be recorded, and 2 for other trouble.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
import tarfile
from collections.abc import Sequence
from pathlib import Path

from conformance.catalog import releases
from conformance.catalog.names import resolve_names
from conformance.catalog.ops import OPS, op_names
from conformance.certification import mustpass
from conformance.certification.freeze import freeze
from conformance.cli import golden
from conformance.files import InputError, write_text
from conformance.runner.planning import make_plan
from conformance.storage import goldens
from tools import paddles
from tools.released import ROOT, is_released

RECORDED_ON = tuple(releases.RELEASES)
TOX_MARK = "# ./run update writes the rest from conformance/catalog/releases.py.\n"


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="./run update", description=__doc__)
    parser.add_argument(
        "--rng-op", action="append", default=[], help="record the goldens of these ops only"
    )
    parser.add_argument("--replace", action="store_true", help="record over goldens that differ")
    parser.add_argument("--no-bundle", action="store_true", help="leave out the slowest step")
    args = parser.parse_args(arguments)
    for name in [name for name in os.environ if name.startswith(("FLAGS_", "CUSTOM_DEVICE_"))]:
        del os.environ[name]  # what is kept describes stock Paddle
    try:
        ops = resolve_names("op", args.rng_op, op_names()) or tuple(OPS)
        for release in RECORDED_ON:
            paddles.settle_commit(release)
        frozen = frozen_list()
        if not record_goldens([op for op in ops if op in OPS and not OPS[op].thin], args.replace):
            print("Stopped at the goldens. If a difference is meant, pass --replace.")
            return 1
        _script("docs/generate.py")
        _write(ROOT / "tox.ini", tox_ini())
        _write(_list_path(), frozen)
        if not args.no_bundle:
            keep_bundle(frozen)
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    print(f"Up to date{', but for the bundle' * args.no_bundle}.")
    return 0


def frozen_list() -> str:
    """The text that the newest must-pass list should have."""
    path, text = _list_path(), freeze()
    if is_released(path) and path.read_text("utf-8") != text:
        raise InputError(
            f"the catalog differs from must-pass list {mustpass.VERSION}, which is released: "
            f"set VERSION = {mustpass.VERSION + 1} in {mustpass.__file__}, and run this again"
        )
    return text


def record_goldens(ops: Sequence[str], overwrite: bool) -> bool:
    """Skips an op if neither the package's code nor its goldens changed since it was recorded."""
    code = _digest(sorted((ROOT / "conformance").rglob("*.py")))
    stamps = paddles.CACHE / "recorded"

    def stamp(op: str) -> Path:
        return stamps / f"{op}-{code}-{_digest(sorted(goldens.PACKAGED.glob(f'*/{op}.json')))}"

    stale = [op for op in ops if not stamp(op).exists()]
    if not stale:
        print("Goldens: current")
        return True
    succeeded = [record_on(release, stale, overwrite) for release in RECORDED_ON]
    if all(succeeded):
        for op in stale:
            write_text(stamp(op), "")
    return all(succeeded)


def record_on(release: str, ops: Sequence[str], overwrite: bool) -> bool:
    folder = str(paddles.folder_of(release))
    sys.path.insert(0, folder)  # kernel processes take this process's path
    try:
        plan = make_plan(argparse.Namespace(rng_op=list(ops), rng_device=["cpu"]))
        if (found := plan.machine.facts["paddle"]) != release:
            raise InputError(f"{folder} gives Paddle {found}: delete it, and run this again")
        fresh, faults = golden.draw(plan, excuse_known=True)
    finally:
        sys.path.remove(folder)
    print(f"Paddle {release}: drew {sum(map(len, fresh.values()))} goldens", *faults, sep="\n")
    return golden.store(plan, fresh, overwrite, quiet=True) and not faults


def tox_ini() -> str:
    tags = {release.replace(".", ""): release for release in releases.RELEASES}
    pins = "".join(f"    paddle{tag}: paddlepaddle=={release}\n" for tag, release in tags.items())
    return f"""{(ROOT / "tox.ini").read_text().partition(TOX_MARK)[0]}{TOX_MARK}\
[newest]
deps = paddlepaddle=={releases.NEWEST}

[testenv:paddle{{{",".join(tags)}}}]
description = the suite on one release's CPU build
deps =
    setuptools
{pins}commands = python -m pytest conformance -n auto --rng-report reports/{{env_name}} {{posargs}}
"""


def keep_bundle(frozen: str) -> None:
    path = ROOT / f"tests/certification/kept/bundle-{mustpass.VERSION}.tar.xz"
    if path.exists() and (
        is_released(path) or list_digest(path) == mustpass.MustPass(frozen).digest
    ):
        print("Bundle: current")
    else:
        print("Bundle: certifying the example backend, which takes a few minutes")
        _script("tests/certification/real_bundle.py")


def list_digest(bundle: Path) -> str:
    """The hash of the list that a kept bundle was made with."""
    with tarfile.open(bundle) as archive:
        manifest = archive.extractfile("bundle/bundle.json")
        assert manifest
        return json.load(manifest)["must_pass"]["digest"]


def _list_path() -> Path:
    return mustpass.FOLDER / f"{mustpass.VERSION}.json"


def _digest(paths: Sequence[Path]) -> str:
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in paths)).hexdigest()[:16]


def _write(path: Path, text: str) -> None:
    if not path.exists() or path.read_text("utf-8") != text:
        write_text(path, text)
        print(f"{path}: written")


def _script(name: str) -> None:
    sys.stdout.flush()
    if subprocess.run([sys.executable, ROOT / name]).returncode:
        raise InputError(f"{name} failed")


if __name__ == "__main__":
    sys.exit(main())
