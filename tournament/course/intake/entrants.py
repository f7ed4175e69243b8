"""Read a class directory or download, and return its entrants."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tournament.core.entrant import ENTRY_POINT, Entrant
from tournament.core.errors import UsageError
from tournament.core.suite_files import Naming
from tournament.course.git.pinning import FinishedRound
from tournament.course.git.raw_submissions import read_collected_submissions
from tournament.course.git.repositories import (
    COLLECTED_DIRECTORY_NAME,
    Repository,
    list_repositories,
)
from tournament.course.intake import class_checks
from tournament.course.intake.archives import is_archive, strip_archive_suffix
from tournament.course.intake.enrolment import apply_roster, merge_participants
from tournament.course.intake.files import is_source_file, iter_program_files
from tournament.course.intake.layout import LayoutScanner
from tournament.course.intake.names import (
    assign_names,
    infer_identity,
    sanitize_suite_labels,
)
from tournament.course.intake.raw_submission import RawSubmission
from tournament.course.intake.submission import SubmissionReader, get_assignment_directory
from tournament.course.moodle_worksheet import Worksheet, read_worksheet
from tournament.course.package_kind import PackageStaff
from tournament.course.roster import load_configured_roster
from tournament.course.settings import Settings


@dataclass(frozen=True)
class Submissions:
    entrants: tuple[Entrant, ...]  # sorted by name
    warnings: tuple[str, ...]  # private, for the instructor
    private_paths: tuple[Path, ...] = ()  # the roster and the clones, which no program may read
    worksheet: Worksheet | None = None


_NO_PACKAGE_STAFF = PackageStaff()


def read_class(
    path: Path,
    settings: Settings,
    naming: Naming,
    scratch_directory: Path,
    ignored_paths: Sequence[Path] = (),
    base_directory: Path | None = None,
    finished_round: FinishedRound | None = None,
    package_staff: PackageStaff = _NO_PACKAGE_STAFF,
    may_be_empty: bool = False,
) -> Submissions:
    """Return the entrants and warnings of the class directory or archive at `path`.

    Paths in `settings` are relative to `base_directory`. Extracted and renamed files go into
    `scratch_directory`, which must outlive the result. The commits of `finished_round`
    override those that the deadlines select.
    """
    base_directory = base_directory or (path if path.is_dir() else path.parent)
    scratch_directory = scratch_directory.resolve()
    students = roster_entries = load_configured_roster(settings, base_directory)
    remotes = list_repositories(students, base_directory)
    private_paths = _list_private_paths(settings, base_directory, remotes)
    resolved_ignored_paths = frozenset(
        Path(os.path.realpath(ignored_path))
        for ignored_path in (*ignored_paths, *private_paths, scratch_directory)
    )
    scanner = LayoutScanner(settings, naming, scratch_directory, resolved_ignored_paths)
    resolved_path = _resolve_input_path(path)
    directory = scanner.extract_class(resolved_path) if resolved_path.is_file() else resolved_path
    if (directory / ENTRY_POINT).is_file() and not (directory / "implementations").is_dir():
        raise UsageError(f"{path}: one submission, not a class; try `tournament check`")
    raw_submissions = scanner.find_submissions(directory)
    if resolved_path.is_file():
        raw_submissions += scanner.find_sibling_staff(path.absolute(), raw_submissions)
    raw_submissions = [infer_identity(raw_submission) for raw_submission in raw_submissions]
    worksheet = (
        read_worksheet(base_directory / settings.moodle_worksheet, settings.encoding)
        if settings.moodle_worksheet
        else None
    )
    if worksheet:
        downloaded_names = {
            raw_submission.name
            for raw_submission in raw_submissions
            if raw_submission.source == "moodle"
        }
        students = merge_participants(students, worksheet.list_participants(downloaded_names))
        remotes = list_repositories(students, base_directory)
    if students:
        git_submissions = read_collected_submissions(
            remotes, settings, scratch_directory, scanner.warnings, finished_round
        )
        git_matches = [
            (submission, list(remote.students))
            for submission, remote in zip(git_submissions, remotes, strict=True)
        ]
        raw_submissions = apply_roster(
            raw_submissions, git_matches, students, settings, scanner.warnings
        )
    role_names = (*Settings().staff, naming.starter)
    names = assign_names(raw_submissions, settings, role_names, scanner.warnings)
    provided_files = _list_provided_files(settings, base_directory)
    reader = SubmissionReader(
        settings,
        naming,
        scratch_directory,
        provided_files,
        resolved_ignored_paths,
        scanner.omissions,
    )
    entrants = [
        _read_versions(reader, raw_submission, name, is_staff)
        for raw_submission, (name, is_staff) in zip(raw_submissions, names, strict=True)
    ]
    entrants += package_staff.entrants
    private_paths += package_staff.private_paths
    entrants.sort(key=lambda entrant: entrant.name)
    class_checks.check_file_patterns(entrants, settings, naming, scanner.warnings)
    if not (may_be_empty or any(entrant.program or entrant.suite_files for entrant in entrants)):
        raise UsageError(
            class_checks.format_no_class_error(path, naming, entrants, scanner.warnings)
        )
    class_checks.check_starter_name_conflict(entrants, settings, naming)
    warnings = [
        *class_checks.iter_spreadsheet_warnings(
            settings, base_directory, roster_entries, worksheet
        ),
        *package_staff.warnings,
        *scanner.warnings,
        *class_checks.iter_no_program_warnings(entrants),
        *class_checks.iter_unknown_name_warnings(entrants, settings, naming),
        *class_checks.iter_similar_name_warnings(entrants),
        *(() if students else class_checks.iter_duplicate_id_warnings(entrants)),
        *class_checks.iter_ineffective_setting_warnings(settings, remotes, worksheet),
    ]
    return Submissions(tuple(entrants), tuple(warnings), tuple(private_paths), worksheet)


def read_submission(
    path: Path,
    settings: Settings,
    naming: Naming,
    scratch_directory: Path,
    base_directory: Path | None = None,
    is_staff: bool = False,
) -> Entrant:
    """Return the entrant for one directory, archive or source file.

    Suite file labels are full relative paths, so that the user can locate the files.
    """
    if path.is_file() and is_source_file(path.name):
        raw_submission = RawSubmission(
            path.stem, {path.name: path.resolve()}, has_standalone_sources=True
        )
    else:
        content = _resolve_input_path(path)
        name = content.name if content.is_dir() else strip_archive_suffix(content.name)
        assignment_directory = get_assignment_directory(settings)
        if (
            assignment_directory
            and content.match(assignment_directory)
            and not (content / assignment_directory).is_dir()
        ):
            content = content.parents[
                assignment_directory.count("/")
            ]  # the program may need sibling paths
        raw_submission = RawSubmission(name, program=content, tests=(content,), origin=content.name)
    reader = SubmissionReader(
        settings,
        naming,
        scratch_directory.resolve(),
        _list_provided_files(settings, base_directory or Path()),
    )
    return reader.read_entrant(raw_submission, raw_submission.name, is_staff)


def _read_versions(
    reader: SubmissionReader, raw_submission: RawSubmission, name: str, is_staff: bool
) -> Entrant:
    """Return the entrant for `raw_submission`, with its late versions."""
    late_versions = tuple(
        _read_versions(reader, replace(version, members=raw_submission.members), name, is_staff)
        for version in (() if is_staff else raw_submission.late_versions)
    )
    entrant = sanitize_suite_labels(reader.read_entrant(raw_submission, name, is_staff))
    return replace(entrant, late_versions=late_versions)


def _list_private_paths(
    settings: Settings, base_directory: Path, remotes: Sequence[Repository]
) -> list[Path]:
    """Return the paths to hide from programs: roster, worksheet, clones and local repositories."""
    configured_paths = [
        base_directory / name for name in (settings.roster, settings.moodle_worksheet) if name
    ]
    local_paths = (remote.local_path for remote in remotes)
    # A repo value such as "." must not hide the class directory itself.
    separate_paths = [
        path for path in local_paths if path and not base_directory.absolute().is_relative_to(path)
    ]
    return [
        *configured_paths,
        *([base_directory / COLLECTED_DIRECTORY_NAME] if remotes else []),
        *filter(_is_repository, separate_paths),
    ]


def _is_repository(path: Path) -> bool:
    return os.path.isfile(path / "HEAD") or os.path.exists(path / ".git")


def _list_provided_files(settings: Settings, base_directory: Path) -> dict[str, Path]:
    return dict(iter_program_files(base_directory / settings.provide)) if settings.provide else {}


def _resolve_input_path(path: Path) -> Path:
    try:
        real_path = Path(os.path.realpath(path, strict=True))
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from error
    if not (real_path.is_dir() or (real_path.is_file() and is_archive(real_path.name))):
        raise UsageError(f"{path}: not a directory, a zip or a tar")
    return real_path
