"""Select the source file with which a program starts."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from tournament.core.languages.language import DefaultCommands
from tournament.core.languages.registry import LANGUAGES
from tournament.core.languages.source_tree import SourceTree, get_stem, is_test_code

_MAX_LISTED_CANDIDATES = 8
_WORD = re.compile(r"[\w-]+")
_IMPORT_STATEMENT = re.compile(
    r"\b(?:import|from|require(?:_relative|_once)?|include|load|dofile|source|use)\b.*"
)
_MAIN_DECLARATION = re.compile(r'(?:mainClass|default-run|"start"|"main").*')


class AmbiguousEntryPointError(Exception):
    """Several source files are equally likely to be the entry point. The message names them."""


class EntryPoint(NamedTuple):
    file_name: str
    templates: DefaultCommands


def find_entry_point(tree: SourceTree, preferred_names: Collection[str] = ()) -> EntryPoint | None:
    """Return the entry point, or None if `tree` has no source in a language with default commands.

    A file in `preferred_names` that defines a main function takes precedence over all others.
    """
    candidates = [
        EntryPoint(name, language.default_commands)
        for language in LANGUAGES
        if language.default_commands
        for name in tree.select_files(language.default_commands.extensions)
    ]
    for criterion in _iter_criteria(tree, candidates, preferred_names):
        if len(candidates) <= 1:
            break
        candidates = list(filter(criterion, candidates)) or candidates
    if len(candidates) > 1:
        names = sorted(candidate.file_name for candidate in candidates)
        if len(names) > _MAX_LISTED_CANDIDATES:
            names[_MAX_LISTED_CANDIDATES:] = ["..."]
        raise AmbiguousEntryPointError(f"ambiguous entry point: {', '.join(names)}")
    return candidates[0] if candidates else None


def has_main(tree: SourceTree, name: str, templates: DefaultCommands) -> bool:
    """Return whether the file `name` matches its language's `main_pattern`."""
    if not templates.main_pattern:
        return False
    text = tree.read_code(name) if templates.requires_main else tree.read_text(name)
    return bool(re.search(templates.main_pattern, text, re.MULTILINE))


def _iter_criteria(
    tree: SourceTree, candidates: list[EntryPoint], preferred_names: Collection[str]
) -> Iterator[Callable[[EntryPoint], bool]]:
    """Yield predicates in order of precedence. Each narrows `candidates`, unless none matches."""
    with_main = {name for name, templates in candidates if has_main(tree, name, templates)}
    conventional_names = {
        name
        for name, templates in candidates
        if get_stem(name).lower() in templates.entry_stems.split()
    }
    yield lambda entry: entry.file_name in with_main or not entry.templates.requires_main
    yield (
        lambda entry: (
            entry.file_name in preferred_names
            and (entry.file_name in with_main or entry.file_name in conventional_names)
        )
    )
    declared_words = {
        word
        for manifest in {
            name for _, templates in candidates for name in templates.list_manifest_names()
        }
        for line in _MAIN_DECLARATION.findall(tree.read_text(manifest))
        for word in _WORD.findall(line)[1:]
    }
    yield lambda entry: get_stem(entry.file_name) in declared_words
    yield lambda entry: not is_test_code(entry.file_name)
    yield lambda entry: any(
        posixpath.join(directory, manifest) in tree.paths
        for directory in iter_ancestors(entry.file_name)
        for manifest in entry.templates.list_manifest_names()
    )
    yield lambda entry: entry.file_name in conventional_names
    # Scripts beside a compiled program, and shell scripts beside any other, are usually its tools.
    yield lambda entry: entry.file_name in conventional_names or bool(entry.templates.build)
    yield lambda entry: not entry.file_name.endswith(".sh")
    imported_words = {"__init__"} | {
        word
        for name, _ in candidates
        if not is_test_code(name)
        for statement in _IMPORT_STATEMENT.findall(tree.read_text(name))
        for word in _WORD.findall(statement)
        if word != get_stem(name)
    }
    yield lambda entry: get_stem(entry.file_name) not in imported_words
    # A main block is optional in a script, so it decides only within a language.
    guarded_languages = {templates for name, templates in candidates if name in with_main}
    yield lambda entry: entry.file_name in with_main or entry.templates not in guarded_languages
    # A conventional name in a subdirectory of another one's directory is a copy or a module.
    directories = {posixpath.dirname(name) for name in conventional_names}
    yield lambda entry: directories.isdisjoint(list(iter_ancestors(entry.file_name))[:-1])


def iter_ancestors(name: str) -> Iterator[str]:
    """Yield the directories that contain the relative path `name`, starting with the root, ""."""
    parts = name.split("/")
    return ("/".join(parts[:depth]) for depth in range(len(parts)))
