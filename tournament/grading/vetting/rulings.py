"""Apply the instructor's rulings, each of which overrides a case in every suite that has it."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain

lazy import tomlkit

from tournament.core.case import Case, Files, Status
from tournament.core.comparison import quote_text
from tournament.core.errors import UsageError
from tournament.core.kind import Kind
from tournament.core.text import encode_output
from tournament.core.verdict import Verdict
from tournament.course.course import Course
from tournament.course.settings import SETTINGS_FILENAME, RuledAnswer, Ruling, Settings
from tournament.grading.results import ProgramResult
from tournament.grading.vetting.suites import Suites

STRIKE = "strike"
COURSE_ANSWER = "course answer"
_AUTHOR_ANSWER = "author answer"  # followed by a digest of the answer
_KEYWORD = re.compile(f"{STRIKE}|{COURSE_ANSWER}|{_AUTHOR_ANSWER} [0-9a-f]{{16}}")
_MAX_QUOTED_LENGTH = 60
_MAX_RULING_LENGTH = 120  # characters of a suggested line that quotes its answer


def apply_rulings(suites: Suites, rulings: Mapping[str, Ruling], kind: Kind) -> Iterator[Case]:
    """Yield the cases that `rulings` change, updated."""
    for case_id, cases in _group_cases_by_ruling(suites, rulings).items():
        ruling = rulings[case_id]
        keyword = _parse_keyword(ruling)
        ruled_cases = [replace(case, ruled=True, before_ruling=case) for case in cases]
        if keyword == STRIKE:
            reason = "the instructor struck it"
            yield from (replace(case, status=Status.STRUCK, reason=reason) for case in ruled_cases)
        elif keyword == COURSE_ANSWER:
            yield from (case for case in ruled_cases if case.counts)
        elif keyword:
            # If the author has since changed the answer, the ruling is reported as unused.
            if upheld := next((c for c in cases if _format_author_keyword(c) == keyword), None):
                yield from _set_answer(
                    kind, ruled_cases, upheld.claimed or "", upheld.claimed_files
                )
        else:
            yield from _apply_quoted_answer(kind, ruled_cases, ruling)


def _parse_keyword(ruling: Ruling) -> str:
    """Return `ruling` in lower case if it names an action, or "" if it is an answer."""
    text = " ".join(ruling.lower().split()) if isinstance(ruling, str) else ""
    return text if _KEYWORD.fullmatch(text) else ""


def _apply_quoted_answer(kind: Kind, cases: Sequence[Case], ruling: Ruling) -> Iterator[Case]:
    text = str(ruling.answer if isinstance(ruling, RuledAnswer) else ruling)
    digest = ruling.files if isinstance(ruling, RuledAnswer) else None
    # An author's answer may contain bytes that TOML cannot represent.
    upheld = [
        c for c in cases if c.claimed is not None and _replace_invalid_utf8(c.claimed) == text
    ]
    upheld = [case for case in upheld if digest in (None, _hash_claimed_files(case))]
    if upheld_case := max(upheld, key=lambda case: case.disputed, default=None):
        files = upheld_case.claimed_files if digest else ()
        yield from _set_answer(kind, cases, upheld_case.claimed or "", files)
    elif not digest:  # otherwise the author has since changed the files, and the ruling is unused
        yield from _set_answer(kind, cases, text, ())


def _set_answer(kind: Kind, cases: Sequence[Case], text: str, files: Files) -> Iterator[Case]:
    """Yield `cases` as scored, with the answer `text` and, unless empty, the output `files`."""
    answered = [(c, answer) for c in cases if (answer := kind.answer(c, text)) is not None]
    if not answered:
        raise UsageError(
            f"{_format_ruling_location(cases[0].id)}: {quote_text(text)} is neither an answer nor "
            f'"{STRIKE}"'
        )
    for case, answer in answered:
        case = replace(case, expected=answer, expected_files=files or case.expected_files)
        yield replace(case, status=Status.COUNTS, reason="")


def check_rulings_against_outputs(
    course: Course,
    suites: Suites,
    cases: Sequence[Case],
    program_results: Mapping[str, ProgramResult],
) -> None:
    """Raise UsageError for a ruling that looks mistyped, now that all programs have run.

    For a free-text kind, the typo "struck" would become the answer, and every program would fail.
    """
    kind, rulings = course.kind, course.settings.rulings
    if not (kind.free_text and rulings):
        return
    claims = defaultdict(list)
    for case in chain(*suites.values()):
        if case.ruled and case.claimed is not None:
            claims[case.id].append(case.claimed)
    for index, case in enumerate(cases):
        if (
            not case.ruled
            or isinstance(ruling := rulings[case.id], RuledAnswer)
            or _parse_keyword(ruling)
        ):
            continue
        judged = [p for p in program_results.values() if p.verdicts[index] != Verdict.UNJUDGED]
        observations = (program_result.observations[index] for program_result in judged)
        outputs = {observed.output for observed in observations if observed.output or observed.ok}
        if not any(kind.accepts(case.expected or "", t) for t in (*claims[case.id], *outputs)):
            text = str(rulings[case.id])
            raise UsageError(
                f'{_format_ruling_location(case.id)}: {quote_text(text)} is not "{STRIKE}", nor '
                f"the author's answer, "
                f"nor an output that any program gave. If it is the answer, write "
                f"{_format_ruling_line(case.id, text if len(text) < _MAX_QUOTED_LENGTH else '...')}"
            )


def format_uphold_ruling(case: Case) -> str:
    """Return the [rulings] line that upholds the author.

    The author may change their answer, so the line quotes it or, if it is long, has its digest.
    """
    line = _format_ruling_line(
        case.id,
        (case.claimed or "")[:_MAX_RULING_LENGTH],
        _hash_claimed_files(case) if case.claimed_files else "",
    )
    return (
        line if len(line) <= _MAX_RULING_LENGTH else f'{case.id} = "{_format_author_keyword(case)}"'
    )


def find_failing_references(
    settings: Settings, cases: Sequence[Case], program_results: Mapping[str, ProgramResult]
) -> dict[str, list[str]]:
    """Return, by case id, the names of the references that fail a case with a ruling."""
    names_by_id: dict[str, list[str]] = {}
    for name in filter(program_results.__contains__, settings.reference):
        failed_cases = (cases[index] for index in program_results[name].failed_indexes.tolist())
        for case_id in dict.fromkeys(case.id for case in failed_cases if case.ruled):
            names_by_id.setdefault(case_id, []).append(name)
    return names_by_id


def describe_failing_references(
    settings: Settings, cases: Sequence[Case], program_results: Mapping[str, ProgramResult]
) -> list[str]:
    """Return a warning for each ruling under which a reference fails."""
    return [
        f"Under the ruling on {case_id}, the reference {', '.join(names)} fails that case. "
        "Fix the reference, since it may give wrong answers to other cases too."
        for case_id, names in find_failing_references(settings, cases, program_results).items()
    ]


def describe_unused_rulings(suites: Suites, rulings: Mapping[str, Ruling]) -> list[str]:
    """Return a warning for each ruling that changed no case. Call after `apply_rulings`."""
    used_ids = {case.id for cases in suites.values() for case in cases if case.ruled}
    return [
        f"The ruling on {case_id} changes nothing: no case that could count matches it."
        for case_id in rulings
        if case_id not in used_ids
    ]


def _group_cases_by_ruling(suites: Suites, rulings: Mapping[str, Ruling]) -> dict[str, list[Case]]:
    """Return the cases to which a ruling can apply, keyed by case id."""
    cases_by_id: dict[str, list[Case]] = {}
    for cases in suites.values() if rulings else ():
        for case in cases:
            if case.status in (Status.COUNTS, Status.UNANSWERED) and case.id in rulings:
                cases_by_id.setdefault(case.id, []).append(case)
    return cases_by_id


def _format_ruling_location(case_id: str) -> str:
    return f"{SETTINGS_FILENAME}: [rulings] {case_id}"


def _format_ruling_line(case_id: str, answer: str, files_digest: str = "") -> str:
    """Return a [rulings] line in table form, which is exempt from the typo check.

    Non-printable characters are escaped, so that the line can be copied and pasted.
    """
    text = tomlkit.string(_replace_invalid_utf8(answer)).as_string()
    text = "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in text)
    files = f', files = "{files_digest}"' if files_digest else ""
    return f"{case_id} = {{ answer = {text}{files} }}"


def _format_author_keyword(case: Case) -> str:
    content = ascii((case.claimed, sorted(case.claimed_files))).encode()
    return f"{_AUTHOR_ANSWER} {hashlib.blake2b(content, digest_size=8).hexdigest()}"


def _hash_claimed_files(case: Case) -> str:
    return hashlib.blake2b(ascii(sorted(case.claimed_files)).encode(), digest_size=8).hexdigest()


def _replace_invalid_utf8(answer: str) -> str:
    return encode_output(answer).decode(errors="replace")
