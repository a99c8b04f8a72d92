import os
import shutil
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the tests marked `full`")
    parser.addoption("--arm64", action="store_true", help="also those that boot an ARM machine")


def pytest_collection_modifyitems(config, items):
    for marker in "full", "arm64":
        if not config.getoption(marker):
            config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker(marker)])
            items[:] = [item for item in items if not item.get_closest_marker(marker)]


@pytest.fixture(autouse=True)
def workdir(monkeypatch):
    """Every test starts in an empty directory that the unprivileged user can write to as well."""
    path = Path(tempfile.mkdtemp(prefix="sampler-test-")).resolve()
    os.chmod(path, 0o777)
    monkeypatch.chdir(path)
    yield path
    shutil.rmtree(path, ignore_errors=True)


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        passed, failed, errors = (
            len(reporter.stats.get(outcome, [])) for outcome in ("passed", "failed", "error")
        )
        reporter.write_line(f"{passed} passed, {failed + errors} failed")
