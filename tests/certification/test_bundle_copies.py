"""A bundle that has been through Windows."""

import pytest
from real_bundle import unpacked

from conformance.certification import bundle


@pytest.fixture
def folder(tmp_path):
    return unpacked(1, tmp_path)


def test_a_file_managers_own_files_are_ignored(folder):
    for name in ("Thumbs.db", "desktop.ini"):
        (folder / name).write_bytes(b"\0")
    assert bundle.verify(folder)[1] == []


def test_changed_line_ends_are_named(folder):
    for path in folder.iterdir():
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    (folder / bundle.PROFILE).write_text("other")
    contents, problems = bundle.verify(folder)
    assert (contents, len(problems)) == (None, len(bundle.FILES))
    assert [p.partition(":")[0] for p in problems if "line ends" not in p] == [bundle.PROFILE]


def test_blank_lines_in_the_hashes_and_a_version_with_a_point_are_read(folder):
    manifest = folder / bundle.MANIFEST
    manifest.write_text(manifest.read_text().replace('"version": 1,', '"version": 1.0,'))
    lines = [f"{bundle.sha256(folder / name)}  {name} \n\n" for name in bundle.FILES]
    (folder / bundle.SUMS).write_text("".join(lines))
    assert bundle.verify(folder)[1] == []
