"""Run the commands of the guides for pytest and JUnit as they are written."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.classroom import read_points
from tests.kinds.unit.tournaments import needs_junit
from tests.test_manual import CODE_BLOCK, DOCS
from tournament.course.kinds import find_kind

pytestmark = pytest.mark.slow


def run_guide(kind_name, directory):
    """Return the output of the guide's commands, and check its settings against the sample's."""
    blocks = CODE_BLOCK.findall((DOCS / f"how-to/{kind_name}-course.md").read_text())
    (settings,) = (tomllib.loads(text) for language, text in blocks if language == "toml")
    sample_settings = (find_kind(kind_name).sample_class()["."] / "tournament.toml").read_text()
    assert settings.items() <= tomllib.loads(sample_settings).items()
    script = "".join(text for language, text in blocks if language == "sh")
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    process = subprocess.run(
        ["sh", "-ec", script], cwd=directory, env=env, capture_output=True, text=True
    )
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


def test_the_pytest_guide(tmp_path):
    assert "the reference strict fails it: it raises Unspecified" in run_guide("pytest", tmp_path)
    # Its four tests break sorts-in-place twice and unsorted-median once.
    assert read_points(tmp_path / "lab-results")["careful"] == (6, 3)


@needs_junit
def test_the_junit_guide(tmp_path):
    assert "it uses top, which is not in the interface" in run_guide("junit", tmp_path)
    assert read_points(tmp_path / "lab-results")["careful"] == (4, 2)
