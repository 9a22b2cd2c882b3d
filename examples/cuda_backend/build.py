"""Build the cuda_plugin device against the installed Paddle wheel."""

import argparse
import importlib.util
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
SOURCES = [*sorted(HERE.glob("*.cu")), HERE / "runtime.cc"]
LIBRARY = "libcuda_plugin.so"
# The wheel's sampling headers include these, which need Eigen or a GPU build. They are replaced by
# empty files, and each kernel file supplies the few names that its header takes from them.
BLANKED = [
    "backends/gpu/cuda/cuda_graph_with_memory_pool.h",
    "kernels/cpu/elementwise.h",
    "kernels/elementwise_divide_kernel.h",
    "kernels/funcs/broadcast_function.h",
    "kernels/funcs/elementwise_functor.h",
    "kernels/funcs/functors.h",
    "kernels/funcs/layer_norm_impl.cu.h",
    "kernels/funcs/reduce_function.h",
    "kernels/funcs/reduce_functor.h",
    "kernels/reduce_sum_kernel.h",
    "kernels/scale_kernel.h",
]


def compile_flags(paddle: Path, arch: str, blanks: Path) -> list[str]:
    return [
        *("-std=c++17", "-O2", f"-arch={arch}", "-Xcompiler=-fPIC", "-w"),
        *("--expt-relaxed-constexpr", "--extended-lambda", "-DPADDLE_WITH_CUSTOM_DEVICE"),
        *(f"-I{folder}" for folder in (HERE, HERE / "stubs", blanks, paddle / "include")),
    ]


def link_flags(paddle: Path, arch: str) -> list[str]:
    # No run path: Paddle has loaded these libraries by the time it loads a plug-in.
    # It also unloads plug-ins at exit, before it has finished with their kernels.
    return [
        *("-shared", f"-arch={arch}", "-Xlinker=-z,nodelete"),
        *(f"-L{paddle / 'libs'}", "-lphi_core", "-lcommon"),
        *(f"-L{paddle / 'base'}", "-l:libpaddle.so"),
    ]


def nvcc(*arguments: str | Path) -> None:
    subprocess.run(["nvcc", *arguments], check=True)


def build(paddle: Path, sources: list[Path], out: Path, arch: str) -> None:
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out) as scratch:
        for name in BLANKED:
            blank = Path(scratch, "paddle/phi", name)
            blank.parent.mkdir(parents=True, exist_ok=True)
            blank.touch()

        def compile_one(source: Path) -> Path:
            target = Path(scratch, f"{source.stem}.o")
            nvcc(*compile_flags(paddle, arch, Path(scratch)), "-c", source, "-o", target)
            return target

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            objects = list(pool.map(compile_one, sources))
        nvcc(*objects, *link_flags(paddle, arch), "-o", Path(scratch, LIBRARY))
        Path(scratch, LIBRARY).replace(out / LIBRARY)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=HERE / "build", help="default: %(default)s")
    parser.add_argument("--arch", default="sm_90", help="nvcc's -arch; default: %(default)s")
    options = parser.parse_args()
    paddle = importlib.util.find_spec("paddle")
    if paddle is None or paddle.origin is None:
        parser.error("Paddle is not installed: pip install paddlepaddle==3.3.1")
    if shutil.which("nvcc") is None:
        parser.error("nvcc is not on PATH: install the CUDA toolkit")
    try:
        build(Path(paddle.origin).parent, SOURCES, options.out, options.arch)
    except subprocess.CalledProcessError:
        sys.exit("The build failed: see nvcc's messages above.")
    except OSError as error:
        sys.exit(f"The build failed: {error}")
    print(f"CUSTOM_DEVICE_ROOT={shlex.quote(str(options.out.resolve()))}")


if __name__ == "__main__":
    main()
