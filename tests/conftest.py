import tempfile

import pytest


@pytest.fixture(autouse=True)
def temp_directory(tmp_path_factory, monkeypatch):
    """Set a unique TMPDIR for each test, which identifies its processes and temporary files."""
    directory = tmp_path_factory.mktemp("scratch")
    monkeypatch.setenv("TMPDIR", str(directory))
    monkeypatch.setattr(tempfile, "tempdir", None)  # clear the previous test's cached value
    return directory
