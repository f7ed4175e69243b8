"""Data files that tests reference. `pvcheck` reads them from its cwd; a case must embed them."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from tournament.core.case import Files, SuiteFile
from tournament.core.errors import UsageError
from tournament.core.file_resolver import is_hidden
from tournament.core.text import read_bytes
from tournament.kinds.pvcheck.suite import PvcheckTest

# A token within a line is a candidate path only if it has a directory or an extension.
_PATH_TOKEN_PATTERN = re.compile(r"/|\.[A-Za-z]")
_MAX_PATH_LENGTH = 255
_EXECUTABLE_MAGIC_NUMBERS = (b"\x7fELF", b"\xcf\xfa\xed\xfe")


class DataFileCache:
    """A cache of the data files in or below the directory of one test file."""

    def __init__(self, suite: SuiteFile) -> None:
        self._suite = suite
        self._contents: dict[str, bytes | None] = {}

    def get_referenced_files(self, test: PvcheckTest) -> Files:
        """Return the files that `test` references, unmodified.

        Raise UsageError if one is unreadable or outside the test file's directory.
        """
        referenced_files = {}
        for name in map(posixpath.normpath, _iter_candidate_paths(test)):
            if name not in self._contents:
                self._contents[name] = self._read_data_file(name)
            if (content := self._contents[name]) is not None:
                referenced_files[name] = content
        return tuple(sorted(referenced_files.items()))

    def _read_data_file(self, name: str) -> bytes | None:
        """Return the file's content, or None if it is missing, hidden, a test file or compiled."""
        parts = name.split("/")
        is_private = any(is_hidden(part) for part in parts if part != "..")
        if not parts[0] or is_private or name.lower().endswith(".test"):
            return None
        if not (path := self._suite.beside(name)):
            return None
        if ".." in parts:
            raise UsageError(f"{name}: a data file must lie in the test file's folder, or below")
        content = read_bytes(path, name)
        return None if content.startswith(_EXECUTABLE_MAGIC_NUMBERS) else content


def _iter_candidate_paths(test: PvcheckTest) -> Iterator[str]:
    """Yield the strings in the arguments and input of `test` that could be file paths."""
    arguments = test.args or ()
    lines = f"{test.input or ''}{test.file or ''}".split("\n")
    yield from _filter_valid_paths(arguments)
    yield from _filter_valid_paths(token.partition("=")[2] for token in arguments)
    yield from _filter_valid_paths(line.strip() for line in lines if not line.strip().isdigit())
    tokens = (token for line in lines for token in line.split())
    yield from _filter_valid_paths(filter(_PATH_TOKEN_PATTERN.search, tokens))


def _filter_valid_paths(names: Iterable[str]) -> set[str]:
    return {name for name in names if 0 < len(name) <= _MAX_PATH_LENGTH and "\\" not in name}
