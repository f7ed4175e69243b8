"""Brightspace's assignment download: each submission as individual files or as a directory."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from tournament.core.entrant import Member
from tournament.core.errors import UsageError
from tournament.course.intake.archives import is_archive, list_zip_names, strip_archive_suffix
from tournament.course.intake.contents import list_upload_files
from tournament.course.intake.raw_submission import RawSubmission

_NO_SEPARATOR_PATTERN = r"(?:(?! - ).)*"
_ENTRY_PATTERN = re.compile(
    r"(?P<id>[0-9]+)-[0-9]+ - (?P<name>.+?) - "
    rf"(?P<time>{_NO_SEPARATOR_PATTERN}20[0-9]{{2}}{_NO_SEPARATOR_PATTERN}[0-9]{{2}}{_NO_SEPARATOR_PATTERN})"
    r"(?: - (?P<file>.+))?"
)
# "Oct 1, 2026 915 AM" or "1 October 2026 21_15": a filename can't contain the colon.
_TIMESTAMP_PATTERN = re.compile(
    r"(?:(?P<day_first>[0-9]{1,2}) )?(?P<month>[A-Za-z]{3})[a-z]*\.?(?: (?P<day>[0-9]{1,2}))?,? "
    r"(?P<year>[0-9]{4}),? (?P<hour>[0-9]{1,2}?)[_.-]?(?P<minute>[0-9]{2})(?![0-9])"
    r"(?:\s?(?P<half>[AaPp])\.?[Mm])?"
)
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()

_Entries = list[tuple[re.Match[str], Path]]


def matches_entry_name(name: str) -> bool:
    return bool(_ENTRY_PATTERN.fullmatch(name))


def parse_submissions(paths: Sequence[Path]) -> list[RawSubmission]:
    entries_by_user = defaultdict[str, _Entries](list)
    for path in paths:
        if match := _ENTRY_PATTERN.fullmatch(path.name):
            entries_by_user[match["id"]].append((match, path))
    return [_build_submission(user_id, entries) for user_id, entries in entries_by_user.items()]


def _build_submission(user_id: str, entries: _Entries) -> RawSubmission:
    """Return one student's submission, made of the latest copy of each file in `entries`."""
    problems = []
    if len({strip_archive_suffix(match["time"]) for match, _ in entries}) > 1:
        entries = sorted(entries, key=lambda entry: _parse_timestamp(entry[0]))
        problems.append("of several submissions, the latest copy of each file is used")
    files: dict[str, Path] = {}
    upload_times: dict[str, str] = {}
    for match, entry in entries:
        for name, path in list_upload_files(match["file"] or entry.name, entry, problems).items():
            # A zip may contain a newer copy of a file that was first uploaded individually.
            archived_names = set(
                map(posixpath.basename, list_zip_names(path) if is_archive(name) else ())
            )
            for duplicate_name in archived_names & files.keys():
                if upload_times[duplicate_name] != match["time"]:
                    del files[duplicate_name]
            files.pop(name, None)  # reinsert, so that `files` stays in upload order
            files[name], upload_times[name] = path, match["time"]
    name = entries[-1][0]["name"]
    return RawSubmission(
        name,
        program=files,
        tests=(files,),
        source="brightspace",
        members=(Member(name, id=user_id),),
        problems=tuple(problems),
        origin=entries[0][1].name,
    )


def _parse_timestamp(entry_match: re.Match[str]) -> datetime:
    try:
        if not (time_match := _TIMESTAMP_PATTERN.match(entry_match["time"])):
            raise ValueError
        hour = int(time_match["hour"])
        if time_match["half"]:
            hour = hour % 12 + 12 * (time_match["half"].lower() == "p")
        month = _MONTHS.index(time_match["month"].lower()) + 1
        day = int(time_match["day"] or time_match["day_first"] or 0)
        return datetime(int(time_match["year"]), month, day, hour, int(time_match["minute"]))
    except ValueError:
        raise UsageError(
            f"{entry_match[0]}: can't read the date {entry_match['time']}, so can't tell which "
            f"submission is "
            "the latest; set Brightspace's language to English and download again"
        ) from None
