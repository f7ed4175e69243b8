"""Compare texts exactly, by words or by lines, and describe where they differ."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from decimal import Decimal
from itertools import chain, zip_longest

from tournament.core.comparison.box_matching import Box, Point, match_boxes
from tournament.core.comparison.numbers import (
    compute_interval,
    format_error_note,
    is_within_tolerance,
    split_numbers,
)
from tournament.core.safe_text import escape_unprintable
from tournament.core.text import find_common_prefix

CONTEXT_LENGTH = 30  # characters on each side of a difference
_WORD = re.compile(r"\S+")

_Line = tuple[str, ...]  # the words of one line


def describe_exact_difference(expected: str, output: str) -> list[str]:
    if expected == output:
        return []
    offset = len(find_common_prefix([expected, output]))
    expected_token, actual_token = expected[offset : offset + 1], output[offset : offset + 1]
    if (
        expected_token.strip() and actual_token.strip()
    ):  # complete words are clearer, as with -3 and -4
        start = offset - len(
            re.split(r"\s", expected[max(offset - CONTEXT_LENGTH, 0) : offset])[-1]
        )
        expected_token, actual_token = (
            text[start : offset + CONTEXT_LENGTH].split()[0] for text in (expected, output)
        )
    summary = f"expected {_describe_token(expected_token)}, got {_describe_token(actual_token)}"
    return [summary, *_format_excerpts(expected, offset, output, offset)]


def are_words_equal(
    expected: Sequence[str], output: Sequence[str], tolerance: float | None
) -> bool:
    if tolerance is None or len(expected) != len(output):
        return expected == output
    return all(_is_same_word(*pair, tolerance) for pair in zip(expected, output, strict=True))


def describe_word_difference(expected: str, output: str, tolerance: float | None) -> list[str]:
    pairs = zip_longest(_iter_words(expected), _iter_words(output), fillvalue=(-1, ""))
    for (expected_offset, expected_word), (output_offset, actual_word) in pairs:
        if not _is_same_word(expected_word, actual_word, tolerance):
            notes = (
                format_error_note(*pair, tolerance)
                for pair in _pair_numbers(expected_word, actual_word)
                if not is_within_tolerance(*pair, tolerance)
            )
            note = next(notes, "")
            summary = (
                f"expected {_describe_token(expected_word)}, got "
                f"{_describe_token(actual_word)}{note}"
            )
            return [summary, *_format_excerpts(expected, expected_offset, output, output_offset)]
    return []


def describe_line_difference(expected: str, output: str, tolerance: float | None) -> list[str]:
    """Describe missing and extra lines, ignoring line order, blank lines and spacing."""
    expected_counts, actual_counts = _count_lines(expected), _count_lines(output)
    missing, extra = (
        list((expected_counts - actual_counts).elements()),
        list((actual_counts - expected_counts).elements()),
    )
    if missing and tolerance is not None:
        missing, extra = _find_unmatched_lines(expected_counts, actual_counts, tolerance)
    messages = []
    for lines, problem, counts in (
        (missing, "is missing", actual_counts),
        (extra, "is not expected", expected_counts),
    ):
        if lines:
            line = lines[0]
            count_note = (
                f" (expected {expected_counts[line]} of it, got {actual_counts[line]})"
                if counts[line]
                else ""
            )
            remainder_note = f"; so too {len(lines) - 1:,} more" if len(lines) > 1 else ""
            messages.append(
                f"the line {quote_text(' '.join(line))} {problem}{count_note}{remainder_note}"
            )
    return messages


def _count_lines(text: str) -> Counter[_Line]:
    return Counter(filter(None, (tuple(line.split()) for line in text.split("\n"))))


def _find_unmatched_lines(
    expected_counts: Counter[_Line], actual_counts: Counter[_Line], tolerance: float
) -> tuple[list[_Line], list[_Line]]:
    """Match lines within `tolerance`. Return the (missing, extra) lines, with at most 1 missing."""
    expected_groups, actual_groups = map(_group_by_template, (expected_counts, actual_counts))
    extra_lines = []
    for template in expected_groups | actual_groups:
        expected_lines, actual_lines = expected_groups[template], actual_groups[template]
        missing_index, extra_indexes = match_boxes(
            [_build_box(numbers, tolerance) for _, numbers in expected_lines],
            [numbers for _, numbers in actual_lines],
        )
        if missing_index is not None:
            return [expected_lines[missing_index][0]], []
        extra_lines += [actual_lines[index][0] for index in extra_indexes]
    return [], extra_lines


def _group_by_template(
    line_counts: Counter[_Line],
) -> defaultdict[Hashable, list[tuple[_Line, Point[Decimal]]]]:
    """Return (line, its numbers) pairs, grouped by the text around the numbers."""
    groups = defaultdict[Hashable, list[tuple[_Line, Point[Decimal]]]](list)
    for line, count in line_counts.items():
        template, numbers = zip(*map(split_numbers, line), strict=True)
        groups[template] += [(line, tuple(chain.from_iterable(numbers)))] * count
    return groups


def _build_box(numbers: Point[Decimal], tolerance: float) -> Box[Decimal]:
    intervals = [compute_interval(number, tolerance) for number in numbers]
    return tuple(lower for lower, _ in intervals), tuple(upper for _, upper in intervals)


def _is_same_word(expected: str, actual: str, tolerance: float | None) -> bool:
    if expected == actual or tolerance is None:
        return expected == actual
    pairs = _pair_numbers(expected, actual)
    return bool(pairs) and all(is_within_tolerance(*pair, tolerance) for pair in pairs)


def _pair_numbers(expected: str, actual: str) -> list[tuple[Decimal, Decimal]]:
    """Return the corresponding numbers of two words, or [] if the text around them differs."""
    expected_text, expected_numbers = split_numbers(expected)
    actual_text, actual_numbers = split_numbers(actual)
    if expected_text != actual_text:
        return []
    return list(zip(expected_numbers, actual_numbers, strict=True))


def _format_excerpts(
    expected: str, expected_offset: int, output: str, output_offset: int
) -> Iterator[str]:
    """Yield an excerpt of each non-blank text around its offset. An offset of -1 means the end."""
    for side, text, offset in (
        ("expected", expected, expected_offset),
        ("output", output, output_offset),
    ):
        if text.strip():
            yield (
                f"{side:>8} {_format_excerpt(text, offset if offset >= 0 else len(text.rstrip()))}"
            )


def quote_text(text: str, width: int = 2 * CONTEXT_LENGTH) -> str:
    return f"'{format_inline(text, width)}'"


def format_inline(text: str, width: int = 2 * CONTEXT_LENGTH) -> str:
    """Return `text` truncated to `width` characters, on one line, with unprintables escaped."""
    # Escape invisible characters too, or two different words could look identical.
    escaped = escape_unprintable(text[:width])
    is_displayable = (
        str.isprintable
        if unicodedata.is_normalized("NFC", escaped)
        else _is_printable_base_character
    )
    escaped = "".join(c if is_displayable(c) else ascii(c)[1:-1] for c in escaped)
    return f"{escaped}{'...' if len(text) > width else ''}"


def _is_printable_base_character(character: str) -> bool:
    return character.isprintable() and not unicodedata.combining(character)


def _describe_token(token: str) -> str:
    return quote_text(token) if token else "the end of the output"


def _iter_words(text: str) -> Iterator[tuple[int, str]]:
    return ((word.start(), word[0]) for word in _WORD.finditer(text))


def _format_excerpt(text: str, offset: int) -> str:
    """Return the line number and up to `CONTEXT_LENGTH` characters on each side of `offset`."""
    line_start = text.rfind("\n", 0, offset) + 1
    start = max(line_start, offset - CONTEXT_LENGTH)
    after = text[offset : offset + CONTEXT_LENGTH + 1].partition("\n")[0]
    excerpt = escape_unprintable(text[start:offset] + after[:CONTEXT_LENGTH])
    line_number = text.count("\n", 0, offset) + 1
    return (
        f"line {line_number}: "
        f"{'...' * (start > line_start)}{excerpt}{'...' * (len(after) > CONTEXT_LENGTH)}"
    )
