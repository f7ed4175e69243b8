"""A submission's authors and location, before its files are opened."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tournament.core.entrant import GradedCommits, Member

# A directory, an archive, or individual files by their original names, oldest first.
SubmissionContent = Path | Mapping[str, Path]


@dataclass(frozen=True)
class RawSubmission:
    name: str  # unsanitized: may be neither unique nor safe to publish
    program: SubmissionContent | None = None  # where to look for the program
    tests: tuple[
        SubmissionContent, ...
    ] = ()  # full submissions to search for tests; often just `program`
    suites: tuple[SubmissionContent, ...] = ()  # tests submitted separately from any program
    source: str = ""
    members: tuple[Member, ...] = (Member(),)
    is_absent: bool = False
    is_late: bool = False
    days_late: int = 0
    late_versions: tuple[RawSubmission, ...] = ()  # late commits that may replace this one
    commit: str = ""
    graded: GradedCommits | None = None
    repository: str = ""
    moodle_group: str = ""
    problems: tuple[str, ...] = ()
    may_be_staff: bool = False  # true only if the instructor chose the name
    has_standalone_sources: bool = (
        False  # its source files are named after their author, e.g. alice.c
    )
    origin: str = ""  # the file or directory name, for messages


def merge_group_copies(copies: Sequence[RawSubmission], name: str) -> RawSubmission:
    """Return one submission, named `name`, that replaces the group members' identical `copies`."""
    members = dict.fromkeys(member for copy in copies for member in copy.members)
    is_late = all(copy.is_late for copy in copies)
    return replace(copies[0], name=name, members=tuple(members), is_late=is_late)
