"""A program's files, from which its entry point and its commands are inferred."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

_MAX_SOURCE_BYTES = 1 << 20
_TEST_PATH = re.compile(
    r"(^|/)((?i:tests?|spec|examples|benches)|__tests__)/"
    r"|(^|/)([Tt]est[^/]*|[^/]*([_.-](test|spec)s?|Test(s|er)?)|gen(erat(e|or))?([_-][^/]*)?"
    r"|conftest|setup|[^/]*\.config)\.\w+$"
)
# An unterminated token extends to the end of its line or file, so that the scan is linear.
_COMMENT_OR_LITERAL = re.compile(
    r'//[^\n]*|/\*.*?(?:\*/|\Z)|""".*?(?:"""|\Z)|"(?:[^"\\\n]|\\.)*"?' r"|'(?:[^'\\\n]|\\.)'",
    re.DOTALL,
)


class ProgramCommands(NamedTuple):
    """Shell commands that are run in the program's directory."""

    build: str | None
    run: str

    def format_lines(self) -> list[str]:
        return [f"  {step}: {command}" for step, command in self._asdict().items() if command]


class SourceTree:
    """Read access to `paths`, a mapping from relative POSIX path to file."""

    def __init__(self, paths: Mapping[str, Path]) -> None:
        self.paths = paths

    def read_bytes(self, name: str) -> bytes:
        """Return the first `_MAX_SOURCE_BYTES` of the file `name`, or b"" if it is absent."""
        if name not in self.paths:
            return b""
        with self.paths[name].open("rb") as file:
            return file.read(_MAX_SOURCE_BYTES)

    def read_text(self, name: str) -> str:
        return self.read_bytes(name).decode("utf-8-sig", errors="replace")

    def read_code(self, name: str) -> str:
        """Return the text of the file `name` without C-style comments and string literals."""
        return _COMMENT_OR_LITERAL.sub(" ", self.read_text(name))

    def select_files(self, extensions: str) -> list[str]:
        """Return the files that have one of the space-separated, lower-case `extensions`."""
        suffixes = tuple(f".{extension}" for extension in extensions.split())
        return [name for name in self.paths if name.lower().endswith(suffixes)]


class SourceProgram(NamedTuple):
    """The entry point that was selected in `tree`, and the source files that belong to it."""

    tree: SourceTree
    entry_file: str
    sources: list[str]  # includes `entry_file`


def is_test_code(name: str) -> bool:
    """Return whether the path `name` suggests a test, a test generator or a tool's settings."""
    return bool(_TEST_PATH.search(name))


def get_stem(name: str) -> str:
    return posixpath.splitext(posixpath.basename(name))[0]


def list_directories(names: Iterable[str]) -> list[str]:
    """Return the distinct parent directories of `names`, sorted. The root is ""."""
    return sorted(set(map(posixpath.dirname, names)))
