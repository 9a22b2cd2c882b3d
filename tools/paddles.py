"""Keeps the official wheel of each Paddle release in a folder of its own."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from conformance.catalog import releases
from conformance.files import InputError, write_text
from tools.released import ROOT

CACHE = ROOT / ".paddles" / sys.implementation.cache_tag
# Older releases import these too. All else that they need comes with the newest.
ALSO = ("astor", "decorator")


def folder_of(release: str) -> Path:
    """A folder to put first on Python's path. Only the first call needs the network."""
    folder = CACHE / release
    if not folder.exists():
        print(f"Paddle {release}: installing into {folder}")
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            draft = Path(scratch, release)
            pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile"]
            wanted = [f"--target={draft}", f"paddlepaddle=={release}", *ALSO]
            if subprocess.run([*pip, *wanted]).returncode:
                raise InputError(f"pip could not install Paddle {release}")
            draft.rename(folder)
    return folder


def settle_commit(release: str) -> None:
    """Fills in a new release's commit in releases.py, and checks that of a known one."""
    about = (folder_of(release) / "paddle/version/__init__.py").read_text()
    (commit,) = re.findall(r"^commit\s*=\s*['\"](\w+)", about, re.MULTILINE)
    path, listed = Path(releases.__file__), releases.RELEASES[release]
    blank, line, text = f'"{release}": ""', f'"{release}": "{commit}"', path.read_text()
    if not listed and blank in text:
        write_text(path, text.replace(blank, line))
        releases.RELEASES[release] = commit
        print(f"{path}: filled in {line}")
    elif listed != commit:
        raise InputError(f"{path} gives the commit {listed!r}, but the wheel says {line}")
