"""Runs a step of a case in a second process."""

import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from typing import Any

from conformance.backend.child import START_UP, Child, Died, Raised, beat
from conformance.backend.health import STOPPED, prove_device, witness_of
from conformance.backend.host import HostTrouble
from conformance.backend.program import Transcript, literal
from conformance.backend.script import Ended, Finding, Traced, call_source, functions_in
from conformance.backend.trial import Trial

# Starting Paddle takes seconds, so cases that follow each other share one second process.
_other: Child | None = None


def elsewhere(trial: Trial, function: Callable[..., Any], given: Any, *arguments: Any) -> Traced:
    """function(given, *arguments) in another process; `given` may be a traced value."""
    global _other
    call = call_source(function, (Traced(trial, "given", None), *arguments))
    body, functions = f"return {call}", functions_in(function, *arguments)
    if (
        trial.device.traits.synchronize
    ):  # the next case shares the process, and must not find it broken
        witness = witness_of(trial)
        body = (
            f"try:\n        {body}\n    finally:\n        {call_source(prove_device, (witness,))}"
        )
        functions += functions_in(prove_device, witness)
    job = Transcript("", trial.device).then(f"def job(given):\n    {body}", *functions)
    step = trial.note(in_new_process, Traced(trial, literal(job.source()), None), given)
    beat(trial.transcript, seconds=START_UP)
    _other = _other if _other and _other.usable else Child()
    try:
        value = _other.call(
            _work, job.source(), given.value if isinstance(given, Traced) else given
        )
    except HostTrouble:
        dismiss()
        raise
    except (Died, Raised) as error:
        dismiss()
        if isinstance(error, Died):
            symptom, cause = "timed-out" if error.hung else "crashed", f"{error}\n{error.output}"
        elif f"RuntimeError: {STOPPED}" in str(error):
            symptom, cause = "crashed", str(error).rpartition("\nRuntimeError: ")[2][:800]
        else:
            raise trial.ended_by(error) from error
        repro = trial.transcript.survival_program(START_UP)
        trial.findings.append(Finding(symptom, f"in a second process, {cause.strip()}", repro))
        raise Ended from error
    return Traced(trial, step.name, value)


def dismiss() -> None:
    global _other
    if _other:
        _other.close()
    _other = None


def in_new_process(program: str, given: Any) -> Any:
    with tempfile.NamedTemporaryFile() as file:
        ending = "import pickle\nwith open(sys.argv[1], 'wb') as file:\n"
        ending += "    pickle.dump(job(pickle.load(sys.stdin.buffer)), file)"
        command = [sys.executable, "-c", program + ending, file.name]
        subprocess.run(command, input=pickle.dumps(given), check=True)
        return pickle.load(file)


def _work(program: str, given: Any) -> Any:
    namespace: dict[str, Any] = {}
    exec(program, namespace)
    return namespace["job"](given)
