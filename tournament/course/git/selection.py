"""Select the commits to grade, using only the commit history and the settings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from tournament.course.git.deadlines import compute_cutoff, count_days_late, format_timestamp
from tournament.course.git.history import Commit, CommitHistory
from tournament.course.settings import Settings

MAX_LATE_COMMITS = 10  # per repository, since each one's program runs on every case
_MAX_NAMED_BRANCHES = 5
# A commit first seen within this time after the deadline causes no warning: polling takes time.
_POLL_DELAY_SECONDS = 300


@dataclass(frozen=True)
class CommitSelection:
    program: Commit | None
    tests: Commit | None
    days_late: int = 0
    notes: tuple[str, ...] = ()  # for the student and the instructor
    relies_on_commit_date: bool = False  # a commit was seen late, so its committer date is trusted
    # Each replaces this selection if its program does better after the late penalty.
    late_alternatives: tuple[CommitSelection, ...] = ()


def select_commits(history: CommitHistory, settings: Settings) -> CommitSelection:
    """Select the last on-time commit, and the late ones that may replace it."""
    commits = history.commits
    program = find_last_on_time_commit(commits, compute_cutoff(settings.deadline, settings))
    later_commits = commits[commits.index(program) + 1 :] if program else commits
    late_commits = _select_late_commits(later_commits, settings)
    if not program and later_commits and settings.scoring.late_penalty is not None:
        # If every commit is too late to earn anything, the last one still gets feedback.
        program, *late_commits = late_commits or later_commits[-1:]
    notes = []
    if program and count_days_late(program, settings):
        summary = "" if late_commits else f"commit {format_short_id(program)} is graded, because "
        notes.append(f"{summary}no commit had come by the deadline")
    elif later_commits and not late_commits:
        summary = f"commit {format_short_id(program)} is graded" if program else "nothing is graded"
        notes.append(f"{summary}; what came after the deadline is not")
    notes += _describe_history(history, settings)
    return replace(
        _build_selection(program, history, settings, notes),
        late_alternatives=tuple(
            _build_selection(commit, history, settings, notes) for commit in late_commits
        ),
    )


def select_named_commit(
    commit: Commit, history: CommitHistory, settings: Settings
) -> CommitSelection:
    """Select `commit`, which the setting `commit` names. Its tests must meet `tests_deadline`."""
    if commit.is_on_time(compute_cutoff(settings.tests_deadline, settings)):
        settings = settings.model_copy(update={"tests_deadline": None})
    note = f"commit {format_short_id(commit)} is graded, because the staff chose it"
    return _build_selection(commit, history, settings, [note])


def find_last_on_time_commit(commits: Sequence[Commit], cutoff: float) -> Commit | None:
    return next((commit for commit in reversed(commits) if commit.is_on_time(cutoff)), None)


def format_short_id(commit: Commit) -> str:
    return commit.id[:7]


def _select_late_commits(commits: Sequence[Commit], settings: Settings) -> list[Commit]:
    """Return up to MAX_LATE_COMMITS of `commits` that could earn a grade, the preferred first.

    Fewer days late are preferred, and then the newer commit. Each day's last has priority.
    """
    scoring = settings.scoring
    if scoring.late_penalty is None and not scoring.free_late_days:
        return []
    days_by_commit = {
        commit: days_late
        for commit in reversed(commits)
        if scoring.can_earn_grade(
            (days_late := count_days_late(commit, settings)) - scoring.free_late_days
        )
    }
    last_by_day = {days_late: commit for commit, days_late in reversed(days_by_commit.items())}
    newest_commits = list(days_by_commit)
    by_priority = dict.fromkeys([*newest_commits[:1], *last_by_day.values(), *newest_commits])
    selected_commits = set(list(by_priority)[:MAX_LATE_COMMITS])
    return sorted(
        (commit for commit in newest_commits if commit in selected_commits),
        key=days_by_commit.__getitem__,
    )


def _build_selection(
    program: Commit | None, history: CommitHistory, settings: Settings, notes: Sequence[str]
) -> CommitSelection:
    """Return the selection of `program`, with the tests that `tests_deadline` allows."""
    days_late = count_days_late(program, settings) if program else 0
    tests, tests_cutoff = program, compute_cutoff(settings.tests_deadline, settings)
    if settings.tests_deadline:
        tests = find_last_on_time_commit(history.commits, tests_cutoff)
    if history.commits and tests is not program:
        tests_note = (
            f"the tests are those of commit {format_short_id(tests)}, the last by the deadline "
            f"for tests"
            if tests
            else "no commit had come by the deadline for tests, so no test counts"
        )
        notes = [*notes, tests_note]
    program_cutoff = compute_cutoff(settings.deadline, settings, days_late)
    relies_on_commit_date = any(
        commit and commit.first_seen_at > cutoff + _POLL_DELAY_SECONDS
        for commit, cutoff in ((program, program_cutoff), (tests, tests_cutoff))
    )
    return CommitSelection(program, tests, days_late, tuple(notes), relies_on_commit_date)


def _describe_history(history: CommitHistory, settings: Settings) -> Iterator[str]:
    """Yield a note for backdated commits, a force-push, and work on another branch."""
    deadlines = {"deadline": settings.deadline, "deadline for tests": settings.tests_deadline}
    for name, deadline in deadlines.items():
        if commit := _find_backdated_commit(history.commits, compute_cutoff(deadline, settings)):
            yield (
                f"commit {format_short_id(commit)} is dated before the {name}, but it arrived "
                f"late: it was not there at {format_timestamp(commit.last_absent_at, settings)}"
            )
    if history.force_pushed_at:
        yield f"a force-push was seen at {format_timestamp(history.force_pushed_at, settings)}"
    for branch in history.unmerged_branches[:_MAX_NAMED_BRANCHES]:
        yield (
            f"the branch {branch} has commits that are not graded, because they are not merged "
            f"into {history.branch}"
        )


def _find_backdated_commit(commits: Sequence[Commit], cutoff: float) -> Commit | None:
    """Return the last commit that is dated by `cutoff` but arrived after it, if any."""
    on_time_ids = {commit.id for commit in commits if commit.is_on_time(cutoff)}
    backdated_commits = (
        commit
        for commit in reversed(commits)
        if commit.committed_at <= cutoff and commit.id not in on_time_ids
    )
    return next(backdated_commits, None)
