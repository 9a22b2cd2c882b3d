"""The catalog agrees with itself, with the cases and with the generated docs."""

import datetime
import runpy
from dataclasses import replace
from pathlib import Path

import pytest

from conformance.catalog.apis import covered, subject_names
from conformance.catalog.case import Case
from conformance.catalog.defects import DEFECTS
from conformance.catalog.defects.record import LAYERS
from conformance.catalog.devices import Device, threads_per_multiprocessor
from conformance.catalog.dtypes import DTYPE_NAMES, DTYPES
from conformance.catalog.names import resolve_names
from conformance.catalog.op import RANDOM, Cell
from conformance.catalog.ops import KERNELS, OPS, cells, op_names
from conformance.catalog.requirements import REQUIREMENTS
from conformance.catalog.target import Target
from conformance.certification.mustpass import MustPass
from conformance.report.text import cell_outcome
from conformance.runner.matrix import cases_for, specs

DOCS = Path(__file__).resolve().parents[2] / "docs"
CPU = Target(Device("cpu"), "3.3.1", "", "", datetime.date(2026, 1, 1))
CASES = cases_for(CPU, "deep")
ON_A_PLUGIN = cases_for(replace(CPU, device=Device("npu")), "deep")


def test_every_requirement_has_a_case():
    assert {name for name, _ in specs()} == set(REQUIREMENTS)


def test_ids_are_unique_and_read_back():
    assert len({case.id for case in CASES}) == len(CASES)
    assert all(Case.parse(case.id) == case for case in CASES)


def test_ids_do_not_depend_on_the_release_or_the_tier():
    assert cases_for(replace(CPU, paddle="2.6.2"), "full") == cases_for(CPU, "full")
    assert set(cases_for(CPU, "quick")) < set(cases_for(CPU, "full")) < set(CASES)


def test_every_parameter_set_is_judged():
    listed = {
        (op.name, t, c.params.name) for op in OPS.values() for t in op.dtypes for c in cells(op, t)
    }
    assert listed <= {(case.op, case.dtype, case.params) for case in CASES}


def test_every_random_op_is_swept():
    swept = {case.op for case in CASES if case.requirement == "DIST-SWEEP"}
    assert swept >= {op.name for op in OPS.values() if RANDOM in op.traits and not op.thin}


def test_each_api_is_named_in_its_ops_calls():
    for op in OPS.values():
        forms = [params.form or op.form for params in op.params]
        source = " ".join(form.call for form in forms)
        assert not [api for api in op.apis if api.rpartition(".")[2] + "(" not in source], op.name


def test_the_catalog_calls_nearly_every_api():
    """A scan of Paddle 3.3.1 found 145, of which four need a GPU's fused kernels."""
    assert len({name.replace(".Tensor.", ".") for name in covered()}) >= 141


@pytest.mark.parametrize(
    "family", ["distribution", "io", "fleet", "rnn", "attention", "fused", "init"]
)
def test_a_family_and_each_of_its_apis_can_be_selected(family):
    names = subject_names()
    members = resolve_names("op", [family.upper()], names)
    assert {name for name, op in OPS.items() if op.family == family} <= set(members) != set()
    for api, own in covered().items():
        assert set(own) <= set(resolve_names("op", [api], names))


def test_a_released_name_still_means_its_op_in_a_profile():
    for word, ops in MustPass.load(1).vocabulary.spellings.items():
        assert resolve_names("op", [word], op_names()) == ops
        assert set(ops) <= set(resolve_names("op", [word], subject_names()))


def test_core_cells_without_a_kernel_are_shown():
    shown = {(case.op, case.dtype) for case in CASES}
    assert {(op.name, t) for op in OPS.values() if op.core for t in DTYPES[:6]} <= shown


@pytest.mark.parametrize("defect", DEFECTS.values(), ids=DEFECTS)
def test_defect_names_real_things(defect):
    assert defect.pinned_case("cpu") in CASES or defect.pinned_case("npu:0") in ON_A_PLUGIN
    assert set(defect.layer.split()) <= set(LAYERS)
    for sign in defect.signs:
        assert set(sign.requirements.split()) <= set(REQUIREMENTS)
        assert set(sign.ops.split()) <= {*OPS, *KERNELS}
        assert set(sign.dtypes.split()) <= set(DTYPES)
        assert set(sign.params.split()) <= {case.params for case in CASES}
        assert set(sign.checks.split()) <= {check for _, check in specs()}


def test_names_as_people_type_them():
    typed = ["paddle.RandN, Tensor.normal_", "gaussian_inplace_grad,", "F.dropout"]
    assert resolve_names("op", typed, op_names()) == ("gaussian", "gaussian_inplace", "dropout")
    assert resolve_names("dtype", ["Complex,BF16"], DTYPE_NAMES) == (
        "complex64",
        "complex128",
        "bfloat16",
    )


def owed(device, op, dtype, kernel=None, paddle="3.3.1"):
    target = replace(CPU, device=device, paddle=paddle)
    return target.owes(Cell(OPS[op], dtype, OPS[op].params[0]), kernel or op)


def test_what_each_kind_of_device_owes():
    xpu, old_card = Device("xpu"), Device("gpu", lacks=["bfloat16"])
    assert [t for t in DTYPES if owed(xpu, "gaussian", t)] == ["float16", "bfloat16", "float32"]
    assert not any(owed(xpu, "gaussian_inplace", dtype) for dtype in DTYPES)
    assert not owed(xpu, "random", "float32")
    older = Device("xpu", unlisted={"gaussian": ["bfloat16", "float32"]})
    assert [t for t in DTYPES if owed(older, "gaussian", t)] == ["float16", "float32"]
    assert owed(Device("gpu"), "gaussian", "bfloat16")
    assert not owed(old_card, "gaussian", "bfloat16")
    assert not owed(Device("cpu"), "gaussian", "float16", paddle="2.6.2")
    assert [t for t in DTYPES if owed(Device("npu"), "gaussian", t)] == ["float32"]


def test_sizes_straddle_a_cards_block_and_grid():
    h100 = Device(
        "gpu", multiprocessors=132, threads_per_multiprocessor=threads_per_multiprocessor(9, 0)
    )
    assert h100.boundaries[1::3] == [256, 270_336, 1_081_344]
    assert [threads_per_multiprocessor(*c) for c in ((7, 0), (7, 5), (8, 6))] == [2048, 1024, 1536]


def test_generated_docs_are_current():
    generator = runpy.run_path(str(DOCS / "generate.py"))
    for name, page in generator["PAGES"].items():
        expected = f"{generator['NOTICE']}{page()}\n"
        assert (DOCS / name).read_text() == expected, "run ./run update"


def test_a_cell_without_its_own_kernel_is_not_shown_as_judged():
    by_uniform = {"op": "dropout", "outcome": "passed"}
    lacking = {**by_uniform, "outcome": "unsupported", "unsupported": {"cause": "kernel"}}
    for lacks, shown in (("dropout", "unsupported"), ("dropout_grad", "passed")):
        lacking["unsupported"]["lacks"] = lacks
        assert cell_outcome([by_uniform, lacking]) == shown
