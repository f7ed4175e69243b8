"""Load the word list."""

import os
import re
from importlib.util import find_spec
from pathlib import Path

from rules.text import decode_text, normalize_newlines

MAX_BYTES = 50_000_000
# Spreadsheets add quotes and separators.
_FIELD = re.compile(r'[^\s,;"\ufeff\u200b]+')


class WordListError(ValueError):
    """The word list is missing or invalid. The message names the file and the cause."""


def get_default_words_path() -> Path:
    """Return the path of the word list in the kjxqz package."""
    # Locate the package without importing it: its code is not needed and would slow start-up.
    package = find_spec("kjxqz")
    if package is None or package.origin is None:
        raise WordListError("the default word list is missing: install kjxqz, or specify a list")
    return Path(package.origin).with_name("words.txt")


def load_words(path: str | os.PathLike[str]) -> frozenset[str]:
    """Return the upper-case words of `path`, a file with one word per line."""
    name = os.fspath(path)
    try:
        with open(path, "rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise WordListError(f"{name}: can't read the word list: {error.strerror}") from error
    if len(content) > MAX_BYTES:
        raise WordListError(f"{name}: a word list must be at most {MAX_BYTES // 10**6} MB")
    text = normalize_newlines(decode_text(content))
    if "\0" in text:
        raise WordListError(f"{name}: not a text file: save the word list as plain text")
    is_plain = _is_ascii_alphabetic(text.replace("\n", ""))
    words = frozenset(text.upper().split() if is_plain else _parse_annotated_words(text, name))
    if not any(len(word) > 1 for word in words):
        raise WordListError(f"{name}: no words found: expected one word per line")
    return words


def _parse_annotated_words(text: str, name: str) -> list[str]:
    """Return the words in `text`, skipping comments, headings, definitions and non-A-Z entries."""
    entries = [
        (line_number, fields)
        for line_number, line in enumerate(text.split("\n"), 1)
        if (fields := _FIELD.findall(line.partition("#")[0]))
    ]
    single_field_entries = [entry for entry in entries if len(entry[1]) == 1]
    if 2 * len(single_field_entries) > len(entries):
        # A multi-field line is then a heading or a phrase, unless it is an annotated word.
        if len(entries[0][1]) > 1 and entries[0][0] + 1 < entries[1][0]:
            del entries[0]  # a heading before a blank line, even if it looks like an annotated word
        entries = [entry for entry in entries if len(entry[1]) == 1 or _is_annotated(entry[1])]
    else:
        ambiguous = [
            entry for entry in entries if len(entry[1]) > 1 and not _is_annotated(entry[1])
        ]
        if 2 * len(ambiguous) >= len(entries) - len(single_field_entries) > 0:
            raise WordListError(
                f"{name}:{ambiguous[0][0]}: several words on a line: expected one word per line"
            )
        # Everything before the first single or annotated word is a heading.
        start = next(
            (
                line_number
                for line_number, fields in entries
                if len(fields) == 1 or _is_annotated(fields)
            ),
            0,
        )
        entries = [entry for entry in entries if entry[0] >= start]
    words = [fields[0].upper() for _, fields in entries if _is_ascii_alphabetic(fields[0])]
    if 2 * len(words) < len(entries):
        line_number, fields = next(
            entry for entry in entries if not _is_ascii_alphabetic(entry[1][0])
        )
        raise WordListError(
            f"{name}:{line_number}: most lines don't start with a word of the letters A to Z, "
            f"such as {fields[0][:20]!a}"
        )
    return words


def _is_annotated(fields: list[str]) -> bool:
    """Return whether `fields[1:]` is a count, a symbol or a definition rather than more words."""
    word, *rest = fields
    return not rest[0][0].isalpha() or (word.isupper() and not "".join(rest).isupper())


def _is_ascii_alphabetic(word: str) -> bool:
    return word.isascii() and word.encode().isalpha()  # bytes.isalpha is several times faster
