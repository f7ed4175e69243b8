"""Align a section's lines for display, so that one missing or extra line is one mismatch.

Scores and the other reports compare lines by position, as pvcheck does.
"""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import takewhile, zip_longest

from tournament.kinds.pvcheck.matcher import LineComparison, SectionComparison
from tournament.kinds.pvcheck.pairing import pair_lines
from tournament.kinds.pvcheck.tokens import compute_line_difference

_MAX_ALIGNED_LINES = 300  # between the first and last mismatch; difflib is superlinear


def list_aligned_mismatches(
    section: SectionComparison, is_unordered: bool
) -> list[tuple[int, LineComparison]]:
    """Return (index of the actual line, row) pairs, and never more than by position."""
    mismatches = section.get_mismatched_rows()
    if is_unordered or len(mismatches) < 2:
        return mismatches
    aligned_mismatches = []
    for expected_index, actual_index in _pair_changed_lines(section, start=mismatches[0][0]):
        expected = None if expected_index is None else section.expected[expected_index]
        actual = None if actual_index is None else section.actual[actual_index]
        if difference := compute_line_difference(expected or "", actual or ""):
            row = LineComparison(actual, expected, difference, expected_index)
            aligned_mismatches.append((actual_index or 0, row))
    return min(mismatches, aligned_mismatches or mismatches, key=len)


def _pair_changed_lines(
    section: SectionComparison, start: int
) -> Iterator[tuple[int | None, int | None]]:
    """Yield the (expected, actual) indexes, from `start`, of the lines that may differ."""
    expected, actual = section.expected[start:], section.actual[start:]
    differences = map(compute_line_difference, reversed(expected), reversed(actual), strict=False)
    suffix_length = len(list(takewhile(lambda difference: not difference, differences)))
    expected, actual = (lines[: len(lines) - suffix_length] for lines in (expected, actual))
    for expected_start, expected_end, actual_start, actual_end in _find_changes(expected, actual):
        yield from zip_longest(
            range(start + expected_start, start + expected_end),
            range(start + actual_start, start + actual_end),
        )


def _find_changes(expected: Sequence[str], actual: Sequence[str]) -> list[tuple[int, ...]]:
    """Return (expected start, expected end, actual start, actual end) for each changed block."""
    if max(len(expected), len(actual)) > _MAX_ALIGNED_LINES:
        return [(0, len(expected), 0, len(actual))]
    # difflib tests equality, so spell each line like an expected line that it matches.
    pairs = pair_lines(expected, actual)
    spellings = [expected[pairs[i]] if i in pairs else line for i, line in enumerate(actual)]
    opcodes = SequenceMatcher(None, expected, spellings, autojunk=False).get_opcodes()
    return [opcode[1:] for opcode in opcodes if opcode[0] != "equal"]
