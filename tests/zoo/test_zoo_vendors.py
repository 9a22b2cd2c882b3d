"""What real vendors have: missing kernels, fallbacks, and copies of Paddle's own code."""

import pytest
from keeper import plan_on, results_of

from conformance.catalog.defects import DEFECTS
from conformance.files import InputError
from conformance.report import fallbacks
from conformance.report.model import verdict
from conformance.report.table import table
from conformance.storage.profiles import read_profile


def profile(folder, text):
    (folder / "profile.toml").write_text(f'format = 1\ndevice = "host_npu"\n{text}')
    return folder / "profile.toml"


def test_the_levels_say_which_kernels_are_required(host_plugin, tmp_path):
    variables = host_plugin | {"CUSTOM_DEVICE_BLACK_LIST": "gaussian_inplace,dropout_grad"}
    for levels, failed in {
        "": {"gaussian_inplace"},
        'levels = ["Training"]': {"dropout"},
        'levels = "inference"': set(),
    }.items():
        plan = plan_on(variables, dtype=["fp32"], profile=str(profile(tmp_path, levels)))
        results = results_of(plan, variables, ["CONTRACT-REGISTERED"])
        assert {r["op"] for r in results if r["outcome"] == "failed"} == failed


def test_a_fallback_is_judged_as_a_model_meets_it_and_is_no_pass(host_plugin):
    variables = host_plugin | {"CUSTOM_DEVICE_BLACK_LIST": "dropout,bernoulli"}
    plan = plan_on(variables, op=["dropout", "bernoulli"], dtype=["fp32"])
    results = results_of(plan, variables, ["DISPATCH-FALLBACK", "DISPATCH-DEVICE"])
    assert fallbacks.warnings(results) == [
        ("set_rng_state, resuming, recompute (wrong gradients)", "dropout float32"),
        ("set_rng_state, resuming", "bernoulli float32"),
    ]
    assert {r["outcome"] for r in results} == {"known-defect", "unsupported"}
    assert verdict(results)["conformant"] is None
    assert table(results).words == ["fallback"]


def test_p2_is_the_next_draw_and_no_other_values():
    class Seen:
        seed, draws = 1, [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]

        def calls(self, seed, sizes):
            return self.draws[: len(sizes)]

    state, resume, _ = (sign.predicts for sign in DEFECTS["P2"].signs)
    for predicts, right in ((state, [5.0, 6.0]), (resume, [1.0, 2.0])):
        for values in (right, [7.0, 8.0]):
            Seen.subjects = (None, values)
            assert predicts(Seen()) == (values == right)


def test_a_family_is_not_ok_while_some_of_it_is_not_judged():
    def word(*outcomes):
        results = [
            {"id": "", "requirement": "DIST-LAW", "op": op, "dtype": "float32", "outcome": outcome}
            for op, outcome in zip(("lstm", "gru"), outcomes, strict=True)
        ]
        return table(results, most_rows=1).rows["rnn (family)"]["float32"].word

    assert word("passed", "passed") == "ok"
    assert word("passed", "unsupported") == "partly"
    assert word("failed", "unsupported") == "FAILED"


def test_a_copy_of_the_cpu_kernel_is_excused_once_it_is_declared_and_proved(zoo_plugin, tmp_path):
    def outcomes(variables, declared):
        own = profile(tmp_path, 'paddle_cpu_kernels = ["uniform"]' * declared)
        plan = plan_on(variables, op=["uniform"], dtype=["fp32"], profile=str(own))
        results = results_of(plan, variables, ["RANGE-DTYPE", "DISPATCH-ENGINE"])
        return {(r["requirement"], r["outcome"], *r.get("defects", ())) for r in results}

    copied = zoo_plugin | {"ZOO_FAULT": "copies_cpu_code"}
    assert ("RANGE-DTYPE", "failed") in outcomes(copied, False)
    assert outcomes(copied, True) - {("RANGE-DTYPE", "passed")} == {
        ("RANGE-DTYPE", "known-defect", "C18"),
        ("DISPATCH-ENGINE", "passed"),
    }
    assert ("DISPATCH-ENGINE", "failed") in outcomes(zoo_plugin, True)


def test_a_stated_launch_geometry_stands_in_for_the_cards(zoo_plugin, tmp_path):
    text = "[launch]\nmultiprocessors = 16\nthreads_per_multiprocessor = 8192\n"
    (target,) = plan_on(zoo_plugin, profile=str(profile(tmp_path, text))).targets.values()
    assert target.device.geometry.threads(2**30) == 16 * 8192


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('levels = ["trainig"]', "did you mean 'training'"),
        ("levels = []", "at levels"),
        ('variables = ["ASCEND_*"]', "list each variable"),
        ("[launch]\nmultiprocessors = 16", "threads_per_multiprocessor"),
        ("[versions]\nsdk = 8.0", "at versions.sdk"),
        ('[versions]\nlevels = "core"', "move the key 'levels' above"),
        ('paddle_cpu_kernels = "uniform"\npaddle_cuda_kernels = "uniform"', "cannot be both"),
    ],
)
def test_a_mistake_in_a_new_key_is_named(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read_profile(profile(tmp_path, text))


def test_few_causes_give_few_lines_and_the_stream_is_stable(suite, cli, zoo_plugin, tmp_path):
    """Two required kernels are missing, and the third never advances."""
    missing = {"CUSTOM_DEVICE_BLACK_LIST": "gaussian_inplace,truncated_gaussian_random"}
    env = zoo_plugin | missing | {"ZOO_FAULT": "never_advances"}
    options = [f"--rng-profile={profile(tmp_path, 'golden = ' + repr('golden'))}"]
    options += ["--rng-device=host_npu", "--rng-dtype=fp32"]
    options += ["--rng-op=gaussian,gaussian_inplace,truncated_gaussian_random,initializer_normal"]
    cli("golden", "record", *options, env=env)
    run = suite(*options, "-k", "not process and not resume and not GRAPH", env=env)
    ending = run.output.partition("What is wrong: ")[2].splitlines()
    assert len([line for line in run.output.splitlines() if "cases/test_" not in line]) < 80
    assert ending[0].startswith("3 causes")
    assert ending[1].startswith("gaussian float32 on host_npu:0: the generator is not advanced")
    assert "being built on it: initializer_normal" in ending[4]
    assert run.output.count("the kernel is missing") == 2
    assert "conformant: NO, stream-stable: yes" in run.output
    assert run.output.splitlines()[-1].count(f"{len(run.results(outcome='failed'))} failed") == 1
    loud = suite(*options, "-v", "-k", "SEED-ADVANCE", env=env)
    assert loud.output.count("reproduce:") > len(loud.results(outcome="failed")) > 0
