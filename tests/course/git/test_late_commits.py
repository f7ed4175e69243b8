"""A late commit is graded only if its program does better, after the penalty."""

from types import SimpleNamespace

import pytest

from tests.classroom import write_files
from tests.course.git.remotes import (
    CORRECT_PROGRAM,
    INCORRECT_PROGRAM,
    PROGRAM_FAILING_ON_3,
    GitCourse,
    to_timestamp,
    to_toml_datetime,
)

pytestmark = pytest.mark.slow

# Of the four staff cases, the programs pass 4, 3 and 0. Each started day costs 20%.
# By student: the on-time program, and the files of each late push by day. The deadline is day 10.
PUSHES = {
    "bot": (CORRECT_PROGRAM, {14: {".github/workflows/test.yml": "on: push\n", "data": "1\n"}}),
    "breaks": (CORRECT_PROGRAM, {10.5: {"main.sh": INCORRECT_PROGRAM}}),
    "fixes": (PROGRAM_FAILING_ON_3, {10.5: {"main.sh": CORRECT_PROGRAM}, 12.5: {"notes": "x\n"}}),
    "fixes-too-late": (PROGRAM_FAILING_ON_3, {11.5: {"main.sh": CORRECT_PROGRAM}}),
    "fixes-then-breaks": (
        INCORRECT_PROGRAM,
        {10.2: {"main.sh": CORRECT_PROGRAM}, 10.4: {"main.sh": INCORRECT_PROGRAM}},
    ),
    "starts-late": (None, {10.5: {"notes": "x\n"}, 11.5: {"main.sh": CORRECT_PROGRAM}}),
}


@pytest.fixture(scope="module")
def graded_class(tmp_path_factory):
    settings = (
        f"deadline = {to_toml_datetime(10)}\n"
        '[scoring]\ngrade = "staff_passed"\nout_of = 100\nlate_penalty = 0.2\nmin_cases = 0\n'
    )
    course = GitCourse(tmp_path_factory.mktemp("late"), PUSHES, settings)
    write_files(course.class_directory, {"instructor/3.in": "3\n", "instructor/4.in": "4\n"})
    commits = {}
    for name, (program, late_files) in PUSHES.items():
        files_by_day = ({9: {"main.sh": program}} if program else {}) | late_files
        for day, files in files_by_day.items():
            commits[name, day] = course.push_files(name, files, to_timestamp(day))
    course.collect_repositories(to_timestamp(15))
    entrants = {entrant.name: entrant for entrant in course.run_tournament().entrants}
    return SimpleNamespace(course=course, commits=commits, entrants=entrants)


@pytest.mark.parametrize(
    ("name", "graded_day", "days_late", "grade"),
    [
        ("bot", 9, "0", "100"),
        ("breaks", 9, "0", "100"),
        ("fixes", 10.5, "1", "80"),  # against 75 on time, and 40 for the last push
        ("fixes-too-late", 9, "0", "75"),  # against 60
        ("fixes-then-breaks", 10.2, "1", "80"),
        ("starts-late", 11.5, "2", "60"),
    ],
)
def test_the_commit_with_the_best_grade_is_graded(graded_class, name, graded_day, days_late, grade):
    commit = graded_class.commits[name, graded_day]
    row = graded_class.course.read_gradebook()[name]
    assert (row["days_late"], row["grade"]) == (days_late, grade)
    assert graded_class.entrants[name].commit == commit
    feedback = (graded_class.course.results_directory / f"feedback/{name}.txt").read_text()
    assert f"commit {commit[:7]} is graded, because" in feedback
