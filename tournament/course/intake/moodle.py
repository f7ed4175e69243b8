"""Moodle's "Download all submissions", with or without a directory for each student."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tournament.core.entrant import Member
from tournament.core.text import find_common_prefix
from tournament.course.intake.contents import have_identical_files
from tournament.course.intake.raw_submission import (
    RawSubmission,
    SubmissionContent,
    merge_group_copies,
)

# Moodle removes underscores from names. The default group of a team assignment has no ID.
_ENTRY_PATTERN = re.compile(
    r"(?P<name>[^_]*)(?:_(?P<id>[0-9]+))?_assignsubmission_(?P<plugin>[a-z]+)(?:_(?P<file>.*))?"
)


def matches_entry_name(name: str) -> bool:
    return bool(_ENTRY_PATTERN.fullmatch(name))


def parse_submissions(paths: Sequence[Path]) -> list[RawSubmission]:
    entries_by_student = defaultdict[tuple[str, str], list[tuple[re.Match[str], Path]]](list)
    for path in paths:
        if match := _ENTRY_PATTERN.fullmatch(path.name):
            entries_by_student[match["name"], match["id"] or ""].append((match, path))
    return _merge_team_copies(
        [_build_submission(*student, entries) for student, entries in entries_by_student.items()]
    )


def _merge_team_copies(submissions: list[RawSubmission]) -> list[RawSubmission]:
    """Return `submissions` with each team's identical copies merged into one.

    Older Moodle releases give each member a copy named TEAM-MEMBER. Either part may contain
    hyphens, so a team is the shortest prefix under which all submissions are identical.
    """
    submissions_by_prefix = defaultdict[str, list[RawSubmission]](list)
    for submission in submissions:
        for hyphen in re.finditer("-", submission.name):
            submissions_by_prefix[submission.name[: hyphen.end()]].append(submission)
    teams: list[RawSubmission] = []
    merged_origins: set[str] = set()
    for prefix, copies in sorted(submissions_by_prefix.items()):
        if (
            len(copies) > 1
            and copies[0].origin not in merged_origins
            and have_identical_files(copies)
        ):
            merged_origins |= {copy.origin for copy in copies}
            names = [copy.name for copy in copies]
            team_name = find_common_prefix(names).rpartition("-")[0]
            team = merge_group_copies(copies, team_name or prefix)
            members = (
                replace(member, name=member.name.removeprefix(f"{team_name}-"))
                for member in team.members
            )
            teams.append(replace(team, members=tuple(members)))
    return teams + [
        submission for submission in submissions if submission.origin not in merged_origins
    ]


def _build_submission(
    name: str, participant_id: str, entries: list[tuple[re.Match[str], Path]]
) -> RawSubmission:
    uploads = [(match["file"], path) for match, path in entries if match["plugin"] == "file"]
    directories = [path for _, path in uploads if path.is_dir()]
    standalone_files = {
        file: path for file, path in uploads if path.is_file() and (file or "").strip(".")
    }
    content: SubmissionContent = directories[0] if directories else standalone_files
    problems = []
    if not uploads:
        problems.append("handed in online text, which is not read; files are needed")
    if len(directories) + bool(standalone_files) > 1:
        problems.append(f"downloaded more than once; only {directories[0].name} is used")
    return RawSubmission(
        name,
        program=content,
        tests=(content,),
        source="moodle",
        members=(Member(name, id=participant_id, moodle_id=participant_id),),
        problems=tuple(problems),
        origin=entries[0][1].name,
    )
