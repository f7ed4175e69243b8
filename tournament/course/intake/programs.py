"""Find the directory in which a submission's program is built and run."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from tournament.core.entrant import ENTRY_POINT, MAKEFILES
from tournament.core.languages.default_commands import find_program_root, infer_commands
from tournament.core.languages.entry_points import AmbiguousEntryPointError
from tournament.core.languages.source_tree import ProgramCommands
from tournament.core.suite_files import Naming
from tournament.core.text import decode_output
from tournament.course.intake.archives import is_archive
from tournament.course.intake.artifacts import exclude_artifacts
from tournament.course.intake.files import (
    FileTree,
    is_document,
    iter_program_files,
    read_head,
    stage_files,
)

_MISNAMED_ENTRY_POINT_PATTERN = re.compile(
    r"run[-_. ]?stdin[-_. ]?tests?( ?\(\d+\))?(?P<suffix>(\.(sh|bash|py|pl|rb|js))?)(\.txt)?",
    re.IGNORECASE,
)
_TEST_DIRECTORY_PATTERN = re.compile(r"(.*/)?tests?/", re.IGNORECASE)
_ENTRY_POINT_TARGET_PATTERN = re.compile(rf"{ENTRY_POINT}(?![\w.-])".encode())


class NoProgramError(Exception):
    """The submission appears to contain a program, but it is incomplete or has no entry point."""


def list_source_files(tree: FileTree, naming: Naming) -> list[str]:
    """Return the relative paths in `tree` that may be part of a program."""
    return [
        name
        for name in tree.list_visible_files()
        if not (is_document(name) or is_archive(name) or naming.is_test_file(name))
    ]


@dataclass(frozen=True)
class ProgramRequirements:
    """The configured location and commands of one entrant's program."""

    commands: str = ""  # the build and run commands, if any are given
    directory: str = ""  # the working directory for build and run, relative to the submission
    provided_files: Mapping[str, Path] = field(default_factory=dict)  # staff files, copied over it
    is_directory_optional: bool = False  # staff may supply the files without that directory
    is_library: bool = False  # tests import it, so it needs no commands

    @property
    def needs_marker(self) -> bool:
        """Whether the submission's own script, Makefile or source files decide its commands."""
        return not (self.is_library or self.commands or self._list_provided_markers())

    @property
    def description(self) -> str:
        required_files = (
            f"{ENTRY_POINT}, Makefile or source files in a known language"
            if self.needs_marker
            else "source files"
        )
        return (
            f"{required_files} in a folder named {self.directory}"
            if self.directory
            else required_files
        )

    @cached_property
    def command_text(self) -> str:
        """The commands, provided scripts and provided filenames, which may name submitted paths."""
        scripts = (decode_output(read_head(path)) for path in self._list_provided_markers())
        return "\n".join([self.commands, *scripts, *self.provided_files])

    def _list_provided_markers(self) -> list[Path]:
        return [
            path
            for name, path in self.provided_files.items()
            if posixpath.basename(name) in (ENTRY_POINT, *MAKEFILES)
        ]


def find_program(
    tree: FileTree, naming: Naming, requirements: ProgramRequirements, scratch_directory: Path
) -> Path | None:
    """Return the program's directory (with the setting `folder`, its root), or None if absent."""
    working_directory = _find_working_directory(tree, naming, requirements)
    if working_directory is None:
        if requirements.is_directory_optional and requirements.directory:
            return _wrap_in_assignment_directory(tree, naming, requirements, scratch_directory)
        return None
    root = working_directory.removesuffix(requirements.directory).rstrip("/")
    files = _select_subtree(tree.files, root)
    if requirements.needs_marker and (
        misnamed_entry_point := _find_misnamed_entry_point(
            _select_subtree(tree.files, working_directory)
        )
    ):
        misnamed_path = posixpath.join(working_directory, misnamed_entry_point)
        tree.problems.append(f"{misnamed_path}: taken as {ENTRY_POINT}, the name it must have")
        files[posixpath.join(requirements.directory, ENTRY_POINT)] = tree.files[misnamed_path]
    tree.problems += _iter_virtual_environment_problems(
        tree, _select_subtree(tree.files, working_directory)
    )
    # A copy is needed if a file was renamed, or if a symlink points elsewhere in the tree.
    if tree.root and dict(iter_program_files(tree.root / root)) == files:
        return tree.root / root
    return stage_files(files, scratch_directory)


def infer_program_commands(
    program_directory: Path, naming: Naming, requirements: ProgramRequirements
) -> ProgramCommands | None:
    """Return the default commands of the program that `find_program` returned, if it needs any."""
    if not requirements.needs_marker:
        return None
    files = _select_subtree(dict(iter_program_files(program_directory)), requirements.directory)
    if any(get_marker_rank(name) is not None for name in files):
        return None
    own_files = _select_own_files(FileTree(None, files), naming)
    try:
        return infer_commands(
            own_files | dict(requirements.provided_files), requirements.provided_files
        )
    except AmbiguousEntryPointError as error:
        raise NoProgramError(
            f"no program: {error}; name one of them main, or add a {ENTRY_POINT} script"
        ) from error


def _select_own_files(tree: FileTree, naming: Naming) -> dict[str, Path]:
    """Return the visible files, except artifacts and the contents of directories of test cases."""
    names = exclude_artifacts(tree.list_visible_files())
    suite_prefixes = tuple(
        {
            match[0]
            for name in names
            if naming.is_test_file(name) and (match := _TEST_DIRECTORY_PATTERN.match(name))
        }
    )
    return {name: tree.files[name] for name in names if not name.startswith(suite_prefixes)}


def find_named_directory(names: Iterable[str], directory: str) -> str | None:
    """Return the shallowest path that ends in `directory` and is a parent of any of `names`."""
    candidates = {
        name[: offset + len(directory)]
        for name in names
        if (offset := f"/{name}".find(f"/{directory}/")) >= 0
    }
    return min(candidates, key=lambda candidate: (candidate.count("/"), candidate), default=None)


def _find_working_directory(
    tree: FileTree, naming: Naming, requirements: ProgramRequirements
) -> str | None:
    source_files = list_source_files(tree, naming)
    if requirements.directory:
        working_directory = find_named_directory(source_files, requirements.directory)
        if working_directory is None or not requirements.needs_marker:
            return working_directory
        subtree = FileTree(None, _select_subtree(tree.files, working_directory))
        has_program = (
            any(get_marker_rank(name) is not None for name in subtree.files)
            or find_program_root(_select_own_files(subtree, naming)) is not None
        )
        return working_directory if has_program else None
    if requirements.is_library:  # its directories may be packages, so none is stripped
        return "" if any(name.endswith(naming.input_suffix) for name in source_files) else None
    if requirements.commands:
        return _find_source_root(source_files, requirements.commands)
    marker_directory = _find_marker_directory(tree)
    if marker_directory is not None:
        return marker_directory
    if requirements.needs_marker:
        # Provided files must be beside the sources that import them.
        return find_program_root(_select_own_files(tree, naming), bool(requirements.provided_files))
    return _find_source_root(source_files, requirements.command_text)


def _wrap_in_assignment_directory(
    tree: FileTree, naming: Naming, requirements: ProgramRequirements, scratch_directory: Path
) -> Path | None:
    """Copy a program that lacks the assignment directory into one, and return the copy's root."""
    program_directory = find_program(
        tree, naming, replace(requirements, directory=""), scratch_directory
    )
    if program_directory is None:
        return None
    files = {
        f"{requirements.directory}/{name}": path
        for name, path in iter_program_files(program_directory)
    }
    return stage_files(files, scratch_directory)


def _select_subtree(files: Mapping[str, Path], directory: str) -> dict[str, Path]:
    prefix = f"{directory}/" if directory else ""
    return {
        name.removeprefix(prefix): path for name, path in files.items() if name.startswith(prefix)
    }


def _iter_virtual_environment_problems(tree: FileTree, files: Mapping[str, Path]) -> Iterator[str]:
    """Yield a problem for each excluded virtual environment that a script or Makefile uses."""
    for environment in tree.virtual_environments:
        path_fragment = os.fsencode(f"{posixpath.basename(environment)}/")
        for name, path in files.items():
            if get_marker_rank(name) is not None and path_fragment in read_head(path):
                yield (
                    f"{environment}: {name} uses this virtual environment, but it was left out, "
                    "as it works only on the machine that made it; use the course's Python"
                )


def get_marker_rank(name: str) -> int | None:
    """Return the priority of `name` as a program directory marker (0 is highest), or None."""
    if name == ENTRY_POINT:
        return 0
    if _MISNAMED_ENTRY_POINT_PATTERN.fullmatch(name):
        return 1
    return 2 if name in MAKEFILES else None


def _find_marker_directory(tree: FileTree) -> str | None:
    """Return the shallowest directory that contains the entry point or a Makefile, or None."""
    markers = [
        ((name.count("/"), rank), name)
        for name in exclude_artifacts(tree.list_visible_files(), ENTRY_POINT)
        if (rank := get_marker_rank(posixpath.basename(name))) is not None
    ]
    if not markers:
        return None
    best_key = min(markers)[0]
    names = [name for sort_key, name in markers if sort_key == best_key]
    if len({posixpath.dirname(name) for name in names}) > 1:
        raise NoProgramError(f"can't tell which is the program: {', '.join(names[:5])}; keep one")
    return posixpath.dirname(names[0])


def _find_misnamed_entry_point(files: Mapping[str, Path]) -> str | None:
    """Return the file whose name is a misspelling of `ENTRY_POINT`, or None."""
    makefiles = [files[name] for name in MAKEFILES if name in files]
    if ENTRY_POINT in files or any(
        _ENTRY_POINT_TARGET_PATTERN.search(read_head(path)) for path in makefiles
    ):
        return None
    matches = [match for name in files if (match := _MISNAMED_ENTRY_POINT_PATTERN.fullmatch(name))]
    # Prefer a shell script: it presumably runs the file with the same stem in another language.
    matches = [
        candidate for candidate in matches if candidate["suffix"].lower() in ("", ".sh", ".bash")
    ] or matches
    if not matches:
        return None
    name = matches[0][0]
    if len(matches) > 1:
        names = ", ".join(match[0] for match in matches)
        raise NoProgramError(f"can't tell which is meant to be {ENTRY_POINT}: {names}; rename one")
    needs_interpreter = matches[0]["suffix"].lower() not in ("", ".sh", ".bash")
    if needs_interpreter and b"#!" not in read_head(files[name], 5):
        raise NoProgramError(
            f"{name}: to be started, it needs a #! line and the name {ENTRY_POINT}"
        )
    return name


def _find_source_root(names: list[str], commands: str) -> str | None:
    """Return the common directory of `names`, cut before any component that `commands` names."""
    if not names:
        return None
    if "*/" not in commands:  # a wildcard for the source directory needs its parent
        names = exclude_artifacts(names, commands)
    mentioned_directories = set(
        re.findall(r"[\w-]+(?=[/.])|(?<=cd )[\w-]+|(?<=-C )[\w-]+|(?<=-cp )\w+", commands)
    )
    # main.c names a file, not the directory main.
    mentioned_directories -= set(re.findall(r"([\w-]+)\.[a-z]{1,4}(?![\w.])", commands))
    parts = posixpath.commonpath([posixpath.dirname(name) for name in names]).split("/")
    depth = next(
        (depth for depth, part in enumerate(parts) if part in mentioned_directories), len(parts)
    )
    return "/".join(parts[:depth])
