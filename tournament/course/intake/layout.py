"""Detect the layout of a class directory, and attribute its entries to submissions."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tournament.core.entrant import ENTRY_POINT
from tournament.core.errors import UsageError
from tournament.core.suite_files import Naming
from tournament.course.intake.archives import (
    CLASS_LIMITS,
    ArchiveError,
    ArchiveOmission,
    extract_archive,
    is_archive,
)
from tournament.course.intake.downloads import (
    COURSE_SYSTEM_NAMES,
    check_no_overlap,
    has_download_keyword,
    is_submission_name,
    may_be_download,
    read_download,
)
from tournament.course.intake.entries import (
    CLASS_DIRECTORY_NAMES,
    MAX_WRAPPER_DEPTH,
    contains_class,
    get_entry_name,
    is_directory_or_archive,
    is_small_class,
    list_entries,
    may_be_flat_download,
    normalize_unicode,
)
from tournament.course.intake.files import (
    is_document,
    is_generated_directory,
    is_source_file,
    read_head,
    scan_tree,
)
from tournament.course.intake.raw_submission import RawSubmission
from tournament.course.intake.suites import MAX_SUITE_BYTES
from tournament.course.settings import SETTINGS_FILENAME, Settings


@dataclass
class LayoutScanner:
    """Finds the submissions in a class directory, and warns about unrecognized entries."""

    settings: Settings
    naming: Naming
    scratch_directory: Path
    ignored_paths: frozenset[Path]
    warnings: list[str] = field(default_factory=list)
    omissions: dict[Path, ArchiveOmission] = field(default_factory=dict)

    def extract_class(self, archive: Path) -> Path:
        """Extract `archive` with `CLASS_LIMITS`, record its omissions and return the directory."""
        try:
            directory, omissions = extract_archive(archive, self.scratch_directory, CLASS_LIMITS)
        except ArchiveError as error:
            raise UsageError(f"{archive.name}: {error}") from error
        for omission in omissions:
            if not omission.name:
                raise UsageError(f"{archive.name}: {omission.reason}")
            self.warnings.append(f"{archive.name}: {omission.name}: {omission.reason}; left out")
            if omission.may_be_required:
                self.omissions[directory / omission.name] = omission
        return directory

    def find_submissions(
        self, directory: Path, is_trusted: bool = True, depth: int = 0
    ) -> list[RawSubmission]:
        """Return all submissions in `directory`, including those of a nested download or class.

        `is_trusted` means that the instructor chose the entries' names. Only those can be staff.
        """
        entries = self._list_usable_entries(directory, is_trusted)
        if (
            directory.is_relative_to(self.scratch_directory)
            and (directory / SETTINGS_FILENAME).exists()
        ):
            self.warnings.append(
                f"{SETTINGS_FILENAME} inside an archive is not read; unpack the class"
            )
        submissions, entries = read_download(entries, self.settings, self.warnings)
        directories_by_name = {entry.name.lower(): entry for entry in entries if entry.is_dir()}
        programs_directory, suites_directory = (
            directories_by_name.get("implementations"),
            directories_by_name.get("suites"),
        )
        entries = [
            entry for entry in entries if entry not in (programs_directory, suites_directory)
        ]
        tests, entries = self._partition_standalone_tests(entries)
        containers = [entry for entry in entries if is_directory_or_archive(entry)]
        student_entries = [
            entry for entry in containers if not self._is_staff(get_entry_name(entry))
        ]
        for entry in student_entries if depth < MAX_WRAPPER_DEPTH else ():
            is_only_entry = len(student_entries) == 1 and not submissions and not programs_directory
            if nested_directory := self._find_nested_class(entry, is_only_entry):
                is_wrapper = (
                    is_trusted and len(containers) == 1 and not suites_directory and is_only_entry
                )
                nested_submissions = self.find_submissions(nested_directory, is_wrapper, depth + 1)
                check_no_overlap(submissions, nested_submissions, entry.name)
                submissions += nested_submissions
                containers.remove(entry)
            elif entry.is_file() or has_download_keyword(entry) or may_be_flat_download(entry):
                self._report_unknown_download(entry, is_only_entry)
        standalone_sources = (
            []
            if programs_directory
            else self._select_standalone_sources(entries, len(submissions) + len(student_entries))
        )
        entries = [entry for entry in entries if entry not in standalone_sources]
        programs = _group_standalone_sources(standalone_sources)
        if suites_directory:
            tests += self._find_suites(self._list_usable_entries(suites_directory, is_trusted))
        if programs_directory:
            programs = self._find_programs(
                self._list_usable_entries(programs_directory, is_trusted, include_generated=True)
            )
            containers = self._filter_staff_entries(containers)
        full_submissions = [
            RawSubmission(get_entry_name(entry), entry, (entry,), origin=entry.name)
            for entry in containers
        ]
        self._warn_unrecognized_entries(entries, quiet=bool(programs_directory))
        # In a flat class, alice/ next to alice.c contains her tests.
        authors = {program.name for program in programs if program.has_standalone_sources}
        tests += [
            replace(submission, program=None, tests=(), suites=submission.tests)
            for submission in full_submissions
            if submission.name in authors
        ]
        local_submissions = _attach_suites(
            programs
            + [submission for submission in full_submissions if submission.name not in authors],
            tests,
        )
        return submissions + [
            replace(submission, may_be_staff=is_trusted) for submission in local_submissions
        ]

    def find_sibling_staff(
        self, archive: Path, archived_submissions: Sequence[RawSubmission]
    ) -> list[RawSubmission]:
        """Return the staff submissions next to `archive` that are not in `archived_submissions`."""
        archived_names = {
            submission.name for submission in archived_submissions if submission.may_be_staff
        }
        entries = [
            entry
            for entry in list_entries(archive.parent)
            if entry != archive
            and self._is_staff(name := self._get_test_stem(entry) or get_entry_name(entry))
            and name not in archived_names
        ]
        tests, entries = self._partition_standalone_tests(entries)
        full_submissions = [
            RawSubmission(get_entry_name(entry), entry, (entry,), origin=entry.name)
            for entry in entries
            if is_directory_or_archive(entry)
        ]
        submissions = _attach_suites(full_submissions, tests)
        return [replace(submission, may_be_staff=True) for submission in submissions]

    def _report_unknown_download(self, entry: Path, is_only_entry: bool) -> None:
        """Warn or raise `UsageError` if `entry`, read as one submission, may contain a class."""
        problem = f"{entry.name}: not laid out as a download from {COURSE_SYSTEM_NAMES}"
        advice = "if it contains a class, make a directory or archive for each student"
        if is_only_entry and has_download_keyword(entry):
            raise UsageError(f"{problem}; {advice}, and if it is one student's, name it after them")
        if is_only_entry or has_download_keyword(entry):
            self.warnings.append(f"{problem}, so it is read as one student's work; {advice}")

    def _select_standalone_sources(
        self, entries: list[Path], other_submission_count: int
    ) -> list[Path]:
        """Return the source files that are programs: all in a flat class, otherwise only staff's.

        Unless they outnumber the other submissions, they are more likely the instructor's tools.
        """
        sources = [entry for entry in entries if entry.is_file() and is_source_file(entry.name)]
        student_names = {entry.stem for entry in sources if not self._is_staff(entry.stem)}
        names_with_directory = student_names & {
            get_entry_name(entry) for entry in entries if is_directory_or_archive(entry)
        }
        is_flat = len(student_names) > other_submission_count - len(names_with_directory)
        return [entry for entry in sources if is_flat or self._is_staff(entry.stem)]

    def _is_staff(self, name: str) -> bool:
        return name in self.settings.staff or name in self.settings.reference

    def _is_ignored(self, entry: Path) -> bool:
        """Return whether `entry` is ignored or contains only ignored paths (out/results/)."""
        real_path = Path(os.path.realpath(entry))
        contains_ignored_path = any(
            real_path in ignored_path.parents for ignored_path in self.ignored_paths
        )
        return real_path in self.ignored_paths or (
            contains_ignored_path and not scan_tree(real_path, self.ignored_paths).files
        )

    def _list_usable_entries(
        self, directory: Path, is_trusted: bool, include_generated: bool = False
    ) -> list[Path]:
        """Return the readable entries, directories first so that they win name collisions."""
        entries = []
        for entry in list_entries(directory):
            if self._is_ignored(entry):
                continue
            if entry.is_symlink() and not (
                is_trusted
                and self._is_staff(entry.name.partition(".")[0])
                and not directory.is_relative_to(self.scratch_directory)
            ):
                self.warnings.append(f"{entry.name}: a link, which is not followed; copy it here")
            elif not os.access(entry, os.R_OK) or not (entry.is_dir() or entry.is_file()):
                self.warnings.append(f"{entry.name}: can't be read")
            elif (
                not is_generated_directory(entry)
                or include_generated
                or os.path.lexists(entry / ENTRY_POINT)
                or is_submission_name(entry.name)
            ):
                entries.append(entry)
        return sorted(entries, key=lambda entry: not entry.is_dir())

    def _find_nested_class(self, entry: Path, is_only_entry: bool) -> Path | None:
        """Return `entry` as a directory (extracting it) if it contains a class, otherwise None.

        Unless `is_only_entry`, it must also be named like a download, and a warning is added.
        Otherwise a student could add fake entrants by including them in a submission.
        """
        is_class_expected = is_only_entry or get_entry_name(entry).lower() in CLASS_DIRECTORY_NAMES
        if not is_class_expected and not may_be_download(entry):
            return None
        previous_warnings = list(self.warnings)
        try:
            directory = entry if entry.is_dir() else self.extract_class(entry)
        except UsageError:
            if is_class_expected:
                raise
            return None
        is_small = get_entry_name(entry).lower() in CLASS_DIRECTORY_NAMES and is_small_class(
            directory
        )
        if not is_small and not contains_class(directory, is_class_expected):
            self.warnings[:] = previous_warnings
            return None
        if not is_only_entry:
            self.warnings.append(f"{entry.name}: read as a download of several students' work")
        return directory

    def _find_programs(self, entries: list[Path]) -> list[RawSubmission]:
        containers = [entry for entry in entries if is_directory_or_archive(entry)]
        standalone_files = [
            entry for entry in entries if entry not in containers and not is_document(entry.name)
        ]
        submissions = [
            RawSubmission(get_entry_name(entry), program=entry, origin=entry.name)
            for entry in containers
        ]
        return submissions + _group_standalone_sources(standalone_files)

    def _find_suites(self, entries: list[Path]) -> list[RawSubmission]:
        standalone_suites, entries = self._partition_standalone_tests(entries, share_data=True)
        self._warn_unrecognized_entries(entries)
        containers = filter(is_directory_or_archive, entries)
        return [
            RawSubmission(get_entry_name(entry), suites=(entry,), origin=entry.name)
            for entry in containers
        ] + standalone_suites

    def _partition_standalone_tests(
        self, entries: Sequence[Path], share_data: bool = False
    ) -> tuple[list[RawSubmission], list[Path]]:
        """Return the suites made of files named after their authors, and the remaining entries.

        A suite includes the sibling data files that it mentions. Unless `share_data`, only staff
        suites do, since the directory may also contain the instructor's private files.
        """
        files_by_author = defaultdict[str, dict[str, Path]](dict)
        remaining_entries = []
        for entry in entries:
            if not (name := self._get_test_stem(entry)):
                remaining_entries.append(entry)
            else:
                files_by_author[normalize_unicode(name)] |= _list_entry_files(entry)
        data_files = (
            self._find_data_files(remaining_entries, include_directories=share_data)
            if files_by_author
            else {}
        )
        tests = []
        for name, author_files in files_by_author.items():
            inputs = [
                path for file, path in author_files.items() if self.naming.get_input_stem(file)
            ]
            if not inputs:
                expected_name = self.naming.format_input_name(name)
                self.warnings.append(f"{min(author_files)}: there is no {expected_name} beside it")
                continue
            if data_files and (share_data or self._is_staff(name)):
                text = b"".join(read_head(path, MAX_SUITE_BYTES) for path in inputs)
                mentioned_entries = [
                    entry for entry in data_files if os.fsencode(_format_entry_name(entry)) in text
                ]
                author_files |= {
                    file: path
                    for entry in mentioned_entries
                    for file, path in data_files[entry].items()
                }
                remaining_entries = [
                    entry for entry in remaining_entries if entry not in mentioned_entries
                ]
            tests.append(RawSubmission(name, suites=(author_files,), origin=min(author_files)))
        return tests, remaining_entries

    def _find_data_files(
        self, entries: list[Path], include_directories: bool
    ) -> dict[Path, dict[str, Path]]:
        """Return the files of each entry that contains no test or archive, and so may be data."""
        files_by_entry = {
            entry: _list_entry_files(entry)
            for entry in entries
            if entry.name != SETTINGS_FILENAME and (include_directories or entry.is_file())
        }
        return {
            entry: files
            for entry, files in files_by_entry.items()
            if not any(self.naming.get_input_stem(name) or is_archive(name) for name in files)
        }

    def _get_test_stem(self, entry: Path) -> str | None:
        """Return the author's name if `entry` is a test input, answer or companion, else None."""
        naming, name = self.naming, entry.name
        if entry.is_dir():
            return naming.get_auxiliary_stem(f"{name}/")
        return (
            naming.get_input_stem(name)
            or naming.get_answer_stem(name)
            or naming.get_auxiliary_stem(name)
        )

    def _filter_staff_entries(self, containers: list[Path]) -> list[Path]:
        """Return only the staff entries: other siblings of implementations/ are not students'."""
        staff_entries = []
        for entry in containers:
            if self._is_staff(get_entry_name(entry)):
                staff_entries.append(entry)
            elif entry.is_file() or os.path.lexists(entry / ENTRY_POINT):
                self.warnings.append(f"{entry.name}: not read, as it is outside implementations/")
        return staff_entries

    def _warn_unrecognized_entries(self, entries: list[Path], quiet: bool = False) -> None:
        for entry in () if quiet else entries:
            is_recognized = is_directory_or_archive(entry) or entry.name == SETTINGS_FILENAME
            if not is_recognized and not is_document(entry.name):
                self.warnings.append(f"{entry.name}: not a submission or a test file; left out")


def _format_entry_name(entry: Path) -> str:
    return f"{entry.name}/" if entry.is_dir() else entry.name


def _list_entry_files(entry: Path) -> dict[str, Path]:
    """Return the file `entry`, or the files under it, by path relative to its parent."""
    if not entry.is_dir():
        return {entry.name: entry}
    return {f"{entry.name}/{name}": path for name, path in scan_tree(entry).files.items()}


def _group_standalone_sources(files: Sequence[Path]) -> list[RawSubmission]:
    """Return one submission per filename stem: alice.c and alice.h form one program."""
    files_by_author = defaultdict[str, dict[str, Path]](dict)
    for file in files:
        files_by_author[normalize_unicode(file.stem)][file.name] = file
    return [
        RawSubmission(
            name, program=author_files, has_standalone_sources=True, origin=min(author_files)
        )
        for name, author_files in files_by_author.items()
    ]


def _attach_suites(owners: list[RawSubmission], suites: list[RawSubmission]) -> list[RawSubmission]:
    """Return `owners` with `suites` attached by exact name, followed by the unmatched suites."""
    index_by_name = {
        submission.name: index for index, submission in reversed(list(enumerate(owners)))
    }
    submissions = list(owners)
    for suite in suites:
        index = index_by_name.setdefault(suite.name, len(submissions))
        if index == len(submissions):
            submissions.append(suite)
        else:
            submissions[index] = replace(
                submissions[index], suites=submissions[index].suites + suite.suites
            )
    return submissions
