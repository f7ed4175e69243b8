"""The fields of an entry in the language registry."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from tournament.core.languages.source_tree import ProgramCommands, SourceProgram
from tournament.core.stderr.symptom import StderrSymptom


class ProbeProgram(NamedTuple):
    """A minimal program that echoes one line of stdin, which `doctor` builds and runs."""

    name: str
    command: str  # the probe is run only if this command is installed
    file_name: str
    build_command: str | None
    run_command: str
    source: str
    manifest: tuple[str, str] | None = None  # the name and content of a project file


class ProjectType(NamedTuple):
    """A build tool that is used if the program's directory has one of `manifest_names`."""

    manifest_names: str
    # Returns None if the language's plain commands suffice.
    infer_commands: Callable[[SourceProgram], ProgramCommands | None]


class DefaultCommands(NamedTuple):
    """Templates of the commands for a program that has no script or Makefile.

    `{entry_file}` is the selected entry point, in `{entry_directory}`. `{sources}` adds the other
    source files, `{include_options}` has -I for each directory of headers, and `{executable}` is
    the build's output. `get_values` returns further values.
    """

    extensions: str
    build: str | None
    run: str
    main_pattern: str = ""  # regex, in multiline mode: a file that matches can be the entry point
    requires_main: bool = False  # no other file can be, and comments are in the style of C
    has_unique_main: bool = False  # `{sources}` omits the other files that match
    entry_stems: str = "main"  # conventional names of the entry file, in lower case
    linked_extensions: str = ""  # sources in another language, which `{sources}` includes
    header_extensions: str = ""
    projects: tuple[ProjectType, ...] = ()
    get_values: Callable[[SourceProgram], Mapping[str, str]] | None = None

    def list_manifest_names(self) -> list[str]:
        return split_words(project.manifest_names for project in self.projects)


class CommandWrapper(NamedTuple):
    """Options that a script on the programs' PATH passes to `command`, before its arguments."""

    command: str
    options: str  # a template, as in `Language.limit_variables` and `workspace_variables`
    variable: str = ""  # its words are moved to the command line, since the runtime announces it
    replaced_file: str = ""  # in its installation; if that is readable, no option is passed


class ToolchainHome(NamedTuple):
    """A directory outside PATH in which the version manager `command` installs toolchains."""

    command: str
    variable: str  # the environment variable that overrides `default_directory`
    default_directory: str
    readable_patterns: str
    fingerprint_patterns: str  # the files that change when a toolchain does


class Language(NamedTuple):
    """A language or a build tool. Lists of words are strings, separated by spaces."""

    name: str
    runtime: str = ""  # the `name` of another entry, whose virtual machine runs this language

    # Files. Extensions have no dot, and names are in lower case.
    source_extensions: str = ""  # intake counts these files as a program's source
    loaded_extensions: str = ""  # code that may be loaded implicitly from the working directory
    loaded_names: str = ""
    compiled_extensions: str = ""  # code that is used only if a build command names it
    ignored_names: str = ""  # caches, which intake discards
    artifact_patterns: str = ""  # globs: IDE files and build output, kept but not searched
    dependency_directories: str = ""  # kept, but not searched for the entrant's own files

    # Toolchain.
    commands: str = ""  # executables whose absence is an infrastructure error
    compiler_pattern: str = ""  # regex: a start-up script that matches compiles on first use
    default_commands: DefaultCommands | None = None
    probes: tuple[ProbeProgram, ...] = ()
    download_directories: str = ""  # caches of dependencies, relative to the home directory
    install_directories: str = ""  # where an installer puts `commands` without updating PATH

    # Glob patterns of the paths that a sandboxed program may read.
    etc_patterns: str = ""  # relative to /etc
    installation_patterns: str = ""  # relative to the parent of a bin directory
    installation_marker: str = ""  # if set, those apply only where this subdirectory exists
    toolchain_home: ToolchainHome | None = None

    # Environment variables.
    variables: Mapping[str, str] = {}  # affect behaviour, so every replay command sets them
    # Templates with the keys of `get_limit_values`. A replay sets them only for this language.
    limit_variables: Mapping[str, str] = {}
    # Templates with `{tmp_directory}`, `{home_directory}` and `{support_directory}`, appended to
    # any value above. They are never replayed.
    workspace_variables: Mapping[str, str] = {}
    build_variables: Mapping[str, str] = {}  # appended to the values above during a build
    offline_variables: Mapping[str, str] = {}  # make a build without a network fail promptly
    support_files: Mapping[str, str] = {}  # contents by name, in `{support_directory}`
    wrapper: CommandWrapper | None = None

    # Regexes for stderr, in multiline mode.
    symptom_patterns: Mapping[StderrSymptom, str] = {}
    exception_pattern: str = ""  # names that don't end in Error or Exception; no capturing group
    # Captures file and line in a trace that ends with the innermost frame and then the exception.
    # A trace that starts with the innermost frame and writes FILE:LINE needs no pattern.
    traceback_frame_pattern: str = ""
    library_path_pattern: str = ""  # the file of a frame outside the program
    library_frame_pattern: str = ""  # the start of such a frame's line, if its file doesn't tell


def get_limit_values(memory_bytes: int, stack_bytes: int) -> dict[str, int]:
    """Return the values of the templates through which a runtime learns the limits."""
    memory_mb = memory_bytes >> 20
    return {
        "memory_bytes": memory_bytes,
        "stack_bytes": stack_bytes,
        # A garbage-collected heap leaves room for the runtime, its stack and its compiled code.
        "heap_mb": memory_mb * 7 // 10,
        "nursery_mb": max(memory_mb // 64, 1),
        "thread_stack_mb": min(stack_bytes >> 20, 1024),  # the JVM refuses more than 1 GB
        # V8 must detect an overflow before the kernel does.
        "guarded_stack_kb": min(stack_bytes >> 10, 1 << 20) * 9 // 10,
    }


def split_words(word_lists: Iterable[str]) -> list[str]:
    """Return the distinct words of the space-separated `word_lists`, in order."""
    return list(dict.fromkeys(" ".join(word_lists).split()))


def join_patterns(patterns: Iterable[str]) -> str:
    """Return a regex that matches any non-empty member of `patterns`."""
    return "|".join(filter(None, patterns))
