"""The terminal report. Each verbosity level includes the output of the lower levels."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tournament.core.safe_text import escape_unprintable
from tournament.kinds.pvcheck.matcher import SectionComparison, describe_mismatch
from tournament.kinds.pvcheck.runner import (
    TEMP_FILE_PLACEHOLDER,
    ExecutionCode,
    PvcheckGrade,
    PvcheckResult,
)

ERRORS, WARNINGS, SUCCESSES, CONTEXT, EVERYTHING = range(5)
PROGRAM_LABEL = "<program>"
MAX_INPUT_LINES = 5
COLUMN_WIDTH = 30
_COLOURS = {ERRORS: 31, WARNINGS: 33, SUCCESSES: 32}

ReportLine = tuple[int, str]  # (minimum verbosity, text)


class TextReport(NamedTuple):
    verbosity: int
    max_errors: int
    use_colour: bool

    def format_test(self, result: PvcheckResult, is_first: bool) -> str:
        return self._render_lines(self._iter_test_lines(result, is_first))

    def format_summary(self, results: Sequence[PvcheckResult]) -> str:
        return self._render_lines(_iter_summary_lines(results)) if len(results) > 1 else ""

    def _render_lines(self, lines: Iterator[ReportLine]) -> str:
        return "".join(
            f"\x1b[{_COLOURS[level]}m{escape_unprintable(text)}\x1b[0m\n"
            if self.use_colour and level in _COLOURS
            else f"{escape_unprintable(text)}\n"
            for level, text in lines
            if level <= self.verbosity
        )

    def _iter_test_lines(self, result: PvcheckResult, is_first: bool) -> Iterator[ReportLine]:
        test = result.test
        if not is_first:
            yield CONTEXT, "-" * 2 * COLUMN_WIDTH
        if test.title is not None:
            yield CONTEXT, f"Test: {test.title}"
        yield CONTEXT, f"Command: {format_command_line(result)}"
        yield from self._iter_block_lines("Input", test.input or "")
        yield from self._iter_block_lines("Temporary file", test.file or "")
        if self.verbosity >= EVERYTHING and result.output:
            yield EVERYTHING, "Output:"
            yield from ((EVERYTHING, f"> {line}") for line in result.output.splitlines())
        if result.code is not ExecutionCode.RAN:
            yield ERRORS, result.message
            return
        if not result.sections:
            yield SUCCESSES, f"{PROGRAM_LABEL}: OK (it ran cleanly, and no output is expected)"
        for name, section in result.sections.items():
            if section is None:
                yield WARNINGS, f"{name}: missing section"
                continue
            yield from (
                (level, f"{name}: {text}") for level, text in self._iter_verdict_lines(section)
            )
            if self.verbosity >= EVERYTHING:
                yield from _iter_side_by_side_lines(section)

    def _iter_block_lines(self, label: str, text: str) -> Iterator[ReportLine]:
        lines = text.split("\n")[:-1]
        if len(lines) > MAX_INPUT_LINES and self.verbosity < EVERYTHING:
            lines[MAX_INPUT_LINES - 1 :] = [f"({len(lines) - MAX_INPUT_LINES + 1} more lines)"]
        if lines:
            yield CONTEXT, f"{label}:"
            yield from ((CONTEXT, f"    {line}") for line in lines)

    def _iter_verdict_lines(self, section: SectionComparison) -> Iterator[ReportLine]:
        mismatched_rows = section.get_mismatched_rows()
        if not mismatched_rows:
            yield SUCCESSES, "OK"
            return
        expected_count, actual_count = len(section.expected), len(section.actual)
        if expected_count != actual_count:
            yield ERRORS, f"wrong number of lines: expected {expected_count}, got {actual_count}"
        reported_rows = (
            mismatched_rows
            if len(mismatched_rows) < self.max_errors
            else mismatched_rows[: self.max_errors - 1]
        )
        yield from ((ERRORS, describe_mismatch(*row)) for row in reported_rows)
        if len(reported_rows) < len(mismatched_rows):
            yield ERRORS, f"bad lines not listed: {len(mismatched_rows) - len(reported_rows)}"
        if actual_count and all(row.actual is None for _, row in mismatched_rows):
            yield WARNINGS, "every line printed is right, but there are too few"


def format_command_line(result: PvcheckResult) -> str:
    return " ".join(
        argument if argument == TEMP_FILE_PLACEHOLDER else shlex.quote(argument)
        for argument in result.command_line
    )


def count_grades(results: Sequence[PvcheckResult]) -> dict[str, tuple[int, ...]]:
    """Return (successes, warnings, errors) by section name, followed by the program's totals."""
    counts: dict[str, Counter[PvcheckGrade]] = defaultdict(Counter)
    for result in results:
        for name in result.sections:
            counts[name][result.get_section_grade(name)] += 1
    counts[PROGRAM_LABEL] = Counter(result.grade for result in results)
    return {name: tuple(count[grade] for grade in PvcheckGrade) for name, count in counts.items()}


def _iter_summary_lines(results: Sequence[PvcheckResult]) -> Iterator[ReportLine]:
    counts = count_grades(results)
    width = max(map(len, counts))
    yield CONTEXT, "=" * 2 * COLUMN_WIDTH
    yield CONTEXT, f"{'Summary':{width}}  successes  warnings  errors"
    for name, (successes, warnings, errors) in counts.items():
        yield CONTEXT, f"{name:{width}}  {successes:9}  {warnings:8}  {errors:6}"


def _iter_side_by_side_lines(section: SectionComparison) -> Iterator[ReportLine]:
    yield EVERYTHING, f"{'expected':{COLUMN_WIDTH}}| actual"
    for row in section.rows:
        expected_cell, actual_cell = (
            escape_unprintable(line or "(no line)")[:COLUMN_WIDTH]
            for line in (row.expected, row.actual)
        )
        yield EVERYTHING, f"{expected_cell:{COLUMN_WIDTH}}| {actual_cell}"
