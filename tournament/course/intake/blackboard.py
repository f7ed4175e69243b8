"""Blackboard's assignment download: each attempt's files, and a receipt for each attempt."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from tournament.core.entrant import Member
from tournament.core.text import decode_text, find_common_prefix
from tournament.course.intake.contents import list_upload_files
from tournament.course.intake.files import read_head
from tournament.course.intake.raw_submission import RawSubmission

# The stem is ASSIGNMENT_USERNAME, and both parts may contain underscores.
_ENTRY_PATTERN = re.compile(
    r"(?P<stem>.+?_.+?)_attempt_(?P<time>[0-9]{4}(?:-[0-9]{2}){5})(?:(?P<receipt>\.txt)|_?(?P<file>.*))"
)
# A receipt's first line, whose label depends on the language: "Name: Ann Smith (asmith)".
_RECEIPT_NAME_PATTERN = re.compile(
    r"[^:\n]*:\s*(?P<name>.*) \((?P<username>[^()\n]+)\)\s*$", re.MULTILINE
)

_Entries = list[tuple[re.Match[str], Path]]


def matches_entry_name(name: str) -> bool:
    return bool(_ENTRY_PATTERN.fullmatch(name))


def parse_submissions(paths: Sequence[Path]) -> list[RawSubmission]:
    entries_by_stem = defaultdict[str, _Entries](list)
    for path in paths:
        if match := _ENTRY_PATTERN.fullmatch(path.name):
            entries_by_stem[match["stem"]].append((match, path))
    members_by_stem = {
        stem: _read_receipt_member(stem, entries) for stem, entries in entries_by_stem.items()
    }
    assignment_prefix = _find_assignment_prefix(members_by_stem)
    submissions = []
    for stem, entries in entries_by_stem.items():
        username = stem.removeprefix(assignment_prefix)
        submissions.append(
            _build_submission(
                members_by_stem[stem] or Member(id=username, username=username), entries
            )
        )
    return submissions


def _read_receipt_member(stem: str, entries: _Entries) -> Member | None:
    for match, path in entries:
        if match["receipt"] and path.is_file():
            name_match = _RECEIPT_NAME_PATTERN.match(decode_text(read_head(path)))
            if name_match and stem.endswith(f"_{name_match['username']}"):
                return Member(
                    name_match["name"], id=name_match["username"], username=name_match["username"]
                )
    return None


def _find_assignment_prefix(members_by_stem: Mapping[str, Member | None]) -> str:
    """Return the prefix before usernames: from any receipt, or else the stems' common prefix."""
    for stem, member in members_by_stem.items():
        if member:
            return stem.removesuffix(member.username)
    common_prefix = find_common_prefix(members_by_stem)
    return common_prefix[: common_prefix.rfind("_") + 1]


def _build_submission(member: Member, entries: _Entries) -> RawSubmission:
    """Return the submission made of `member`'s latest attempt that has files."""
    uploads = [(match, path) for match, path in entries if not match["receipt"]]
    latest_time = max((match["time"] for match, _ in uploads), default="")
    problems: list[str] = []
    files: dict[str, Path] = {}
    for match, path in uploads:
        if match["time"] == latest_time:
            is_attempt_archive = match["file"].startswith(".") and f"{latest_time}." in path.name
            name = f"attempt{match['file']}" if is_attempt_archive else match["file"]
            files |= list_upload_files(name, path, problems)
    if not uploads:
        problems.append("handed in text or a comment, which is not read; files are needed")
    elif any(match["time"] != latest_time for match, _ in entries):
        problems.append(f"of several attempts, the latest with files is used: {latest_time}")
    return RawSubmission(
        member.name or member.username,
        program=files,
        tests=(files,),
        source="blackboard",
        members=(member,),
        problems=tuple(problems),
        origin=entries[0][1].name,
    )
