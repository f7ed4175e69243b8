"""Read suites, and apply the vetting rules that need no program to run."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tournament.core.case import Case, Status, SuiteFile
from tournament.core.entrant import Entrant
from tournament.core.kind import Kind
from tournament.core.text import decode_output
from tournament.course.intake.files import read_head
from tournament.grading.vetting.patterns import matches_pattern

# Every program must run every case, so one student's huge suite would delay the whole run.
MAX_CASES = 5000
MAX_INPUT_BYTES = 32 << 20

# Control characters that text doesn't hold, and bytes that aren't UTF-8.
_NOT_TEXT = re.compile("[\x00-\x06\x0e-\x19\udc80-\udcff]")
# File signatures of word processor formats.
_DOCUMENT_SIGNATURES = {
    "RTF (rich text)": rb"(\xef\xbb\xbf)?\{\\rtf",
    "a Word document": rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1|PK\x03\x04.*word/(_rels/)?document",
    "an OpenDocument file": rb"PK\x03\x04.*application/vnd\.oasis\.opendocument",
    "a Pages document": rb"PK\x03\x04.*Index/Document\.iwa",
}

Suites = Mapping[str, Sequence[Case]]


def read_suite(
    entrant: Entrant,
    kind: Kind,
    hidden_patterns: Sequence[str] = (),
    documents_are_input: bool = False,
    discovered_cases: Iterable[tuple[SuiteFile, Case]] | None = None,
) -> list[Case]:
    """Return the entrant's cases, numbered and vetted. A student's are cut off at the limits."""
    starter_identities = set() if entrant.is_staff else {case.identity for case in kind.starters}
    cases: list[Case] = []
    total_bytes = 0
    read_cases = kind.read if documents_are_input else lambda file: _read_plain_text(file, kind)
    file_cases = ((file, case) for file in entrant.suite_files for case in read_cases(file))
    for number, (file, case) in enumerate(
        file_cases if discovered_cases is None else discovered_cases, 1
    ):
        is_hidden = entrant.is_staff and (
            case.hidden or any(matches_pattern(file, case, pattern) for pattern in hidden_patterns)
        )
        case = replace(case, suite=entrant.name, number=number, hidden=is_hidden)
        total_bytes += _measure_case_size(case)
        if not entrant.is_staff and (number > MAX_CASES or total_bytes > MAX_INPUT_BYTES):
            reason = (
                f"a suite holds at most {MAX_CASES:,} cases and {MAX_INPUT_BYTES >> 20} MB of "
                "input and answers, so this case and all after it are left out"
            )
            return [*cases, exclude_case(case, Status.SURPLUS, reason)]
        if case.counts and kind.line_based_input and not entrant.is_staff:
            case = _ensure_final_newline(case)
        if case.counts:
            case = kind.vet(case)
        if case.counts and case.identity in starter_identities:
            case = exclude_case(case, Status.COPIED, "it is a case of the starter suite")
        elif case.counts and _is_claim_incorrect(case, kind):
            case = replace(case, disputed=True)
        cases.append(case)
    return cases


def _measure_case_size(case: Case) -> int:
    contents = (content for _, content in (*case.input.files, *case.claimed_files))
    return len(case.input.stdin) + len(case.claimed or "") + sum(map(len, contents))


def _ensure_final_newline(case: Case) -> Case:
    """Return `case` with a newline appended to text stdin that lacks one.

    `identity` is unchanged, because rulings refer to the case by the id derived from it.
    """
    stdin = case.input.stdin
    if not stdin or stdin.endswith(b"\n") or _NOT_TEXT.search(decode_output(stdin)):
        return case
    return replace(case, input=replace(case.input, stdin=stdin + b"\n"), newline_added=True)


def _is_claim_incorrect(case: Case, kind: Kind) -> bool:
    if case.claimed is None or case.expected is None:
        return False
    return not kind.accepts(case.expected, case.claimed)


def _read_plain_text(file: SuiteFile, kind: Kind) -> list[Case]:
    """Return the cases in `file`, rejecting a word processor document as input or as answers."""
    if error_message := _describe_document_error(file.path):
        return [Case(file.label, 1, status=Status.MALFORMED, reason=f"the file {error_message}")]
    if problem := _describe_answer_file_problem(file):
        cases = kind.read(replace(file, answers=None))
        return [*(replace(case, doubt=problem) for case in cases[:1]), *cases[1:]]
    return kind.read(file)


def find_answer_file_problems(entrant: Entrant) -> Iterator[str]:
    """Return a message for the author about each answer file that `read_suite` ignores."""
    return filter(None, map(_describe_answer_file_problem, entrant.suite_files))


def has_document_inputs(entrants: Iterable[Entrant]) -> bool:
    """Return whether the assignment's inputs are word processor documents.

    True if a staff input is one and its answer file is not. A mistake would have affected both.
    """
    files = (file for entrant in entrants if entrant.is_staff for file in entrant.suite_files)
    return any(
        file.answers
        and _describe_document_error(file.path)
        and not _describe_answer_file_problem(file)
        for file in files
    )


def _describe_answer_file_problem(file: SuiteFile) -> str:
    error_message = file.answers and _describe_document_error(file.answers)
    return (
        f"the file of answers to {file.label} is not used: it {error_message}"
        if error_message
        else ""
    )


def _describe_document_error(path: Path) -> str:
    """Return a message if the file at `path` is a word processor document, otherwise ""."""
    try:
        header = read_head(path)
    except OSError:  # the kind reports why the file is unreadable
        return ""
    for name, signature in _DOCUMENT_SIGNATURES.items():
        if re.match(signature, header, re.DOTALL):
            return f"was saved as {name}; save it as plain text"
    return ""


def exclude_case(case: Case, status: Status, reason: str) -> Case:
    """Return `case` excluded from scoring. Its answer is now irrelevant, so clear any dispute."""
    return replace(case, status=status, reason=reason, disputed=False)


def get_scored_cases(suites: Suites) -> list[Case]:
    return [case for cases in suites.values() for case in cases if case.counts]


def replace_cases(suites: Suites, updates: Iterable[Case]) -> Suites:
    """Return a copy of `suites` with `updates` replacing the cases of the same suite and number."""
    updated_suites = {name: list(cases) for name, cases in suites.items()}
    for case in updates:
        updated_suites[case.suite][case.number - 1] = case
    return updated_suites
