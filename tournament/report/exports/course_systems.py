"""Grades and feedback in the forms that course systems import, and that `deliver` pushes."""

import re
import zipfile
from collections.abc import Mapping
from operator import itemgetter
from pathlib import Path

from tournament.core.entrant import Entrant
from tournament.course.git import deliver
from tournament.grading.results import Results
from tournament.grading.scoring.grades import get_graded_column
from tournament.grading.scoring.standings import has_only_staff_cases
from tournament.report.exports.tables import select_students, write_csv, write_csv_with_raw_column
from tournament.report.feedback.files import list_feedback_files

# Canvas ignores a column whose heading matches, or treats it as a built-in column.
_RESERVED_CANVAS_HEADING = re.compile(
    r"(Current|Final|Override) (Score|Points|Grade)|^(Student|ID|SIS \w+ ID|Section|\s*)$"
)

# Every file that `write_course_system_exports` may write.
EXPORT_FILENAMES = (
    "brightspace.csv",
    "canvas.csv",
    "moodle.csv",
    "moodle-feedback.zip",
    deliver.MANIFEST_FILE_NAME,
)

_FeedbackPaths = Mapping[
    str, Mapping[str, Path]
]  # by entrant: the feedback file, then its input files


def write_course_system_exports(directory: Path, results: Results, round_name: str | None) -> None:
    """Write the course systems' and Git exports to `directory`, which must have `feedback/`."""
    write_canvas_gradebook(directory / "canvas.csv", results, round_name)
    _write_brightspace_gradebook(directory / "brightspace.csv", results, round_name)
    _write_moodle_worksheet(directory / "moodle.csv", results)
    moodle_entrants = [
        entrant
        for entrant in results.entrants
        if _get_moodle_ids(entrant) and not entrant.is_staff and not entrant.is_absent
    ]
    git_entrants = [
        entrant for entrant in results.entrants if entrant.repository and not entrant.is_absent
    ]
    if moodle_entrants or git_entrants:
        names = [entrant.name for entrant in results.entrants if not entrant.is_planted]
        feedback_paths = list_feedback_files(directory / "feedback", names)
        if moodle_entrants:
            _write_moodle_feedback(
                directory / "moodle-feedback.zip", moodle_entrants, feedback_paths
            )
        if git_entrants:
            deliver.write_manifest(
                directory,
                {
                    entrant.repository: _build_manifest_entry(entrant, feedback_paths, directory)
                    for entrant in git_entrants
                },
            )


def write_canvas_gradebook(path: Path, results: Results, round_name: str | None) -> None:
    """Write the Canvas gradebook to `path`, unless no student has a Canvas ID.

    Another system's IDs would assign the grades to the wrong Canvas users.
    """
    grades = _get_exported_grades(results)
    rows = [
        (member.name or entrant.name, member.canvas_id, "", "", "", grade)
        for entrant, grade in grades
        for member in entrant.members
        if member.canvas_id
    ]
    assignment = _format_assignment_name(results, round_name)
    if _RESERVED_CANVAS_HEADING.search(assignment):
        assignment = f"{assignment.lower()} points".strip()
    if rows:
        # No "Points Possible" row: importing one would overwrite the assignment's own.
        header = ("Student", "ID", "SIS User ID", "SIS Login ID", "Section", assignment)
        write_csv(path, header, rows)


def _write_brightspace_gradebook(path: Path, results: Results, round_name: str | None) -> None:
    """Write Brightspace's import file to `path`, if the roster is Brightspace's export."""
    rows = [
        (member.brightspace_id, member.brightspace_username, grade, "#")
        for entrant, grade in _get_exported_grades(results)
        for member in entrant.members
        if member.brightspace_id or member.brightspace_username
    ]
    grade_heading = f"{_format_assignment_name(results, round_name)} Points Grade"
    header = ("OrgDefinedId", "Username", grade_heading, "End-of-Line Indicator")
    # Omit a key column that the export did not have.
    indexes = [index for index in range(len(header)) if any(row[index] != "" for row in rows)]
    if rows:
        select_cells = itemgetter(*indexes)
        write_csv(path, select_cells(header), map(select_cells, rows))


def _format_assignment_name(results: Results, round_name: str | None) -> str:
    return f"{results.settings.title}: {round_name}" if round_name else results.settings.title


def _write_moodle_worksheet(path: Path, results: Results) -> None:
    """Write the instructor's Moodle worksheet to `path`, with the grades filled in.

    The worksheet is reused because Moodle requires headings in the instructor's language.
    """
    if not (worksheet := results.worksheet):
        return
    grades = {
        member.moodle_id: grade
        for entrant, grade in _get_exported_grades(results)
        for member in entrant.members
    }
    grades = {
        moodle_id: round(grades[moodle_id], 2)
        for moodle_id in worksheet.rows
        if moodle_id in grades
    }
    # Moodle silently skips a grade above the maximum, so the best students would get no grade.
    if not grades or max(grades.values()) > worksheet.max_grade:
        return
    rows = {moodle_id: list(cells) for moodle_id, cells in worksheet.rows.items()}
    for moodle_id, grade in grades.items():
        rows[moodle_id][worksheet.grade_column_index] = f"{grade:.2f}".replace(
            ".", worksheet.decimal_mark
        )
    # Moodle saves any comment that differs from the stored one.
    write_csv_with_raw_column(
        path, worksheet.headings, rows.values(), worksheet.comments_column_index
    )


def _get_moodle_ids(entrant: Entrant) -> list[str]:
    """Return the Moodle group ID of `entrant`, or else its members' participant IDs."""
    if entrant.moodle_group:
        return [entrant.moodle_group]
    return [member.moodle_id for member in entrant.members if member.moodle_id]


def _write_moodle_feedback(
    path: Path, entrants: list[Entrant], feedback_paths: _FeedbackPaths
) -> None:
    """Write the zip archive of feedback files that Moodle imports.

    Moodle splits each entry name at underscores, and finds the student or team by the ID.
    """
    entries: dict[str, Path] = {}
    for entrant in entrants:
        text_entry, *input_entries = feedback_paths[entrant.name].items()
        for moodle_id in _get_moodle_ids(entrant):
            prefix = f"{entrant.name.replace('_', ' ')}_{moodle_id}_assignsubmission_file_"
            entries[f"{prefix}feedback.txt"] = text_entry[1]
            entries |= {f"{prefix}/{name}": file for name, file in input_entries}
    with zipfile.ZipFile(path, "w") as archive:
        for name, file in entries.items():
            archive.writestr(zipfile.ZipInfo(name), file.read_bytes(), zipfile.ZIP_DEFLATED)


def _build_manifest_entry(
    entrant: Entrant, feedback_paths: _FeedbackPaths, directory: Path
) -> deliver.RepositoryFeedback:
    """Return the delivery manifest entry of `entrant`, with paths relative to `directory`."""
    paths = feedback_paths[entrant.name]
    names = ["feedback.txt", *list(paths)[1:]]
    manifest_files = (
        deliver.FeedbackFile(
            name, str(path.relative_to(directory)), deliver.compute_digest(path.read_bytes())
        )
        for name, path in zip(names, paths.values(), strict=True)
    )
    return deliver.RepositoryFeedback(entrant.commit, tuple(manifest_files))


def _get_exported_grades(results: Results) -> list[tuple[Entrant, float]]:
    """Return (entrant, grade) for each student to export, sorted by name.

    Absent students are omitted, so that the course system applies its own policy to them. So
    are unjudged ones, who have no grade yet.
    """
    standings = results.standings
    if get_graded_column(results.settings.scoring) == "total" and has_only_staff_cases(standings):
        return []  # every grade would be 0
    grades = select_students(standings)["grade"].dropna().to_dict()
    entrants = sorted(results.entrants, key=lambda entrant: entrant.name)
    return [
        (entrant, grades[entrant.name])
        for entrant in entrants
        if entrant.name in grades and not entrant.is_absent
    ]
