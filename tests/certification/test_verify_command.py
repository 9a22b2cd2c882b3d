"""Edits copies of a real bundle, with the care of someone who has read the verifier."""

import contextlib
import json
import shutil

import pytest
from real_bundle import unpacked

from conformance.certification import bundle, summary
from conformance.certification.mustpass import VERSION
from conformance.cli import main
from conformance.report.model import assemble

FINDING = {"symptom": "law", "message": "the law is wrong", "figures": {"seen": 0.5}}
FAILURE = {"outcome": "failed", "findings": [FINDING], "repro": "raise SystemExit(1)"}
CORE = {"requirement": "DIST-LAW", "op": "gaussian", "dtype": "float32"}
HALF = {"requirement": "DIST-LAW", "op": "gaussian_inplace", "dtype": "float16"}
COMPOSITE = {"requirement": "DIST-LAW", "op": "initializer_normal", "dtype": "float16"}
WAIVABLE = {"requirement": "DIST-TAILS", "op": "gaussian", "dtype": "float64"}
GOLDEN = {"requirement": "GOLD-BITS", "op": "gaussian", "dtype": "float32"}


def rehash(folder):
    names = [*bundle.FILES, *(str(path.relative_to(folder)) for path in folder.glob("golden/*/*"))]
    lines = [f"{bundle.sha256(folder / name)}  {name}\n" for name in sorted(names)]
    (folder / bundle.SUMS).write_text("".join(lines))


@contextlib.contextmanager
def forged(folder, recount=True):
    """Gives the report to edit, then makes its verdict, the certificate and the hashes fit."""
    report = json.loads((folder / "report.json").read_text())
    yield report
    edited = assemble(report, report["results"]) if recount else report
    (folder / "report.json").write_text(json.dumps(edited))
    (folder / bundle.ENVIRONMENT).write_text(json.dumps(report["environment"]))
    with contextlib.suppress(KeyError, TypeError):
        (folder / bundle.CERTIFICATE).write_text(bundle.read(folder).certificate())
    rehash(folder)


def pick(report, **wanted):
    return [result for result in report["results"] if wanted.items() <= result.items()]


def replace_in(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def unsupported(result, cause, lacks=""):
    for key in ("findings", "picture", "defects", "unconfirmed", "defect_absent", "golden"):
        result.pop(key, None)
    result.update(outcome="unsupported", repro="", unsupported={"cause": cause, "lacks": lacks})


@pytest.fixture
def verify(capsys, monkeypatch):
    monkeypatch.setattr(summary, "SHOWN", 1000)

    def run(folder, *options):
        status = main(["verify", str(folder), *options])
        return status, "".join(capsys.readouterr())

    return run


@pytest.fixture
def rejection(verify):
    def run(folder):
        status, output = verify(folder)
        assert (status, output.partition(":")[0]) == (1, "REJECTED"), output
        return output

    return run


def test_forging_nothing_is_accepted(copy, verify):
    """So the forgeries below are rejected for what they change."""
    with forged(copy):
        (copy / "SHA256SUMS.asc").write_text("a signature")
    assert verify(copy)[0] == 0


def test_a_later_release_without_paddle_verifies_it(copy, release, cli, tmp_path):
    later = shutil.copytree(release / "conformance", tmp_path / "later/conformance")
    (later.parent / "paddle.py").write_text("raise SystemExit('Paddle was imported')")
    (later / "cases/test_independence.py").unlink()
    with (later / "catalog/defects/__init__.py").open("a") as file:
        file.write("DEFECTS.clear()\n")
    with (later / "catalog/ops/__init__.py").open("a") as file:
        file.write("del OPS['gaussian']\n")
    replace_in(later / "catalog/requirements.py", '"DIST-TAILS"', '"DIST-FLANKS"')
    replace_in(later / "catalog/requirements.py", ", SHOULD, ", ", MUST, ")
    replace_in(later / "catalog/devices.py", "(op, F32)", "(op, 'float16')")
    replace_in(later / "certification/mustpass.py", "\nVERSION = ", "\nVERSION = 1 + ")
    run = cli("verify", copy, cwd=later.parent)
    assert run.status == 0, run.output
    assert "not the same as the one installed here" in run.output


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_kept_bundle_of_each_list_still_verifies(version, tmp_path, verify):
    folder = unpacked(version, tmp_path)
    status, output = verify(folder)
    assert (status, output.partition(":")[0]) == (0, "CERTIFIED"), output
    assert verify(folder, "--require=core", "--require=randn:fp64")[0] == 0
    status, output = verify(folder, "--require=training")
    assert (status, output.partition(":")[0]) == (1, "REFUSED"), output
    assert "dropout float16: its kernel is not on the device" in output


def test_a_golden_that_is_edited_added_or_gone(copy, rejection):
    (path,) = copy.glob("golden/*/gaussian.json")
    shutil.copy(path, path.with_name("uniform.json"))
    assert "uniform.json: does not have the hash" in rejection(copy)
    rehash(copy)
    assert "does not hold the goldens that bundle.json names" in rejection(copy)
    path.unlink()
    assert "gaussian.json: is missing" in rejection(copy)


def test_a_waived_must_is_outside_the_scope(copy, verify):
    """One waiver names two requirements, and hides a generator that never advances."""
    stuck = {"symptom": "identical", "message": "a call repeats\nequal streams: 15", "figures": {}}
    replace_in(copy / bundle.PROFILE, '"DIST-TAILS"', '["DIST-TAILS", "seed-advance"]')
    replace_in(copy / bundle.PROFILE, 'dtype = "float64"', 'dtype = "float32"')
    with forged(copy) as report:
        report["waivers"][0]["scope"] = "DIST-TAILS,SEED-ADVANCE gaussian float32"
        (waived,) = pick(report, **{**CORE, "requirement": "SEED-ADVANCE"})
        waived.update(FAILURE, outcome="waived", waiver=0, findings=[stuck])
    status, output = verify(copy)
    first = output.partition("\n")[0]
    assert status == 0
    assert first.startswith("PARTLY CERTIFIED, WITH WAIVED FAILURES") and "core NOT MET" in first
    page = (copy / bundle.CERTIFICATE).read_text()
    for text in (output, page):
        assert "SEED-ADVANCE gaussian float32: a call repeats; equal streams: 15" in text
        assert "more than a year" in text
    assert "core: NOT MET" in page and "a MUST is waived: gaussian in float32" in page
    answers = {"core": 1, "gaussian": 1, "gaussian:fp32": 1, "gaussian:fp64": 0, "normal_": 0}
    assert {need: verify(copy, f"--require={need}")[0] for need in answers} == answers


@pytest.mark.parametrize(
    ("need", "status"),
    [
        (" Core", 0),
        ("dropout", 1),
        ("gaussian:int32", 1),
        ("trainig", 2),
        ("gaussian:", 2),
        ("", 2),
    ],
)
def test_what_is_required(need, status, copy, verify):
    assert verify(copy, f"--require={need}")[0] == status


def test_a_fallback_is_no_pass(copy, rejection):
    with forged(copy) as report:
        victim = pick(report, requirement="DISPATCH-FALLBACK", op="dropout", dtype="float32")[0]
        assert victim["defects"] == ["P2"]
        unsupported(victim, "")
        del victim["unsupported"]
        victim["outcome"] = "passed"
    assert f"{victim['id']}: cannot be passed" in rejection(copy)


@pytest.mark.parametrize("name", [*bundle.FILES, bundle.SUMS])
def test_an_edited_or_missing_file(name, copy, rejection):
    with (copy / name).open("a") as file:
        file.write("more\n")
    assert f"  {name}: " in rejection(copy)
    (copy / name).unlink()
    assert f"{name}: is missing" in rejection(copy)


def test_an_added_file(copy, rejection):
    (copy / "certificate\nCERTIFIED.pdf").write_text("")
    assert "certificate\\nCERTIFIED.pdf: is no part" in rejection(copy)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("certificate.html", "unused", "", "certificate.html: does not follow"),
        ("environment.json", '"cards": 2', '"cards": 8', "not the report's environment"),
        ("bundle.json", "libhost_npu", "libother", "another suite or plug-in"),
        ("bundle.json", '"digest": "', '"digest": "0', "another must-pass list"),
        ("profile.toml", "DIST-TAILS", "DIST-LAW", "waivers are not the profile's"),
        ("profile.toml", "[claims]", '[claims]\npoisson = "fp32"', "mandatory or claimed"),
        ("profile.toml", "host_npu", "other", "for another device"),
        ("report.json", '"results": [', '"results": [[', "not valid JSON"),
        ("report.json", '"cards": 2', '"cards": "2", "x": 1', "malformed"),
    ],
)
def test_an_edit_with_the_hashes_recomputed(name, old, new, message, copy, rejection):
    replace_in(copy / name, old, new)
    rehash(copy)
    assert message in rejection(copy)


def test_what_is_no_bundle_or_is_too_new_is_bad_input(copy, verify):
    for path in (copy / "absent", copy / "report.json", copy.parent):
        assert verify(path)[0] == 2
    replace_in(copy / bundle.MANIFEST, '"version": ', '"version": 99, "was": ')
    replace_in(copy / bundle.MANIFEST, '"version": 99, "was": "', '"version": "')
    rehash(copy)
    assert verify(copy) == (2, "error: must-pass list 99 is newer than this suite: upgrade it\n")


def test_results_that_are_missing_extra_doubled_or_moved(copy, rejection):
    with forged(copy) as report:
        gone, doubled, moved, unrun = pick(report, **CORE)[:4]
        report["results"].remove(gone)
        report["results"] += [doubled, {**doubled, "id": "DIST-LAW/other"}]
        moved["level"], unrun["outcome"] = "SHOULD", "not-run"
    output = rejection(copy)
    assert f"{gone['id']}: has no result" in output
    assert f"{doubled['id']}: has 2 results" in output
    assert "DIST-LAW/other: is not on the must-pass list" in output
    assert f"{moved['id']}: its requirement, level" in output
    assert f"{unrun['id']}: cannot be not-run" in output


def test_a_run_that_is_not_the_whole_list(copy, rejection):
    with forged(copy) as report:
        report["run"].update(tier="quick", shard=[1, 2], strict=True)
        report["run"]["selection"]["filtered"] = True
    output = rejection(copy)
    assert all(word in output for word in ("full tier", "shard", "strict", "filtered"))


def test_a_failed_run_is_a_sound_bundle_and_not_certified(copy, verify):
    with forged(copy) as report:
        pick(report, **CORE)[0].update(FAILURE)
    status, output = verify(copy)
    assert (status, output.partition(":")[0]) == (1, "NOT CERTIFIED")
    page = (copy / bundle.CERTIFICATE).read_text()
    assert "<h1>NOT CERTIFIED" in page
    assert "<b>DIST-LAW</b> gaussian" in page


def test_a_verdict_that_hides_a_failure(copy, rejection):
    with forged(copy, recount=False) as report:
        pick(report, **CORE)[0].update(FAILURE)
    output = rejection(copy)
    assert "'verdict' does not follow" in output
    assert "'counts' does not follow" in output


@pytest.mark.parametrize("evidence", ["kept", "removed"])
@pytest.mark.parametrize(
    "outcome", ["waived", "known-defect", "advisory", "no-golden", "unsupported"]
)
def test_a_failure_relabelled(outcome, evidence, copy, rejection):
    with forged(copy) as report:
        defects = pick(report, outcome="known-defect")[0]["defects"]
        cites = {"waived": {"waiver": 0}, "known-defect": {"defects": defects}}
        victims = [pick(report, **CORE)[0], pick(report, **GOLDEN)[0]]
        for result in victims:
            result.update(FAILURE if evidence == "kept" else {}, outcome=outcome)
            result.update(cites.get(outcome, {}))
            result.pop("golden", None)
    output = rejection(copy)
    assert all(f"{result['id']}: cannot be {outcome}" in output for result in victims)


def test_a_result_relabelled_as_passed(copy, rejection):
    with forged(copy) as report:
        with_findings, with_repro = pick(report, **CORE)[:2]
        with_findings.update(FAILURE, outcome="passed")
        with_repro["repro"] = FAILURE["repro"]
        no_kernel = pick(report, op="poisson", requirement="DIST-LAW")[0]
        del no_kernel["unsupported"]
        victims = [no_kernel, *(pick(report, outcome=o)[0] for o in ("no-golden", "known-defect"))]
        for result in victims:
            result["outcome"] = "passed"
    output = rejection(copy)
    for result in (with_findings, with_repro, *victims):
        assert f"{result['id']}: cannot be passed" in output


@pytest.mark.parametrize(
    ("cause", "lacks"),
    [
        ("kernel", "its own"),
        ("kernel", "poisson"),
        ("kernel", "gaussian_inplace_grad"),
        ("helper", "its own"),
        ("helper", "contiguous"),
        ("helper", "multiply"),
        ("helper", "invented"),
        ("helper", "subtract"),
        ("broken", "gaussian"),
        ("broken", "uniform"),
        ("broken", "assign"),
        ("broken", "full"),
        ("flag", "FLAGS_use_stride_kernel=0"),
        ("release", ""),
        ("views", ""),
        ("cards", ""),
        ("memory", ""),
        ("weather", ""),
    ],
)
def test_a_failure_relabelled_as_unsupported(cause, lacks, copy, rejection):
    others = [
        {"requirement": name, "op": "gaussian_inplace", "dtype": "float32"}
        for name in ("GRAD-ZERO", "ALIAS-VIEW", "ALIAS-LAW", "SEED-CARDS", "GRAD-MISUSE")
    ]
    with forged(copy) as report:
        victims = [pick(report, **wanted)[0] for wanted in (CORE, HALF, COMPOSITE, *others)]
        victims += pick(report, requirement="SEED-OBJECTS")
        for result in victims:
            own = {"initializer_normal": "gaussian"}.get(result["op"], result["op"] or "")
            unsupported(result, cause, own if lacks == "its own" else lacks)
    output = rejection(copy)
    for result in victims:
        assert f"{result['id']}: cannot be unsupported" in output


@pytest.mark.parametrize(
    ("dtype", "unregister", "message"),
    [
        ("float32", True, "mandatory or claimed"),
        ("float64", True, "mandatory or claimed"),
        ("complex64", False, "the registry has 'gaussian'"),
    ],
)
def test_a_whole_kernel_relabelled_as_unsupported(dtype, unregister, message, copy):
    with forged(copy) as report:
        for result in pick(report, dtype=dtype):
            borrows = result["requirement"] == "ALIAS-LAW" or "-twin/" in result["id"]
            if result["op"] == "gaussian" or borrows:
                unsupported(result, "kernel", "gaussian")
        if unregister:
            report["environment"]["devices"]["host_npu:0"]["kernels"]["gaussian"].remove(dtype)
    problems = [line for line in bundle.verify(copy)[1] if f"/gaussian/{dtype}/" in line]
    assert len(problems) == len(pick(report, op="gaussian", dtype=dtype))
    # That case needs no kernel, and is refused for that reason.
    assert all(message in line for line in problems if "DISPATCH-FALLBACK" not in line)


def test_a_case_may_cite_a_kernel_that_is_shown_to_be_broken(copy, verify):
    crash = [{**FINDING, "symptom": "crashed"}]
    with forged(copy) as report:
        pick(report, **CORE)[0].update(FAILURE, outcome="crashed", findings=crash)
        (twin,) = pick(report, requirement="ALIAS-LAW", op="gaussian_inplace", dtype="float32")
        unsupported(twin, "broken", "gaussian")
    assert verify(copy)[1].startswith("NOT CERTIFIED")


def test_a_case_may_cite_a_helper_that_is_shown_to_be_broken(copy, verify):
    with forged(copy) as report:
        (own,) = pick(report, id="CONTRACT-HELPER/helper-concat/-/-/-/host_npu:0")
        own.update(FAILURE)
        unsupported(pick(report, **{**CORE, "requirement": "GRAPH-CALLS"})[0], "broken", "concat")
    assert verify(copy)[1].startswith("NOT CERTIFIED")


def test_a_case_may_cite_a_flag_that_was_set_and_that_stops_it(copy, verify, rejection):
    flag = "FLAGS_use_stride_kernel=0"
    with forged(copy) as report:
        report["environment"]["devices"]["host_npu:0"]["flags"] = [flag]
        unsupported(pick(report, requirement="GRAD-VIEW", dtype="float32")[0], "flag", flag)
    assert verify(copy)[0] == 0
    with forged(copy) as report:
        unsupported(pick(report, **CORE)[0], "flag", flag)
    assert "cannot be unsupported" in rejection(copy)


def test_a_known_defect_needs_its_prediction(copy, rejection):
    with forged(copy) as report:
        victim = pick(report, defects=["C3"])[0]
        del victim["findings"][0]["agrees_with"]
    assert f"{victim['id']}: cannot be known-defect" in rejection(copy)


def test_a_judged_kernel_struck_from_the_registry(copy):
    with forged(copy) as report:
        victim = pick(report, **HALF)[0]
        unsupported(victim, "kernel", "gaussian_inplace")
        report["environment"]["devices"]["host_npu:0"]["black_listed"].append("gaussian_inplace")
    line = next(line for line in bundle.verify(copy)[1] if line.startswith(victim["id"]))
    assert "other cases were judged on 'gaussian_inplace'" in line


def test_waivers_are_judged_on_the_day_of_the_run(copy, verify, rejection):
    replace_in(copy / bundle.PROFILE, "2999-12-31", "2020-02-29")
    with forged(copy) as report:
        report["waivers"][0]["expires"] = "2020-02-29"
        report["run"]["started"] = "2020-02-29T23:59:59+00:00"
        waived = pick(report, **WAIVABLE)[0]
        waived.update(FAILURE, outcome="waived", waiver=0)
    assert verify(copy)[0] == 0
    assert "<h1>PARTLY CERTIFIED, WITH WAIVED FAILURES" in (copy / bundle.CERTIFICATE).read_text()
    with forged(copy) as report:
        report["run"]["started"] = "2020-03-01T00:00:00+00:00"
    output = rejection(copy)
    assert f"{waived['id']}: cannot be waived" in output
    assert "cannot be passed: a waiver had expired" in output
