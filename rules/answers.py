"""Parse answer files: one line per case, holding a non-negative integer or `illegal`."""

import re
from typing import NamedTuple

from rules.text import normalize_newlines

ILLEGAL = "illegal"
_ANSWER = re.compile(rf"0*([0-9]{{1,9}})|{ILLEGAL}")
_IGNORED_CHARACTERS = re.compile(
    "[\ufeff\u200b\x1a]"
)  # BOMs of concatenated files, and the DOS EOF marker


class AnswerLine(NamedTuple):
    line: int
    text: str
    answer: str | None  # None if `text` is not a valid answer


def normalize_answer(text: str) -> str | None:
    """Return the answer in `text` as a program must print it, or None if it is invalid."""
    match = _ANSWER.fullmatch(text.strip().lower())
    return (match[1] or ILLEGAL) if match else None


def read_answers(text: str) -> list[AnswerLine]:
    """Parse each line of `text` that is non-empty after its comment is removed."""
    return [
        AnswerLine(line_number, content, normalize_answer(content))
        for line_number, line in enumerate(
            _IGNORED_CHARACTERS.sub("", normalize_newlines(text)).split("\n"), 1
        )
        if (content := line.partition("#")[0].strip())
    ]
