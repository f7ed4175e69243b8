"""Read a CSV file exported by a spreadsheet or a course system."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tournament.core.comparison import quote_text
from tournament.core.errors import UsageError
from tournament.core.text import UNICODE_ENCODINGS, decode_with_encoding, read_bytes

MAX_ROWS = 100_000
_MAX_HEADER_SEARCH_LINES = 30
_MAX_HEADER_LENGTH = 100_000


@dataclass(frozen=True)
class SpreadsheetRow:
    line_number: int
    cells: list[str]


def read_rows(
    path: Path, score_header: Callable[[list[str]], int], encoding: str | None = None
) -> list[SpreadsheetRow]:
    """Return the header row and the non-empty rows after it, or [] if there is no header.

    `score_header` rates how much a row resembles the header. The highest-scoring row determines
    the separator, and any lines before it are skipped. `encoding` applies if it is not Unicode.
    """
    content = read_bytes(path, str(path))
    if content.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise UsageError(f"{path}: a binary spreadsheet file; save it as CSV")
    text, used_encoding = decode_with_encoding(content, encoding)
    if not used_encoding:
        raise UsageError(
            f"{path}: not valid {encoding or 'text'}; save it as UTF-8, or correct the setting "
            "encoding"
        )
    lines = io.StringIO(text, newline="").readlines()
    best_score, header_index, separator = 0, 0, ","
    for candidate in ",;\t|":
        for index, line in enumerate(lines[:_MAX_HEADER_SEARCH_LINES]):
            truncated_lines = [line[:_MAX_HEADER_LENGTH]]
            cells = next(csv.reader(truncated_lines, delimiter=candidate, skipinitialspace=True))
            if (score := score_header(cells)) > best_score:
                best_score, header_index, separator = score, index, candidate
    return _parse_rows(path, lines, header_index, separator) if best_score else []


def get_assumed_encoding(path: Path) -> str | None:
    """Return the encoding in which `path` is read by default, or None if it is Unicode."""
    _, encoding = decode_with_encoding(read_bytes(path, str(path)))
    return None if encoding in UNICODE_ENCODINGS else encoding


def iter_encoding_warnings(path: Path, cells: Iterable[str]) -> Iterator[str]:
    """Yield a warning if `path` is not Unicode, with the first of its `cells` that is affected."""
    affected_cell = next((cell for cell in cells if not cell.isascii()), None)
    if affected_cell and (encoding := get_assumed_encoding(path)):
        yield (
            f"{path.name}: not Unicode, so it was read as {encoding}, which gives "
            f"{quote_text(affected_cell)}. If that is wrong, save it as UTF-8, or set encoding, "
            'as in encoding = "cp1251"'
        )


def _parse_rows(
    path: Path, lines: list[str], header_index: int, separator: str
) -> list[SpreadsheetRow]:
    rows: list[SpreadsheetRow] = []
    reader = csv.reader(
        lines[header_index:], delimiter=separator, skipinitialspace=True, strict=True
    )
    line_number = header_index + 1
    try:
        for cells in reader:
            column_count = len(rows[0].cells) if rows else len(cells)
            if "".join(cells[column_count:]).strip():
                raise UsageError(
                    f"{path}, line {line_number}: more cells than headings; "
                    f"put a cell that contains {separator!r} in double quotes"
                )
            if "".join(cells).strip():
                rows.append(
                    SpreadsheetRow(line_number, (cells + [""] * column_count)[:column_count])
                )
            if len(rows) > MAX_ROWS:
                raise UsageError(f"{path}: more than the limit of {MAX_ROWS:,} rows")
            line_number = header_index + reader.line_num + 1
    except csv.Error as error:
        raise UsageError(
            f"{path}, line {line_number}: not valid CSV ({error}); check its quotes"
        ) from None
    return rows
