"""Override the deadlines' selection, with a finished round's commits or the setting `commit`."""

import contextlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from tournament.core.entrant import GradedCommits
from tournament.core.errors import Fault, UsageError
from tournament.course.git.command import GitError, run_git
from tournament.course.git.deadlines import (
    apply_extensions,
    compute_cutoff,
    get_student_keys,
    serialize_deadlines,
)
from tournament.course.git.history import Commit, CommitHistory
from tournament.course.git.repositories import BRANCH_PREFIX, Repository
from tournament.course.git.selection import (
    CommitSelection,
    find_last_on_time_commit,
    format_short_id,
    select_commits,
    select_named_commit,
)
from tournament.course.settings import SETTINGS_FILENAME, Settings

_COMMIT_ID_PATTERN = re.compile("[0-9a-fA-F]{7,64}")


@dataclass(frozen=True)
class FinishedRound:
    """A stored round whose deadlines have passed, or whose repositories a later round uses."""

    commits: Mapping[str, GradedCommits]  # by the repository's directory name
    deadlines: str  # from `serialize_deadlines`
    assignment_directory: str  # its setting `folder`
    is_superseded: bool  # a later round has the same `folder` setting

    def has_other_deadlines(self, settings: Settings) -> bool:
        """Return whether `settings` have other deadlines, and so describe another round."""
        return self.deadlines != serialize_deadlines(settings)

    def should_ignore_new_commits(self, settings: Settings) -> bool:
        return self.is_superseded or self.has_other_deadlines(settings)


def select_graded_commits(
    repository: Repository,
    history: CommitHistory,
    settings: Settings,
    finished_round: FinishedRound | None = None,
) -> tuple[CommitSelection, GradedCommits]:
    """Return the selection for `repository`, and the round's record of it, without commit ids."""
    extended_settings = apply_extensions(settings, repository.students)
    program_cutoff, tests_cutoff = (
        compute_cutoff(deadline, settings) if deadline else None
        for deadline in (extended_settings.deadline, extended_settings.tests_deadline)
    )
    record = GradedCommits(
        repository.name,
        serialize_deadlines(settings),
        len(history.commits),
        program_cutoff=program_cutoff,
        tests_cutoff=tests_cutoff,
        revision=_get_revision(repository, settings),
    )
    previous, eligible_history = None, history
    if finished_round:
        previous = _get_stored_record(repository, history, finished_round)
        if finished_round.has_other_deadlines(settings):
            return _restore_selection(repository, history, previous), replace(
                previous, commits_seen=_count_round_commits(history, previous)
            )
        if finished_round.is_superseded:
            commit_count = _count_round_commits(history, previous)
            eligible_history = CommitHistory(history.commits[:commit_count], history.last_polled_at)
            record = replace(previous, commits_seen=commit_count, revision=record.revision)
    if not record.revision:
        return select_commits(eligible_history, extended_settings), record
    # The student can move a tag or a branch, which must not change a finished round.
    revision = previous.program if previous and previous.revision == record.revision else ""
    commit = _resolve_revision(repository, history, revision or record.revision)
    return select_named_commit(commit, history, extended_settings), record


def get_repository_keys(repository: Repository) -> set[str]:
    """Return the casefolded keys that identify `repository` in the settings."""
    return {repository.name.casefold()}.union(*map(get_student_keys, repository.students))


def _get_revision(repository: Repository, settings: Settings) -> str:
    """Return the setting `commit` of the owner of `repository`, or ""."""
    keys = get_repository_keys(repository)
    revisions = (
        entrant_settings.commit
        for name, entrant_settings in settings.entrants.items()
        if name.casefold() in keys
    )
    return next(filter(None, revisions), "")


def _resolve_revision(repository: Repository, history: CommitHistory, revision: str) -> Commit:
    """Return the commit that `revision` names: an abbreviated or full id, a tag or a branch."""
    tips = dict(history.refs)
    if history.commits:
        tips[BRANCH_PREFIX + history.branch] = history.commits[-1].id
    # An id takes precedence, since a student could create a tag or a branch with that name.
    object_names = (
        revision if _COMMIT_ID_PATTERN.fullmatch(revision) else None,
        tips.get(f"refs/tags/{revision}"),
        tips.get(BRANCH_PREFIX + revision),
    )
    for object_name in filter(None, object_names):
        with contextlib.suppress(GitError):
            args = ("rev-list", "--no-walk", "--timestamp", f"{object_name}^{{commit}}", "--")
            timestamp, commit_id = run_git(repository.clone, *args).split()
            break
    else:
        raise UsageError(
            f"{SETTINGS_FILENAME}: [entrants]: commit: the repository of {repository.name} has no "
            f"commit, tag or branch {revision!r}; if it is new, run `tournament collect`"
        )
    observations = [
        commit
        for commit in (*history.commits, *history.ref_commits.values())
        if commit.id == commit_id
    ]
    # A commit that was never a recorded tip has only its committer date.
    unobserved_commit = Commit(commit_id, float(timestamp), 0, history.last_polled_at)
    return min(observations, key=lambda commit: commit.first_seen_at, default=unobserved_commit)


def _get_stored_record(
    repository: Repository, history: CommitHistory, finished_round: FinishedRound
) -> GradedCommits:
    """Return the round's record of `repository`, which has no commit if it was added later."""
    if record := finished_round.commits.get(repository.directory.name):
        if len(history.commits) < record.commits_seen:
            raise Fault(f"{repository.directory} lacks commits that this round graded; restore it")
        return record
    if any(record.owner == repository.name for record in finished_round.commits.values()):
        raise UsageError(
            f"{repository.name} had another repository in this round; restore it on the roster, "
            "or pass --reopen"
        )
    return GradedCommits(repository.name, finished_round.deadlines, 0)


def _count_round_commits(history: CommitHistory, record: GradedCommits) -> int:
    """Return how many commits belong to the round: those that it saw, and all that were on time.

    The round's last run may have preceded its deadline, or the end of an extension.
    """
    cutoffs = list(filter(None, (record.program_cutoff, record.tests_cutoff)))
    on_time_counts = (
        count
        for count, commit in enumerate(history.commits, 1)
        if any(map(commit.is_on_time, cutoffs))
    )
    return max([record.commits_seen, *on_time_counts])


def _restore_selection(
    repository: Repository, history: CommitHistory, record: GradedCommits
) -> CommitSelection:
    """Return the selection in `record`, updated with on-time commits that the round never saw."""
    program, tests = (
        _resolve_revision(repository, history, commit_id) if commit_id else None
        for commit_id in (record.program, record.tests)
    )
    days_late = record.days_late
    unseen_commits = [] if record.revision else history.commits[record.commits_seen :]
    if record.program_cutoff and (
        commit := find_last_on_time_commit(unseen_commits, record.program_cutoff)
    ):
        program, tests, days_late = commit, tests if record.tests_cutoff else commit, 0
    if record.tests_cutoff:
        tests = find_last_on_time_commit(unseen_commits, record.tests_cutoff) or tests
    notes = (
        (f"commit {format_short_id(program)} is graded, as this round recorded",) if program else ()
    )
    return CommitSelection(program, tests, days_late, notes)
