"""How a package's validators and submissions are built and run."""

import stat
from collections.abc import Container, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import override

lazy from checktestdata.parser import parse
lazy from checktestdata.tokenizer import tokenize

from tournament.core.errors import UsageError
from tournament.core.languages.default_commands import infer_commands
from tournament.core.languages.entry_points import AmbiguousEntryPointError
from tournament.core.languages.source_tree import ProgramCommands
from tournament.course.intake.files import iter_program_files, read_head
from tournament.course.programs import ProgramSource, infer_script_commands
from tournament.course.settings import Settings
from tournament.kinds.kattis.metadata import ProblemMetadata
from tournament.process import bundle, scripts
from tournament.process.bundle import Bundle, BundleFile
from tournament.process.execution_config import ResourceLimits
from tournament.process.program_config import ProgramConfig

# The format's language codes, which name the directories in include/, and their extensions.
_EXTENSIONS_BY_CODE = {
    "cpp": "cc cpp cxx", "c": "c", "java": "java", "kotlin": "kt", "rust": "rs", "go": "go",
    "haskell": "hs", "ocaml": "ml", "csharp": "cs", "scala": "scala", "python3": "py",
    "javascript": "js", "typescript": "ts", "ruby": "rb", "php": "php", "racket": "rkt",
    "lisp": "lisp", "julia": "jl", "lua": "lua", "perl": "pl pm", "bash": "sh",
}  # fmt: skip
_CONVERTED_NAME = "validator.py"


class UnsupportedProgramError(Exception):
    """The program can't be run on this machine. The message says why."""


@dataclass(frozen=True)
class PackageProgram(ProgramSource):
    package_files: Bundle = ()  # replace the submitted files of the same names
    is_submission: bool = False  # if false, `directory` only names the program

    @override
    def build_bundle(self) -> Bundle:
        files = (*(super().build_bundle() if self.is_submission else ()), *self.package_files)
        return tuple({file.path: file for file in files}.values())


def list_program_files(path: Path) -> dict[str, Path]:
    """Return the files of the program at `path`, which is a directory or a single file."""
    return dict(iter_program_files(path)) if path.is_dir() else {path.name: path}


def infer_source_commands(
    files: Mapping[str, Path],
    missing_toolchains: Container[str],
    main_file: str = "",
    language: str = "",
) -> ProgramCommands:
    """Return the commands for the source `files`, or raise `UnsupportedProgramError`.

    `main_file` and `language` are the keys of submissions.yaml, if they are set.
    """
    first_lines = b" ".join(read_head(path, 100).partition(b"\n")[0] for path in files.values())
    if language == "python2" or (not language and b"python2" in first_lines):
        raise UnsupportedProgramError("it is written in Python 2")
    is_perl = language == "perl" or b"perl" in first_lines
    if not is_perl and all(name.endswith(".pl") for name in files):  # the format's extension
        raise UnsupportedProgramError("it is written in Prolog, or in Perl without a #! line")
    if main_file in files and main_file.endswith(".py"):
        files = {main_file: files[main_file]}
    try:
        commands = infer_commands(files, [main_file])
    except AmbiguousEntryPointError:
        name = main_file if main_file in files else min(files)  # the format's rule
        commands = infer_commands({name: files[name]})
    if not commands:
        raise UnsupportedProgramError("its language or format is not supported")
    for name in scripts.find_referenced_toolchains(ProgramConfig(*commands), ()):
        if name in missing_toolchains:
            raise UnsupportedProgramError(f"{name} is not installed")
    return commands


def load_validator(
    path: Path, metadata: ProblemMetadata, settings: Settings, missing_toolchains: Container[str]
) -> ProgramSource:
    """Return the input or output validator at `path`, or raise `UnsupportedProgramError`."""
    paths = list_program_files(path)
    files = _read_with_constants(paths, metadata)
    if path.suffix == ".ctd":
        files = (BundleFile(_CONVERTED_NAME, stat.S_IFREG | 0o644, 0, _convert_ctd(path, files)),)
        commands = ProgramCommands(None, f"python3 {_CONVERTED_NAME}")
    else:
        commands = infer_script_commands(paths) or infer_source_commands(paths, missing_toolchains)
    limits = ResourceLimits(
        metadata.limits.validation_time,
        metadata.limits.validation_memory << 20,
        settings.limits.disk_mb << 20,
        settings.limits.processes,
        metadata.limits.validation_output << 20,
    )
    config = ProgramConfig(commands.build, commands.run, can_access_referee=True, run_limits=limits)
    return PackageProgram(path, config, package_files=files)


def add_included_files(
    program: ProgramSource, include_directory: Path, metadata: ProblemMetadata, is_inferred: bool
) -> ProgramSource:
    """Return `program` with the files of include/LANGUAGE, or else of include/default.

    If its commands are inferred (`is_inferred`), they are inferred again with those files.
    """
    if not include_directory.is_dir():
        return program
    own_paths, config = program.get_submitted_paths(), program.program_config
    extensions = {name.rpartition(".")[2].lower() for name in own_paths}
    codes = (code for code, words in _EXTENSIONS_BY_CODE.items() if extensions & {*words.split()})
    directories = (include_directory / name for name in (next(codes, "default"), "default"))
    if not (directory := next(filter(Path.is_dir, directories), None)):
        return program
    paths = list_program_files(directory)
    if is_inferred and directory.name != "default":
        try:
            commands = infer_commands(own_paths | paths, paths)
        except AmbiguousEntryPointError:  # no included file is a driver
            commands = None
        if commands:
            config = replace(config, build_command=commands.build, run_command=commands.run)
    files = tuple(
        file._replace(path=str(Path(config.working_directory, file.path)))
        for file in _read_with_constants(paths, metadata)
    )
    return PackageProgram(
        program.directory, config, program.provided_directory, program.case_data_names, files, True
    )


def _read_with_constants(paths: Mapping[str, Path], metadata: ProblemMetadata) -> Bundle:
    try:
        files = bundle.from_submission(paths.items())
    except OSError as error:
        raise UsageError(f"{error.filename}: {error.strerror}") from error
    return tuple(
        file._replace(content=metadata.substitute_constants(file.content)) for file in files
    )


def _convert_ctd(path: Path, files: Bundle) -> bytes:
    """Return a Python program that is equivalent to the Checktestdata script in `files`."""
    try:
        source: str = parse(tokenize(files[0].content)).python_code(standalone=True)
    except Exception as error:  # the library's errors have no common base class
        location = f", line {error.token.line}" if hasattr(error, "token") else ""
        raise UsageError(f"{path}{location}: not valid Checktestdata: {error}") from error
    return source.encode()
