"""What `tournament fuzz` prints."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from tournament.core.text import decode_output
from tournament.grading.fuzzing.campaign import HIDDEN_TITLE
from tournament.grading.fuzzing.results import FuzzResults
from tournament.grading.results import Results
from tournament.report.formatting import format_count
from tournament.report.fuzz.files import FUZZ_DIRECTORY

_MAX_LISTED_CASES = 10
_MAX_LISTED_NAMES = 3
_MAX_PREVIEW_LENGTH = 40


def format_fuzz_summary(results: Results, output_directory: Path) -> Iterator[str]:
    """Yield the lines of the summary. They contain students' text, which the caller must escape."""
    fuzz, directory = results.fuzz, output_directory / FUZZ_DIRECTORY
    assert fuzz
    yield (
        f"Ran {format_count(fuzz.program_count, 'program')} on up to "
        f"{format_count(fuzz.tested_count, 'new input')}, from seed {fuzz.seed}. "
        f"Rejected as invalid: {fuzz.rejected_count:,}. Launches: {results.launches:,}."
    )
    if fuzz.rejected_count and not fuzz.tested_count:
        yield 'No generated input was valid. Set generator = "DIRECTORY" to supply valid ones.'
    failing_names = {finding.name for finding in fuzz.findings}
    if not failing_names:
        yield "No program failed."
    else:
        new_names = {finding.name for finding in fuzz.findings if finding.is_new}
        passing_count = sum(
            not len(results.program_results[name].failed_indexes) for name in failing_names
        )
        yield (
            f"Programs that fail: {len(failing_names):,}. With a new bug: {len(new_names):,}. "
            f"That pass every case of the class: {passing_count:,}."
        )
        yield from ("", *_format_cases(fuzz), "")
    if not fuzz.is_validated:
        yield (
            "The findings are unvalidated: the reference may accept inputs that the assignment "
            'doesn\'t allow. To reject those, set validator = "validator" in tournament.toml, and '
            "put a program in that directory that exits with status 0 only for a valid input."
        )
    if fuzz.set_apart:
        yield (
            f"Set apart as probably invalid, since most programs fail them: "
            f"{format_count(fuzz.set_apart_count, 'input')}. See {directory / 'set-apart'}."
        )
    if any(case.hidden for case in fuzz.suite):
        yield (
            f"The cases titled {HIDDEN_TITLE} derive from hidden cases. Hide them too, if you copy "
            "them into the class."
        )
    if failing_names:
        yield f"Findings:   {directory / 'failures.csv'}"
        yield f"Cases:      {directory / 'suite'}"
        yield f"Staff page: {output_directory / 'staff' / 'index.html'}"


def _format_cases(fuzz: FuzzResults) -> Iterator[str]:
    for case, findings in list(fuzz.group_findings().items())[:_MAX_LISTED_CASES]:
        names = ", ".join(finding.name for finding in findings[:_MAX_LISTED_NAMES])
        if (omitted_count := len(findings) - _MAX_LISTED_NAMES) > 0:
            names += f" and {omitted_count:,} more"
        text = f"{shlex.join(case.input.args)} {decode_output(case.input.stdin)}".strip()
        is_short = 0 < len(text) <= _MAX_PREVIEW_LENGTH and not case.input.files
        yield f"  case {case.number}{f' ({text!r})' * is_short}: {names}"
    if (omitted_count := len(fuzz.suite) - _MAX_LISTED_CASES) > 0:
        yield f"  and {format_count(omitted_count, 'more case')}"
