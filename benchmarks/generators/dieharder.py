"""Feeds one generator's words to dieharder's whole battery, until a test fails."""

import os
import resource
import subprocess
from pathlib import Path

import psutil

from benchmarks.generators import Verdict
from conformance.catalog.tiers import DEFAULT_SEED

# Seconds of processor time.
LIMIT = 600
# `dieharder -l` marks these "Suspect" or "Do Not Use". The last rejects Philox with 10 rounds.
UNRELIABLE = {"diehard_opso", "diehard_oqso", "diehard_dna", "diehard_sums"}


def build(folder: Path) -> Path:
    program, source = folder / "pipe", Path(__file__).with_name("pipe.cc")
    subprocess.run(["g++", "-std=c++17", "-O2", source, "-o", program], check=True)
    return program


def verdict(pipe: Path, generator: str) -> Verdict:
    """The generator's own time is not counted."""
    variables, out = {**os.environ, "GENERATOR": generator}, subprocess.PIPE
    command = ["stdbuf", "-oL", "dieharder", "-a", "-g", "200"]
    with (
        subprocess.Popen([pipe, str(DEFAULT_SEED)], stdout=out, env=variables) as source,
        subprocess.Popen(command, stdin=source.stdout, stdout=out, text=True) as battery,
    ):
        assert battery.stdout
        resource.prlimit(battery.pid, resource.RLIMIT_CPU, (LIMIT, LIMIT))
        process = psutil.Process(battery.pid)
        rows = ([cell.strip() for cell in line.split("|")] for line in battery.stdout)
        failed = next((r[0] for r in rows if r[-1] == "FAILED" and r[0] not in UNRELIABLE), "")
        seconds = sum(process.cpu_times()[:2])
        battery.kill()
        source.kill()
    return Verdict(failed, seconds)
