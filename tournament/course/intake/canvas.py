"""Canvas's "Download Submissions": one flat directory, with the student in each filename."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from tournament.core.entrant import Member
from tournament.course.intake.canvas_names import Upload, parse_uploads
from tournament.course.intake.contents import have_identical_files
from tournament.course.intake.files import read_head
from tournament.course.intake.programs import get_marker_rank
from tournament.course.intake.raw_submission import RawSubmission, merge_group_copies

# Canvas numbers an upload whose name the student has used before; after many, it adds a UUID.
_RESUBMISSION_PATTERN = re.compile(
    r"(?P<stem>.+?)-(?:[0-9]{1,2}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"
    r"(?P<suffix>(?:\.[A-Za-z][A-Za-z0-9]*)*)"
)


def parse_submissions(paths: Sequence[Path], commands: str) -> list[RawSubmission]:
    """Return a submission per student or group. `commands` are the build and run commands."""
    uploads_by_student = defaultdict[tuple[str, str], list[Upload]](list)
    for upload in parse_uploads(paths):
        uploads_by_student[upload.name, upload.user_id].append(upload)
    # A group that is graded individually has a copy for each member, of the same attachments.
    groups = defaultdict[object, list[RawSubmission]](list)
    for student, student_uploads in sorted(uploads_by_student.items()):
        attachments = frozenset(
            (student_upload.attachment_id, student_upload.filename)
            for student_upload in student_uploads
            if student_upload.attachment_id
        )
        groups[attachments or student].append(_build_submission(student_uploads, commands))
    submissions = []
    for copies in groups.values():
        if len(copies) > 1 and have_identical_files(copies):
            submissions.append(
                merge_group_copies(copies, " & ".join(filter(None, (copy.name for copy in copies))))
            )
        else:
            submissions += copies
    return submissions


def _build_submission(student_uploads: list[Upload], commands: str) -> RawSubmission:
    problems = []
    files: dict[str, Path] = {}
    for upload in sorted(student_uploads, key=lambda upload: upload.attachment_id):
        if upload.filename in ("", ".", ".."):
            problems.append("handed in text or a link, which is not read; files are needed")
            continue
        if files.pop(upload.filename, None):
            problems.append(f"{upload.filename}: uploaded more than once; the latest is used")
        files[upload.filename] = upload.path
    files = _restore_original_names(files, commands)
    name, user_id = student_uploads[0].name, student_uploads[0].user_id
    canvas_id = "" if student_uploads[0].is_anonymous else user_id
    return RawSubmission(
        name,
        program=files,
        tests=(files,),
        source="canvas",
        members=(Member(name, id=user_id, canvas_id=canvas_id),),
        is_late=any(upload.is_late for upload in student_uploads),
        problems=tuple(problems),
        origin=student_uploads[0].path.name,
    )


def _restore_original_names(files: dict[str, Path], commands: str) -> dict[str, Path]:
    """Return `files` without Canvas's resubmission suffixes: Main-1.java becomes Main.java.

    A suffix is retained if `commands` or a script names the file, or if the file is one of a series
    such as case-1.in and case-2.in. `files` is in upload order, so the latest wins a collision.
    """
    suffix_matches = {
        name: match for name in files if (match := _RESUBMISSION_PATTERN.fullmatch(name))
    }
    if not suffix_matches:
        return files
    base_names = {name: match["stem"] + match["suffix"] for name, match in suffix_matches.items()}
    name_counts = Counter(base_names.get(name, name) for name in files)
    series_stems = {
        match["stem"] for name, match in suffix_matches.items() if name_counts[base_names[name]] > 1
    }
    scripts = [
        path for name, path in files.items() if _is_program_marker(base_names.get(name, name))
    ]
    command_text = b"\n".join([commands.encode(), *map(read_head, scripts)])

    def get_original_name(name: str) -> str:
        if name not in suffix_matches or name.encode(errors="replace") in command_text:
            return name
        is_in_series = suffix_matches[name]["stem"] in series_stems and not _is_program_marker(
            base_names[name]
        )
        return name if is_in_series else base_names[name]

    return {get_original_name(name): path for name, path in files.items()}


def _is_program_marker(name: str) -> bool:
    return get_marker_rank(name) is not None
