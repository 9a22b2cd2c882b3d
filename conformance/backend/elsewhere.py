"""Runs a step of a case in a second process."""

import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from typing import Any

from conformance.backend.child import START_UP, Child, Died, beat
from conformance.backend.program import Transcript, literal
from conformance.backend.script import Traced, call_source, functions_in
from conformance.backend.trial import Trial

# Starting Paddle takes seconds, so cases that follow each other share one second process.
_other: Child | None = None


def elsewhere(trial: Trial, function: Callable[..., Any], given: Any, *arguments: Any) -> Traced:
    """function(given, *arguments) in another process; `given` may be a traced value."""
    global _other
    call = call_source(function, (Traced(trial, "given", None), *arguments))
    job = Transcript("", trial.device).then(
        f"def job(given):\n    return {call}", *functions_in(function, *arguments)
    )
    step = trial.note(in_new_process, Traced(trial, literal(job.source()), None), given)
    beat(trial.transcript, seconds=START_UP)
    _other = _other or Child()
    try:
        value = _other.call(
            _work, job.source(), given.value if isinstance(given, Traced) else given
        )
    except (Died, RuntimeError) as error:
        dismiss()
        raise trial.ended_by(error) from error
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
