"""Under each flag that people set, stock Paddle is green, and the run says what the flag does."""

import subprocess

import pytest

from conformance.catalog.flags import RELEVANT


def flagged(suite, flags, ops, keywords):
    variables = dict(flag.split("=") for flag in flags)
    run = suite(f"--rng-op={ops}", "-k", keywords, env=variables)
    assert run.status == 0, run.output
    assert not run.results(outcome="advisory")
    header = run.output.partition("collected")[0]
    assert [name for name in variables if name not in header] == []
    return run


def status_of(python, result, folder):
    """Of its program, in a shell where no flag is set."""
    (folder / "repro.py").write_text(result["repro"])
    return python(folder / "repro.py").status


def test_without_strides_and_with_nan_checks(suite, cli):
    flags = [
        "FLAGS_use_stride_kernel=false",
        "FLAGS_check_nan_inf=1",
        "FLAGS_enable_cse_in_dy2st=0",
    ]
    keywords = "float32 and (ALIAS- or GRAD- or RANGE-DTYPE or pinned-C10 or pinned-C27)"
    run = flagged(suite, flags, "transpose,normal_,geometric_,bernoulli,uniform", keywords)
    skipped = run.results(outcome="unsupported")
    assert {r["unsupported"]["lacks"] for r in skipped} == {"FLAGS_use_stride_kernel=0"}
    assert {r["outcome"] for r in run.results(op="transpose")} == {"unsupported"}
    for requirement in ("ALIAS-OVERWRITE", "ALIAS-VIEW", "GRAD-ZERO"):
        assert {r["outcome"] for r in run.results(requirement=requirement)} == {"passed"}
    (overflow,) = run.results(params="width-overflows")
    assert overflow["defects"] == ["C18"]
    assert "os.environ['FLAGS_check_nan_inf'] = '0'" in overflow["repro"]
    assert run.results(params="pinned-C10.ordinary")[0]["defect_absent"]

    doctor = cli("doctor", env={"FLAGS_use_stride_kernel": "0"})
    assert doctor.status == 0
    assert "Nothing to fix" not in doctor.output
    assert "transpose_ needs strides" in doctor.output


def test_with_onednn(suite, python, tmp_path):
    keywords = "float32 and (to-static or as-written or equals-eager or GRAPH-SAVED)"
    run = flagged(suite, ["FLAGS_use_onednn=1"], "gaussian,log_normal", keywords)
    (known,) = run.results(outcome="known-defect")
    assert known["defects"] == ["F1"]
    assert status_of(python, known, tmp_path) == 1
    assert ["FLAGS_use_onednn=1" in r["detail"] for r in run.results(outcome="unsupported")] == [
        True
    ] * 3


def test_helpers_with_onednn(suite, onednn_has_bf16):
    run = flagged(suite, ["FLAGS_use_onednn=1"], "helpers", "helper-scale or helper-expand")
    assert [r.get("defects", []) for r in run.results()] == [[] if onednn_has_bf16 else ["F5"]] * 2


def test_a_plugin_with_onednn_and_without_strides(suite, host_plugin):
    variables = {**host_plugin, "FLAGS_use_onednn": "1", "FLAGS_use_stride_kernel": "0"}
    selection = ("--rng-device=host_npu", "--rng-op=gaussian,normal_", "--rng-dtype=fp32")
    run = suite(*selection, "-k", "GRAPH-CALLS or GRAPH-EAGER or ALIAS- or GRAD-", env=variables)
    assert run.status == 0, run.output
    assert run.results(requirement="GRAPH-EAGER", outcome="passed")


def test_the_old_ir_folds_more_draws(suite):
    run = flagged(suite, ["FLAGS_enable_pir_api=0"], "uniform", "four-runs-predictor")
    assert [result["defects"] for result in run.results()] == [["F4"]]


def test_with_the_old_ir(suite, python, tmp_path):
    keywords = "helper-exp or (float32 and GRAPH-ADVANCE)"
    run = flagged(suite, ["FLAGS_enable_pir_api=0"], "helpers,log_normal,gaussian", keywords)
    (known,) = run.results(outcome="known-defect")
    assert known["defects"] == ["F2"]
    assert status_of(python, known, tmp_path) == 1
    assert {r["outcome"] for r in run.results(op="gaussian")} == {"passed"}
    assert {r["unsupported"]["lacks"] for r in run.results(op="log_normal")} == {"exp"}


@pytest.mark.parametrize(
    "name", ["prim_all", "deterministic_rng", "use_mkldnn", "use_cinn", "enable_pir_in_executor"]
)
def test_flags_that_are_named(name):
    assert RELEVANT.fullmatch(f"FLAGS_{name}")
    assert not RELEVANT.fullmatch("FLAGS_allocator_strategy")


FILLED_WITH_NAN = """#include <malloc.h>
#include <string.h>
extern "C" int posix_memalign(void** out, size_t alignment, size_t size) {
  memset(*out = memalign(alignment, size), 0xff, size);
  return 0;
}"""


def test_what_unwritten_memory_holds_decides_nothing(suite, python, tmp_path):
    """Paddle takes its CPU memory from posix_memalign."""
    library = tmp_path / "filled.so"
    command = ["g++", "-shared", "-fPIC", "-xc++", "-", "-o", library]
    subprocess.run(command, input=FILLED_WITH_NAN, text=True, check=True)
    variables = {"LD_PRELOAD": str(library)}
    probe = python("-c", "import paddle; print(paddle.empty([2]).tolist())", env=variables)
    assert "[nan, nan]" in probe.output
    keywords = "float32 and (GRAPH- or GRAD- or ALIAS-)"
    run = suite("--rng-op=exponential", "-k", keywords, env=variables)
    assert run.status == 0, run.output
    assert run.results(requirement="GRAPH-SAVED", outcome="passed")
