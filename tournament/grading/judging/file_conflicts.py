"""Detect cases that could overwrite or read the files of a program, in whose directory they run."""

import posixpath
import re
from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from tournament.core.case import CASE_DIRECTORY, Case, Status
from tournament.core.code_files import is_code, may_be_loaded
from tournament.core.comparison import quote_text
from tournament.core.entrant import ENTRY_POINT
from tournament.core.text import as_plain_data, decode_output
from tournament.course.intake.files import read_head
from tournament.course.programs import ProgramSource
from tournament.grading.vetting.suites import exclude_case

_PATH = re.compile(r"[\w./~+-]+")
_FILE_NAME = re.compile(rf"\.[A-Za-z]\w*$|(^|/)({ENTRY_POINT}|Makefile|README)$")
_SYSTEM_DIRECTORIES = ("/proc/", "/dev/fd/", "/tmp/")


def get_staff_data_file_names(cases: Iterable[Case], staff: Container[str]) -> frozenset[str]:
    """Return the names of the files that staff cases supply or collect."""
    staff_inputs = (case.input for case in cases if case.suite in staff)
    return frozenset(
        name
        for case_input in staff_inputs
        for name in (*dict(case_input.files), *case_input.collect)
    )


def has_data_files(case: Case) -> bool:
    return any(not _is_internal_file(name) for name, _ in case.input.files)


def reject_conflicting_cases(
    cases: Iterable[Case], staff: Container[str], provided: Mapping[str, Path]
) -> Iterator[Case]:
    """Yield, marked as unfair, the cases that would replace a provided file or inject code."""
    for case in cases:
        for name, content in case.input.files:
            reason = ""
            if name in provided and not _has_content(provided[name], content):
                reason = (
                    f"its file {quote_text(name)} can't replace the one that the course provides"
                )
            elif case.suite not in staff and may_be_loaded(name) and not _is_internal_file(name):
                reason = (
                    f"its file {quote_text(name)} is code, which a program could load as its own"
                )
            if reason:
                yield replace(exclude_case(case, Status.UNFAIR, reason), doubt=reason)
                break


class ProgramFileIndex:
    """The files of one program, by path relative to its working directory."""

    def __init__(self, program: ProgramSource, built: Iterable[str] = ()) -> None:
        working_directory = program.program_config.working_directory or "."
        self._paths = {
            posixpath.relpath(n, working_directory): p
            for n, p in program.get_submitted_paths().items()
        }
        names = [
            *self._paths,
            *(posixpath.relpath(n, working_directory) for n in program.get_provided_paths()),
        ]
        build_outputs = {posixpath.relpath(name, working_directory) for name in built}
        self._built_paths = build_outputs.difference(names)
        self._built_files = self._built_paths.difference(map(posixpath.dirname, build_outputs))
        # A reference is not built yet, but its build outputs share a source's stem or are run.
        command_paths = _PATH.findall(program.program_config.run_command or ENTRY_POINT)
        self._stems = {_get_stem(name) for name in (*filter(is_code, names), *command_paths)}
        self._command_paths = command_paths
        self._top_level_names = {name.partition("/")[0] for name in self._paths}
        self._basenames = {posixpath.basename(name) for name in names if "." in name}

    def __contains__(self, name: str) -> bool:
        return name in self._paths

    def find_overwritten_file(self, case: Case) -> str | None:
        """Return a program file that one of the case's files would overwrite, or None."""
        for name, content in case.input.files:
            if name in self._built_paths or (
                name in self._top_level_names and name not in self._paths
            ):
                return name
            for path in (name, *map(str, Path(name).parents)):
                if path in self._built_files:
                    return path
                if path in self._paths and (
                    path != name
                    or not (
                        self._is_replaced(case, name) or _has_content(self._paths[path], content)
                    )
                ):
                    return path
        return None

    def find_conflicting_file(self, case: Case, takes_files: bool) -> str | None:
        """Return a program file that `case` would overwrite or that it names, or None.

        A bare word does not count as a file name. Names on stdin count only if the assignment
        `takes_files`, because otherwise they are unlikely to be opened.
        """
        referenced_paths = [
            name for name in _list_referenced_paths(case) if "." in name or is_code(name)
        ]
        if takes_files:
            words = map(posixpath.normpath, _PATH.findall(decode_output(case.input.stdin)))
            supplied_files = dict(case.input.files)
            referenced_paths += [
                word for word in words if _FILE_NAME.search(word) and word not in supplied_files
            ]
        program_paths = (
            name for name in referenced_paths if name in self or name in self._built_files
        )
        return self.find_overwritten_file(case) or next(program_paths, None)

    def find_possible_read(self, case: Case) -> str | None:
        """Return a path in `case` that could be, or lead to, one of these files, or None."""
        for name in _list_referenced_paths(case):
            top_level_name = name.partition("/")[0]
            if (
                top_level_name in ("", ".", "..", "~")
                or top_level_name in self._top_level_names
                or _get_stem(name) in self._stems
            ):
                return name
        supplied_files = dict(case.input.files)
        for content in (case.input.stdin, *supplied_files.values()):
            for word in _PATH.findall(decode_output(content)):
                is_program_file = (
                    word not in supplied_files and posixpath.basename(word) in self._basenames
                )
                if is_program_file or word.startswith(_SYSTEM_DIRECTORIES):
                    return str(word)
        return None

    def _is_replaced(self, case: Case, name: str) -> bool:
        """Return whether the submitted file `name` is data that `case` rightly replaces."""
        entry_script = read_head(self._paths[ENTRY_POINT]) if ENTRY_POINT in self._paths else b""
        # A file that the command names may be code in an unknown language.
        launched_paths = (*self._command_paths, *_PATH.findall(decode_output(entry_script)))
        return (
            name in case.input.replaced_files
            and not is_code(name, read_head(self._paths[name], 4))
            and posixpath.basename(name) not in map(posixpath.basename, launched_paths)
        )


def _list_referenced_paths(case: Case) -> Collection[str]:
    """Return the paths that the case's `args` and `collect` could name, except its own files."""
    case_input = case.input
    words = [*case_input.args, *case_input.collect]
    words += [word for argument in case_input.args for word in _PATH.findall(argument)]
    words += [
        argument[2:] for argument in case_input.args if argument.startswith("-")
    ]  # as in -fNAME
    supplied_files = {
        str(path) for name, _ in case_input.files for path in (name, *Path(name).parents[:-1])
    }
    names = dict.fromkeys(posixpath.normpath(word) for word in words if word)
    return [name for name in names if name not in supplied_files]


def _get_stem(name: str) -> str:
    return posixpath.splitext(posixpath.basename(name))[0]


def _is_internal_file(name: str) -> bool:
    return name.startswith(f"{CASE_DIRECTORY}/")


def _has_content(path: Path, content: bytes) -> bool:
    """Return whether the file at `path` equals `content`, as it is or as plain data."""
    file_content = path.read_bytes()
    return content in (file_content, as_plain_data(file_content))
