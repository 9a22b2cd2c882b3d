"""The pytest plug-in. It only adds its options, unless the run names this suite."""

import contextlib
import sys
from collections.abc import Generator
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from conformance.files import InputError
from conformance.plugin.junit import begin_junit
from conformance.report import folder
from conformance.runner.options import add_options
from conformance.runner.signals import stopping_gently

PACKAGE = Path(__file__).resolve().parent.parent
_NAME = "rng-conformance-run"
# pytest's options that run no case: those that need no plan, and those that list the cases.
_TEXTS = ("help", "version", "markers", "cacheshow")
_LISTINGS = ("collectonly", "setuponly", "setupplan", "showfixtures", "show_fixtures_per_test")


def pytest_addoption(parser: pytest.Parser) -> None:
    add_options(parser.getgroup("rng", "Paddle RNG conformance").addoption)


@pytest.hookimpl(specname="pytest_addoption")
def pytest_before_parsing(pluginmanager: pytest.PytestPluginManager) -> None:
    if config := pluginmanager.get_plugin("pytestconfig"):
        config.add_cleanup(partial(_begin_if_refused, config))


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, Any, Any]:
    """Runs before xdist counts its workers, which depends on the devices."""
    worker = getattr(config, "workerinput", None)
    if not (_NAME in worker if worker else _names_this_suite(config, config.args)):
        return (yield)
    if runs_nothing(config):
        config.option.xmlpath = None
    with contextlib.nullcontext() if worker else stopping_gently():
        try:
            if not worker and not runs_nothing(config):
                _begin(config)
            if not _any_set(config, _TEXTS):
                from conformance.plugin.start import start

                start(config, _NAME)
        except InputError as error:
            raise pytest.UsageError(str(error)) from None
        except KeyboardInterrupt:
            print("interrupted before the first case", file=sys.stderr)
            raise SystemExit(pytest.ExitCode.INTERRUPTED) from None
        return (yield)


def pytest_ignore_collect(collection_path: Path, config: pytest.Config) -> bool | None:
    """Without the hooks that `start` adds, the cases cannot run."""
    stray = not config.pluginmanager.has_plugin(_NAME) and collection_path == PACKAGE / "cases"
    return stray or None


def runs_nothing(config: pytest.Config) -> bool:
    return _any_set(config, _TEXTS + _LISTINGS)


def _any_set(config: pytest.Config, options: tuple[str, ...]) -> bool:
    return any(getattr(config.option, name, None) for name in options)


def _begin(config: pytest.Config) -> None:
    """Comes before anything that can fail or take long. JUnit is reset even if the folder is bad."""
    try:
        folder.set_aside(Path(config.option.rng_report or folder.DEFAULT))
    finally:
        if path := getattr(config.option, "xmlpath", None):
            begin_junit(path)


def _begin_if_refused(config: pytest.Config) -> None:
    """pytest calls no hook after an unknown option. It has read the others, but set no `args`."""
    named = getattr(config.option, "file_or_dir", None) or []
    if not config.args and not runs_nothing(config) and _names_this_suite(config, named):
        with contextlib.suppress(InputError):
            _begin(config)


def _names_this_suite(config: pytest.Config, arguments: list[str]) -> bool:
    for argument in arguments:
        name = argument.partition("::")[0]
        if config.getoption("pyargs") and name.partition(".")[0] == PACKAGE.name:
            return True
        path = (config.invocation_params.dir / name).resolve()
        if path.is_relative_to(PACKAGE) or path == PACKAGE.parent == config.rootpath:
            return True
    return False
