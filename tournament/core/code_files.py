"""Classify files as code or data, mainly by file name."""

import posixpath

from tournament.core.entrant import ENTRY_POINT, MAKEFILES
from tournament.core.languages.language import split_words
from tournament.core.languages.registry import LANGUAGES

# An interpreter or build tool may load these implicitly from the working directory.
_LOADED_SUFFIXES = set(split_words(language.loaded_extensions for language in LANGUAGES))
_LOADED_NAMES = {
    ENTRY_POINT,
    *map(str.lower, MAKEFILES),
    *split_words(language.loaded_names for language in LANGUAGES),
}
_COMPILED_SUFFIXES = set(split_words(language.compiled_extensions for language in LANGUAGES))


def may_be_loaded(path: str) -> bool:
    """Return whether the file may be loaded implicitly, as json.py shadows Python's module."""
    return (
        posixpath.basename(path).lower() in _LOADED_NAMES or _get_suffix(path) in _LOADED_SUFFIXES
    )


def is_code(path: str, content: bytes = b"") -> bool:
    is_executable = content.startswith((b"#!", b"\x7fELF"))
    return is_executable or may_be_loaded(path) or _get_suffix(path) in _COMPILED_SUFFIXES


def _get_suffix(path: str) -> str:
    return posixpath.splitext(path)[1][1:].lower()
