"""Compare a program's output with the sections that a test expects."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

from tournament.kinds.pvcheck.grammar import parse_output_sections
from tournament.kinds.pvcheck.suite import ExpectedOutput
from tournament.kinds.pvcheck.tokens import compute_line_difference
lazy from tournament.core.comparison import quote_text
lazy from tournament.kinds.pvcheck.pairing import pair_lines


class LineComparison(NamedTuple):
    """An actual line and the corresponding expected line. Either may be None."""

    actual: str | None
    expected: str | None
    difference: float
    expected_index: int | None = None  # index of `expected` in its section, for a mismatch


class SectionComparison(NamedTuple):
    """The line-by-line comparison of one printed section with the expected section."""

    expected: Sequence[str]
    actual: Sequence[str]
    rows: Sequence[LineComparison]

    @property
    def difference(self) -> float:
        return sum(row.difference for row in self.rows)

    @property
    def is_match(self) -> bool:
        return not self.difference

    def get_mismatched_rows(self) -> list[tuple[int, LineComparison]]:
        return [(index, row) for index, row in enumerate(self.rows) if row.difference]


def compare_sections(expected: ExpectedOutput, output: str) -> dict[str, SectionComparison | None]:
    """Return each expected section's comparison by name; None for one missing from `output`."""
    actual_sections = parse_output_sections(output, expected.sections)
    comparisons: dict[str, SectionComparison | None] = dict.fromkeys(expected.sections)
    for name, lines in expected.sections.items():
        if name in actual_sections:
            compare_lines = (
                _compare_unordered_lines if name in expected.unordered else _compare_ordered_lines
            )
            comparisons[name] = SectionComparison(
                lines, actual_sections[name], compare_lines(lines, actual_sections[name])
            )
    return comparisons


def are_all_sections_matching(comparisons: Mapping[str, SectionComparison | None]) -> bool:
    return all(section and section.is_match for section in comparisons.values())


def describe_mismatch(index: int, row: LineComparison, width: int = 200) -> str:
    """Describe the mismatch in `row`, truncating each quoted line to `width`."""
    actual, expected = quote_text(row.actual or "", width), quote_text(row.expected or "", width)
    if row.actual is None:
        return f"missing line: expected {expected}"
    if row.expected is None:
        return f"line {index + 1} is unexpected: got {actual}"
    return f"line {index + 1} is wrong: expected {expected}, got {actual}"


def _compare_ordered_lines(expected: Sequence[str], actual: Sequence[str]) -> list[LineComparison]:
    return [
        LineComparison(
            actual_line,
            expected_line,
            compute_line_difference(expected_line, actual_line)
            if actual_line and expected_line
            else 1.0,
            index,
        )
        for index, (actual_line, expected_line) in enumerate(zip_longest(actual, expected))
    ]


def _compare_unordered_lines(
    expected: Sequence[str], actual: Sequence[str]
) -> list[LineComparison]:
    if sorted(expected) == sorted(actual):
        return [LineComparison(line, line, 0.0) for line in actual]
    pairs = pair_lines(expected, actual)
    paired_indexes = set(pairs.values())
    return [
        LineComparison(line, expected[pairs[index]], 0.0)
        if index in pairs
        else LineComparison(line, None, 1.0)
        for index, line in enumerate(actual)
    ] + [
        LineComparison(None, line, 1.0, index)
        for index, line in enumerate(expected)
        if index not in paired_indexes
    ]
