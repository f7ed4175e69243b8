"""Convert collected commits to raw submissions, without network access or changes to clones."""

import logging
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tournament.core.entrant import GradedCommits
from tournament.core.errors import Fault, UsageError
from tournament.course.git.command import GitError, GitSizeLimitError, map_in_parallel, run_git
from tournament.course.git.deadlines import format_timestamp, parse_deadlines
from tournament.course.git.history import CommitHistory, read_history
from tournament.course.git.pinning import FinishedRound, get_repository_keys, select_graded_commits
from tournament.course.git.repositories import Repository
from tournament.course.git.selection import CommitSelection
from tournament.course.intake.files import (
    MAX_FILES,
    MAX_SUBMISSION_BYTES,
    TOO_LARGE_MESSAGE,
    TOO_MANY_FILES_MESSAGE,
    create_temporary_directory,
)
from tournament.course.intake.raw_submission import RawSubmission
from tournament.course.settings import SETTINGS_FILENAME, Settings

_logger = logging.getLogger(__name__)

_MAX_TAR_BYTES = MAX_SUBMISSION_BYTES + MAX_FILES * 2048  # with each file's header and padding
_MAX_LISTING_BYTES = MAX_FILES * 400
_MIN_FREE_DISK_BYTES = 1 << 20
_MAX_NAMES_IN_WARNING = 10
_GITLINK_MODE = "160000"


def read_collected_submissions(
    repositories: Sequence[Repository],
    settings: Settings,
    scratch_directory: Path,
    warnings: list[str],
    finished_round: FinishedRound | None,
) -> list[RawSubmission]:
    """Return one raw submission per repository, in order, and append to `warnings`.

    `finished_round` is set when a round is rerun that must keep its commits.
    """
    histories = {repository: read_history(repository.directory) for repository in repositories}
    if repositories and not any(histories.values()):
        raise UsageError(f"{settings.roster} names repositories; first run `tournament collect`")

    def read_repository(repository: Repository) -> tuple[RawSubmission, CommitSelection]:
        history = histories[repository] or CommitHistory(error="run `tournament collect`")
        selection, record = select_graded_commits(repository, history, settings, finished_round)
        _logger.info(
            "%s: selected the program of commit %.7s and the tests of commit %.7s, %d days late, "
            "with %d late alternatives",
            repository.name,
            *(commit.id if commit else "none" for commit in (selection.program, selection.tests)),
            *(selection.days_late, len(selection.late_alternatives)),
        )
        submission = _build_raw_submission(
            repository, history, selection, record, scratch_directory
        )
        late_versions, total_bytes = [], 0
        for alternative in selection.late_alternatives:
            if total_bytes > MAX_SUBMISSION_BYTES:  # one student's commits must not fill the disk
                break
            version = _build_raw_submission(
                repository, history, alternative, record, scratch_directory
            )
            late_versions.append(version)
            archives = {
                path for path in (version.program, *version.tests) if isinstance(path, Path)
            }
            total_bytes += sum(archive.stat().st_size for archive in archives)
        return replace(submission, late_versions=tuple(late_versions)), selection

    _check_configured_names(repositories, settings)
    results = map_in_parallel(read_repository, repositories)
    if finished_round and finished_round.should_ignore_new_commits(settings):
        warnings.append(_describe_finished_round(finished_round, settings))
    for repository, history in histories.items():
        if not history:
            warnings.append(f"{repository.name}: not collected yet; run `tournament collect`")
        elif history.error:
            fallback_note = "; what was fetched before is graded" if history.commits else ""
            warnings.append(
                f"{repository.name}: the last fetch failed ({history.error}){fallback_note}"
            )
        groups = {student.group for student in repository.students}
        if len(repository.students) > 1 and (len(groups) > 1 or "" in groups):
            warnings.append(f"{repository.name} have the same repository, and so share one entry")
    if unverified_names := [
        submission.name
        for submission, selection in results
        if any(option.relies_on_commit_date for option in (selection, *selection.late_alternatives))
    ]:
        count_suffix = (
            f" and {len(unverified_names) - _MAX_NAMES_IN_WARNING} more"
            if unverified_names[_MAX_NAMES_IN_WARNING:]
            else ""
        )
        warnings.append(
            f"{', '.join(unverified_names[:_MAX_NAMES_IN_WARNING])}{count_suffix}: first "
            f"collected after the deadline, so "
            "graded by the commit's own date, which can be forged"
        )
    return [submission for submission, _ in results]


def _check_configured_names(repositories: Sequence[Repository], settings: Settings) -> None:
    """Raise `UsageError` if an extension or a `commit` is for someone without a repository."""
    keys = set[str]().union(*map(get_repository_keys, repositories))
    names_by_setting = {
        "[extensions]": list(settings.extensions),
        "[entrants]: commit": [name for name, table in settings.entrants.items() if table.commit],
    }
    for setting, names in names_by_setting.items():
        for name in names:
            if repositories and name.casefold() not in keys:
                raise UsageError(
                    f"{SETTINGS_FILENAME}: {setting}: nobody with a repository is {name}"
                )


def _describe_finished_round(finished_round: FinishedRound, settings: Settings) -> str:
    if not finished_round.has_other_deadlines(settings):
        return "This is an earlier round, so it takes no later commit unless you pass --reopen"
    deadlines = " and ".join(
        format_timestamp(timestamp, settings)
        for timestamp in parse_deadlines(finished_round.deadlines)
    )
    return (
        f"This round is finished, and its deadlines ({deadlines or 'none'}) are not those in the "
        "settings, so it keeps its own commits, extensions and adjustments. To change one, restore "
        "those deadlines; to grade it by the new ones, pass --reopen"
    )


def _build_raw_submission(
    repository: Repository,
    history: CommitHistory,
    selection: CommitSelection,
    record: GradedCommits,
    scratch_directory: Path,
) -> RawSubmission:
    """Export the commits in `selection`, and return them as the repository's raw submission."""
    problems = list(selection.notes)
    if not history.commits:
        problems.append(f"the repository {'was not fetched' if history.error else 'is empty'}")
    elif history.error:
        problems.append("the repository can no longer be fetched, so later pushes are not graded")
    program_id, tests_id = (
        commit.id if commit else "" for commit in (selection.program, selection.tests)
    )
    commit_ids = dict.fromkeys(filter(None, (program_id, tests_id)))
    archives = {
        commit: _export_commit(repository, commit, scratch_directory, problems)
        for commit in commit_ids
    }
    tests = archives.get(tests_id)
    return RawSubmission(
        repository.name,
        program=archives.get(program_id),
        tests=(tests,) if tests else (),
        source="git",
        members=tuple(student.member for student in repository.students),
        is_absent=not history.commits,
        is_late=selection.days_late > 0,
        days_late=selection.days_late,
        commit=program_id,
        repository=repository.directory.name,
        problems=tuple(problems),
        origin=repository.directory.name,
        graded=replace(record, program=program_id, tests=tests_id, days_late=selection.days_late),
    )


def _export_commit(
    repository: Repository, commit: str, scratch_directory: Path, problems: list[str]
) -> Path | None:
    """Export `commit` as a tar file, so that it is extracted with the checks for any archive.

    Return its path. If the commit cannot be exported, append to `problems` and return None.
    """
    archive = create_temporary_directory(scratch_directory) / "commit.tar"
    try:
        _write_tar(repository.clone, commit, archive)
    except GitError as error:
        # A full disk or a corrupt clone is an infrastructure error, not the student's.
        if shutil.disk_usage(scratch_directory).free < _MIN_FREE_DISK_BYTES:
            raise Fault(
                f"no disk space left in {scratch_directory} for the submission of {repository.name}"
            ) from error
        _check_clone(repository)
        limit_message = f"{TOO_LARGE_MESSAGE}, or {TOO_MANY_FILES_MESSAGE}"
        problems.append(
            f"commit {commit[:7]}: "
            f"{limit_message if isinstance(error, GitSizeLimitError) else error}"
        )
        archive.unlink(missing_ok=True)
        return None
    problems += [
        f"{path} is a nested repository or a submodule, so its files were not pushed; remove its "
        f".git, run `git rm --cached` on it, and add it again"
        for path in _find_nested_repositories(repository, commit)
    ]
    return archive


def _write_tar(clone: Path, commit: str, archive: Path) -> None:
    """Write `commit` to the tar file `archive`.

    A few tree objects can describe billions of directories, which must not stall every run. So an
    export that exceeds 1 s of CPU time is retried only if its listing is within _MAX_LISTING_BYTES.
    """
    archive_args = ("archive", "--format=tar", f"--output={archive}", commit)
    try:
        run_git(clone, *archive_args, cpu_seconds=1, max_file_bytes=_MAX_TAR_BYTES)
    except GitError:
        run_git(clone, "ls-tree", "-r", "-t", commit, max_file_bytes=_MAX_LISTING_BYTES)
        run_git(clone, *archive_args, max_file_bytes=_MAX_TAR_BYTES)


def _check_clone(repository: Repository) -> None:
    try:
        run_git(repository.clone, "rev-list", "--quiet", "--objects", "--all")
    except GitError as error:
        raise Fault(f"{repository.clone} is damaged ({error}); restore it") from error


def _find_nested_repositories(repository: Repository, commit: str) -> list[str]:
    """Return the paths in `commit` that are links to other repositories, and so have no files."""
    try:
        args = ("ls-tree", "-r", "-d", "-z", commit)
        listing = run_git(repository.clone, *args, max_file_bytes=_MAX_LISTING_BYTES)
    except GitError:
        return []
    entries = (entry for entry in listing.split("\0") if entry.startswith(_GITLINK_MODE))
    return [entry.partition("\t")[2] for entry in entries]
