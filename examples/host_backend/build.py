"""Build the host_npu plug-in against the Paddle that this Python has installed."""

import argparse
import importlib.util
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

HERE = Path(__file__).resolve().parent
RUNTIME = HERE / "runtime.cc"
SOURCES = (RUNTIME, HERE / "register.cc")
LIBRARY = "libhost_npu.so"


class BuildError(Exception):
    """The plug-in could not be built; the message says why."""


def paddle_folder() -> Path:
    """Find Paddle without importing it, which would load the plug-in being replaced."""
    spec = importlib.util.find_spec("paddle")
    if spec is None or spec.origin is None:
        raise BuildError(f"{sys.executable} has no Paddle: pip install paddlepaddle==3.3.1")
    folder = Path(spec.origin).parent
    if not (folder / "include/paddle/phi/kernels/random_kernel.h").is_file():
        raise BuildError(f"the Paddle in {folder} is too old: the plug-in is written for 3.3.1")
    return folder


def compiler() -> list[str]:
    command = shlex.split(os.environ.get("CXX", "")) or ["g++"]
    if shutil.which(command[0]) is None:
        raise BuildError(f"no C++ compiler {command[0]!r}: install g++, or name one in CXX")
    return command


def build(out_dir: Path, sources: Sequence[Path] = SOURCES, flags: Sequence[str] = ()) -> Path:
    """Compile `sources` into `out_dir`, and return that folder: the CUSTOM_DEVICE_ROOT."""
    paddle = paddle_folder()
    command = [
        *compiler(),
        *("-std=c++17", "-O2", "-Wall", "-shared", "-fPIC", "-fvisibility-inlines-hidden"),
        "-ffp-contract=off",  # fused multiply-adds would make the stream depend on the processor
        *("-DPADDLE_WITH_CUSTOM_DEVICE", "-DPADDLE_WITH_CUSTOM_KERNEL"),
        *("-isystem", str(paddle / "include"), f"-I{HERE}"),
        *flags,
        *map(str, sources),
        *(f"-L{paddle / 'libs'}", "-lphi_core", "-lcommon"),
        "-Wl,--no-undefined",  # else a symbol that Paddle lacks ends the process at its first use
    ]
    out_dir = out_dir.resolve()
    out_dir.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out_dir) as scratch:
        built = Path(scratch, LIBRARY)
        if subprocess.run([*command, "-o", str(built)], check=False).returncode != 0:
            raise BuildError("the compiler failed; its messages are above")
        built.replace(out_dir / LIBRARY)
    return out_dir


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--out", type=Path, default=HERE / "build", metavar="DIR", help="default: %(default)s"
    )
    try:
        root = build(parser.parse_args().out)
    except (BuildError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    print(f"export CUSTOM_DEVICE_ROOT={shlex.quote(str(root))}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
