"""Planted programs: staff programs with known bugs, which students' tests should detect."""

from collections.abc import Container
from dataclasses import replace
from pathlib import Path

from tournament.core.entrant import Entrant
from tournament.core.errors import UsageError
from tournament.core.text import read_text
from tournament.course.course import Course
from tournament.course.intake.archives import is_archive, strip_archive_suffix
from tournament.course.intake.entrants import Submissions
from tournament.course.intake.files import is_document, is_ignored_name, iter_program_files
from tournament.course.intake.raw_submission import RawSubmission, SubmissionContent
from tournament.course.intake.submission import SubmissionReader

BUG_FILE = "bug.txt"
_MAX_BUG_DESCRIPTION_LENGTH = 200  # characters


def add_planted_programs(
    course: Course, submissions: Submissions, scratch_directory: Path
) -> Submissions:
    """Return `submissions` with the planted programs appended to its entrants."""
    planted = read_planted_programs(
        course, scratch_directory, {entrant.name for entrant in submissions.entrants}
    )
    return replace(submissions, entrants=(*submissions.entrants, *planted))


def read_planted_programs(
    course: Course, scratch_directory: Path, reserved_names: Container[str] = ()
) -> list[Entrant]:
    """Return an entrant for each directory, archive or source file in the setting `planted`.

    Names in `reserved_names` are avoided. Archives are extracted into `scratch_directory`, which
    must outlive the result.
    """
    if not course.settings.planted:
        return []
    directory = course.base_directory / course.settings.planted
    try:
        paths = sorted(filter(_is_program, directory.iterdir()))
    except OSError as error:
        raise UsageError(f"planted: {directory}: {error.strerror}") from error
    if not paths:
        raise UsageError(f"planted: {directory} contains no program; put each in a subdirectory")
    settings = course.settings
    provided_files = (
        dict(iter_program_files(course.base_directory / settings.provide))
        if settings.provide
        else {}
    )
    reader = SubmissionReader(
        settings, course.kind.naming, scratch_directory.resolve(), provided_files
    )
    planted: dict[str, Entrant] = {}
    for path in paths:
        name, content = _get_name_and_content(path.absolute())
        while name in reserved_names or name in planted:
            name += " (planted)"
        is_standalone_file = not isinstance(content, Path)
        raw_submission = RawSubmission(
            name, program=content, origin=path.name, has_standalone_sources=is_standalone_file
        )
        entrant = reader.read_entrant(raw_submission, name, is_staff=True)
        if not entrant.program:
            raise UsageError(f"planted: {path}: {'; '.join(entrant.problems)}")
        planted[name] = replace(
            entrant, is_planted=True, known_bug=_read_bug_description(entrant.program, path)
        )
    return list(planted.values())


def _is_program(path: Path) -> bool:
    is_document_file = is_document(path.name) and not path.is_dir()
    return not (is_document_file or is_ignored_name(path.name) or path.name.startswith("."))


def _get_name_and_content(path: Path) -> tuple[str, SubmissionContent]:
    if path.is_dir():
        return path.name, path
    if is_archive(path.name):
        return strip_archive_suffix(path.name), path
    return path.stem, {path.name: path}


def _read_bug_description(program_directory: Path, original_path: Path) -> str:
    """Return the first line of `BUG_FILE`, or "". Only that line may be shown to students."""
    for directory in filter(Path.is_dir, (original_path, program_directory)):
        for file in directory.iterdir():
            if file.name.lower() == BUG_FILE and file.is_file():
                first_line = next(iter(read_text(file).strip().splitlines()), "")
                return " ".join(first_line.split()).removesuffix(".")[:_MAX_BUG_DESCRIPTION_LENGTH]
    return ""
