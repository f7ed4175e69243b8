"""The machine-readable reports, JSON and CSV, with the same fields as in pvcheck 0.1.6."""

import io
import os
import time
from collections.abc import Sequence
lazy import csv

from tournament.core.safe_text import escape_csv_cell
from tournament.core.text import encode_output
from tournament.kinds.pvcheck.runner import TEMP_FILE_PLACEHOLDER, ExecutionCode, PvcheckResult

FORMAT_VERSION = "2.2.0"


def build_json_report(
    results: Sequence[PvcheckResult], test_file: str, started_at: float
) -> dict[str, object]:
    formatted_time = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(started_at))
    return {
        "created_at": f"{formatted_time}.{int(started_at % 1 * 1000):03}",
        "version": FORMAT_VERSION,
        "working_directory": _replace_surrogates(os.getcwd()),
        "test_file": _replace_surrogates(os.path.join(os.getcwd(), test_file)),
        "tests": [_serialize_test(result) for result in results],
    }


def format_csv_report(results: Sequence[PvcheckResult]) -> str:
    names = list_section_names(results)
    table = io.StringIO()
    writer = csv.writer(table)
    writer.writerow(["TEST", "CODE", *map(escape_csv_cell, names)])
    scores: dict[str, list[float]] = {name: [] for name in names}
    for result in results:
        cells = {name: format_section_score(result, name) for name in result.sections}
        row = [cells.get(name, "") for name in names]
        writer.writerow([escape_csv_cell(result.test.title or ""), result.code.value, *row])
        for name, text in cells.items():
            scores[name].append(0 if text == "MISS" else float(text))
    writer.writerow(["TOTAL", "", *(f"{sum(s) / len(s):.2f}" for s in scores.values())])
    return table.getvalue()


def list_section_names(results: Sequence[PvcheckResult]) -> list[str]:
    """Return the distinct section names in order of first occurrence."""
    return list(dict.fromkeys(name for result in results for name in result.sections))


def format_section_score(result: PvcheckResult, name: str) -> str:
    """Return the percentage of section `name` that is correct, or "MISS" if it is missing."""
    section = result.sections[name]
    if section is None:
        return "MISS" if result.code is ExecutionCode.RAN else "0"
    return f"{100 * (1 - section.difference / max(len(section.rows), 1)):.2f}"


def _serialize_test(result: PvcheckResult) -> dict[str, object]:
    test = result.test
    return {
        "title": test.title,
        "command_line": [_replace_surrogates(argument) for argument in result.command_line],
        "input_text": test.input or "",
        "file_text": test.file,
        "input_file_name": None if test.file is None else TEMP_FILE_PLACEHOLDER,
        "return_code": result.return_code,
        "error_message": _replace_surrogates(result.message),
        "output": _replace_surrogates(result.output),
        "sections": {name: _serialize_section(result, name) for name in result.sections},
    }


def _serialize_section(result: PvcheckResult, name: str) -> dict[str, object]:
    section = result.sections[name]
    if section is None:
        return {"section status": "missing" if result.code is ExecutionCode.RAN else "exec_error"}
    return {
        "section status": "ok" if section.is_match else "error",
        "expected": section.expected,
        "generated": [_replace_surrogates(line) for line in section.actual],
        "wrong_lines": [
            [index, row.actual and _replace_surrogates(row.actual), row.expected]
            for index, row in section.get_mismatched_rows()
        ],
        "difference": section.difference,
    }


def _replace_surrogates(text: str) -> str:
    """Replace surrogate escapes with U+FFFD, because strict JSON parsers reject them."""
    return text if text.isascii() else encode_output(text).decode(errors="replace")
