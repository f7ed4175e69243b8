"""The repositories on a roster, and the directories of their clones."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tournament.course.git.command import QUERY_TIMEOUT_SECONDS, GitError, run_git
from tournament.course.roster import RosterEntry, format_group_name

COLLECTED_DIRECTORY_NAME = "collected"  # in the same directory as the settings file
FEEDBACK_BRANCH = "tournament-feedback"
BRANCH_PREFIX = "refs/heads/"

# scheme://user@host/path, or user@host:path
_REMOTE_URL_PATTERN = re.compile(r"(?:\w+://(?:[^/]*@)?|(?:[^/:]*@)?(?=[^/]*:))(?P<location>.*)")


@dataclass(frozen=True)
class RemoteRefs:
    tips: dict[str, str]  # commit id by the full name of each branch and tag
    default_branch: str

    @property
    def branches(self) -> dict[str, str]:
        """The commit id of each branch, by its short name."""
        return {
            ref.removeprefix(BRANCH_PREFIX): tip
            for ref, tip in self.tips.items()
            if ref.startswith(BRANCH_PREFIX)
        }


@dataclass(frozen=True)
class Repository:
    address: str  # a URL or an absolute path. Private: it may contain a password
    students: tuple[RosterEntry, ...]
    directory: Path

    @property
    def name(self) -> str:
        return format_group_name(self.students)

    @property
    def clone(self) -> Path:
        return self.directory / "clone.git"

    @property
    def local_path(self) -> Path | None:
        path = self.address.removeprefix("file://")
        return Path(path) if path.startswith("/") else None

    def list_remote_refs(self) -> RemoteRefs:
        """Query the remote for its branches and tags."""
        if self.address.startswith("-") or not self.address.isprintable():
            raise GitError("the roster's cell is not an address")
        args = ("ls-remote", "--symref", "--", self.address, "HEAD", "refs/heads/*", "refs/tags/*")
        listing = run_git(self.clone, *args, timeout_seconds=QUERY_TIMEOUT_SECONDS)
        # An annotated tag is listed twice, and the second line, NAME^{}, has its commit.
        tips = re.findall(r"(?m)^([0-9a-f]+)\t(refs/(?:heads|tags)/[^\s^]+)(?:\^\{\})?$", listing)
        default_match = re.search(r"(?m)^ref: refs/heads/(\S+)\tHEAD$", listing)
        return RemoteRefs(
            # A name that is not UTF-8 could not be written to history.json.
            {ref: commit for commit, ref in tips if ref.isprintable()},
            default_match[1] if default_match else "",
        )


def list_repositories(students: Sequence[RosterEntry], base_directory: Path) -> list[Repository]:
    """Return the distinct repositories of `students`. Students who list the same one share it."""
    students_by_key = defaultdict[str, list[RosterEntry]](list)
    for student in students:
        if student.repo:
            students_by_key[_compute_repository_key(student.repo)].append(student)
    base_directory = base_directory.absolute()
    return [
        Repository(
            _resolve_address(owners[0].repo, base_directory),
            tuple(owners),
            base_directory / COLLECTED_DIRECTORY_NAME / key,
        )
        for key, owners in students_by_key.items()
    ]


def _resolve_address(address: str, base_directory: Path) -> str:
    if _REMOTE_URL_PATTERN.match(address) or not address.isprintable():
        return address
    return os.path.normpath(base_directory / os.path.expanduser(address))


def _compute_repository_key(address: str) -> str:
    """Return the clone's directory name, which is the same for https and ssh addresses."""
    remote = _REMOTE_URL_PATTERN.match(address)
    location = remote["location"].replace(":", "/", 1).casefold() if remote else address
    location = os.path.normpath(location).removesuffix(".git").rstrip("/")
    digest = hashlib.blake2b(location.encode(errors="replace"), digest_size=6).hexdigest()
    slug = re.sub(r"[^A-Za-z0-9]+", "-", os.path.basename(location))[:40].strip("-")
    return f"{slug or 'repository'}-{digest}"
