import contextlib
import datetime
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conformance.catalog.devices import Device
from conformance.catalog.ops import OPS
from conformance.catalog.profile import Waiver
from conformance.catalog.target import Target
from conformance.certification.claims import profile_text
from conformance.files import InputError
from conformance.storage.profiles import MAX_WAIVERS, Vocabulary, read_profile

HEAD = 'format = 1\ndevice = "npu"\n'
WAIVER = """[[waivers]]
requirement = "DIST-LAW"
op = "gaussian"
reason = "why"
expires = 2030-01-31
"""
CLEAN = f'{HEAD}golden = "golden"\n[claims]\ngaussian = ["float16", "float32"]\n{WAIVER}'
CELLS = [(op.name, dtype) for op in OPS.values() for dtype in op.dtypes]
quick = settings(derandomize=True, max_examples=150, deadline=None, database=None)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("profile") / "vendor.toml"

    def run(text):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_profile(path)

    run.path = path
    return run


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("npu", "NPU:0").replace("DIST-LAW", " dist-law"),
        CLEAN.replace('gaussian = ["float16", "float32"]', 'Gaussian = "FP16, fp32"'),
        CLEAN.replace('"gaussian"', '"paddle.randn"'),
        CLEAN.replace("2030-01-31", '"2030-1-31"'),
        CLEAN.replace("2030-01-31", "2030-01-31T08:00:00"),
    ],
)
def test_spellings_read_alike(read, text):
    profile = read(text)
    assert (profile.device, profile.golden) == ("npu", read.path.parent / "golden")
    assert profile.claims == {("gaussian", "float16"), ("gaussian", "float32")}
    day = datetime.date(2030, 1, 31)
    assert profile.waivers == (Waiver("DIST-LAW", ("gaussian",), (), (), "why", day),)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[claims]", "[claim]", "unknown key 'claim'; did you mean 'claims'"),
        ("expires", "expiry", r"waivers\[0\]: unknown key 'expiry'; did you mean 'expires'"),
        ("gaussian =", "gausian =", "claims: unknown op 'gausian'; did you mean 'gaussian'"),
        ("float16", "flaot16", "claims.gaussian: unknown dtype 'flaot16'; did you mean 'float16'"),
        ("float16", "int32", "claims.gaussian: unknown dtype 'int32'"),
        ("DIST-LAW", "DIST-LAWS", "requirement: unknown .* did you mean 'DIST-LAW'"),
        ("reason", 'params = "shiftd"\nreason', "params: .* did you mean 'shifted'"),
        ('"why"', '" "', "reason"),
        ('"gaussian"', '"\uff52\uff41\uff4e\uff44\uff4e"', "did you mean 'randn'"),
        ('op = "gaussian"\n', "", "'op' is a required"),
        ("2030-01-31", '"01/02/2030"', "expires: write the date '01/02/2030' as YYYY-MM-DD"),
        ("2030-01-31", "31.01.2030", "line 10.* write the date as YYYY-MM-DD"),
        ("2030-01-31", "2030-02-31", "line 10.* write the date as YYYY-MM-DD"),
        ('"npu"', "“npu”", "line 2.*“npu”"),
        ('"npu"', '":0"', "names no kind of device"),
        ('"golden"', r'"a\u0000b"', "at golden"),
        ('"golden"', '"~no-such-user/golden"', "at golden"),
        ("format = 1", "format = 2", "too new"),
        ("format = 1", 'format = "1"', "at format: '1' is text: write a number, without quotes"),
        ("[[waivers]]", "[waivers]", "two pairs of brackets"),
        ("[[waivers]]", "[waivers]\n[waivers]", "two pairs of brackets"),
        ("[claims]", "[[claims]]", "one pair of brackets"),
        ("[claims]", '[claims]\nfixed = ["C5"]', "move the key 'fixed' above"),
        ("reason", 'fixed = ["C5"]\nreason', "move the key 'fixed' above"),
        pytest.param("gaussian =", "a." * 30_000 + "a =", "line 5: .*too deeply", id="dotted"),
        pytest.param("[claims]", "[" + "'a' . \"b\"." * 3000 + "c]", "too deeply", id="quoted"),
        pytest.param(
            "2030-01-31", f"{{{'a.' * 30}a = " * 90 + "1" + "}" * 90, "deeply|expires", id="inline"
        ),
        pytest.param("format = 1", f"format = {'9' * 5000}", "TOML|too new", id="digits"),
        pytest.param(WAIVER, WAIVER * (MAX_WAIVERS + 1), "at most 200 waivers", id="waivers"),
        pytest.param("why", "y" * 2**20, "at most 1 MiB", id="size"),
    ],
)
def test_a_mistake_is_named_with_its_file(read, old, new, message):
    with pytest.raises(InputError, match=f"vendor.toml: .*({message})"):
        read(CLEAN.replace(old, new))


@quick
@given(st.integers(0, len(CLEAN)), st.integers(0, 12), st.binary(max_size=6))
def test_damage_is_read_or_refused(read, start, length, junk):
    with contextlib.suppress(InputError):
        assert read(CLEAN[:start].encode() + junk + CLEAN[start + length :].encode()).device


@quick
@given(
    st.sampled_from([line for line in CLEAN.splitlines() if " = " in line]),
    st.recursive(st.booleans() | st.integers() | st.floats() | st.text(), st.lists, max_leaves=3),
)
def test_any_value_is_read_or_refused(read, line, value):
    key = line.partition(" = ")[0]
    with contextlib.suppress(InputError):
        profile = read(CLEAN.replace(line, f"{key} = {json.dumps(value)}"))
        assert profile.claims <= set(CELLS)
        assert all(waiver.ops and waiver.reason.strip() for waiver in profile.waivers)


@quick
@given(
    st.text(st.sampled_from('"\\\n\r\x7f\x00#[]{}=é😀 a'), max_size=8),
    st.sets(st.sampled_from(CELLS), max_size=20),
)
def test_a_written_profile_reads_back(read, name, cells):
    target = Target(Device(f"x{name}x"), "3.3.1", "", "", datetime.date(2026, 1, 1))
    profile = read(profile_text(target, cells))
    assert (profile.device, profile.claims, profile.waivers) == (f"x{name}x", cells, ())


def test_the_commented_examples_are_valid(read):
    text = profile_text(Target(Device("npu"), "3.3.1", "", "", datetime.date(2026, 1, 1)), [])
    lines = [
        line.removeprefix("# ") if " = " in line or line.startswith("# [") else line
        for line in text.splitlines()
    ]
    profile = read("\n".join(lines))
    assert profile.provenance
    assert [waiver.scope for waiver in profile.waivers] == ["DIST-PRECISION gaussian float64"]


@pytest.mark.parametrize("listed", ['["C5", "G1"]', '["c5", " g1", "C5"]', '"C5, g1"'])
def test_fixed_lists_defects_in_any_letter_case(read, listed):
    assert read(f"{HEAD}fixed = {listed}").fixed == ("C5", "G1")


def test_a_fixed_defect_must_be_one_of_the_vocabulary(read):
    with pytest.raises(InputError, match="at fixed: unknown defect 'C-19'; did you mean 'C19'"):
        read(f'{HEAD}fixed = ["C-19"]')
    read(f'{HEAD}fixed = ["C5"]')
    with pytest.raises(InputError, match=r"unknown defect 'C5'.* Valid: C1$"):
        read_profile(read.path, Vocabulary(defects=("C1",)))
