"""A student's copy of a course: its settings, and only some of the directories that they name."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tournament.core.entrant import KIT_CASES_DIRECTORY, KIT_MARKER, KIT_SUBDIRECTORY, Entrant
from tournament.core.errors import UsageError
from tournament.core.kind import AnswerSource
from tournament.course.course import Course
from tournament.course.intake.entrants import read_submission
from tournament.course.intake.files import iter_program_files
from tournament.course.intake.suites import find_suite_files
from tournament.course.planted import read_planted_programs

_DIRECTORY_SETTINGS = ("validator", "checker", "provide", "planted")


class StaffPrograms(NamedTuple):
    """The staff programs that are available in the student's copy of the course."""

    references: Sequence[Entrant] = ()
    planted: Sequence[Entrant] = ()
    public_suites: Sequence[Entrant] = ()  # from a kit; they have no program
    may_shrink: bool = True  # False if the validator or checker needed to vet a case is missing


def drop_missing_directories(course: Course) -> tuple[Course, list[str]]:
    """Return `course` without the settings whose directories are missing, and their names."""
    directories = {name: getattr(course.settings, name) for name in _DIRECTORY_SETTINGS}
    missing_settings = [
        name
        for name, directory in directories.items()
        if directory and not (course.base_directory / directory).exists()
    ]
    # The staff cases are missing too, so the `hidden` and `weights` patterns would match nothing.
    scoring = course.settings.scoring.model_copy(update={"weights": {}})
    changes = {**dict.fromkeys(missing_settings), "hidden": (), "reveal": "all", "scoring": scoring}
    return _replace_settings(course, changes), missing_settings


def load_staff_programs(
    course: Course,
    reference: Path | None,
    missing_settings: Collection[str],
    scratch_directory: Path,
) -> tuple[Course, StaffPrograms]:
    """Load the reference and planted programs, and return the updated course with them.

    Uses the `reference` path if it is set, otherwise the course's references that exist beside its
    settings file. The returned course's `reference` setting names only the references loaded.
    """
    names = course.settings.reference
    if reference is None:
        search_directories = (course.base_directory, course.base_directory / "implementations")
        directories = {
            name: parent / name
            for name in names
            for parent in search_directories
            if (parent / name).is_dir()
        }
    elif course.kind.answer_source is AnswerSource.REFEREE:
        raise UsageError(f"--reference does not apply to this course's kind, {course.kind.name}")
    elif not reference.exists():
        raise UsageError(f"--reference: {reference}: no such file or directory")
    else:
        directories = {names[0] if names else "reference": reference}
    references = []
    for name, directory in directories.items():
        submission = read_submission(
            directory, course.settings, course.kind.naming, scratch_directory, course.base_directory
        )
        if submission.program:
            references.append(Entrant(name, submission.program, is_staff=True))
        elif reference:
            raise UsageError(f"--reference: {reference} contains no program")
    package_programs = (
        course.package.read_programs(course.settings, scratch_directory) if course.package else []
    )
    if reference is None:
        references += [entrant for entrant in package_programs if entrant.name in names]
    if references:
        course = _replace_settings(
            course, {"reference": tuple(entrant.name for entrant in references)}
        )
    planted = read_planted_programs(course, scratch_directory, directories)
    planted += [entrant for entrant in package_programs if entrant.is_planted]
    may_shrink = "validator" not in missing_settings and "checker" not in missing_settings
    return course, StaffPrograms(references, planted, _read_public_suites(course), may_shrink)


def _read_public_suites(course: Course) -> list[Entrant]:
    kit_directory = course.base_directory / KIT_SUBDIRECTORY
    if not (kit_directory / KIT_MARKER).exists():
        return []
    suites = []
    for directory in sorted((kit_directory / KIT_CASES_DIRECTORY).glob("*/")):
        files = find_suite_files(dict(iter_program_files(directory)), course.kind.naming, [])
        suites.append(Entrant(directory.name, None, tuple(files), is_staff=True))
    return suites


def _replace_settings(course: Course, changes: Mapping[str, object]) -> Course:
    return replace(course, settings=course.settings.model_copy(update=changes))
