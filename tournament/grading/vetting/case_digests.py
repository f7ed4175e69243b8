"""Digests that are equal for cases that differ only in whitespace or file names."""

import hashlib
import re
from collections.abc import Callable, Iterable

from tournament.core.case import Case, Input
from tournament.core.kind import Kind
from tournament.core.text import decode_output, encode_output

_SPACE_BESIDE_PUNCTUATION = re.compile(r"(?<!\w) | (?!\w)")


def hash_input_words(case_input: Input) -> str:
    """Return a digest of the whitespace-separated words in stdin, the arguments and the files."""
    return _hash_normalized_input(case_input, _normalize_whitespace)


def hash_input_ignoring_layout(case_input: Input) -> str:
    """Return a digest like `hash_input_words` that also ignores spaces around punctuation."""
    return _hash_normalized_input(case_input, _strip_layout)


def hash_case_input(case: Case, kind: Kind) -> str:
    """Return a digest of the case's input that ignores file names and whitespace layout.

    Stored rounds and the watermarks in downloads contain this digest, so it must not change.
    """
    if not kind.free_text:  # the kind has canonicalised the case, so its identity suffices
        return _hash_lines([case.identity])
    return hash_input_ignoring_layout(case.comparable_input)


def hash_case_answer(case: Case) -> str:
    """Return a digest of the expected output, files and exit status. Stored rounds contain it."""
    texts = [case.expected or "", *(decode_output(content) for _, content in case.expected_files)]
    return _hash_lines([str(case.exit_status), *map(_strip_layout, texts)])


def _hash_normalized_input(case_input: Input, normalize: Callable[[str], str]) -> str:
    files = sorted(normalize(decode_output(content)) for _, content in case_input.files)
    return _hash_lines(
        [normalize(decode_output(case_input.stdin)), normalize(" ".join(case_input.args)), *files]
    )


def _normalize_whitespace(text: str) -> str:
    return " ".join(text.split())


def _strip_layout(text: str) -> str:
    return _SPACE_BESIDE_PUNCTUATION.sub("", _normalize_whitespace(text))


def _hash_lines(lines: Iterable[str]) -> str:
    return hashlib.blake2b(encode_output("\n".join(lines)), digest_size=10).hexdigest()
