"""Infer a program's directory and its build and run commands from its files."""

import contextlib
import posixpath
import re
import shlex
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path

from tournament.core.entrant import ENTRY_POINT
from tournament.core.languages.entry_points import (
    AmbiguousEntryPointError,
    EntryPoint,
    find_entry_point,
    has_main,
    iter_ancestors,
)
from tournament.core.languages.registry import LANGUAGES
from tournament.core.languages.source_tree import (
    ProgramCommands,
    SourceProgram,
    SourceTree,
    get_stem,
    is_test_code,
    list_directories,
)

_ALL_EXTENSIONS = " ".join(
    language.default_commands.extensions for language in LANGUAGES if language.default_commands
)
_TEST_FRAMEWORK = re.compile(
    r'(?i)#[ \t]*include.*(?:test|catch|criterion|unity|cunit|cmocka|<check\.h)|"testing"'
)
_INCLUDED_FILE = re.compile(r'#[ \t]*include[ \t]*"([^"\n]+)"')


def infer_commands(
    paths: Mapping[str, Path], preferred_names: Collection[str] = ()
) -> ProgramCommands | None:
    """Return the commands for the files `paths`, by relative path, or None if none is a source.

    Raises `AmbiguousEntryPointError`. An entry point in `preferred_names` takes precedence.
    """
    tree = SourceTree(paths)
    if not (entry_point := find_entry_point(tree, preferred_names)):
        return None
    entry_file, templates = entry_point
    program = SourceProgram(tree, entry_file, _select_sources(tree, entry_point))
    for project in templates.projects:
        if not paths.keys().isdisjoint(project.manifest_names.split()) and (
            commands := project.infer_commands(program)
        ):
            return commands
    values = {
        "sources": shlex.join(f"./{name}" for name in program.sources),
        "entry_file": shlex.quote(f"./{entry_file}"),
        "entry_directory": shlex.quote(f"./{posixpath.dirname(entry_file)}"),
        "include_options": _format_include_options(tree.select_files(templates.header_extensions)),
        "executable": ENTRY_POINT,
        **(templates.get_values(program) if templates.get_values else {}),
    }
    return ProgramCommands(
        templates.build and templates.build.format_map(values), templates.run.format_map(values)
    )


def find_program_root(paths: Mapping[str, Path], is_src_root: bool = False) -> str | None:
    """Return the directory for `infer_commands`, or None if `paths` has no source file.

    Unless `is_src_root`, that is the parent of a directory named src, as it is in an IDE.
    """
    tree = SourceTree(paths)
    names = tree.select_files(_ALL_EXTENSIONS)
    # A provided file may resolve an ambiguity. If not, `infer_commands` reports it.
    with contextlib.suppress(AmbiguousEntryPointError):
        if not (entry_point := find_entry_point(tree)):
            return None
        templates = entry_point.templates
        for directory in iter_ancestors(entry_point.file_name):
            if any(posixpath.join(directory, n) in paths for n in templates.list_manifest_names()):
                return directory
        names = _select_sources(tree, entry_point) + tree.select_files(templates.header_extensions)
    common_directory = posixpath.commonpath(list_directories(names))
    for directory in iter_ancestors(f"{common_directory}/"):
        is_source_directory = posixpath.basename(directory) == "src" and not is_src_root
        if is_source_directory or f"{directory}/__init__.py" in paths:
            return posixpath.dirname(directory)
    return common_directory


def _format_include_options(header_names: list[str]) -> str:
    """Return options that find the headers. Unlike with -I, a string.h doesn't hide <string.h>."""
    directories = sorted({directory for name in header_names for directory in iter_ancestors(name)})
    return "".join(
        f" {option} {shlex.quote(f'./{directory}')}"
        for directory in directories
        for option in ("-iquote", "-idirafter")
    )


def _select_sources(tree: SourceTree, entry_point: EntryPoint) -> list[str]:
    """Return the entry file and the other sources, except tests and rival entry points."""
    entry_file, templates = entry_point
    names = tree.select_files(f"{templates.extensions} {templates.linked_extensions}")
    texts = {
        name: tree.read_text(name) for name in names if name == entry_file or not is_test_code(name)
    }
    words = {name: set(re.findall(r"\w+", text.lower())) for name, text in texts.items()}
    file_counts = Counter(word for file_words in words.values() for word in file_words)
    included_names = {
        posixpath.basename(name) for text in texts.values() for name in _INCLUDED_FILE.findall(text)
    }

    def is_required(name: str) -> bool:
        if posixpath.basename(name) in included_names:
            return False
        stem = get_stem(name).lower()
        is_referenced = file_counts[stem] > (stem in words.get(name, ()))
        if has_main(tree, name, templates):
            is_copy = stem == get_stem(entry_file).lower()
            return is_referenced and not (is_copy or templates.has_unique_main)
        if is_referenced or not is_test_code(name) or is_test_code(entry_file):
            return True
        # In C, nothing needs to name gen_moves.c in order to call its functions.
        return templates.has_unique_main and not _TEST_FRAMEWORK.search(tree.read_text(name))

    return [name for name in names if name == entry_file or is_required(name)]
