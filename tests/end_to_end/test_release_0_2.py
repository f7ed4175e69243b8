"""Files written by release 0.2.0 (9f2d114), and its sample plugin, work unchanged.

That release wrote `release/0.2.0/term.zip`; never regenerate it with a later one. It holds a course
that doubles a number, its two students' bare repositories, `collected/` and anonymous results:

    round   deadline    right          fails-on-3
    Week 1  2020-02-02  tests 3, 4     test 5; fails on 3
    Week 2  2020-02-09  adds test 6    adds test 7; fixed, one day late at 10% a day
"""

import csv
import json
import re
import subprocess
import zipfile
from pathlib import Path

import pytest

import tournament
from tests import classroom
from tests.kinds.plugin_installation import install_plugin

pytestmark = pytest.mark.slow

RELEASE_DIRECTORY = Path(__file__).with_name("release") / "0.2.0"
STORED_GRADES = {
    "fails-on-3": {"Week 1": "1", "Week 2": "2.7"},  # passes 4; then passes 3, 4 and 6, less 10%
    "right": {"Week 1": "2", "Week 2": "2"},  # passes 5 and breaks with 3; then passes 5 and 7
}


@pytest.fixture
def class_directory(tmp_path):
    with zipfile.ZipFile(RELEASE_DIRECTORY / "term.zip") as archive:
        archive.extractall(tmp_path)
    return tmp_path / "class"


def read_files(directory, pattern):
    return {path: path.read_bytes() for path in directory.glob(pattern) if path.is_file()}


def read_term_grades(output_directory):
    with open(output_directory / "term-gradebook.csv", encoding="utf-8-sig") as file:
        return {
            row["name"]: {column: row[column] for column in row if column.startswith("Week")}
            for row in csv.DictReader(file)
        }


def test_new_round_preserves_stored_rounds_and_aliases(class_directory):
    output_directory = class_directory / "results"
    stored_files = read_files(output_directory, "rounds/**/*")
    alias_book = json.loads((output_directory / "keys/aliases.json").read_text())
    settings_path = class_directory / "tournament.toml"
    settings_path.write_text(settings_path.read_text().replace("2020-02-09", "2020-02-16"))

    tournament.run(class_directory, out=output_directory, round="Week 3")

    assert read_term_grades(output_directory) == {
        "fails-on-3": STORED_GRADES["fails-on-3"] | {"Week 3": "3"},
        "right": STORED_GRADES["right"] | {"Week 3": "2"},
    }
    assert stored_files.items() <= read_files(output_directory, "rounds/**/*").items()
    assert json.loads((output_directory / "keys/aliases.json").read_text()) == alias_book
    progress_page = (output_directory / "site/progress.html").read_text()
    for text in ("Week 1", "Week 2", "Week 3", *alias_book["aliases"].values()):
        assert text in progress_page
    assert "fails-on-3" not in progress_page
    assert len(list(output_directory.glob("site/rounds/week-[12]*/index.html"))) == 2

    def list_late_pages(pattern):
        pages = read_files(output_directory, pattern)
        return [
            path for path, page in pages.items() if re.search(rb'day late|byline">\s*</p>', page)
        ]

    assert list_late_pages("rounds/week-2*/**/*.html") and not list_late_pages("site/**/*.html")
    gradebook = classroom.read_csv_records(output_directory / "gradebook.csv")
    assert [row["regression_cases"] for row in gradebook] == ["0", "0"]  # no program was stored
    with zipfile.ZipFile(output_directory / "site/suites/all-rounds.zip") as archive:
        inputs = [int(archive.read(name)) for name in archive.namelist() if name.endswith(".in")]
    assert sorted(number for number in inputs if number >= 3) == [3, 4, 5, 6, 7]


@pytest.mark.parametrize("round_name", ["Week 1", "Week 2"])
def test_rerun_of_a_stored_round_gives_the_stored_grades(class_directory, round_name):
    tournament.run(class_directory, out=class_directory / "results", round=round_name)
    assert read_term_grades(class_directory / "results") == STORED_GRADES


def test_collect_preserves_recorded_arrival_times(class_directory):
    def read_commits():
        histories = read_files(class_directory, "collected/*/history.json")
        return {path: json.loads(content)["commits"] for path, content in histories.items()}

    stored_commits = read_commits()
    classroom.run_cli("collect", cwd=class_directory)
    assert read_commits() == stored_commits
    assert [len(commits) for commits in stored_commits.values()] == [2, 2]


def test_stored_feedback_is_delivered(class_directory):
    classroom.run_cli("deliver", "--push", cwd=class_directory)
    show_command = ["git", "show", "tournament-feedback:feedback.txt"]
    delivered = subprocess.check_output(show_command, cwd=class_directory / "../remotes/right.git")
    assert delivered == (class_directory / "results/feedback/right.txt").read_bytes()


def test_released_plugin_runs_a_tournament(tmp_path, monkeypatch):
    library_directory = install_plugin(RELEASE_DIRECTORY / "plugin", tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(library_directory))
    classroom.run_cli("init", "demo", "--kind", "sums", cwd=tmp_path)
    classroom.run_cli("run", "demo", "--out", "out", cwd=tmp_path)
    assert classroom.read_points(tmp_path / "out") == {
        "adds": (4, 2),
        "crashes-on-zero": (3, 1),
        "drops-signs": (3, 1),
    }
