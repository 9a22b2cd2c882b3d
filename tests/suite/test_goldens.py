"""Recording, checking and reading goldens, and the models that back them."""

import contextlib
import json
import shutil
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest
import recordings
from hypothesis import given, settings
from hypothesis import strategies as st

from conformance.backend.child import Child
from conformance.catalog.releases import NEWEST, PLATFORM, RELEASES
from conformance.checks.replay import first_mismatches
from conformance.files import InputError
from conformance.storage import goldens
from conformance.storage.profiles import read_profile
from conformance.streams import Card, CudaStream

CPU = goldens.PACKAGED / f"cpu-{PLATFORM}"
CUDA_EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "cuda_backend"
RANDINT = ("--rng-op=randint", "--rng-device=cpu")


@pytest.fixture
def own(tmp_path):
    """A profile whose goldens are a copy of the packaged ones: its option, and their folder."""
    shutil.copytree(CPU, tmp_path / "golden" / CPU.name)
    (tmp_path / "p.toml").write_text('format = 1\ndevice = "cpu"\ngolden = "golden"\n')
    return f"--rng-profile={tmp_path / 'p.toml'}", tmp_path / "golden" / CPU.name


def edit(path, dtype, scenario, key):
    """Flip the last bit of the first word under `key` in a golden's first call."""
    data = json.loads(path.read_text())
    for golden in data["goldens"]:
        if (golden["dtype"], golden["scenario"]) == (dtype, scenario):
            first, *rest = golden["calls"][0][key].split()
            golden["calls"][0][key] = " ".join([first[:-1] + f"{int(first[-1], 16) ^ 1:x}", *rest])
    path.write_text(json.dumps(data))


def test_a_flipped_bit_fails_exactly_the_case_that_uses_it(cli, own, tmp_path, python):
    profile, folder = own
    edit(folder / "gaussian.json", "float32", "global-seed", "bits")
    edit(folder / "gaussian.json", "bfloat16", "long-run", "sha256")
    edit(folder / "gaussian.json", "float64", "op-seed", "values")
    run = cli("golden", "check", profile, "--rng-op=gaussian,randint", f"--rng-report={tmp_path}")
    run.folder = tmp_path
    assert run.status == 1
    assert [result["id"] for result in run.results(outcome="failed")] == [
        "GOLD-BITS/bits-global-seed/gaussian/float32/shifted/cpu",
        "GOLD-BITS/bits-long-run/gaussian/bfloat16/shifted/cpu",
        "GOLD-BITS/bits-op-seed/gaussian/float64/shifted/cpu",
    ]
    (flipped,) = run.results(outcome="failed", dtype="float32")
    assert "first difference is at index 0" in flipped["detail"]
    assert "(1 ULP)" in flipped["detail"]
    assert python("-c", flipped["repro"]).status == 1
    assert "elements 0 to 63" in run.results(outcome="failed", dtype="bfloat16")[0]["detail"]
    assert run.report["verdict"]["stream_stable"] is False


def test_recording_replaces_a_differing_golden_only_when_asked(cli, own):
    profile, folder = own
    path = folder / "randint.json"
    edit(path, "int32", "global-seed", "bits")
    edited = path.read_text()
    refused = cli("golden", "record", profile, *RANDINT)
    assert (refused.status, path.read_text()) == (1, edited)
    assert "int32 hundred global-seed" in refused.output
    assert cli("golden", "record", "--replace", profile, *RANDINT).status == 0
    assert cli("golden", "check", profile, *RANDINT, f"--rng-report={folder}/r").status == 0


def test_no_golden_is_neither_pass_nor_failure_until_recorded(cli, suite, own):
    profile, folder = own
    shutil.rmtree(folder)
    run = suite(profile, *RANDINT, "-k", "GOLD-BITS")
    assert (run.status, set(run.outcomes.values())) == (0, {"no-golden"})
    assert run.report["verdict"]["stream_stable"] is None
    assert cli("golden", "record", profile, *RANDINT).status == 0
    fresh, packaged = (json.loads((f / "randint.json").read_text()) for f in (folder, CPU))
    assert [g["calls"] for g in fresh["goldens"]] == [g["calls"] for g in packaged["goldens"]]
    assert fresh["provenance"][NEWEST]["commit"] == RELEASES[NEWEST]


def test_a_misspelt_folder_of_goldens_is_no_pass(cli, own, tmp_path):
    path = tmp_path / "p.toml"
    path.write_text(path.read_text().replace('"golden"', '"goldens"'))
    run = cli("golden", "check", own[0], *RANDINT, f"--rng-report={tmp_path}")
    run.folder = tmp_path
    assert (run.status, set(run.outcomes.values())) == (1, {"no-golden"})
    assert "Nothing was compared on cpu" in run.output
    assert f"{tmp_path / 'goldens'}, does not exist" in run.report["run"]["notes"][0]


def test_the_cpus_goldens_do_not_pass_for_a_cards(cli, host_plugin, tmp_path):
    run = cli("golden", "check", "--rng-op=randint", f"--rng-report={tmp_path}", env=host_plugin)
    assert run.status == 1
    assert [line for line in run.output.splitlines() if "Nothing was" in line] == [
        "Nothing was compared on host_npu:0."
    ]


def test_a_newer_build_is_held_to_the_newest_goldens_and_told_so(suite, own):
    profile, folder = own
    for path in folder.iterdir():
        path.write_text(path.read_text().replace(NEWEST, "3.3.0"))
    run = suite(profile, *RANDINT, "-k", "GOLD-BITS")
    assert set(run.outcomes.values()) == {"passed"}
    assert "held to those of 3.3.0" in run.report["run"]["notes"][0]


def test_a_plugin_never_records_into_the_package(cli, host_plugin):
    run = cli("golden", "record", "--rng-device=host_npu", env=host_plugin)
    assert run.status == 2
    assert "a folder of your own" in run.output


def test_a_damaged_golden_stops_the_run(suite, own):
    profile, folder = own
    path = folder / "randint.json"
    path.write_text(path.read_text()[:500])
    run = suite(profile, *RANDINT)
    assert run.status == 4
    assert "randint.json: the golden file is cut short" in run.output


@pytest.mark.parametrize(
    ("version", "held"),
    [
        ("3.1.1", ["3.1.1"]),
        ("3.2.0", ["3.1.1", "3.2.2"]),
        ("0.0.0", [NEWEST]),
        ("3.3.1rc0", ["3.3.1"]),
        ("2.6.2.dev5", ["2.6.2"]),
        ("2.4.0", ["2.4.0"]),
    ],
)
def test_which_goldens_a_version_is_held_to(version, held):
    assert goldens.held_to(list(RELEASES), version) == held


def test_a_golden_saved_on_windows_reads_the_same(tmp_path):
    text = (CPU / "randint.json").read_text()
    (tmp_path / "g.json").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert goldens.read(tmp_path / "g.json") == json.loads(text)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.data())
def test_any_edit_reads_or_is_named(tmp_path_factory, data):
    text = (CPU / "randint.json").read_bytes()
    at = data.draw(st.integers(0, len(text) - 1))
    path = tmp_path_factory.mktemp("golden") / "g.json"
    path.write_bytes(text[:at] + data.draw(st.binary(max_size=2)) + text[at + 1 :])
    try:
        assert goldens.read(path)["format"] == 1
    except InputError as error:
        assert str(path) in str(error)


def test_each_stream_is_stored_once_with_provenance():
    for path in CPU.iterdir():
        data = goldens.read(path)
        distinct = {json.dumps({**golden, "releases": None}) for golden in data["goldens"]}
        assert len(distinct) == len(data["goldens"])
        assert all(RELEASES[name] == made["commit"] for name, made in data["provenance"].items())


@pytest.fixture(scope="module")
def replay():
    with contextlib.closing(Child()) as child:
        yield partial(child.call, recordings.disagreements, patience=120)


MODELLED = ["gaussian", "gaussian_inplace", "random", "randint", "uniform", "uniform_inplace"]
HOPPER, V100 = Card(132, 2048), Card(80, 2048)
EXAMPLE = read_profile(CUDA_EXAMPLE / "profile.toml")
# The example's own kernels have their own streams.
OWN = {"truncated_gaussian_random", "initializer_truncated_normal", "bernoulli", "binomial"}
OWN |= {"gumbel_softmax", "multinomial", "poisson", "randperm", "rrelu"}
ON_CARDS = [
    *sorted(Path(__file__).with_name("paddles_kernels").glob("*/*.json")),
    *sorted(path for path in EXAMPLE.golden.glob("*h200*/*.json") if path.stem not in OWN),
]


@pytest.mark.xdist_group("recordings")
@pytest.mark.parametrize("op", [*MODELLED, "truncated_gaussian_random"])
def test_cpu_goldens_agree_with_the_model(replay, op):
    assert set(replay(CPU / f"{op}.json", None).values()) == {False}


@pytest.mark.xdist_group("recordings")
@pytest.mark.parametrize("path", ON_CARDS, ids=lambda path: f"{path.parent.name[:11]}-{path.stem}")
def test_what_paddles_cuda_code_drew_on_a_card_agrees_with_the_model(replay, path):
    note = goldens.read(path)["provenance"][NEWEST]["note"]
    assert "not a run of the paddlepaddle-gpu wheel" in note
    found = replay(path, HOPPER)
    if EXAMPLE.golden in path.parents and path.stem.startswith("uniform"):  # it has mended G12
        assert found.pop(("bfloat16", "op-seed")) and found.pop(("float16", "op-seed"))
    assert set(found.values()) == {False}, found


@pytest.mark.xdist_group("recordings")
@pytest.mark.parametrize("op", [*MODELLED, "dropout", "exponential"])
def test_another_cards_grid_gives_another_stream(replay, op):
    (path,) = EXAMPLE.golden.glob(f"*h200*/{op}.json")
    assert any(differs for (_, name), differs in replay(path, V100).items() if name == "boundaries")


def test_a_slow_model_gives_signs_of_life_and_finds_a_late_difference(monkeypatch):
    beats = []
    monkeypatch.setattr("conformance.checks.replay.beat", beats.append)
    output = CudaStream(1, HOPPER).call("randint", "int64", 2**18, {"low": 0, "high": 9})
    values = output.values()
    values[-2] += 1
    wrong = first_mismatches(SimpleNamespace(transcript=None), output, values)
    assert (wrong.tolist(), len(beats)) == ([2**18 - 2], 4)


def test_an_h100_and_an_h200_drew_the_same():
    for path in EXAMPLE.golden.glob("*h100*/*.json"):
        (other,) = EXAMPLE.golden.glob(f"*h200*/{path.name}")
        assert goldens.read(path)["goldens"] == goldens.read(other)["goldens"] != []
