"""The customer's check, against the real bundle and real plug-ins."""

import json
import subprocess
from pathlib import Path

import pytest
from real_bundle import VARIABLES, unpacked

from conformance.backend.installed import libraries, versions
from conformance.catalog.devices import Device
from conformance.catalog.profile import Profile
from conformance.cli import main


def test_the_certified_backend_is_accepted_on_another_card(cli, certified, release, host_plugin):
    options = ("--require=core", "--rng-device=host_npu:1")
    run = cli("accept", certified[2], *options, env=host_plugin | VARIABLES, cwd=release)
    assert (run.status, run.output.partition(":")[0]) == (0, "ACCEPTED"), run.output
    assert "not checked: the vendor states that firmware was" in run.output


def test_another_library_without_the_vendors_switch_is_refused(cli, certified, release, zoo_plugin):
    env = {**zoo_plugin, **VARIABLES, "ZOO_FAULT": "never_advances", "FLAGS_npu_mode": "1"}
    env = {**env, "HOST_NPU_UNSET": "secret-of-the-customer"}
    del env["HOST_NPU_MODE"]
    run = cli("accept", certified[2], env=env, cwd=release)
    assert (run.status, run.output.partition(":")[0]) == (1, "NOT ACCEPTED"), run.output
    for cause in (
        "the plug-in libhost_npu.so was sha256 ",
        "the variable HOST_NPU_MODE was 'counted', and is absent here",
        "the variable HOST_NPU_UNSET was absent, and is something else here",
        "the variable FLAGS_npu_mode was absent, and is '1' here",
        "SEED-ADVANCE fails here: a call repeats",
        # The bundle has no golden of this op.
        "initializer_normal bfloat16 float16 float32 float64: the stream is not the certified one",
    ):
        assert cause in run.output
    assert "secret-of" not in run.output


def test_a_bundle_of_list_1_replays_its_streams(cli, host_plugin, tmp_path):
    """The example has gained kernels since, and has kept its streams."""
    folder = unpacked(1, tmp_path)
    then = json.loads((folder / "environment.json").read_text())["variables"]
    run = cli("accept", folder, env=then | host_plugin)
    first, *differences = run.output.partition("\n\n")[0].splitlines()
    assert (run.status, "cases were replayed" in first) == (1, True), run.output
    assert [line.split()[:2] for line in differences] == [["the", "plug-in"], ["not", "checked:"]]


def test_no_device_a_level_that_is_lacking_and_no_bundle(copy, capsys):
    assert main(["accept", str(copy)]) == 1
    assert "no device 'host_npu:0' here" in capsys.readouterr().out
    assert main(["accept", str(copy), "--require=inference"]) == 1
    said = capsys.readouterr().out
    assert said.startswith("NOT ACCEPTED: the bundle does not certify what is required.")
    assert ("REFUSED: inference" in said, "\nCERTIFIED" in said) == (True, False)
    assert main(["accept", str(copy / "golden")]) == 2


def test_a_library_that_the_plugin_loads_is_recorded(zoo_plugin, tmp_path, monkeypatch):
    library = tmp_path / "libvendor rng.so"
    subprocess.run(["g++", "-shared", "-xc++", "-", "-o", library], input=b"int one;", check=True)
    for name, value in {**zoo_plugin, "ZOO_LIBRARY": str(library)}.items():
        monkeypatch.setenv(name, value)
    assert set(libraries(Device("host_npu"))) == {"libhost_npu.so", library.name}


@pytest.mark.parametrize("name", ["absent", ".", "/dev/zero"])
def test_a_version_is_read_only_from_a_short_file(name, tmp_path):
    (tmp_path / "sdk").write_bytes(b"\xef\xbb\xbfVersion=8.0\r\n")
    named = (("sdk", tmp_path / "sdk"), ("other", tmp_path / Path(name)))
    assert versions(Profile(versions=named)) == {"sdk": "Version=8.0", "other": None}
