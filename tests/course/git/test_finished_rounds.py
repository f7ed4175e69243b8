"""No later command changes a finished round's grades unless it is asked to."""

import contextlib
import random
import shutil

import pytest

from tests.classroom import run_cli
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
from tournament import api
from tournament.core.errors import UsageError

pytestmark = pytest.mark.slow

STUDENTS = ("right", "fails-on-3")
# `right` passes case 4 and breaks the other with case 3. `fails-on-3` passes 5, and has 2 added.
FIRST_GRADES = {"right": "2", "fails-on-3": "3"}
FIRST_SETTINGS = f"deadline = {to_toml_datetime(10)}\n[adjustments]\n7002 = {{ grade = 2 }}\n"


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    course = GitCourse(tmp_path_factory.mktemp("term"), STUDENTS, FIRST_SETTINGS)
    course.push_files("right", make_submission(CORRECT_PROGRAM, 3, 5), to_timestamp(9))
    course.push_files("fails-on-3", make_submission(PROGRAM_FAILING_ON_3, 4), to_timestamp(9))
    course.collect_repositories(to_timestamp(9.5))
    course.run_tournament(round="W1")
    return course, shutil.copytree(course.root, tmp_path_factory.mktemp("snapshot") / "term")


@pytest.fixture
def course(snapshot):
    course, directory = snapshot
    shutil.rmtree(course.root)
    shutil.copytree(directory, course.root)
    return course


def read_first_grades(course):
    return {name: row["W1"] for name, row in course.read_gradebook("term-gradebook.csv").items()}


def select_first_commits(course):
    with api.open_class(course.class_directory, course.results_directory, round="W1") as opened:
        return {
            entrant.name: (
                entrant.commit,
                entrant.days_late,
                len(entrant.suite_files),
                entrant.late_versions,
            )
            for entrant in opened[1].entrants
        }


@pytest.mark.parametrize("seed", range(2))
def test_no_later_push_setting_or_command_changes_a_finished_round(course, seed):
    generator, first_commits = random.Random(seed), select_first_commits(course)
    course.collect_repositories(to_timestamp(10))

    def run_watch():
        output = run_cli("watch", "--once", "--round", "W1", cwd=course.class_directory, status=1)
        assert 'round "W1" is finished' in output

    commands = [
        run_watch if seed == 0 else course.run_tournament,
        lambda: course.run_tournament(round="W1"),
        lambda: course.run_tournament(round="W2"),
        *[contextlib.nullcontext] * 3,
    ]
    generator.shuffle(commands)
    for day, command in enumerate(commands, 11):
        program = generator.choice([CORRECT_PROGRAM, PROGRAM_FAILING_ON_3, INCORRECT_PROGRAM])
        course.push_files(
            generator.choice(STUDENTS),
            make_submission(program, day),
            to_timestamp(generator.choice([1, day])),
            amend=generator.random() < 0.3,
        )
        tables = [
            "[scoring]\nlate_penalty = 0.1\nfree_late_days = 2\n",
            "[extensions]\n7002 = 30\n",
            "[adjustments]\n7001 = { grade = -1 }\n",
            '[entrants.right]\ncommit = "main"\n',
        ]
        setting = generator.choice(["deadline", "tests_deadline"])
        deadline = f"{setting} = {to_toml_datetime(generator.choice([5, 17, 90_000]))}\n"
        course.write_settings(deadline + "".join(generator.sample(tables, generator.randrange(4))))
        course.collect_repositories(to_timestamp(day))
        command()
        assert select_first_commits(course) == first_commits
        assert read_first_grades(course) == FIRST_GRADES


def test_reopening_regrades_a_round_and_its_revision_restores_it(course):
    course.push_files("fails-on-3", make_submission(CORRECT_PROGRAM), to_timestamp(12))
    course.collect_repositories(to_timestamp(12))
    course.write_settings(f"deadline = {to_toml_datetime(17)}\n")
    course.run_tournament(round="W1", reopen=True)
    assert read_first_grades(course) == {"right": "1", "fails-on-3": "2"}
    (revision,) = course.results_directory.glob("rounds/*/revisions/*")
    shutil.copyfile(revision, revision.parents[1] / "standings.json")
    course.run_tournament(round="W1")
    assert read_first_grades(course) == FIRST_GRADES


def test_work_that_was_on_time_counts_although_the_last_run_preceded_it(course):
    commit = course.push_files("fails-on-3", make_submission(CORRECT_PROGRAM), to_timestamp(9.9))
    course.push_files("fails-on-3", make_submission(INCORRECT_PROGRAM), to_timestamp(12))
    course.collect_repositories(to_timestamp(12))
    course.write_settings(f"deadline = {to_toml_datetime(17)}\n")
    assert select_first_commits(course)["fails-on-3"][0] == commit


def test_an_extension_admits_later_work_to_a_finished_round(course):
    commit = course.push_files("fails-on-3", make_submission(CORRECT_PROGRAM), to_timestamp(12))
    course.collect_repositories(to_timestamp(12))
    course.write_settings(f"{FIRST_SETTINGS}[extensions]\n7002 = 3\n")
    assert select_first_commits(course)["fails-on-3"][:2] == (commit, 0)


def test_moving_a_named_tag_does_not_change_a_finished_round(course):
    remote = course.get_remote_path("right")
    run_git(remote, "tag", "v1", "main")
    course.collect_repositories(to_timestamp(10))
    course.write_settings(f'{FIRST_SETTINGS}[entrants.right]\ncommit = "v1"\n')
    course.run_tournament(round="W1")
    first_commits = select_first_commits(course)
    run_git(remote, "tag", "-f", "v1", course.push_files("right", {"notes": "x"}, to_timestamp(1)))
    course.collect_repositories(to_timestamp(12))
    assert select_first_commits(course) == first_commits


def test_a_finished_round_rejects_another_milestones_settings(course):
    course.write_settings('folder = "hw2"\n')
    with pytest.raises(UsageError, match='its folder is "", not "hw2"'):
        select_first_commits(course)
