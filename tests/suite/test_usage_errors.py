"""Bad input gives one clear message, no traceback, and never a green run."""

import sys

import pytest

from conformance.cli import main
from conformance.files import InputError
from conformance.runner.planning import make_plan


def assert_refused(run, *phrases, status=4):
    assert run.status == status, run.output
    assert "Traceback" not in run.output
    assert [phrase for phrase in phrases if phrase not in run.output] == [], run.output


@pytest.mark.parametrize(
    ("options", "phrase"),
    [
        (["--rng-op=gausian"], "did you mean 'gaussian'? Valid: gaussian,"),
        (["--rng-op="], "unknown op ''"),
        (["--rng-dtype=fp8"], "unknown dtype 'fp8'"),
        (["--rng-tier=fast"], "quick, full, deep"),
        (["--rng-seed=1.5"], "whole number"),
        (["--rng-shard=3/2"], "I/N"),
        (["--rng-case=nonsense"], "not a case id"),
        (["--rng-profile=absent.toml"], "cannot read the profile"),
        (["--rng-device=gpu", "-n2"], "is not built for gpu"),
        (
            ["--rng-device=cpu,npu"],
            "set CUSTOM_DEVICE_ROOT to the folder of its library). Valid: cpu",
        ),
        (["--rng-op=gaussian", "--rng-dtype=int32"], "matches no case"),
        (["--rng-op=randperm", "-k", "no_such_case"], "matches no case"),
        (["--rng-op=randperm", "-k", "no_such_case", "-n2"], "matches no case"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_bad_options(suite, options, phrase):
    assert_refused(suite(*options), phrase)


def test_unwritable_report_folder(suite, tmp_path):
    (tmp_path / "file").touch()
    assert_refused(suite("--rng-op=randperm", f"--rng-report={tmp_path}/file/x"), "cannot write")


def test_a_plugin_folder_with_no_plugin_is_not_a_cpu_run(suite, cli, tmp_path):
    env = {"CUSTOM_DEVICE_ROOT": str(tmp_path)}
    assert_refused(suite(env=env), "found no plug-in")
    assert_refused(cli("doctor", env=env), "found no plug-in", status=1)


@pytest.mark.parametrize(
    ("source", "phrase"),
    [
        ("raise ModuleNotFoundError(\"No module named 'paddle'\")", "Paddle is not installed"),
        (
            "raise ImportError('libgomp.so.1: no such file')",
            "Paddle is broken: ImportError: libgomp",
        ),
        ("import os; os.abort()", "Paddle cannot start: the process was killed by SIGABRT"),
    ],
)
def test_missing_or_broken_paddle(suite, cli, tmp_path, request, source, phrase):
    (tmp_path / "paddle.py").write_text(source)
    env = {"PYTHONPATH": f"{tmp_path}:{request.config.rootpath}"}
    assert_refused(suite(env=env), phrase)
    assert_refused(cli("doctor", env=env), phrase, status=1)


def test_doctor_on_a_sound_install(cli):
    run = cli("doctor")
    assert run.status == 0
    assert "truncated_gaussian_random   bfloat16 float32 float64" in run.output


def test_doctor_names_a_misspelt_kernel(cli, zoo_plugin):
    run = cli("doctor", env={**zoo_plugin, "ZOO_FAULT": "kernel_misspelt"})
    assert_refused(run, "'gaussian_inpalce': misspelt?", status=1)


def test_plugin_is_inert_in_other_projects(python, tmp_path):
    (tmp_path / "test_other.py").write_text(
        "import sys\ndef test_light():\n    assert not {'numpy', 'paddle'} & set(sys.modules)\n"
    )
    env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    run = python("-m", "pytest", "-p", "conformance.plugin", cwd=tmp_path, env=env)
    assert run.status == 0, run.output
    assert "Paddle" not in run.output
    assert not (tmp_path / "reports").exists()


@pytest.mark.parametrize("command", ["doctor", "init-profile", "golden check"])
def test_windows_is_refused_before_any_process_starts(command, monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.delattr("subprocess.Popen")
    assert main(command.split()) == 2
    assert "cannot run kernels on Windows" in capsys.readouterr().err
    with pytest.raises(InputError, match="Windows"):
        make_plan(None)
