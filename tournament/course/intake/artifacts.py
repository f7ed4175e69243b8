"""Recognise IDE files and stale build output, which must not influence the search for a program."""

import fnmatch
import posixpath
import re

from tournament.core.languages.language import split_words
from tournament.core.languages.registry import LANGUAGES

_ARTIFACT_COMPONENT = re.compile(
    "|".join(
        map(fnmatch.translate, split_words(language.artifact_patterns for language in LANGUAGES))
    ),
    re.IGNORECASE,
)


def exclude_artifacts(names: list[str], commands: str = "") -> list[str]:
    """Return `names` without artifacts, or all of `names` if no other file remains.

    A path is retained if `commands` names one of its components.
    """
    mentioned_words = set(re.findall(r"[\w.+-]+", commands))
    # CMake generates a Makefile and sources with a main function in its build directory.
    cmake_prefixes = tuple(
        name.removesuffix("CMakeCache.txt")
        for name in names
        if name.endswith("/CMakeCache.txt")
        and f"{posixpath.dirname(name)}/CMakeLists.txt" not in names
    )

    def is_artifact(name: str) -> bool:
        components = re.findall(r"[^/]+/?", name)
        return mentioned_words.isdisjoint(name.split("/")) and (
            name.startswith(cmake_prefixes) or any(map(_ARTIFACT_COMPONENT.match, components))
        )

    return [name for name in names if not is_artifact(name)] or names
