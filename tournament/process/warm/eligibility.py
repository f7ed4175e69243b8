"""Decide from a program's files and command whether it is eligible for warm starts."""

import os
import posixpath
import re
import sys
from collections.abc import Iterator, Sequence
from itertools import dropwhile

from tournament.process import wrappers
from tournament.process.bundle import Bundle, BundleFile

_PYTHON = re.compile(r"python(3(\.\d+)?)?")
_PYTHON_FLAG = re.compile(r"-([uBOsqP]+|[mc])")
# APIs that make no system call but can distinguish a fork from a cold start: the time of day, the
# timing of garbage collection, and the main thread's id.
_FORK_UNSAFE_PATTERN = re.compile(
    rb"__del__|weakref|import gc\b|gc import|\.(utc)?now\b|pthread_|ctypes|cffi"
)
# Importing these has no effect that depends on the case, or on what the program did before.
_PRELOADABLE_MODULES = (
    "argparse ast bisect collections contextlib copy csv dataclasses datetime decimal enum "
    "fileinput fractions functools heapq itertools json logging math operator pathlib pprint queue "
    "random re statistics string struct textwrap threading typing"
).split()
# A submodule is an attribute of its package only once something has imported it.
_IMPORT_ORDER_PATTERN = re.compile(rb"sys\.modules|collections\.abc\.|importlib")
_DIRECTORY_LISTING_PATTERN = re.compile(rb"listdir|scandir|iterdir|glob\b|walk\b")


def find_interpreter(argv: Sequence[str], files: Bundle) -> str | None:
    """Return the Python that `argv` starts as its last command, after only set-up commands."""
    words = wrappers.find_runtime_command(_PYTHON, argv, files)
    script_argv = list(dropwhile(_PYTHON_FLAG.fullmatch, words[1:]))
    return words[0] if script_argv and not script_argv[0].startswith("-") else None


def is_fork_safe(files: Bundle) -> bool:
    has_native_code = any(file.path.endswith(".so") for file in files)
    return not has_native_code and not any(
        _FORK_UNSAFE_PATTERN.search(file.content) for file in _iter_python_sources(files)
    )


def may_shadow_stdlib_module(files: Bundle) -> bool:
    """Return whether a file is named like a standard module, which preloading would then hide."""
    names = {part.removesuffix(".py") for file in files for part in file.path.split("/")}
    return not sys.stdlib_module_names.isdisjoint(names)


def select_modules_to_compile(files: Bundle) -> list[str]:
    """Return the modules that the program may import, or none if it might notice .pyc files."""
    sources = list(_iter_python_sources(files))
    has_pycache = any("__pycache__" in file.path for file in files)
    if has_pycache or any(_DIRECTORY_LISTING_PATTERN.search(file.content) for file in sources):
        return []
    imported_names = {*_find_imported_names(sources), "__init__"}
    return [
        file.path
        for file in sources
        if file.path.endswith(".py") and posixpath.basename(file.path)[:-3] in imported_names
    ]


def select_modules_to_preload(files: Bundle) -> list[str]:
    """Return the library modules that the program may import, and that can be imported early."""
    sources = list(_iter_python_sources(files))
    if may_shadow_stdlib_module(files) or any(
        _IMPORT_ORDER_PATTERN.search(file.content) for file in sources
    ):
        return []
    return sorted(_find_imported_names(sources).intersection(_PRELOADABLE_MODULES))


def _find_imported_names(sources: Sequence[BundleFile]) -> set[str]:
    """Return every word of the import statements in `sources`."""
    statements = re.findall(
        rb"(?m)^[ \t]*(?:from|import) .*", b"\n".join(file.content for file in sources)
    )
    return set(re.findall(r"\w+", os.fsdecode(b" ".join(statements))))


def _iter_python_sources(files: Bundle) -> Iterator[BundleFile]:
    for file in files:
        if file.path.endswith(".py") or re.match(rb"#!.*python", file.content[:256]):
            yield file
