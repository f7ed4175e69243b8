"""Fetch every repository on the roster, and record when each commit was first seen."""

import contextlib
import fcntl
import logging
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tournament.core.errors import UsageError
from tournament.course.course import Course
from tournament.course.git.command import (
    GitError,
    GitSizeLimitError,
    create_bare_repository,
    map_in_parallel,
    run_git,
)
from tournament.course.git.history import Commit, CommitHistory, read_history, write_history
from tournament.course.git.repositories import (
    BRANCH_PREFIX,
    COLLECTED_DIRECTORY_NAME,
    FEEDBACK_BRANCH,
    RemoteRefs,
    Repository,
    list_repositories,
)
from tournament.course.intake.files import COLLECTED_MARKER
from tournament.course.roster import load_configured_roster

_logger = logging.getLogger(__name__)

MAX_CLONE_BYTES = 512 << 20
MAX_COMMIT_COUNT = (
    10_000  # recorded per repository; beyond this, only the tip of each push is recorded
)
MAX_REF_COUNT = 100  # other branches and tags that are fetched
_MAX_PACK_COUNT = 30
_FETCH_REF = "refs/heads/collected"
_OTHER_REF_PREFIX = "refs/other/"

Clock = Callable[[], float]


@dataclass(frozen=True)
class CollectionResult:
    repository: Repository
    history: CommitHistory
    has_new_commits: bool  # whether this poll found a new commit


def collect_repositories(course: Course, clock: Clock = time.time) -> list[CollectionResult]:
    """Poll every repository on the roster, and return one result for each.

    A repository whose fetch fails retains its previously fetched commits.
    """
    roster_repositories = list_repositories(
        load_configured_roster(course.settings, course.base_directory), course.base_directory
    )
    if not roster_repositories:
        return []
    with _lock_directory(course.base_directory / COLLECTED_DIRECTORY_NAME):
        return map_in_parallel(
            lambda repository: _collect_repository(repository, clock), roster_repositories
        )


@contextlib.contextmanager
def _lock_directory(directory: Path) -> Iterator[None]:
    """Create the clones `directory` and lock it. Raise UsageError if it is foreign or locked."""
    marker = directory / COLLECTED_MARKER
    if (
        directory.exists()
        and not marker.exists()
        and (not directory.is_dir() or any(directory.iterdir()))
    ):
        raise UsageError(f"{directory} is reserved for clones but has other content; rename it")
    directory.mkdir(mode=0o700, exist_ok=True)  # students may share this machine
    with marker.open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UsageError(
                f"{directory} is locked by another `tournament collect`; wait for it to finish"
            ) from None
        if not (directory / ".gitignore").exists():
            (directory / ".gitignore").write_text("*\n")
        yield


def _collect_repository(repository: Repository, clock: Clock) -> CollectionResult:
    """Fetch the new commits of `repository` and update its history file, recording any GitError."""
    repository.directory.mkdir(exist_ok=True)
    history = read_history(repository.directory) or CommitHistory()
    previous_count = len(history.commits)
    try:
        if not history.commits:
            _create_empty_clone(repository.clone)
        started_at = clock()
        remote_refs = repository.list_remote_refs()
        tips, listed_at = remote_refs.branches, clock()
        branch = _select_branch(tips, remote_refs.default_branch, history.branch)
        if branch and not history.commits:  # only now is the remote's object format known
            _create_empty_clone(repository.clone, tips.values())
        if branch and not (history.commits and history.commits[-1].id == tips[branch]):
            _fetch_refs(repository, [f"+{BRANCH_PREFIX}{branch}:{_FETCH_REF}"], MAX_CLONE_BYTES)
            tip_revision = f"{_FETCH_REF}^{{commit}}"
            tip = run_git(repository.clone, "rev-parse", "--verify", tip_revision).strip()
            _record_commits(
                repository.clone, history, tip, listed_at if tip == tips[branch] else clock()
            )
        history.last_polled_at, history.error, history.branch = started_at, "", branch or ""
        if branch:
            _collect_other_refs(repository, history, remote_refs, listed_at)
    except GitSizeLimitError:
        history.error = f"larger than the limit of {MAX_CLONE_BYTES >> 20} MB, with its history"
    except GitError as error:
        history.error = str(error)
    write_history(repository.directory, history)
    return CollectionResult(repository, history, len(history.commits) > previous_count)


def _create_empty_clone(clone: Path, remote_ids: Iterable[str] = ()) -> None:
    """Replace `clone` with an empty repository, unless it has objects, which rounds may need."""
    if not any(clone.glob("objects/pack/*.idx")):
        shutil.rmtree(clone, ignore_errors=True)
        create_bare_repository(clone, remote_ids)


def _select_branch(
    tips: Mapping[str, str], default_branch: str, previous_branch: str
) -> str | None:
    """Return the branch to fetch: the default, main, master, `previous_branch`, or the only one.

    The fallbacks are needed because a new bare repository's default branch may never be pushed.
    """
    student_branches = [name for name in tips if not name.startswith(FEEDBACK_BRANCH)]
    branch = next(
        (
            name
            for name in (default_branch, "main", "master", previous_branch)
            if name in student_branches
        ),
        None,
    )
    if branch is None and len(student_branches) > 1:
        raise GitError("it has several branches, and none is the default, main or master")
    return branch or next(iter(student_branches), None)


def _collect_other_refs(
    repository: Repository, history: CommitHistory, remote_refs: RemoteRefs, listed_at: float
) -> None:
    """Fetch the branches and tags besides `history.branch`, and record them in `history`.

    The setting `commit` may name them. They can neither fail the poll nor fill the clone.
    """
    tips = {
        ref: tip
        for ref, tip in remote_refs.tips.items()
        if ref != BRANCH_PREFIX + history.branch
        and not ref.startswith(BRANCH_PREFIX + FEEDBACK_BRANCH)
    }
    tips = dict(list(tips.items())[:MAX_REF_COUNT])
    new_refs = {tip: ref for ref, tip in tips.items() if tip not in history.ref_commits}
    branch_tips = {name: tip for name, tip in remote_refs.branches.items() if tip in tips.values()}
    merged_ids = {commit.id for commit in history.commits}
    try:
        if new_refs:
            refspecs = [f"+{ref}:{_OTHER_REF_PREFIX}{tip}" for tip, ref in new_refs.items()]
            _fetch_refs(repository, refspecs, MAX_CLONE_BYTES // 2)
            listing = run_git(repository.clone, "rev-list", "--no-walk", "--timestamp", *new_refs)
            for timestamp, tip in map(str.split, listing.splitlines()):
                history.ref_commits[tip] = Commit(
                    tip, float(timestamp), history.refs_polled_at, listed_at
                )
        history.refs |= {ref: tip for ref, tip in tips.items() if tip in history.ref_commits}
        history.refs_polled_at = history.last_polled_at
        if branch_tips:
            merged_args = ("for-each-ref", "--format=%(refname:lstrip=2)", f"--merged={_FETCH_REF}")
            merged_ids.update(run_git(repository.clone, *merged_args, _OTHER_REF_PREFIX).split())
    except GitError as error:
        _logger.info("%s: other branches and tags were not fetched: %r", repository.name, error)
    history.unmerged_branches = [name for name, tip in branch_tips.items() if tip not in merged_ids]


def _fetch_refs(repository: Repository, refspecs: Sequence[str], max_clone_bytes: int) -> None:
    """Fetch `refspecs`. Raise GitSizeLimitError if the clone would exceed `max_clone_bytes`."""
    clone, pack_directory = repository.clone, repository.clone / "objects/pack"
    _remove_stale_files(clone)
    if len(list(pack_directory.glob("*.pack"))) > _MAX_PACK_COUNT:
        run_git(clone, "repack", "-adq", "--keep-unreachable", max_file_bytes=2 * MAX_CLONE_BYTES)
    remaining_bytes = max_clone_bytes - sum(
        pack.stat().st_size for pack in pack_directory.glob("*.pack")
    )
    if remaining_bytes <= 0:
        raise GitSizeLimitError
    options = ("--quiet", "--no-tags", "--no-recurse-submodules", "--update-shallow")
    try:
        run_git(
            clone,
            "fetch",
            *options,
            "--",
            repository.address,
            *refspecs,
            max_file_bytes=remaining_bytes,
        )
    except GitError as error:
        # Git's message does not mention the size limit, so check the size of the partial pack.
        if any(
            pack.stat().st_size > remaining_bytes - 1024
            for pack in pack_directory.glob("tmp_pack*")
        ):
            raise GitSizeLimitError from error
        raise
    finally:
        _remove_stale_files(clone)


def _remove_stale_files(clone: Path) -> None:
    """Remove a killed git's temporary packs and lock files, which would block later fetches."""
    for pattern in ("*.lock", "refs/*/*.lock", "objects/pack/tmp_*", "objects/pack/.tmp-*"):
        for path in clone.glob(pattern):
            path.unlink(missing_ok=True)


def _record_commits(clone: Path, history: CommitHistory, tip: str, seen_at: float) -> None:
    """Append the new commits up to `tip` to `history`. Any may be the last before a deadline."""
    previous_tip = history.commits[-1].id if history.commits else None
    if previous_tip == tip:
        return
    count_option = f"--max-count={max(MAX_COMMIT_COUNT - len(history.commits), 1)}"
    rev_list_args = ("rev-list", "--first-parent", "--timestamp", count_option, tip)
    lines = run_git(
        clone, *rev_list_args, *([f"^{previous_tip}"] if previous_tip else [])
    ).splitlines()
    # A branch that was reset to an older commit has no new commits, so record its tip.
    lines = lines or run_git(clone, "rev-list", "--timestamp", "--max-count=1", tip).splitlines()
    if previous_tip and run_git(clone, "rev-list", "--max-count=1", previous_tip, f"^{tip}"):
        run_git(
            clone, "update-ref", f"refs/replaced/{previous_tip}", previous_tip
        )  # it may still be graded
        history.force_pushed_at = seen_at
    for timestamp, commit in map(str.split, reversed(lines)):
        history.commits.append(Commit(commit, float(timestamp), history.last_polled_at, seen_at))
