"""Classify the entries of a class directory by name, as a single submission or as a class."""

import os
import unicodedata
from pathlib import Path

from tournament.core.errors import UsageError
from tournament.course.intake.archives import is_archive, strip_archive_suffix
from tournament.course.intake.downloads import is_download
from tournament.course.intake.files import is_ignored_name, is_source_file
from tournament.course.intake.programs import get_marker_rank

MAX_WRAPPER_DEPTH = 4
_FLAT_DOWNLOAD_THRESHOLD = 3
CLASS_DIRECTORY_NAMES = ("submissions", "students")
_PROJECT_DIRECTORY_NAMES = {"src", "test", "tests", "lib", "bin", "docs", "in", "out"}


def list_entries(directory: Path) -> list[Path]:
    """Return the sorted entries of `directory`, except hidden and ignored ones."""
    try:
        names = sorted(os.listdir(directory))
    except OSError as error:
        raise UsageError(f"{directory}: {error.strerror}") from error
    return [
        directory / name for name in names if not name.startswith(".") and not is_ignored_name(name)
    ]


def contains_class(directory: Path, is_class_expected: bool, depth: int = 0) -> bool:
    """Return whether `directory` contains several students' submissions.

    A course system's download always does. A set of ordinary directories does only if
    `is_class_expected`, because a single student's project has a similar structure.
    """
    entries = [entry for entry in list_entries(directory) if not entry.is_symlink()]
    names = {entry.name for entry in entries}
    if any(get_marker_rank(name) is not None for name in names):
        return False
    containers = [entry for entry in entries if is_directory_or_archive(entry)]
    if is_download(entries) or (is_class_expected and "implementations" in names):
        return True
    if len(containers) == 1 and containers[0].is_dir() and depth < MAX_WRAPPER_DEPTH:
        return contains_class(containers[0], is_class_expected, depth + 1)
    if not is_class_expected:
        return False
    if any(get_entry_name(entry).lower() in CLASS_DIRECTORY_NAMES for entry in containers):
        return True
    return len(containers) > 1 and not names & _PROJECT_DIRECTORY_NAMES


def is_small_class(directory: Path) -> bool:
    """Return whether `directory` has several source files, or only directories and archives."""
    entries = list_entries(directory)
    names = {entry.name for entry in entries}
    if names & _PROJECT_DIRECTORY_NAMES or any(get_marker_rank(name) is not None for name in names):
        return False
    return sum(map(is_source_file, names)) > 1 or all(map(is_directory_or_archive, entries))


def may_be_flat_download(directory: Path) -> bool:
    """Return whether `directory` has many entries and no program marker, like a flat download."""
    try:
        names = os.listdir(directory)
    except OSError:
        return False
    return len(names) > _FLAT_DOWNLOAD_THRESHOLD and all(
        get_marker_rank(name) is None for name in names
    )


def is_directory_or_archive(entry: Path) -> bool:
    return entry.is_dir() or is_archive(entry.name)


def get_entry_name(entry: Path) -> str:
    return normalize_unicode(entry.name if entry.is_dir() else strip_archive_suffix(entry.name))


def normalize_unicode(name: str) -> str:
    """Return `name` in NFC. macOS stores accents as combining characters, unlike other systems."""
    return unicodedata.normalize("NFC", name)
