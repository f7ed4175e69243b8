"""Detect an output that contains the expected answer in the wrong format."""

import re
from collections.abc import Container, Sequence
from decimal import Decimal
from enum import Enum

from tournament.grading.results import ProgramResult

_MAX_TEXT_LENGTH = 20_000  # characters; longer outputs are not analysed
_NUMBER = re.compile(r"(-?[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?(?:[eE][-+]?[0-9]{1,3}\b)?)")
_TOKEN = re.compile(rf"{_NUMBER.pattern[1:-1]}|[^\W\d]+|\S")
_LETTERS = re.compile(r"[^\W\d]+")
_MIN_MATCHING_DIGITS = 5  # significant digits that must agree for a difference to count as rounding


class OutputFormatError(Enum):
    """Each value completes "It ..."."""

    SPACING = "prints the right answer with the wrong spaces or line breaks"
    LETTER_CASE = "prints the right answer in the wrong letter case"
    PUNCTUATION = "prints the right answer with the wrong punctuation"
    NUMBER_FORMAT = "writes the right numbers in another way, such as 14.0 for 14"
    DECIMALS = "rounds to the wrong number of decimal places"
    ROUNDING = "is off in the last digits of a number, as by rounding or too little precision"
    OVERFLOW = "overflows 32 bits: its number differs from the right one by a multiple of 2^32"
    TEXT_BEFORE = "prints the right answer after other text, such as a prompt, banner or label"
    TEXT_AFTER = "prints the right answer and then more text"
    TEXT_INTERLEAVED = "prints the right answer mixed with other text, such as prompts or labels"
    WORDING = "prints the right numbers with the wrong words around them"
    LINE_ORDER = "prints the right lines in the wrong order"
    LINES_BEFORE = "prints lines before its answer, such as a banner, a prompt or debugging output"
    LINES_AFTER = "prints lines after its answer, such as a farewell or debugging output"
    NO_NEWLINES = "prints no newline after an answer, so its answers run together"


def classify_format_error(
    expected: str, output: str, answer_words: Container[str]
) -> OutputFormatError | None:
    """Return the format error that explains how `output` differs from `expected`, or None.

    `answer_words` are the words that occur in any expected answer. An extra word from that set is
    not treated as a prompt.
    """
    if len(expected) + len(output) > _MAX_TEXT_LENGTH or expected == output:
        return None
    if expected.isdigit() and output.isdigit() and len(expected) < 9 and output[0] != "0":
        return None  # fast path for the most common type of wrong answer
    expected_tokens, actual_tokens = _TOKEN.findall(expected), _TOKEN.findall(output)
    if "".join(expected_tokens) == "".join(actual_tokens):
        return OutputFormatError.SPACING
    if not expected_tokens or not actual_tokens:
        return None
    if expected.casefold().split() == output.casefold().split():
        return OutputFormatError.LETTER_CASE
    if len(expected_tokens) == len(actual_tokens) and (
        format_error := _classify_number_errors(expected_tokens, actual_tokens)
    ):
        return format_error
    if _strip_punctuation(expected_tokens) == _strip_punctuation(actual_tokens) != []:
        return OutputFormatError.PUNCTUATION
    if format_error := _classify_extra_text(expected_tokens, actual_tokens, answer_words):
        return format_error
    if sorted(expected.splitlines()) == sorted(output.splitlines()):
        return OutputFormatError.LINE_ORDER
    return OutputFormatError.WORDING if _is_reworded(expected, output, answer_words) else None


def has_concatenated_answers(program_result: ProgramResult) -> bool:
    """Return whether the output attributed to one stream case is several answers concatenated."""
    for index, launch_cases in program_result.launch_cases.items():
        output = "".join(program_result.observations[index].output.split())
        # Compare only the first 3 answers, so that a second bug does not mask this one.
        if len(launch_cases) > 1 and output.startswith(
            "".join(c.expected or "" for c in launch_cases[:3])
        ):
            return True
    return False


def classify_extra_lines(output: str, answers: Container[str]) -> OutputFormatError | None:
    """Return whether the extra lines of a multi-line `output` precede or follow its answer.

    Returns None unless exactly one line is in `answers`.
    """
    lines = output.split("\n")
    answer_indexes = [index for index, line in enumerate(lines) if line in answers]
    if len(lines) < 2 or len(answer_indexes) != 1:
        return None
    return (
        OutputFormatError.LINES_AFTER if answer_indexes == [0] else OutputFormatError.LINES_BEFORE
    )


def extract_words(text: str) -> list[str]:
    return _LETTERS.findall(text[:_MAX_TEXT_LENGTH])


def _strip_punctuation(tokens: Sequence[str]) -> list[str]:
    return [token for token in tokens if token not in ".,:;!'\""]


def _classify_number_errors(
    expected_tokens: Sequence[str], actual_tokens: Sequence[str]
) -> OutputFormatError | None:
    """Return the format error of token lists that differ only in numbers, or None."""
    format_errors = set()
    for expected_token, actual_token in zip(expected_tokens, actual_tokens, strict=True):
        if expected_token != actual_token:
            are_numbers = _NUMBER.fullmatch(expected_token) and _NUMBER.fullmatch(actual_token)
            if not are_numbers or not (
                format_error := _classify_number_error(expected_token, actual_token)
            ):
                # A value computed from an overflowed number can be arbitrarily wrong.
                return (
                    OutputFormatError.OVERFLOW
                    if OutputFormatError.OVERFLOW in format_errors
                    else None
                )
            format_errors.add(format_error)
    return next(
        format_error
        for format_error in reversed(OutputFormatError)
        if format_error in format_errors
    )


def _classify_number_error(expected: str, output: str) -> OutputFormatError | None:
    """Return the format error that explains two different number tokens, or None."""
    if len(expected) + len(output) > 100:
        return None
    expected_value, actual_value = (Decimal(text.replace(",", "")) for text in (expected, output))
    if expected_value == actual_value:
        return OutputFormatError.NUMBER_FORMAT
    error = abs(expected_value - actual_value)
    # The unit of each number's last digit, e.g. 0.01 for 2.50.
    units = [
        Decimal(1).scaleb(int(value.as_tuple().exponent))
        for value in (expected_value, actual_value)
    ]
    if units == [1, 1]:
        overflows = (
            abs(expected_value) >= 1 << 31
            and (int(expected_value) - int(actual_value)) % (1 << 32) == 0
        )
        return OutputFormatError.OVERFLOW if overflows else None
    if units[0] != units[1]:
        return OutputFormatError.DECIMALS if error < max(units) else None
    is_close = error * 10**_MIN_MATCHING_DIGITS < abs(expected_value) and error < 1
    return OutputFormatError.ROUNDING if error == units[0] or is_close else None


def _classify_extra_text(
    expected: Sequence[str], actual: Sequence[str], answer_words: Container[str]
) -> OutputFormatError | None:
    """Return the position of the extra text if `actual` is `expected` plus a prompt, or None."""
    extra_count = len(actual) - len(expected)
    if extra_count <= 0:
        return None
    if actual[extra_count:] == expected:
        format_error, extra_tokens = OutputFormatError.TEXT_BEFORE, actual[:extra_count]
    elif actual[:-extra_count] == expected:
        format_error, extra_tokens = OutputFormatError.TEXT_AFTER, actual[-extra_count:]
    else:
        format_error, extra_tokens, matched_count = OutputFormatError.TEXT_INTERLEAVED, [], 0
        for token in actual:
            if matched_count < len(expected) and token == expected[matched_count]:
                matched_count += 1
            else:
                extra_tokens.append(token)
        if matched_count < len(expected):
            return None
    words = [token for token in extra_tokens if token.isalpha()]
    if format_error is OutputFormatError.TEXT_INTERLEAVED and any(
        map(_NUMBER.fullmatch, extra_tokens)
    ):
        return None  # a long list of numbers can contain the expected ones by chance
    if not words:
        return format_error if set(extra_tokens) <= set(">?$:=*#") else None
    return format_error if any(word not in answer_words for word in words) else None


def _is_reworded(expected: str, output: str, answer_words: Container[str]) -> bool:
    """Return whether `output` has the expected numbers, with unknown words or with no words."""
    numbers = _NUMBER.findall(expected)
    if not numbers or numbers != _NUMBER.findall(output):
        return False
    expected_words, actual_words = set(extract_words(expected)), set(extract_words(output))
    is_unlabelled = bool(expected_words) and not actual_words
    return is_unlabelled or any(word not in answer_words for word in actual_words - expected_words)
