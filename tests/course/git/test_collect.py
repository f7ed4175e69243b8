"""Untrusted repositories and roster cells, and the selection of the graded commit."""

import os

import pytest

from tests.course.git.remotes import (
    CORRECT_PROGRAM,
    INCORRECT_PROGRAM,
    GitCourse,
    make_submission,
    run_git,
    to_timestamp,
    to_toml_datetime,
)
from tests.course.packing import write_files
from tournament import api
from tournament.core.errors import Fault, UsageError
from tournament.course.git import collect
from tournament.course.intake.files import iter_program_files

DEADLINE_SETTING = f"deadline = {to_toml_datetime(10)}\n"


@pytest.fixture
def course(tmp_path):
    return GitCourse(tmp_path, ["one"], DEADLINE_SETTING)


def get_graded_commit(course):
    entrant = course.read_entrants()[0]["one"]
    return entrant.commit, entrant.days_late


def test_run_asks_for_a_collect_first(course):
    with pytest.raises(UsageError, match="first run `tournament collect`"):
        course.read_entrants()


def test_a_first_poll_after_the_deadline_uses_commit_dates_and_warns(course):
    on_time_commit = course.commit_files("one", make_submission(CORRECT_PROGRAM), to_timestamp(9))
    course.push_files("one", make_submission(INCORRECT_PROGRAM), to_timestamp(11))
    course.collect_repositories(to_timestamp(12))
    assert get_graded_commit(course) == (on_time_commit, 0)
    assert "one: first collected after the deadline" in course.read_entrants()[1]


def test_a_commit_seen_in_time_counts_whatever_its_date(course):
    commit = course.push_files("one", make_submission(CORRECT_PROGRAM), to_timestamp(400))
    course.collect_repositories(to_timestamp(9))
    assert get_graded_commit(course) == (commit, 0)


def test_a_force_push_before_the_deadline_selects_the_graded_commit(course):
    first = course.push_files("one", make_submission(CORRECT_PROGRAM), to_timestamp(1))
    course.push_files("one", make_submission(INCORRECT_PROGRAM), to_timestamp(2))
    course.collect_repositories(to_timestamp(3))
    run_git(course.get_remote_path("one"), "update-ref", "refs/heads/main", first)
    course.collect_repositories(to_timestamp(4))
    run_git(course.get_remote_path("one"), "update-ref", "-d", "refs/heads/main")
    course.collect_repositories(to_timestamp(5))
    assert get_graded_commit(course) == (first, 0)


def test_no_filter_attribute_submodule_or_link_is_acted_on(course, tmp_path, monkeypatch):
    marker_path = tmp_path / "ran"
    write_files(
        tmp_path, {"config": f'[filter "x"]\nsmudge = touch {marker_path}\n', "secret.in": "9\n"}
    )
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    work_tree = tmp_path / "work/one"
    os.symlink(tmp_path / "secret.in", work_tree / "stolen.in")
    (work_tree / "module").mkdir()
    run_git(work_tree, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},module")
    files = {
        "main.sh": "$Format:%H$\n",
        ".gitattributes": "* filter=x export-subst\nmain.sh export-ignore\n",
        ".gitmodules": f'[submodule "module"]\npath = module\nurl = {tmp_path}/work\n',
    }
    course.push_files("one", files, to_timestamp(1))
    course.collect_repositories(to_timestamp(2))
    with api.open_class(course.class_directory, course.results_directory) as (_, submissions, _):
        entrant = submissions.entrants[1]
        assert {
            name: path.read_text() for name, path in iter_program_files(entrant.program)
        } == files
    assert not marker_path.exists() and not entrant.suite_files
    assert (
        course.class_directory / "collected" in submissions.private_paths
        and len(submissions.entrants) == 2
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "cell",
    ["--upload-pack=touch {}", "-u touch {}:x", "ext::sh -c touch% {}", "$(touch {})", ".", "a\1b"],
)
def test_a_cell_is_never_an_option_or_a_command(course, tmp_path, cell):
    with (course.class_directory / "roster.csv").open("a") as roster:
        roster.write(f"other,9,{cell.format(tmp_path / 'ran')}\n")
    commit = course.push_files("one", make_submission(CORRECT_PROGRAM), to_timestamp(1))
    assert course.collect_repositories(to_timestamp(2))["other"].history.error
    assert not (tmp_path / "ran").exists()
    assert get_graded_commit(course) == (commit, 0) and course.read_entrants()[0]["other"].is_absent


def test_a_repository_past_the_limit_keeps_its_last_good_commit(course, monkeypatch):
    monkeypatch.setattr(collect, "MAX_CLONE_BYTES", 1 << 20)
    good = course.push_files("one", make_submission(CORRECT_PROGRAM), to_timestamp(1))
    course.collect_repositories(to_timestamp(2))
    course.push_files("one", {"large": os.urandom(2 << 20)}, to_timestamp(3))
    collected = course.collect_repositories(to_timestamp(4))["one"]
    assert "larger than the limit" in collected.history.error
    assert get_graded_commit(course) == (good, 0)
    assert sum(path.stat().st_size for path in collected.repository.clone.rglob("*")) < 1 << 19


def test_a_commit_that_git_cannot_export_affects_only_its_author(course):
    remote = course.get_remote_path("one")
    blob = run_git(remote, "hash-object", "-w", "--stdin", stdin="x")
    tree = run_git(remote, "mktree", stdin=f"100644 blob {blob}\tescaped\n")
    tree = run_git(remote, "mktree", stdin=f"040000 tree {tree}\t..\n")
    commit = run_git(remote, "commit-tree", "-m", "Work", tree, committed_at=to_timestamp(1))
    run_git(remote, "update-ref", "refs/heads/main", commit)
    course.collect_repositories(to_timestamp(2))
    entrants, _ = course.read_entrants()
    assert entrants["one"].program is None and entrants["instructor"].program


@pytest.mark.slow
def test_a_million_directories_in_seven_objects_are_rejected(course):
    remote = course.get_remote_path("one")
    tree = run_git(remote, "hash-object", "-w", "--stdin", stdin="")
    for mode in ["100644 blob", *["040000 tree"] * 6]:
        tree = run_git(remote, "mktree", stdin="".join(f"{mode} {tree}\t{n}\n" for n in range(10)))
    commit = run_git(remote, "commit-tree", "-m", "Work", tree, committed_at=to_timestamp(1))
    run_git(remote, "update-ref", "refs/heads/main", commit)
    course.collect_repositories(to_timestamp(2))
    assert "limit of 50,000 files" in course.read_entrants()[0]["one"].problems[0]


def test_a_killed_fetch_leaves_nothing_that_blocks_the_next(course):
    course.push_files("one", make_submission(INCORRECT_PROGRAM), to_timestamp(1))
    clone = course.collect_repositories(to_timestamp(2))["one"].repository.clone
    write_files(clone, {"refs/heads/collected.lock": "", "objects/pack/tmp_pack_x": ""})
    commit = course.push_files("one", make_submission(CORRECT_PROGRAM), to_timestamp(3))
    course.collect_repositories(to_timestamp(4))
    assert get_graded_commit(course) == (commit, 0) and not list(clone.rglob("tmp_*"))


def test_a_corrupt_clone_raises_a_fault(course):
    course.push_files("one", make_submission(CORRECT_PROGRAM), to_timestamp(1))
    for pack in course.collect_repositories(to_timestamp(2))["one"].repository.clone.glob(
        "objects/pack/*"
    ):
        pack.unlink()
    with pytest.raises(Fault, match="damaged"):
        course.read_entrants()


def test_a_roster_may_be_only_addresses(tmp_path):
    course = GitCourse(tmp_path, ["one", "two"])
    write_files(
        course.class_directory, {"roster.csv": "repo\n../remotes/one.git\n../remotes/two.git\n"}
    )
    commits = {name: course.push_files(name, {"main.sh": name}) for name in ("one", "two")}
    course.collect_repositories()
    entrants, warnings = course.read_entrants()
    assert {name: e.commit for name, e in entrants.items() if not e.is_staff} == commits
    assert not warnings


def test_a_group_shares_a_repository_and_a_name_makes_nobody_staff(course):
    roster = "name,id,group\nleft,1,Team 1\nright,2,Team 1\ninstructor,3,solo\nunplaced,4,\n"
    write_files(course.class_directory, {"roster.csv": roster})
    course.write_settings('repo = "../remotes/{group}.git"\n')
    course.push_files("one", make_submission(CORRECT_PROGRAM, 3))
    for name in ("Team-1", "solo"):
        run_git(
            course.root,
            "clone",
            "-q",
            "--bare",
            course.get_remote_path("one"),
            course.get_remote_path(name),
        )
    course.collect_repositories()
    entrants, _ = course.read_entrants()
    students = {e.members[0].id: e for e in entrants.values() if not e.is_staff}
    assert students["1"].name == "Team 1" and [m.id for m in students["1"].members] == ["1", "2"]
    assert students["3"].program and students["4"].is_absent and len(students) == 3


def test_a_newer_history_format_is_rejected_and_not_overwritten(course):
    course.push_files("one", make_submission(CORRECT_PROGRAM, 3))
    course.collect_repositories()
    (record,) = course.class_directory.glob("collected/*/history.json")
    newer_content = record.read_text().replace('"format": 1', '"format": 2')
    record.write_text(newer_content)
    with pytest.raises(Fault, match="later release"):
        course.collect_repositories()
    assert record.read_text() == newer_content


def test_an_extension_moves_a_students_deadlines(course):
    course.write_settings(
        f"{DEADLINE_SETTING}[scoring]\nlate_penalty = 0.1\n[extensions]\n7001 = 2\n"
    )
    commit = course.push_files("one", make_submission(CORRECT_PROGRAM, 3), to_timestamp(12.5))
    course.collect_repositories(to_timestamp(12.5))
    assert get_graded_commit(course) == (commit, 1)
    course.write_settings(f"{DEADLINE_SETTING}[extensions]\n7010 = 2\n")
    with pytest.raises(UsageError, match="nobody with a repository is 7010"):
        course.read_entrants()


def test_a_second_branch_does_not_stop_the_first_from_being_followed(course):
    course.push_files("one", make_submission(INCORRECT_PROGRAM, 3), to_timestamp(1), branch="hw1")
    course.collect_repositories(to_timestamp(1))
    course.push_files("one", {}, to_timestamp(2), branch="scratch")
    fixed = course.push_files(
        "one", make_submission(CORRECT_PROGRAM, 3), to_timestamp(3), branch="hw1"
    )
    course.collect_repositories(to_timestamp(3))
    assert get_graded_commit(course) == (fixed, 0)


@pytest.mark.slow
def test_an_earlier_round_keeps_its_commits_when_it_is_run_again(course):
    def run_round(name):
        results = api.run(course.class_directory, out=course.results_directory, round=name)
        (entrant,) = (candidate for candidate in results.entrants if candidate.name == "one")
        return entrant.commit, entrant.days_late, len(results.suites["one"])

    course.write_settings(f"{DEADLINE_SETTING}[scoring]\nlate_penalty = 0.1\n")
    first = course.push_files("one", make_submission(INCORRECT_PROGRAM, 3), to_timestamp(10.5))
    course.collect_repositories(to_timestamp(10.5))
    assert run_round("Week 1") == (first, 1, 1)
    course.write_settings(f"deadline = {to_toml_datetime(17)}\n[scoring]\nlate_penalty = 0.1\n")
    second = course.push_files("one", make_submission(CORRECT_PROGRAM, 3, 4), to_timestamp(16))
    course.collect_repositories(to_timestamp(16))
    assert run_round("Week 2") == (second, 0, 2)
    assert run_round("Week 1") == (first, 1, 1)
    assert "Week 1: feedback" in (course.results_directory / "feedback/one.txt").read_text()
    course.write_settings(
        f"{DEADLINE_SETTING}[scoring]\nlate_penalty = 0.1\n[extensions]\none = 7\n"
    )
    assert run_round("Week 1") == (first, 0, 1)
    with pytest.raises(UsageError, match='there is a round "Week 2"'):
        run_round("week  2")


@pytest.mark.slow
def test_an_earlier_round_ignores_later_commits_and_rejects_a_changed_repository(tmp_path):
    course = GitCourse(tmp_path, ["early", "later"])
    course.push_files("early", make_submission(CORRECT_PROGRAM, 3))
    course.collect_repositories()
    api.run(course.class_directory, out=course.results_directory, round="Week 1")
    course.push_files("later", make_submission(CORRECT_PROGRAM, 4))
    course.collect_repositories()
    for name, has_program in (("Week 2", True), ("Week 1", False)):
        results = api.run(course.class_directory, out=course.results_directory, round=name)
        assert results.standings.loc["later", "has_program"] == has_program
    run_git(
        course.root,
        "clone",
        "-q",
        "--bare",
        course.get_remote_path("early"),
        course.get_remote_path("moved"),
    )
    roster = course.class_directory / "roster.csv"
    roster.write_text(roster.read_text().replace("early.git", "moved.git"))
    course.collect_repositories()
    with pytest.raises(UsageError, match="early had another repository in this round"):
        api.run(course.class_directory, out=course.results_directory, round="Week 1")
