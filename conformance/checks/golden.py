"""Compares a stream with its recording, or with the model of Paddle's CUDA stream."""

import math
from typing import Any

import numpy as np

from conformance.backend.probes import drawing
from conformance.backend.script import Traced, Unsupported
from conformance.backend.trial import NoGolden, Trial
from conformance.catalog import releases
from conformance.catalog.dtypes import HALF
from conformance.checks.replay import first_mismatches, predicted
from conformance.stats import formats, measures
from conformance.stats.formats import Array
from conformance.stats.reading import Reading
from conformance.storage import goldens
from conformance.streams import CpuStream, CudaStream, Output

LEADING = 8


def assert_golden(trial: Trial, name: str) -> None:
    """Exact against a recording; failing that, within the model's tolerance on a CUDA card."""
    cell, scenario = trial.cell, goldens.SCENARIOS[name]
    key = (cell.dtype, cell.params.name, name)
    golden, sources = goldens.find(trial.target, cell.op.name, key)
    if golden:
        sizes = tuple(call["size"] for call in golden["calls"])
        scenario = goldens.Scenario(golden["seed"], golden["op_seed"], sizes)
    outputs = _draw(trial, scenario)
    if golden:
        trial.extra["golden"] = f"recorded on Paddle {' and '.join(sources)}"
        for number, (drawn, call) in enumerate(zip(outputs, golden["calls"], strict=True)):
            if not trial.findings:
                _compare_recorded(trial, drawn, call, number, scenario)
    elif modelled := _predict(trial, scenario, cuda_only=True):
        trial.extra["golden"] = f"model, {modelled[0].tolerance_text}"
        _compare_model(trial, outputs, modelled)
    else:
        raise NoGolden(f"nothing is recorded for {goldens.stream_name(trial.target)}")
    _advise_on_newer_build(trial, sources if golden else [releases.NEWEST])


def assert_declared_stream(trial: Trial) -> None:
    scenario, kernel = goldens.SCENARIOS["long-run"], trial.cell.form.kernel
    if why := trial.target.why_unprovable(kernel, trial.cell.kernel_dtype):
        code = (trial.target.declared_engine(kernel) or "").upper()
        message = f"it cannot be proved that this is Paddle's {code} code, since {why}"
        raise Unsupported("unproven", f"{message}; no defect of that code excuses it", kernel)
    _compare_model(trial, _draw(trial, scenario), _predict(trial, scenario, cuda_only=True))
    _advise_on_newer_build(trial, [releases.NEWEST])


assert_cuda_stream = assert_declared_stream


def record(trial: Trial, name: str) -> None:
    """Leaves what the backend gives now in the result, as a golden without its releases."""
    scenario = goldens.SCENARIOS[name]
    first, second = (
        [_entry(drawn.value, _dtype(trial), size) for drawn, size in _sized(trial, scenario)]
        for _ in range(2)
    )
    if first != second:
        trial.fail("unstable", "two runs from one seed differ, so there is nothing to record")
    trial.judged = True
    trial.extra["recording"] = {
        **dict(zip(goldens.KEY, (trial.cell.dtype, trial.cell.params.name, name), strict=True)),
        "seed": scenario.seed,
        "op_seed": scenario.op_seed,
        "calls": first,
    }


def _sizes(trial: Trial, scenario: goldens.Scenario) -> tuple[int, ...]:
    return scenario.sizes or tuple(trial.device.boundaries)


def _sized(trial: Trial, scenario: goldens.Scenario) -> list[tuple[Traced, int]]:
    return list(zip(_draw(trial, scenario), _sizes(trial, scenario), strict=True))


def _draw(trial: Trial, scenario: goldens.Scenario) -> list[Traced]:
    trial.reseed(scenario.seed)
    draw, sizes = trial.calls.draw, _sizes(trial, scenario)
    outputs = [trial.run(drawing.output, draw, [size], scenario.op_seed) for size in sizes]
    for drawn in outputs:
        trial.absorb(drawn.value)
    return outputs


def _dtype(trial: Trial) -> str:
    return formats.part_of(trial.cell.form.returns or trial.cell.dtype)


def _segments(length: int) -> list[slice]:
    stops = (*goldens.SEGMENTS[1:], length)
    return [
        slice(a, min(b, length)) for a, b in zip(goldens.SEGMENTS, stops, strict=True) if a < length
    ]


def _entry(y: Array, dtype: str, size: int) -> dict[str, Any]:
    head = y[: LEADING if size <= LEADING else LEADING // 2]
    words = formats.words(formats.encode(head, dtype))
    return {
        "size": size,
        "values": " ".join(str(value) for value in head),
        "bits": " ".join(f"{word:0{2 * words.itemsize}x}" for word in words.tolist()),
        "sha256": " ".join(drawing.sha256(y[part]) for part in _segments(len(y))),
    }


def _compare_recorded(
    trial: Trial, drawn: Traced, call: dict[str, Any], number: int, scenario: goldens.Scenario
) -> None:
    dtype, y = _dtype(trial), drawn.value
    seen, trial.judged = _entry(y, dtype, call["size"]), True
    raw = formats.encode([], dtype).dtype
    words = [int(word, 16) % 256**raw.itemsize for word in call["bits"].split()]
    expected = formats.decode(np.array(words, f"u{raw.itemsize}").view(raw), dtype)[: len(y)]
    wrong = np.flatnonzero(formats.words(formats.encode(y[: len(words)], dtype)) != words[: len(y)])
    if len(wrong):
        _differs(trial, drawn, number, wrong, expected[wrong])
    elif seen["sha256"] != call["sha256"].lower():
        digests = [*call["sha256"].lower().split(), *[""] * len(goldens.SEGMENTS)]
        pairs = list(zip(_segments(len(y)), digests, strict=False))
        part, digest = next(
            (p for p in pairs if drawing.sha256(y[p[0]]) != p[1]), (pairs[0][0], "")
        )
        fault = f"call {number + 1} has the golden's first {len(words)} values, but not its digest"
        fault += f" of elements {part.start} to {part.stop - 1}"
        fault += _located(trial, y, number, scenario)
        now = trial.note(drawing.sha256, drawn[part])
        what = f"digest {drawing.sha256(y[part])} differs from {digest}"
        trial.judge(Reading("changed", fault, what, 1, 0, 0, measures.unequal), now, digest)
    elif (seen["values"], seen["bits"]) != (call["values"], call["bits"].lower()):
        trial.fail("damaged", f"the golden is damaged: {call['values']} is not {call['bits']}")


def _located(trial: Trial, y: Array, number: int, scenario: goldens.Scenario) -> str:
    """A digest cannot say where a run differs, but a model of the stream can."""
    if modelled := _predict(trial, scenario, cuda_only=False):
        wrong, expected, _ = _against(trial, modelled[number], y)
        if len(wrong):
            return f"; by the model, {_difference(trial, int(wrong[0]), y, expected[0])}"
        return "; the values agree with the stream model within its tolerance"
    return ""


def _predict(trial: Trial, scenario: goldens.Scenario, cuda_only: bool) -> list[Output]:
    cell, device, model = trial.cell, trial.device, trial.cell.form.model
    stream: CpuStream | CudaStream
    if _engine(trial) == "cuda" and device.geometry:
        # A build may have mended this path, whose values are not worth keeping: see G12.
        broken = scenario.op_seed and cell.op.name.startswith("uniform") and cell.dtype in HALF
        holds = releases.cuda_model_holds(cell.op.name, scenario.op_seed, trial.target.paddle)
        if broken or not holds:
            return []
        stream = CudaStream(scenario.seed, device.geometry)
    elif _engine(trial) == "cpu" and (device.family or (device.kind == "cpu" and not cuda_only)):
        stream = CpuStream(scenario.seed)
    else:
        return []
    if not model or not stream.covers(model.op, cell.dtype, scenario.op_seed):
        return []
    width, operand = math.prod(cell.form.trailing), trial.calls.operand
    return [
        predicted(stream, cell, cell.params.values, operand([size]), size * width, scenario.op_seed)
        for size in _sizes(trial, scenario)
    ]


def _engine(trial: Trial) -> str | None:
    return trial.target.engine(trial.cell.form.kernel, trial.cell.kernel_dtype)


def _against(trial: Trial, output: Output, y: Array) -> tuple[Array, Array, Array]:
    """Where flat values are outside the model's limits, what it predicts there, and the limits."""
    sample = output.values(0, min(output.size, 1))
    if len(y) != output.size * (2 if np.iscomplexobj(sample) else 1):
        return np.array([0]), sample.real, np.array([sample.real] * 2)
    actual = y.astype(sample.real.dtype).view(sample.dtype)
    wrong = first_mismatches(trial, output, actual)[:LEADING]
    expected = np.concatenate([sample[:0], *(output.values(at, at + 1) for at in wrong.tolist())])
    if not np.iscomplexobj(sample):
        return wrong, expected, output.limits(wrong)
    # Name the part that is further off.
    tolerance, error = output.tolerance(expected) / np.sqrt(2), actual[wrong] - expected
    imaginary = np.abs(error.imag) > np.abs(error.real)
    part = np.where(imaginary, expected.imag, expected.real)
    return 2 * wrong + imaginary, part, np.array([part - tolerance, part + tolerance])


def _compare_model(trial: Trial, outputs: list[Traced], modelled: list[Output]) -> None:
    trial.judged = True
    for number, (drawn, output) in enumerate(zip(outputs, modelled, strict=True)):
        wrong, expected, limits = _against(trial, output, drawn.value)
        if len(wrong):
            _differs(trial, drawn, number, wrong, expected, limits[:, 0].tolist())
            return


def _advise_on_newer_build(trial: Trial, releases_compared: list[str]) -> None:
    """Nightly CI runs builds in which a stream may have been changed on purpose."""
    version, newest = trial.target.paddle, releases.NEWEST
    if not trial.findings or releases.rank(version) <= releases.rank(newest):
        return
    if releases_compared != [newest]:
        return
    changes = [
        f"Upstream pull {change.pull} may be the cause: {change.what}."
        for change in releases.later_changes(trial.cell, _engine(trial))
    ]
    advice = (
        "If the change is meant, record this build's goldens and go on: name a folder as `golden` "
        "in a profile, run `python -m conformance golden record --rng-profile FILE`, and pass "
        "that profile to later runs."
    )
    if trial.case.requirement == "DISPATCH-ENGINE":
        advice += " Take the kernel out of its `paddle_cuda_kernels` or `paddle_cpu_kernels`."
    start = f"Paddle {version} is newer than any known release, and this stream differs from {newest}'s."
    trial.notes.append(" ".join([start, *changes, advice]))


def _difference(trial: Trial, index: int, y: Array, expected: Any) -> str:
    seen, wanted = y[index].item(), expected.item()
    distance = formats.ulp_distance(seen, wanted, _dtype(trial))
    return f"the first difference is at index {index}: {seen!r}, expected {wanted!r} ({distance:,} ULP)"


def _differs(
    trial: Trial, drawn: Traced, number: int, wrong: Array, expected: Array, limits: Any = None
) -> None:
    y, index, wanted = drawn.value, int(wrong[0]), expected[0].item()
    rows = [
        {
            "index": int(at),
            "expected": repr(value.item()),
            "seen": repr(y[at].item()),
            "ulps": formats.ulp_distance(y[at].item(), value.item(), _dtype(trial)),
        }
        for at, value in zip(wrong, expected, strict=True)
    ]
    fault = f"in call {number + 1}, {_difference(trial, index, y, expected[0])}"
    low, high = limits or (wanted, wanted)
    reading = Reading(
        "changed", fault, "the value", y[index].item(), low, high, drawing.element, (index,)
    )
    if reading.ok:  # only the sign of a zero differs
        trial.fail("changed", fault)
    trial.judge(reading, drawn, picture=lambda: {"kind": "values", "rows": rows})
