"""The pytest plug-in. It only adds its options, unless the run names this suite."""

from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from conformance.runner.options import add_options

PACKAGE = Path(__file__).resolve().parent.parent
_NAME = "rng-conformance-run"


def pytest_addoption(parser: pytest.Parser) -> None:
    add_options(parser.getgroup("rng", "Paddle RNG conformance").addoption)


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, Any, Any]:
    """Runs before xdist counts its workers, which depends on the devices."""
    option = config.option
    asks_for_text = any(getattr(option, name, None) for name in ("help", "version", "markers"))
    worker = getattr(config, "workerinput", None)
    if not asks_for_text and (_NAME in worker if worker else _names_this_suite(config)):
        from conformance.plugin.start import start

        start(config, _NAME)
    return (yield)


def pytest_ignore_collect(collection_path: Path, config: pytest.Config) -> bool | None:
    """Without the hooks that `start` adds, the cases cannot run."""
    stray = not config.pluginmanager.has_plugin(_NAME) and collection_path == PACKAGE / "cases"
    return stray or None


def _names_this_suite(config: pytest.Config) -> bool:
    for argument in config.args:
        name = argument.partition("::")[0]
        if config.getoption("pyargs") and name.partition(".")[0] == PACKAGE.name:
            return True
        path = (config.invocation_params.dir / name).resolve()
        if path.is_relative_to(PACKAGE) or path == PACKAGE.parent == config.rootpath:
            return True
    return False
