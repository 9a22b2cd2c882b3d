"""Reports that people keep open again, and anything else gets a message."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from report_samples import KEPT, LAG, copies, kept, saved

from conformance.files import InputError
from conformance.report import news, page, text
from conformance.report.compare import compare
from conformance.report.merging import merge
from conformance.report.model import OUTCOMES
from conformance.report.store import SCHEMA, SIZE_LIMIT, read_report


def test_the_kept_report_opens():
    report = read_report(KEPT)
    Draft202012Validator.check_schema(SCHEMA)
    Draft202012Validator(SCHEMA).validate(report)
    assert report["counts"] == kept()["counts"]
    assert {r["picture"]["kind"] for r in report["results"] if "picture" in r} == {
        *("law", "lags", "values")
    }
    assert tuple(SCHEMA["$defs"]["result"]["properties"]["outcome"]["enum"]) == OUTCOMES


def test_a_folder_a_bom_crlf_and_further_keys_are_read(tmp_path):
    report = kept({LAG: {"later": [1], "picture": {"kind": "later"}}}) | {"later": {}}
    data = json.dumps(report, indent=1).replace("\n", "\r\n")
    (tmp_path / "report.json").write_bytes(data.encode("utf-8-sig"))
    assert read_report(tmp_path) == report


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "cut short"),
        (KEPT.read_bytes()[:-900], "cut short"),
        (b"<!doctype html>", "not valid JSON"),
        (b"[]", "not a report"),
        (b'{"format": 1, "goldens": []}', "not a valid report"),
        (b'{"format": 2}', "newer .* upgrade"),
        (KEPT.read_bytes().replace(b'"format": 1', b'"format": "1"'), "format: .*without quotes"),
        (KEPT.read_text().encode("utf-16"), "not UTF-8"),
    ],
    ids=range(8),
)
def test_other_files_are_refused(tmp_path, data, message):
    (tmp_path / "report.json").write_bytes(data)
    with pytest.raises(InputError, match=message):
        read_report(tmp_path)


def test_whole_numbers_may_have_a_point(tmp_path):
    saved(tmp_path, kept(seed=7.0, shard=[1.0, 2.0]))
    report = merge([("it", read_report(tmp_path))])
    assert report["run"]["missing"]["cpu"] == "missing shard 2/2"
    assert "--rng-seed 7 " in text.rerun(report, LAG)


def test_an_absent_or_oversized_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_report(tmp_path)
    with (tmp_path / "report.json").open("wb") as file:
        file.truncate(SIZE_LIMIT + 1)
    with pytest.raises(InputError, match="at most 256 MiB"):
        read_report(tmp_path)


def test_one_bad_result_among_many_alike_is_found(tmp_path):
    report = copies(LAG, 50)
    report["results"][41]["outcome"] = "pased"
    with pytest.raises(InputError, match=r"results\[41\].*did you mean 'passed'"):
        read_report(tmp_path / saved(tmp_path, report))


def places(value, path=()):
    items = value.items() if isinstance(value, dict) else enumerate(value)
    for key, item in list(items)[: 2 if isinstance(value, list) and path != ("results",) else None]:
        yield (*path, key)
        if isinstance(item, dict | list) and key != "kernels":
            yield from places(item, (*path, key))


@settings(derandomize=True, max_examples=80, deadline=None)
@given(
    st.sampled_from(list(places(kept()))),
    st.sampled_from([None, True, -1, 0.5, "", "x", [], [None], {}, KeyError]),
)
def test_damage_is_refused_as_the_schema_says_or_does_no_harm(tmp_path_factory, place, value):
    holder = report = kept()
    for key in place[:-1]:
        holder = holder[key]
    if value is KeyError:
        del holder[place[-1]]
    else:
        holder[place[-1]] = value
    file = tmp_path_factory.getbasetemp() / "damaged.json"
    file.write_text(json.dumps(report))
    if not Draft202012Validator(SCHEMA).is_valid(report):
        with pytest.raises(InputError):
            read_report(file)
        return
    assert read_report(file) == report
    changes = compare(kept(), report)
    assert changes.headline in news.as_markdown(changes)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("conformance.report.gallery.MOST_OF_FAILURES", int("picture" in place))
        assert page.render(report, changes).endswith("</html>")
    try:
        assert text.summary(merge([("it", report)]))
    except InputError as error:
        assert "waive" in str(error)
