"""Moodle's offline grading worksheet, whose headings are in the instructor's language.

Columns are therefore identified by their content and by Moodle's fixed column order.
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from tournament.core.entrant import Member
from tournament.core.errors import UsageError
from tournament.course.spreadsheet import get_assumed_encoding, read_rows

_PARTICIPANT_PATTERN = re.compile(r"\s*[^\d,;\t|]+?(?P<number>[0-9]{1,20})\s*")
_POSITIVE_NUMBER_PATTERN = re.compile(r"\s*[1-9][0-9]*(?:[.,][0-9]+)?\s*")
_MIN_COLUMNS = 4
_COMMENTS_HEADING = "Feedback comments"


@dataclass(frozen=True)
class Worksheet:
    headings: list[str]
    rows: Mapping[str, list[str]]  # by participant ID
    grade_column_index: int  # the next column contains the maximum grade

    @property
    def max_grade(self) -> float:
        return float(self._max_grade_text.replace(",", "."))

    @property
    def decimal_mark(self) -> str:
        return "," if "," in self._max_grade_text else "."

    @property
    def comments_column_index(self) -> int:
        """The index of the feedback comments, which Moodle puts last if they are enabled."""
        if _COMMENTS_HEADING in self.headings:
            return self.headings.index(_COMMENTS_HEADING)
        return max(index for index, heading in enumerate(self.headings) if heading)

    @property
    def _max_grade_text(self) -> str:
        return next(iter(self.rows.values()))[self.grade_column_index + 1]

    def list_participants(self, downloaded_names: Collection[str]) -> list[tuple[Member, str]]:
        """Return (member, team name) pairs. `downloaded_names` are those in Moodle's download."""
        columns = [
            [" ".join(row[column_index].split()) for row in self.rows.values()]
            for column_index in range(self.grade_column_index)
        ]
        blank_column = [""] * len(self.rows)
        # Under blind marking, column 1 contains the status instead of the name.
        has_names = self.headings[1] != "Status" and len(set(columns[1])) * 2 > len(blank_column)
        emails = next(
            (cells for cells in columns if any("@" in cell for cell in cells)), blank_column
        )
        teams = next(
            (
                cells
                for heading, cells in list(zip(self.headings, columns, strict=False))[2:]
                if heading.strip().casefold() == "group"
                or any(cell.replace("_", " ") in downloaded_names for cell in cells if cell)
            ),
            blank_column,
        )
        names = columns[1] if has_names and columns[1] is not emails else blank_column
        return [
            (Member(name, email=email, moodle_id=participant_id), team)
            for participant_id, name, email, team in zip(
                self.rows, names, emails, teams, strict=True
            )
        ]


def read_worksheet(path: Path, encoding: str | None = None) -> Worksheet:
    """Parse the worksheet at `path` and locate its grade column. Raise `UsageError` if invalid."""
    all_rows = read_rows(path, _score_header_row, encoding)
    if not any(_PARTICIPANT_PATTERN.fullmatch(row.cells[0]) for row in all_rows):
        raise UsageError(
            f"{path}: not a Moodle grading worksheet, whose rows start like Participant 501; "
            'in the assignment, choose "Download grading worksheet"'
        )
    header_row, *data_rows = all_rows
    if _COMMENTS_HEADING in header_row.cells and not encoding and get_assumed_encoding(path):
        # Moodle would save wrongly decoded comments, and keeps its own if the column is absent.
        comments_index = header_row.cells.index(_COMMENTS_HEADING)
        if not all(row.cells[comments_index].isascii() for row in data_rows):
            for row in all_rows:
                del row.cells[comments_index]
    rows: dict[str, list[str]] = {}
    for row in data_rows:
        if not (match := _PARTICIPANT_PATTERN.fullmatch(row.cells[0])):
            raise UsageError(f"{path}, line {row.line_number}: must start like Participant 501")
        if rows.setdefault(match["number"], row.cells) != row.cells:
            raise UsageError(f"{path}, line {row.line_number}: {row.cells[0]} is listed twice")
    # The maximum grade is the last column with the same number in every row.
    for column_index in reversed(range(_MIN_COLUMNS - 1, len(header_row.cells))):
        [(majority_value, count)] = Counter(
            row.cells[column_index] for row in data_rows
        ).most_common(1)
        if _POSITIVE_NUMBER_PATTERN.fullmatch(majority_value) and count * 2 > len(data_rows):
            if mismatched_row := next(
                (row for row in data_rows if row.cells[column_index] != majority_value), None
            ):
                raise UsageError(
                    f"{path}, line {mismatched_row.line_number}: {header_row.cells[column_index]} "
                    f"is not {majority_value}"
                )
            return Worksheet(header_row.cells, rows, column_index - 1)
    raise UsageError(
        f"{path}, line {header_row.line_number}: no column has the same maximum grade in every "
        f"row; "
        "the assignment must be graded in points, not on a scale"
    )


def _score_header_row(cells: list[str]) -> int:
    """Return the number of distinct text cells, or 0 if `cells` can't be the header row."""
    text_cells = {cell for cell in cells if any(map(str.isalpha, cell))}
    is_participant = any(_PARTICIPANT_PATTERN.match(cell) for cell in cells[:1])
    return len(text_cells) if len(text_cells) >= _MIN_COLUMNS and not is_participant else 0
