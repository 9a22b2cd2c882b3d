"""The time that this suite and dieharder each need to reject a generator."""

import argparse
import shutil
import tempfile
from pathlib import Path

from benchmarks.generators import Verdict, dieharder, suite
from benchmarks.table import show

# By their names in words.h.
GENERATORS = {
    "randu": "RANDU",
    "minstd": "minstd",
    "lcg32": "A 32-bit LCG",
    "xorshift32": "xorshift32",
    **{f"philox{rounds}": f"Philox, {rounds} rounds" for rounds in (2, 3, 4, 5)},
    "bits16": "A 16-bit source",
    "philox10": "Philox, 10 rounds (sound)",
    "mt19937": "MT19937 (sound)",
}


def words(verdict: Verdict) -> str:
    seconds = f"{verdict.seconds:.{2 if verdict.seconds < 10 else 0}f} s"
    return f"{seconds}, `{verdict.test}`" if verdict.test else f"Passes, in {seconds}"


def row(name: str, pipe: Path | None) -> list[str]:
    ours = suite.verdict(name)
    theirs = dieharder.verdict(pipe, name) if pipe else None
    ratio = f"{ours.seconds / theirs.seconds:.2g}" if ours.test and theirs and theirs.test else "-"
    return [GENERATORS[name], words(ours), words(theirs) if theirs else "-", ratio]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=GENERATORS, default=list(GENERATORS))
    parser.add_argument("--no-dieharder", action="store_true", help="it may take 10 minutes each")
    options = parser.parse_args()
    if not options.no_dieharder and not shutil.which("dieharder"):
        parser.error("dieharder is not installed: apt-get install dieharder, or --no-dieharder")
    with tempfile.TemporaryDirectory() as folder:
        suite.build(Path(folder))
        pipe = None if options.no_dieharder else dieharder.build(Path(folder))
        heading = ["Generator", "This suite", "dieharder", "Ratio"]
        show("Processor time to the first failure", heading, (row(n, pipe) for n in options.only))


if __name__ == "__main__":
    main()
