"""The result of `tournament check`, as JUnit XML or as Gradescope's results.json."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from tournament.core.kind import Kind
from tournament.core.safe_text import escape_unprintable
from tournament.core.verdict import Verdict
from tournament.grading.check.submission_check import SubmissionCheckResult
from tournament.report.feedback.failure_text import format_failure
from tournament.report.terminal.check import (
    describe_case_count,
    describe_invalid_case,
    format_case_location,
)


class _ReportEntry(NamedTuple):
    section: str
    name: str  # unique in its section, since GitLab drops repeated names
    failure: str = ""  # empty for a pass


def write_check_report(path: Path, result: SubmissionCheckResult, kind: Kind, text: str) -> None:
    """Write the format that the suffix of `path` selects. `text` is the terminal's report."""
    entries = [
        _ReportEntry(*map(escape_unprintable, entry)) for entry in _iter_entries(result, kind)
    ]
    if not result.is_ready and not any(entry.failure for entry in entries):
        entries.append(_ReportEntry("your submission", "is ready", escape_unprintable(text)))
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix.lower() == ".xml":
        path.write_bytes(_format_junit(entries))
    else:
        path.write_text(_format_gradescope(entries, result.is_ready, text), encoding="ascii")


def _iter_entries(result: SubmissionCheckResult, kind: Kind) -> Iterator[_ReportEntry]:
    failures = {case.number: describe_invalid_case(case, kind) for case in result.invalid_cases}
    for case in result.cases:
        yield _ReportEntry("your tests", format_case_location(case), failures.get(case.number, ""))
    problems = [describe_case_count(result)] * (result.scored_count < result.min_cases)
    yield _ReportEntry("your tests", "the suite", "\n".join([*problems, *result.suite_errors]))
    for case_set in result.case_set_results:
        program_result = case_set.program_result
        for index, case in enumerate(case_set.cases):
            verdict, lines = Verdict(program_result.verdicts[index]), []
            if verdict is not Verdict.PASS:
                observation = program_result.observations[index]
                lines = [verdict.label, *format_failure(kind, case, verdict, observation)]
            name = f"{index + 1}. {format_case_location(case)}"
            yield _ReportEntry(f"your program on {case_set.title}", name, "\n".join(lines))


def _format_junit(entries: Sequence[_ReportEntry]) -> bytes:
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root,
        "testsuite",
        name="tournament check",
        tests=str(len(entries)),
        failures=str(sum(bool(entry.failure) for entry in entries)),
        errors="0",
    )
    for entry in entries:
        test = ElementTree.SubElement(suite, "testcase", classname=entry.section, name=entry.name)
        if entry.failure:
            summary = entry.failure.partition("\n")[0]
            ElementTree.SubElement(test, "failure", message=summary).text = entry.failure
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))


def _format_gradescope(entries: Sequence[_ReportEntry], is_ready: bool, text: str) -> str:
    """The score is 1 or 0, since the number of tests is each student's own choice."""
    tests = [
        {
            "name": f"{entry.section}: {entry.name}",
            "status": "failed" if entry.failure else "passed",
            "output": entry.failure,
        }
        for entry in entries
    ]
    formats = dict.fromkeys(("output_format", "test_output_format", "test_name_format"), "text")
    return json.dumps({"score": int(is_ready), "output": text, **formats, "tests": tests}, indent=1)
