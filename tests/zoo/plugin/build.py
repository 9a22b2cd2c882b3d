"""Build the zoo: the example plug-in, plus the faults that ZOO_FAULT switches on."""

import argparse
import runpy
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
EXAMPLE = HERE.parents[2] / "examples" / "host_backend"


def build(out_dir: Path) -> Path:
    """Compile the zoo into `out_dir`, and return that folder: the CUSTOM_DEVICE_ROOT."""
    example = runpy.run_path(str(EXAMPLE / "build.py"))
    tables = runpy.run_path(str(HERE.parent / "faults.py"))
    faults = [*tables["FAULTS"], *tables["HELPER_FAULTS"], *tables["PROCESS_FAULTS"]]
    faults += tables["RARE_FAULTS"]
    with tempfile.TemporaryDirectory() as generated:
        kernels = {fault.name: tables["KERNEL_OF"].get(fault.op, fault.op) for fault in faults}
        rows = "".join(f'FAULT({name}, "{kernel}")\n' for name, kernel in kernels.items())
        Path(generated, "faults.inc").write_text(rows)
        return example["build"](out_dir, [HERE / "zoo.cc"], [f"-I{generated}"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="the folder to build into")
    print(build(parser.parse_args().out))
