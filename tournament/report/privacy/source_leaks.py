"""Detect when a program prints its own source code, as a traceback or a stray `cat` does."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from tournament.core.entrant import Entrant

_MAX_SOURCE_BYTES = 2 << 20
_MIN_LINE_LENGTH = 8
_NGRAM_LENGTH = 6  # tokens
_TOKEN = re.compile(r"\w+|[^\w\s]")
_LETTER = re.compile(r"[^\W\d_]")
_CODE_PUNCTUATION = frozenset("(){}[];=$")
# Documentation and sample data contain the program's intended output.
_NON_SOURCE_FILENAME = re.compile(
    r"readme.*|.*\.(md|markdown|rst|txt|log|in|out|ans|expected|test)", re.IGNORECASE
)


class SourceLeakDetector:
    def __init__(self, entrant: Entrant) -> None:
        self._entrant = entrant

    def contains_source(self, output: str, public_text: str) -> bool:
        """Return whether `output` contains a source fragment that is not in `public_text`."""
        fragments = set(_iter_fragments(output))
        shared_fragments = fragments and fragments & self._source_fragments
        return bool(shared_fragments and shared_fragments.difference(_iter_fragments(public_text)))

    @cached_property
    def _source_fragments(self) -> set[str]:
        fragments: set[str] = set()
        remaining_bytes = _MAX_SOURCE_BYTES
        for path in self._iter_source_files():
            try:
                with path.open("rb") as file:
                    data = file.read(remaining_bytes)
            except OSError:  # the program could not have read this file either
                continue
            if b"\0" not in data:
                fragments.update(_iter_fragments(data.decode(errors="replace")))
                remaining_bytes -= len(data)
            if not remaining_bytes:
                break
        return fragments

    def _iter_source_files(self) -> Iterator[Path]:
        """Yield source files, shallowest first, so a vendored library can't exhaust the budget."""
        suite_paths = {
            path for file in self._entrant.suite_files for path in (file.path, file.answers)
        }
        walk = os.walk(self._entrant.program) if self._entrant.program else ()
        paths = (Path(directory, name) for directory, _, names in walk for name in names)
        for path in sorted(paths, key=lambda path: (len(path.parts), path)):
            is_source = path not in suite_paths and not _NON_SOURCE_FILENAME.fullmatch(path.name)
            if is_source and path.is_file() and not path.is_symlink():
                yield path


def _iter_fragments(text: str) -> Iterator[str]:
    """Yield the normalized lines of `text`, and the token n-grams that contain code punctuation."""
    for line in text.splitlines():
        if len(line) < _MIN_LINE_LENGTH or not _LETTER.search(line):
            continue
        tokens = _TOKEN.findall(line)
        if len(tokens) > 1:
            yield " ".join(tokens)
        if not _CODE_PUNCTUATION.isdisjoint(tokens):
            ngrams = (
                tokens[start : start + _NGRAM_LENGTH]
                for start in range(len(tokens) - _NGRAM_LENGTH + 1)
            )
            yield from (
                " ".join(ngram) for ngram in ngrams if not _CODE_PUNCTUATION.isdisjoint(ngram)
            )
