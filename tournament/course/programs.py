"""The files and the build and run commands of entrants' programs, validators and checkers."""

import contextlib
import hashlib
import posixpath
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from tournament.core.case import CASE_DIRECTORY
from tournament.core.code_files import is_code
from tournament.core.entrant import ENTRY_POINT, MAKEFILES, Entrant
from tournament.core.errors import UsageError
from tournament.core.languages.default_commands import infer_commands
from tournament.core.languages.entry_points import AmbiguousEntryPointError
from tournament.core.languages.source_tree import ProgramCommands
from tournament.course.course import Course
from tournament.course.intake.files import iter_program_files, read_head
from tournament.course.settings import SETTINGS_FILENAME, CommandSettings, EntrantSettings
from tournament.process import bundle
from tournament.process.bundle import Bundle
from tournament.process.program_config import ProgramConfig


@dataclass(frozen=True)
class ProgramSource:
    """A program's files and commands. Its store key depends only on its bundle and its config."""

    directory: Path
    program_config: ProgramConfig
    provided_directory: Path | None = (
        None  # staff files, which override those in the working directory
    )
    # Names of the data files that staff cases supply or expect. A submitted copy is a stale test
    # artifact, and would be read instead of the case's file.
    case_data_names: frozenset[str] = frozenset()

    def build_bundle(self) -> Bundle:
        provided_paths = self.get_provided_paths()
        return bundle.from_submission(
            sorted((self._filter_submitted_paths(provided_paths) | provided_paths).items())
        )

    def get_submitted_paths(self) -> dict[str, Path]:
        """Return the submitted files that are part of the bundle, by relative path."""
        return self._filter_submitted_paths(self.get_provided_paths())

    def get_provided_paths(self) -> dict[str, Path]:
        files = iter_program_files(self.provided_directory) if self.provided_directory else ()
        return {
            posixpath.join(self.program_config.working_directory, name): path
            for name, path in files
        }

    def _filter_submitted_paths(self, provided_paths: dict[str, Path]) -> dict[str, Path]:
        """Return the submitted files, except case data and those that conflict with staff files."""
        working_directory = self.program_config.working_directory
        reserved_paths = {*provided_paths, posixpath.join(working_directory, CASE_DIRECTORY)}
        for directory, name in map(posixpath.split, provided_paths):
            if name in MAKEFILES:  # make would prefer a GNUmakefile to the staff's Makefile
                reserved_paths.update(
                    posixpath.join(directory, makefile_name) for makefile_name in MAKEFILES
                )
        reserved_parents = {
            str(parent) for name in reserved_paths for parent in PurePosixPath(name).parents
        }
        reserved_prefixes = tuple(f"{name}/" for name in reserved_paths)
        case_data_paths = {posixpath.join(working_directory, name) for name in self.case_data_names}
        return {
            name: path
            for name, path in iter_program_files(self.directory)
            if not (
                name in reserved_paths
                or name in reserved_parents
                or name.startswith(reserved_prefixes)
            )
            and (name not in case_data_paths or is_code(name, read_head(path, 4)))
        }


def get_entrant_program(
    entrant: Entrant, course: Course, case_data_names: frozenset[str] = frozenset()
) -> ProgramSource:
    """Return the entrant's program. Its `[entrants.NAME]` commands override the course's."""
    assert entrant.program
    settings = course.settings
    entrant_settings = settings.entrants.get(entrant.name, EntrantSettings())
    if entrant.name in {Path(tool_path).name for tool_path in settings.get_tool_directories()}:
        entrant_settings = (
            EntrantSettings()
        )  # the table with this name configures that course program
    working_directory = posixpath.normpath(settings.folder).strip("/")
    if working_directory == "." or not (entrant.program / working_directory).is_dir():
        working_directory = ""
    provided_directory = (
        _resolve_setting_directory(course, "provide", settings.provide)
        if settings.provide
        else None
    )
    make_command = _detect_make_command(entrant.program / working_directory) or (
        _detect_make_command(provided_directory) if provided_directory else None
    )
    default_build, default_run = entrant.inferred_commands or (make_command, None)
    build_command = _select_command(entrant_settings.build, settings.build, default_build)
    sees_referee = entrant.is_staff or entrant_settings.sees_referee
    program_config = ProgramConfig(
        build_command,
        _select_command(entrant_settings.run, settings.run, default_run),
        working_directory,
        sees_referee,
        entrant_settings.at_fault,
        download_cache_key=compute_download_cache_key(
            course,
            "entrant",
            entrant.name,
            *(id for member in entrant.members for id in member.ids),
        ),
    )
    program = ProgramSource(entrant.program, program_config, provided_directory, case_data_names)
    return course.package.prepare_program(entrant, program) if course.package else program


def get_course_program(course: Course, setting: str, relative_path: str) -> ProgramSource:
    """Return the validator, checker or generator, without the top-level `build` and `run`."""
    directory = _resolve_setting_directory(course, setting, relative_path)
    entrant_settings = course.settings.entrants.get(Path(relative_path).name, EntrantSettings())
    default_commands = CommandSettings(build=_detect_make_command(directory))
    if not (
        default_commands.build
        or entrant_settings.build
        or entrant_settings.run
        or (directory / ENTRY_POINT).is_file()
    ):
        default_commands = _infer_kattis_commands(directory)
        if not default_commands.run:
            raise UsageError(
                f"{SETTINGS_FILENAME}: {setting}: can't tell how to start {directory}. Give it a "
                f"{ENTRY_POINT}, or set run under [entrants.{Path(relative_path).name}]"
            )
    program_config = ProgramConfig(
        _select_command(entrant_settings.build, default_commands.build),
        _select_command(entrant_settings.run, default_commands.run),
        can_access_referee=True,
        download_cache_key=compute_download_cache_key(course, setting),
    )
    return ProgramSource(directory, program_config)


def infer_script_commands(names: Container[str]) -> ProgramCommands | None:
    """Return the commands that call the scripts build and run, or None if `names` has neither."""
    if "build" in names or "run" in names:
        return ProgramCommands("./build" if "build" in names else None, "./run")
    return None


def compute_download_cache_key(course: Course, *owner_parts: str) -> str:
    """Return the key of the cache of `owner_parts` in `course`, or "" without `build_network`.

    It is part of the store's key too, so entrants with identical files don't share a build.
    """
    if not course.settings.build_network:
        return ""
    owner = (str(course.base_directory.resolve()), *owner_parts)
    return hashlib.sha256(ascii(owner).encode()).hexdigest()


def _infer_kattis_commands(directory: Path) -> CommandSettings:
    """Infer commands as Kattis does: from scripts named build and run, or else from sources."""
    paths = dict(iter_program_files(directory))
    with contextlib.suppress(AmbiguousEntryPointError):
        if commands := infer_script_commands(paths) or infer_commands(paths):
            return CommandSettings(build=commands.build, run=commands.run)
    return CommandSettings()


def _resolve_setting_directory(course: Course, setting: str, relative_path: str) -> Path:
    if not (directory := course.base_directory / relative_path).is_dir():
        raise UsageError(f"{SETTINGS_FILENAME}: {setting}: {directory} is not a directory")
    return directory


def _detect_make_command(directory: Path) -> str | None:
    return "make" if any((directory / name).is_file() for name in MAKEFILES) else None


def _select_command(*commands: str | None) -> str | None:
    """Return the first command that is not None, or None if that command is empty."""
    return next((command for command in commands if command is not None), None) or None
