"""The CSV files: the same results always give the same bytes."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import pandas as pd

from tournament.core.safe_text import escape_csv_cell
from tournament.core.text import decode_output
from tournament.core.verdict import Verdict
from tournament.grading.results import Results, ReviewItem
from tournament.grading.scoring.standings import (
    BALANCED_COLUMNS,
    METADATA_COLUMNS,
    POINTS_COLUMNS,
    is_balanced,
)
from tournament.report.formatting import format_number, truncate_text

MAX_CELL_LENGTH = 1000

CsvRow = Sequence[str | float | None]


def write_csv(path: Path, header: CsvRow, rows: Iterable[CsvRow]) -> None:
    _write_escaped_rows(path, _format_cells(header), map(_format_cells, rows))


def write_csv_with_raw_column(
    path: Path, header: CsvRow, rows: Iterable[Sequence[str]], raw_index: int
) -> None:
    """Write a CSV file whose column `raw_index` is not escaped. It must hold no student's text."""
    # A lone hyphen, which is Moodle's empty date, is no formula.
    escaped_rows = (
        [
            cell if index == raw_index or cell == "-" else escape_csv_cell(cell)
            for index, cell in enumerate(row)
        ]
        for row in rows
    )
    _write_escaped_rows(path, _format_cells(header), escaped_rows)


def write_scores(path: Path, standings: pd.DataFrame) -> None:
    """Write scores.csv: each student's rank and points, sorted by rank."""
    score_columns = (
        (*POINTS_COLUMNS, *BALANCED_COLUMNS) if is_balanced(standings) else POINTS_COLUMNS
    )
    columns = ["rank", "entrant", *(column.name for column in score_columns)]
    ranked = select_students(standings).reset_index().sort_values(["rank", "entrant"])
    write_csv(path, columns, ranked[columns].itertuples(index=False))


def write_matrix(path: Path, results: Results) -> None:
    """Write matrix.csv: the failure count of each program (row) on each suite (column)."""
    matrix = results.failures_by_suite.sort_index().sort_index(axis="columns")
    counts = matrix.to_numpy(dtype="int64").tolist()
    rows = ([escape_csv_cell(name), *row] for name, row in zip(matrix.index, counts, strict=True))
    _write_escaped_rows(path, _format_cells(["implementation", *matrix.columns]), rows)


def write_failures(path: Path, results: Results) -> None:
    """Write failures.csv: one row for each case that a program failed."""
    header = ("implementation", "suite", "case", "verdict", "expected", "got")
    _write_escaped_rows(path, header, _iter_failure_rows(results))


def write_review(path: Path, review_items: Sequence[ReviewItem]) -> None:
    """Write review.csv: one row for each of `review_items`."""

    def build_row(review_item: ReviewItem) -> CsvRow:
        leading_cells = (review_item.topic, review_item.suite, review_item.detail)
        if (case := review_item.case) is None:
            return (*leading_cells, *[None] * (len(header) - len(leading_cells)))
        answers = (
            truncate_text(text or "", MAX_CELL_LENGTH) for text in (case.claimed, case.expected)
        )
        input_text = truncate_text(
            decode_output(case.input.stdin[: 4 * MAX_CELL_LENGTH + 8]), MAX_CELL_LENGTH
        )
        trailing_cells = (
            review_item.uphold_ruling,
            "; ".join(review_item.other_topics),
            review_item.points,
            input_text,
        )
        return (
            *leading_cells,
            case.number,
            case.id,
            case.file,
            case.line,
            *answers,
            *trailing_cells,
        )

    header = (
        *("topic", "suite", "detail", "case", "id", "file", "line", "claimed", "expected"),
        *("ruling", "other_topics", "points", "input"),
    )
    write_csv(path, header, map(build_row, review_items))


def write_cases(path: Path, results: Results) -> None:
    """Write cases.csv: every case with the id that a ruling needs. A malformed case has no id."""
    rows = (
        (
            case.suite,
            case.number,
            case.id if case.identity else "",
            case.file,
            case.line,
            case.title,
            case.status,
            case.reason,
        )
        for _, suite in sorted(results.suites.items())
        for case in suite
    )
    write_csv(path, ("suite", "case", "id", "file", "line", "title", "status", "reason"), rows)


def write_gradebook(path: Path, results: Results) -> None:
    """Write gradebook.csv: one row for each member of each student entrant."""
    entrants = {entrant.name: entrant for entrant in results.entrants}
    student_scores = (
        select_students(results.standings).drop(columns=list(METADATA_COLUMNS)).sort_index()
    )
    rows = []
    for name, *values in student_scores.itertuples():
        late = "yes" if entrants[name].is_late or entrants[name].days_late else "no"
        values = [None if pd.isna(value) else value for value in values]
        status = str(results.standings.at[name, "status"])
        reason = adjustment.reason if (adjustment := entrants[name].adjustment) else ""
        for member in entrants[name].members:
            rows.append(
                (
                    name,
                    member.id,
                    member.email,
                    late,
                    *values,
                    member.name,
                    member.username,
                    status,
                    reason,
                )
            )
    header = (
        "name",
        "id",
        "email",
        "late",
        *student_scores.columns,
        "member",
        "username",
        "status",
        "adjustment_reason",
    )
    write_csv(path, header, rows)


def select_students(standings: pd.DataFrame) -> pd.DataFrame:
    return standings[~standings["staff"]]


def _iter_failure_rows(results: Results) -> Iterator[Sequence[object]]:
    """Yield the rows of failures.csv, with the cells already escaped."""

    # There may be millions of rows but few distinct cells, so cache the escaping.
    @lru_cache(maxsize=1 << 14)
    def format_cell(prefix: str) -> str:
        return escape_csv_cell(truncate_text(prefix, MAX_CELL_LENGTH))

    prefix_length = MAX_CELL_LENGTH + 2  # long enough for `truncate_text` to detect truncation
    labels = {verdict.value: verdict.label for verdict in Verdict}
    cases = [
        (
            escape_csv_cell(scored_case.suite),
            scored_case.number,
            format_cell((scored_case.expected or "")[:prefix_length]),
        )
        for scored_case in results.cases
    ]
    for name, program_result in sorted(results.program_results.items()):
        implementation, failed_indexes = escape_csv_cell(name), program_result.failed_indexes
        verdicts = program_result.verdicts[failed_indexes].tolist()
        for index, verdict in zip(failed_indexes.tolist(), verdicts, strict=True):
            suite, case, expected = cases[index]
            actual = format_cell(program_result.observations[index].output[:prefix_length])
            yield implementation, suite, case, labels[verdict], expected, actual


def _format_cells(row: CsvRow) -> list[str]:
    return [
        ""
        if value is None
        else escape_csv_cell(value)
        if isinstance(value, str)
        else format_number(value)
        for value in row
    ]


def _write_escaped_rows(
    path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]
) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        writer.writerows(rows)
