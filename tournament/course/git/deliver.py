"""Commit each student's feedback to a dedicated branch of their repository."""

import hashlib
import re
import shlex
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from tournament.core.errors import UsageError
from tournament.course.course import Course
from tournament.course.git.command import (
    SAFE_CONFIG,
    GitError,
    create_bare_repository,
    map_in_parallel,
    run_git,
)
from tournament.course.git.repositories import FEEDBACK_BRANCH, Repository, list_repositories
from tournament.course.intake.submission import get_assignment_directory
from tournament.course.roster import load_configured_roster

MANIFEST_FILE_NAME = "deliveries.json"  # in the results directory

_COMMITTER = "tournament <tournament@localhost>"
_DELIVERY_REF = "refs/heads/delivery"
# By default, a local remote would run its hooks and update its work tree as the instructor's user.
_LOCAL_RECEIVE_PACK_COMMAND = shlex.join(
    [
        "git",
        *(
            part
            for setting in (*SAFE_CONFIG, "receive.autogc=false", "receive.denyCurrentBranch=true")
            for part in ("-c", setting)
        ),
        "receive-pack",
    ]
)


@dataclass(frozen=True)
class FeedbackFile:
    name: str  # on the feedback branch
    path: str  # relative to the results directory
    digest: str


@dataclass(frozen=True)
class RepositoryFeedback:
    """The files that a run wrote for one repository, listed because names change between runs."""

    commit: str
    files: tuple[FeedbackFile, ...]


class DeliveryStatus(StrEnum):
    PUSHED = "pushed"
    WOULD_PUSH = "would push"
    UNCHANGED = "up to date"
    SKIPPED = "skipped"
    FAILED = "failed"


@dataclass(frozen=True)
class FeedbackDelivery:
    repository: Repository
    status: DeliveryStatus
    reason: str = ""


_MANIFEST_ADAPTER = TypeAdapter(dict[str, RepositoryFeedback])


def compute_digest(content: bytes) -> str:
    return hashlib.blake2b(content, digest_size=16).hexdigest()


def write_manifest(results_directory: Path, feedback: Mapping[str, RepositoryFeedback]) -> None:
    """Write the delivery manifest. `feedback` is keyed by the repository's directory name."""
    (results_directory / MANIFEST_FILE_NAME).write_bytes(
        _MANIFEST_ADAPTER.dump_json(dict(feedback), indent=1)
    )


def get_feedback_branch(course: Course) -> str:
    """Return the feedback branch's name, which is distinct for each assignment directory."""
    directory_slug = re.sub(r"\W+", "-", get_assignment_directory(course.settings))
    return f"{FEEDBACK_BRANCH}-{directory_slug}" if directory_slug else FEEDBACK_BRANCH


def deliver_feedback(
    course: Course,
    results_directory: Path,
    push: bool,
    delivered: dict[str, RepositoryFeedback] | None = None,
) -> list[FeedbackDelivery]:
    """Deliver the last run's feedback, and return each repository's status. Dry run unless `push`.

    A caller that delivers repeatedly passes the same `delivered` cache, so that remotes whose
    feedback has not changed are not contacted.
    """
    manifest, branch = _read_manifest(results_directory), get_feedback_branch(course)
    delivered_cache = {} if delivered is None else delivered

    def deliver_to_repository(repository: Repository) -> FeedbackDelivery:
        key = repository.directory.name
        if not (feedback := manifest.get(key)):
            return FeedbackDelivery(
                repository, DeliveryStatus.SKIPPED, "the last run had no commit from it"
            )
        if delivered_cache.get(key) == feedback:
            return FeedbackDelivery(repository, DeliveryStatus.UNCHANGED)
        files = {file.name: _read_feedback_file(results_directory, file) for file in feedback.files}
        try:
            status = _push_feedback(repository, branch, files, feedback.commit, push)
        except GitError as error:
            return FeedbackDelivery(repository, DeliveryStatus.FAILED, str(error))
        if push:
            delivered_cache[key] = feedback
        return FeedbackDelivery(repository, status)

    return map_in_parallel(
        deliver_to_repository,
        list_repositories(
            load_configured_roster(course.settings, course.base_directory), course.base_directory
        ),
    )


def _read_manifest(results_directory: Path) -> dict[str, RepositoryFeedback]:
    try:
        return _MANIFEST_ADAPTER.validate_json(
            (results_directory / MANIFEST_FILE_NAME).read_bytes()
        )
    except OSError, ValidationError:
        raise UsageError(
            f"{results_directory} contains no complete run of collected repositories; "
            "first run `tournament collect` and `tournament run`"
        ) from None


def _read_feedback_file(results_directory: Path, file: FeedbackFile) -> bytes:
    """Return the content of `file`, verifying its digest: a later run may have reused the path."""
    path = results_directory / file.path
    if not path.is_file() or compute_digest(content := path.read_bytes()) != file.digest:
        raise UsageError(f"{path} has changed since the run that wrote it; run again, then deliver")
    return content


def _push_feedback(
    repository: Repository, branch: str, files: Mapping[str, bytes], graded_commit: str, push: bool
) -> DeliveryStatus:
    """Commit `files` to `branch` and, if `push`, push it. Return the status.

    The commit is created in an empty repository, so it can contain only `files`.
    """
    tips = repository.list_remote_refs().branches
    # A host makes the first branch of an empty repository its default.
    if all(name.startswith(FEEDBACK_BRANCH) for name in tips):
        raise GitError("the repository has no student branch")
    target_ref = f"refs/heads/{branch}"
    with tempfile.TemporaryDirectory(prefix="tournament-") as name:
        git_directory = Path(name)
        create_bare_repository(git_directory, tips.values())
        parent = tree = ""
        if branch in tips:
            options = ("--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules")
            run_git(
                git_directory,
                "fetch",
                *options,
                "--",
                repository.address,
                f"{target_ref}:{_DELIVERY_REF}",
            )
            parent, tree, committer = _read_tip_commit(git_directory)
            if committer != _COMMITTER:
                raise GitError(f"the tip of {branch} has another committer; rename or delete it")
        run_git(
            git_directory,
            "fast-import",
            "--quiet",
            stdin=_format_commit(files, graded_commit, parent),
        )
        if _read_tip_commit(git_directory)[1] == tree:
            return DeliveryStatus.UNCHANGED
        if not push:
            return DeliveryStatus.WOULD_PUSH
        receive_pack_options = (
            [f"--receive-pack={_LOCAL_RECEIVE_PACK_COMMAND}"] if repository.local_path else []
        )
        run_git(
            git_directory,
            "push",
            "--quiet",
            *receive_pack_options,
            "--",
            repository.address,
            f"{_DELIVERY_REF}:{target_ref}",
        )
    return DeliveryStatus.PUSHED


def _read_tip_commit(git_directory: Path) -> list[str]:
    """Return the hash, tree and committer of the tip of the delivery ref."""
    listing = run_git(
        git_directory, "rev-list", "--max-count=1", "--format=%H %T %cn <%ce>", _DELIVERY_REF
    )
    return listing.partition("\n")[2].strip().split(" ", 2)


def _format_commit(files: Mapping[str, bytes], graded_commit: str, parent: str) -> bytes:
    """Return a commit of `files` in the input format of `git fast-import`."""

    def format_data(content: bytes) -> bytes:
        return b"data %d\n%s\n" % (len(content), content)

    message = f"Feedback on {graded_commit[:7]}\n" if graded_commit else "Feedback\n"
    parts = [f"commit {_DELIVERY_REF}\ncommitter {_COMMITTER} {int(time.time())} +0000\n".encode()]
    parts += [
        format_data(message.encode()),
        f"from {parent}\ndeleteall\n".encode() if parent else b"",
    ]
    for name, content in files.items():
        parts += [f"M 100644 inline {name}\n".encode(), format_data(content)]
    return b"".join(parts)
