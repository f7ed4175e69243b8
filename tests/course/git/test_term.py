"""A whole term, from the first push to the delivery of feedback."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.classroom import build_cli_command, read_csv_records, wait_until
from tests.course.git.remotes import (
    CORRECT_PROGRAM,
    INCORRECT_PROGRAM,
    PROGRAM_FAILING_ON_3,
    GitCourse,
    make_submission,
    run_git,
    to_timestamp,
    to_toml_datetime,
)

STUDENTS = ("steady", "late", "backdates", "rewrites", "lost", "empty")
REACHABLE_STUDENTS = STUDENTS[:4]
UNDELIVERED_STATUSES = {"lost": "failed", "empty": "skipped"}
DEADLINES_TOML = f"tests_deadline = {to_toml_datetime(5)}\ndeadline = {to_toml_datetime(10)}\n"

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def collected_term(tmp_path_factory):
    """Simulate 12 days of pushes and collections. Return the course, commits and a snapshot."""
    course = GitCourse(tmp_path_factory.mktemp("term"), STUDENTS, DEADLINES_TOML)

    def push_submission(name, day, program, *inputs):
        return course.push_files(name, make_submission(program, *inputs), to_timestamp(day))

    on_time_commits = {
        "steady": push_submission("steady", 1, INCORRECT_PROGRAM, 3),
        "late": push_submission("late", 1, PROGRAM_FAILING_ON_3, 4),
        "backdates": push_submission("backdates", 1, INCORRECT_PROGRAM, 5),
        "rewrites": push_submission("rewrites", 1, PROGRAM_FAILING_ON_3, 6),
        "lost": push_submission("lost", 1, CORRECT_PROGRAM, 7),
    }
    course.collect_repositories(to_timestamp(2))
    course.collect_repositories(to_timestamp(5))
    # After `tests_deadline` and before `deadline`: the program counts, case 8 does not.
    on_time_commits["steady"] = push_submission("steady", 7, CORRECT_PROGRAM, 8)
    course.get_remote_path("lost").rename(course.root / "moved.git")
    assert course.collect_repositories(to_timestamp(8))["lost"].history.error
    course.collect_repositories(to_timestamp(10))
    late_commits = {"backdates": push_submission("backdates", 9, CORRECT_PROGRAM)}
    course.collect_repositories(to_timestamp(10.5))
    late_commits["late"] = push_submission("late", 11.5, CORRECT_PROGRAM)
    course.push_files("rewrites", {}, to_timestamp(11.5), amend=True)
    course.collect_repositories(to_timestamp(12))
    return SimpleNamespace(
        course=course,
        on_time_commits=on_time_commits,
        late_commits=late_commits,
        snapshot=shutil.copytree(course.root, tmp_path_factory.mktemp("snapshot") / "term"),
    )


@pytest.fixture
def course(collected_term):
    """Restore the snapshot to the original path, which the clones refer to."""
    shutil.rmtree(collected_term.course.root)
    shutil.copytree(collected_term.snapshot, collected_term.course.root)
    return collected_term.course


def test_only_commits_that_arrived_by_each_deadline_count(course, collected_term):
    results = course.run_tournament()
    commits = {entrant.name: entrant.commit for entrant in results.entrants if entrant.commit}
    assert commits == collected_term.on_time_commits
    assert sorted(int(case.input.stdin) for case in results.cases) == [1, 2, 3, 4, 5, 6, 7]
    assert (results.verdicts != "pass").sum(axis=1).to_dict() == {
        "instructor": 0,
        "steady": 0,
        "lost": 0,
        "late": 1,
        "rewrites": 1,
        "backdates": 7,
    }


def test_backdating_force_pushes_and_unusable_remotes_are_reported(course):
    results = course.run_tournament()
    entrants = {entrant.name: entrant for entrant in results.entrants}
    notes = {name: " ".join(entrant.problems) for name, entrant in entrants.items()}
    assert [name for name in notes if "arrived late" in notes[name]] == ["backdates"]
    assert [name for name in notes if "force-push" in notes[name]] == ["rewrites"]
    assert entrants["empty"].is_absent and "empty" in notes["empty"]
    assert any(warning.startswith("lost: the last fetch failed") for warning in results.warnings)
    assert not any("own date" in warning for warning in results.warnings)


def test_with_a_late_penalty_late_programs_count_and_lose_points(course, collected_term):
    course.run_tournament()  # the penalty must also apply to results that are already stored
    course.write_settings(f"{DEADLINES_TOML}[scoring]\nlate_penalty = 0.25\n")
    results = course.run_tournament()
    # The force-push of `rewrites` changed no file. The fix of `late` would earn 4 x 0.5, not 3.
    assert {e.name: (e.commit, e.days_late) for e in results.entrants if e.is_late} == {
        "backdates": (collected_term.late_commits["backdates"], 1),
    }
    # A correct program passes the four classmates' cases.
    gradebook = {
        row["name"]: row for row in read_csv_records(course.results_directory / "gradebook.csv")
    }
    assert [gradebook[name]["id"] for name in STUDENTS] == [str(7001 + index) for index in range(6)]
    assert [gradebook[name]["grade"] for name in ("lost", "late", "backdates")] == ["4", "3", "3"]
    assert float(gradebook["empty"]["grade"]) == 0


def list_branches_by_student(course):
    return {name: course.list_branches(name) for name in REACHABLE_STUDENTS}


def build_expected_statuses(status):
    return dict.fromkeys(REACHABLE_STUDENTS, status) | UNDELIVERED_STATUSES


def test_feedback_is_pushed_on_request_once_and_to_its_own_branch(course):
    course.run_tournament()
    initial_branches = list_branches_by_student(course)
    assert course.deliver_feedback(push=False) == build_expected_statuses("would push")
    assert list_branches_by_student(course) == initial_branches

    assert course.deliver_feedback() == build_expected_statuses("pushed")
    branches = list_branches_by_student(course)
    for name in REACHABLE_STUDENTS:
        expected_feedback = (course.results_directory / f"feedback/{name}.txt").read_text()
        assert course.read_feedback(name) == expected_feedback.strip()
        list_files = ("ls-tree", "-r", "--name-only", "tournament-feedback")
        assert run_git(course.get_remote_path(name), *list_files) == "feedback.txt"
        assert branches[name]["main"] == initial_branches[name]["main"]
        assert len(branches[name]) == 2
    assert course.list_branches("empty") == {}

    assert course.deliver_feedback() == build_expected_statuses("up to date")
    assert list_branches_by_student(course) == branches


def test_feedback_is_not_collected_and_reaches_a_restored_remote(course):
    course.write_settings(f"{DEADLINES_TOML}[scoring]\nlate_penalty = 0.25\n")
    course.run_tournament()
    assert course.deliver_feedback() == build_expected_statuses("pushed")
    (course.root / "moved.git").rename(course.get_remote_path("lost"))
    assert not any(
        result.has_new_commits or result.history.error
        for result in course.collect_repositories(to_timestamp(13)).values()
    )
    assert course.run_tournament().launches == 0
    assert course.deliver_feedback()["lost"] == "pushed"
    assert "feedback for lost" in course.read_feedback("lost")


def test_watch_resumes_after_a_kill(tmp_path):
    course = GitCourse(tmp_path, ["first", "second"])
    course.push_files("first", make_submission(INCORRECT_PROGRAM, 3))
    course.push_files("second", make_submission(CORRECT_PROGRAM, 4))
    publish = 'echo "$SITE" >> ../published'
    watch = build_cli_command("watch", "--every", 0.2, "-j", 1, "--push", "--publish", publish)

    def start_watch():
        with (course.class_directory / "watch.log").open("a") as log:
            return subprocess.Popen(watch, cwd=course.class_directory, stdout=log, stderr=log)

    def read_staff_passed():
        return {
            r["name"]: r["staff_passed"]
            for r in read_csv_records(course.results_directory / "gradebook.csv")
        }

    with start_watch() as killed:
        try:
            wait_until(lambda: "tournament-feedback" in course.list_branches("second"), 120)
            assert read_staff_passed() == {"first": "0", "second": "2"}
            commit = course.push_files("first", make_submission(f"sleep 0.3; {CORRECT_PROGRAM}"))
            wait_until(lambda: commit[:7] in (course.class_directory / "watch.log").read_text())
        finally:
            killed.kill()
    with start_watch() as restarted:
        try:
            message = ("log", "-1", "--format=%s", "tournament-feedback")
            wait_until(lambda: "tournament-feedback" in course.list_branches("first"), 120)
            wait_until(
                lambda: commit[:7] in run_git(course.get_remote_path("first"), *message), 120
            )
        finally:
            restarted.send_signal(signal.SIGTERM)
    assert restarted.returncode == 0
    assert read_staff_passed() == {"first": "2", "second": "2"}
    assert set((tmp_path / "published").read_text().split()) == {
        str(course.results_directory / "site")
    }
    assert "Traceback" not in (course.class_directory / "watch.log").read_text()


def test_the_commands_in_the_manual_succeed(tmp_path):
    page = (Path(__file__).parents[3] / "docs/how-to/git-term.md").read_text()
    script = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)).rstrip() + " --once"
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    process = subprocess.run(
        ["sh", "-ec", script], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert process.returncode == 0, process.stdout + process.stderr
    assert "feedback for No Bingo" in process.stdout
    assert "No Gap Check" in (tmp_path / "www/index.html").read_text()
    assert [row["id"] for row in read_csv_records(tmp_path / "course/results/gradebook.csv")] == [
        "7001",
        "7002",
    ]
