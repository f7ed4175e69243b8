"""Errors and warnings about a class as a whole, once its entrants have been read."""

import difflib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from tournament.core.entrant import ENTRY_POINT, Entrant
from tournament.core.errors import UsageError
from tournament.core.suite_files import Naming
from tournament.course.git.repositories import (
    Repository,
)
from tournament.course.intake.downloads import COURSE_SYSTEM_NAMES
from tournament.course.intake.names import (
    has_staff_identifier,
)
from tournament.course.intake.submission import get_assignment_directory
from tournament.course.kinds import find_kind
from tournament.course.moodle_worksheet import Worksheet
from tournament.course.roster import RosterEntry
from tournament.course.settings import SETTINGS_FILENAME, Settings
from tournament.course.spreadsheet import iter_encoding_warnings


def iter_spreadsheet_warnings(
    settings: Settings,
    base_directory: Path,
    roster_entries: Sequence[RosterEntry],
    worksheet: Worksheet | None,
) -> Iterator[str]:
    """Yield a warning for the roster and for the worksheet, if its encoding was assumed."""
    if settings.roster and not settings.encoding:
        names = (name for entry in roster_entries for name in (entry.label, entry.group))
        yield from iter_encoding_warnings(base_directory / settings.roster, names)
    if settings.moodle_worksheet and worksheet and not settings.encoding:
        # Skip the first column: "Participant" is in the instructor's language.
        rows = (*(row[1:] for row in worksheet.rows.values()), worksheet.headings)
        cells = (cell for row in rows for cell in row)
        yield from iter_encoding_warnings(base_directory / settings.moodle_worksheet, cells)


def iter_ineffective_setting_warnings(
    settings: Settings, remotes: Sequence[Repository], worksheet: Worksheet | None
) -> Iterator[str]:
    """Yield a warning for each deadline or worksheet setting that may have no effect."""
    if not remotes and any(table.commit for table in settings.entrants.values()):
        yield f"{SETTINGS_FILENAME}: commit applies only to repositories, and there are none"
    if (settings.deadline or settings.tests_deadline or settings.extensions) and not remotes:
        yield f"{SETTINGS_FILENAME}: deadlines apply only to repositories, and there are none"
    if worksheet and settings.scoring.out_of != worksheet.max_grade:
        yield (
            f"{settings.moodle_worksheet}: grades are out of {worksheet.max_grade:g}, and it is "
            f"not "
            f"filled in if any is higher; set out_of = {worksheet.max_grade:g} under [scoring]"
        )


def check_starter_name_conflict(
    entrants: list[Entrant], settings: Settings, naming: Naming
) -> None:
    """Raise `UsageError` if the starter suite's author is staff by default but has a program.

    That entrant may be a student with the same name.
    """
    name = naming.starter
    if "staff" not in settings.model_fields_set and any(
        entrant.name == name and entrant.is_staff and entrant.program for entrant in entrants
    ):
        raise UsageError(
            f"{name} has a program, but {name} is also the starter suite's author, who is staff "
            f"and gets no grade. If this is a student, rename their submission, as to {name}-2. "
            f'If not, put staff = ["instructor", "{name}"] in {SETTINGS_FILENAME}.'
        )


def iter_no_program_warnings(entrants: list[Entrant]) -> Iterator[str]:
    """Yield a warning if no student has a program, which suggests an error in the settings."""
    students = [entrant for entrant in entrants if not entrant.is_staff and not entrant.is_absent]
    if students and not any(entrant.program for entrant in students):
        yield (
            f"no student's program was found; unless each has {ENTRY_POINT} or a Makefile, "
            f"give build and run in {SETTINGS_FILENAME}"
        )


def check_file_patterns(
    entrants: list[Entrant], settings: Settings, naming: Naming, warnings: list[str]
) -> None:
    """Warn or raise `UsageError` if the input or answer pattern matches no file.

    That is a configuration error, and must not silently give everyone 0.
    """
    default_naming = find_kind(settings.kind).naming
    files = [file for entrant in entrants for file in entrant.suite_files]
    location = (
        f"any {directory}/" if (directory := get_assignment_directory(settings)) else "the class"
    )
    if not files:
        problem = f"no file in {location} is named {naming.input_pattern}"
        if entrants and naming.input_pattern != default_naming.input_pattern:
            raise UsageError(f"{SETTINGS_FILENAME}: inputs: {problem}")
        warnings.append(f"no tests were found: {problem}")
    elif naming.answer_pattern not in ("", default_naming.answer_pattern) and not any(
        file.answers for file in files
    ):
        problem = f"answers: no test has a file named {naming.answer_pattern} to go with it"
        if not settings.reference and not settings.checker:
            raise UsageError(f"{SETTINGS_FILENAME}: {problem}")
        warnings.append(f"{SETTINGS_FILENAME}: {problem}")


def format_no_class_error(
    path: Path, naming: Naming, entrants: list[Entrant], warnings: list[str]
) -> str:
    problems = [
        f"{entrant.name}: {problem}" for entrant in entrants for problem in entrant.problems
    ]
    advice = (
        f"{path}: no class here. A class contains implementations/NAME/ and suites/NAME, "
        f"a directory, archive or source file for each student, or a download from "
        f"{COURSE_SYSTEM_NAMES}. "
        f"Tests are named {naming.input_pattern}. `tournament init` writes a sample."
    )
    return "\n".join([advice, *(problems + warnings)[:5]])


def iter_unknown_name_warnings(
    entrants: list[Entrant], settings: Settings, naming: Naming
) -> Iterator[str]:
    """Yield a warning for each name in the settings that matches no entrant exactly."""
    names = [entrant.name for entrant in entrants]
    default_staff = (*Settings().staff, naming.starter)
    tool_names = [Path(directory).name for directory in settings.get_tool_directories()]
    names_by_setting = {
        "staff": [name for name in settings.staff if name not in default_staff],
        "reference": list(settings.reference),
        "entrants": [
            name
            for name, table in settings.entrants.items()
            # `commit` also accepts a student's ID, and is checked against the roster.
            if name not in tool_names and table.model_fields_set != {"commit"}
        ],
    }
    for setting, configured_names in names_by_setting.items():
        for name in configured_names:
            if name in names or (
                setting == "staff"
                and any(has_staff_identifier(entrant, [name]) for entrant in entrants)
            ):
                continue
            close_matches = difflib.get_close_matches(name, names, n=1)
            hint = f"; did you mean {close_matches[0]}?" if close_matches else ""
            yield f"{SETTINGS_FILENAME}: {setting}: nobody is named {name}{hint}"
    spellings = {name.casefold(): name for name in settings.staff}
    for entrant in entrants:
        if not entrant.is_staff and (staff_spelling := spellings.get(entrant.name.casefold())):
            yield f"{entrant.name} is ranked as a student; staff is spelled {staff_spelling}"


def iter_similar_name_warnings(entrants: list[Entrant]) -> Iterator[str]:
    """Yield a warning for each suite-only entrant with a name like a program-only entrant's."""
    local_entrants = [entrant for entrant in entrants if not entrant.source]
    program_names = {
        candidate.name.casefold(): candidate.name
        for candidate in local_entrants
        if candidate.program and not candidate.suite_files
    }
    for entrant in local_entrants:
        if entrant.suite_files and not entrant.program:
            name = entrant.name.casefold()
            close_matches = [
                other for other in program_names if name.startswith(other) or other.startswith(name)
            ]
            if (
                close_matches := difflib.get_close_matches(name, program_names, n=1, cutoff=0.75)
                or close_matches
            ):
                yield (
                    f"the suite {entrant.name} and the program {program_names[close_matches[0]]} "
                    f"count as two "
                    "entrants; if they are one, give them the same name"
                )


def iter_duplicate_id_warnings(entrants: list[Entrant]) -> Iterator[str]:
    names_by_id = defaultdict[tuple[str, str], list[str]](list)
    for entrant in entrants:
        for student_id in {member.id for member in entrant.members} - {""}:
            names_by_id[entrant.source, student_id].append(entrant.name)
    for names in names_by_id.values():
        if len(names) > 1:
            yield f"{' and '.join(names)} have the same student ID; remove one if they are the same"
