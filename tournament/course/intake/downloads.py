"""Distinguish course systems' downloads from each other and from a single submission."""

import re
from collections.abc import Sequence
from pathlib import Path

from tournament.core.errors import UsageError
from tournament.course.intake import (
    blackboard,
    brightspace,
    canvas,
    canvas_names,
    gradescope,
    moodle,
)
from tournament.course.intake.archives import list_zip_names, strip_archive_suffix
from tournament.course.intake.raw_submission import RawSubmission
from tournament.course.settings import Settings

COURSE_SYSTEM_NAMES = "Canvas, Moodle, Gradescope, Blackboard or Brightspace"

# Keywords in the names that course systems and users give to a download.
_DOWNLOAD_KEYWORD_PATTERN = re.compile(
    r"submissions|export|download|gradebook|canvas|moodle|gradescope|blackboard|brightspace|d2l",
    re.IGNORECASE,
)
_MOODLE_DOWNLOAD_PATTERN = re.compile(r"-.+-[0-9]+( \([0-9]+\))?$")  # COURSE-ASSIGNMENT-NUMBER


def is_submission_name(name: str) -> bool:
    systems = (canvas_names, moodle, gradescope, blackboard, brightspace)
    return any(system.matches_entry_name(name) for system in systems)


def has_download_keyword(entry: Path) -> bool:
    return bool(_DOWNLOAD_KEYWORD_PATTERN.search(entry.name))


def may_be_download(entry: Path) -> bool:
    """Return whether the names of `entry` and its members suggest a download.

    Only names are checked, so that no student's archive is extracted with `CLASS_LIMITS`.
    """
    if not has_download_keyword(entry) and not _MOODLE_DOWNLOAD_PATTERN.search(
        strip_archive_suffix(entry.name)
    ):
        return False
    parts = (part for name in list_zip_names(entry) for part in name.split("/")[:3])
    return entry.is_dir() or any(map(is_submission_name, parts))


def is_download(entries: Sequence[Path]) -> bool:
    return any(_group_by_system(entries).values())


def read_download(
    entries: Sequence[Path], settings: Settings, warnings: list[str]
) -> tuple[list[RawSubmission], list[Path]]:
    """Return the submissions among `entries` that a course system named, and the other entries."""
    entries_by_system = _group_by_system(entries)
    submissions = [
        *moodle.parse_submissions(entries_by_system["moodle"]),
        *canvas.parse_submissions(entries_by_system["canvas"], f"{settings.build} {settings.run}"),
        *blackboard.parse_submissions(entries_by_system["blackboard"]),
        *brightspace.parse_submissions(entries_by_system["brightspace"]),
    ]
    if entries_by_system["gradescope"]:
        submissions += gradescope.parse_submissions(entries_by_system["gradescope"], warnings)
    matched_entries = {
        entry for system_entries in entries_by_system.values() for entry in system_entries
    }
    return submissions, [entry for entry in entries if entry not in matched_entries]


def check_no_overlap(
    existing: Sequence[RawSubmission], additional: Sequence[RawSubmission], entry_name: str
) -> None:
    """Raise `UsageError` if a submission is in both `existing` and `additional`.

    A download next to its extracted copy would enter everyone twice and double the points.
    """
    existing_keys = {
        (submission.source, submission.name, submission.members) for submission in existing
    }
    for submission in additional:
        if (submission.source, submission.name, submission.members) in existing_keys:
            raise UsageError(
                f"{entry_name}: {submission.name or submission.origin} is also in another "
                f"download in the "
                "class directory, or in an extracted copy of this one; keep one of them"
            )


def _group_by_system(entries: Sequence[Path]) -> dict[str, list[Path]]:
    """Return the entries that belong to each course system, by system name.

    A student can name a file to match a second system's pattern, and so impersonate someone. An
    entry that matches two patterns is therefore assigned to the system with more matches.
    """
    has_metadata = any(entry.name == gradescope.METADATA_FILENAME for entry in entries)
    matches_by_system = {
        "gradescope": {
            entry for entry in entries if has_metadata and gradescope.matches_entry_name(entry.name)
        },
        "moodle": {entry for entry in entries if moodle.matches_entry_name(entry.name)},
        "brightspace": {entry for entry in entries if brightspace.matches_entry_name(entry.name)},
        "blackboard": {entry for entry in entries if blackboard.matches_entry_name(entry.name)},
        "canvas": {upload.path for upload in canvas_names.parse_uploads(entries)},
    }
    ranked_systems = sorted(matches_by_system, key=lambda system: -len(matches_by_system[system]))
    entries_by_system: dict[str, list[Path]] = {system: [] for system in matches_by_system}
    for entry in entries:
        if system := next(
            (candidate for candidate in ranked_systems if entry in matches_by_system[candidate]),
            None,
        ):
            entries_by_system[system].append(entry)
    return entries_by_system
