"""Profiles against real plug-ins: what init-profile claims, and what claims and waivers do."""

from conformance.catalog.ops import OPS
from conformance.cli import main
from conformance.storage.profiles import read_profile

REAL = {"float16", "bfloat16", "float32", "float64"}
LAW = "DIST-LAW/law/gaussian/{}/shifted/host_npu:0"
IN_DATE = "CONTRACT-WAIVERS/waivers-in-date/-/-/-/host_npu:0"


def dtypes(profile, op):
    return {dtype for name, dtype in profile.claims if name == op}


def write(folder, *waivers, claims=""):
    tables = [
        f'[[waivers]]\nrequirement = "{requirement}"\nop = "gaussian"\ndtype = "fp32"\n'
        f'reason = "a <b> reason"\nexpires = {day}\n'
        for requirement, day in waivers
    ]
    path = folder / "profile.toml"
    path.write_text(f'format = 1\ndevice = "host_npu"\n[claims]\n{claims}\n{"".join(tables)}')
    return f"--rng-profile={path}"


def test_init_profile_claims_what_is_on_the_device(cli, host_plugin, tmp_path):
    env = host_plugin | {"CUSTOM_DEVICE_BLACK_LIST": "bernoulli,random_grad"}
    run = cli("init-profile", "--out", tmp_path / "new/profile.toml", env=env)
    assert run.status == 0, run.output
    profile = read_profile(tmp_path / "new/profile.toml")
    assert (profile.device, profile.golden) == ("host_npu", tmp_path / "new/golden")
    assert dtypes(profile, "gaussian_inplace") == REAL | {"complex64", "complex128"}
    assert dtypes(profile, "truncated_gaussian_random") == REAL - {"float16"}
    assert dtypes(profile, "random") == {"int32", "int64"}  # these need no backward kernel
    assert profile.levels == ("core", "inference")
    assert "level training: out of reach; it lacks bernoulli float32" in run.output
    assert dtypes(profile, "bernoulli") == dtypes(profile, "poisson") == set()


def test_init_profile_prints_and_names_a_missing_core(cli, zoo_plugin):
    env = zoo_plugin | {"ZOO_FAULT": "backward_kernel_missing"}
    run = cli("init-profile", "--rng-device=HOST_NPU:1", env=env)
    assert run.status == 0, run.output
    assert '\ngaussian = ["float16"' in run.output
    assert "\ngaussian_inplace =" not in run.output
    assert "level core: out of reach; it lacks gaussian_inplace float32" in run.output
    assert 'levels = ["training", "inference"]' in run.output


def test_init_profile_overwrites_nothing(tmp_path, capsys):
    (tmp_path / "profile.toml").write_text("mine")
    assert main(["init-profile", f"--out={tmp_path / 'profile.toml'}"]) == 2
    assert "exists" in capsys.readouterr().err
    assert (tmp_path / "profile.toml").read_text() == "mine"


def test_a_waiver_covers_its_scope_and_an_unused_one_is_reported(suite, zoo_plugin, tmp_path):
    profile = write(tmp_path, ("DIST-LAW", "2999-01-01"), ("SEED-OP", "2999-01-01"))
    env = zoo_plugin | {"ZOO_FAULT": "std_as_variance"}
    run = suite(profile, f"--rng-case={LAW.format('float32')}", env=env)
    assert (run.status, run.outcomes) == (0, {LAW.format("float32"): "waived"})
    assert run.report["verdict"]["conformant"] is True
    assert [waiver["used"] for waiver in run.report["waivers"]] == [1, 0]
    assert "SEED-OP gaussian float32, until 2999-01-01: a <b> reason (UNUSED" in run.output
    outside = suite(profile, f"--rng-case={LAW.format('float64')}", env=env)
    assert (outside.status, outside.outcomes) == (1, {LAW.format("float64"): "failed"})


def test_an_expired_waiver_and_an_unmet_claim_fail(suite, zoo_plugin, tmp_path):
    profile = write(tmp_path, ("DIST-LAW", "2020-01-01"), claims='dirichlet = "fp32"')
    name = OPS["dirichlet"].params[0].name
    claimed, unclaimed = (
        f"DISPATCH-DEVICE/forward/dirichlet/{dtype}/{name}/host_npu:0"
        for dtype in ("float32", "float64")
    )
    expected = dict.fromkeys([LAW.format("float32"), IN_DATE, claimed], "failed")
    expected[unclaimed] = "unsupported"
    env = zoo_plugin | {"ZOO_FAULT": "std_as_variance"}
    run = suite(profile, *(f"--rng-case={case}" for case in expected), env=env)
    assert (run.status, run.outcomes) == (1, expected)
    assert "its waiver expired on 2020-01-01" in run.results(requirement="DIST-LAW")[0]["detail"]
