"""./run update, in a copy of the project that records on the installed Paddle only."""

import importlib.util
import re
import shutil
import sys
import textwrap
from pathlib import Path

import pytest

from conformance.catalog import releases
from conformance.certification import mustpass
from conformance.files import InputError
from tools import released, update

ROOT = released.ROOT
GOLDENS = f"conformance/golden/cpu-{releases.PLATFORM}"
ON_THE_NEWEST = "from tools import update as u; u.RECORDED_ON = u.RECORDED_ON[-1:]; exit(u.main())"


def snapshot(folder):
    files = [p for p in folder.rglob("*") if p.is_file() and "__pycache__" not in p.parts]
    return {str(path.relative_to(folder)): path.stat().st_mtime_ns for path in files}


@pytest.fixture
def project(tmp_path):
    for name in ("conformance", "tools", "docs"):
        shutil.copytree(ROOT / name, tmp_path / name)
    shutil.copy(ROOT / "tox.ini", tmp_path)
    (tmp_path / "tools/released.sha256").write_text("")
    cache = tmp_path / ".paddles" / sys.implementation.cache_tag
    cache.mkdir(parents=True)
    site = Path(importlib.util.find_spec("paddle").origin).parents[1]
    (cache / releases.NEWEST).symlink_to(site)
    return tmp_path


def test_the_op_in_the_guide_takes_one_entry_and_one_command(project, python):
    def run():
        before = snapshot(project)
        options = ("--rng-op=chi2", "--no-bundle")
        done = python("-c", ON_THE_NEWEST, *options, cwd=project, env={"PYTHONPATH": ""})
        changed = {name for name, _ in snapshot(project).items() - before.items()}
        return done, {name for name in changed if not name.startswith(".paddles")}

    def edit(name, old, new):
        text = (project / name).read_text()
        assert old in text
        (project / name).write_text(text.replace(old, new, 1))

    entry = re.search(r"```python\n(Op\(.*?)\n```", (ROOT / "CONTRIBUTING.md").read_text(), re.S)[1]
    edit(
        "conformance/catalog/ops/continuous.py",
        "\nOPS = [",
        f"\nOPS = [\n{textwrap.indent(entry, '    ')},",
    )
    commit = releases.RELEASES[releases.NEWEST]
    edit("conformance/catalog/releases.py", commit, "")
    done, changed = run()
    assert done.status == 0, done.output
    assert changed >= {
        f"{GOLDENS}/chi2.json",
        "docs/requirements.md",
        f"conformance/certification/lists/{mustpass.VERSION}.json",
    }
    assert commit in (project / "conformance/catalog/releases.py").read_text()

    done, changed = run()
    assert (done.status, done.output, changed) == (
        0,
        "Goldens: current\nUp to date, but for the bundle.\n",
        set(),
    )

    edit(f"{GOLDENS}/chi2.json", '"seed": 42', '"seed": 43')
    done, changed = run()
    assert (done.status, changed) == (1, set())
    assert "chi2.json: left as it is" in done.output


def test_a_released_list_is_never_written_again(monkeypatch):
    monkeypatch.setattr(mustpass, "VERSION", 1)
    with pytest.raises(InputError, match="list 1, which is released: set VERSION = 2"):
        update.frozen_list()


def test_a_released_bundle_is_never_made_again(monkeypatch, capsys):
    monkeypatch.setattr(mustpass, "VERSION", 1)
    update.keep_bundle(update.freeze())
    assert capsys.readouterr().out == "Bundle: current\n"


def test_a_kept_bundle_names_its_list():
    bundle = ROOT / "tests/certification/kept/bundle-1.tar.xz"
    assert update.list_digest(bundle) == mustpass.MustPass.load(1).digest


def test_tox_has_each_release():
    assert (ROOT / "tox.ini").read_text() == update.tox_ini(), "run ./run update"
