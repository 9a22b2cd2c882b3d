"""What adding cases, ops and Paddle builds relies on."""

import ast
import contextlib
import datetime
import inspect
import shutil
import textwrap
from dataclasses import replace

import pytest

from conformance.backend.apis import lacking_api
from conformance.backend.child import Child
from conformance.catalog.case import Case
from conformance.catalog.devices import Device
from conformance.catalog.helpers import HELPER_KERNELS
from conformance.catalog.needs import HELPERS, STRIDED_HELPERS
from conformance.catalog.ops import OPS
from conformance.catalog.target import Target
from conformance.files import InputError
from conformance.runner import matrix
from conformance.runner.outcome import decide
from conformance.runner.plan import group
from conformance.storage.profiles import read_profile

CPU = Target(Device("cpu"), "3.3.1", "", "", datetime.date(2026, 1, 1))
# An op that is not named after its kernel, and that draws from two.
NEW_OP = """
from dataclasses import replace as _replace
_old = OPS.pop("exponential")
_form = _replace(_old.form, more_kernels=("randint",))
OPS["waiting_time"] = _replace(_old, name="waiting_time", form=_old.form, own_kernel=True)
OPS["two_kernels"] = _replace(_old, name="two_kernels", form=_form, aliases=())
"""


@pytest.fixture
def checkout(request, tmp_path):
    shutil.copytree(request.config.rootpath / "conformance", tmp_path / "conformance")
    (tmp_path / "conftest.py").write_text('pytest_plugins = ["conformance.plugin"]')
    return tmp_path


def test_every_case_has_one_sentence_and_declares_its_check():
    for function in {spec.function for spec in matrix.specs().values()}:
        assert function.__doc__ and "\n" not in function.__doc__, function.__name__
        (tree,) = ast.parse(textwrap.dedent(inspect.getsource(function))).body
        assert all("check" in [k.arg for k in call.keywords] for call in tree.decorator_list)


def test_declared_helpers_have_a_check():
    forms = [p.form or op.form for op in OPS.values() for p in op.params]
    named = {name for names in [*HELPERS.values(), *(f.helpers for f in forms)] for name in names}
    assert named <= {*HELPER_KERNELS, *STRIDED_HELPERS}


def test_a_test_without_its_decorator_is_refused(suite, checkout):
    with (checkout / "conformance/cases/test_range.py").open("a") as file:
        file.write("\ndef test_forgotten(trial):\n    assert False\n")
    run = suite("--rng-op=randperm", cwd=checkout)
    assert run.status == 4
    assert "test_forgotten has no @requirement" in run.output
    assert "Traceback" not in run.output


def test_two_cases_cannot_share_an_id():
    matrix.specs()
    with pytest.raises(InputError, match="already DIST-LAW/law"):
        matrix.requirement("DIST-LAW", None, check="law")(lambda trial: None)


def test_an_op_need_not_be_named_after_one_kernel(suite, checkout):
    with (checkout / "conformance/catalog/ops/__init__.py").open("a") as file:
        file.write(NEW_OP)
    selection = ("--rng-op=waiting_time,two_kernels", "--rng-dtype=fp32")
    run = suite(*selection, "-k", "every-path or same-seed or DISPATCH", cwd=checkout)
    assert run.status == 0, run.output
    own = {r["requirement"]: r["outcome"] for r in run.results(op="waiting_time")}
    assert own == dict.fromkeys(("DIST-LAW", "SEED-REPEAT", "DISPATCH-DEVICE"), "passed")
    (both,) = run.results(op="two_kernels")
    assert both["unsupported"] == {"cause": "kernel", "lacks": "randint"}


def test_a_scenario_is_waived_and_spread_like_an_op(tmp_path):
    path = tmp_path / "profile.toml"
    path.write_text(
        'format = 1\ndevice = "cpu"\n[[waivers]]\nrequirement = "CONTRACT-HELPER"\n'
        'op = "Helpers"\nreason = "known"\nexpires = 2999-01-01\n'
    )
    target = replace(CPU, profile=read_profile(path))
    case = Case.parse("CONTRACT-HELPER/helper-tan/-/-/-/cpu")
    finding = {"symptom": "wrong", "message": "", "figures": {}}
    assert [decide(t, case, [finding], False).outcome for t in (CPU, target)] == [
        "failed",
        "waived",
    ]
    without_op = [case for case in matrix.cases_for(CPU, "quick") if case.op is None]
    helpers = [case for case in without_op if case.requirement == "CONTRACT-HELPER"]
    assert len(set(map(group, helpers))) == len(helpers)
    assert all(map(CPU.rulebook.scenario_of, without_op))


def test_paddle_is_asked_for_its_apis():
    sources = {
        "x.random_({low}, {high})": None,
        "x.no_such_fill_(1)": "paddle.Tensor.no_such_fill_",
        "f(paddle.nn.NoSuchLayer(2))": "paddle.nn.NoSuchLayer",
        "paddle.nn.initializer.TruncatedNormal(a=1)": None,
        "paddle.nn.initializer.Normal(a=1)": "argument 'a' in paddle.nn.initializer.Normal",
    }
    with contextlib.closing(Child()) as child:
        assert {source: child.call(lacking_api, source) for source in sources} == sources


def test_a_version_does_not_hide_an_api_that_is_there(suite, checkout):
    """3.3.0 lies between a release without random_ and one with it."""
    lazy = checkout / "conformance/backend/lazy.py"
    lazy.write_text(lazy.read_text() + '\npaddle.__version__ = "3.3.0"\n')
    run = suite("--rng-op=random_", "--rng-dtype=int32", "-k", "same-seed", cwd=checkout)
    assert run.report["environment"]["paddle"] == "3.3.0"
    assert set(run.outcomes.values()) == {"passed"}
