"""Resolve the paths by which a test file refers to other files of its submission."""

import os
import posixpath
from bisect import bisect_left
from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

_WINDOWS_METADATA_FILES = {"thumbs.db", "desktop.ini"}


class FileResolver(Protocol):
    """Looks up files by POSIX path."""

    def find_file(self, name: str) -> Path | None: ...

    def list_files(self, directory: str) -> dict[str, Path]:
        """Return all files under `directory`, recursively, keyed by relative path."""


class IndexedFileResolver:
    """Resolves only the files that intake indexed. Uploads are indexed by their original names."""

    def __init__(self, files: Mapping[str, Path]) -> None:
        self._files = dict(files)
        self._names = sorted(files)
        # Windows and macOS paths are case-insensitive, so authors there don't notice a mismatch.
        self._files_by_casefold = {name.casefold(): files[name] for name in reversed(self._names)}

    def find_file(self, name: str) -> Path | None:
        return self._files.get(name) or self._files_by_casefold.get(name.casefold())

    def list_files(self, directory: str) -> dict[str, Path]:
        if directory == ".":
            return dict(self._files)
        # "0" is the character after "/".
        start, end = (bisect_left(self._names, directory + separator) for separator in "/0")
        return {name[len(directory) + 1 :]: self._files[name] for name in self._names[start:end]}


class DiskFileResolver:
    """Resolves paths in the file system, for a test file that the user named directly."""

    def find_file(self, name: str) -> Path | None:
        return Path(name) if os.path.isfile(name) else None

    def list_files(self, directory: str) -> dict[str, Path]:
        files = {}
        for parent, subdirectories, names in os.walk(directory):
            subdirectories[:] = [name for name in subdirectories if not is_hidden(name)]
            for path in (Path(parent, name) for name in names if not is_hidden(name)):
                # Keep a broken symlink, to report it. Reading a pipe or a device could block.
                if path.is_file() or not path.exists():
                    files[path.relative_to(directory).as_posix()] = path
        return dict(sorted(files.items()))


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name.lower() in _WINDOWS_METADATA_FILES


def resolve_relative_path(name: str, relative: str) -> str:
    """Resolve `relative`, which may use backslashes, against the directory of the file `name`."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(name), relative.replace("\\", "/")))
