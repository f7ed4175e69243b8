import pytest

from tests.course.git.remotes import (
    CORRECT_PROGRAM,
    INCORRECT_PROGRAM,
    GitCourse,
    make_submission,
    run_git,
)
from tests.course.packing import write_files
from tournament.core.errors import UsageError

pytestmark = pytest.mark.slow


@pytest.fixture
def course(tmp_path):
    course = GitCourse(tmp_path, ["one", "two"])
    course.push_files("one", make_submission(CORRECT_PROGRAM, 3))
    course.push_files("two", make_submission(INCORRECT_PROGRAM, 4))
    course.collect_repositories()
    course.run_tournament()
    return course


def test_no_hook_runs_and_no_branch_of_the_students_moves(course, tmp_path):
    hook = f"#!/bin/sh\ntouch {tmp_path}/ran\n"
    write_files(
        course.get_remote_path("one"),
        {"hooks/pre-receive": hook, "hooks/reference-transaction": hook},
    )
    student_commit = course.push_files("two", {"notes": ""}, branch="tournament-feedback")
    assert course.deliver_feedback() == {"one": "pushed", "two": "failed"}
    assert not (tmp_path / "ran").exists()
    assert course.list_branches("two")["tournament-feedback"] == student_commit


def test_feedback_follows_the_repository_and_not_the_name(course):
    roster = "name,repo\ntwo,../remotes/one.git\none,../remotes/two.git\n"
    write_files(course.class_directory, {"roster.csv": roster})
    course.deliver_feedback()
    assert "feedback for one" in course.read_feedback("one")
    course.run_tournament()
    course.deliver_feedback()
    assert "feedback for two" in course.read_feedback("one")
    assert (
        run_git(course.get_remote_path("one"), "rev-list", "--count", "tournament-feedback") == "2"
    )
    (course.results_directory / "feedback/one.txt").write_text("someone else's")
    with pytest.raises(UsageError, match="has changed since the run"):
        course.deliver_feedback()
