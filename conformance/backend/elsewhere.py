"""Runs a step of a case in a second process."""

import contextlib
import importlib
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from typing import Any

from conformance.backend.child import START_UP, Child, Died, Raised, beat
from conformance.backend.crew import spare_cores
from conformance.backend.health import STOPPED, prove_device, witness_of
from conformance.backend.host import HostTrouble
from conformance.backend.program import Transcript, literal
from conformance.backend.script import Ended, Finding, Traced, call_source, functions_in
from conformance.backend.trial import Trial

# Starting Paddle takes seconds, so cases that follow each other share one second process.
_other: Child | None = None
# One that was started before any case needed it.
_early: Child | None = None


def start_early() -> None:
    """Let the second process import Paddle on an idle core."""
    global _early
    if spare_cores() > 1:
        with contextlib.suppress(HostTrouble):  # the case that needs one tries again
            _early = Child()
            _early.tell(_import_paddle)


def _import_paddle() -> None:
    importlib.import_module("paddle")


def elsewhere(trial: Trial, function: Callable[..., Any], given: Any, *arguments: Any) -> Traced:
    """function(given, *arguments) in another process; `given` may be a traced value."""
    global _other, _early
    program = job_program(trial, function, ("given",), arguments)
    step = trial.note(in_new_process, Traced(trial, literal(program), None), given)
    beat(trial.transcript, seconds=START_UP)
    _other = _other if _other and _other.usable else _early or Child()
    _early = None
    try:
        value = _other.call(run_job, program, given.value if isinstance(given, Traced) else given)
    except (Died, Raised, HostTrouble) as error:
        dismiss()
        raise ending(trial, error, "a second process", START_UP) from error
    return Traced(trial, step.name, value)


def job_program(
    trial: Trial, function: Callable[..., Any], names: tuple[str, ...], arguments: tuple[Any, ...]
) -> str:
    """A program that defines job(*names), which calls function(*names, *arguments)."""
    call = call_source(function, (*(Traced(trial, name, None) for name in names), *arguments))
    body, functions = f"return {call}", functions_in(function, *arguments)
    if trial.device.traits.synchronize:  # a trap may show only after the call has returned
        witness = witness_of(trial)
        proof = call_source(prove_device, (witness,))
        body = f"try:\n        {body}\n    finally:\n        {proof}"
        functions += functions_in(prove_device, witness)
    job = f"def job({', '.join(names)}):\n    {body}"
    return Transcript("", trial.device).then(job, *functions).source()


def trapped(error: BaseException) -> bool:
    return f"RuntimeError: {STOPPED}" in str(error)


def ending(trial: Trial, error: BaseException, where: str, seconds: float) -> BaseException:
    """Records what a failed job means for the case, and gives the exception that ends it."""
    if isinstance(error, Died):
        symptom, cause = "timed-out" if error.hung else "crashed", f"{error}\n{error.output}"
    elif not isinstance(error, Raised):
        return error
    elif trapped(error):
        symptom, cause = "crashed", str(error).rpartition("\nRuntimeError: ")[2][:800]
    else:
        return trial.ended_by(error)
    repro = trial.transcript.survival_program(seconds)
    trial.findings.append(Finding(symptom, f"in {where}, {cause.strip()}", repro))
    return Ended()


def dismiss() -> None:
    global _other
    if _other:
        _other.close()
    _other = None


def in_new_process(program: str, given: Any) -> Any:
    with tempfile.NamedTemporaryFile() as file:
        last = "import pickle\nwith open(sys.argv[1], 'wb') as file:\n"
        last += "    pickle.dump(job(pickle.load(sys.stdin.buffer)), file)"
        command = [sys.executable, "-c", program + last, file.name]
        subprocess.run(command, input=pickle.dumps(given), check=True)
        return pickle.load(file)


def run_job(program: str, *given: Any) -> Any:
    namespace: dict[str, Any] = {}
    exec(program, namespace)
    return namespace["job"](*given)
