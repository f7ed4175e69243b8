"""Open one entrant's files, and find the program and the tests in them."""

import posixpath
import re
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from tournament.core.case import SuiteFile
from tournament.core.entrant import Entrant
from tournament.core.languages.source_tree import ProgramCommands
from tournament.core.suite_files import Naming, get_natural_sort_key
from tournament.course.intake.archives import (
    SUBMISSION_LIMITS,
    ArchiveError,
    ArchiveOmission,
    ExtractionLimits,
    extract_archive,
    is_archive,
)
from tournament.course.intake.files import (
    MAX_SUBMISSION_BYTES,
    TOO_LARGE_MESSAGE,
    FileTree,
    is_source_file,
    scan_tree,
)
from tournament.course.intake.programs import (
    NoProgramError,
    ProgramRequirements,
    find_named_directory,
    find_program,
    infer_program_commands,
    list_source_files,
)
from tournament.course.intake.raw_submission import RawSubmission, SubmissionContent
from tournament.course.intake.suites import MAX_SUITE_BYTES, find_suite_files
from tournament.course.settings import Settings

MAX_ARCHIVES = 20  # in one submission, however they are nested
_MAX_PROBLEMS = 30


@dataclass
class _SubmissionScanResult:
    program: Path | None = None
    inferred_commands: ProgramCommands | None = None
    suite_files: list[SuiteFile] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    has_sources: bool = False
    is_program_rejected: bool = False  # `problems` already explains why there is no program
    has_tests: bool = False  # true even if they exceed the size limit


@dataclass(frozen=True)
class SubmissionReader:
    settings: Settings
    naming: Naming
    scratch_directory: Path
    provided_files: Mapping[str, Path] = field(
        default_factory=dict
    )  # the files of the setting `provide`
    ignored_paths: frozenset[Path] = frozenset()
    # The members that were not extracted from class archives, by destination path.
    omissions: Mapping[Path, ArchiveOmission] = field(default_factory=dict)

    def read_entrant(
        self, raw_submission: RawSubmission, name: str, is_staff: bool = False
    ) -> Entrant:
        """Return the entrant called `name`. Errors in its files are recorded in its `problems`."""
        try:
            result = self._scan_submission(raw_submission, name, is_staff)
        except OSError as error:
            filename = Path(error.filename or raw_submission.origin).name
            result = _SubmissionScanResult(problems=[f"{filename}: {error.strerror}"])
        problems = list(dict.fromkeys([*raw_submission.problems, *result.problems]))
        if len(problems) > _MAX_PROBLEMS:
            problems[_MAX_PROBLEMS:-2] = [f"and {len(problems[_MAX_PROBLEMS:-2])} more"]
        return Entrant(
            name=name,
            program=result.program,
            suite_files=tuple(result.suite_files),
            is_staff=is_staff,
            source=raw_submission.source,
            members=raw_submission.members,
            is_absent=raw_submission.is_absent,
            is_late=raw_submission.is_late,
            days_late=raw_submission.days_late,
            commit=raw_submission.commit,
            graded_commits=raw_submission.graded,
            repository=raw_submission.repository,
            moodle_group=raw_submission.moodle_group,
            problems=tuple(problems),
            inferred_commands=result.inferred_commands,
        )

    def _build_requirements(self, name: str, is_staff: bool) -> ProgramRequirements:
        entrant_settings = self.settings.entrants.get(name, self.settings)
        commands = (
            entrant_settings.build or self.settings.build,
            entrant_settings.run or self.settings.run,
        )
        directory = get_assignment_directory(self.settings)
        return ProgramRequirements(
            " ".join(filter(None, commands)),
            directory,
            self.provided_files,
            is_directory_optional=is_staff,
            is_library=self.naming.has_library_programs,
        )

    def _scan_submission(
        self, raw_submission: RawSubmission, name: str, is_staff: bool
    ) -> _SubmissionScanResult:
        requirements = self._build_requirements(name, is_staff)
        program_includes_tests = raw_submission.program in raw_submission.tests
        result = _SubmissionScanResult()
        if (program := raw_submission.program) is not None:
            if raw_submission.has_standalone_sources and not isinstance(program, Path):
                program = {
                    posixpath.join(requirements.directory, relative_path): path
                    for relative_path, path in program.items()
                }
                program = {
                    _map_to_expected_name(relative_path, requirements, result.problems): path
                    for relative_path, path in program.items()
                }
            self._search_content(
                program,
                result,
                requirements,
                include_program=True,
                include_tests=program_includes_tests,
            )
            if (
                not result.program
                and not result.is_program_rejected
                and (result.has_sources or not program_includes_tests)
            ):
                result.problems.append(f"no program: found no {requirements.description}")
        for content in raw_submission.tests:
            if content != raw_submission.program:
                self._search_content(
                    content, result, requirements, include_program=False, include_tests=True
                )
        for content in raw_submission.suites:
            relaxed_requirements = replace(requirements, is_directory_optional=True)
            self._search_content(
                content, result, relaxed_requirements, include_program=False, include_tests=True
            )
        test_locations = raw_submission.tests or raw_submission.suites
        needs_tests = self.settings.scoring.min_cases and not (is_staff and result.program)
        if test_locations and needs_tests and not result.has_tests:
            location = f" in {requirements.directory}/" if requirements.directory else ""
            pattern = self.naming.input_pattern
            result.problems.append(f"no tests: found no file named {pattern}{location}")
        return result

    def _search_content(
        self,
        content: SubmissionContent,
        result: _SubmissionScanResult,
        requirements: ProgramRequirements,
        include_program: bool,
        include_tests: bool,
    ) -> None:
        """Search `content` and its nested archives for the program and tests, updating `result`.

        An archive is extracted only while either is still missing, since it may be program data.
        """
        queue = deque([("", content)])
        candidates: dict[str, Path] = {}
        limits = SUBMISSION_LIMITS
        for _ in range(MAX_ARCHIVES + 1):
            prefix, content = queue.popleft()
            tree = self._open_tree(content, limits)
            total_bytes = sum(path.stat().st_size for path in tree.files.values())
            if total_bytes > MAX_SUBMISSION_BYTES:
                tree.mark_incomplete(TOO_LARGE_MESSAGE)
            if prefix:
                limits = ExtractionLimits(
                    max(limits.max_bytes - total_bytes, 0),
                    max(limits.max_files - len(tree.files), 0),
                )
            if include_program and not result.program and not result.is_program_rejected:
                self._locate_program(tree, result, requirements)
            result.problems += [
                f"{prefix[:-1]}: {problem}" if prefix else problem for problem in tree.problems
            ]
            visible_files = tree.list_visible_files()
            candidates |= {prefix + name: tree.files[name] for name in visible_files}
            archives = _sort_newest_first(list(filter(is_archive, visible_files)), content)
            queue += [(f"{prefix}{name}/", tree.files[name]) for name in archives]
            if not queue:
                break
            if (result.program or not include_program) and not (
                include_tests
                and self._has_only_starter_tests(_filter_assignment_files(candidates, requirements))
            ):
                break
        result.problems += [f"{prefix[:-1]}: not unpacked" for prefix, _ in queue if include_tests]
        if include_tests:
            candidates = _filter_assignment_files(candidates, requirements)
            suite = find_suite_files(candidates, self.naming, result.problems)
            result.suite_files += suite
            result.has_tests |= bool(suite) or any(
                self.naming.get_input_stem(name) is not None
                and path.stat().st_size > MAX_SUITE_BYTES
                for name, path in candidates.items()
            )

    def _has_only_starter_tests(self, files: Mapping[str, Path]) -> bool:
        return all(
            self.naming.is_starter(file.label) for file in find_suite_files(files, self.naming, [])
        )

    def _locate_program(
        self, tree: FileTree, result: _SubmissionScanResult, requirements: ProgramRequirements
    ) -> None:
        source_files = list_source_files(tree, self.naming)
        result.has_sources |= bool(source_files)
        # Commands may refer to a file by its stem alone, as a Makefile does with list.o.
        is_single_source = len(source_files) == 1 and is_source_file(source_files[0])
        if is_single_source and Path(source_files[0]).stem not in re.findall(
            r"[\w-]+", requirements.command_text
        ):
            tree.files[_map_to_expected_name(source_files[0], requirements, tree.problems)] = (
                tree.files.pop(source_files[0])
            )
        try:
            if not tree.is_complete:
                raise NoProgramError("no program: some of its files could not be taken")
            if program := find_program(tree, self.naming, requirements, self.scratch_directory):
                commands = infer_program_commands(program, self.naming, requirements)
                result.program, result.inferred_commands = program, commands
        except NoProgramError as error:
            tree.problems.append(str(error))
            result.is_program_rejected = bool(tree.files)

    def _open_tree(self, content: SubmissionContent, limits: ExtractionLimits) -> FileTree:
        if not isinstance(content, Path):
            return FileTree(None, dict(sorted(content.items())))
        if content.is_dir():
            tree = scan_tree(content, self.ignored_paths)
            omissions = [
                ArchiveOmission(
                    path.relative_to(content).as_posix(), omission.reason, omission.may_be_required
                )
                for path, omission in self.omissions.items()
                if path.is_relative_to(content)
            ]
        else:
            try:
                directory, omissions = extract_archive(content, self.scratch_directory, limits)
            except ArchiveError as error:
                return FileTree(None, problems=[str(error)])
            tree = scan_tree(directory)
        for omission in omissions:
            problem = f"{omission.name}: {omission.reason}; left out"
            tree.problems.append(problem if omission.name else omission.reason)
            tree.is_complete &= not omission.may_be_required
        return tree


def get_assignment_directory(settings: Settings) -> str:
    """Return the setting `folder` as a normalized relative path, or "" for the root."""
    directory = posixpath.normpath(settings.folder).strip("/")
    return "" if directory == "." else directory


def _filter_assignment_files(
    files: dict[str, Path], requirements: ProgramRequirements
) -> dict[str, Path]:
    """Return the `files` in the assignment directory, excluding other milestones' tests."""
    if not requirements.directory:
        return files
    assignment_directory = find_named_directory(files, requirements.directory)
    if assignment_directory is None:
        return files if requirements.is_directory_optional else {}
    return {
        name: path for name, path in files.items() if name.startswith(f"{assignment_directory}/")
    }


def _sort_newest_first(archives: list[str], content: SubmissionContent) -> list[str]:
    """Return `archives` newest first: by upload order, or in a directory by natural order."""
    if isinstance(content, Path):
        return sorted(archives, key=get_natural_sort_key, reverse=True)
    return [name for name in reversed(list(content)) if name in archives]


def _map_to_expected_name(path: str, requirements: ProgramRequirements, problems: list[str]) -> str:
    """Return `path` renamed to the only source file that the commands name (alice.c to main.c)."""
    directory, name = posixpath.split(path)
    suffix = re.escape(posixpath.splitext(name)[1])
    mentioned_names = set(
        re.findall(rf"(?<![\w*$}}-])[\w-]+{suffix}(?![\w.])", requirements.command_text)
    )
    mentioned_names -= set(map(posixpath.basename, requirements.provided_files))
    if len(mentioned_names) != 1 or name in mentioned_names:
        return path
    (expected_name,) = mentioned_names
    problems.append(
        f"its source file is taken as {expected_name}, the name that the course's commands use"
    )
    return posixpath.join(directory, expected_name)
