"""Days of lateness, allowances, the setting `commit`, and work that is not on the graded branch."""

from datetime import datetime

import pytest

from tests.course.git.remotes import (
    CORRECT_PROGRAM,
    GitCourse,
    make_submission,
    run_git,
    to_timestamp,
    to_toml_datetime,
)
from tournament.core.entrant import Entrant, GradedCommits, Member
from tournament.core.errors import UsageError
from tournament.course.git.deadlines import count_days_late
from tournament.course.git.history import Commit, CommitHistory
from tournament.course.git.selection import MAX_LATE_COMMITS, select_commits
from tournament.course.intake.entrants import Submissions
from tournament.course.settings import Settings
from tournament.rounds.allowances import apply_allowances
from tournament.rounds.stored import Round

TEAM = Entrant("Team 1", members=(Member(id="1"), Member(id="2")), days_late=3)


@pytest.mark.parametrize(
    ("deadline", "arrival", "days_late"),
    [
        ("2020-10-31T12:00-05:00", "2020-10-31T12:05:00-05:00", 0),
        ("2020-10-31T12:00-05:00", "2020-10-31T12:05:01-05:00", 1),
        ("2020-10-31T12:00-05:00", "2020-11-01T12:05:00-06:00", 1),  # a day of 25 hours
        ("2020-10-31T12:00-05:00", "2020-11-01T12:05:01-06:00", 2),
        ("2020-03-07T12:00-06:00", "2020-03-08T12:05:01-05:00", 2),  # a day of 23 hours
        ("2020-11-01T01:30-06:00", "2020-11-01T01:30:00-06:00", 0),  # the repeated hour
    ],
)
def test_days_late_are_calendar_days_after_the_grace_period(deadline, arrival, days_late):
    settings = Settings(deadline=deadline, timezone="America/Chicago", scoring={"grace_minutes": 5})
    timestamp = datetime.fromisoformat(arrival).timestamp()
    assert count_days_late(Commit("c", timestamp, 0, timestamp), settings) == days_late


def test_late_alternatives_are_limited_and_include_the_last_of_each_day():
    days = [9, *(10 + hour / 24 for hour in range(1, 24 * 5))]
    commits = [Commit(str(day), to_timestamp(day), 0, to_timestamp(day)) for day in days]
    settings = Settings(deadline=to_toml_datetime(10), scoring={"late_penalty": 0.25})
    alternatives = select_commits(CommitHistory(commits), settings).late_alternatives
    assert len(alternatives) == MAX_LATE_COMMITS
    assert {"11.0", "12.0", "13.0"} <= {selection.program.id for selection in alternatives}
    assert max(selection.days_late for selection in alternatives) == 3  # day 4 earns nothing


def test_a_group_has_the_free_late_days_of_the_member_with_the_fewest():
    rounds = [
        Round(
            name, position, True, False, [{"name": name, "free_late_days": days}], {name: [member]}
        )
        for position, (name, days, member) in enumerate(
            zip("ab", (1, 2), TEAM.members, strict=True), 1
        )
    ]
    settings = Settings(scoring={"free_late_days": 3})
    (team,) = apply_allowances(Submissions((TEAM,), ()), settings, rounds, "c", False).entrants
    assert (team.free_late_days, team.remaining_late_days) == (1, 0)


def test_a_run_without_a_round_name_does_not_charge_the_last_rounds_late_days_twice():
    settings = Settings(deadline=to_toml_datetime(10), scoring={"free_late_days": 3})
    commits = {"clone": GradedCommits(TEAM.name, f"{to_timestamp(10)} inf", 1)}
    rows = [{"name": TEAM.name, "free_late_days": 3}]
    rounds = [Round("one", 1, True, False, rows, {TEAM.name: TEAM.members}, commits)]
    (team,) = apply_allowances(Submissions((TEAM,), ()), settings, rounds, None, False).entrants
    assert team.free_late_days == 3


@pytest.mark.parametrize(("key", "message"), [("9", "matches 0"), ("1", 'use its name, "Team 1"')])
def test_an_adjustment_must_name_a_whole_entrant(key, message):
    settings = Settings(adjustments={key: {"grade": 1}})
    with pytest.raises(UsageError, match=message):
        apply_allowances(Submissions((TEAM,), ()), settings, [], None, False)


@pytest.mark.slow
def test_work_on_another_branch_or_in_a_nested_repository_is_named_and_can_be_chosen(tmp_path):
    deadline = f"deadline = {to_toml_datetime(10)}\n"
    course = GitCourse(tmp_path, ["one"], deadline)
    (tmp_path / "work/one/project").mkdir()
    run_git(
        tmp_path / "work/one", "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},project"
    )
    first_commit = course.push_files("one", {}, to_timestamp(1))
    course.push_files("one", {}, to_timestamp(1), branch="merged")
    course.push_files("one", {}, to_timestamp(1))
    course.collect_repositories(to_timestamp(10))
    work = course.push_files(
        "one", make_submission(CORRECT_PROGRAM), to_timestamp(2), branch="work"
    )
    for name in (first_commit[:8], "not-utf-8-\udcff"):  # neither may be acted on
        run_git(course.get_remote_path("one"), "tag", name, work)
    course.collect_repositories(to_timestamp(10.5))
    problems = "\n".join(course.read_entrants()[0]["one"].problems)
    assert "the branch work has commits" in problems and "branch merged" not in problems
    assert "project is a nested repository" in problems

    for revision, expected in {"work": (work, 1), first_commit[:8]: (first_commit, 0)}.items():
        course.write_settings(f'{deadline}[entrants.7001]\ncommit = "{revision}"\n')
        entrant = course.read_entrants()[0]["one"]
        assert (entrant.commit, entrant.days_late) == expected  # `work` was backdated
    course.write_settings('[entrants.one]\ncommit = "--all"\n')
    with pytest.raises(UsageError, match="has no commit, tag or branch '--all'"):
        course.read_entrants()
