from pathlib import Path

import pytest

from tests.kinds.plugin_installation import install_plugin


@pytest.fixture(scope="session")
def plugin_directory(tmp_path_factory):
    return install_plugin(Path(__file__).with_name("plugin"), tmp_path_factory.mktemp("plugin"))


@pytest.fixture
def plugin(plugin_directory, monkeypatch):
    """Install the kind `sums`, from a separate package, for this test."""
    monkeypatch.syspath_prepend(plugin_directory)
    monkeypatch.setenv("PYTHONPATH", str(plugin_directory))
