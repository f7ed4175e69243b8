"""`--version`, `-v`, and progress with redirected output."""

import tomllib
from pathlib import Path

import pytest

from tests import classroom
from tests.course.git import remotes
from tournament.cli import progress


def test_version_is_that_of_the_project():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert classroom.run_cli("--version") == f"tournament {project['version']}\n"


def test_redirected_progress_prints_the_latest_state_as_text(monkeypatch, capsys):
    monkeypatch.setattr(progress, "PROGRESS_LINE_SECONDS", 0.01)
    with progress.show_progress() as report_progress:
        report_progress("Running", 3, 1000, "waiting for \x1b[2J")
        expected_line = "Running: 3 of 1,000, waiting for \\x1b[2J"
        classroom.wait_until(lambda: expected_line in capsys.readouterr().err)


@pytest.mark.slow
def test_only_verbose_logs_the_graded_commit(tmp_path):
    term = remotes.GitCourse(tmp_path, ["right"])
    commit = term.push_files("right", {"main.sh": "echo 2"})
    term.collect_repositories()
    message = f"right: selected the program of commit {commit[:7]}"
    assert message in classroom.run_cli("-v", "run", "--dry-run", cwd=term.class_directory)
    assert message not in classroom.run_cli("run", "--dry-run", cwd=term.class_directory)
