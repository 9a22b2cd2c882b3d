"""Runs a step of a case in the ranks that paddle.distributed.launch starts, on loopback."""

import contextlib
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from conformance.backend.child import START_UP
from conformance.backend.elsewhere import job_program
from conformance.backend.program import literal
from conformance.backend.script import Traced, Unsupported
from conformance.backend.trial import Trial

# The launcher is shown a label for each rank in place of the cards, which may be fewer.
CARD_VARIABLES = (
    "CUDA_VISIBLE_DEVICES",
    "CUSTOM_DEVICE_ROOT",
    "XPULINK_VISIBLE_DEVICES",
    "XPU_VISIBLE_DEVICES",
)
BEFORE_PADDLE = """\
import os
for name in ("CUDA_VISIBLE_DEVICES", "FLAGS_selected_gpus", "FLAGS_selected_xpus"):
    os.environ.pop(name, None)
os.environ.update({cards!r}, PADDLE_DISTRI_BACKEND="gloo", GLOO_SOCKET_IFNAME="lo")
"""
AFTER_THE_JOB = """\
import faulthandler, pickle
faulthandler.enable()
device, strategy = paddle.get_device(), paddle.distributed.fleet.DistributedStrategy()
strategy.hybrid_configs = dict(dp_degree=1, mp_degree=int(os.environ["PADDLE_TRAINERS_NUM"]))
paddle.set_device("cpu")
paddle.distributed.fleet.init(is_collective=True, strategy=strategy)
paddle.set_device(device)
with open(f"result-{paddle.distributed.get_rank()}", "wb") as file:
    pickle.dump(job(), file)
os._exit(0)
"""


def in_ranks(trial: Trial, count: int, function: Callable[..., Any], *arguments: Any) -> Traced:
    """function(*arguments) in each rank, on the case's device; the results, by rank.

    By then the ranks have met over gloo, as fleet's model-parallel group. Cases that take the same
    step share one launch.
    """
    program = job_program(trial, function, (), arguments)
    step = (launched, Traced(trial, literal(program), program), count, START_UP)
    results = trial.run_once(*step, seconds=START_UP + 30)
    if isinstance(results.value, str):
        raise Unsupported("ranks", f"{count} ranks cannot run here: {results.value}")
    return results


def launched(program: str, count: int, seconds: float) -> list[Any] | str:
    """Raises if the job fails. If the ranks never meet, or are ended from outside, it says why."""
    cards = {name: os.environ[name] for name in CARD_VARIABLES if name in os.environ}
    variables = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
    variables = {name: value for name, value in variables.items() if name not in cards}
    variables["CUDA_VISIBLE_DEVICES"] = ",".join(map(str, range(count)))
    variables["PYTHONPATH"] = os.pathsep.join(str(Path(path).absolute()) for path in sys.path)
    command = [sys.executable, "-m", "paddle.distributed.launch", "--host", "127.0.0.1"]
    command += ["--nproc_per_node", str(count), "rank.py"]
    with tempfile.TemporaryDirectory() as name, Path(name, "output").open("wb") as output:
        folder, hung = Path(name), True
        (folder / "rank.py").write_text(BEFORE_PADDLE.format(cards=cards) + program + AFTER_THE_JOB)
        launcher = subprocess.Popen(command, cwd=name, env=variables, stdout=output, stderr=output)
        with launcher, contextlib.suppress(subprocess.TimeoutExpired):
            try:
                launcher.wait(seconds)
                hung = False
            finally:
                launcher.terminate()  # which has it end its ranks
        results = [path.read_bytes() for path in sorted(folder.glob("result-*"))]
        if len(results) == count and all(results):
            return [pickle.loads(result) for result in results]
        logs = [path.read_text(errors="replace") for path in sorted(folder.glob("log/worker*"))]
        faults = [log for log in logs if "Fatal Python error" in log]
        faults += [log for log in logs if "in job\n" in log]
        if len(results) == count and (faults or hung):
            raise RuntimeError(f"a rank failed: {faults[0][-600:]}" if faults else "a rank hung")
        said = [*logs, (folder / "output").read_text(errors="replace")]
        return " ".join(max(said, key=lambda text: "Error" in text).split())[-300:]
